//! Tools' results. These clients show the model text, and take only text in its place.

use hookgate_model::packed::{is_packed, to_json, unpack};
use serde_json::{Value, json};

use super::Fields;

/// In a large result, the very keys that tell its parts apart may be packed.
pub(super) fn unpack_keys(fields: &mut Fields) {
    let Some(Value::Object(result)) = fields.get_mut("tool_response") else { return };
    let parts: Vec<_> = result.values().filter_map(unpack).collect();
    result.retain(|_, member| !is_packed(member));
    for part in parts {
        if let Value::Object(mut members) = part {
            result.append(&mut members);
        }
    }
}

/// Gives a result that is text the shape of the canonical tool's, so that a rule's `field` finds it in the same place.
pub(super) fn put_in_shape(fields: &mut Fields) {
    let tool = fields.get("tool_name").and_then(Value::as_str).unwrap_or_default();
    let shape: fn(Value) -> Value = match tool {
        "Bash" | "PowerShell" | "BashOutput" => |text| json!({ "stdout": text }),
        "Read" => |text| json!({ "file": { "content": text } }),
        _ if tool.starts_with("mcp__") => |text| json!([{ "type": "text", "text": text }]),
        _ => return,
    };
    if let Some(result) = fields.get_mut("tool_response").filter(|result| result.is_string()) {
        *result = shape(result.take());
    }
}

/// The text for the model of a result that has been changed.
pub(super) fn as_text(result: &Value) -> String {
    if let Some(blocks) = unpack(result) {
        return as_text(&blocks);
    }
    let inner = ["/stdout", "/file/content", "/text"].into_iter().find_map(|pointer| result.pointer(pointer));
    let is_media =
        result.get("mimeType").and(result.get("data")).or(result.get("inlineData")).or(result.get("image_url"));
    match inner.unwrap_or(result) {
        Value::String(text) => text.clone(),
        Value::Array(blocks) => blocks.iter().map(as_text).collect::<Vec<_>>().join("\n"),
        _ if is_media.is_some() => {
            "[hookgate left out an image or a sound, since only text can replace a result.]".to_owned()
        }
        other => to_json(other),
    }
}
