//! The shell-prefix wrapper, called as the client calls it.
#![cfg(unix)]

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use serde_json::{Value, json};

use crate::hook::records;
use crate::output::{REDACT, policy, restored, secret, test_log};
use crate::scratch::Scratch;

const AGENT: &str = "claude-code_2-1-358_agent";

fn wrapper(scratch: &Scratch, output: &str, command: &str) -> Command {
    wrapper_saving_to(scratch, output, command, &scratch.path("claude-1-cwd"))
}

fn wrapper_saving_to(scratch: &Scratch, output: &str, command: &str, cwd_file: &Path) -> Command {
    let script = format!("true && eval '{command}' && pwd -P >| {}", cwd_file.display());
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

/// Waits until the output file ends with `ending`, notes aside, and gives it without them.
fn awaited(scratch: &Scratch, ending: &str) -> String {
    let mut text = String::new();
    for _ in 0..600 {
        let all = fs::read_to_string(scratch.path("out")).unwrap().replace('\0', "");
        text = all.split_inclusive('\n').filter(|line| !line.starts_with("[hookgate ")).collect();
        if text.ends_with(ending) {
            return text;
        }
        sleep(Duration::from_millis(50));
    }
    panic!("{text:?} does not end with {ending:?}")
}

/// A shell command that waits until the test makes this file.
fn until(file: &str) -> String {
    format!("for i in $(seq 600); do test -e {file} && break; sleep 0.05; done")
}

fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(to_bytes).collect()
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
    assert!(text.contains("\n<REDACTED:token>\n") && !text.contains("ghp_"), "{text}");
}

#[test]
fn a_value_from_a_protected_file_is_redacted_even_in_pieces() {
    let scratch = Scratch::new();
    scratch.write("home/app/.env", "DB_PASSWORD=Summer2031!x\n");
    let rule = "[[rule]]\nid = 'env'\nverdict = 'deny'\nreason = 'No.'\npath = { glob = '**/.env', access = 'read' }";
    let command = "base64 .env; cut -c13-19 .env | tr -d \"\\n\"; sleep 1.5; cut -c20- .env; exit 1";
    let (_, text) = into_file(&scratch, &mut wrapper(&scratch, &format!("{REDACT}\n{rule}"), command));
    assert_eq!(without_note(&text), "<REDACTED:password>\n<REDACTED:password>\n");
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
    let command = format!("({}; echo \" late $VALUE\") & printf now", until("go"));
    assert_eq!(into_file(&scratch, &mut wrapper(&scratch, REDACT, &command)), (Some(0), "now".to_owned()));
    scratch.write("home/app/go", "");
    assert_eq!(awaited(&scratch, ">\n"), "now late <REDACTED:token>\n");
}

#[test]
fn half_a_secret_is_not_released_when_the_shell_ends_before_its_background_child() {
    let (token, line) = (format!("tok {}\n", secret()), "Zx81Qw3rTy7U+/Ab".repeat(4));
    let key = |line: &str, last: &str| {
        format!("-----BEGIN PRIVATE KEY-----\n{line}\n{line}\n{last}\n-----END PRIVATE KEY-----\n")
    };
    let hidden_key = key("<REDACTED:private-key>", "<REDACTED:private-key>");
    for (bytes, cut, hidden) in [
        (token.clone().into_bytes(), 11, "tok <REDACTED:token>\n"),
        (utf16(&token, u16::to_le_bytes), 22, "tok <REDACTED:token>\n"),
        (key(&line, "Zx81Qw==").into_bytes(), 110, &hidden_key),
        (b"DB_PASSWORD=Zx81Qw3r\n".to_vec(), 15, "DB_PASSWORD=<REDACTED:password>\n"),
        (b"postgres://bob:Zx81Qw3r@db\n".to_vec(), 19, "postgres://bob:<REDACTED:password>@db\n"),
    ] {
        let scratch = Scratch::new();
        scratch.write("home/app/first", &bytes[..cut]);
        scratch.write("home/app/rest", &bytes[cut..]);
        let command = format!("(cat first; touch printed; {}; cat rest) & {}", until("go"), until("printed"));
        let (_, early) = into_file(&scratch, &mut wrapper(&scratch, REDACT, &command));
        assert!(!early.replace('\0', "").contains("Zx8") && early.contains("[hookgate holds back the end"), "{early}");
        scratch.write("home/app/go", "");
        assert_eq!(awaited(&scratch, hidden), hidden);
    }
}

#[test]
fn a_prompt_is_shown_and_the_value_that_follows_it_is_still_redacted() {
    for (prompt, rest) in [
        ("Password: ", ""),
        ("password:\n", ""),
        ("Paste your token\n", ""),
        ("token: |\n", "  "),
        ("- name: API_TOKEN\n", "  value: "),
    ] {
        let scratch = Scratch::new();
        scratch.write("home/app/prompt", prompt);
        let command = format!("cat prompt; {}; echo \"{rest}Zx81Qw3r\"Ty7Ub5Kd92", until("go"));
        let file = File::create(scratch.path("out")).unwrap();
        let mut running = wrapper(&scratch, REDACT, &command).stdout(file).spawn().unwrap();
        assert_eq!(awaited(&scratch, prompt), prompt);
        scratch.write("home/app/go", "");
        running.wait().unwrap();
        let text = awaited(&scratch, ">\n");
        assert!(text.starts_with(&format!("{prompt}{rest}<REDACTED:")), "{text}");
    }
}

#[test]
fn other_encodings_are_redacted_and_keep_their_bytes() {
    let encodings: [fn(&str) -> Vec<u8>; 5] = [
        |value| [b"caf\xe9 ", value.as_bytes(), b" \xff\n"].concat(),
        |value| utf16(&format!("\u{feff}é 鍵は{value}\r\n"), u16::to_le_bytes),
        |value| utf16(&format!("\u{feff}é 鍵は{value}\r\n"), u16::to_be_bytes),
        |value| utf16(value, u16::to_be_bytes),
        |value| ["é plain\n".as_bytes(), &utf16(&format!("{value}\n"), u16::to_le_bytes), b"plain\n"].concat(),
    ];
    for encoded in encodings {
        let scratch = Scratch::new();
        scratch.write("home/app/text", encoded(&secret()));
        let shown = wrapper(&scratch, REDACT, "cat text").output().unwrap().stdout;
        assert_eq!(shown.splitn(2, |&b| b == b'\n').nth(1).unwrap(), encoded("<REDACTED:token>"));
        assert_eq!(restored(&scratch, &records(&scratch)[0]), encoded(&secret()));
    }
}

#[test]
fn a_relay_does_not_run_the_command_again_when_redaction_has_been_turned_off() {
    let scratch = Scratch::new();
    let command = format!("echo ran; : > ../../policy.toml; ({}; echo late) & true", until("go"));
    into_file(&scratch, &mut wrapper(&scratch, REDACT, &command));
    scratch.write("home/app/go", "");
    assert_eq!(awaited(&scratch, "late\n"), "ran\nlate\n");
}

#[test]
fn a_spooled_original_is_sealed_and_recorded_by_the_first_hook_that_can() {
    let scratch = Scratch::new();
    let sandbox = scratch.path(&format!("tmp/claude-{}", nix::unistd::getuid()));
    let spooled = || fs::read_dir(sandbox.join("hookgate-spool")).unwrap().count();
    let next_hook = |output| {
        let mut hook = scratch.hookgate();
        hook.args(["hook", "Stop", "--policy", &policy(&scratch, output), "--state-dir"]).arg(scratch.path("state"));
        hook.env("CLAUDE_CODE_TMPDIR", scratch.path("tmp")).env("CLAUDE_CODE_SHELL_PREFIX", "hookgate-shell-prefix");
        hook.write_stdin(r#"{"hook_event_name":"Stop"}"#).output().unwrap();
    };
    // Originals can be stored, and records cannot.
    let obstacle = scratch.write("state/ledger", "a file");
    fs::create_dir_all(&sandbox).unwrap();
    let command = format!("printf \"Password: \"; {}; echo Zx81\"\"Qw3r", until("go"));
    let mut wrapper = wrapper_saving_to(&scratch, REDACT, &command, &sandbox.join("cwd-1"));
    let mut running = wrapper.stdout(File::create(scratch.path("out")).unwrap()).spawn().unwrap();
    awaited(&scratch, "Password: ");
    scratch.write("home/app/go", "");
    running.wait().unwrap();
    next_hook(REDACT);
    assert_eq!(spooled(), 1);

    fs::remove_file(obstacle).unwrap();
    next_hook("");
    let record = records(&scratch).into_iter().find(|record| record["event"] == "ShellOutput").unwrap();
    assert_eq!((spooled(), restored(&scratch, &record)), (0, b"Zx81Qw3r\n".to_vec()));
    let id = record["id"].as_str().unwrap();
    assert!(fs::read_to_string(scratch.path("out")).unwrap().contains(id));

    fs::write(sandbox.join(format!("hookgate-spool/{id}.original")), secret()).unwrap();
    next_hook(REDACT);
    assert_eq!((spooled(), restored(&scratch, &record)), (0, b"Zx81Qw3r\n".to_vec()));
    assert_eq!(records(&scratch).iter().filter(|record| record["event"] == "ShellOutput").count(), 2);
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
