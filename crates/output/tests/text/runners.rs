//! Real logs of test runners and task runners, whole and cut.

use hookgate_output::tidy;

use crate::logs::{fixture, fixtures};
use crate::{BOTH, COMPACT, numbered, shown};

#[test]
fn passes_fold_and_the_failure_stays() {
    for (name, rule, evidence) in [
        ("bun", "bun.passed", "(fail) tax > refunds|Received: 7|(skip) tax > later|1 fail"),
        ("deno", "deno.passed", "refunds ... FAILED|rate is 7|got 7, want 8|later ... ignored|1 failed"),
        ("mix", "mix.passed", "* test refunds (|1) test refunds (TaxTest)|right: 8|16 tests, 1 failure"),
        ("rspec", "rspec.passed", "with many items|refunds (FAILED - 1)|later (PENDING|got: 7|1 failure"),
        ("phpunit-testdox", "phpunit.passed", "✘ Refunds|7 is identical to 8|TaxTest.php:8|Failures: 1"),
        ("dotnet-test", "dotnet.passed", "Failed Shop.TaxTests.Refunds|got 7, want 8|Failed: 1"),
        ("playwright", "jest-vitest.passed", "✘  11 tax.spec.js:3:1 › refunds|Received: 7|› later|1 failed"),
        ("playwright-line", "playwright.started", "1) tax.spec.js:3:1 › refunds|Received: 7|1 failed"),
        ("vitest-console", "test.output", "rate is seven|the bank is closed|expected 7 to be 8|1 failed"),
        ("jest-console", "test.output", "rate is seven|the bank is closed|Received: 7|1 failed"),
        ("turbo", "stack.frames", "@shop/tax:test: ✖ refunds|got 7, want 8|t.test.js:1:227"),
        ("nx", "jest-vitest.passed", "@shop/tax: ✖ refunds|got 7, want 8|t.test.js:1:227"),
        ("pnpm-recursive", "jest-vitest.passed", "packages/tax test: ✖ refunds|got 7, want 8"),
        ("concurrently", "jest-vitest.passed", "[tax] ✖ refunds|got 7, want 8|exited with code 1"),
    ] {
        let tidied = tidy(&fixture(name), &BOTH);
        assert!(tidied.changes.iter().any(|change| change.rule == rule), "{name}: {tidied:?}");
        let text = tidied.text.unwrap();
        assert_eq!(evidence.split('|').filter(|piece| !text.contains(piece)).collect::<Vec<_>>(), [""; 0], "{name}");
    }
}

#[test]
fn the_guard_has_no_objection_wherever_a_log_is_cut() {
    for (_, log) in fixtures() {
        let lines: Vec<&str> = log.split_inclusive('\n').collect();
        for cut in (1..lines.len()).step_by(7) {
            shown(&lines[..cut].concat(), BOTH);
            shown(&lines[cut..].concat(), BOTH);
        }
    }
}

#[test]
fn a_prefix_on_each_line_changes_nothing_about_what_folds() {
    for prefix in [
        "@shop/web:test: ",
        "web:test: ",
        "@shop/web: ",
        "packages/web test: ",
        "[0] ",
        "[web] ",
        "web-1  | ",
        "#12 3.456 ",
        "2026-01-02T03:04:05.1234567Z ",
        "test\tRun the tests\t2026-01-02T03:04:05.1234567Z ",
        "2026-01-02T03:04:05.1234567Z #12 3.456 web:test: ",
    ] {
        for name in ["go-verbose", "cargo-test", "pytest-xdist", "vitest-verbose", "node-tap", "bun", "deno"] {
            let log = shown(&fixture(name), crate::NORMALIZE);
            let prefixed: String = log.lines().map(|line| format!("{prefix}{line}\n")).collect();
            let (plain, text) = (shown(&log, COMPACT), shown(&prefixed, COMPACT));
            assert!(text.lines().count() <= plain.lines().count(), "{name} behind {prefix}\n{text}");
            shown(&prefixed, BOTH);
        }
    }
}

#[test]
fn a_prefix_that_is_a_failure_is_no_prefix() {
    for line in ["[error] ✓ case @ (1 ms)", "expected: ✓ case @ (1 ms)", "src/a.js:@: ✓ case (1 ms)"] {
        assert_eq!(shown(&numbered(line, 40), BOTH), numbered(line, 40));
    }
}

#[test]
fn the_verdict_that_ends_a_verbose_go_test_stays() {
    let log = numbered("=== RUN   Test@\n--- PASS: Test@ (0.00s)", 20) + "PASS\nok  \tshop\t0.1s\n";
    assert_eq!(shown(&log, BOTH), "[folded 41 lines: passing tests]\nok  \tshop\t0.1s\n");
}

#[test]
fn noise_that_is_a_tenth_of_a_long_text_is_found() {
    let prose = numbered("The cart holds item @ until the order is paid.", 200);
    for noise in ["test cart::adds_@ ... ok", "INFO sent order @ to the warehouse", "the same line, word for word"] {
        assert!(
            shown(&format!("{prose}{}{}", numbered(noise, 40), prose.replace("cart", "bag")), BOTH)
                .contains("[folded "),
            "{noise}"
        );
    }
}

#[test]
fn a_group_folds_with_its_tests_unless_one_of_them_stays() {
    let groups = numbered("  group @\n    inner\n      ✓ adds (1 ms)\n      ✓ rounds", 10);
    let failing = "  refunds\n    inner\n      ✓ adds (1 ms)\n      ✕ rounds\n";
    assert_eq!(shown(&format!("{groups}{failing}"), BOTH), format!("[folded 40 lines: passing tests]\n{failing}"));
}

/// The lines are as BuildKit's plain printer formats them.
#[test]
fn a_docker_build_keeps_the_step_that_failed_and_the_one_that_was_running() {
    let pulls = numbered("#4 sha256:4f4fb700ef54461cfa02571ae0db9a0d@ 1.05MB / 29.12MB 0.2s", 9);
    let installs = numbered("#5 1.2@ Setting up lib@ (1.0-1) ...", 9);
    let (running, failed) = (
        "#6 [assets 2/2] RUN npm run build\n",
        "#7 [build 3/3] RUN make\n#7 0.312 a.c:3:1: error: no type\n#7 ERROR: process \"make\" did not complete\n",
    );
    let log = format!(
        "#4 [build 1/3] FROM debian\n{pulls}#4 DONE 2.1s\n\n{running}#6 ...\n\n#5 [build 2/3] RUN apt-get install -y make\n\
         {installs}#5 DONE 4.0s\n\n{failed}"
    );
    assert_eq!(
        shown(&log, BOTH),
        format!(
            "[folded 11 lines: build progress]\n\n{running}[folded 13 lines: build progress, dependency install]\n\n{failed}"
        )
    );
}
