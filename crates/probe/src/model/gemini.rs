//! A turn in the Gemini API.

use serde_json::{Value, json};

use super::Turn;

impl Turn {
    pub(super) fn as_candidates(&self) -> Value {
        let calls = self.calls_with_ids();
        let mut parts: Vec<Value> = calls
            .map(|(id, call)| json!({ "functionCall": { "id": id, "name": call.name, "args": call.input } }))
            .collect();
        if parts.is_empty() {
            parts.push(json!({ "text": Self::TEXT }));
        }
        json!({ "candidates": [{ "finishReason": "STOP", "content": { "role": "model", "parts": parts } }] })
    }
}
