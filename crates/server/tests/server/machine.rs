//! A tree that stands for an enrolled machine, and the `hookgate` binary to run on it.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::LazyLock;
use std::time::SystemTime;

use hookgate_fleet::SecretKey;
use hookgate_settings::Os;
use nix::unistd::{getegid, geteuid};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Database, Server};

pub const STATE_DIR: &str = "home/dev/.local/state/hookgate";

/// Cargo builds only this package's binary for its tests, so `hookgate` is built here if it is missing or stale.
pub static HOOKGATE: LazyLock<PathBuf> = LazyLock::new(|| {
    let binary = Path::new(env!("CARGO_BIN_EXE_hookgate-server")).with_file_name("hookgate");
    let crates = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    if binary.metadata().and_then(|built| built.modified()).ok() < newest_source(crates) {
        let folder = binary.parent().unwrap();
        let profile = folder.file_name().unwrap().to_str().unwrap().replace("debug", "dev");
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args([
            "build",
            "--package",
            "hookgate",
            "--package",
            "hookgate-server",
            "--bin",
            "hookgate",
            "--profile",
            &profile,
        ]);
        assert!(
            cargo.arg("--target-dir").arg(folder.parent().unwrap()).current_dir(crates).status().unwrap().success()
        );
    }
    binary
});

fn newest_source(path: &Path) -> Option<SystemTime> {
    match fs::read_dir(path) {
        _ if ["server", "tests", "benches"].iter().any(|other| path.ends_with(other)) => None,
        Ok(entries) => entries.filter_map(|entry| newest_source(&entry.unwrap().path())).max(),
        Err(_) => path.metadata().unwrap().modified().ok(),
    }
}

pub struct Machine {
    root: TempDir,
}

impl Machine {
    /// Has the account `dev`, a signing key, and a file where bundles expect the binary.
    pub fn new() -> Self {
        let machine = Self { root: TempDir::new().unwrap() };
        machine.write("etc/passwd", &format!("dev:x:{}:{}::/home/dev:/bin/sh\n", geteuid(), getegid()));
        machine.write(Os::current().binary(), "");
        machine.succeed(&["policy", "keygen"]);
        machine
    }

    pub fn enrolled(server: &Server, group: &str) -> Self {
        let machine = Self::new();
        machine.write("token", &server.issue(&json!({ "role": "enroll", "name": "test", "group": group })));
        succeeded(machine.enroll(&server.url, &[]));
        machine
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root.path().join(path.trim_start_matches('/'))
    }

    pub fn write(&self, path: &str, text: &str) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), text).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn key(&self) -> SecretKey {
        self.read("fleet.key").parse().unwrap()
    }

    pub fn policy(&self) -> String {
        self.read(Os::current().managed_policy())
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&*HOOKGATE);
        command.args(arguments).env_clear().env("HOME", self.path("home/dev")).current_dir(self.root.path());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Output {
        self.command(arguments).output().unwrap()
    }

    pub fn succeed(&self, arguments: &[&str]) -> String {
        succeeded(self.run(arguments))
    }

    pub fn enroll(&self, url: &str, more: &[&str]) -> Output {
        let usual =
            ["enroll", "--root", ".", "--server", url, "--public-key", "fleet.key.pub", "--token-file", "token"];
        self.run(&[&usual, &["--name", "laptop"][..], more].concat())
    }

    pub fn sign(&self, version: u32, policy: &str, more: &[&str]) -> String {
        self.write("candidate.toml", policy);
        self.succeed(&[&["policy", "sign", "candidate.toml", "--version", &version.to_string()], more].concat())
    }

    /// Whether it succeeded, and its JSON.
    pub fn sync(&self) -> (bool, Value) {
        let output = self.run(&["sync", "--root", ".", "--json"]);
        let outcome = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| stderr(&output).into());
        (output.status.success(), outcome)
    }

    /// Puts a Bash call through the hook, under the policy that `sync` put in place, and returns the reply.
    pub fn hook(&self, command: &str) -> String {
        let (policy, state_dir) = (self.path(Os::current().managed_policy()), self.path(STATE_DIR));
        let mut hook = self.command(&["hook", "PreToolUse"]);
        hook.arg("--policy").arg(policy).arg("--state-dir").arg(state_dir);
        let mut hook = hook.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let event =
            json!({ "session_id": "s1", "cwd": "/srv/app", "tool_name": "Bash", "tool_input": { "command": command } });
        write!(hook.stdin.take().unwrap(), "{event}").unwrap();
        succeeded(hook.wait_with_output().unwrap())
    }
}

pub fn stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}

#[track_caller]
pub fn succeeded(output: Output) -> String {
    assert!(output.status.success(), "{}", stderr(&output));
    String::from_utf8(output.stdout).unwrap()
}

pub fn new_admin_token(database: &Database) -> String {
    let output = Server::command().args(["admin-token", "--name", "test"]).args(database.arguments()).output();
    succeeded(output.unwrap()).trim().to_owned()
}

/// What a server says that refuses to start.
#[track_caller]
pub fn failed_start(database: &Database, address: &str) -> String {
    let output = Server::command().args(["serve", "--listen", address]).args(database.arguments()).output().unwrap();
    assert!(!output.status.success());
    stderr(&output)
}
