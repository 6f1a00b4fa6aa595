//! One headless run of the client: what goes in, and what came of it.

use std::time::Duration;

use serde_json::{Value, json};

use crate::json::text_at;
use crate::{ToolCall, results};

/// What the user types, what the model then does, and how the client is started.
#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    pub prompt: String,
    /// Typed later in the same session, each once the one before is answered.
    pub follow_ups: Vec<String>,
    pub turns: Vec<Vec<ToolCall>>,
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
    pub timeout: Duration,
}

impl Run {
    pub fn new(prompt: &str) -> Self {
        Self {
            prompt: prompt.to_owned(),
            follow_ups: Vec::new(),
            turns: Vec::new(),
            args: Vec::new(),
            env: Vec::new(),
            timeout: Duration::from_secs(90),
        }
    }

    /// A run in which the model makes one Bash call, which the client's own permissions allow.
    pub fn bash(command: &str) -> Self {
        Self::new("go").turn([ToolCall::bash(command)]).args(["--allowedTools", "Bash"])
    }

    /// Adds a follow-up. The client joins plain prompts that wait in a row, so put a slash command between two.
    pub fn then(mut self, prompt: &str) -> Self {
        self.follow_ups.push(prompt.to_owned());
        self
    }

    /// Adds a turn in which the model makes these calls.
    pub fn turn(mut self, calls: impl IntoIterator<Item = ToolCall>) -> Self {
        self.turns.push(calls.into_iter().collect());
        self
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.args.extend(args.into_iter().map(Into::into));
        self
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.env.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// All of the client's arguments.
    pub fn command_line(&self) -> Vec<&str> {
        let input = if self.follow_ups.is_empty() { &self.prompt } else { "--input-format=stream-json" };
        let headless = ["-p", input, "--output-format", "stream-json", "--verbose"];
        headless.into_iter().chain(self.args.iter().map(String::as_str)).collect()
    }

    /// All of the client's standard input.
    pub fn input(&self) -> String {
        if self.follow_ups.is_empty() {
            return String::new();
        }
        let line = |text| format!("{}\n", json!({ "type": "user", "message": { "role": "user", "content": text } }));
        [&self.prompt].into_iter().chain(&self.follow_ups).map(line).collect()
    }
}

/// The variables that point a client at the scripted model and keep it off the network otherwise.
pub fn model_environment(url: &str) -> [(&str, &str); 4] {
    [
        ("ANTHROPIC_BASE_URL", url),
        ("ANTHROPIC_API_KEY", "scripted-model"),
        ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
        ("DISABLE_AUTOUPDATER", "1"),
    ]
}

/// What came of a run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    /// `None` when a signal ended the client.
    pub exit: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    /// Every body that the model received.
    pub requests: Vec<Value>,
}

/// What the model was told of a tool call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ToolResult {
    pub text: String,
    /// Always false in OpenAI's APIs, which have no such mark.
    pub is_error: bool,
}

impl Report {
    /// The client's `stream-json` lines.
    pub fn stream(&self) -> Vec<Value> {
        self.stdout.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    /// The text of the client's last word to the user.
    pub fn result(&self) -> String {
        let lines = self.stream();
        let last = lines.iter().rfind(|line| text_at(line, "type") == "result");
        last.map(|line| text_at(line, "result")).unwrap_or_default().to_owned()
    }

    /// Whether any string in any request holds this text.
    pub fn model_saw(&self, text: &str) -> bool {
        self.requests.iter().any(|request| mentions(request, text))
    }

    /// The result of each tool call, in order, as the model first received it.
    pub fn tool_results(&self) -> Vec<ToolResult> {
        let mut seen = std::collections::HashSet::new();
        let all = self.requests.iter().flat_map(results::in_request);
        all.filter_map(|(id, result)| seen.insert(id).then_some(result)).collect()
    }
}

fn mentions(value: &Value, text: &str) -> bool {
    match value {
        Value::String(string) => string.contains(text),
        Value::Array(items) => items.iter().any(|item| mentions(item, text)),
        Value::Object(fields) => fields.values().any(|field| mentions(field, text)),
        _ => false,
    }
}
