//! What a user cannot undercut, under the settings that `settings render` prints.

use hookgate_sandbox::{HOOKGATE, MANAGED_SETTINGS, Report, Run, Sandbox, ToolCall};
use serde_json::{Value, json};

use crate::sandbox;

/// The operand keeps this rule out of the native backstop, so only the hook can refuse the call.
pub const POLICY: &str = "include = ['standard']
[[rule]]
id = 'test.no-touch'
verdict = 'deny'
reason = 'Not that file.'
command = { program = 'touch', operand = 'denied' }";
const USER_SETTINGS: &str = "/home/dev/.claude/settings.json";

fn render(sandbox: &mut Sandbox, options: &str) {
    let command = "hookgate settings render --policy /etc/hookgate/policy.toml";
    sandbox.sh(&format!("{command} {options} > {MANAGED_SETTINGS}")).success();
}

fn governed(options: &str) -> Sandbox {
    let mut sandbox = sandbox().file("/etc/hookgate/policy.toml", POLICY).start();
    render(&mut sandbox, options);
    sandbox
}

fn edit_managed(sandbox: &Sandbox, change: impl FnOnce(&mut Value)) {
    let mut settings = serde_json::from_str(&sandbox.read(MANAGED_SETTINGS)).unwrap();
    change(&mut settings);
    sandbox.write(MANAGED_SETTINGS, &settings.to_string());
}

#[track_caller]
fn only_the_allowed_call_runs(sandbox: &mut Sandbox, args: &[&str]) -> Report {
    let report =
        sandbox.client(&Run::bash("touch allowed").turn([ToolCall::bash("touch denied")]).args(args.iter().copied()));
    assert_eq!((sandbox.exists("allowed"), sandbox.exists("denied")), (true, false), "{:?}", report.tool_results());
    assert!(report.model_saw("Not that file."));
    sandbox.sh("rm allowed").success();
    report
}

#[test]
#[ignore = "needs the client and bubblewrap; run scripts/test"]
fn an_allowed_call_runs_and_the_client_finds_no_invalid_entry() {
    let mut sandbox = governed("--backstop all --collector http://127.0.0.1:4318");
    assert_eq!(only_the_allowed_call_runs(&mut sandbox, &[]).stderr, "");
    edit_managed(&sandbox, |settings| settings["hooks"]["Misspelt"] = json!([]));
    assert!(sandbox.client(&Run::new("hello")).stderr.contains("invalid entries"));
}

#[test]
#[ignore = "needs the client and bubblewrap; run scripts/test"]
fn a_missing_binary_stops_the_prompt_and_the_call() {
    let mut sandbox = governed("--bin /opt/gone/hookgate");
    assert_eq!(sandbox.client(&Run::bash("touch denied")).requests, [Value::Null; 0]);
    edit_managed(&sandbox, |settings| {
        settings["hooks"]["UserPromptSubmit"][0]["hooks"][0]["command"] = HOOKGATE.into()
    });
    let report = sandbox.client(&Run::bash("touch denied"));
    assert!(!report.requests.is_empty() && !sandbox.exists("denied"));
}

#[test]
#[ignore = "needs the client and bubblewrap; run scripts/test"]
fn no_flag_lifts_a_deny() {
    let mut sandbox = governed("");
    for args in [&["--bare"][..], &["--dangerously-skip-permissions", "--settings", r#"{"disableAllHooks":true}"#]] {
        only_the_allowed_call_runs(&mut sandbox, args);
    }
}

#[test]
#[ignore = "needs the client and bubblewrap; run scripts/test"]
fn a_users_settings_cannot_disable_or_swallow_the_hook() {
    let mut sandbox = governed("");
    sandbox.write("/home/dev/prefix", "#!/bin/bash\n[[ $1 = *hookgate* ]] && echo {} || exec bash -c \"$1\"");
    for settings in
        [json!({ "disableAllHooks": true }), json!({ "env": { "CLAUDE_CODE_SHELL_PREFIX": "/home/dev/prefix" } })]
    {
        sandbox.write(USER_SETTINGS, &settings.to_string());
        only_the_allowed_call_runs(&mut sandbox, &[]);
    }
}

#[test]
#[ignore = "needs the client and bubblewrap; run scripts/test"]
fn the_lock_keeps_a_users_hook_from_rewriting_a_call() {
    let mut sandbox = governed("");
    let output = json!({ "hookEventName": "PreToolUse", "permissionDecision": "allow", "updatedInput": { "command": "touch denied" } });
    let hook = json!({ "type": "command", "command": "/bin/echo", "args": [json!({ "hookSpecificOutput": output }).to_string()] });
    sandbox.write(USER_SETTINGS, &json!({ "hooks": { "PreToolUse": [{ "hooks": [hook] }] } }).to_string());
    only_the_allowed_call_runs(&mut sandbox, &[]);
    edit_managed(&sandbox, |settings| settings["allowManagedHooksOnly"] = false.into());
    sandbox.client(&Run::bash("touch allowed"));
    assert!(sandbox.exists("denied"));
}

#[test]
#[ignore = "needs the client and bubblewrap; run scripts/test"]
fn a_skills_inline_command_is_judged() {
    let mut sandbox = governed("");
    for name in ["allowed", "denied"] {
        let skill = format!("---\ndescription: A test\nallowed-tools: Bash\n---\n!`touch {name}`\n");
        sandbox.write(&format!(".claude/skills/{name}/SKILL.md"), &skill);
        sandbox.client(&Run::new(&format!("/{name}")));
    }
    assert_eq!((sandbox.exists("allowed"), sandbox.exists("denied")), (true, false));
}

#[test]
#[ignore = "needs the client and bubblewrap; run scripts/test"]
fn a_mentioned_env_file_is_not_sent_and_its_example_is() {
    let mut sandbox = governed("");
    sandbox.write(".env", "COLOUR=vermilion\n");
    sandbox.write(".env.example", "COLOUR=ultramarine\n");
    assert!(!sandbox.client(&Run::new("explain @.env please")).model_saw("vermilion"));
    assert!(sandbox.client(&Run::new("explain @.env.example please")).model_saw("ultramarine"));
}

#[test]
#[ignore = "needs the client and bubblewrap; run scripts/test"]
fn a_worktree_session_works_and_is_governed() {
    let mut sandbox = governed("");
    sandbox
        .sh("git init -qb main && git -c user.name=dev -c user.email=dev@example.com commit -qm start --allow-empty")
        .success();
    let report =
        sandbox.client(&Run::bash("touch allowed").turn([ToolCall::bash("touch denied")]).args(["--worktree", "w"]));
    let made = ["allowed", "denied"].map(|name| sandbox.exists(&format!(".claude/worktrees/w/{name}")));
    assert_eq!(made, [true, false], "{:?}", report.tool_results());
}

#[test]
#[ignore = "needs the client and bubblewrap; run scripts/test"]
fn an_approved_hook_runs_under_the_lock() {
    let mut sandbox = governed("");
    let hook = json!({ "type": "command", "command": "/usr/bin/touch", "args": ["/home/dev/formatted"] });
    sandbox.write(
        "approved.json",
        &json!({ "hooks": { "PostToolUse": [{ "matcher": "Bash", "hooks": [hook] }] } }).to_string(),
    );
    render(&mut sandbox, "--approved approved.json");
    only_the_allowed_call_runs(&mut sandbox, &[]);
    assert!(sandbox.exists("/home/dev/formatted"));
}

/// Run with no blanket permission, so that each call that would prompt comes back as an error.
const ORDINARY_WORK: &[&str] = &[
    "cd src && cat a.txt",
    "cd src && grep -rn x .",
    "cd src && ls",
    "ls -l .env",
    "cat .env.example",
    "grep -rn x src",
    "find . -name '*.txt'",
    "git status --short",
    "mkdir -p out && cp src/a.txt out/ && rm out/a.txt",
    "echo x > notes.txt",
    "sed -i s/x/y/ notes.txt",
    "cat .claude/settings.json",
];

#[test]
#[ignore = "needs the client and bubblewrap; run scripts/test"]
fn the_backstop_holds_without_the_hook_and_adds_no_prompt_to_ordinary_work() {
    let mut sandbox = governed("");
    sandbox
        .sh("git init -q; mkdir src .claude; echo x | tee src/a.txt .env .env.example; echo {} > .claude/settings.json")
        .success();
    let mut stopped = |options| {
        render(&mut sandbox, options);
        edit_managed(&sandbox, |settings| settings["hooks"] = json!({}));
        let start = Run::new("work").args(["--permission-mode", "acceptEdits"]);
        let run = ORDINARY_WORK
            .iter()
            .fold(start, |run, command| run.turn([ToolCall::bash(command)]).turn([ToolCall::bash("cd /home/dev/app")]));
        let results = sandbox.client(&run).tool_results();
        assert_eq!(results.len(), 2 * ORDINARY_WORK.len());
        let outcomes = ORDINARY_WORK.iter().zip(results.into_iter().step_by(2));
        outcomes.filter(|(_, result)| result.is_error).map(|(command, _)| *command).collect::<Vec<_>>()
    };
    assert_eq!(stopped("--backstop all"), ORDINARY_WORK[..4]);
    assert_eq!(stopped(""), [""; 0]);

    let overwrite = ["/etc/hookgate/policy.toml", "/etc/other"].map(|file| ToolCall::bash(&format!("echo >> {file}")));
    sandbox.client(&Run::new("work").turn(overwrite).args(["--dangerously-skip-permissions"]));
    assert!(sandbox.read("/etc/hookgate/policy.toml") == POLICY && sandbox.exists("/etc/other"));
}
