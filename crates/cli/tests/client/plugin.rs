//! The plugin that `scripts/build-plugin` makes, installed with the client's own commands.

use std::process::Command;

use hookgate_sandbox::{Run, ToolCall};
use serde_json::{Value, json};

use crate::install::records;
use crate::sandbox;

const BUILD: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/build-plugin");

#[test]
#[ignore = "needs the client, bubblewrap and jq; run scripts/test"]
fn the_plugin_has_the_hooks_of_install_and_the_client_honours_them() {
    let dist = tempfile::tempdir().unwrap();
    let built = Command::new(BUILD).arg(env!("CARGO_BIN_EXE_hookgate")).arg(dist.path()).output().unwrap();
    assert!(built.status.success(), "{built:?}");
    let git = "#!/bin/sh\n[ \"$1\" = push ] && echo \"$@\" >> /home/dev/pushed";
    let mut sandbox = sandbox().mount(dist.path(), "/opt/dist").file("/opt/bin/git", git).start();
    sandbox
        .sh("mkdir ~/gate && tar -xzf /opt/dist/*.tar.gz -C ~/gate --strip-components=1 &&
            claude plugin validate --strict ~/gate && claude plugin validate --strict ~/gate/plugin &&
            claude plugin marketplace add ~/gate && claude plugin install hookgate@hookgate")
        .success();

    let switch_off = json!({ "enabledPlugins": { "hookgate@hookgate": false } }).to_string();
    let refused = [
        ToolCall::bash("git push --force origin main"),
        ToolCall::bash("rm ~/gate/plugin/hooks/hooks.json"),
        ToolCall::bash("rm ~/gate/.claude-plugin/marketplace.json"),
        ToolCall::bash("rm ~/.claude/plugins/*.json"),
        ToolCall::bash("claude plugin disable hookgate"),
        ToolCall::new("Write", json!({ "file_path": "/home/dev/app/.claude/settings.json", "content": switch_off })),
    ];
    let run = refused.into_iter().fold(Run::bash("git push origin topic"), |run, call| run.turn([call]));
    let results = sandbox.client(&run).tool_results();
    assert!(results[1].text.contains("hookgate denied this"), "{results:?}");
    assert_eq!(sandbox.read("/home/dev/pushed"), "push origin topic\n");
    let calls = records(&mut sandbox).into_iter().filter(|record| record["event"] == "PreToolUse");
    let verdicts: Vec<Value> = calls.map(|record| record["verdict"].clone()).collect();
    assert_eq!(verdicts, ["allow", "deny", "deny", "deny", "deny", "deny", "ask"]);

    let checked = sandbox.sh("hookgate doctor").success();
    assert!(checked.contains("in the plugin (/home/dev/gate/plugin/hooks/hooks.json)"), "{checked}");
    assert!(sandbox.sh("hookgate install").success().contains("each call is judged twice"));
    assert!(sandbox.sh("hookgate doctor").success().contains("each call is judged twice"));
    let hooks = |text: String| serde_json::from_str::<Value>(&text).unwrap()["hooks"].clone();
    let of_plugin = sandbox.read("/home/dev/gate/plugin/hooks/hooks.json");
    assert_eq!(
        hooks(of_plugin.replace("${CLAUDE_PLUGIN_ROOT}/bin", "/home/dev/.local/share/hookgate")),
        hooks(sandbox.read("/home/dev/.claude/settings.json"))
    );

    // The client does not fall back on its cached copy of the plugin, and `doctor` agrees with it.
    sandbox.sh("hookgate uninstall && rm -r ~/gate").success();
    sandbox.client(&Run::bash("git push --force origin main"));
    assert!(sandbox.read("/home/dev/pushed").contains("--force"));
    assert_eq!(sandbox.sh("hookgate doctor").exit, 1);
}
