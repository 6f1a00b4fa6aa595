//! The options of `policy sign`, kept in the policy file.

use hookgate_fleet::{Bundle, Manifest};
use jiff::SignedDuration;

use crate::machine::{Machine, stderr, succeeded};

const POLICY: &str = "# Ours.\ndefault = \"allow\"\n";

fn sign(machine: &Machine, file: &str, options: &str) -> Manifest {
    let command = format!("policy sign {file} --version 1 {options}");
    Bundle::open(&machine.succeed(&command.split_whitespace().collect::<Vec<_>>())).unwrap().manifest
}

#[test]
fn signing_again_without_options_loses_none() {
    let machine = Machine::new();
    machine.write("policies/acme.toml", POLICY);
    machine.write("policies/hooks.json", r#"{"statusLine": {"type": "command", "command": "/opt/status"}}"#);
    let options = "--collector https://gate.example --headers-helper /opt/headers --send-to-collector prompts,tool-input \
        --expires-in 30d --bin /opt/hookgate --macos-bin /opt/mac --windows-bin D:\\hookgate.exe --backstop none \
        --client-version 2.1.300 --approved policies/hooks.json";
    let (first, second) = (sign(&machine, "policies/acme.toml", options), sign(&machine, "policies/acme.toml", ""));
    assert_eq!(second.settings, first.settings);
    assert_eq!(second.settings["linux"]["env"]["OTEL_EXPORTER_OTLP_ENDPOINT"], "https://gate.example");
    assert_eq!(second.expires.duration_since(second.signed), SignedDuration::from_hours(30 * 24));
    // An older host does not know the table.
    assert_eq!(second.policy, POLICY);
    let saved = machine.read("policies/acme.toml");
    assert!(saved.starts_with(POLICY) && saved.contains("approved = \"hooks.json\""), "{saved}");

    machine.write("canary.toml", "include = ['policies/acme.toml']\n");
    assert_eq!(sign(&machine, "canary.toml", "").settings, first.settings);
}

#[test]
fn an_option_outranks_the_file_and_changes_only_its_own_line() {
    let machine = Machine::new();
    let text = |url| format!("\u{feff}[signing]\r\ncollector = \"{url}\" # ours\r\n\r\n[audit]\r\n");
    machine.write("p.toml", &text("https://old.example"));
    let manifest = sign(&machine, "p.toml", "--collector https://new.example");
    assert_eq!(manifest.settings["linux"]["env"]["OTEL_EXPORTER_OTLP_ENDPOINT"], "https://new.example");
    assert_eq!(machine.read("p.toml"), text("https://new.example"));
}

#[test]
fn a_wrong_option_is_named_and_never_saved() {
    let machine = Machine::new();
    let run = |more: &[&str]| machine.run(&[&["policy", "sign", "p.toml", "--version", "1"], more].concat());
    for (line, cause) in [
        ("colector = 'https://a.example'", "colector"),
        ("backstop = 'some'", "`backstop` under [signing]"),
        ("expires_in = 'soon'", "\"soon\""),
        ("send_to_collector = ['prompts']", "need a `collector`"),
    ] {
        machine.write("p.toml", &format!("[signing]\n{line}\n"));
        let output = run(&[]);
        assert!(!output.status.success() && stderr(&output).contains(cause), "{}", stderr(&output));
    }
    machine.write("p.toml", POLICY);
    assert!(!run(&["--collector", "http://plain.example"]).status.success());
    assert_eq!(machine.read("p.toml"), POLICY);
    let output = run(&[]);
    assert!(stderr(&output).contains("without --collector"));
    succeeded(output);
}
