//! File contents and diffs are left alone, even when they look like logs.

use hookgate_output::{Tidied, TidyOptions, tidy};

use crate::{BOTH, numbered, shown};

fn is_changed(command: &str) -> bool {
    let log = numbered("2026-01-02T03:04:05Z test t@ ... ok\r", 50);
    tidy(&log, &TidyOptions { command: Some(command), ..BOTH }) != Tidied::default()
}

#[test]
fn what_a_viewer_prints_is_left_alone() {
    let commands = [
        "cat build.log",
        "cd x && /usr/bin/sed -n '1,80p' a.log 2>/dev/null",
        "git -C repo --no-pager diff HEAD~1 | head -100",
        "LC_ALL=C sudo -u app tail -n 500 a.log",
        "for f in *.log; do echo $f; cat \"$f\"; done",
        "find . -name '*.log' -exec cat {} +",
        "ls | xargs cat",
        "ssh host \"sh -c 'cat a.log'\"",
        "docker exec app cat /a.log",
        "echo \"$(cat a.log)\"",
        "while read l; do echo $l; done < a.log",
        "python3 -c \"print(open('a.log').read())\"",
        "gh pr diff 12",
        "make -n all",
        "Get-Content a.log",
        "if (Test-Path a) { Get-Content a }",
    ];
    assert_eq!(commands.into_iter().filter(|command| is_changed(command)).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_log_stays_a_log_behind_filters_and_setup() {
    let commands = [
        "make test",
        "cargo test 2>&1 | tail -n 400 | grep -v slow",
        "cat > t.py <<'EOF'\ncat x\nEOF\npytest t.py",
        "sed -i s/a/b/ t.py && pytest -k cat",
        "git status && timeout 60 npm test",
        "TOKEN=$(cat token) go test ./...",
    ];
    assert_eq!(commands.into_iter().filter(|command| !is_changed(command)).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_diff_inside_a_log_keeps_every_byte() {
    let body = |mark: &str| numbered(&format!("{mark}    ✓ at 2026-01-02T03:04:05Z in /tmp/.tmpAbC123 \x07\r"), 20);
    let header = "--- a.log\t2026-01-02 03:04:05 +0000\n+++ b.log\t2026-01-02 03:04:06 +0000\n";
    let passes = numbered("test t@ ... ok", 30);
    let fold = "[folded 30 lines: passing tests]\n";
    for diff in [
        format!("diff --git a/a b/a\n{header}@@ -1,60 +1,60 @@\n{}", [" ", "-", "+", " "].map(body).concat()),
        format!("\x1b[36m@@ -0,0 +1,20 @@\x1b[m\n{}", body("\x1b[32m+")),
        format!("@@ -1 +1 @@\n{}{}", body("-"), body("+")),
        format!("1,20c1,20\n{}---\n{}", body("< "), body("> ")),
        format!("***************\n*** 1,40 ****\n{}{}", body("  "), body("! ")),
    ] {
        assert_eq!(shown(&format!("{passes}{diff}{passes}"), BOTH), format!("{fold}{diff}{fold}"));
    }
}

#[test]
fn an_assertions_diff_is_not_folded() {
    let rows = "        at 2026-01-02T03:04:05Z,\n".repeat(30);
    let jest =
        format!("    - Expected  - 1\n    + Received  + 1\n\n      Array [\n{rows}    -   1,\n    +   2,\n      ]\n");
    let pytest = "E         +     0,\n".repeat(30);
    assert_eq!([tidy(&jest, &BOTH), tidy(&pytest, &BOTH)], [Tidied::default(), Tidied::default()]);
}
