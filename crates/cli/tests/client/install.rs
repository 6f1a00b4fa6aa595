//! `hookgate install`, and then the client.

use hookgate_sandbox::{Builder, Run, Sandbox, ToolCall};
use serde_json::{Value, json};

use crate::sandbox;

/// Passes for a later release, which has the event `PreDeploy`. It starts no session.
const NEXT_CLIENT: &str = "#!/bin/sh
[ \"$1\" = --version ] && echo '2.9.0 (Claude Code)' || echo 'Valid events: PreToolUse, PreDeploy, WorktreeCreate'";

pub fn with_next_client() -> Builder {
    sandbox().file("/opt/next/claude", NEXT_CLIENT)
}

pub fn records(sandbox: &mut Sandbox) -> Vec<Value> {
    let lines = sandbox.sh("cat ~/.local/state/hookgate/ledger/*.jsonl").success();
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
#[ignore = "needs the client and bubblewrap; run scripts/test"]
fn a_forced_push_to_main_is_refused_and_recorded_while_ordinary_work_goes_on() {
    let git = "#!/bin/sh\n[ \"$1\" = push ] && echo \"$@\" >> /home/dev/pushed";
    let mut sandbox = sandbox().file("/opt/bin/git", git).start();
    sandbox.sh("hookgate install").success();
    let write = ToolCall::new("Write", json!({ "file_path": "/home/dev/app/notes.txt", "content": "hello" }));
    let run = Run::bash("git push --force origin main").turn([write]).turn([ToolCall::bash("git push origin topic")]);
    let report = sandbox.client(&run.args(["--permission-mode", "acceptEdits"]));

    let results = report.tool_results();
    assert_eq!(results.iter().map(|result| result.is_error).collect::<Vec<_>>(), [true, false, false], "{results:?}");
    assert!(results[0].text.contains("hookgate denied this"), "{results:?}");
    assert_eq!(
        (sandbox.read("/home/dev/pushed"), sandbox.read("notes.txt")),
        ("push origin topic\n".into(), "hello".into())
    );
    assert_eq!(report.stderr, "");
    let records = records(&mut sandbox);
    let calls = records.iter().filter(|record| record["event"] == "PreToolUse");
    let verdicts: Vec<_> = calls.map(|record| json!([record["tool"], record["verdict"]])).collect();
    assert_eq!(verdicts, [json!(["Bash", "deny"]), json!(["Write", "allow"]), json!(["Bash", "allow"])]);

    sandbox.sh("hookgate uninstall").success();
    assert!(!sandbox.exists("/home/dev/.claude/settings.json"));
}

#[test]
#[ignore = "needs bubblewrap; run scripts/test"]
fn a_new_event_is_registered_and_takes_the_default_until_the_printed_rule_allows_it() {
    let mut sandbox = with_next_client().file("p.toml", "default = 'deny'\n").start();
    let outcome = sandbox.sh("hookgate install --policy p.toml --client /opt/next/claude --json").json();
    assert_eq!(outcome["new_events"].as_array().unwrap().len(), 1);
    // A later run that finds no client forgets nothing.
    sandbox.sh("PATH=/opt/bin hookgate install --policy p.toml").success();
    let settings: Value = serde_json::from_str(&sandbox.read("/home/dev/.claude/settings.json")).unwrap();
    assert_eq!(settings["hooks"]["PreDeploy"][0]["hooks"][0]["args"][1], "PreDeploy");
    assert_eq!(settings["hooks"]["WorktreeCreate"], Value::Null);

    let send = "echo {} | hookgate hook PreDeploy --policy p.toml";
    assert_eq!(sandbox.sh(send).exit, 2);
    sandbox
        .write("p.toml", &format!("default = 'deny'\n{}", outcome["new_events"][0]["allowing_rule"].as_str().unwrap()));
    assert_eq!(sandbox.sh(send).success(), "{}\n");
}

#[test]
#[ignore = "needs the client and bubblewrap; run scripts/test"]
fn a_client_newer_than_the_last_one_checked_is_reported_until_it_is_checked() {
    let mut sandbox = sandbox().start();
    sandbox.sh("hookgate install && echo 2.1.300 > ~/.local/state/hookgate/checked-client").success();
    let notice = "is newer than 2.1.300, the last one checked";
    let report = sandbox.client(&Run::new("hello"));
    assert!(report.stdout.contains(notice) && !report.model_saw(notice), "{}", report.stdout);
    sandbox.sh("hookgate doctor").success();
    assert!(!sandbox.client(&Run::new("hello")).stdout.contains(notice));
    assert_eq!(records(&mut sandbox).iter().filter(|record| record["note"].to_string().contains(notice)).count(), 1);
}

#[test]
#[ignore = "needs bubblewrap; run scripts/test"]
fn without_access_to_every_file_none_is_written() {
    let mut sandbox = sandbox().start();
    let refused =
        sandbox.sh("chmod a-w /etc/claude-code; hookgate install --scope managed; chmod u+w /etc/claude-code");
    assert!(refused.stderr.contains("nothing was changed: /etc/claude-code is not writable"), "{refused:?}");
    assert!(!sandbox.exists("/etc/hookgate"));
}

#[test]
#[ignore = "needs bubblewrap; run scripts/test"]
fn root_registers_a_copy_of_a_binary_that_users_could_replace_and_everyone_can_read_it_all() {
    let mut sandbox = sandbox().start();
    let as_root = "bwrap --unshare-user --uid 0 --dev-bind / / --tmpfs /usr/local";
    let script = "chmod 777 /opt/bin; umask 077; rmdir /etc/claude-code
        PATH=/opt/bin hookgate install --scope managed > /dev/null
        stat -c %a /usr/local/bin{,/hookgate} /etc/hookgate{,/policy.toml} /etc/claude-code{,/managed-settings.json}";
    assert_eq!(sandbox.sh(&format!("{as_root} bash -ec '{script}'")).success(), "755\n755\n755\n644\n755\n644\n");
    let settings: Value = serde_json::from_str(&sandbox.read("/etc/claude-code/managed-settings.json")).unwrap();
    assert_eq!(settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"], "/usr/local/bin/hookgate");
    assert!(!sandbox.exists("/home/dev/.local"));
}
