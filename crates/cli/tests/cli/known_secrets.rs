//! What redaction does with what is on the machine: its own secrets, the model's own values, and tracked test passwords.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::hook::{Answered, records};
use crate::leaks::git;
use crate::output::secret;
use crate::scratch::Scratch;

const PASSWORD: &str = "Summer2031!x";
const IN_BASE64: &str = "U3VtbWVyMjAzMSF4";
const HIDDEN: &str = "<REDACTED:password>";
const POLICY: &str = "include = ['standard']\n\
    [[rule]]\nid = 'live'\nverdict = 'deny'\nreason = 'No.'\npath = { glob = '**/live.ini', access = 'read' }\n\
    [output]\nredact = true\n";

fn send(scratch: &Scratch, variables: &[(&str, &str)], mut event: Value) -> Answered {
    event["cwd"] = json!(scratch.path("home/app"));
    event["transcript_path"] = json!(scratch.path("session.jsonl"));
    let mut hook = scratch.hookgate();
    hook.args(["hook", "--state-dir"]).arg(scratch.path("state")).envs(variables.iter().copied());
    hook.arg("--policy").arg(scratch.write("policy.toml", POLICY));
    let answered = Answered::from(hook.write_stdin(event.to_string()).output().unwrap());
    assert_eq!(answered.stderr, "");
    answered
}

/// What the model is shown, after checking that this does not end the turn.
fn shown_with(scratch: &Scratch, variables: &[(&str, &str)], command: &str, output: &str) -> String {
    let mut call =
        json!({ "tool_name": "Bash", "tool_input": { "command": command }, "tool_response": { "stdout": output } });
    call["hook_event_name"] = "PostToolUse".into();
    let answered = send(scratch, variables, call.clone());
    let shown = answered.json["hookSpecificOutput"]["updatedToolOutput"]["stdout"].as_str().unwrap_or(output);
    call["tool_response"] = shown.into();
    let batch = send(scratch, variables, json!({ "hook_event_name": "PostToolBatch", "tool_calls": [call] }));
    assert_eq!(batch.json, json!({}), "{shown}");
    shown.to_owned()
}

fn shown(scratch: &Scratch, command: &str, output: &str) -> String {
    shown_with(scratch, &[], command, output)
}

fn all_files(folder: &std::path::Path) -> String {
    let text_of = |path: std::path::PathBuf| match fs::read(&path) {
        Ok(bytes) => String::from_utf8_lossy(&bytes).into_owned(),
        Err(_) => all_files(&path),
    };
    fs::read_dir(folder).unwrap().map(|entry| text_of(entry.unwrap().path())).collect()
}

#[test]
fn a_value_from_a_protected_file_is_redacted_with_no_name_and_is_not_kept() {
    let output = format!("login failed for {PASSWORD} ({IN_BASE64})");
    for file in ["home/app/.env", "home/app/a/b/c/.env.production", "home/app/etc/live.ini", "home/.aws/credentials"] {
        let scratch = Scratch::new();
        scratch.write("home/app/etc/other.ini", format!("password = {PASSWORD}\n"));
        assert_eq!(shown(&scratch, "make", &output), output);
        scratch.write(file, format!("password = {PASSWORD}\n"));
        assert_eq!(shown(&scratch, "make", &output), format!("login failed for {HIDDEN} ({HIDDEN})"), "{file}");
        assert_eq!(records(&scratch)[2]["output"]["transforms"][0]["rule"], "protected-file-value");
        assert!(!all_files(&scratch.path("state")).contains(PASSWORD));
    }
}

#[test]
fn a_value_from_a_secret_variable_is_redacted() {
    let shown = |name| shown_with(&Scratch::new(), &[(name, PASSWORD)], "make", IN_BASE64);
    assert_eq!([shown("DB_PASSWORD"), shown("RELEASE")], [HIDDEN, IN_BASE64]);
}

#[test]
fn the_list_of_protected_files_is_kept_until_a_folder_changes() {
    let scratch = Scratch::new();
    scratch.write("home/app/api/.env", "DB_PASSWORD=Autumn2030!y\n");
    for folder in ["home/app", "home/app/api"] {
        File::open(scratch.path(folder)).unwrap().set_modified(SystemTime::now() - Duration::from_secs(60)).unwrap();
    }
    assert_eq!(shown(&scratch, "make", "Autumn2030!y"), HIDDEN);
    assert!(all_files(&scratch.path("state/protected-files")).contains("api/.env"));
    scratch.write("home/app/api/.env", "DB_PASSWORD=Spring2032!z\n");
    assert_eq!(shown(&scratch, "make", "Spring2032!z"), HIDDEN);
    scratch.write("home/app/api/.env.local", format!("DB_PASSWORD={PASSWORD}\n"));
    assert_eq!(shown(&scratch, "make", PASSWORD), HIDDEN);
}

#[test]
fn what_the_model_wrote_itself_is_left() {
    let (scratch, line) = (Scratch::new(), format!("password: {PASSWORD}\n"));
    let both = format!("{line}{}", secret());
    assert_eq!(shown(&scratch, &format!("echo '{line}'"), &both), format!("{line}<REDACTED:token>"));
    let entry = |author| json!({ "type": author, "message": { "content": [{ "input": { "content": both } }] } });
    scratch.write("session.jsonl", entry("user").to_string());
    assert_eq!(shown(&scratch, "cat a.yml", &both), format!("password: {HIDDEN}\n<REDACTED:token>"));
    scratch.write("session.jsonl", entry("assistant").to_string());
    assert_eq!(shown(&scratch, "cat a.yml", &both), both);
}

#[test]
fn a_short_value_that_the_model_wrote_by_chance_is_still_redacted() {
    assert_eq!(shown(&Scratch::new(), "ls k9x2", "DB_PASSWORD=k9x2"), format!("DB_PASSWORD={HIDDEN}"));
}

#[test]
fn only_a_plain_test_password_in_a_tracked_file_is_left() {
    let scratch = Scratch::new();
    let files = [
        ("tests/login.py", PASSWORD, true),
        ("src/LoginTest.java", "Autumn2030!y", true),
        ("src/setup.py", "testuser2024", true),
        ("config/production.yml", "Spring2032!z", false),
        ("tests/generated.py", "Qw3rTy7UZx81Lk5mNb2V", false),
        ("tests/live.ini", "Winter2029!w", false),
    ];
    let line = |password| format!("password = \"{password}\"\n");
    let is_left = |file: &str, password| shown(&scratch, &format!("cat {file}"), &line(password)) == line(password);
    git(&scratch, "init");
    for (file, password, _) in files {
        scratch.write(&format!("home/app/{file}"), line(password));
        assert!(!is_left(file, password), "{file}");
    }
    git(&scratch, "add .");
    for (file, password, expected) in files {
        assert_eq!(is_left(file, password), expected, "{file}");
    }
    let found = format!("tests/login.py:1:{}", line(PASSWORD));
    assert_eq!(shown(&scratch, "grep -rn password", &found), found);
}
