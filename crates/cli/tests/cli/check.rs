use serde_json::{Value, json};

use crate::scratch::Scratch;

const POLICY: &str = "default = 'allow'\n[[rule]]\nid = 'a'\nverdict = 'deny'\nreason = 'Private.'\npath = '/srv/**'";

#[test]
fn check_prints_the_verdict_the_action_the_rule_and_its_layer() {
    let scratch = Scratch::new();
    scratch.write("home/app/p.toml", POLICY);
    let expected = "deny\n  action  read /srv/a\n  rule    a (managed layer)\n  reason  Private.\n";
    scratch.hookgate().args(["check", "--policy", "p.toml", "cat /srv/a"]).assert().code(1).stdout(expected);
    scratch.hookgate().args(["check", "--policy", "p.toml", "cat a"]).assert().success();
}

#[test]
fn check_takes_any_tool_and_gives_json() {
    let scratch = Scratch::new();
    scratch.write("home/.config/hookgate/policy.toml", POLICY);
    let arguments = ["check", "--json", "--tool", "Read", "--input", r#"{"file_path": "/srv/a"}"#];
    let report: Value = serde_json::from_slice(&scratch.hookgate().args(arguments).output().unwrap().stdout).unwrap();
    assert_eq!(
        report,
        json!({
            "verdict": "deny", "rules": ["a"], "lifted": [], "after_trial": null,
            "matches": [{ "rule": "a", "layer": "user", "action": "read /srv/a", "reason": "Private." }],
            "actions": [{ "action": "read /srv/a", "verdict": "deny" }],
        })
    );
}
