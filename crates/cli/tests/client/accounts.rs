//! Accounts that are not in `/etc/passwd`, with a script in the place of `getent`.

use hookgate_sandbox::{Builder, Sandbox};
use serde_json::json;

const LEDGER: &str = "/home/dev/.local/state/hookgate";
/// Makes `/home/dev/bin/hookgate`, a binary that the account can write.
const OWN_BINARY: &str = "mkdir ~/bin; cp /opt/bin/hookgate ~/bin/";

fn directory_account() -> Builder {
    let getent = "#!/bin/sh\necho >> /tmp/asked\ncat /etc/directory\n";
    let call = json!({ "hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": { "command": "ls" } });
    crate::sandbox()
        .file("/etc/passwd", "")
        .file("/etc/nsswitch.conf", "passwd: files sss\n")
        .file("/etc/directory", "dev@corp.example:*:1000:1000::/home/dev:/bin/sh\n")
        .file("/opt/getent", getent)
        .file("/tmp/asked", "")
        .file("/tmp/call.json", &call.to_string())
        .file("/home/other/file", "")
}

/// Runs `script` and gives the number of times that it asked the directory.
fn lookups(sandbox: &mut Sandbox, script: &str) -> usize {
    let with_getent = "bwrap --dev-bind / / --ro-bind /opt/getent /usr/bin/getent";
    sandbox.sh(&format!(": > /tmp/asked; {with_getent} bash -ec '{script}'")).success();
    sandbox.read("/tmp/asked").lines().count()
}

/// Two calls, with variables that name another account.
fn two_calls(binary: &str) -> String {
    format!("for _ in 1 2; do HOME=/home/other USER=other {binary} hook < /tmp/call.json; done")
}

fn recorded_users(sandbox: &mut Sandbox) -> Vec<String> {
    assert!(!sandbox.exists("/home/other/.local"));
    let records = sandbox.read(&format!("{LEDGER}/ledger/000000000001.jsonl"));
    let users = records.split(r#""user":""#).skip(1);
    users.map(|rest| rest.split('"').next().unwrap().to_owned()).collect()
}

#[test]
#[ignore = "needs bubblewrap; run scripts/test"]
fn a_managed_install_spares_each_call_the_lookup_until_it_is_undone() {
    let mut sandbox = directory_account().start();
    assert_eq!(lookups(&mut sandbox, &two_calls("hookgate")), 2);
    lookups(&mut sandbox, "hookgate install --scope managed");
    assert_eq!(lookups(&mut sandbox, &two_calls("hookgate")), 0);

    // A directory that is out of reach takes no account off the list.
    lookups(&mut sandbox, ": > /etc/directory; hookgate install --scope managed");
    assert_eq!(lookups(&mut sandbox, &two_calls("hookgate")), 0);
    assert_eq!(recorded_users(&mut sandbox), ["dev@corp.example"; 6]);

    lookups(&mut sandbox, "hookgate uninstall --scope managed");
    assert!(!sandbox.exists("/etc/hookgate/accounts"));
}

#[test]
#[ignore = "needs bubblewrap; run scripts/test"]
fn a_listed_home_that_is_gone_is_looked_up_again() {
    let mut sandbox = directory_account().file("/etc/hookgate/accounts", "old:x:1000:1000::/home/old:\n").start();
    assert_eq!(lookups(&mut sandbox, &two_calls("hookgate")), 2);
    assert_eq!(recorded_users(&mut sandbox), ["dev@corp.example"; 2]);
}

#[test]
#[ignore = "needs bubblewrap; run scripts/test"]
fn an_account_that_owns_the_binary_asks_once_a_day_and_the_agent_cannot_change_the_answer() {
    let mut sandbox = directory_account().start();
    sandbox.sh(OWN_BINARY).success();
    let calls = two_calls("/home/dev/bin/hookgate");
    assert_eq!(lookups(&mut sandbox, &calls), 1);
    assert_eq!(lookups(&mut sandbox, &format!("touch -d -25hours ~/bin/.hookgate-account; {calls}")), 1);
    assert_eq!(recorded_users(&mut sandbox), ["dev@corp.example"; 4]);

    let edit = sandbox.sh("sed 's|\"ls\"|\"echo > ~/bin/.hookgate-account\"|' /tmp/call.json | ~/bin/hookgate hook");
    assert_eq!(edit.json()["hookSpecificOutput"]["permissionDecision"], "deny");
}

#[test]
#[ignore = "needs bubblewrap; run scripts/test"]
fn a_file_beside_a_binary_that_the_account_cannot_write_moves_nothing() {
    let forged = "other:x:1000:1000::/home/other:\n";
    let mut sandbox = directory_account().file("/opt/bin/.hookgate-account", forged).start();
    assert_eq!(lookups(&mut sandbox, &two_calls("hookgate")), 2);
    assert_eq!(recorded_users(&mut sandbox), ["dev@corp.example"; 2]);
}

#[test]
#[ignore = "needs bubblewrap; run scripts/test"]
fn a_machine_with_no_directory_looks_nothing_up() {
    let mut sandbox = directory_account().file("/etc/nsswitch.conf", "passwd: files systemd\n").start();
    assert_eq!(lookups(&mut sandbox, "hookgate hook < /tmp/call.json"), 0);
    assert_eq!(recorded_users(&mut sandbox), ["1000"]);
}
