//! `[output]` where a user's policy lies below a managed one.

use std::fs;

use hookgate_ledger::Sealing;
use hookgate_policy::{Locations, Policy};
use serde_json::json;

use crate::store::{after, governed, original};
use crate::{HIDDEN, fake_token};

fn layered(managed: &str, user: &str) -> Policy {
    let folder = tempfile::tempdir().unwrap();
    let (named, below) = (folder.path().join("managed.toml"), hookgate_platform::user_policy_path(folder.path()));
    fs::create_dir_all(below.parent().unwrap()).unwrap();
    fs::write(&named, format!("default = 'allow'\n[output]\n{managed}")).unwrap();
    fs::write(below, format!("[output]\n{user}")).unwrap();
    Policy::load(&Locations { named: Some(named), homes: vec![folder.path().into()], project: None }).unwrap()
}

#[test]
fn each_layer_that_asks_for_something_scans_by_its_own_settings() {
    let (token, sparing) = (&*fake_token(), "redact = true\nallow = ['ghp_.*']");
    for (managed, user, text, expected) in [
        (sparing, "", token, None),
        (sparing, "redact = true", token, Some(HIDDEN)),
        ("redact = true", sparing, token, Some(HIDDEN)),
        ("redact = true", "personal_data = true", "jo.bloggs@acme-mail.com", Some("<REDACTED:personal-data>")),
        ("redact = true", "patterns = [{ name = 'own', regex = 'acme-[0-9]{6}' }]", "acme-123456", Some(HIDDEN)),
    ] {
        let (outcome, _) = governed(&layered(managed, user), after("mcp__a__b", text), None);
        assert_eq!(outcome.answer.tool_output, expected.map(|text| json!(text)), "{user}");
    }
}

#[test]
fn originals_are_sealed_to_the_base_layers_key() {
    let key = format!("age1{}", "q".repeat(58));
    let policy = layered(&format!("recipient = '{key}'"), "redact = true");
    assert_eq!(governed(&policy, after("Bash", fake_token()), None).1, [original(fake_token(), Sealing::To(&key))]);
}
