//! The shapes of tools' results. The client takes a replacement only in the shape of the tool's own result: it ignores
//! any other from a user's hook, so that the original passes, and turns a managed hook's into an error.

use hookgate_model::packed::{pack, unpack};
use hookgate_model::{ResultShape, ToolKind, ToolResult};
use serde_json::{Map, Value, json};

use super::tools;

/// Keys whose values the client checks against a fixed list.
const ENUM_KEYS: &str =
    "type mode status kind action cell_type old_cell_type edit_mode exitMeaning mediaType service_tier";
const MAX_ENUM_BYTES: usize = 32;
const BLANK: &str = "<WITHHELD>";

/// The result that a call's fields have under `key`.
pub(super) fn of<'a>(call: &'a Map<String, Value>, key: &str) -> ToolResult<'a> {
    let value = |key| call.get(key).unwrap_or(&Value::Null);
    let (tool, input) = (value("tool_name").as_str(), value("tool_input"));
    ToolResult {
        tool: tool.unwrap_or_default(),
        tool_use: value("tool_use_id").as_str(),
        // An event that could not be read names no tool, and a shell's is the likeliest to be that large or that odd.
        shape: tool.map_or(ResultShape::Shell, shape_of),
        command: input.get("command").and_then(Value::as_str),
        file: value(key).get("file").unwrap_or(value(key)).get("filePath").and_then(Value::as_str),
        input,
        value: value(key),
    }
}

fn shape_of(tool: &str) -> ResultShape {
    match tools::named(tool).map(|tool| tool.kind) {
        Some(ToolKind::Shell(_)) => ResultShape::Shell,
        Some(ToolKind::Read) => ResultShape::Read,
        Some(ToolKind::Grep) => ResultShape::Grep,
        Some(ToolKind::Glob) => ResultShape::Glob,
        Some(ToolKind::Fetch) => ResultShape::WebFetch,
        Some(ToolKind::WebSearch) => ResultShape::WebSearch,
        Some(ToolKind::Edit) => ResultShape::FileChange,
        None if tool.starts_with("mcp__") => ResultShape::Mcp,
        _ => ResultShape::Other,
    }
}

/// A failure reaches the hook as a string, and stays a failure in this shape.
///
/// Tools with no place for a text get the string itself, which the client reports as an error of its own. Their own
/// shape would read as a success.
pub(super) fn showing(result: &ToolResult<'_>, text: &str) -> Value {
    match result.shape {
        ResultShape::Shell => json!({ "stdout": text, "stderr": "", "interrupted": false }),
        ResultShape::Read => {
            let (path, lines) = (result.input.get("file_path").and_then(Value::as_str), text.lines().count());
            let file = json!({
                "filePath": path.unwrap_or_default(), "content": text, "numLines": lines, "startLine": 1,
                "totalLines": lines,
            });
            json!({ "type": "text", "file": file })
        }
        ResultShape::Grep => json!({ "mode": "content", "numFiles": 0, "filenames": [], "content": text }),
        ResultShape::Glob => json!({ "durationMs": 0, "numFiles": 0, "filenames": [text], "truncated": false }),
        ResultShape::WebFetch => {
            json!({ "bytes": 0, "code": 0, "codeText": "", "result": text, "durationMs": 0, "url": "" })
        }
        ResultShape::WebSearch => json!({ "query": "", "results": [text], "durationSeconds": 0 }),
        ResultShape::FileChange | ResultShape::Mcp | ResultShape::Other => text.into(),
    }
}

pub(super) fn withholding(result: &ToolResult<'_>, notice: &str) -> Value {
    match (result.shape, result.value) {
        (ResultShape::Mcp, Value::String(_)) => notice.into(),
        (ResultShape::Mcp, _) => json!([{ "type": "text", "text": notice }]),
        (ResultShape::FileChange | ResultShape::Other, value) if !value.is_string() && !value.is_null() => {
            blanked("", value, result.input)
        }
        _ => showing(result, notice),
    }
}

/// What a file holds is never a log.
pub(super) fn logs(shape: ResultShape, value: &Value) -> Vec<String> {
    match (shape, value) {
        (ResultShape::Shell | ResultShape::Mcp, Value::String(_)) => vec![String::new()],
        (ResultShape::Shell, _) if value.get("isImage") != Some(&Value::Bool(true)) => {
            vec!["/stdout".to_owned(), "/stderr".to_owned()]
        }
        (ResultShape::Mcp, Value::Array(blocks)) => (0..blocks.len()).map(|at| format!("/{at}/text")).collect(),
        _ => Vec::new(),
    }
}

fn blanked(key: &str, value: &Value, input: &Value) -> Value {
    if let Some(part) = unpack(value) {
        return pack(&blanked(key, &part, input));
    }
    match value {
        Value::String(text) => {
            let is_word =
                text.len() <= MAX_ENUM_BYTES && text.bytes().all(|b| b.is_ascii_lowercase() || b"_-/".contains(&b));
            let is_listed = is_word && ENUM_KEYS.split(' ').any(|listed| listed == key);
            let is_own_path = input.get("file_path") == Some(value);
            if is_listed || is_own_path || text.is_empty() { value.clone() } else { BLANK.into() }
        }
        Value::Array(items) => items.iter().map(|item| blanked(key, item, input)).collect(),
        Value::Object(fields) => {
            Value::Object(fields.iter().map(|(key, field)| (key.clone(), blanked(key, field, input))).collect())
        }
        _ => value.clone(),
    }
}
