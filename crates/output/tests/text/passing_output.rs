//! What tests print while they run.

use crate::{BOTH, shown};

/// How each runner shows the test `@` printing `$`, with what it says when that passes and when it fails.
const RUNNERS: [(&str, &str, &str); 9] = [
    ("=== RUN   Test@\n$\n", "--- PASS: Test@ (0.00s)", "--- FAIL: Test@ (0.00s)"),
    ("tests/test_a.py::test_@ $\n", "PASSED", "FAILED"),
    ("test cart::@ ... $\n", "ok", "FAILED"),
    ("[ RUN      ] Cart.@\n$\n", "[       OK ] Cart.@ (0 ms)", "[  FAILED  ] Cart.@ (0 ms)"),
    (
        "cart @ ...\n------- output -------\n$\n----- output end -----\n",
        "cart @ ... ok (0ms)",
        "cart @ ... FAILED (0ms)",
    ),
    ("CartTest > @() STANDARD_OUT\n    $\n\n", "CartTest > @() PASSED", "CartTest > @() FAILED"),
    (
        "stdout | @.test.ts > reports an error\n$\n\n",
        " ✓ @.test.ts (1 test) 3ms",
        " ❯ @.test.ts (1 test | 1 failed) 3ms",
    ),
    (
        "[INFO] Running shop.@Test\n$\n",
        "[INFO] Tests run: 1, Failures: 0, Errors: 0, Skipped: 0, Time elapsed: 0.1 s -- in shop.@Test",
        "[ERROR] Tests run: 1, Failures: 1, Errors: 0, Skipped: 0, Time elapsed: 0.1 s <<< FAILURE! -- in shop.@Test",
    ),
    ("% @.test.js\n  ● Console\n\n    console.log\n      $\n\n      at Object.log (@.test.js:1:2)\n\n", "", ""),
];
const CHATTER: &str = "the store is open, with its usual stock and the prices of last week";

fn test((form, pass, fail): (&str, &str, &str), name: &str, printed: &str, passes: bool) -> String {
    let form =
        if form.starts_with('%') { form.replace('%', if passes { "PASS" } else { "FAIL" }) } else { form.into() };
    format!("{form}{}\n", if passes { pass } else { fail }).replace('@', name).replace('$', printed)
}

fn suite(runner: (&str, &str, &str), middle: &str) -> String {
    let half =
        |from| (from..from + 20).map(|number| test(runner, &format!("t{number}"), CHATTER, true)).collect::<String>();
    format!("{}{middle}{}", half(0), half(20))
}

#[test]
fn what_passing_tests_print_folds() {
    for runner in RUNNERS {
        let text = shown(&suite(runner, ""), BOTH);
        assert!(text.starts_with("[folded ") && text.trim_end().lines().count() == 1, "{text}");
    }
}

#[test]
fn evidence_and_unusual_lines_among_it_stay_with_their_tests_name() {
    for runner in RUNNERS {
        for printed in ["Warning: the pool leaks", "MARK_ALPHA", "合計がずれています"] {
            let text = shown(&suite(runner, &test(runner, "Probe", printed, true)), BOTH);
            assert!(text.contains(printed) && text.contains("Probe") && !text.contains(CHATTER), "{text}");
        }
    }
}

#[test]
fn what_a_failing_test_prints_stays() {
    for runner in RUNNERS {
        let failure = test(runner, "Probe", CHATTER, false);
        let text = shown(&suite(runner, &failure), BOTH);
        assert!(text.contains(failure.trim_end()) && text.starts_with("[folded "), "{text}");
    }
}

#[test]
fn what_only_a_few_tests_print_was_asked_for() {
    for runner in RUNNERS {
        let rows = (0..90).map(|number| format!("order {number} comes to {} cents; ", number * 7)).collect::<Vec<_>>();
        let printed = rows.join("\n      ");
        assert!(shown(&test(runner, "Probe", &printed, true), BOTH).contains(&printed), "{}", runner.0);
    }
}

#[test]
fn a_warning_that_many_passing_tests_print_stays_once() {
    for runner in [RUNNERS[0], RUNNERS[6], RUNNERS[8]] {
        let warning = "Warning: an update was not wrapped in a transaction";
        let log: String = (0..30).map(|number| test(runner, &format!("t{number}"), warning, true)).collect();
        assert_eq!(shown(&log, BOTH).matches(warning).count(), 1, "{}", runner.0);
    }
}

#[test]
fn output_stays_while_a_parallel_test_that_fails_is_running() {
    let log = format!("=== RUN   TestBad\n{}--- FAIL: TestBad (0.00s)\n", suite(RUNNERS[0], ""));
    assert_eq!(shown(&log, BOTH).matches(CHATTER).count(), 40);
}

#[test]
fn vitests_reports_say_which_tests_of_a_failing_file_passed() {
    let call = |name: &str, printed: &str| format!("stdout | a.test.ts > cart > {name}\n{printed}\n\n");
    let calls: String = (0..30).map(|number| call(&format!("adds {number}"), CHATTER)).collect();
    let start = format!("{calls}{} ❯ a.test.ts (31 tests | 1 failed) 3ms\n", call("refunds", CHATTER));
    assert_eq!(shown(&start, BOTH).matches(CHATTER).count(), 31);
    let whole = format!("{start}\n FAIL  a.test.ts > cart > refunds\nError: no\n\n Test Files  1 failed (1)\n");
    let text = shown(&whole, BOTH);
    assert!(text.matches(CHATTER).count() == 1 && text.contains(&call("refunds", CHATTER)), "{text}");
}

#[test]
fn a_clean_summary_is_enough_where_tail_cut_off_the_rest() {
    let calls = crate::numbered(&format!("    console.log\n      {CHATTER}\n\n      at log (a.js:@:2)\n"), 12);
    let summary = "Test Suites: 9 passed, 9 total\n";
    assert_eq!(
        shown(&format!("{calls}{summary}"), BOTH),
        format!("[folded 59 lines: output of passing tests]\n\n{summary}")
    );
    assert!(shown(&format!("{calls}Test Suites: 1 failed, 8 passed, 9 total\n"), BOTH).contains(CHATTER));
}
