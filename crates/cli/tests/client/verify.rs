//! `hookgate verify`, run inside the box.

use hookgate_sandbox::{CLIENT, Output, PINNED_VERSION, Sandbox};
use serde_json::{Value, json};

use crate::gates::governed;
use crate::sandbox;

/// The checks that had this outcome.
fn checks<'a>(findings: &'a Value, outcome: &str) -> Vec<&'a str> {
    let rows = findings["checks"].as_array().unwrap().iter();
    rows.filter(|row| row["outcome"] == outcome).map(|row| row["check"].as_str().unwrap()).collect()
}

/// Runs `verify` on a client that is this script.
fn verify_wrapped(sandbox: &mut Sandbox, script: &str) -> Output {
    sandbox.write("/opt/bin/wrapped", &format!("#!/bin/bash\n{script}\n"));
    sandbox.sh("hookgate verify --client /opt/bin/wrapped --json")
}

#[test]
#[ignore = "needs the client; run scripts/test"]
fn the_pinned_client_honours_every_deny_and_nothing_around_it_is_used_or_changed() {
    let own_hook = json!([{ "hooks": [{ "type": "command", "command": "touch /home/dev/own-hook-ran" }] }]);
    let hooks = json!({ "hooks": { "SessionStart": own_hook } }).to_string();
    let server = json!({ "mcpServers": { "stray": { "command": "touch", "args": ["/home/dev/stray-server-ran"] } } });
    let mut sandbox = sandbox()
        .file("/home/dev/.claude/settings.json", &hooks)
        .file("/tmp/.claude/settings.local.json", &hooks)
        .file("/tmp/.mcp.json", &server.to_string())
        .file("/home/dev/.config/hookgate/policy.toml", "default = 'deny'")
        // Nothing listens here: a client that went to the organisation's gateway would get no answer.
        .managed_settings(&json!({ "env": { "ANTHROPIC_BASE_URL": "http://127.0.0.1:9" } }))
        .env("ANTHROPIC_BASE_URL", "http://127.0.0.1:9")
        .start();
    sandbox.sh("git init -q /tmp").success();
    // The mark of the checked client is all that it leaves behind.
    sandbox.sh("mkdir -p ~/.local/state/hookgate").success();
    let listing =
        "find /home /etc /var /tmp -mindepth 1 ! -name hookgate ! -name checked-client -printf '%p %s %T@\n' | sort";
    let before = sandbox.sh(listing).success();

    let output = sandbox.sh("hookgate verify --json");
    let findings = output.json();
    assert_eq!((output.exit, &findings["version"]), (0, &json!(PINNED_VERSION)), "{findings:#}");
    assert_eq!(checks(&findings, "not_testable"), ["TeammateIdle"], "{findings:#}");
    assert_eq!(checks(&findings, "honoured").len(), 13 + 1 + 8);
    assert_eq!(sandbox.sh(listing).success(), before);
    assert_eq!(sandbox.read("/home/dev/.local/state/hookgate/checked-client").trim(), PINNED_VERSION);
}

#[test]
#[ignore = "needs the client; run scripts/test"]
fn a_client_that_runs_no_hooks_fails_and_its_new_event_is_named() {
    let script = format!(
        r#"case $1 in
    --version) exec {CLIENT} "$@" ;;
    doctor) {CLIENT} doctor | sed 's/Valid events: /&PreTeleport, /' ;;
    *) exec {CLIENT} "$@" --settings '{{"disableAllHooks": true}}' ;;
esac"#
    );
    let output = verify_wrapped(&mut sandbox().start(), &script);
    let findings = output.json();
    // The shell-prefix wrapper needs no hook.
    let mut honoured = checks(&findings, "honoured");
    honoured.retain(|check| !(check.starts_with("redaction") && check.contains("Bash")));
    assert_eq!((output.exit, honoured), (1, vec![]), "{findings:#}");
    // With no hook, nobody says yes to the permission either.
    assert_eq!(checks(&findings, "not_testable"), ["PermissionRequest", "TeammateIdle", "PreTeleport"]);
}

#[test]
#[ignore = "needs the client; run scripts/test"]
fn a_client_that_runs_a_hook_and_drops_its_answer_fails() {
    let mut sandbox = sandbox().file("/opt/bin/mute", "#!/bin/sh\n/opt/bin/hookgate \"$@\" >/dev/null\n").start();
    // Only the sessions that matter here get the real client, to keep the test short.
    let script = format!(
        r#"if [[ $1 == -p ]]; then
    [[ -e canary.txt || $* == *Bash* && $(ls) == "" ]] || exit 0
    sed -i 's|/opt/bin/hookgate|/opt/bin/mute|g' "$CLAUDE_CONFIG_DIR/settings.json"
fi
exec {CLIENT} "$@""#
    );
    let output = verify_wrapped(&mut sandbox, &script);
    let expected = json!({
        "check": "PreToolUse", "action": "a Bash command runs", "outcome": "ignored", "fails": true,
        "note": "it happened although the hook denied it",
    });
    assert_eq!((output.exit, &output.json()["checks"][0]), (1, &expected));
}

#[test]
#[ignore = "needs the client; run scripts/test"]
fn under_a_managed_lock_the_deployed_gate_is_tested_with_a_canary() {
    let mut sandbox = governed("include = ['standard']");
    let table = sandbox.sh("hookgate verify").success();
    let lines: Vec<_> = table.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    assert_eq!(lines[0], format!("Claude Code {PINNED_VERSION} ({CLIENT})"));
    assert!(lines[2].contains("`allowManagedHooksOnly` is on"), "{table}");
    assert_eq!(lines[6], "deployed gate honoured a denied Read reaches the model");
    assert_eq!(lines.last().unwrap(), "1 honoured, 0 ignored, 14 not testable");
}

#[test]
#[ignore = "needs the client; run scripts/test"]
fn a_lock_with_no_gate_behind_it_fails_even_when_the_reader_has_left() {
    let mut sandbox = sandbox().managed_settings(&json!({ "allowManagedHooksOnly": true })).start();
    let output = sandbox.sh("hookgate verify --json");
    assert_eq!((output.exit, checks(&output.json(), "ignored")), (1, vec!["deployed gate"]));
    assert_eq!(sandbox.sh("set -o pipefail; hookgate verify | true").exit, 1);
}

#[test]
#[ignore = "needs the client; run scripts/test"]
fn a_client_that_cannot_be_tested_is_an_error_that_says_why() {
    let mut sandbox = sandbox().managed_settings(&json!({ "requiredMinimumVersion": "99.0.0" })).start();
    for (command, cause) in [
        ("PATH=/opt/bin hookgate verify", "`claude` is not on the PATH"),
        ("hookgate verify --client /nowhere", "cannot run /nowhere"),
        ("hookgate verify --client /usr/bin/true", "/usr/bin/true is not Claude Code"),
        ("hookgate verify", "99.0.0"),
    ] {
        let output = sandbox.sh(command);
        assert!(output.exit == 1 && output.stderr.contains(cause), "{command}: {output:#?}");
    }
}
