//! `doctor --agent` finds each way in which the gate is not in force. Always below `--root`.
#![cfg(target_os = "linux")]

use std::fs;

use serde_json::Value;

use crate::agent_install::{AGENTS, stdout};
use crate::install::run;
use crate::scratch::Scratch;

const CODEX_HOOKS: &str = "home/dev/.codex/hooks.json";
const CODEX_CONFIG: &str = "home/dev/.codex/config.toml";
const REQUIREMENTS: &str = "etc/codex/requirements.toml";
const COPILOT_POLICY: &str = "etc/github-copilot/policy.d/90-hookgate.json";
const COPILOT_MANAGED: &str = "etc/github-copilot/managed-settings.json";
const GEMINI: &str = "home/dev/.gemini/settings.json";
const GEMINI_MANAGED: &str = "etc/gemini-cli/settings.json";

fn installed(agent: &str, scope: &str) -> Scratch {
    let scratch = Scratch::new();
    fs::create_dir_all(scratch.path("root/opt")).unwrap();
    fs::hard_link(env!("CARGO_BIN_EXE_hookgate"), scratch.path("root/opt/hookgate")).unwrap();
    // The project is a repository of its own, apart from any around the scratch folder.
    scratch.write("home/app/.git/HEAD", "");
    run(&scratch, &format!("install --agent {agent} --scope {scope} --bin /opt/hookgate")).success();
    scratch
}

/// The details of the checks with this name or status.
fn details(scratch: &Scratch, agent: &str, key: &str, value: &str) -> Vec<String> {
    let report: Value = serde_json::from_str(&stdout(run(scratch, &format!("doctor --agent {agent} --json")))).unwrap();
    let checks = report["checks"].as_array().unwrap().iter().filter(|check| check[key] == value);
    checks.map(|check| check["detail"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_fresh_installation_passes_and_the_limits_are_those_of_the_manual() {
    for (agent, scope) in AGENTS.into_iter().flat_map(|agent| [(agent, "user"), (agent, "managed")]) {
        let scratch = installed(agent, scope);
        assert_eq!(details(&scratch, agent, "status", "failed"), [""; 0], "{agent} {scope}");
        let rows = hookgate_agents::named(agent).unwrap().limits().rows();
        let limits: Vec<String> = rows.map(|(topic, text)| format!("{topic}: {text}")).collect();
        assert_eq!(details(&scratch, agent, "check", "limits"), limits);
        fs::remove_file(scratch.path("root/opt/hookgate")).unwrap();
        assert_eq!(
            details(&scratch, agent, "status", "failed"),
            ["/opt/hookgate is not there, so the gate cannot answer"]
        );
    }
}

#[test]
fn each_way_to_lose_the_gate_fails() {
    // An empty `old` puts `new` at the start of the file. A file that starts with `./` is the project's.
    for (agent, scope, file, old, new, cause) in [
        ("codex", "user", CODEX_CONFIG, "sha256:", "sha256:0", "not trusted"),
        ("codex", "user", CODEX_CONFIG, "enabled = true", "enabled = false", "is disabled"),
        ("codex", "user", CODEX_CONFIG, "[features]", "[features]\nhooks = false", "`hooks` feature off"),
        ("codex", "user", CODEX_CONFIG, "tty = false", "tty = true", "running shell"),
        ("codex", "user", CODEX_CONFIG, "", "[", "not valid TOML"),
        ("codex", "user", "./.codex/config.toml", "", "features.hooks = false", "`hooks` feature off"),
        ("codex", "user", "./.codex/config.toml", "", "features.unified_exec_tty = true", "running shell"),
        ("codex", "user", REQUIREMENTS, "", "allow_managed_hooks_only = true", "allow_managed_hooks_only"),
        ("codex", "user", CODEX_HOOKS, "", "\u{feff}", "byte-order mark"),
        ("codex", "user", CODEX_HOOKS, "{", "{\"$schema\": \"\",", "its key \"$schema\""),
        (
            "codex",
            "user",
            CODEX_HOOKS,
            "\"Stop\": [",
            "\"Stop\": [{\"hooks\": [{\"type\": \"http\"}]},",
            "a hook on Stop",
        ),
        ("codex", "managed", REQUIREMENTS, "only = true", "only = false", "replace a command"),
        ("codex", "managed", REQUIREMENTS, "hooks = true", "", "--disable hooks"),
        ("codex", "managed", REQUIREMENTS, "unified_exec_tty = false", "", "running shell"),
        ("codex", "managed", REQUIREMENTS, "onFailure = \"block\"", "", "not as hookgate would write it"),
        (
            "codex",
            "managed",
            REQUIREMENTS,
            "[[hooks.PreToolUse]]",
            "[[hooks.PreToolUse]]\nmatcher = 'Bash'",
            "hooks.PreToolUse",
        ),
        ("codex", "managed", "etc/hookgate/policy.toml", "", "[", "every call is refused"),
        ("copilot", "user", "./.github/copilot/settings.json", "", "{\"disableAllHooks\": true}", "disableAllHooks"),
        ("copilot", "user", "./.claude/settings.json", "", "{\"disableAllHooks\": true}", "disableAllHooks"),
        ("copilot", "user", COPILOT_MANAGED, "", "{\"allowManagedHooksOnly\": true}", "allowManagedHooksOnly"),
        ("copilot", "managed", COPILOT_MANAGED, "true", "false", "replace a command"),
        ("copilot", "managed", COPILOT_POLICY, "", "x", "not valid JSON"),
        ("copilot", "managed", COPILOT_POLICY, "\"version\": 1", "\"version\": 2", "version"),
        ("copilot", "managed", COPILOT_POLICY, "{", "{\"disableAllHooks\": true,", "disableAllHooks"),
        ("gemini", "user", GEMINI, "{", "{\"hooksConfig\": {\"enabled\": false},", "hooksConfig.enabled"),
        ("gemini", "user", GEMINI, "BeforeTool --agent gemini", "BeforeTool", "hooks.BeforeTool"),
        ("gemini", "user", "home/dev/.gemini/trustedFolders.json", "", "{\"/\": \"DO_NOT_TRUST\"}", "not trusted"),
        (
            "gemini",
            "managed",
            "./.gemini/settings.json",
            "",
            "{\"hooksConfig\": {\"disabled\": [\"hookgate\"]}}",
            "disabled",
        ),
        ("gemini", "managed", GEMINI_MANAGED, "\"enabled\": true", "", "turn all hooks off"),
        ("gemini", "managed", GEMINI_MANAGED, " || ", " # ", "hooks.BeforeTool"),
    ] {
        let scratch = installed(agent, scope);
        let file = file.strip_prefix("./").map_or(file.into(), |file| scratch.path("home/app").join(file));
        let file = format!("root/{}", file.display());
        let text = fs::read_to_string(scratch.path(&file)).unwrap_or_default();
        assert!(text.contains(old), "{file} lacks {old}");
        scratch.write(&file, text.replacen(old, new, 1));
        let failures = details(&scratch, agent, "status", "failed");
        assert!(failures.iter().any(|detail| detail.contains(cause)), "{agent} {scope} {new}: {failures:?}");
    }
}

#[test]
fn copilots_http_hook_is_a_gate_that_needs_its_token() {
    let scratch = installed("copilot", "managed");
    let policy = scratch.path("root/etc/hookgate/policy.toml");
    let render = ["settings", "render", "--agent=copilot", "--http=https://gate.example/", "--policy"];
    let rendered = stdout(scratch.hookgate().args(render).arg(policy).assert().success());
    assert!(rendered.contains("https://gate.example/hook/preToolUse?agent=copilot"), "{rendered}");
    scratch.write(&format!("root/{COPILOT_POLICY}"), rendered);
    let failures = details(&scratch, "copilot", "status", "failed");
    assert_eq!(failures, ["HOOKGATE_TOKEN is not set, so the server refuses every call"]);
}
