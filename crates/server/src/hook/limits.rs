//! A limit on the text that one event asks the gate to take apart. A byte of a command or a path can cost hundreds in
//! memory. On a developer's machine that is one short process; here it is memory that every client shares.

use axum::http::StatusCode;
use hookgate_model::{Request, Want};
use serde_json::Value;

use crate::failure::Failure;

/// As much as Linux lets a program pass to `bash -c`.
const MAX_PARSED_BYTES: usize = 128 << 10;
/// MCP arguments that are only scanned, whatever their length.
const CONTENT_NAMES: [&str; 5] = ["content", "contents", "text", "body", "data"];

pub fn check(request: &Request) -> Result<(), Failure> {
    let places = [request.cwd, request.transcript].into_iter().flatten().map(str::len);
    let wanted = request.wants_by_call().flatten().map(parsed_bytes);
    if places.chain(wanted).sum::<usize>() <= MAX_PARSED_BYTES {
        return Ok(());
    }
    let limit = MAX_PARSED_BYTES >> 10;
    let message = format!("the call's commands, paths and arguments are longer than the limit of {limit} KiB");
    Err(Failure::new(StatusCode::PAYLOAD_TOO_LARGE, message))
}

fn parsed_bytes(want: &Want) -> usize {
    let total = |texts: &[&str]| texts.iter().map(|text| text.len()).sum::<usize>();
    match want {
        Want::Shell { text, .. } | Want::Fetch { url: text } | Want::McpResource { uri: text, .. } => text.len(),
        Want::File { path, .. } | Want::Patch { path, .. } => path.len(),
        Want::List { folder, glob } => total(&[folder, glob]),
        Want::Search(search) => total(&[search.path, search.pattern]) + total(&search.globs),
        Want::Prompt { mentions, .. } => total(mentions),
        Want::Mcp { arguments, .. } => argument_bytes("", arguments),
        Want::Send { .. } | Want::Message(_) | Want::Settings(_) => 0,
    }
}

fn argument_bytes(name: &str, value: &Value) -> usize {
    match value {
        Value::String(text) if !CONTENT_NAMES.contains(&name) => text.len(),
        Value::Array(items) => items.iter().map(|item| argument_bytes(name, item)).sum(),
        Value::Object(fields) => fields.iter().map(|(name, field)| argument_bytes(name, field)).sum(),
        _ => 0,
    }
}
