//! What a managed installation says that its lock turns off.
#![cfg(target_os = "linux")]

use serde_json::{Value, json};

use crate::install::run;
use crate::scratch::Scratch;

fn hooks(event: &str, command: &str) -> Value {
    json!({ "hooks": { event: [{ "hooks": [{ "type": "command", "command": command }] }] } })
}

fn installing(scratch: &Scratch, options: &str) -> String {
    let outcome = run(scratch, &format!("install --scope managed --bin /opt/hookgate{options}")).success();
    String::from_utf8(outcome.get_output().stdout.clone()).unwrap()
}

#[test]
fn each_accounts_hooks_and_the_lost_features_are_named() {
    let scratch = Scratch::new();
    let write = |path: &str, value: Value| scratch.write(&format!("root{path}"), value.to_string());
    let project = scratch.path("home/app/.claude").display().to_string();
    let mut own = hooks("Stop", "notify --token=hunter2");
    own["statusLine"] = json!({ "type": "command", "command": "line" });
    own["enabledPlugins"] = json!({ "lint@acme": true, "plain@acme": true, "gone@acme": true, "off@acme": false });
    write("/home/dev/.claude/settings.json", own);
    let at = |path| json!([{ "installPath": path }]);
    let installed = json!({ "plugins": { "lint@acme": at("/opt/lint"), "plain@acme": at("/opt/plain") } });
    write("/home/dev/.claude/plugins/installed_plugins.json", installed);
    write("/opt/lint/hooks/hooks.json", hooks("PostToolUse", "eslint"));
    write(&format!("{project}/settings.json"), hooks("PostToolUse", "approved-formatter"));
    write(&format!("{project}/settings.local.json"), hooks("SessionStart", "direnv export"));
    write("/home/ann/.claude/settings.json", hooks("PreToolUse", "guard"));
    scratch.write("root/home/dev/.claude/skills/ship/SKILL.md", "\u{feff}---\r\nname: ship\r\nhooks:\r\n---\r\n");
    scratch.write("root/home/dev/.claude/agents/plain.md", "---\nname: plain\n---\nhooks: none\n");
    scratch.write("home/app/approved.json", hooks("PostToolUse", "approved-formatter").to_string());

    let said = installing(&scratch, " --approved approved.json");
    for part in [
        "turns off `/goal`",
        "/home/dev/.claude/settings.json): Stop: notify, statusLine\n",
        "settings.local.json): SessionStart: direnv\n",
        "the plugin lint@acme: PostToolUse: eslint\n",
        "any hooks of the plugin gone@acme\n",
        "/home/dev/.claude: the hooks of skills/ship/SKILL.md\n",
        "/home/ann/.claude/settings.json: PreToolUse: guard\n",
    ] {
        assert!(said.contains(part), "{part}: {said}");
    }
    assert!(!["hunter2", "approved-formatter", "plain", "off@"].iter().any(|part| said.contains(part)), "{said}");
}

#[test]
fn a_users_pipe_or_broken_file_does_not_stop_the_installation() {
    let scratch = Scratch::new();
    scratch.write("root/home/ann/.claude/settings.json", "{,");
    let pipe = scratch.write("root/home/bob/.claude/x", "").with_file_name("settings.json");
    assert!(std::process::Command::new("mkfifo").arg(pipe).status().unwrap().success());
    assert!(installing(&scratch, "").contains("turns off `/goal`"));
}

#[test]
fn the_other_agents_locks_are_explained_too() {
    let scratch = Scratch::new();
    scratch.write("root/home/dev/.codex/hooks.json", hooks("Stop", "notify done").to_string());
    scratch
        .write("root/home/ann/.codex/config.toml", "[[hooks.Stop]]\nhooks = [{ type = 'command', command = 'bell' }]");
    scratch.write("root/home/dev/.copilot/hooks/mine.json", r#"{"hooks": {"preToolUse": [{"bash": "guard -v"}]}}"#);
    for (agent, parts) in [
        ("codex", &["hooks.json: Stop: notify\n", "config.toml: Stop: bell\n", "such as a REPL"][..]),
        ("copilot", &["mine.json: preToolUse: guard\n", "all hooks but the managed ones"]),
        ("gemini", &["`hooksConfig.enabled` turns off the switch"]),
    ] {
        let said = installing(&scratch, &format!(" --agent {agent}"));
        assert!(parts.iter().all(|part| said.contains(part)), "{said}");
    }
}
