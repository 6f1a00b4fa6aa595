//! Outputs from public reports, through redaction, compaction and normalization together.

use serde_json::json;

use crate::store::{after, governed, printed};
use crate::{output, with};

/// The scanner's own tests try each case with hundreds of values.
const SEEDS: u64 = 12;

#[test]
fn no_secret_is_shown_no_evidence_is_lost_and_only_redaction_makes_an_output_longer() {
    let policy = output("redact = true\ncompact = true\nnormalize = true");
    for case in (0..SEEDS).flat_map(hookgate_corpus::outputs) {
        let text = if case.has_failed { format!("Error: Exit code 1\n{}", case.text) } else { case.text.clone() };
        let result = if case.has_failed { json!(text) } else { printed(&text, "") };
        let call = with(after("Bash", result), "tool_input", json!({ "command": case.command }));
        let answer = governed(&policy, call, None).0.answer;
        let shown = answer.tool_output.as_ref().map_or(&*text, |output| output["stdout"].as_str().unwrap());
        assert!(case.hide.iter().all(|hidden| !shown.contains(hidden)), "{}: {shown}", case.class);
        assert!(case.keep.iter().all(|kept| shown.contains(kept)), "{}: {shown}", case.class);
        let length = shown.len() + answer.context.concat().len();
        assert!(length <= text.len() || shown.contains("<REDACTED:"), "{}: {shown}", case.class);
    }
}
