//! The sandbox settings and the shell wrapper, from `install`, `settings render` and `policy sign` to `doctor`.
#![cfg(target_os = "linux")]

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::install::{files, in_root, run, stderr};
use crate::scratch::Scratch;

const POLICY: &str = "root/etc/hookgate/policy.toml";
const MANAGED: &str = "root/etc/claude-code/managed-settings.json";
const DROP_IN: &str = "root/etc/claude-code/managed-settings.d/99-team.json";
const USER: &str = "root/home/dev/.claude/settings.json";
const PRIVATE: &str = "default = 'allow'\n[[rule]]\nid = 'r'\nverdict = 'deny'\nreason = 'No.'\npath.glob = '~/private/**'\npath.access = 'read'\n";

fn machine(policy: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write(POLICY, policy);
    scratch.write("root/opt/hookgate", "");
    scratch
}

/// What `doctor` says under this check, as `status: detail` on each line.
fn doctor(scratch: &Scratch, name: &str) -> String {
    let report: Value = serde_json::from_slice(&in_root(scratch, "doctor --json").output().unwrap().stdout).unwrap();
    let checks = report["checks"].as_array().unwrap().iter().filter(|check| check["check"] == name);
    checks
        .map(|check| format!("{}: {}\n", check["status"].as_str().unwrap(), check["detail"].as_str().unwrap()))
        .collect()
}

fn render(scratch: &Scratch, options: &str) -> assert_cmd::assert::Assert {
    let args = format!("settings render --bin /opt/hookgate --policy-path /etc/hookgate/policy.toml {options}");
    scratch.hookgate().args(args.split(' ')).arg("--policy").arg(scratch.path(POLICY)).assert()
}

#[test]
fn doctor_names_whatever_undercuts_the_sandbox_or_leaves_it_behind_the_policy() {
    let sandbox = |value: Value| json!({ "sandbox": value }).to_string();
    let ignored = json!({ "enabled": false, "excludedCommands": ["x"], "filesystem": { "allowRead": ["~"] } });
    for (file, text, expected) in [
        (USER, sandbox(ignored), "ok: on, with the policy's paths and hosts"),
        (USER, sandbox(json!({ "network": { "httpProxyPort": 80 } })), "warning: `sandbox.network.httpProxyPort`"),
        (DROP_IN, sandbox(json!({ "enabled": false })), "failed: `install` turned it on"),
        (DROP_IN, sandbox(json!({ "allowUnsandboxedCommands": true })), "policy: sandbox.allowUnsandboxedCommands"),
        (DROP_IN, sandbox(json!({ "filesystem": { "disabled": true } })), "failed: not as --sandbox would write it"),
        (DROP_IN, sandbox(json!({ "filesystem": { "allowRead": ["~/private"] } })), "allowRead` opens ~/private"),
        (POLICY, PRIVATE.replace("private", "other"), "denyRead, ~/private, which the policy no longer has"),
    ] {
        let scratch = machine(PRIVATE);
        run(&scratch, "install --scope managed --bin /opt/hookgate --sandbox").success();
        scratch.write(file, &text);
        let said = doctor(&scratch, "sandbox");
        assert!(said.contains(expected), "{text}: {said}");
    }
}

#[test]
fn at_any_scope_uninstall_gives_back_the_sandbox_settings_that_were_there() {
    let theirs = r#"{"sandbox": {"enabled": false, "filesystem": {"denyRead": ["~/mine"]}}}"#;
    for (scope, file) in [("user", USER), ("managed", MANAGED)] {
        let scratch = machine(PRIVATE);
        scratch.write(file, theirs);
        let before = files(&scratch.path("root"));
        run(&scratch, &format!("install --scope {scope} --bin /opt/hookgate --sandbox")).success();
        let settings: Value = serde_json::from_slice(&fs::read(scratch.path(file)).unwrap()).unwrap();
        assert_eq!(settings["sandbox"]["filesystem"]["denyRead"], json!(["~/mine", "~/private"]));
        assert!(doctor(&scratch, "sandbox").starts_with("ok"), "{scope}");
        run(&scratch, &format!("uninstall --scope {scope}")).success();
        assert_eq!(files(&scratch.path("root")), before);
    }
}

#[test]
fn a_lower_layer_is_said_to_be_left_to_the_hook() {
    let scratch = Scratch::new();
    scratch.write("root/home/dev/.config/hookgate/policy.toml", PRIVATE);
    let is_said = || {
        let said = run(&scratch, "install --bin /opt/hookgate --sandbox").success().get_output().stdout.clone();
        String::from_utf8(said).unwrap().contains("only the base policy's rules")
    };
    assert!(!is_said());
    scratch.write(POLICY, "include = ['standard']");
    assert!(is_said());
}

#[test]
fn rendered_settings_and_their_wrapper_satisfy_doctor() {
    let scratch = machine(&format!("{PRIVATE}[output]\nredact = true"));
    let save = |file, options| scratch.write(file, &render(&scratch, options).success().get_output().stdout);
    save(MANAGED, "--sandbox --wrapper");
    assert!(doctor(&scratch, "sandbox").starts_with("ok") && doctor(&scratch, "wrapper").contains("is missing"));
    let script = save("root/etc/hookgate/hookgate-shell-prefix", "--format wrapper");
    assert!(doctor(&scratch, "wrapper").contains("is not executable"));
    fs::set_permissions(&script, fs::Permissions::from_mode(0o755)).unwrap();
    assert_eq!(doctor(&scratch, "wrapper"), "ok: /etc/hookgate/hookgate-shell-prefix\n");
    save("root/etc/hookgate/hookgate-shell-prefix", "--format wrapper --state-dir /elsewhere");
    assert!(doctor(&scratch, "wrapper").contains("does not run the gate's binary"));
    scratch.write(POLICY, PRIVATE.replace("private", "other"));
    assert!(doctor(&scratch, "sandbox").starts_with("warning: not as --sandbox would write it"));
}

#[test]
fn where_there_is_no_sandbox_or_wrapper_the_option_is_refused() {
    let scratch = machine(PRIVATE);
    for options in ["--sandbox --agent codex", "--wrapper --agent codex"] {
        assert!(stderr(render(&scratch, options)).contains("for Claude Code only"));
    }
    let on_windows =
        |option| scratch.hookgate().args(["settings", "render", "--os", "windows", option]).output().unwrap();
    assert!(!on_windows("--wrapper").status.success());
    assert!(String::from_utf8(on_windows("--sandbox").stderr).unwrap().contains("for Windows have no sandbox"));
}

#[test]
fn signing_keeps_the_option_for_later_bundles() {
    let scratch = Scratch::new();
    scratch.write("home/app/acme.toml", PRIVATE);
    let sign = |args: &str| String::from_utf8(scratch.hookgate().args(args.split(' ')).unwrap().stderr).unwrap();
    sign("policy keygen");
    assert!(sign("policy sign acme.toml --version 1 --sandbox").contains("saved sandbox"));
    assert!(sign("policy sign acme.toml --version 2").contains("needs bubblewrap and socat"));
}

#[test]
fn settings_that_the_client_would_refuse_for_their_size_are_not_written() {
    let programs = |count: usize| {
        let names: Vec<String> = (0..count).map(|number| format!("p{number:0>40}")).collect();
        machine(&format!("[[rule]]\nid = 'r'\nverdict = 'deny'\nreason = 'No.'\ncommand = {names:?}"))
    };
    // The record of this installation is itself over the limit on settings.
    let large = programs(20_000);
    run(&large, "install --scope managed --bin /opt/hookgate").success();
    run(&large, "uninstall --scope managed").success();
    assert!(!large.path(MANAGED).exists());
    let too_large = programs(40_000);
    assert!(stderr(run(&too_large, "install --scope managed --bin /opt/hookgate")).contains("limit of 2 MiB"));
    assert!(!too_large.path(MANAGED).exists());
}
