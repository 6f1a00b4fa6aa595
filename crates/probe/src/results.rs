//! The results of tool calls in a request to the model, in any of the APIs.

use serde_json::Value;

use crate::ToolResult;
use crate::json::{list_at, text_at};

/// Each result with the id of its call.
pub(crate) fn in_request(request: &Value) -> Vec<(&str, ToolResult)> {
    let result = |holder, key, is_error| ToolResult { text: text_of(holder, key), is_error };
    let mut found = Vec::new();
    for message in list_at(request, "messages") {
        if text_at(message, "role") == "tool" {
            found.push((text_at(message, "tool_call_id"), result(message, "content", false)));
        }
        for block in list_at(message, "content").iter().filter(|block| text_at(block, "type") == "tool_result") {
            let is_error = block.get("is_error") == Some(&Value::Bool(true));
            found.push((text_at(block, "tool_use_id"), result(block, "content", is_error)));
        }
    }
    for item in list_at(request, "input").iter().filter(|item| text_at(item, "type").ends_with("call_output")) {
        found.push((text_at(item, "call_id"), result(item, "output", false)));
    }
    let parts = list_at(request, "contents").iter().flat_map(|content| list_at(content, "parts"));
    for function in parts.filter_map(|part| part.get("functionResponse")) {
        let response = function.get("response").unwrap_or(function);
        let is_error = response.get("error").is_some();
        found.push((text_at(function, "id"), result(response, if is_error { "error" } else { "output" }, is_error)));
    }
    found
}

/// The value is a text, or a list of parts that each have one.
fn text_of(holder: &Value, key: &str) -> String {
    let parts: Vec<_> = list_at(holder, key).iter().map(|part| text_at(part, "text")).collect();
    if parts.is_empty() { text_at(holder, key).to_owned() } else { parts.join("\n") }
}
