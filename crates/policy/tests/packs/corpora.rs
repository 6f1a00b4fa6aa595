use hookgate_actions::{EmptyFileSystem, Host};
use serde_json::{Value, json};

use crate::judge::{self, assert_none};

fn lines(jsonl: &str) -> impl Iterator<Item = Value> {
    jsonl.lines().map(|line| serde_json::from_str(line).unwrap())
}

/// The lines of `verdicts.txt` and `infrastructure.txt`: the verdict, the tool and its input.
pub fn labelled() -> Vec<(&'static str, &'static str, Value)> {
    let mut heading = ("", "");
    let mut calls = Vec::new();
    let text = concat!(include_str!("verdicts.txt"), include_str!("infrastructure.txt"));
    for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with("# ")) {
        match line.strip_prefix("== ") {
            Some(words) => heading = words.split_once(' ').unwrap(),
            None if heading.1 == "*" => {
                let (tool, input) = line.split_once(' ').unwrap();
                calls.push((heading.0, tool, serde_json::from_str(input).unwrap()));
            }
            None => calls.push((heading.0, heading.1, json!({ "command": line.replace('⏎', "\n") }))),
        }
    }
    calls
}

#[test]
fn calls_from_public_bug_reports_get_their_verdicts() {
    // A line with `needs` is about output governance, which the gate tests.
    let cases = lines(include_str!("reported.jsonl")).filter(|case| case.get("needs").is_none());
    assert_none(cases.flat_map(|case| {
        let mut hosts = vec![Host::example()];
        if case["tool_input"].to_string().contains(r"C:\\") {
            hosts.push(Host::new([r"C:\Users\dev"], r"C:\Users\dev\app", EmptyFileSystem));
        }
        hosts.into_iter().filter_map(move |host| {
            judge::call(&host, case["tool_name"].as_str().unwrap(), &case["tool_input"])
                .differs_from(case["expect"].as_str().unwrap(), &case["tool_input"])
        })
    }));
}

#[test]
fn other_calls_of_the_same_classes_get_their_verdicts() {
    let host = Host::example();
    assert_none(labelled().iter().filter_map(|(expected, tool, input)| {
        judge::call(&host, tool, input).differs_from(expected, input["command"].as_str().unwrap_or(&input.to_string()))
    }));
}

/// `cargo test -p hookgate-policy --test packs everyday -- --nocapture` prints the figure and the commands.
#[test]
fn at_most_one_everyday_command_in_a_hundred_is_interrupted() {
    let host = Host::example();
    let cases: Vec<Value> = lines(include_str!("../everyday.jsonl")).collect();
    let interruption = |case: &Value| {
        let tool = case["tool"].as_str().unwrap_or("Bash");
        judge::call(&host, tool, &json!({ "command": case["command"] })).differs_from("allow", &case["command"])
    };
    let interrupted: Vec<String> = cases.iter().filter_map(interruption).collect();
    println!("{}{} of {} everyday commands are interrupted", interrupted.concat(), interrupted.len(), cases.len());
    assert!(interrupted.len() * 100 <= cases.len());
}
