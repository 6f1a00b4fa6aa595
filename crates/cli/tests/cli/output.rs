//! Output governance, as the hook process answers.

use std::fs;

use hookgate_ledger::{Digest, Ledger};
use serde_json::{Value, json};

use crate::hook::{Answered, hook, records};
use crate::scratch::Scratch;

pub const REDACT: &str = "redact = true";
const TOKEN: &str = "<REDACTED:token>";

pub fn secret() -> String {
    format!("ghp_{}", "Zx81Qw3rTy7U".repeat(3))
}

/// A failing pytest run with this many passing tests.
pub fn test_log(passing: usize) -> String {
    let passed: String = (0..passing).map(|n| format!("tests/test_shop.py::test_case_{n} PASSED [ 50%]\n")).collect();
    format!(
        "===== test session starts =====\n{passed}tests/test_shop.py::test_pay FAILED [100%]\n\
         E   AssertionError: refused {}\n===== 1 failed, {passing} passed in 1.00s =====\n",
        secret()
    )
}

pub fn policy(scratch: &Scratch, output: &str) -> String {
    let file = scratch.write("policy.toml", format!("default = 'allow'\n[output]\n{output}\n"));
    file.to_str().unwrap().to_owned()
}

pub fn restored(scratch: &Scratch, record: &Value) -> Vec<u8> {
    Ledger::new(scratch.path("state")).restore(record["id"].as_str().unwrap().parse().unwrap(), None).unwrap()
}

fn send(scratch: &Scratch, output: &str, event: &str, mut payload: Value) -> Answered {
    payload["hook_event_name"] = event.into();
    payload["cwd"] = json!(scratch.path("home/app"));
    hook(scratch, &[event, "--policy", &policy(scratch, output)], payload.to_string())
}

fn after(scratch: &Scratch, output: &str, tool: &str, result: Value) -> Answered {
    let input = json!({ "command": "make test" });
    send(scratch, output, "PostToolUse", json!({ "tool_name": tool, "tool_input": input, "tool_response": result }))
}

fn shown(answered: &Answered) -> &Value {
    &answered.json["hookSpecificOutput"]["updatedToolOutput"]
}

fn bash(stdout: &str) -> Value {
    json!({ "stdout": stdout, "stderr": "", "interrupted": false })
}

#[test]
fn without_opting_in_nothing_changes() {
    assert_eq!(after(&Scratch::new(), "", "Bash", bash(&test_log(200))).json, json!({}));
}

#[test]
fn clean_output_and_other_tools_get_no_replacement() {
    let scratch = Scratch::new();
    assert_eq!(after(&scratch, "redact = true\ncompact = true", "Bash", bash("fine\n")).json, json!({}));
    assert_eq!(shown(&after(&scratch, "redact = ['Read']", "Bash", bash(&secret()))), &Value::Null);
    let file = json!({ "type": "text", "file": { "content": test_log(200).replace(&secret(), "") } });
    assert_eq!(after(&scratch, "compact = true\nnormalize = true", "Read", file).json, json!({}));
}

#[test]
fn each_result_is_redacted_in_its_own_shape() {
    type Shape = fn(&str) -> Value;
    let shapes: [(&str, Shape); 7] = [
        ("Bash", |text| json!({ "stdout": text, "stderr": text, "interrupted": false, "isImage": false })),
        ("Read", |text| json!({ "type": "text", "file": { "filePath": "/a", "content": text, "numLines": 1 } })),
        ("Grep", |text| json!({ "mode": "content", "numFiles": 1, "filenames": [], "content": text })),
        ("Edit", |text| json!({ "originalFile": text, "structuredPatch": [{ "lines": ["+a", text] }] })),
        ("mcp__a__b", |text| json!([{ "type": "text", "text": text }, { "type": "image", "data": "AAAA" }])),
        ("mcp__a__b", |text| json!(text)),
        ("ToolOfTomorrow", |text| json!({ "items": [{ "body": text, "size": 3 }] })),
    ];
    let scratch = Scratch::new();
    for (tool, shape) in shapes {
        let answered = after(&scratch, REDACT, tool, shape(&format!("a.rs:1: error {}", secret())));
        assert_eq!(shown(&answered), &shape(&format!("a.rs:1: error {TOKEN}")));
    }
}

#[test]
fn structure_gives_a_secret_away_too() {
    let line = "Zx81Qw3rTy7U+/Ab".repeat(4);
    let armour = |word| format!("-----{word} PRIVATE KEY-----\n");
    let result = |password, line: &str, key: &str| {
        let lines = [armour("BEGIN"), format!("{line}\n"), armour("END")];
        json!({ "password": password, "env": [{ "name": "DB_PASSWORD", "value": password }], "source": lines, key: 1 })
    };
    let answered = after(&Scratch::new(), REDACT, "mcp__a__b", result("hunter2", &line, &secret()));
    assert_eq!(shown(&answered), &result("<REDACTED:password>", "<REDACTED:private-key>", "<REDACTED:token> 1"));
}

#[test]
fn a_failure_is_answered_in_the_shape_that_keeps_it_a_failure() {
    let answered = after(&Scratch::new(), REDACT, "Bash", json!(format!("Error: Exit code 3\n{}", secret())));
    assert_eq!(shown(&answered), &bash(&format!("Error: Exit code 3\n{TOKEN}")));
}

#[test]
fn a_change_is_recorded_and_its_original_is_sealed_and_restorable() {
    let (scratch, original) = (Scratch::new(), format!("é {}\r\n", secret()));
    let answered = after(&scratch, REDACT, "Bash", bash(&original));
    let [record] = records(&scratch).try_into().unwrap();
    let (id, redacted) = (record["id"].as_str().unwrap(), format!("é {TOKEN}\r\n"));
    let expected = json!({
        "transforms": [{ "kind": "redact", "rule": "github-personal-token", "reason": "token", "count": 1 }],
        "bytes_before": original.len(), "bytes_after": redacted.len(),
        "sha256_after": Digest::of(redacted.as_bytes()),
        "original": format!("originals/{id}.age"), "guard_dropped": false,
    });
    assert_eq!(record["output"], expected);
    assert_eq!(record["content"]["secret_sha256_before"], json!(Digest::of(original.as_bytes())));
    let policy = &record["policy_hash"].as_str().unwrap();
    let note = format!(
        "hookgate changed this output (values redacted: 1) under the managed policy {policy:.12}; audit record {id}."
    );
    assert_eq!(answered.json["hookSpecificOutput"]["additionalContext"], note);
    let stored = fs::read(scratch.path(&format!("state/originals/{id}.age"))).unwrap();
    assert!(!String::from_utf8_lossy(&stored).contains(&secret()) && !record.to_string().contains(&secret()));
    assert_eq!(restored(&scratch, &record), original.as_bytes());
}

#[test]
fn an_original_with_a_secret_is_sealed_even_when_only_compaction_is_on() {
    let scratch = Scratch::new();
    after(&scratch, "compact = true", "Bash", bash(&test_log(200)));
    assert!(records(&scratch)[0]["output"]["original"].as_str().unwrap().ends_with(".age"));
}

#[test]
fn a_large_output_is_compacted_from_the_whole_and_the_clients_copy_is_redacted() {
    let (scratch, log) = (Scratch::new(), test_log(2000));
    let file = scratch.write("session/tool-results/a.txt", &log);
    let mut result = bash(log.get(..30_000).unwrap());
    (result["persistedOutputPath"], result["persistedOutputSize"]) = (json!(file), json!(log.len()));
    let answered = after(&scratch, "redact = true\ncompact = true", "Bash", result);
    let stdout = shown(&answered)["stdout"].as_str().unwrap();
    let ending =
        format!("refused {TOKEN}\n===== 1 failed, 2000 passed in 1.00s =====\nfull_output_path: {}\n", file.display());
    assert!(stdout.len() < 1000 && stdout.ends_with(&ending), "{stdout}");
    assert_eq!(shown(&answered), &bash(stdout));
    assert_eq!(fs::read_to_string(file).unwrap(), log.replace(&secret(), TOKEN));
    assert_eq!(restored(&scratch, &records(&scratch)[0]), log.as_bytes());
}

#[test]
fn a_lower_layer_can_add_patterns_but_not_turn_off_or_allow() {
    let scratch = Scratch::new();
    let lower = "[output]\nredact = false\nallow = ['ghp_.*']\npatterns = [{ name = 'acme', regex = 'acme_[0-9]+' }]";
    scratch.write("home/.config/hookgate/policy.toml", lower);
    let answered = after(&scratch, REDACT, "Bash", bash(&format!("{} acme_12", secret())));
    assert_eq!(shown(&answered), &bash(&format!("{TOKEN} {TOKEN}")));
}

#[test]
fn a_layers_own_allow_list_spares_a_value() {
    assert_eq!(after(&Scratch::new(), "redact = true\nallow = ['ghp_Zx.*']", "Bash", bash(&secret())).json, json!({}));
}

#[test]
fn every_fault_withholds_the_output_if_redaction_is_on_and_only_then() {
    for (path, content) in [("state", "a file"), ("state/ledger", "a file"), ("state/originals", "a file")] {
        let scratch = Scratch::new();
        scratch.write(path, content);
        let answered = after(&scratch, REDACT, "Bash", bash(&secret()));
        assert_eq!((shown(&answered), &answered.json["decision"]), (&bash(hookgate_gate::WITHHELD), &json!("block")));
        assert_eq!(shown(&after(&scratch, "", "Bash", bash(&secret()))), &Value::Null, "{path}");
    }
    let scratch = Scratch::new();
    let unreadable = hook(&scratch, &["PostToolUse", "--policy", &policy(&scratch, REDACT)], "{\"tool_na");
    assert_eq!(shown(&unreadable), &bash(hookgate_gate::WITHHELD));
}

#[test]
fn a_ledger_that_stays_locked_withholds_the_output() {
    let scratch = Scratch::new();
    after(&scratch, REDACT, "Bash", bash("fine"));
    let files =
        fs::read_dir(scratch.path("state/ledger")).unwrap().map(|file| fs::File::open(file.unwrap().path()).unwrap());
    let locks: Vec<_> = files.inspect(|file| file.lock().unwrap()).collect();
    assert_eq!(shown(&after(&scratch, REDACT, "Bash", bash(&secret()))), &bash(hookgate_gate::WITHHELD));
    drop(locks);
}

#[cfg(unix)]
#[test]
fn the_deadline_withholds_the_output() {
    let scratch = Scratch::new();
    // Sealing the original waits for ever on a key that is a pipe.
    fs::create_dir_all(scratch.path("state/keys")).unwrap();
    nix::unistd::mkfifo(&scratch.path("state/keys/identity.txt"), nix::sys::stat::Mode::S_IRWXU).unwrap();
    let answered = after(&scratch, REDACT, "Bash", bash(&secret()));
    assert_eq!((shown(&answered), &answered.json["decision"]), (&bash(hookgate_gate::WITHHELD), &json!("block")));
    assert_eq!(records(&scratch)[0]["fault"], "deadline");
}

#[test]
fn a_placeholder_is_not_saved_in_place_of_a_value() {
    let scratch = Scratch::new();
    scratch.write("home/app/real.env", format!("A={}\n", secret()));
    scratch.write("home/app/manual.md", format!("It becomes {TOKEN}\n"));
    let is_denied = |output, tool: &str, input: Value| {
        send(&scratch, output, "PreToolUse", json!({ "tool_name": tool, "tool_input": input })).decision()
            == Some("deny")
    };
    let write = |file: &str, content: String| json!({ "file_path": file, "content": content });
    let service = || write("config/service.json", "{\"port\": 8081, \"apiKey\": \"<REDACTED:api-key>\"}\n".to_owned());
    assert!(is_denied(REDACT, "Write", service()));
    assert!(is_denied(REDACT, "Write", write("real.env", format!("A={TOKEN}\nB=1\n"))));
    assert!(is_denied(REDACT, "Edit", json!({ "file_path": "real.env", "old_string": "A=", "new_string": TOKEN })));
    assert!(is_denied(REDACT, "NotebookEdit", json!({ "notebook_path": "a.ipynb", "new_source": TOKEN })));
    assert!(!is_denied("", "Write", service()));
    assert!(!is_denied(REDACT, "Write", write("manual.md", format!("A token becomes {TOKEN}\n"))));
    assert!(!is_denied(REDACT, "Write", write("new.md", format!("A token becomes `{TOKEN}`.\n"))));
}

#[test]
fn a_secret_that_is_still_in_a_result_stops_the_turn() {
    let scratch = Scratch::new();
    let batch = |output, command: &str, result: &str| {
        let call = json!({ "tool_name": "Bash", "tool_input": { "command": command }, "tool_response": result });
        send(&scratch, output, "PostToolBatch", json!({ "tool_calls": [call] })).json
    };
    let stopped = batch(REDACT, "make", &secret());
    assert_eq!(stopped["decision"], "block");
    assert!(stopped["reason"].as_str().unwrap().contains("/rewind") && !stopped.to_string().contains(&secret()));
    assert_eq!(batch(REDACT, "make", TOKEN), json!({}));
    assert_eq!(batch(REDACT, &format!("echo {}", secret()), &secret()), json!({}));
}

#[test]
fn a_large_structured_result_is_redacted_and_judged_as_a_small_one_is() {
    let result = |password: &str| {
        let mut rows: Vec<_> = (0..3000).map(|id| json!({ "id": id, "name": format!("row \"{id}\"") })).collect();
        rows[2000] = json!({ "name": "DB_PASSWORD", "value": password });
        json!({ "structuredContent": { "rows": rows, "next": null }, "padding": " ".repeat(200_000) })
    };
    let scratch = Scratch::new();
    let rule = "[[rule]]\nid = 'row'\nreason = 'A row.'\ncontext = 'Seen.'\nevents = ['PostToolUse']\n\
        field = { 'tool_response.structuredContent.rows.name' = 'DB_PASSWORD' }";
    let answered = after(&scratch, &format!("{REDACT}\n{rule}"), "mcp__a__b", result("Summer2031!x"));
    assert!(shown(&answered) == &result("<REDACTED:password>"));
    assert!(answered.json["hookSpecificOutput"]["additionalContext"].as_str().unwrap().contains("Seen."));
    assert!(restored(&scratch, &records(&scratch)[0]) == result("Summer2031!x").to_string().as_bytes());
}
