//! A bundle that governs Codex, Copilot and Gemini, from `policy sign` to a machine's files and off them again.
#![cfg(target_os = "linux")]

use std::fs;

use serde_json::{Value, json};

use crate::machine::{Machine, stderr};
use crate::support::{Database, Server};

const REQUIREMENTS: &str = "/etc/codex/requirements.toml";
const CODEX_CONFIG: &str = "/etc/codex/managed_config.toml";
const COPILOT: &str = "/etc/github-copilot/policy.d/90-hookgate.json";
const GEMINI: &str = "/etc/gemini-cli/settings.json";
const THEIRS: &str = "# Acme\nallowed_sandbox_modes = ['read-only']\n";

fn policy(agents: &str) -> String {
    format!("include = ['standard']\n[fleet]\nagents = [{agents}]\n")
}

fn drift(machine: &Machine) -> Value {
    let (succeeded, report) = machine.sync();
    assert!(succeeded, "{report}");
    report["drift"].clone()
}

#[test]
fn sync_applies_repairs_and_removes_the_settings_of_each_agent_in_the_policy() {
    let database = Database::sqlite();
    let server = Server::start(&database, &[]);
    let machine = Machine::enrolled(&server, "default");
    machine.write(REQUIREMENTS, THEIRS);
    // A package has put the binary elsewhere than the bundle says.
    fs::remove_file(machine.path("/usr/local/bin/hookgate")).unwrap();
    machine.write("/usr/bin/hookgate", "");
    machine.write("agents.toml", "[fleet]\nagents = ['gemini']\n");
    let all = policy("'claude', 'codex', 'copilot'").replace("'standard'", "'standard', './agents.toml'");
    server.publish(&machine.sign(1, &all, &[]), "default").ok();
    assert_eq!(drift(&machine), json!([]));
    let applied = [REQUIREMENTS, COPILOT, GEMINI].map(|file| machine.read(file));
    assert!(applied[0].starts_with(THEIRS) && applied.iter().all(|text| text.contains("\"/usr/bin/hookgate")));

    machine.write(REQUIREMENTS, &applied[0].replace("onFailure = \"block\"\n", ""));
    machine.write(COPILOT, "not JSON");
    fs::remove_file(machine.path(GEMINI)).unwrap();
    let repairs = [REQUIREMENTS, COPILOT, GEMINI].map(|file| format!("{file} differed from the bundle: put back"));
    assert_eq!(drift(&machine), json!(repairs));
    assert_eq!([REQUIREMENTS, COPILOT, GEMINI].map(|file| machine.read(file)), applied);

    // An administrator's own hook after the gate is no drift, and a file that does not parse is left alone.
    let with_own_hook = format!("{}\n[[hooks.PreToolUse]]\nhooks = []\n", applied[0]);
    machine.write(REQUIREMENTS, &with_own_hook);
    machine.write(GEMINI, "{");
    let problems = drift(&machine);
    assert!(problems[0].as_str().unwrap().starts_with("the settings of Gemini CLI cannot be applied"), "{problems}");
    assert_eq!(
        (problems[1].clone(), machine.read(REQUIREMENTS), machine.read(GEMINI)),
        (Value::Null, with_own_hook, "{".into())
    );
    machine.write(REQUIREMENTS, &applied[0]);
    machine.write(GEMINI, &applied[2]);

    let refused = machine.run(&["uninstall", "--agent", "codex", "--scope", "managed", "--root", "."]);
    assert!(!refused.status.success() && stderr(&refused).contains("the fleet governs Codex CLI"));
    server.publish(&machine.sign(2, &policy("'codex'"), &[]), "default").ok();
    assert_eq!(drift(&machine), json!([]));
    assert!(!machine.path(COPILOT).exists() && !machine.path(GEMINI).exists());

    machine.succeed(&["uninstall", "--scope", "managed", "--root", "."]);
    assert_eq!(machine.read(REQUIREMENTS), THEIRS);
    assert_eq!(fs::read_dir(machine.path("/etc/codex")).unwrap().count(), 1);
}

#[test]
fn codex_sends_telemetry_only_by_choice_and_its_token_only_to_the_fleets_server() {
    let database = Database::sqlite();
    let server = Server::start(&database, &[]);
    let machine = Machine::enrolled(&server, "default");
    let host: Value = serde_json::from_str(&machine.read("/etc/hookgate/fleet/host.json")).unwrap();
    let token = host["telemetry_token"].as_str().unwrap();
    let apply = |version, options: &[&str]| {
        server.publish(&machine.sign(version, &policy("'codex'"), options), "default").ok();
        machine.sync();
        fs::read_to_string(machine.path(CODEX_CONFIG)).ok()
    };
    let chosen = ["--collector", &server.url, "--send-to-collector", "tool-input"];
    let config = apply(1, &chosen).unwrap();
    assert!(config.contains(&format!("\"Bearer {token}\"")) && config.contains("max_bytes = 0"), "{config}");
    assert_eq!(apply(2, &chosen[..2]), None);
    assert_eq!(apply(3, &["--collector", "https://collector.invalid", "--send-to-collector", "tool-input"]), None);
    machine.write(CODEX_CONFIG, "otel.exporter = 'none'");
    assert_eq!(apply(4, &chosen).unwrap(), "otel.exporter = 'none'");
}

#[test]
fn a_machine_that_leaves_keeps_the_policy_for_an_agent_that_an_administrator_installed() {
    let database = Database::sqlite();
    let (server, machine) = (Server::start(&database, &[]), Machine::new());
    machine.succeed(&[
        "install",
        "--agent",
        "gemini",
        "--scope",
        "managed",
        "--root",
        ".",
        "--bin",
        "/usr/local/bin/hookgate",
    ]);
    machine.write("token", &server.issue(&json!({ "role": "enroll", "name": "test" })));
    server.publish(&machine.sign(1, &policy(""), &[]), "default").ok();
    assert!(machine.enroll(&server.url, &[]).status.success() && machine.sync().0);
    machine.succeed(&["uninstall", "--scope", "managed", "--root", "."]);
    assert!(machine.path(GEMINI).exists() && machine.policy().contains("[fleet]"));
}

#[test]
fn an_unknown_agent_is_not_signed() {
    let machine = Machine::new();
    machine.write("acme.toml", &policy("'codx'"));
    let refused = machine.run(&["policy", "sign", "acme.toml", "--version", "1"]);
    assert!(!refused.status.success() && stderr(&refused).contains("names \"codx\""));
}
