//! Which outputs end the turn under default settings, given what is on the machine.

use std::process::Command;

use serde_json::json;

use crate::hook::{Answered, records};
use crate::output::secret;
use crate::scratch::Scratch;

const PASSWORD: &str = "Summer2031!x";
const GENERATED: &str = "Qw3rTy7UZx81Lk5mNb2V";

fn ends_turn_with(scratch: &Scratch, variables: &[(&str, &str)], command: &str, output: &str) -> bool {
    // The scratch folder may lie in a checkout that has this very file, values and all.
    scratch.write(".git/HEAD", "");
    let call = json!({ "tool_name": "Bash", "tool_input": { "command": command }, "tool_response": output });
    let (cwd, transcript) = (scratch.path("home/app"), scratch.path("session.jsonl"));
    let batch =
        json!({ "hook_event_name": "PostToolBatch", "cwd": cwd, "transcript_path": transcript, "tool_calls": [call] });
    let mut hook = scratch.hookgate();
    hook.args(["hook", "--state-dir"]).arg(scratch.path("state")).envs(variables.iter().copied());
    let answered = Answered::from(hook.write_stdin(batch.to_string()).output().unwrap());
    assert_eq!(answered.stderr, "");
    answered.json["decision"] == "block"
}

fn ends_turn(scratch: &Scratch, output: &str) -> bool {
    ends_turn_with(scratch, &[], "make", &format!("using {output} now"))
}

pub fn git(scratch: &Scratch, words: &str) {
    let mut git = Command::new("git");
    git.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).current_dir(scratch.path("home/app"));
    git.args(["-c", "user.name=dev", "-c", "user.email=dev@example.com"]).args(words.split(' '));
    assert!(git.output().unwrap().status.success());
}

fn private_key() -> (String, String) {
    let lines = ["Zx81Qw3rTy7U+/Ab", "Lk5mNb2VHg6f+/Cd"].map(|piece| piece.repeat(4));
    let armour = |word| format!("-----{word} PRIVATE KEY-----");
    (format!("{}\n{}\n{}\n", armour("BEGIN"), lines.join("\n"), armour("END")), lines[1].clone())
}

#[test]
fn a_value_from_a_protected_file_ends_the_turn_without_its_name() {
    let (key, key_line) = private_key();
    let utf16 = |text: String| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    for (file, content, value) in [
        ("home/app/.env", format!("DB_PASSWORD={PASSWORD}").into_bytes(), PASSWORD),
        ("home/app/.env.local", format!("A=1\r\nexport DB_PASSWORD=\"{PASSWORD}\" # live\r\n").into(), PASSWORD),
        ("home/app/.env", format!("DB_PASSWORD={PASSWORD} # live\n").into(), PASSWORD),
        ("home/app/.env", utf16(format!("\u{feff}DB_PASSWORD={PASSWORD}\r\n")), PASSWORD),
        ("home/app/api/.env", format!("DATABASE_URL=postgres://app:{PASSWORD}@db/app\n").into(), PASSWORD),
        ("home/app/apps/web/.env.production", format!("SESSION_SECRET={GENERATED}\n").into(), GENERATED),
        ("home/app/config/secrets.yml", format!("api_key: {GENERATED}\n").into(), GENERATED),
        ("home/.aws/credentials", format!("[default]\naws_secret_access_key = {GENERATED}\n").into(), GENERATED),
        ("home/.netrc", format!("machine a.test login dev password {PASSWORD}\n").into(), PASSWORD),
        ("home/.pgpass", format!("*:*:app:dev:{PASSWORD}\n").into(), PASSWORD),
        ("home/.git-credentials", format!("https://dev:{PASSWORD}@a.test\n").into(), PASSWORD),
        ("home/.vault-token", GENERATED.into(), GENERATED),
        ("home/.ssh/id_ed25519", key.into(), &key_line),
    ] {
        let scratch = Scratch::new();
        assert!(!ends_turn(&scratch, value));
        scratch.write(file, content);
        assert!(ends_turn(&scratch, value), "{file}");
        assert!(!json!(records(&scratch)).to_string().contains(value));
    }
}

#[test]
fn trivial_public_and_unprotected_values_end_nothing() {
    let scratch = Scratch::new();
    let trivial = ["postgres", "s3cr3t", "myapp_dev", "password123", "12345678"];
    let lines = trivial.map(|value| format!("DB_PASSWORD={value}\n")).concat();
    scratch.write("home/app/.env", format!("{lines}HOST=db.internal.test\nVITE_API_KEY={GENERATED}\n"));
    scratch.write("home/app/.env.example", format!("DB_PASSWORD={PASSWORD}\n"));
    assert!(!ends_turn(&scratch, &format!("{} db.internal.test {GENERATED} {PASSWORD}", trivial.join(" "))));
}

#[test]
fn a_value_from_the_environment_ends_the_turn() {
    let url = format!("postgres://app:{PASSWORD}@db/app");
    let ends = |name, value| ends_turn_with(&Scratch::new(), &[(name, value)], "make", PASSWORD);
    assert_eq!(
        [ends("DB_PASSWORD", PASSWORD), ends("DATABASE_URL", &url), ends("RELEASE", PASSWORD)],
        [true, true, false]
    );
}

#[test]
fn only_a_committed_value_counts_as_tracked() {
    let (scratch, (key, _)) = (Scratch::new(), private_key());
    let numbered: String = key.lines().enumerate().map(|(at, line)| format!("{at}\t{line}\n")).collect();
    let both_end = || [ends_turn(&scratch, &secret()), ends_turn(&scratch, &numbered)];
    scratch.write("home/app/tests/data.txt", "nothing yet");
    ["init", "add .", "commit -m first"].iter().for_each(|words| git(&scratch, words));
    scratch.write("home/app/tests/data.txt", format!("{}\n{key}", secret()));
    assert_eq!(both_end(), [true; 2]);
    git(&scratch, "add .");
    assert_eq!(both_end(), [true; 2]);
    git(&scratch, "commit -m second");
    assert_eq!(both_end(), [false; 2]);
    assert!(ends_turn(&scratch, &format!("{} {}", secret(), secret().replace("Zx", "Ab"))));
}

#[test]
fn only_the_models_own_messages_count_as_written_by_it() {
    for (file, author, ends) in [
        ("session.jsonl", "assistant", false),
        ("session/subagents/agent-1.jsonl", "assistant", false),
        ("session.jsonl", "user", true),
    ] {
        let scratch = Scratch::new();
        let content = json!([{ "type": "tool_use", "input": { "content": secret() } }]);
        scratch.write(file, format!("cut short\n{}\n", json!({ "type": author, "message": { "content": content } })));
        assert_eq!(ends_turn(&scratch, &secret()), ends, "{file}, {author}");
    }
}
