#![cfg(target_os = "linux")]

use serde_json::{Value, json};

use crate::scratch::Scratch;

/// Standard output and standard error.
fn render(args: &str) -> (String, String) {
    let scratch = Scratch::new();
    scratch.write("home/app/acme.toml", "[[rule]]\nid = 'no-nc'\nverdict = 'deny'\nreason = 'No.'\ncommand = 'nc'");
    let mut command = scratch.hookgate();
    let output = command.args(["settings", "render", "--policy", "acme.toml"]).args(args.split(' ')).unwrap();
    (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
}

fn lint(text: &str, args: &[&str]) -> (Option<i32>, String) {
    let output =
        Scratch::new().hookgate().args(["settings", "lint", "-"]).args(args).write_stdin(text).output().unwrap();
    (output.status.code(), String::from_utf8(output.stdout).unwrap())
}

#[test]
fn rendered_settings_pass_the_lint() {
    let (text, _) = render("--bin /opt/hookgate --policy-path /etc/acme.toml --collector https://otel.example");
    let settings: Value = serde_json::from_str(&text).unwrap();
    assert_eq!(settings["permissions"], json!({ "deny": ["Bash(nc *)"] }));
    assert_eq!(settings["hooks"]["Stop"][0]["hooks"][0]["args"], json!(["hook", "Stop", "--policy", "/etc/acme.toml"]));
    assert_eq!(lint(&text, &[]), (Some(0), "-: no problems\n".to_owned()));
}

#[test]
fn another_system_gets_its_own_paths() {
    assert!(
        render("--format profile").0.contains("<string>/Library/Application Support/hookgate/policy.toml</string>")
    );
    assert!(render("--format registry").0.contains(r"C:\\\\Program Files\\\\hookgate\\\\hookgate.exe"));
    assert!(render("--format drop-in --os windows").1.contains(r"ClaudeCode\managed-settings.d\90-hookgate.json"));
}

#[test]
fn what_is_lost_and_what_leaves_the_machine_is_said() {
    let (_, notes) = render("--client-version 2.1.240 --collector https://otel.example --send-to-collector prompts");
    assert!(notes.contains("lost: `claude --bare` runs no managed hook"), "{notes}");
    assert!(notes.contains("OTEL_LOG_USER_PROMPTS sends the collector everything that users type"), "{notes}");
}

#[test]
fn a_finding_has_its_place_and_its_fix_and_is_told_once_for_all_events() {
    let (text, _) = render("--bin /tmp/hookgate --policy-path /etc/acme.toml");
    let expected = "-:16:13: error [replaceable-path] the binary \"/tmp/hookgate\" is under a home, project or temp \
        folder, where a user can replace it\n  at:  hooks.PreToolUse.0.hooks.0.command, and 31 more\n  \
        fix: give the binary an absolute path that only an administrator can write\n";
    assert_eq!(lint(&text, &[]), (Some(1), expected.to_owned()));
    assert_eq!(lint(&text, &["--scope", "user"]).0, Some(0));
    let report: Value = serde_json::from_str(&lint(&text, &["--json"]).1).unwrap();
    assert_eq!((&report["weakened"], report["findings"].as_array().unwrap().len()), (&json!(true), 32));
}

#[test]
fn an_advisory_alone_does_not_fail() {
    let (text, _) =
        render("--http https://gate.example --collector https://otel.example --send-to-collector tool-input");
    let (code, printed) = lint(&text, &[]);
    assert!(code == Some(0) && printed.contains("advisory [content-capture]"), "{printed}");
}

#[test]
fn the_authors_own_copy_of_the_policy_is_not_what_the_settings_name() {
    let (text, _) = render("--bin /usr/bin/hookgate");
    let settings: Value = serde_json::from_str(&text).unwrap();
    assert_eq!(settings["hooks"]["Stop"][0]["hooks"][0]["args"][3], "/etc/hookgate/policy.toml");
    assert_eq!(lint(&text, &[]).0, Some(0));
}

#[test]
fn locks_are_not_asked_of_a_users_own_file() {
    let scratch = Scratch::new();
    let mut settings: Value = serde_json::from_str(&render("--bin /usr/bin/hookgate").0).unwrap();
    settings["allowManagedHooksOnly"] = false.into();
    let passes = |file, more: &[&str]| {
        let file = scratch.write(file, settings.to_string());
        scratch.hookgate().args(["settings", "lint"]).arg(file).args(more).ok().is_ok()
    };
    let own = "home/.claude/settings.json";
    assert_eq!(
        [passes(own, &[]), passes(own, &["--scope", "managed"]), passes("settings.json", &[])],
        [true, false, false]
    );
}
