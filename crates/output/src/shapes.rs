//! The shapes of tools' results. The client takes a replacement only in the shape of the tool's own result: it ignores
//! any other from a user's hook, so that the original passes, and turns a managed hook's into an error.

use serde_json::{Value, json};

/// Keys whose values the client checks against a fixed list.
const ENUM_KEYS: &str =
    "type mode status kind action cell_type old_cell_type edit_mode exitMeaning mediaType service_tier";
const BLANK: &str = "<WITHHELD>";

/// A tool, as far as the shape of its result goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Shell,
    Read,
    Grep,
    Glob,
    WebFetch,
    WebSearch,
    /// Of a change to a file, the model is told only that it was made.
    FileChange,
    Mcp,
    Other,
}

impl Shape {
    pub fn of(tool: &str) -> Self {
        match tool {
            "Bash" | "PowerShell" => Self::Shell,
            "Read" => Self::Read,
            "Grep" => Self::Grep,
            "Glob" => Self::Glob,
            "WebFetch" => Self::WebFetch,
            "WebSearch" => Self::WebSearch,
            "Edit" | "MultiEdit" | "Write" | "NotebookEdit" => Self::FileChange,
            _ if tool.starts_with("mcp__") => Self::Mcp,
            _ => Self::Other,
        }
    }

    /// A result that shows the model `text`. A failure reaches the hook as a string, and stays a failure in this shape.
    ///
    /// Tools with no place for a text get the string itself, which the client reports as an error of its own. Their own
    /// shape would read as a success.
    pub fn showing(self, text: &str, input: Option<&Value>) -> Value {
        let given = |key| input.and_then(|input| input.get(key)).and_then(Value::as_str).unwrap_or_default();
        match self {
            Self::Shell => json!({ "stdout": text, "stderr": "", "interrupted": false }),
            Self::Read => {
                let lines = text.lines().count();
                let file = json!({
                    "filePath": given("file_path"), "content": text, "numLines": lines, "startLine": 1, "totalLines": lines,
                });
                json!({ "type": "text", "file": file })
            }
            Self::Grep => json!({ "mode": "content", "numFiles": 0, "filenames": [], "content": text }),
            Self::Glob => json!({ "durationMs": 0, "numFiles": 0, "filenames": [text], "truncated": false }),
            Self::WebFetch => {
                json!({ "bytes": 0, "code": 0, "codeText": "", "result": text, "durationMs": 0, "url": "" })
            }
            Self::WebSearch => json!({ "query": "", "results": [text], "durationSeconds": 0 }),
            Self::FileChange | Self::Mcp | Self::Other => text.into(),
        }
    }

    /// A result with `notice` and nothing of the text of `result`.
    pub fn withholding(self, result: Option<&Value>, notice: &str, input: Option<&Value>) -> Value {
        match (self, result) {
            (Self::Mcp, Some(Value::String(_))) => notice.into(),
            (Self::Mcp, _) => json!([{ "type": "text", "text": notice }]),
            (Self::FileChange | Self::Other, Some(result)) if !result.is_string() => blanked("", result, input),
            _ => self.showing(notice, input),
        }
    }

    /// The strings of a result that are a program's log, as JSON pointers. What a file holds is never one.
    pub fn logs(self, result: &Value) -> Vec<String> {
        match (self, result) {
            (Self::Shell | Self::Mcp, Value::String(_)) => vec![String::new()],
            (Self::Shell, _) if result.get("isImage") != Some(&Value::Bool(true)) => {
                vec!["/stdout".to_owned(), "/stderr".to_owned()]
            }
            (Self::Mcp, Value::Array(blocks)) => (0..blocks.len()).map(|at| format!("/{at}/text")).collect(),
            _ => Vec::new(),
        }
    }
}

fn blanked(key: &str, value: &Value, input: Option<&Value>) -> Value {
    match value {
        Value::String(text) => {
            let is_word = text.len() <= 32 && text.bytes().all(|b| b.is_ascii_lowercase() || b"_-/".contains(&b));
            let is_listed = is_word && ENUM_KEYS.split(' ').any(|listed| listed == key);
            let is_own_path = input.and_then(|input| input.get("file_path")) == Some(value);
            if is_listed || is_own_path || text.is_empty() { value.clone() } else { BLANK.into() }
        }
        Value::Array(items) => items.iter().map(|item| blanked(key, item, input)).collect(),
        Value::Object(fields) => {
            Value::Object(fields.iter().map(|(key, field)| (key.clone(), blanked(key, field, input))).collect())
        }
        _ => value.clone(),
    }
}
