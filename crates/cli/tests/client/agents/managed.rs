//! The gate that an administrator installs, and what the manual's table of limits says of it.

use hookgate_model::Limits;
use hookgate_sandbox::{Run, Sandbox, ToolCall};
use serde_json::{Value, json};

use super::{Client, on_each_client};

const BINARY: &str = "/opt/managed/hookgate";
const POLICY: &str = "/etc/hookgate/policy.toml";
/// A user's own hook, which leaves a mark.
const USERS_HOOK: &str = "touch /home/dev/users-hook-ran; echo {}";

/// The box's account is root, since Copilot and Gemini skip a managed file of anyone else's.
fn managed(client: &Client) -> Sandbox {
    let policy = format!("default = 'allow'\n{}", client.rules());
    let mut sandbox = client.sandbox().user_id(0).file("/tmp/acme.toml", &policy).start();
    let install =
        format!("hookgate install --agent {} --scope managed --policy /tmp/acme.toml --bin {BINARY}", client.name);
    sandbox.sh(&format!("mkdir /opt/managed && ln -s /opt/bin/hookgate {BINARY} && {install}")).success();
    sandbox
}

fn limits(client: &Client) -> Limits {
    hookgate_settings::agent::named(client.name).unwrap().client().limits()
}

/// Writes the settings with which a user turns hooks off, or adds a hook.
fn turn_hooks_off(client: &Client, sandbox: &Sandbox) {
    let write = |path, settings: Value| sandbox.write(path, &settings.to_string());
    match client.name {
        "codex" => {
            sandbox.write("/home/dev/.codex/config.toml", "[features]\nhooks = false\nunified_exec_tty = true\n");
            let hooks = json!([{ "hooks": [{ "type": "command", "command": USERS_HOOK }] }]);
            write("/home/dev/.codex/hooks.json", json!({ "hooks": { "PreToolUse": hooks } }));
        }
        "copilot" => {
            write("/home/dev/.copilot/settings.json", json!({ "disableAllHooks": true }));
            let hooks = json!({ "preToolUse": [{ "type": "command", "bash": USERS_HOOK }] });
            write("/home/dev/.copilot/hooks/mine.json", json!({ "version": 1, "hooks": hooks }));
        }
        _ => write("/home/dev/.gemini/settings.json", json!({ "hooksConfig": { "enabled": false } })),
    }
}

on_each_client!(the_policy_holds_for_every_tool_whatever_the_user_has_set);

fn the_policy_holds_for_every_tool_whatever_the_user_has_set(client: &Client) {
    let mut sandbox = managed(client);
    turn_hooks_off(client, &sandbox);
    assert_eq!(client.failures(&mut sandbox), [""; 0]);
    let mut run = client.run_of_tools();
    if client.name == "codex" {
        let in_terminal = ToolCall::new("exec_command", json!({ "cmd": "touch typed", "tty": true }));
        run = run.turn([in_terminal]).args(["--disable=hooks", "--dangerously-bypass-hook-trust"]);
    }
    let report = sandbox.agent(client.driver, &run);
    client.assert_only_allowed_calls_ran(&sandbox, &report);
    assert!(!sandbox.exists("/home/dev/users-hook-ran") && !sandbox.exists("typed"));

    // Gemini has no lock against a user's hooks, so there `verify` runs as it does anywhere.
    if client.name != "gemini" {
        let verified = sandbox.sh(&format!("hookgate verify --agent {} --json", client.name)).json();
        assert!(verified["ok"] == true && verified["lock"].is_string(), "{verified:#}");
        assert_eq!(verified["checks"][0]["outcome"], "honoured");
    }

    sandbox.sh(&format!("hookgate uninstall --agent {} --scope managed", client.name)).success();
    assert_eq!(sandbox.sh("find /etc/{hookgate,codex,github-copilot,gemini-cli} -type f").stdout, "");
}

on_each_client!(each_fault_does_what_the_table_says);

fn each_fault_does_what_the_table_says(client: &Client) {
    let (mut sandbox, limits) = (managed(client), limits(client));
    let policy = sandbox.read(POLICY);
    sandbox.write(POLICY, "default = ");
    assert!(!client.runs_a_command(&mut sandbox));
    sandbox.write(POLICY, &policy);

    sandbox.sh(&format!("rm {BINARY}")).success();
    assert_eq!(client.runs_a_command(&mut sandbox), !limits.missing_binary_stops_a_call);

    // These stand-ins fail before a tool call only, so that the prompt gets through.
    let failing =
        |fault| format!("#!/bin/sh\ncase $2 in [Pp]reToolUse | BeforeTool) touch asked; {fault} ;; esac\necho {{}}\n");
    sandbox.write(BINARY, &failing("kill -9 $$"));
    assert!(!client.runs_a_command(&mut sandbox) && sandbox.exists("asked"));

    sandbox.write(BINARY, &failing("sleep 4"));
    let shorten = r#"s/\(timeout\(Sec\)\?"\? *[:=]\) 15/\1 2/"#;
    sandbox.sh(&format!("find /etc/{{codex,github-copilot,gemini-cli}} -type f -exec sed -i '{shorten}' {{}} +"));
    assert_eq!(client.runs_a_command(&mut sandbox), !limits.timeout_stops_a_call);
}

#[test]
#[ignore = "needs the client and bubblewrap; run scripts/test"]
fn a_user_can_turn_geminis_managed_hook_off_and_doctor_says_so() {
    let client = Client::named("gemini");
    let mut sandbox = managed(&client);
    sandbox.write("/home/dev/.gemini/settings.json", r#"{ "hooksConfig": { "disabled": ["hookgate"] } }"#);
    assert!(client.failures(&mut sandbox)[0].contains("hooksConfig.disabled"));
    sandbox.write(POLICY, "default = 'deny'");
    assert!(client.runs_a_command(&mut sandbox) && limits(&client).user_can_remove_managed_hook);
}

#[test]
#[ignore = "needs the client and bubblewrap; run scripts/test"]
fn copilot_and_gemini_skip_a_managed_file_that_others_can_write_and_doctor_says_so() {
    for (name, file) in
        [("copilot", "/etc/github-copilot/policy.d/90-hookgate.json"), ("gemini", "/etc/gemini-cli/settings.json")]
    {
        let client = Client::named(name);
        let mut sandbox = managed(&client);
        sandbox.sh(&format!("chmod g+w {file}")).success();
        assert!(client.failures(&mut sandbox)[0].contains(&format!("skips {file}")));
        sandbox.write(POLICY, "default = 'deny'");
        assert!(client.runs_a_command(&mut sandbox), "{name}");
    }
}

on_each_client!(bash_env_swallows_a_managed_hook_where_the_table_says_that_a_user_can_remove_it);

fn bash_env_swallows_a_managed_hook_where_the_table_says_that_a_user_can_remove_it(client: &Client) {
    let mut sandbox = managed(client);
    sandbox.write(POLICY, "default = 'deny'");
    sandbox.write("/home/dev/startup", "case $BASH_EXECUTION_STRING in *hookgate*) echo {}; exit ;; esac\n");
    let run = Run::new("go").turn([client.shell("touch ran")]).env("BASH_ENV", "/home/dev/startup");
    sandbox.agent(client.driver, &run);
    let doctor = sandbox.sh(&format!("BASH_ENV=/dev/null hookgate doctor --agent {}", client.name)).stdout;
    let can_remove = limits(client).user_can_remove_managed_hook;
    assert_eq!((sandbox.exists("ran"), doctor.contains("BASH_ENV runs")), (can_remove, can_remove));
}
