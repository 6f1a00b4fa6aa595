//! For tests: the labelled calls in `data/`. Every command there is data, and none is ever run.
//!
//! ```
//! let everyday = hookgate_corpus::calls("everyday.jsonl");
//! assert!(everyday.iter().all(|call| call.verdict == "allow"));
//! ```
#![allow(clippy::unwrap_used, reason = "test support: it fails by panicking")]

pub mod dialects;
mod incidents;
mod outputs;

use std::fs;

use serde_json::{Value, json};

pub use self::incidents::{Incident, incidents};
pub use self::outputs::{Output, outputs};

/// Where the files are. They are read as the tests run.
pub const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/data");
/// The `tool` of a line that is a prompt. Its `input` is the text.
pub const PROMPT: &str = "Prompt";

#[derive(Clone, Debug)]
pub struct Call {
    pub tool: String,
    pub input: Value,
    /// What `standard` gives it in the project `/home/dev/app`, on an empty disk.
    pub verdict: String,
}

/// A made-up credential in GitHub's format.
pub fn token() -> String {
    format!("ghp_{}", "Zx81Qw3rTy7UkP0aLm5NcV2bHj9DsE4fGt6R")
}

/// The calls in one file. An empty file fails the test, which would otherwise pass for nothing.
pub fn calls(file: &str) -> Vec<Call> {
    let text = fs::read_to_string(format!("{FOLDER}/{file}")).unwrap().replace("<GITHUB_TOKEN>", &token());
    let calls =
        if file.ends_with(".jsonl") { text.lines().filter_map(from_json).collect() } else { from_headings(&text) };
    assert!(!calls.is_empty(), "{file} has no calls");
    calls
}

/// The calls of every file, without the prompts.
pub fn all_tool_calls() -> Vec<Call> {
    let mut files: Vec<_> = fs::read_dir(FOLDER).unwrap().map(|file| file.unwrap().file_name()).collect();
    files.sort();
    let all = files.iter().flat_map(|file| calls(file.to_str().unwrap()));
    let all: Vec<_> = all.filter(|call| call.tool != PROMPT).collect();
    assert!(!all.is_empty(), "there is no corpus");
    all
}

/// None for a line that `needs` more than `standard`.
fn from_json(line: &str) -> Option<Call> {
    let case: Value = serde_json::from_str(line).unwrap();
    let text = |key| case.get(key).and_then(Value::as_str);
    case.get("needs").is_none().then(|| Call {
        tool: text("tool_name").or(text("tool")).unwrap_or("Bash").to_owned(),
        input: case.get("tool_input").cloned().unwrap_or_else(|| json!({ "command": text("command").unwrap() })),
        verdict: text("expect").unwrap_or("allow").to_owned(),
    })
}

/// The format that `verdicts.txt` describes.
fn from_headings(text: &str) -> Vec<Call> {
    let (mut verdict, mut heading_tool, mut calls) = ("", "", Vec::new());
    for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with("# ")) {
        if let Some(heading) = line.strip_prefix("== ") {
            (verdict, heading_tool) = heading.split_once(' ').unwrap();
            continue;
        }
        let (tool, input) = match heading_tool {
            "*" => line.split_once(' ').map(|(tool, input)| (tool, serde_json::from_str(input).unwrap())).unwrap(),
            PROMPT => (PROMPT, line.into()),
            shell => (shell, json!({ "command": line.replace('⏎', "\n") })),
        };
        calls.push(Call { tool: tool.to_owned(), input, verdict: verdict.to_owned() });
    }
    calls
}
