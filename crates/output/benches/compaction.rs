//! How much smaller long logs get with evidence planted in them, and what tidying costs.
#![allow(clippy::unwrap_used, clippy::indexing_slicing, reason = "a benchmark fails by panicking")]

#[path = "../tests/text/logs.rs"]
mod logs;

use std::hint::black_box;
use std::process::{Command, Stdio};
use std::time::Instant;

use cpu_time::ThreadTime;
use hookgate_output::{TidyOptions, tidy};

const BOTH: TidyOptions<'_> = TidyOptions { compact: true, normalize: true, command: Some("make test"), cwd: None };
const MIB: usize = 1 << 20;

fn main() {
    savings();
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

fn savings() {
    println!("{:22} {:>9} {:>7} {:>8} {:>9} {:>6}", "5,000-line log", "bytes", "after", "smaller", "evidence", "MB/s");
    for stretch in logs::STRETCHES {
        let mut lines = logs::long_log(stretch, 5000);
        let planted: Vec<String> = (0..logs::EVIDENCE.len()).map(|kind| logs::evidence(kind, kind)).collect();
        for (number, line) in planted.iter().enumerate() {
            lines.insert((number + 1) * 7919 % 5000, line.clone());
        }
        let log = lines.concat();
        let text = tidy(&log, &BOTH).text.unwrap();
        let kept = planted.iter().filter(|line| text.contains(*line)).count();
        let smaller = 100.0 - 100.0 * text.len() as f64 / log.len() as f64;
        let speed = log.len() as f64 / 1e6 / time(&log, 10);
        let (name, total) = (stretch.0, planted.len());
        println!("{name:22} {:9} {:7} {smaller:7.1}% {kept:6}/{total} {speed:6.0}", log.len(), text.len());
        assert!(smaller >= 80.0 && kept == total);
    }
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
        ("one stack trace", "  at a (a.js:1)\n  at b (b.js:1)\n"),
    ] {
        let [small, large] = [(MIB, 5), (64 * MIB, 1)].map(|(size, runs)| {
            let text = filled(unit, size);
            text.len() as f64 / 1e6 / time(&text, runs)
        });
        println!("{name:30} {small:12.0} {large:12.0} {:22.2}", small / large);
    }
}
