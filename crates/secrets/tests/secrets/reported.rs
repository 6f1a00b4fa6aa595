//! The corpus of outputs that were written from public bug reports.

use crate::redact;

const SEEDS: u64 = 300;

#[test]
fn reported_leaks_and_false_alarms_hold_for_every_value() {
    let has_secrets = |case: &hookgate_corpus::Output| !case.hide.is_empty();
    let cases = (0..SEEDS).flat_map(hookgate_corpus::outputs);
    // The other classes are about compaction.
    let cases: Vec<_> = cases.filter(|case| has_secrets(case) || case.class.starts_with("fp-")).collect();
    assert!(cases.len() as u64 >= 40 * SEEDS);
    for case in cases {
        let redacted = redact(&case.text);
        assert!(case.keep.iter().all(|kept| redacted.contains(kept)), "{redacted}");
        assert!(
            !case.hide.iter().any(|secret| redacted.replace("<REDACTED:password>", "").contains(secret)),
            "{redacted}"
        );
        assert!(has_secrets(&case) || redacted == case.text, "{redacted}");
    }
}
