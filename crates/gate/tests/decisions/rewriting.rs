//! What the model is shown in place of a result, and what is kept of the original.

use std::cell::RefCell;
use std::path::Path;

use hookgate_gate::{Excerpt, Fault, OutputStore, OversizedFile, ShellOutput, Treatment, WITHHELD, withheld};
use hookgate_ledger::{Digest, OutputChange, RecordId, Sealing, Transform};
use hookgate_model::Answer;
use hookgate_policy::Policy;
use serde_json::{Value, json};

use crate::store::{Asked, Memory, after, governed, original, printed};
use crate::{HIDDEN, fake_token, outcome, output, with, with_request};

const FOLDED: &str = "[folded 20 lines: passing tests]\n";
const POINTER: &str = "full_output_path: /full\n";
/// Enough stamped lines for their placeholders to save more than the note costs.
macro_rules! stamped {
    ($stamp:literal) => {
        stamped!($stamp, "a", "b", "c", "d", "e", "f", "g", "h")
    };
    ($stamp:literal, $($word:literal),+) => {
        concat!($($stamp, " INFO ", $word, "\n"),+)
    };
}
const DATED: &str = stamped!("2026-01-02T03:04:05.123456789+09:00");
const UNDATED: &str = stamped!("<TIMESTAMP>");

fn passes() -> String {
    (0..20).map(|number| format!("test cart::adds_item_{number} ... ok\n")).collect()
}

fn shown(settings: &str, payload: Value) -> (Option<Value>, Vec<Asked>) {
    let (outcome, asked) = governed(&output(settings), payload, None);
    (outcome.answer.tool_output, asked)
}

fn change(before: &str, after: &str, transforms: &[(&str, &str, &str, u64)]) -> OutputChange {
    let transform = |&(kind, rule, reason, count): &(&str, &str, &str, u64)| Transform {
        kind: kind.into(),
        rule: rule.into(),
        reason: reason.into(),
        count,
    };
    OutputChange {
        transforms: transforms.iter().map(transform).collect(),
        bytes_before: before.len() as u64,
        bytes_after: after.len() as u64,
        sha256_before: Digest::of(before.as_bytes()).to_string(),
        sha256_after: Digest::of(after.as_bytes()).to_string(),
        original: Some("original".into()),
        guard_dropped: false,
    }
}

fn note(policy: &Policy, done: &str) -> Vec<String> {
    let (hash, id) = (policy.hash(), RecordId::default());
    vec![format!("hookgate changed this output ({done}) under the managed policy {hash:.12}; audit record {id}.")]
}

fn saved(start: &str, path: &str, size: usize) -> Value {
    with(with(printed(start, ""), "persistedOutputPath", path), "persistedOutputSize", size)
}

#[test]
fn a_secret_is_replaced_and_its_original_sealed() {
    let (policy, token) = (output("redact = true"), fake_token());
    let (outcome, asked) = governed(&policy, after("Bash", printed(&token, "")), None);
    let context = note(&policy, "values redacted: 1");
    let notices = vec![format!("hookgate hid 1 value from the model; audit record {}.", RecordId::default())];
    assert_eq!(
        outcome.answer,
        Answer { context, notices, tool_output: Some(printed(HIDDEN, "")), ..Answer::default() }
    );
    let mut expected = change(&token, HIDDEN, &[("redact", "github-personal-token", "token", 1)]);
    let hash = std::mem::take(&mut expected.sha256_before);
    assert_eq!(outcome.entry.output, Some(expected));
    assert_eq!(outcome.entry.content.unwrap().secret_sha256_before, Some(hash));
    assert_eq!(asked, [original(token, Sealing::Local)]);
}

#[test]
fn a_fold_points_to_the_full_text() {
    let (policy, text) = (output("compact = true"), format!("{FOLDED}{POINTER}"));
    let (outcome, asked) = governed(&policy, after("Bash", printed(&passes(), "")), None);
    let context = note(&policy, "lines folded: 20");
    assert_eq!(outcome.answer, Answer { context, tool_output: Some(printed(&text, "")), ..Answer::default() });
    let expected = change(&passes(), &text, &[("compact", "cargo-test.passed", "passing tests", 20)]);
    assert_eq!(outcome.entry.output, Some(expected));
    assert_eq!(asked, [original(passes(), Sealing::Plain), Asked::Full(passes().into(), None)]);
}

#[test]
fn normalizing_needs_no_full_text_and_seals_a_secret_that_it_lets_pass() {
    let token = fake_token();
    let result = printed(DATED, &token);
    let expected = (Some(printed(UNDATED, &token)), vec![original(DATED, Sealing::Local)]);
    assert_eq!(shown("normalize = true", after("Bash", result)), expected);
}

#[test]
fn a_result_with_nothing_to_change_is_left_alone() {
    let everything = "redact = true\ncompact = true\nnormalize = true";
    for (settings, payload) in [
        (everything, after("Bash", printed("fine", ""))),
        (everything, after("Read", passes())),
        (everything, after("mcp__ci__log", passes())),
        (everything, after("Bash", format!("{}\n{POINTER}hookgate changed this output", passes()))),
        ("", after("Bash", saved(&passes(), "/saved", 1))),
    ] {
        let (outcome, asked) = governed(&output(settings), payload, None);
        assert_eq!((outcome.answer, outcome.entry.output, asked), (Answer::default(), None, vec![]));
    }
    let mention = "hookgate changed this output\n";
    let expected = printed(&format!("{FOLDED}{mention}{POINTER}"), "");
    assert_eq!(shown(everything, after("Bash", passes() + mention)).0, Some(expected));
}

#[test]
fn the_original_is_the_one_text_that_changed_or_else_the_whole_result() {
    let token = &*fake_token();
    let blocks = |texts: [&str; 2]| json!(texts.map(|text| json!({ "type": "text", "text": text })));
    for (tool, result, text) in [
        ("Bash", printed("fine", token), Some(token)),
        ("Bash", printed(DATED, "fine"), Some(DATED)),
        ("Bash", printed("fine", DATED), Some(DATED)),
        ("Bash", printed(token, token), None),
        ("Bash", printed(DATED, token), None),
        ("Read", json!({ "file": { "content": token } }), Some(token)),
        ("mcp__a__b", blocks(["fine", token]), Some(token)),
        ("mcp__a__b", blocks([token, token]), None),
    ] {
        let kept = text.map_or_else(|| result.to_string(), str::to_owned);
        let sealing = if kept == DATED { Sealing::Plain } else { Sealing::Local };
        assert_eq!(shown("redact = true\nnormalize = true", after(tool, result)).1, [original(kept, sealing)]);
    }
}

#[test]
fn nothing_is_folded_where_the_model_could_not_read_the_full_text() {
    struct OriginalsOnly;
    impl OutputStore for OriginalsOnly {
        fn store_original(&self, _: RecordId, _: &[u8], _: Sealing<'_>) -> Result<String, Fault> {
            Ok("original".into())
        }
    }
    let policy = output("redact = true\ncompact = true");
    let shown = |result| {
        with_request(after("Bash", result), None, |request, context| {
            crate::decided(request, &policy, &hookgate_gate::Context { store: &OriginalsOnly, ..context })
        })
        .answer
        .tool_output
    };
    assert_eq!(shown(printed(&passes(), "")), None);
    assert_eq!(shown(printed(&passes(), &fake_token())), Some(printed(&passes(), HIDDEN)));
    assert_eq!(shown(saved(&fake_token(), "/saved", 1)), Some(saved(HIDDEN, "/saved", 1)));
}

#[test]
fn the_model_never_gets_more_than_came_in() {
    struct Deep(usize);
    impl OutputStore for Deep {
        fn store_original(&self, _: RecordId, _: &[u8], _: Sealing<'_>) -> Result<String, Fault> {
            Ok("original".into())
        }
        fn store_full(&self, _: RecordId, _: &[u8], _: Option<&Path>) -> Option<String> {
            Some("/a".repeat(self.0)).filter(|path| !path.is_empty())
        }
    }
    let policy = output("redact = true\ncompact = true\nnormalize = true");
    let long = "word ".repeat(6100);
    for (line, end) in [
        ("test cart::adds_@ ... ok", ""),
        ("03:04:05 INFO up @", ""),
        ("\x1b[1mé@\x1b[0m", ""),
        ("\x1b[1m@\x1b[0m", &long),
    ] {
        let mut has_changed = false;
        for (count, depth) in (1..40).chain([400]).flat_map(|count| [0, 2, 200].map(|depth| (count, depth))) {
            let log = (0..count).map(|number| line.replace('@', &number.to_string()) + "\n").collect::<String>() + end;
            with_request(after("Bash", printed(&log, "")), None, |request, context| {
                let context = hookgate_gate::Context { store: &Deep(depth), ..context };
                let answer = crate::decided(request, &policy, &context).answer;
                let shown = answer.tool_output.as_ref().map_or(&*log, |result| result["stdout"].as_str().unwrap());
                assert!(shown.len() + answer.context.concat().len() <= log.len(), "{count} of {line}");
                has_changed |= shown != log;
                let excerpt = Excerpt::whole(log.as_bytes());
                let piece = ShellOutput::govern(request, &policy, &context, excerpt, Treatment::RedactAndTidy).unwrap();
                assert!(
                    piece.is_none_or(|piece| piece.bytes.unwrap().len() + piece.note.len() + "[]\n".len() <= log.len())
                );
            });
        }
        assert!(has_changed, "{line}");
    }
}

#[test]
fn what_the_evidence_guard_drops_is_recorded_and_not_shown() {
    // Normalization takes any fraction, and the guard lets nothing this long go as a timestamp.
    let log = &format!("03:04:05.{} INFO 3 passed\n", "7".repeat(50));
    let (outcome, asked) = governed(&output("normalize = true"), after("Bash", printed(DATED, log)), None);
    let dropped = OutputChange { guard_dropped: true, ..OutputChange::default() };
    assert_eq!((outcome.answer, outcome.entry.output, asked), (Answer::default(), Some(dropped), vec![]));
}

#[test]
fn the_clients_saved_copy_is_redacted_whole_and_replaced() {
    let file = [fake_token().as_bytes(), b" \xff"].concat();
    let (outcome, asked) = governed(&output("redact = true"), after("Bash", saved("", "/saved", 1)), Some(&file));
    let text = format!("{HIDDEN} \u{fffd}");
    assert_eq!(outcome.answer.tool_output, Some(saved(&text, "/full", HIDDEN.len() + 2)));
    let replaced = Asked::Full([HIDDEN.as_bytes(), b" \xff"].concat(), Some("/saved".into()));
    assert_eq!(asked, [Asked::Read("/saved".into()), original(file, Sealing::Local), replaced]);
}

#[test]
fn a_saved_copy_that_was_folded_is_shown_in_place_of_its_preview() {
    let payload = after("Bash", saved("", "/saved", 1));
    let (outcome, asked) = governed(&output("compact = true"), payload, Some(passes().as_bytes()));
    assert_eq!(outcome.answer.tool_output, Some(printed(&format!("{FOLDED}{POINTER}"), "")));
    assert_eq!(asked.last(), Some(&Asked::Full(passes().into(), None)));
}

#[test]
fn a_text_that_the_client_would_cut_leads_with_its_ending() {
    let ending = "y".repeat(1690);
    let rest =
        |length: usize| format!("{:100}\n{}\n{ending}", "", " ".repeat(length - UNDATED.len() - ending.len() - 102));
    // Colours that save more than the ending adds.
    let start = "\x1b[0m".repeat(500) + DATED;
    let shown = |length| shown("normalize = true", after("Bash", start.clone() + &rest(length))).0;
    assert_eq!(shown(30_000), Some(printed(&format!("{UNDATED}{}", rest(30_000)), "")));
    let lead = format!("[hookgate: this output is long. It ends with:]\n{ending}\n[hookgate: from its start:]\n");
    assert_eq!(shown(30_001), Some(printed(&format!("{lead}{UNDATED}{}", rest(30_001)), "")));
}

#[test]
fn a_result_whose_original_cannot_be_kept_is_withheld() {
    let outcome = outcome(&output("redact = true"), after("Bash", printed(&fake_token(), "")));
    assert_eq!(outcome.answer.tool_output, Some(printed(WITHHELD, "")));
    let reason = "hookgate fault, not a policy decision: the output could not be governed: there is nowhere to keep \
        the original output";
    assert_eq!((outcome.entry.fault.as_deref(), outcome.entry.reason()), (Some("output"), Some(reason)));
}

#[test]
fn a_fault_withholds_only_a_result_that_may_need_redacting() {
    let withheld = |payload, policy| with_request(payload, None, |request, _| withheld(request, policy));
    let (notice, for_read) = (Some(printed(WITHHELD, "")), output("redact = ['Read']"));
    assert_eq!(withheld(after("Bash", "text"), None), notice);
    assert_eq!(withheld(json!({ "hook_event_name": "PostToolUse" }), Some(&for_read)), notice);
    assert_eq!(withheld(after("Bash", "text"), Some(&for_read)), None);
    assert_eq!(withheld(crate::bash("ls"), None), None);
}

#[test]
fn the_wrapper_is_needed_for_any_change_to_bash_output() {
    let needs = ["redact = true", "compact = true", "normalize = true", "redact = ['Read']"].map(|settings| {
        let shell = ShellOutput::of(&output(settings));
        (shell.redacts, shell.tidies, shell.needs_wrapper())
    });
    assert_eq!(needs, [(true, false, true), (false, true, true), (false, true, true), (false, false, false)]);
}

#[test]
fn a_stream_is_always_redacted_and_tidied_only_as_a_whole_failure() {
    let policy = output("redact = true\ncompact = true\nnormalize = true");
    let piece = |text: &str, treatment| {
        let piece = with_request(after("Bash", ""), None, |request, context| {
            let context = hookgate_gate::Context { store: &Memory::default(), ..context };
            ShellOutput::govern(request, &policy, &context, Excerpt::whole(text.as_bytes()), treatment).unwrap()
        });
        piece.map(|piece| (String::from_utf8(piece.bytes.unwrap()).unwrap(), piece.entry.event, vec![piece.note]))
    };
    let changed = |text: String, done| Some((text, "ShellOutput".to_owned(), note(&policy, done)));
    let log = passes() + DATED;
    assert_eq!(piece(&log, Treatment::Redact), None);
    assert_eq!(piece(&fake_token(), Treatment::Redact), changed(HIDDEN.into(), "values redacted: 1"));
    let tidied = format!("{FOLDED}{UNDATED}{POINTER}");
    assert_eq!(piece(&log, Treatment::RedactAndTidy), changed(tidied, "lines folded: 20, details normalized: 8"));
}

/// A saved output that is read in chunks of one size.
struct Chunked<'a> {
    chunks: std::slice::Chunks<'a, u8>,
    copy: Vec<u8>,
    replaced: &'a RefCell<Option<Vec<u8>>>,
}

impl OversizedFile for Chunked<'_> {
    fn read_chunk(&mut self) -> Result<Vec<u8>, Fault> {
        Ok(self.chunks.next().unwrap_or_default().to_vec())
    }

    fn write_redacted(&mut self, bytes: &[u8]) -> Result<(), Fault> {
        self.copy.extend(bytes);
        Ok(())
    }

    fn replace(self: Box<Self>, _: RecordId, sealing: Sealing<'_>) -> Result<String, Fault> {
        assert_eq!(sealing, Sealing::Local);
        self.replaced.replace(Some(self.copy));
        Ok("original".into())
    }
}

struct Oversized<'a>(&'a str, usize, RefCell<Option<Vec<u8>>>);

impl OutputStore for Oversized<'_> {
    fn open_oversized(&self, _: &Path) -> Result<Option<Box<dyn OversizedFile + '_>>, Fault> {
        Ok(Some(Box::new(Chunked { chunks: self.0.as_bytes().chunks(self.1), copy: Vec::new(), replaced: &self.2 })))
    }

    fn store_original(&self, _: RecordId, _: &[u8], _: Sealing<'_>) -> Result<String, Fault> {
        unreachable!("an oversized file keeps its own original")
    }
}

#[test]
fn an_oversized_saved_copy_is_redacted_wherever_its_chunks_end() {
    let govern = |text, chunk_bytes| {
        let (store, payload) =
            (Oversized(text, chunk_bytes, RefCell::default()), after("Bash", saved("", "/saved", 1)));
        (
            with_request(payload, None, |request, context| {
                crate::decided(request, &output("redact = true"), &hookgate_gate::Context { store: &store, ..context })
            }),
            store.2.take(),
        )
    };
    let text = |token: &str, password: &str| format!("é a {token} b\npassword: |\n  {password}\nend");
    let (before, after) = (text(&fake_token(), "Qw3rTy7Uz"), text(HIDDEN, "<REDACTED:password>"));
    for chunk_bytes in 9..=before.len() {
        let (outcome, replaced) = govern(&before, chunk_bytes);
        let replaced = String::from_utf8(replaced.unwrap()).unwrap();
        assert_eq!(replaced, after, "in chunks of {chunk_bytes}");
        assert_eq!(outcome.answer.tool_output, Some(saved(&after, "/saved", after.len())));
        let found = [("redact", "github-personal-token", "token", 1), ("redact", "secret-assignment", "password", 1)];
        let mut expected = change(&before, &after, &found);
        assert_eq!(
            outcome.entry.content.unwrap().secret_sha256_before,
            Some(std::mem::take(&mut expected.sha256_before))
        );
        assert_eq!(outcome.entry.output, Some(expected));
    }
    let (outcome, replaced) = govern("nothing to hide", 4);
    assert_eq!((outcome.answer.tool_output, replaced), (None, None));
}
