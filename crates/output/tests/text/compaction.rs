use hookgate_output::{Change, Tidied, TidyOptions, Transform, tidy};

use crate::logs::{STRETCHES, fixture, fixtures, long_log};
use crate::{BOTH, COMPACT, NORMALIZE, numbered, shown};

#[test]
fn nothing_changes_unless_asked() {
    for (_, log) in fixtures() {
        assert_eq!(tidy(&log, &TidyOptions::default()), Tidied::default());
    }
}

#[test]
fn a_fold_is_marked_and_reported_with_its_count() {
    let passes = numbered("test errors::fails_@ ... ok", 30);
    let change = Change { kind: Transform::Compaction, rule: "cargo-test.passed", reason: "passing tests", count: 60 };
    let text = "[folded 30 lines: passing tests]\ntest pay ... FAILED\n[folded 30 lines: passing tests]\nend";
    assert_eq!(
        tidy(&format!("{passes}test pay ... FAILED\n{passes}end"), &COMPACT),
        Tidied { text: Some(text.into()), changes: vec![change], dropped: None }
    );
}

#[test]
fn passing_tests_fold_whatever_their_names_say() {
    for line in [
        "tests/test_errors.py::test_fails[error: bad input @] PASSED          [  5%]",
        "tests/test_errors.py::test_@[FAILED] PASSED",
        "PASSED tests/test_errors.py::test_@[fatal error]",
        "[gw3] [ 12%] PASSED tests/test_errors.py::TestError::test_@[invalid] ",
        "tests/error/test_@.py ..s..x...                                      [ 50%]",
        "test error::fail_@ - should panic ... ok",
        "test src/error.rs - error::Error (line @) - compile fail ... ok",
        "test_fail_@ (tests.error.T.test_fail) ... ok",
        "        PASS [   0.024s] ( 1/21) shop error::fail_@",
        "    --- PASS: TestError/fail:error_@ (0.00s)",
        "ok  \texample.com/error@\t(cached)",
        "    ✓ throws Error: FAIL at a.js:@ (3 ms)",
        "    √ fails @",
        " ✓ src/error.test.ts > cannot fail @ 1ms",
        " PASS  src/error@.test.tsx (5.1 s)",
        "ErrorTest > fails with an error @() PASSED",
        "[INFO] Tests run: @, Failures: 0, Errors: 0, Skipped: 0, Time elapsed: 0.01 s -- in shop.ErrorTest",
        " 1/40 Test  #@: error ...........   Passed    0.01 sec",
        "2026-01-02T03:04:05.1234567Z ok @ - reports an error",
        "#12 3.456 test error::e@ ... ok",
        "(pass) cart > reports an error @ [0.04ms]",
        "reports an error @ ... ok (1ms)",
        "  Passed Shop.CartTests.Handles(kind: \"fatal error @\") [< 1 ms]",
        " ✔ Handles an error with data set #@",
        "  ✓  @ cart.spec.js:2:1 › handles an error (0ms)",
        "[       OK ] Cart.Error@ (0 ms)",
        "[PASS] test_error@() (gas: 120)",
        "...............................................................  6@ / 900 (  7%)",
    ] {
        for options in [COMPACT, BOTH] {
            assert_eq!(shown(&numbered(line, 40), options), "[folded 40 lines: passing tests]\n", "{line}");
        }
    }
}

#[test]
fn lines_that_only_resemble_noise_stay() {
    for line in [
        "tests/test_cart.py::test_total[@]",
        "tests/test_cart.py::test_@ SKIPPED (no database)    [ 5%]",
        "tests/test_cart.py::test_@ XPASS    [ 5%]",
        "test cart::t@ ... ignored",
        "test result: ok. @ passed; 0 failed",
        "ok @ - later # TODO not written",
        "ok  \texample.com/p@\t0.1s\tcoverage: 12.5% of statements",
        "✓ Approved by reviewer @",
        "PASS rule @: no secrets",
        "> Task :m@:test FAILED",
        "npm http fetch GET 500 https://packages.example.com/p@",
        "make[1]: Entering directory '/src/m@'",
        " + requests==2.@",
    ] {
        assert_eq!(tidy(&numbered(line, 1200), &COMPACT), Tidied::default(), "{line}");
    }
}

#[test]
fn build_steps_fold() {
    for line in [
        "checking for lib@... yes",
        "-- Looking for f@ - found",
        "gcc -O2 -Werror -c f@.c -o f@.o",
        "  Restored /src/P@.csproj (in 98 ms).",
        "Compiling @ files (.ex)",
        "0123456789@: Pull complete",
    ] {
        let log: String = (10..50).map(|number| line.replace('@', &number.to_string()) + "\n").collect();
        assert_eq!(shown(&log, BOTH), "[folded 40 lines: build progress]\n", "{line}");
    }
}

#[test]
fn a_check_of_configure_that_finds_nothing_stays() {
    let found = numbered("checking for lib@... yes", 20);
    let missing = "checking for zlib... no\nchecking for openssl... no\n";
    assert!(shown(&format!("{found}{missing}{found}"), BOTH).contains(missing));
}

#[test]
fn repeats_fold_after_their_first_line() {
    let text = "error: connection refused\n".repeat(100) + "done\n";
    assert_eq!(
        shown(&text, COMPACT),
        "error: connection refused\n[folded 99 lines: repeats of the line above]\ndone\n"
    );
    let text = numbered("2026-01-02T03:04:05.@Z WARN retrying", 100);
    let fold = "[folded 99 lines: repeats of the line above, the last at 2026-01-02T03:04:05.99Z]\n";
    assert_eq!(shown(&text, BOTH), format!("2026-01-02T03:04:05.0Z WARN retrying\n{fold}"));
}

#[test]
fn a_saving_smaller_than_its_notice_is_not_made() {
    assert_eq!(tidy(&numbered("test cart::t@ ... ok", 5), &COMPACT), Tidied::default());
}

#[test]
fn install_logs_fold_from_a_thousand_lines_or_within_a_build() {
    let log = |lines| numbered("Setting up libgpg-error@ (1.46-1) ...", lines);
    assert_eq!(
        shown(&format!("[1/2] Linking C executable a\n{}", log(20)), COMPACT),
        "[folded 21 lines: build progress, dependency install]\n"
    );
    assert_eq!(tidy(&log(999), &COMPACT), Tidied::default());
    assert_eq!(shown(&log(1000), COMPACT), "[folded 1000 lines: dependency install]\n");
}

#[test]
fn packages_that_apt_removes_stay() {
    let removed =
        "The following packages will be REMOVED:\n  libssl3 openssh-server\n  libpq5 postgresql-15\n  lib3 lib4\n";
    let log = format!("Suggested packages:\n{}{removed}", numbered("  lib@-doc", 1000));
    assert_eq!(
        shown(&log, COMPACT),
        format!("Suggested packages:\n[folded 999 lines: dependency install]\n  lib999-doc\n{removed}")
    );
}

#[test]
fn the_step_that_printed_something_stays_above_it() {
    let log = numbered("=== RUN   TestA@\n--- PASS: TestA@ (0.00s)", 20) + "=== RUN   TestB\n    cache is cold\n";
    assert_eq!(shown(&log, COMPACT), "[folded 40 lines: passing tests]\n=== RUN   TestB\n    cache is cold\n");
}

#[test]
fn a_trace_keeps_its_ends_and_the_projects_own_frames() {
    let library = numbered("    at run@ (/app/node_modules/lib/index.js:1:2)", 10);
    let own = "    at total (/app/src/cart.js:7:3)\n";
    let fold = "[folded 9 lines: library or repeated stack frames]\n";
    assert_eq!(
        shown(&format!("TypeError: x\n{library}{own}{library}next\n"), COMPACT),
        format!(
            "TypeError: x\n    at run0 (/app/node_modules/lib/index.js:1:2)\n{fold}{own}{fold}    \
             at run9 (/app/node_modules/lib/index.js:1:2)\nnext\n"
        )
    );
}

#[test]
fn a_recursion_keeps_one_cycle_and_its_last_frame() {
    let (a, b) = ("  File \"a.py\", line 1, in a\n    b()\n", "  File \"a.py\", line 2, in b\n    a()\n");
    let log = format!("Traceback:\n{}RecursionError: deep\n", format!("{a}{b}").repeat(50));
    let fold = "[folded 194 lines: library or repeated stack frames]\n";
    assert_eq!(shown(&log, COMPACT), format!("Traceback:\n{a}{b}{fold}{b}RecursionError: deep\n"));
}

#[test]
fn overwritten_meters_fold_and_an_error_among_them_stays() {
    let meters: String = (0..50).map(|share| format!("Fetching {share}%\r")).collect();
    assert_eq!(
        shown(&format!("{meters}disk is full\r{meters}Fetching 100%\n"), COMPACT),
        "[folded 50 lines: progress meters]\ndisk is full\r\n[folded 50 lines: progress meters]\nFetching 100%\n"
    );
}

#[test]
fn the_guard_passes_every_real_log() {
    for (name, log) in fixtures() {
        for options in [COMPACT, NORMALIZE, BOTH] {
            assert_eq!(tidy(&log, &options).dropped, None, "{name}");
        }
    }
}

#[test]
fn real_failures_keep_their_names_messages_and_places() {
    for (name, evidence) in [
        ("pytest-verbose", "test_total[13] FAILED|assert 13 != 13|KeyError: 7|tests/test_cart.py:3|DeprecationWarning"),
        ("pytest-xdist", "FAILED tests/test_cart.py::test_lookup|ConnectionError: refused"),
        ("jest-terminal", "✕ handles error 4|-   \"a\": 2,|test/cart.test.js:1:|rate is stale|2 failed"),
        ("vitest-verbose", "× vt/cart.spec.js > cart > handles error 4|Cannot read properties of null|2 failed"),
        ("go-verbose", "--- FAIL: TestTotal/error_case_7|cart_test.go:3: got 7, want 8|tax_test.go:4"),
        ("go-json", "got 7, want 8|\"Action\":\"fail\""),
        ("cargo-test", "warning: unused variable|src/lib.rs:17:30|left: true|0: __rustc::rust_begin_unwind|1 failed"),
        ("nextest-terminal", "FAIL [|src/lib.rs:17:30|left: true|20 passed, 1 failed"),
        ("maven-default", "expected:<1> but was:<2>|CartTest.java:6|ForkedBooter.main|Tests run: 26|BUILD FAILURE"),
        ("gradle-terminal", "CartTest > empty FAILED|empty cart|CartTest.java:7|26 tests completed, 2 failed"),
    ] {
        let text = shown(&fixture(name), BOTH);
        assert!(text.contains("[folded "), "{name}");
        let lost: Vec<_> = evidence.split('|').filter(|piece| !text.contains(piece)).collect();
        assert_eq!(lost, [""; 0], "{name}");
    }
}

#[test]
fn long_logs_shrink_by_four_fifths() {
    for stretch in STRETCHES {
        let log = long_log(stretch, 2000).concat();
        for options in [COMPACT, BOTH] {
            let left = shown(&log, options).len();
            assert!(left * 5 <= log.len(), "{}: {left} of {}", stretch.0, log.len());
        }
    }
}

#[test]
fn a_bom_and_crlf_make_no_difference() {
    for (name, log) in fixtures().into_iter().filter(|(_, log)| !log.contains('\r') && !log.contains("\n@@")) {
        let windows = format!("\u{feff}{}", log.replace('\n', "\r\n"));
        assert_eq!(shown(&windows, BOTH), shown(&log, BOTH), "{name}");
    }
}
