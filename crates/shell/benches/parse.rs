//! Prints the time to read everyday commands, and how it grows with the length of awkward ones.

use std::hint::black_box;
use std::time::{Duration, Instant};

use hookgate_shell::Dialect::{Bash, Cmd, PowerShell};
use hookgate_shell::{Dialect, parse};

const EVERYDAY: [(Dialect, &str); 4] = [
    (Bash, "git status --short"),
    (Bash, r#"cd app && for f in src/*.rs; do grep -n "TODO" "$f" | head -5; done 2>&1 | tee "$(mktemp)""#),
    (PowerShell, r#"Get-ChildItem "$env:TEMP\app" -Recurse | Where-Object { $_.Length -gt 1MB } | Remove-Item"#),
    (Cmd, r#"if exist "%TEMP%\app" (rd /s /q "%TEMP%\app") & mkdir build"#),
];

/// A name, and a text's start, repeated middle and end.
const LONG: [(&str, Dialect, [&str; 3]); 13] = [
    ("quoted heredoc", Bash, ["cat <<'E'\n", "    let total = items.iter().map(|item| item.price).sum();\n", "E"]),
    ("heredoc", Bash, ["cat <<E\n$HOME\n", "    let total = items.iter().map(|item| item.price).sum();\n", "E"]),
    ("commands", Bash, ["", "git add src/main.rs\n", ""]),
    ("one-letter commands", Bash, ["", "a;", ""]),
    ("substitutions", Bash, ["a ", "$(b)`c`", ""]),
    ("subshells like arithmetic", Bash, ["a ", "$((b) )", ""]),
    ("open braces", Bash, ["a ,", "{", ""]),
    ("brace lists", Bash, ["a ", "{1..999} ", ""]),
    ("continuations", Bash, ["a", "\\\n", "b"]),
    ("tildes", Bash, ["a=", "~:", ""]),
    ("PowerShell commands", PowerShell, ["", "Get-Item $a.b -C 'd'\n", ""]),
    ("cmd commands", Cmd, ["", "del /q %TEMP%\\a\n", ""]),
    ("cmd percent signs", Cmd, ["a ", "%b:!", ""]),
];

fn fastest(runs: usize, text: &str, dialect: Dialect) -> Duration {
    let run = |_| {
        let start = Instant::now();
        drop(black_box(parse(black_box(text), dialect)));
        start.elapsed()
    };
    (0..runs).map(run).min().unwrap_or_default()
}

fn main() {
    for (dialect, text) in EVERYDAY {
        println!("{:>9.1?}  {text}", fastest(2000, text, dialect));
    }
    println!("\n{:>9}  against 250 kB (4 is linear)", "1 MB");
    for (name, dialect, [start, middle, end]) in LONG {
        let time = |bytes: usize| fastest(3, &[start, &middle.repeat(bytes / middle.len()), end].concat(), dialect);
        let (short, long) = (time(250_000), time(1_000_000));
        println!("{long:>9.1?}  {:4.1}  {name}", long.div_duration_f64(short));
    }
}
