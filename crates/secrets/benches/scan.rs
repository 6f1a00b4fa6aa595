//! Speed on ordinary text and on near misses. With folders as arguments, lists what is found in their files instead.

#![allow(clippy::unwrap_used, reason = "a benchmark fails by panicking")]

use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::time::Instant;

use hookgate_secrets::Scanner;

const MIB: usize = 1 << 20;
/// Repeated, each makes a text of almost-secrets for one of the detectors.
const NEAR_MISSES: &[&str] = &[
    "-eyJ",
    "sk-",
    "token=",
    "password=$a",
    "password=\"",
    "a://b:",
    "curl -u ",
    "Bearer ",
    "-----BEGIN PRIVATE KEY-----\n",
    "\x1b[0m",
    "1 ",
    "a@",
    "12 ",
    "123 ",
    "1234 ",
    "1-",
    "+1 ",
    "AB12 ",
    "LC12 ",
    "password: a_b\n",
    "sc_",
    "pa-",
    "PL12 ",
    "token=abcdefghijkl ",
    "password=aes-256-gcm ",
    "key ",
    "key=",
    "key: a\n",
    "token ",
    "token: a ",
    "password ",
    "password=a ",
    "password: ${A}\n",
    "password:\n",
    "password\n",
    "password,a\n",
    "password,",
    "| password | a |\n",
    "password  a\n",
    "password\t",
    "name: token\n",
    "\"name\":\"token\",",
    "token:{",
    "token:[\"a\",",
    "kind: Secret\n",
    "a kind: Secret\n",
    "=SK0",
    "BUNDLE_A__B=",
    "SK00 ",
    "{\"kind\":\"Secret\",",
    "SecureString ",
    "env.TOKEN || ",
    "get(\"TOKEN\", ",
    "token = a(",
    "seed ",
    "seed: abc def ",
    "insert into a (password) ",
    "key_abcdefghijklmnopqrstuvwxyz_",
    "ghp_",
    "AKIA",
    "Cookie: a=",
    "mysql -p ",
    "<token>",
    "<token ",
    ":5432:",
    "@tcp(",
    ":thin:",
    "パスワード:",
    "identified by ",
    "a\0",
    "secret: someVariableName\n",
    "pat",
    "---",
    "Authorization: Basic ",
    "--token ",
    "hvs.",
    "SK0",
    "token = \"words\"\n",
    "api_key=your-key-here ",
];
/// The best of several runs counts, since the rest measure the machine's other work.
const RUNS: usize = 5;

fn main() {
    let folders: Vec<PathBuf> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).map(Into::into).collect();
    if !folders.is_empty() {
        return survey(&folders);
    }
    let mut ordinary = String::new();
    each_text(&Path::new(env!("CARGO_MANIFEST_DIR")).join(".."), &mut |path, text| {
        // This crate is all about passwords and tokens, which ordinary text is not.
        if !path.to_string_lossy().contains("../secrets") {
            ordinary.push_str(text);
        }
    });
    let personal = Scanner::default().with_personal_data(true);
    println!("{:36} {:>12} {:>12}", "MB/s", "64 KiB", "8 MiB");
    row("this workspace's files", &Scanner::default(), &ordinary);
    row("the same, with personal data", &personal, &ordinary);
    let slowest = NEAR_MISSES.iter().map(|unit| row(&format!("{unit:?}"), &personal, unit)).fold(f64::MAX, f64::min);
    println!("the slowest near miss: {slowest:.0} MB/s");
}

/// Prints the speed at two sizes, which is the same if time is linear, and gives the lower.
fn row(name: &str, scanner: &Scanner, unit: &str) -> f64 {
    let [small, large] = [MIB / 16, 8 * MIB].map(|size| {
        let text = unit.repeat(size.div_ceil(unit.len()));
        let timed = |_| {
            let start = Instant::now();
            black_box(scanner.scan(&text));
            start.elapsed()
        };
        text.len() as f64 / 1e6 / (0..RUNS).map(timed).min().unwrap().as_secs_f64()
    });
    println!("{name:36} {small:12.0} {large:12.0}");
    small.min(large)
}

fn survey(folders: &[PathBuf]) {
    let (mut bytes, mut count, mut seconds) = (0, 0, 0.0);
    for folder in folders {
        each_text(folder, &mut |path, text| {
            let start = Instant::now();
            let findings = Scanner::default().scan(text);
            seconds += start.elapsed().as_secs_f64();
            bytes += text.len();
            count += findings.len();
            for finding in findings {
                let near = text.floor_char_boundary(finding.range.start.saturating_sub(30))
                    ..text.ceil_char_boundary(finding.range.end.min(finding.range.start + 50) + 4);
                println!("{}\t{:?}\t{}", finding.rule, text.get(near).unwrap(), path.display());
            }
        });
    }
    println!("{count} findings in {} MB, at {:.0} MB/s", bytes / 1_000_000, bytes as f64 / 1e6 / seconds);
}

fn each_text(path: &Path, visit: &mut impl FnMut(&Path, &str)) {
    if let Ok(entries) = path.read_dir() {
        entries.flatten().filter(|entry| !entry.path().is_symlink()).for_each(|entry| each_text(&entry.path(), visit));
    } else if let Ok(text) = std::fs::read_to_string(path) {
        visit(path, &text);
    }
}
