//! `hookgate verify --agent`.

use serde_json::Value;

use super::{Client, on_each_client, text};

/// The names of the checks with this outcome.
fn with_outcome<'a>(report: &'a Value, outcome: &str) -> Vec<&'a str> {
    let checks = report["checks"].as_array().unwrap().iter();
    checks.filter(|check| check["outcome"] == outcome).map(|check| text(&check["check"])).collect()
}

on_each_client!(it_passes_on_the_client_and_fails_on_one_that_ignores_hooks);

fn it_passes_on_the_client_and_fails_on_one_that_ignores_hooks(client: &Client) {
    let name = client.name;
    let remove_hooks = "rm -rf ~/.codex/hooks.json ~/.copilot/hooks ~/.gemini/settings.json";
    let wrapper = format!("#!/bin/sh\n{remove_hooks}\nexec /opt/agent/bin/{name} \"$@\"\n");
    let mut sandbox = crate::sandbox().agent(name).file("/opt/wrapped", &wrapper).start();

    let passed = sandbox.sh(&format!("hookgate verify --agent {name} --json"));
    let report = passed.json();
    assert!(passed.exit == 0 && report["ok"] == true, "{report:#}");
    let untested: &[&str] = if name == "copilot" { &["fetch"] } else { &[] };
    assert_eq!(with_outcome(&report, "not_testable"), untested, "{report:#}");
    let honoured = with_outcome(&report, "honoured");
    for check in
        ["shell", "read", "write", "edit", "MCP", "prompt", "missing binary", "broken policy", "redaction: read"]
    {
        assert!(honoured.contains(&check), "{check}: {report:#}");
    }
    assert_eq!(sandbox.sh("ls -A ~ /tmp").success(), "/home/dev:\napp\n\n/tmp:\n");

    let failed = sandbox.sh(&format!("hookgate verify --agent {name} --client /opt/wrapped --json"));
    assert_eq!((failed.exit, with_outcome(&failed.json(), "ignored")), (1, honoured), "{}", failed.stdout);
}
