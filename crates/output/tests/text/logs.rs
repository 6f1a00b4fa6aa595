//! The fixtures, and long logs made from them. The benchmark reads the fixtures too.

use std::path::{Path, PathBuf};

pub fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures")
}

pub fn fixture(name: &str) -> String {
    std::fs::read_to_string(folder().join(format!("{name}.log"))).unwrap()
}

pub fn fixtures() -> Vec<(String, String)> {
    let files = std::fs::read_dir(folder()).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<String> = files.filter_map(|file| file.strip_suffix(".log").map(str::to_owned)).collect();
    names.sort();
    names.into_iter().map(|name| (name.clone(), fixture(&name))).collect()
}

/// A fixture, and the first and last line of the stretch that a larger project would have more of.
pub const STRETCHES: [(&str, &str, &str); 27] = [
    ("pytest-default", "test_errors.py ..", "test_users.py .."),
    ("pytest-verbose", "test_reports_error", "test_fails_cleanly"),
    ("pytest-xdist", "test_total[6] ", "PASSED tests/test_cart.py::test_total[8]"),
    ("unittest", "test_error_0", "test_error_9"),
    ("jest-default", "PASS test/failover", "PASS test/users"),
    ("jest-verbose", "✓ handles error 0", "✓ handles error 3"),
    ("vitest-default", "vt/failover", "vt/users"),
    ("vitest-verbose", "errors > handles error 0", "errors > when failing > does not fail"),
    ("node-tap", "Subtest: handles error 0", "  ..."),
    ("go-verbose", "=== RUN   TestOne", "shop/orders"),
    ("go-json", "error_case_0", "error_case_1\",\"Elapsed"),
    ("cargo-test", "error_case_26", "fails_loudly"),
    ("cargo-build-terminal", "error-code v", "shop v"),
    ("nextest", "error_case_10", "fails_loudly"),
    ("maven-batch", "Running shop.", "in shop.OrdersTest"),
    ("maven-default", "Downloading from", "Downloaded from"),
    ("gradle-plain", "TaxTest > handlesError1", "UsersTest > handlesError4"),
    ("gradle-info", "Resolve mutations for :processResources", "Skipping task ':classes'"),
    ("ninja", "[1/13]", "[4/13]"),
    ("npm-http", "/jest ", "/vitest "),
    ("npm-silly", "fetch manifest rimraf", "placeDep ROOT rimraf"),
    ("pnpm", "+ es-errors", "+ rimraf"),
    ("pip", "Collecting pytest", "Downloading mdurl"),
    ("uv", "+ blinker", "+ werkzeug"),
    ("uv-verbose", "Found stale response", "Found modified response"),
    ("apt", "Selecting previously", "Setting up"),
    ("npm-terminal", "toidentifier", "/once"),
];

/// The fixture with its stretch repeated until the log has `length` lines.
pub fn long_log((name, first, last): (&str, &str, &str), length: usize) -> Vec<String> {
    let mut lines: Vec<String> = fixture(name).split_inclusive('\n').map(str::to_owned).collect();
    let start = lines.iter().position(|line| line.contains(first)).unwrap();
    let end = start + lines[start..].iter().position(|line| line.contains(last)).unwrap() + 1;
    let stretch = lines[start..end].to_vec();
    let times = length.saturating_sub(lines.len()).div_ceil(stretch.len());
    lines.splice(end..end, stretch.iter().cycle().take(times * stretch.len()).cloned());
    lines
}

/// Evidence to plant, in which `@` stands for a number that makes each one unique. Some have no telling word, and
/// some look much like noise.
pub const EVIDENCE: [&str; 20] = [
    "tests/test_pay.py::test_refund[@] FAILED                                 [ 40%]",
    "tests/test_pay@.py ....F...                                              [ 40%]",
    "tests/test_pay.py::test_refund ERROR:root:no route to bank @ PASSED",
    "test pay::refund_@ ... FAILED",
    "test pay::refund ... thread 'main' panicked at src/pay.rs:@:5: ok",
    "    --- FAIL: TestRefund/@ (0.00s)",
    "    ✕ refunds order @ (3 ms)",
    "        FAIL [   0.393s] shop pay::refund_@",
    "     SIGSEGV [   0.393s] shop pay::refund_@",
    "PayTest > refund@ FAILED",
    "[INFO] Tests run: @, Failures: 1, Errors: 0, Skipped: 0, Time elapsed: 0.1 s - in shop.PayTest",
    "src/pay.c:@:3: warning: implicit declaration of function 'refund'",
    "npm http fetch GET 404 https://packages.example.com/left-pad@ 12ms",
    "npm warn deprecated inflight@: leaks memory",
    "Err:@ http://packages.example.com/debian bookworm InRelease",
    "  Building wheel for lxml@ (setup.py): finished with status 'error'",
    "HIGH CVE-2024-@ in libxml2",
    "bash: line @: pytset: command not found",
    "the ledger is off by @ cents",
    "合計が @ 円ずれています",
];

pub fn evidence(kind: usize, number: usize) -> String {
    EVIDENCE[kind % EVIDENCE.len()].replace('@', &(70_000 + number).to_string()) + "\n"
}
