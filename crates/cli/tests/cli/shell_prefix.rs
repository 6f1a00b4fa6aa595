//! The shell-prefix wrapper, called as the client calls it.
#![cfg(unix)]

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use serde_json::{Value, json};

use crate::hook::records;
use crate::output::{REDACT, policy, restored, secret, test_log};
use crate::scratch::Scratch;

const AGENT: &str = "claude-code_2-1-358_agent";

fn wrapper(scratch: &Scratch, output: &str, command: &str) -> Command {
    let script = format!("true && eval '{command}' && pwd -P >| {}", scratch.path("claude-1-cwd").display());
    let mut wrapper = Command::new(env!("CARGO_BIN_EXE_hookgate"));
    wrapper.env_clear().env("HOME", scratch.path("home")).env("PATH", "/usr/bin:/bin").env("SHELL", "/bin/sh");
    wrapper.env("AI_AGENT", AGENT).env("VALUE", secret()).current_dir(scratch.path("home/app"));
    wrapper.args(["shell-prefix", "--policy", &policy(scratch, output), "--state-dir"]).arg(scratch.path("state"));
    wrapper.arg("--").arg(script);
    wrapper
}

/// Runs with both outputs appended to one file, as the client has them.
fn into_file(scratch: &Scratch, wrapper: &mut Command) -> (Option<i32>, String) {
    let file = File::options().append(true).create(true).open(scratch.path("out")).unwrap();
    let status = wrapper.stdout(file.try_clone().unwrap()).stderr(file).status().unwrap();
    (status.code(), fs::read_to_string(scratch.path("out")).unwrap())
}

fn without_note(text: &str) -> &str {
    let (note, rest) = text.split_once('\n').unwrap();
    assert!(note.starts_with("[hookgate changed this output ("), "{text}");
    rest
}

#[test]
fn a_failing_command_is_redacted_in_order_and_keeps_its_exit_code() {
    let scratch = Scratch::new();
    let (code, text) = into_file(&scratch, &mut wrapper(&scratch, REDACT, "echo a; echo $VALUE >&2; printf b; exit 3"));
    assert_eq!((code, without_note(&text)), (Some(3), "a\n<REDACTED:token>\nb"));
    let [record] = records(&scratch).try_into().unwrap();
    assert_eq!(restored(&scratch, &record), format!("a\n{}\nb", secret()).as_bytes());
}

#[test]
fn stdin_separate_outputs_odd_bytes_and_the_directory_are_kept() {
    let scratch = Scratch::new();
    let input = File::open(scratch.write("in", b"\xff\0in")).unwrap();
    let output = wrapper(&scratch, REDACT, "cat; echo e >&2; cd /").stdin(input).output().unwrap();
    assert_eq!((output.status.code(), &*output.stdout, &*output.stderr), (Some(0), &b"\xff\0in"[..], &b"e\n"[..]));
    assert_eq!(fs::read_to_string(scratch.path("claude-1-cwd")).unwrap(), "/\n");
}

#[test]
fn a_secret_that_arrives_in_pieces_is_redacted() {
    let scratch = Scratch::new();
    let command = "echo a; printf ghp_; sleep 0.7; echo ${VALUE#ghp_}";
    let (_, text) = into_file(&scratch, &mut wrapper(&scratch, REDACT, command));
    assert!(text.ends_with("\n<REDACTED:token>\n") && !text.contains("ghp_"), "{text}");
}

#[test]
fn a_signal_reaches_the_command_and_one_that_ends_it_ends_the_wrapper() {
    let scratch = Scratch::new();
    assert_eq!(wrapper(&scratch, REDACT, "kill -TERM $$").status().unwrap().signal(), Some(15));
    let command = "trap \"exit 7\" TERM; echo ready; for i in $(seq 300); do sleep 0.1; done";
    let mut running = wrapper(&scratch, REDACT, command).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(running.stdout.take().unwrap()).lines();
    assert_eq!(lines.next().unwrap().unwrap(), "ready");
    Command::new("sh").args(["-c", &format!("kill -TERM {}", running.id())]).status().unwrap();
    assert_eq!(running.wait().unwrap().code(), Some(7));
}

#[test]
fn a_background_child_is_not_waited_for_and_is_still_redacted() {
    let scratch = Scratch::new();
    let command = "(for i in $(seq 300); do test -e go && break; sleep 0.1; done; echo late $VALUE) & echo now";
    assert_eq!(into_file(&scratch, &mut wrapper(&scratch, REDACT, command)), (Some(0), "now\n".to_owned()));
    scratch.write("home/app/go", "");
    let has_arrived = |_| {
        sleep(Duration::from_millis(100));
        fs::read_to_string(scratch.path("out")).unwrap().ends_with("late <REDACTED:token>\n")
    };
    assert!((0..300).any(has_arrived));
}

#[test]
fn a_slow_failure_is_compacted_whole() {
    let scratch = Scratch::new();
    scratch.write("home/app/make", format!("cat <<E\n{}E\nsleep 0.7\nexit 1\n", test_log(2000)));
    let (code, text) = into_file(&scratch, &mut wrapper(&scratch, "redact = true\ncompact = true", ". ./make"));
    let (kept, path) = without_note(&text).split_once("full_output_path: ").unwrap();
    assert!(
        code == Some(1) && kept.len() < 1000 && kept.contains("refused <REDACTED:token>\n===== 1 failed"),
        "{text}"
    );
    assert_eq!(fs::read_to_string(path.trim_end()).unwrap(), test_log(2000).replace(&secret(), "<REDACTED:token>"));
}

#[test]
fn output_that_cannot_be_recorded_is_withheld() {
    let scratch = Scratch::new();
    scratch.write("state", "a file");
    let (code, text) = into_file(&scratch, &mut wrapper(&scratch, REDACT, "echo $VALUE; exit 3"));
    assert!(code == Some(3) && text.starts_with(hookgate_gate::WITHHELD) && !text.contains(&secret()), "{text}");
}

#[test]
fn what_is_no_bash_call_or_needs_nothing_is_handed_over() {
    let scratch = Scratch::new();
    for (output, agent) in [(REDACT, "claude-code_2-1-358_harness"), ("", AGENT)] {
        let mut command = wrapper(&scratch, output, "echo $$ $VALUE");
        let running = command.env("AI_AGENT", agent).stdout(Stdio::piped()).spawn().unwrap();
        let expected = format!("{} {}\n", running.id(), secret());
        assert_eq!(running.wait_with_output().unwrap().stdout, expected.as_bytes());
    }
}

#[test]
fn install_sets_it_up_only_when_needed_and_keeps_the_users_prefix() {
    let scratch = Scratch::new();
    let own = scratch.write("it's own", "#!/bin/sh\necho own\nexec sh -c \"$1\"\n");
    fs::set_permissions(&own, fs::Permissions::from_mode(0o755)).unwrap();
    let before = json!({ "env": { "CLAUDE_CODE_SHELL_PREFIX": own } });
    let file = scratch.write("home/.claude/settings.json", before.to_string());
    let settings = || serde_json::from_slice::<Value>(&fs::read(&file).unwrap()).unwrap();
    let install = |output| {
        let mut command = scratch.hookgate();
        command.args(["install", "--policy", &policy(&scratch, output), "--state-dir"]).arg(scratch.path("state"));
        command.assert().success();
        settings()["env"]["CLAUDE_CODE_SHELL_PREFIX"].as_str().unwrap().to_owned()
    };
    assert_eq!(install(""), own.to_str().unwrap());
    let script = install(REDACT);
    assert_eq!(install(REDACT), script);
    let mut call = Command::new(&script);
    call.env("HOME", scratch.path("home")).env("AI_AGENT", AGENT).arg(format!("echo {} # -cwd", secret()));
    assert_eq!(without_note(&into_file(&scratch, &mut call).1), "own\n<REDACTED:token>\n");
    scratch.hookgate().arg("uninstall").assert().success();
    assert_eq!((settings(), fs::exists(script).unwrap()), (before, false));
}
