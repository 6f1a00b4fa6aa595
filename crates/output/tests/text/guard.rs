//! The pipeline with transforms that are faulty on purpose.

use hookgate_output::{MissingEvidence, Rewrite, Tidied, check_evidence, tidy_with};

use crate::logs::fixture;

const LOG: &str = "\
test a::reports_error ... ok
2026-01-02T03:04:05Z test b ... \x1b[31mFAILED\x1b[0m
the totals differ by 7
    at first (a.js:1:1)
    at middle (a.js:2:1)
    at last (a.js:3:1)
just chatter
lib/cart.rb:12: unused variable
@@ -1 +1 @@
-one
+two
Verdict: approve
41 passed
";

fn with_fault(text: &str, fault: impl FnOnce(&str) -> String) -> Tidied {
    tidy_with(text, |text| Some(Rewrite { text: fault(text), changes: Vec::new() }))
}

pub fn without_line(text: &str, number: usize) -> String {
    text.split_inclusive('\n').zip(1..).filter(|(_, at)| *at != number).map(|(line, _)| line).collect()
}

#[test]
fn losing_a_line_of_evidence_drops_the_whole_result() {
    let finding = Some("a failure, a finding or a verdict");
    let diff = Some("a line of a diff");
    let expected = [
        None,
        finding,
        Some("the message of a failure"),
        Some("the first frame of a stack trace"),
        None,
        Some("the last frame of a stack trace"),
        None,
        Some("a source location"),
        diff,
        diff,
        diff,
        finding,
        Some("a summary"),
    ];
    for (what, line) in expected.into_iter().zip(1..) {
        let outcome = match what {
            Some(what) => Tidied { dropped: Some(MissingEvidence { line, what }), ..Tidied::default() },
            None => Tidied { text: Some(without_line(LOG, line)), ..Tidied::default() },
        };
        assert_eq!(with_fault(LOG, |text| without_line(text, line)), outcome);
    }
}

#[test]
fn rewording_evidence_is_caught() {
    for (from, to, line) in [
        ("FAILED", "ok", 2),
        ("FAILED", "<TIMESTAMP>", 2),
        ("2026-01-02T03:04:05Z", "<TIMESTAMP>", 2),
        ("by 7", "by 0", 3),
        ("lib/cart.rb", "<TMP>/cart.rb", 8),
        ("approve", "approve?", 12),
        ("41 passed", "4", 13),
    ] {
        assert_eq!(check_evidence(LOG, &LOG.replace(from, to)).map_err(|missing| missing.line), Err(line), "{to}");
    }
    assert_eq!(check_evidence(LOG, &LOG.replace("\x1b[31m", "")), Ok(()));
}

#[test]
fn an_earlier_copy_stands_for_evidence_only_where_a_marker_says_so() {
    let log = "test a\nerror: one\n\ntest b\nerror: one\n\ntest c\nerror: two\n";
    let marker = "[folded 2 lines: repeats of earlier lines]\n";
    let missing = |rewritten: &str| check_evidence(log, rewritten).err().map(|missing| missing.line);
    assert_eq!(missing(&format!("error: one\n{marker}error: two\n")), None);
    assert_eq!(missing(&format!("error: one\n{marker}")), Some(8));
    assert_eq!(missing(&format!("{marker}error: two\n")), Some(2));
    assert_eq!(
        check_evidence("error: a\nerror: b\nerror: a\n", "error: a\nerror: b\n").map_err(|missing| missing.line),
        Err(3)
    );
}

#[test]
fn an_error_that_a_meter_drew_over_is_evidence() {
    assert_eq!(check_evidence("a\n10%\rerror: no disk\r20%\n", "a\n20%\n").map_err(|missing| missing.line), Err(2));
}

#[test]
fn a_word_of_success_does_not_excuse_a_failure() {
    for line in ["status ok but error 5", "error: state is not ok", "not ok 3 - pays", "[ERROR] PASS expected", "✕ ok"]
    {
        assert_eq!(check_evidence(line, "").map_err(|missing| missing.line), Err(1), "{line}");
    }
}

#[test]
fn naive_compactors_are_caught_on_real_logs() {
    type Fault = fn(Vec<&str>) -> Vec<&str>;
    let faults: [Fault; 4] = [
        |lines| lines[..lines.len() / 2].to_vec(),
        |lines| lines[lines.len() - 8..].to_vec(),
        |lines| lines.into_iter().filter(|line| line.to_lowercase().contains("fail")).collect(),
        |lines| lines.into_iter().rev().collect(),
    ];
    for name in
        ["pytest-verbose", "jest-verbose", "vitest-default", "go-verbose", "cargo-test", "maven-batch", "gradle-plain"]
    {
        for fault in faults {
            let tidied = with_fault(&fixture(name), |text| fault(text.lines().collect()).join("\n"));
            assert_eq!((tidied.text, tidied.dropped.is_some()), (None, true), "{name}");
        }
    }
}
