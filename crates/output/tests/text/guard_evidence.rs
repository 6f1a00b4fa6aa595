//! Which lines the guard takes for evidence, and how it reads them.

use hookgate_output::check_evidence;

use crate::guard::without_line;

const FINDING: &str = "a failure, a finding or a verdict";
const LOCATION: &str = "a source location";
const FIRST: &str = "the first frame of a stack trace";
const LAST: &str = "the last frame of a stack trace";

/// The lines that may not be left out, each with what the guard calls it.
fn evidence(text: &str) -> Vec<(usize, &'static str)> {
    let objections = (1..=text.lines().count()).map(|line| check_evidence(text, &without_line(text, line)));
    objections.filter_map(Result::err).map(|missing| (missing.line, missing.what)).collect()
}

#[track_caller]
fn each_is(what: Option<&str>, lines: &[&str]) {
    for line in lines {
        assert_eq!(check_evidence(line, "").err().map(|missing| missing.what), what, "{line:?}");
    }
}

#[test]
fn an_alarming_word_is_evidence_in_any_case_but_not_inside_another() {
    let words = "abort aborted actual approve approved assert assertion cannot conflict critical crashed denied \
        deprecated err error errors exception expected exit exited fail failed failing failure failures fatal finding \
        findings forbidden got invalid insecure killed left lgtm missing mismatch not panic panicked received refused \
        reject rejected right segmentation severity timeout timed traceback unable unauthorized verdict vulnerability \
        vulnerabilities vulnerable warn warning warnings ✗ ✘ ✕ ✖ × ❌ ⚠ ●";
    for word in words.split(' ') {
        each_is(Some(FINDING), &[word, &format!("so ({})", word.to_uppercase()), &format!("it is {word}.")]);
        each_is(None, &[&format!("{word}_x"), &format!("x-{word}")]);
    }
}

#[test]
fn advisories_error_codes_and_fault_types_are_evidence() {
    each_is(Some(FINDING), &["see CVE-2026-1", "see GHSA-abcd", "see RUSTSEC-2026-1", "code ERR_REQUIRE_ESM"]);
    each_is(Some(FINDING), &["TypeError", "  java.io.IOException here", "UserWarning", "so raised KeyError: 1"]);
    each_is(None, &["cvs ghost runs", "era", "class KeyError extends", "note: fine"]);
}

#[test]
fn a_file_with_a_line_number_is_a_location() {
    each_is(Some(LOCATION), &["a.rs:12", "see also src/a.cs(12,3)"]);
    each_is(None, &["https://example.com:8080", "localhost:8080", "10.0.0.1:80", "a.rs", "a.rs: 12"]);
}

#[test]
fn the_name_of_a_test_that_passed_is_no_evidence() {
    each_is(
        None,
        &[
            "ok 1 - reports an error",
            "    --- PASS: Test/a:error (0.00s)",
            "✓ reports an error",
            "√ reports an error",
            "Mon Jan 2 03:04:05 UTC 2026 [gw1] PASSED an error",
            "[INFO] Tests run: 3, Failures: 0, Errors: 0, Skipped: 0, Time elapsed: 1 s",
            "tests/a(error).py ..s..x.    [ 50%]",
            "test a::error ... ok",
            "test a::error ... ok <0.1s> 12",
            "tests::error PASSED",
            "1/4 Test #1: error ...   Passed    0.01 sec",
        ],
    );
    assert_eq!(evidence("error\n..s.x.   [ 50%]\nerror 2\n12 ....\n"), [(1, FINDING), (3, FINDING)]);
}

#[test]
fn a_failure_that_resembles_a_passing_test_is_evidence() {
    each_is(
        Some(FINDING),
        &[
            "Running it failed",
            "Tests run: 3, Failures: 1, Errors: 0, Time elapsed: 1 s",
            "Tests run: 3, Failures: 0, Errors: 0, Skipped: 0",
            "tests/a(error).py ..F.    [ 50%]",
            "tests/a(error).py xs    [ 50%]",
            "error ...",
            "error is ok",
            "error PASSED",
            "error after 1 sec",
            "a.py::test FAILED",
            "a.py::test[a] FAILED",
            "a.py::error 12",
            "error[E1]",
        ],
    );
}

#[test]
fn dots_or_a_prefix_do_not_excuse_a_failure() {
    each_is(Some(FINDING), &["... FAILED", "..s. error: no disk", "linking ... failed [2/9]"]);
    each_is(Some(FINDING), &["Not ok 3", "[FAIL] ok 3", "[error] Running migrations"]);
}

#[test]
fn only_the_whole_line_after_a_whole_finding_is_its_message() {
    assert_eq!(evidence("error\nwhy\nchatter\n"), [(1, FINDING), (2, "the message of a failure")]);
    assert_eq!(evidence("error\n\nchatter\n"), [(1, FINDING)]);
    assert_eq!(evidence("a.rs:1\nchatter\n"), [(1, LOCATION)]);
    assert_eq!(check_evidence("error\n10%\r", "error"), Ok(()));
    assert_eq!(check_evidence("error\r10%\n", "error"), Ok(()));
}

#[test]
fn a_count_is_a_summary_unless_it_is_drawn_over() {
    each_is(Some("a summary"), &["3 passed", "3 passed\r\n", "3 passed\r\r\n"]);
    each_is(None, &["3 passed\r", "all passed"]);
}

#[test]
fn changed_lines_are_evidence_only_inside_a_hunk() {
    let text = "+a\n@@ -1 +1 @@\n same\n\n-b\n\\ No newline\n+c\n--- a/f\n+++ b/f\n@@ -2 +2 @@\n+d\nchatter\n-e\n";
    assert_eq!(evidence(text), [2, 5, 7, 10, 11].map(|line| (line, "a line of a diff")));
}

#[test]
fn a_frame_is_indented_and_opens_in_one_of_three_ways() {
    each_is(Some(FIRST), &["  at main", "\tFile \"a\", line 1", "  12: main"]);
    each_is(None, &["at home", "12: main", "  : main", "  12 apples", "  chatter"]);
}

#[test]
fn the_middle_of_a_trace_is_evidence_only_where_its_source_is_alarming() {
    let trace = |source: &str| {
        format!(
            "  File \"first\"\n    a()\n  File \"middle\"\n    {source}\n  File \"next\"\n  File \"last\"\n    c()\n"
        )
    };
    assert_eq!(evidence(&trace("b()")), [(1, FIRST), (6, LAST)]);
    assert_eq!(evidence(&trace("assert b")), [(1, FIRST), (3, LAST), (4, FINDING), (6, LAST)]);
    assert_eq!(evidence("  at a\n    at b\n      at c\n"), [(1, FIRST), (3, LAST)]);
}

#[test]
fn a_numbered_frame_includes_its_place() {
    let text = "  0: a\n      at a.rs:1\n  1: b\n      at b.rs:2\n  2: c\n      at c.rs:3\n";
    assert_eq!(evidence(text), [(1, FIRST), (2, FIRST), (5, LAST), (6, LAST)]);
}

#[test]
fn a_line_that_is_blank_or_no_deeper_ends_a_trace() {
    for between in ["  chatter", "chatter", "      ", ""] {
        let text = format!("  at a\n  at b\n{between}\n  at c\n  at d\n");
        assert_eq!(evidence(&text), [(1, FIRST), (2, LAST), (4, FIRST), (5, LAST)], "{between:?}");
    }
}

#[test]
fn a_placeholder_may_stand_for_a_timestamp_and_nothing_else() {
    for (original, rewritten, is_kept) in [
        ("a.rs:1 at 2026-01-02T03:04:05Z", "a.rs:1 at <TIMESTAMP>", true),
        ("Mon Jan 2 03:04:05 UTC 2026 a.rs:1", "<TIMESTAMP> a.rs:1", true),
        ("03:04:05 to 03:04:06.5 a.rs:1", "<TIMESTAMP> to <TIMESTAMP> a.rs:1", true),
        ("a.rs:1 12345678", "a.rs:1 <TIMESTAMP>", false),
        ("03:04:05 disk a.rs:1", "<TIMESTAMP> a.rs:1", false),
        ("a.rs:1 03:04:05 again", "a.rs:1 <TIMESTAMP>", false),
        ("03:04:05 error", "<TIMESTAMP> error", false),
        ("error", "error and more", false),
    ] {
        assert_eq!(check_evidence(original, rewritten).is_ok(), is_kept, "{original}");
    }
}

#[test]
fn evidence_is_compared_as_a_terminal_shows_it() {
    for (written, shown) in [
        ("\u{feff}⠋ ⠙ error  ", "error"),
        ("\x1b[1;31merror\x1b(B\x1b7\x1b[0m", "error"),
        ("error\x1b[2Chere", "error here"),
        ("10%\x1b[1Aerror\x1b[G20%", "error"),
        ("\x1b]0;a\ttitle\x07error\x1b]8;;link\x1b\\", "error"),
        ("error\x00a\x0cb", "error a b"),
        ("er\x07ror\x07", "error"),
        ("error |\x08/\x08done", "error done"),
        ("e\x08er\x08rror", "error"),
        ("error\x08s", "errors"),
    ] {
        assert_eq!((check_evidence(written, shown), check_evidence(shown, written)), (Ok(()), Ok(())), "{written:?}");
    }
    assert_eq!(check_evidence("error\ta", "errora").map_err(|missing| missing.line), Err(1));
    each_is(Some(FINDING), &["an\terror", "\x1b]0; error with no end"]);
}
