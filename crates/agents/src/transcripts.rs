//! The clients' transcripts, which have one JSON object on each line. A Copilot call does not say where its own is.

use hookgate_model::texts_in;
use serde_json::Value;

use crate::claude;

/// The texts that the model wrote in one line, which include the inputs of its tool calls and never their results.
pub fn written_by_model(line: &Value) -> Vec<&str> {
    let text = |pointer| line.pointer(pointer).and_then(Value::as_str);
    match (text("/type"), text("/payload/type")) {
        // Codex
        (Some("response_item"), Some("function_call")) => Vec::from_iter(text("/payload/arguments")),
        (Some("response_item"), Some("custom_tool_call")) => Vec::from_iter(text("/payload/input")),
        (Some("gemini"), _) => {
            let calls = line.get("toolCalls").and_then(Value::as_array).into_iter().flatten();
            calls.filter_map(|call| call.get("args")).flat_map(texts_in).collect()
        }
        _ => claude::transcript::written_by_model(line).map(texts_in).unwrap_or_default(),
    }
}
