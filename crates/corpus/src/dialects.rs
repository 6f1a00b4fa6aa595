//! Calls as each client sends them. They are written from the clients' own payloads, and not from hookgate's tables.

use serde_json::{Value, json};

use crate::PROMPT;

/// The agents other than Claude Code.
pub const AGENTS: [&str; 3] = ["codex", "copilot", "gemini"];
pub const SESSION: &str = "0b9c1d52-6a3e-4f0e-9c55-2f6f1f0a7d11";

/// An event's name and its payload.
#[derive(Clone, Debug)]
pub struct Sent {
    pub event: &'static str,
    pub payload: Value,
}

/// What the agent sends for a call in Claude Code's names. None if it has no such tool.
pub fn translated(agent: &str, cwd: &str, tool: &str, input: &Value) -> Option<Sent> {
    if tool == PROMPT {
        return Some(prompt(agent, cwd, input.as_str()?));
    }
    if let Some((server, name)) = tool.strip_prefix("mcp__").and_then(|tool| tool.split_once("__")) {
        return Some(mcp(agent, cwd, server, name, input));
    }
    let key = |key| input.get(key);
    let text = |key| input.get(key).and_then(Value::as_str);
    let lines = |mark, key| text(key).map(|text| text.lines().flat_map(|line| [mark, line, "\n"]).collect::<String>());
    let (name, mut own) = match (agent, tool) {
        ("codex", "Bash") => ("Bash", json!({ "command": key("command") })),
        ("codex", "Read") => ("view_image", json!({ "path": key("file_path") })),
        ("codex", "Write") => (
            "apply_patch",
            json!({ "command": patch(&format!("*** Add File: {}\n{}", text("file_path")?, lines("+", "content")?)) }),
        ),
        ("codex", "Edit") => {
            let hunk = lines("-", "old_string")? + &lines("+", "new_string")?;
            (
                "apply_patch",
                json!({ "command": patch(&format!("*** Update File: {}\n@@\n{hunk}", text("file_path")?)) }),
            )
        }
        ("copilot", "Bash") => ("bash", json!({ "command": key("command"), "description": "Run it" })),
        ("copilot", "PowerShell") => ("powershell", json!({ "command": key("command"), "description": "Run it" })),
        ("copilot", "Read") => ("view", json!({ "path": key("file_path") })),
        ("copilot", "Write") => ("create", json!({ "path": key("file_path"), "file_text": key("content") })),
        ("copilot", "Edit") => {
            ("edit", json!({ "path": key("file_path"), "old_str": key("old_string"), "new_str": key("new_string") }))
        }
        ("copilot", "Grep") => {
            let (pattern, paths, glob, mode) = (key("pattern"), key("path"), key("glob"), key("output_mode"));
            (
                "grep",
                json!({ "pattern": pattern, "paths": paths, "glob": glob, "type": key("type"), "output_mode": mode }),
            )
        }
        ("copilot", "Glob") => ("glob", json!({ "pattern": key("pattern"), "paths": key("path") })),
        ("copilot", "WebFetch") => ("web_fetch", json!({ "url": key("url") })),
        ("gemini", "Bash") => ("run_shell_command", json!({ "command": key("command") })),
        ("gemini", "Read") => ("read_file", json!({ "file_path": key("file_path") })),
        ("gemini", "Write") => ("write_file", input.clone()),
        ("gemini", "Edit") => ("replace", input.clone()),
        ("gemini", "Grep") => (
            "grep_search",
            json!({ "pattern": key("pattern"), "dir_path": key("path"), "include_pattern": key("glob") }),
        ),
        ("gemini", "Glob") => ("glob", json!({ "pattern": key("pattern"), "dir_path": key("path") })),
        ("gemini", "WebFetch") => ("web_fetch", json!({ "prompt": format!("Summarise {} for me", text("url")?) })),
        ("gemini", "WebSearch") => ("google_web_search", json!({ "query": key("query") })),
        _ => return None,
    };
    own.as_object_mut()?.retain(|_, value| !value.is_null());
    Some(call(agent, cwd, name, &own))
}

/// A whole patch for `apply_patch`.
pub fn patch(files: &str) -> String {
    format!("*** Begin Patch\n{files}*** End Patch\n")
}

/// `tool` and `input` are the client's own.
pub fn call(agent: &str, cwd: &str, tool: &str, input: &Value) -> Sent {
    match agent {
        "codex" => {
            event(agent, cwd, "PreToolUse", json!({ "tool_name": tool, "tool_input": input, "tool_use_id": "call_1" }))
        }
        "copilot" => event(agent, cwd, "preToolUse", json!({ "toolName": tool, "toolArgs": input })),
        _ => event(agent, cwd, "BeforeTool", json!({ "tool_name": tool, "tool_input": input })),
    }
}

fn mcp(agent: &str, cwd: &str, server: &str, tool: &str, input: &Value) -> Sent {
    match agent {
        "codex" => call(agent, cwd, &format!("mcp__{server}__{tool}").replace('-', "_"), input),
        "copilot" => call(agent, cwd, &format!("{server}-{tool}"), input),
        _ => call(agent, cwd, &format!("mcp_{server}_{tool}"), input)
            .with("mcp_context", json!({ "server_name": server, "tool_name": tool, "command": "server" })),
    }
}

pub fn prompt(agent: &str, cwd: &str, text: &str) -> Sent {
    let name = match agent {
        "codex" => "UserPromptSubmit",
        "copilot" => "userPromptSubmitted",
        _ => "BeforeAgent",
    };
    event(agent, cwd, name, json!({ "prompt": text }))
}

pub fn event(agent: &str, cwd: &str, event: &'static str, mut own: Value) -> Sent {
    let mut payload = match agent {
        "codex" => json!({
            "session_id": SESSION, "turn_id": "turn-1", "transcript_path": null, "cwd": cwd, "hook_event_name": event,
            "model": "gpt", "permission_mode": "default",
        }),
        "copilot" => json!({ "sessionId": SESSION, "timestamp": 1_798_765_406_118_u64, "cwd": cwd }),
        _ => json!({
            "session_id": SESSION, "transcript_path": "", "cwd": cwd, "hook_event_name": event,
            "timestamp": "2026-03-01T10:00:00.000Z",
        }),
    };
    payload.as_object_mut().unwrap().append(own.as_object_mut().unwrap());
    Sent { event, payload }
}

impl Sent {
    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.payload.as_object_mut().unwrap().insert(key.to_owned(), value.into());
        self
    }

    /// The event after this call, which has given `output`.
    pub fn finished(self, output: &str) -> Self {
        let is_mcp = self.payload.get("tool_name").and_then(Value::as_str).is_some_and(|tool| tool.starts_with("mcp_"));
        let (event, key, result) = match (self.event, is_mcp) {
            ("PreToolUse", true) => {
                ("PostToolUse", "tool_response", json!({ "content": [{ "type": "text", "text": output }] }))
            }
            ("PreToolUse", false) => ("PostToolUse", "tool_response", output.into()),
            ("preToolUse", _) => {
                ("postToolUse", "toolResult", json!({ "resultType": "success", "textResultForLlm": output }))
            }
            (_, true) => {
                ("AfterTool", "tool_response", json!({ "llmContent": [{ "text": output }], "returnDisplay": output }))
            }
            (_, false) => ("AfterTool", "tool_response", json!({ "llmContent": output, "returnDisplay": output })),
        };
        let sent = Self { event, ..self }.with(key, result);
        if event == "postToolUse" { sent } else { sent.with("hook_event_name", event) }
    }
}
