use hookgate_settings::{Document, Plan, Receipt, Settings, merge, unmerge};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::{object, plan};

fn managed() -> Settings {
    Plan { native_denies: vec!["Bash(mkfs *)".to_owned(), "Edit(//etc/x)".to_owned()], ..plan() }
        .render()
        .unwrap()
        .settings
}

fn edit<T>(text: &str, change: impl FnOnce(&mut Settings) -> T) -> (String, T) {
    let document = Document::parse(text.as_bytes()).unwrap();
    let mut settings = document.settings().clone();
    let outcome = change(&mut settings);
    let rewritten = String::from_utf8(document.rewritten(&settings)).unwrap();
    assert_eq!(*Document::parse(rewritten.as_bytes()).unwrap().settings(), settings);
    (rewritten, outcome)
}

fn there_and_back(text: &str) -> String {
    let (installed, receipt) = edit(text, |settings| merge(settings, &managed()).unwrap());
    let stored: Receipt = serde_json::from_str(&serde_json::to_string(&receipt).unwrap()).unwrap();
    edit(&installed, |settings| unmerge(settings, &stored)).0
}

#[test]
fn merging_and_unmerging_gives_back_every_byte() {
    for text in [
        "{}",
        "{\"z\":1,\"a\":[1, 2]}",
        "\u{feff}{\r\n\t\"model\": \"\\u00e9 \\ud83d\",\r\n\t\"big\": 123456789012345678901234567890.10\r\n}\r\n",
        "{\n    \"hooks\": {},\n\n    \"permissions\" : { \"deny\": [\"Edit(//etc/x)\"] }\n}\n",
        r#"{ "allowManagedHooksOnly": false, "requiredMinimumVersion": "2.0.0", "hooks": null }"#,
        r#"{ "hooks": { "Stop": [], "PreToolUse": [ {"hooks":[{"type":"command","command":"x"}]} ] } }"#,
        r#"{ "model": "a", "model": "b" }"#,
    ] {
        assert_eq!(there_and_back(text), text);
    }
}

#[test]
fn additions_take_the_style_of_the_file() {
    let add = |text| edit(text, |settings| merge(settings, &object(json!({ "b": { "c": [1] } }))).unwrap()).0;
    assert_eq!(
        add("{\r\n\t\"z\": 0\r\n}"),
        "{\r\n\t\"z\": 0,\r\n\t\"b\": {\r\n\t\t\"c\": [\r\n\t\t\t1\r\n\t\t]\r\n\t}\r\n}"
    );
    assert_eq!(add(r#"{"z":0}"#), r#"{"z":0,"b":{"c":[1]}}"#);
    assert_eq!(add(" \n"), "{\n  \"b\": {\n    \"c\": [\n      1\n    ]\n  }\n}\n");
}

#[test]
fn a_file_from_windows_powershell_stays_utf16() {
    let utf16 = |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let document = Document::parse(&utf16("{\"a\":\"é\"}\r\n")).unwrap();
    assert_eq!(*document.settings(), object(json!({ "a": "é" })));
    assert_eq!(document.rewritten(&object(json!({ "a": "é", "b": 1 }))), utf16("{\"a\":\"é\",\"b\":1}\r\n"));
}

#[test]
fn a_higher_minimum_version_stays() {
    let mut settings = object(json!({ "requiredMinimumVersion": "2.10.0" }));
    merge(&mut settings, &managed()).unwrap();
    assert_eq!(settings["requiredMinimumVersion"], "2.10.0");
}

#[test]
fn what_someone_changed_since_is_left_alone() {
    let mut settings = Settings::new();
    let receipt = merge(&mut settings, &managed()).unwrap();
    let theirs = json!({ "type": "command", "command": "/opt/theirs" });
    settings["requiredMinimumVersion"] = "3.0.0".into();
    settings["permissions"]["deny"].as_array_mut().unwrap().push("WebSearch".into());
    settings["hooks"]["Stop"][0]["hooks"].as_array_mut().unwrap().push(theirs.clone());
    settings["hooks"]["Setup"][0]["hooks"][0]["timeout"] = 99.into();
    unmerge(&mut settings, &receipt);
    assert_eq!(
        Value::Object(settings),
        json!({
            "requiredMinimumVersion": "3.0.0",
            "permissions": { "deny": ["WebSearch"] },
            "hooks": { "Stop": [{ "matcher": "", "hooks": [theirs] }] },
        })
    );
}

#[test]
fn without_a_receipt_only_hookgates_own_hooks_go() {
    let group = |command: &str| json!({ "hooks": [{ "type": "command", "command": command }] });
    let foreign = [group("/opt/other hook Stop"), group("hookgate audit verify"), group("echo hookgate hook")];
    let all = [&foreign[..], &[group("'/my tools/hookgate' hook")]].concat();
    let mut settings = object(json!({ "hooks": { "Stop": all } }));
    unmerge(&mut settings, &Receipt::default());
    assert_eq!(Value::Object(settings), json!({ "hooks": { "Stop": foreign } }));
}

#[test]
fn a_value_of_the_wrong_kind_is_named_and_not_replaced() {
    let error = merge(&mut object(json!({ "hooks": { "Stop": {} } })), &managed()).unwrap_err();
    assert_eq!(error.to_string(), "`hooks.Stop` should be a list");
}

fn any_settings() -> impl Strategy<Value = Settings> {
    let members = |value| prop::collection::vec(("[a-c]", value), 0..4).prop_map(Settings::from_iter);
    let leaf = prop_oneof![Just(Value::Null), (0..3).prop_map(Value::from), "[,\"é}]{0,2}".prop_map(Value::from)];
    members(
        leaf.prop_recursive(3, 20, 4, move |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
                members(inner).prop_map(Value::from)
            ]
        })
        .boxed(),
    )
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 128, ..Config::default() })]

    #[test]
    fn any_edit_reads_back_as_it_was_made(old in any_settings(), new in any_settings(), pretty: bool) {
        let old = Value::Object(old);
        edit(&if pretty { format!("{old:#}") } else { old.to_string() }, |settings| *settings = new);
    }

    #[test]
    fn any_merge_can_be_undone(old in any_settings(), addition in any_settings()) {
        let mut settings = old.clone();
        if let Ok(receipt) = merge(&mut settings, &addition) {
            unmerge(&mut settings, &receipt);
            prop_assert_eq!(settings, old);
        }
    }
}
