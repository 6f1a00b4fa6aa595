//! A test that started and never finished.

use hookgate_output::check_evidence;

use crate::{BOTH, COMPACT, shown};

/// How each runner starts the test `@`, and how it says that the test passed.
const RUNNERS: [(&str, &str); 16] = [
    ("=== RUN   Test@\n=== PAUSE Test@\n=== CONT  Test@", "--- PASS: Test@ (0.00s)"),
    (r#"{"Action":"run","Package":"shop","Test":"@"}"#, r#"{"Action":"pass","Package":"shop","Test":"@","Elapsed":0}"#),
    ("tests/test_a.py::test_@ ", "[gw1] [ 10%] PASSED tests/test_a.py::test_@ "),
    ("tests/test_a.py::test_@ ", "PASSED                     [ 10%]"),
    ("test_@ (tests.Cart.test_@)", "Adds up the items. ... ok"),
    ("       START [         ] (1/9) shop cart::@", "        PASS [   0.024s] (1/9) shop cart::@"),
    ("# Subtest: cart @", "ok 1 - cart @"),
    ("▶ cart @", "✔ cart @ (1.5ms)"),
    (
        "[INFO] Running shop.@Test",
        "[INFO] Tests run: 1, Failures: 0, Errors: 0, Skipped: 0, Time elapsed: 0.1 s -- in shop.@Test",
    ),
    ("Running shop.@Test", "Tests run: 1, Failures: 0, Errors: 0, Skipped: 0, Time elapsed: 0.1 sec"),
    ("CartTest > @() STARTED", "CartTest > @() PASSED"),
    ("[ RUN      ] Cart.@", "[       OK ] Cart.@ (0 ms)"),
    ("      Start  1: @", " 1/40 Test  #1: @ ...........   Passed    0.01 sec"),
    ("  * test @ [L#3]", "  * test @ (0.01ms) [L#3]"),
    ("test cart::@ ... ", "ok"),
    ("running 1 test from ./a_test.ts\ncart @ ...", "cart @ ... ok (0ms)"),
];

fn passes((start, pass): (&str, &str), first: usize) -> String {
    (first..first + 20).map(|number| format!("{start}\n{pass}\n").replace('@', &format!("case{number}"))).collect()
}

#[test]
fn its_name_stays_among_tests_that_passed() {
    for (runner, prefix) in
        RUNNERS.into_iter().flat_map(|runner| ["", "@shop/a:test: ", "#7 1.25 "].map(|prefix| (runner, prefix)))
    {
        let log = format!("{}{}\n{}Killed\n", passes(runner, 0), runner.0.replace('@', "Hangs"), passes(runner, 20));
        let log: String = log.lines().map(|line| format!("{prefix}{line}\n")).collect();
        for options in [COMPACT, BOTH] {
            let text = shown(&log, options);
            assert!(text.contains("Hangs") && text.len() < log.len(), "{text}");
        }
    }
}

#[test]
fn the_guard_misses_it_and_not_the_tests_that_passed() {
    for runner in RUNNERS {
        let start = runner.0.replace('@', "Hangs");
        let log = format!("{}{start}\n{}", passes(runner, 0), passes(runner, 20));
        assert_eq!(
            check_evidence(&log, "").map_err(|missing| missing.what),
            Err("a test that did not finish"),
            "{start}"
        );
        assert_eq!(check_evidence(&log, &start), Ok(()), "{start}");
    }
}

#[test]
fn a_test_of_the_same_name_that_passed_does_not_finish_it() {
    let log = format!("=== RUN   TestA\n{}=== RUN   TestA\n--- PASS: TestA (0.00s)\n", passes(RUNNERS[0], 0));
    assert!(shown(&log, BOTH).starts_with("=== RUN   TestA\n[folded "));
}

#[test]
fn playwrights_starts_fold_only_above_a_summary() {
    let log = crate::numbered("[@/40] cart.spec.js:2:1 › handles error @", 40);
    assert_eq!(shown(&log, BOTH), log);
    assert!(check_evidence(&log, "").is_err());
    assert!(shown(&(log + "  40 passed (2s)\n"), BOTH).starts_with("[folded 39 lines: test starts]"));
}

#[test]
fn a_start_in_a_form_that_no_recogniser_knows_stays() {
    let job = |number: usize| format!("INFO job {number} started\nINFO job {number} done\n");
    let log: String =
        (10..40).map(|number| if number == 25 { "INFO job 25 started\n".into() } else { job(number) }).collect();
    assert!(shown(&log, BOTH).contains("job 25 started"));
}
