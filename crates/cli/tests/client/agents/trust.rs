//! Codex runs a user's hook only while `config.toml` has its hash under a key that names its place.

use serde_json::{Value, json};

use super::Client;

const HOOKS: &str = "/home/dev/real/hooks.json";
const CONFIG: &str = "/home/dev/real/config.toml";
/// Codex's hash of the hook `touch mine` on PreToolUse is taken from this text.
const MINE: &str =
    r#"{"event_name":"pre_tool_use","hooks":[{"async":false,"command":"touch mine","timeout":600,"type":"command"}]}"#;

#[test]
#[ignore = "needs the client and bubblewrap; run scripts/test"]
fn the_gate_is_trusted_until_it_is_edited_and_a_users_own_hook_stays_trusted() {
    let client = Client::named("codex");
    let policy =
        "default = 'allow'\n[[rule]]\nid = 'no'\nverdict = 'deny'\nreason = 'No.'\ncommand = { program = 'touch' }\n";
    let builder = client.sandbox().file("/home/dev/.config/hookgate/policy.toml", policy).file(CONFIG, "# mine\n");
    let mut sandbox = builder.env("CODEX_HOME", "/home/dev/link").start();
    sandbox.sh("ln -s real ~/link && hookgate install --agent codex").success();
    assert!(!client.runs_a_command(&mut sandbox));

    // The user edits the gate, and adds and trusts a hook after it.
    let mut hooks: Value = serde_json::from_str(&sandbox.read(HOOKS)).unwrap();
    hooks["hooks"]["PreToolUse"][0]["hooks"][0]["timeout"] = 20.into();
    let mine = json!({ "hooks": [{ "type": "command", "command": "touch mine" }] });
    hooks["hooks"]["PreToolUse"].as_array_mut().unwrap().push(mine);
    sandbox.write(HOOKS, &hooks.to_string());
    let hash = sandbox.sh(&format!("printf %s '{MINE}' | sha256sum | cut -c-64")).success();
    let trust = format!("[hooks.state.\"{HOOKS}:pre_tool_use:1:0\"]\ntrusted_hash = \"sha256:{}\"\n", hash.trim());
    sandbox.write(CONFIG, &(sandbox.read(CONFIG) + &trust));
    assert!(client.runs_a_command(&mut sandbox) && sandbox.exists("mine"));
    assert!(client.failures(&mut sandbox)[0].ends_with("so Codex skips it on PreToolUse"));

    for (command, is_gated) in [("install", true), ("uninstall", false)] {
        sandbox.sh(&format!("rm mine && hookgate {command} --agent codex")).success();
        assert_eq!((client.runs_a_command(&mut sandbox), sandbox.exists("mine")), (!is_gated, true), "{command}");
    }
}
