//! Getting past a rule: grants, adjustments, narrow exceptions, and what the ledger says of prompts.

mod approval;
mod bounds;
mod described;
mod exceptions;
mod managed;
mod prompts;
mod terms;

use std::cell::Cell;
use std::ffi::OsString;

use assert_cmd::assert::Assert;
use serde_json::{Value, json};

use crate::hook::{Answered, records};
use crate::scratch::Scratch;

const PUSH: &str = "git push --force origin main";

/// A scratch machine with one session.
struct Session {
    scratch: Scratch,
    /// `--policy FILE`, or nothing.
    policy: Vec<OsString>,
    calls: Cell<u32>,
}

impl Session {
    fn new() -> Self {
        Self { scratch: Scratch::new(), policy: Vec::new(), calls: Cell::new(0) }
    }

    fn with_user_policy(text: &str) -> Self {
        let session = Self::new();
        session.scratch.write("home/.config/hookgate/policy.toml", text);
        session
    }

    fn managed(text: &str) -> Self {
        let session = Self::new();
        Self { policy: vec!["--policy".into(), session.scratch.write("managed.toml", text).into()], ..session }
    }

    fn hookgate(&self, words: &[&str]) -> assert_cmd::Command {
        let mut command = self.scratch.hookgate();
        command.args(words).arg("--state-dir").arg(self.scratch.path("state"));
        command
    }

    /// The PreToolUse of a new call.
    fn call(&self, tool: &str, input: Value) -> Value {
        let id = format!("call-{}", self.calls.replace(self.calls.get() + 1));
        json!({
            "hook_event_name": "PreToolUse", "session_id": "s", "tool_use_id": id, "cwd": self.scratch.path("home/app"),
            "tool_name": tool, "tool_input": input,
        })
    }

    fn bash(&self, command: &str) -> Value {
        self.call("Bash", json!({ "command": command }))
    }

    fn hook(&self, payload: &Value) -> assert_cmd::Command {
        let mut command = self.hookgate(&["hook"]);
        command.args(&self.policy).write_stdin(payload.to_string());
        command
    }

    fn send(&self, payload: &Value) -> Answered {
        self.hook(payload).output().unwrap().into()
    }

    fn send_unattended(&self, payload: &Value) -> Answered {
        self.hook(payload).env("CLAUDE_CODE_SESSION_ATTENDED", "0").output().unwrap().into()
    }

    /// The verdict that is recorded for the event.
    fn verdict(&self, payload: &Value) -> String {
        self.send(payload);
        self.last_record()["verdict"].as_str().unwrap_or("none").to_owned()
    }

    fn verdict_on(&self, command: &str) -> String {
        self.verdict(&self.bash(command))
    }

    fn last_record(&self) -> Value {
        records(&self.scratch).pop().unwrap()
    }

    fn last_id(&self) -> String {
        self.last_record()["id"].as_str().unwrap().to_owned()
    }

    fn allow_last(&self, options: &[&str]) -> Assert {
        self.hookgate(&[&["allow", &self.last_id()], options].concat()).assert()
    }

    /// Has the command stopped, and allows it. Gives the grant's id.
    fn grant(&self, command: &str, options: &[&str]) -> String {
        assert_ne!(self.verdict_on(command), "allow", "{command}");
        let id = self.last_id();
        self.allow_last(options).success();
        id
    }

    fn stdout(&self, words: &[&str]) -> String {
        String::from_utf8(self.hookgate(words).assert().success().get_output().stdout.clone()).unwrap()
    }

    fn json(&self, words: &[&str]) -> Value {
        serde_json::from_str(&self.stdout(&[words, &["--json"]].concat())).unwrap()
    }
}

/// A later event of the same call.
fn as_event(call: &Value, event: &str) -> Value {
    let mut payload = call.clone();
    payload["hook_event_name"] = event.into();
    match event {
        "PermissionRequest" => _ = payload.as_object_mut().unwrap().remove("tool_use_id"),
        "PostToolUse" => payload["tool_response"] = json!({ "stdout": "", "stderr": "" }),
        _ => payload["error"] = "Exit code 1".into(),
    }
    payload
}

fn notice(answered: &Answered) -> &str {
    answered.json["systemMessage"].as_str().unwrap_or_default()
}

fn stderr(assert: &Assert) -> String {
    String::from_utf8_lossy(&assert.get_output().stderr).into_owned()
}

fn rule(id: &str, verdict: &str, rest: &str) -> String {
    format!("[[rule]]\nid = '{id}'\nverdict = '{verdict}'\nreason = 'Why.'\n{rest}\n")
}

fn standard_with(rest: &str) -> String {
    format!("include = ['standard']\n{rest}")
}
