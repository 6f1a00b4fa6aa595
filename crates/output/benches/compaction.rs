//! How much smaller logs get, and what tidying costs.
//!
//! With a folder as its argument it measures only the logs there. With a second, it writes the results into that.
#![allow(clippy::unwrap_used, clippy::indexing_slicing, reason = "a benchmark fails by panicking")]

#[path = "../tests/text/logs.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod logs;

use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fs};

use cpu_time::ThreadTime;
use hookgate_output::{TidyOptions, tidy};

const BOTH: TidyOptions<'_> = TidyOptions { compact: true, normalize: true, command: Some("make test"), cwd: None };
const MIB: usize = 1 << 20;
const SMALLEST_LOG: usize = 2048;
/// About what the note to the model and the path of the full output add.
const NOTICE: usize = 300;

fn main() {
    let folders: Vec<PathBuf> = env::args().skip(1).filter(|word| word != "--bench").map(PathBuf::from).collect();
    if let Some(logs) = folders.first() {
        return savings(logs, folders.get(1).map(PathBuf::as_path));
    }
    savings(&logs::folder(), None);
    ordinary_output();
    linearity();
}

/// The least processor time of several runs, in seconds. Unlike the clock's, it does not count other programs.
fn time(text: &str, runs: usize) -> f64 {
    let once = |_| {
        let start = ThreadTime::now();
        black_box(tidy(black_box(text), &BOTH));
        start.elapsed().as_secs_f64()
    };
    (0..runs).map(once).fold(f64::MAX, f64::min)
}

fn empty_process() -> f64 {
    let once = |_| {
        let start = Instant::now();
        assert!(Command::new("true").stdin(Stdio::null()).status().unwrap().success());
        start.elapsed().as_secs_f64()
    };
    (0..100).map(once).fold(f64::MAX, f64::min)
}

fn filled(unit: &str, size: usize) -> String {
    unit.repeat(size.div_ceil(unit.len()))
}

/// A first line of `$ ` and a command says what printed the rest of a file.
fn savings(folder: &Path, shown: Option<&Path>) {
    println!("{:44} {:>9} {:>9} {:>8}", "log of 2 KB or more", "bytes", "after", "smaller");
    let mut files: Vec<PathBuf> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.retain(|file| file.extension().is_some_and(|extension| extension == "log"));
    files.sort();
    let (mut sizes, mut dropped) = (Vec::new(), 0);
    for file in files {
        let bytes = fs::read(&file).unwrap();
        let text = String::from_utf8_lossy(&bytes);
        let headed = text.strip_prefix("$ ").and_then(|text| text.split_once('\n'));
        let (command, log) = headed.map_or((None, &*text), |(command, log)| (Some(command), log));
        if log.len() < SMALLEST_LOG {
            continue;
        }
        let (name, tidied) = (file.file_name().unwrap(), tidy(log, &TidyOptions { command, ..BOTH }));
        let result = tidied.text.as_deref().unwrap_or(log);
        let after = log.len().min(result.len() + NOTICE);
        let objection = tidied.dropped.map(|missing| format!("  guard: line {}, {}", missing.line, missing.what));
        dropped += usize::from(objection.is_some());
        println!(
            "{:44} {:9} {after:9} {:7.1}%{}",
            name.display().to_string(),
            log.len(),
            smaller(log.len(), after),
            objection.unwrap_or_default()
        );
        sizes.push((log.len(), after));
        if let Some(shown) = shown {
            fs::write(shown.join(name), result).unwrap();
        }
    }
    assert!(!sizes.is_empty(), "{} has no .log file of 2 KB or more", folder.display());
    let (before, after) = sizes.iter().fold((0, 0), |sum, size| (sum.0 + size.0, sum.1 + size.1));
    let mut shares: Vec<f64> = sizes.iter().map(|&(before, after)| smaller(before, after)).collect();
    shares.sort_by(f64::total_cmp);
    let median = shares[(shares.len() - 1) / 2].midpoint(shares[shares.len() / 2]);
    println!(
        "{} logs, {before} bytes: {:.1}% smaller in all, {median:.1}% at the median, {dropped} dropped by the guard",
        sizes.len(),
        smaller(before, after)
    );
}

fn smaller(before: usize, after: usize) -> f64 {
    100.0 - 100.0 * after as f64 / before as f64
}

fn ordinary_output() {
    let empty = empty_process();
    println!("\n{:30} {:>7} {:>22}", "30 KB of", "ms", "of an empty process");
    for (name, unit) in [
        ("source code", include_str!("../src/tidy.rs").to_owned()),
        ("prose", "The cart holds each item until the order is paid.\nA refund goes back to the same card.\n".into()),
        (
            "a server's log",
            "2026-01-02T03:04:05Z INFO GET /cart 200 3ms\n2026-01-02T03:04:06Z INFO PUT /pay 201 9ms\n".into(),
        ),
        ("pytest -v in colour", logs::fixture("pytest-verbose")),
        ("cargo test", logs::fixture("cargo-test")),
    ] {
        let text = filled(&unit, 30_000);
        let taken = time(text.get(..text.floor_char_boundary(30_000)).unwrap(), 200);
        println!("{name:30} {:7.3} {:22.2}", taken * 1e3, taken / empty);
    }
}

fn linearity() {
    println!("\n{:30} {:>12} {:>12} {:>22}", "input", "MB/s, 1 MiB", "64 MiB", "time a byte, 64 to 1");
    let real: String = logs::fixtures().into_iter().map(|(_, log)| log + "\n").collect();
    for (name, unit) in [
        ("all the fixtures", real.as_str()),
        ("passing tests", "test cart::total ... ok\ntest cart::empty ... ok\n"),
        ("one line", "word "),
        ("empty lines", "\n"),
        ("carriage returns", "1%\r"),
        ("unclosed escapes", "\x1b]a\x1b["),
        ("timestamps on one line", "2026-01-02T03:04:05Z "),
        ("errors with timestamps", "03:04:05 error a\n03:04:05 error b\n"),
        ("temporary paths on one line", "/tmp/.tmpAbC123 "),
        ("tests that never finish", "=== RUN   TestA\n=== RUN   TestB\n"),
        ("numbers on one line", "INFO 1a2-"),
        ("console calls", "stdout | a.test.ts > b\nhello 1\n\n  console.log\n"),
        ("one stack trace", "  at a (a.js:1)\n  at b (b.js:1)\n"),
    ] {
        let [small, large] = [(MIB, 5), (64 * MIB, 1)].map(|(size, runs)| {
            let text = filled(unit, size);
            text.len() as f64 / 1e6 / time(&text, runs)
        });
        println!("{name:30} {small:12.0} {large:12.0} {:22.2}", small / large);
    }
}
