//! A turn in OpenAI's APIs: Responses, which Codex speaks, and Chat Completions, which Copilot speaks.

use serde_json::{Value, json};

use super::Turn;

impl Turn {
    pub(super) fn as_response_events(&self) -> Vec<Value> {
        let mut items: Vec<Value> = Vec::new();
        for (id, call) in self.calls_with_ids() {
            let (kind, key, input) = match call.input.as_str() {
                Some(text) => ("custom_tool_call", "input", text.to_owned()),
                None => ("function_call", "arguments", call.input.to_string()),
            };
            items.push(
                json!({ "type": kind, "call_id": id, "name": call.name, "namespace": call.namespace, key: input }),
            );
        }
        if items.is_empty() {
            let content = [json!({ "type": "output_text", "text": Self::TEXT })];
            items.push(json!({ "type": "message", "role": "assistant", "content": content }));
        }
        let of_response = |kind| json!({ "type": kind, "response": { "id": format!("resp_{}", self.serial) } });
        let items = items.into_iter().map(|item| json!({ "type": "response.output_item.done", "item": item }));
        [of_response("response.created")].into_iter().chain(items).chain([of_response("response.completed")]).collect()
    }

    pub(super) fn as_chat_chunks(&self) -> [Value; 2] {
        let mut calls = Vec::new();
        for (id, call) in self.calls_with_ids() {
            let function = json!({ "name": call.name, "arguments": call.input.to_string() });
            calls.push(json!({ "index": calls.len(), "id": id, "type": "function", "function": function }));
        }
        let (delta, finish_reason) = if calls.is_empty() {
            (json!({ "role": "assistant", "content": Self::TEXT }), "stop")
        } else {
            (json!({ "role": "assistant", "tool_calls": calls }), "tool_calls")
        };
        [(delta, None), (json!({}), Some(finish_reason))].map(|(delta, finish_reason)| {
            json!({
                "id": format!("chatcmpl_{}", self.serial), "object": "chat.completion.chunk", "created": 1,
                "model": self.model, "choices": [{ "index": 0, "delta": delta, "finish_reason": finish_reason }],
            })
        })
    }
}
