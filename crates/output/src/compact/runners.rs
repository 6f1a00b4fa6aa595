//! Lines with which test runners report that all is well. Named skips and summaries are not among them.

use super::noise::Class::{Passed, Started, TestDetail};
use super::noise::Noise;
use super::shape::{fits, fits_any};

/// `line` is `text` trimmed, and `first` is its first word. `previous` is what the line before was taken for.
pub(super) fn recognise(text: &str, line: &str, first: &str, previous: Option<Noise>) -> Option<Noise> {
    let follows = |rule: &str| previous.is_some_and(|noise| noise.rule == rule);
    Some(match first {
        "✓" | "✔" | "√" if is_ticked_test(text) && !is_tally(line) => Passed.by("jest-vitest.passed"),
        "test" if is_libtest_pass(line) => Passed.by("cargo-test.passed"),
        "PASS" if is_nextest(line, "PASS [") => Passed.by("nextest.passed"),
        "START" if is_nextest(line, "START [") || fits_any(line, "START * *|START (#) * *") => {
            Started.by("nextest.started")
        }
        "✔" if text.starts_with(" ✔ ") && is_testdox(line) => Passed.by("phpunit.passed"),
        "▶" if !line.ends_with("ms)") => Started.by("node-test.started"),
        "(pass)" => Passed.by("bun.passed"),
        "[PASS]" if line.ends_with(')') => Passed.by("forge.passed"),
        "Passed" if text.starts_with("  ") && is_vstest_time(line) => Passed.by("dotnet.passed"),
        "*" if fits_any(line, "* test ...|* doctest ...|* property ...") => return ex_unit(line),
        "[" if fits(line, "[ RUN ] *") => Started.by("gtest.started"),
        "[" if fits(line, "[ OK ] * (# ms)") => Passed.by("gtest.passed"),
        "Start" if fits(line, "Start #: *") => Started.by("ctest.started"),
        "PASS:" if fits(line, "PASS: *") => Passed.by("automake.passed"),
        "PASS" if is_jest_file(line) => Passed.by("jest.passed"),
        "RUNS" if fits(line, "RUNS *") => Started.by("jest.running"),
        "PASS" if line == first && follows("go-test.passed") => Passed.by("go-test.passed"),
        "---" if fits(line, "--- PASS: * (#s)") => Passed.by("go-test.passed"),
        "===" if fits_any(line, "=== RUN *|=== PAUSE *|=== CONT *|=== NAME *") => Started.by("go-test.started"),
        "ok" if fits_any(line, "ok * #s|ok * (cached)") => Passed.by("go-test.passed"),
        "?" if fits(line, "? * [no test files]") => TestDetail.by("go-test.empty"),
        "ok" if fits(line, "ok # ...") && !line.contains(" # ") => Passed.by("tap.passed"),
        "#" if line.starts_with("# Subtest: ") => Started.by("tap.started"),
        "---" if line == first && follows("tap.passed") => TestDetail.by("tap.detail"),
        "duration_ms:" | "type:" | "..." if follows("tap.detail") && (line == first || fits(line, "* *")) => {
            TestDetail.by("tap.detail")
        }
        "[INFO]" if fits(line, "[INFO] Running *") => Started.by("maven.started"),
        "Running" if fits(line, "Running *") && is_test_class(line) => Started.by("maven.started"),
        "[INFO]" | "Tests" if is_surefire_pass(line) => Passed.by("maven.passed"),
        "PASSED" if line.strip_prefix("PASSED ").is_some_and(is_node_id) => Passed.by("pytest.passed"),
        "Gradle"
            if fits_any(
                line,
                "Gradle Test Executor # started executing tests.|Gradle Test Executor # finished executing tests.",
            ) =>
        {
            TestDetail.by("gradle.executor")
        }
        _ if first.starts_with("[gw") && is_xdist_pass(line) => Passed.by("pytest.passed"),
        _ if first.starts_with("{\"Time\":") || first.starts_with("{\"Action\":") => return go_json(line),
        _ if first.starts_with('[') && fits(first, "[#]") && line.contains(" › ") => Started.by("playwright.started"),
        _ if first.starts_with("1..") && text.starts_with(' ') && line == first => TestDetail.by("tap.detail"),
        // The trailing space tells a test that starts from one that `--collect-only` or a warning lists.
        _ if text.ends_with(' ') && is_node_id(line) => Started.by("pytest.started"),
        _ => return by_ending(line, first),
    })
}

fn by_ending(line: &str, first: &str) -> Option<Noise> {
    let body = without_percentage(line);
    if let Some(name) = body.strip_suffix(" PASSED") {
        let name = name.trim_ascii_end();
        if is_node_id(name.split_once(" <- ").map_or(name, |(id, _)| id)) {
            return Some(Passed.by("pytest.passed"));
        }
        return (name.contains(" > ") && !name.contains(" FAILED")).then_some(Passed.by("gradle.passed"));
    }
    if let Some(name) = line.strip_suffix(" ... ok") {
        return (first.starts_with("test") && fits(name, "* (*)")).then_some(Passed.by("unittest.passed"));
    }
    if line.ends_with("s)") && line.rsplit_once(" ... ").is_some_and(|(_, verdict)| fits(verdict, "ok (*s)")) {
        return Some(Passed.by("deno.passed"));
    }
    if first.starts_with("test") && fits(line, "* (*)") && line.contains('.') {
        return Some(Started.by("unittest.started"));
    }
    if line.ends_with(" sec") && fits_any(line, "# Test * * * Passed # sec|# Test * * Passed # sec") {
        return Some(Passed.by("ctest.passed"));
    }
    if line.ends_with(" STARTED") && line.contains(" > ") {
        return Some(Started.by("gradle.started"));
    }
    if (line.ends_with(" STANDARD_OUT") || line.ends_with(" STANDARD_ERROR")) && line.contains(" > ") {
        return Some(Started.by("gradle.output"));
    }
    let only_dots = |dots: &str| dots.contains('.') && dots.bytes().all(|byte| b".sx".contains(&byte));
    let after_first = body.get(first.len()..).unwrap_or_default().trim_ascii_start();
    if body.len() < line.len() && (only_dots(body) || (first.ends_with(".py") && only_dots(after_first))) {
        return Some(Passed.by("pytest.passed"));
    }
    if first.bytes().all(|byte| byte == b'.') && fits_any(after_first, "# / # (#%)|# / # ( #%)") {
        return Some(Passed.by("phpunit.passed"));
    }
    (first.len() > 20 && only_dots(first) && fits(after_first, "#")).then_some(Passed.by("cargo-test.passed"))
}

/// Drops pytest's closing `[ 42%]` or `[ 3/40]`.
pub(super) fn without_percentage(line: &str) -> &str {
    let cut = || {
        let (body, share) = line.strip_suffix(']')?.rsplit_once('[')?;
        (body.ends_with(' ') && (fits(share, "#%") || (share.contains('/') && fits(share, "#"))))
            .then(|| body.trim_ascii_end())
    };
    cut().unwrap_or(line)
}

/// `tests/test_cart.py::test_total[any text]`, with nothing printed after it.
pub(super) fn is_node_id(text: &str) -> bool {
    let name = match text.split_once('[') {
        Some((name, parameters)) if parameters.ends_with(']') && !parameters.contains("] ") => name,
        Some(_) => return false,
        None => text,
    };
    name.split_once(':').is_some_and(|(file, test)| file.ends_with(".py") && test.starts_with(':'))
        && !name.contains(' ')
}

fn is_xdist_pass(line: &str) -> bool {
    line.split_once("] PASSED ").is_some_and(|(worker, id)| worker.len() < 24 && is_node_id(id))
}

fn is_libtest_pass(line: &str) -> bool {
    let timed = line.rsplit_once(' ').filter(|(_, time)| fits(time, "<#s>"));
    let Some(name) = timed.map_or(line, |(rest, _)| rest).strip_suffix(" ... ok") else { return false };
    fits(name, "test *")
        || fits(name, "test * - should panic")
        || (fits(name, "test * - ...") && name.contains(" (line ") && !name.contains(" ... "))
}

/// `PASS [   0.024s] ( 1/21) shop tests::total`, where older versions have no counter.
fn is_nextest(line: &str, opening: &str) -> bool {
    let Some((_, rest)) = line.strip_prefix(opening).and_then(|rest| rest.split_once("] ")) else { return false };
    let test = rest.strip_prefix('(').and_then(|rest| rest.split_once(") ")).map_or(rest, |(_, test)| test);
    fits(test, "* *")
}

fn is_jest_file(line: &str) -> bool {
    let untimed = line.strip_suffix(')').and_then(|line| line.rsplit_once(" (")).map_or(line, |(file, _)| file);
    let extension = untimed.rsplit('.').next().unwrap_or_default();
    matches!(extension, "js" | "jsx" | "ts" | "tsx" | "mjs" | "cjs" | "mts" | "cts")
        && fits_any(untimed, "PASS *|PASS * *")
}

/// Other programs tick things off too, at the margin and without a time.
fn is_ticked_test(text: &str) -> bool {
    let line = text.trim_ascii();
    let is_timed = line.trim_end_matches(')').ends_with("ms") && !line.contains(" in ");
    line.contains(' ') && (text.starts_with("  ") || is_timed || line.contains(" > ") || line.contains(" test"))
}

/// PHPUnit's `--testdox`. Docker Compose ticks things off in the same way, but in columns.
fn is_testdox(line: &str) -> bool {
    !line.contains("  ") && !is_tally(line)
}

/// `[12 ms]`, `[< 1 ms]` or `[1 m 2 s]`, at the end.
fn is_vstest_time(line: &str) -> bool {
    line.rsplit_once(" [").is_some_and(|(_, time)| fits_any(time, "# ms]|< 1 ms]|# s]|# m # s]"))
}

/// `mix test --trace` writes a test's line again, with its time, when it ends. A failure gets a report that names it.
fn ex_unit(line: &str) -> Option<Noise> {
    let (name, _) = line.rsplit_once(" [L#")?;
    match name.rsplit_once(" (").map(|(_, outcome)| outcome) {
        Some(time) if fits(time, "#ms)") => Some(Passed.by("mix.passed")),
        Some("skipped)" | "excluded)") => None,
        _ => Some(Started.by("mix.started")),
    }
}

/// `✔ 12 tests completed` is a summary, not a test.
fn is_tally(line: &str) -> bool {
    fits(line, "* # ...") && (line.ends_with("passed") || line.ends_with("completed") || line.contains(" failed"))
}

fn is_test_class(line: &str) -> bool {
    line.ends_with("Test") || line.ends_with("Tests") || line.ends_with("IT")
}

/// The result of one class. The total has no time, and stays.
fn is_surefire_pass(line: &str) -> bool {
    let counts = line.strip_prefix("[INFO] ").unwrap_or(line);
    fits(counts, "Tests run: #, Failures: 0, Errors: 0, Skipped: 0, Time elapsed: # ...")
        && counts.split_once("elapsed: ").is_some_and(|(_, time)| fits_any(time, "# * * in *|# sec"))
}

/// An event of `go test -json`. What a test printed, and every event of failure, stays.
fn go_json(line: &str) -> Option<Noise> {
    let (action, rest) = line.strip_suffix('}')?.split_once("\"Action\":\"")?.1.split_once('"')?;
    let is_routine = match action {
        "run" => return Some(Started.by("go-test.started")),
        "start" | "pause" | "cont" | "pass" => true,
        "output" => {
            let (printed, _) = rest.split_once("\"Output\":\"")?.1.split_once("\\n\"")?;
            fits_any(printed, "=== * *|--- PASS: * (#s)")
        }
        _ => false,
    };
    is_routine.then_some(TestDetail.by("go-test.json"))
}
