//! A turn in Anthropic's Messages API, which Claude Code speaks.

use serde_json::{Value, json};

use super::Turn;
use crate::json::text_at;

impl Turn {
    fn stop_reason(&self) -> &'static str {
        if self.calls.is_empty() { "end_turn" } else { "tool_use" }
    }

    fn envelope(&self, content: &[Value], stop_reason: Option<&str>) -> Value {
        json!({
            "id": format!("msg_{}", self.serial), "type": "message", "role": "assistant", "model": self.model,
            "content": content, "stop_reason": stop_reason, "usage": { "input_tokens": 10, "output_tokens": 1 },
        })
    }

    fn tool_use(&self, index: usize, name: &str, input: &Value) -> Value {
        json!({ "type": "tool_use", "id": format!("toolu_{}_{index}", self.serial), "name": name, "input": input })
    }

    pub(super) fn as_message(&self) -> Value {
        let calls = self.calls.iter().enumerate();
        let mut content: Vec<_> = calls.map(|(index, call)| self.tool_use(index, &call.name, &call.input)).collect();
        if content.is_empty() {
            content.push(json!({ "type": "text", "text": Self::TEXT }));
        }
        self.envelope(&content, Some(self.stop_reason()))
    }

    pub(super) fn as_message_stream(&self) -> String {
        let mut blocks = Vec::new();
        for (index, call) in self.calls.iter().enumerate() {
            let delta = json!({ "type": "input_json_delta", "partial_json": call.input.to_string() });
            blocks.push((self.tool_use(index, &call.name, &json!({})), delta));
        }
        if blocks.is_empty() {
            blocks.push((json!({ "type": "text", "text": "" }), json!({ "type": "text_delta", "text": Self::TEXT })));
        }
        let mut events = vec![json!({ "type": "message_start", "message": self.envelope(&[], None) })];
        for (index, (start, delta)) in blocks.into_iter().enumerate() {
            events.push(json!({ "type": "content_block_start", "index": index, "content_block": start }));
            events.push(json!({ "type": "content_block_delta", "index": index, "delta": delta }));
            events.push(json!({ "type": "content_block_stop", "index": index }));
        }
        let delta = json!({ "stop_reason": self.stop_reason() });
        events.push(json!({ "type": "message_delta", "delta": delta, "usage": { "output_tokens": 1 } }));
        events.push(json!({ "type": "message_stop" }));
        events.iter().map(|event| format!("event: {}\ndata: {event}\n\n", text_at(event, "type"))).collect()
    }
}
