#![no_main]

use std::sync::LazyLock;

use hookgate_actions::HostMachine;
use hookgate_agents::{ALL, Received};
use hookgate_gate::{Context, decide};
use hookgate_ledger::Timestamp;
use hookgate_model::{NoClientFiles, Payload, Verdict};
use hookgate_policy::Policy;
use serde_json::{Value, json};

static POLICY: LazyLock<Policy> =
    LazyLock::new(|| Policy::from_text("", "include = ['standard']\n[output]\nredact = true").unwrap());

/// JSON is taken as a whole event. Other text goes into each place that a decoder takes apart.
fn payloads(text: &str) -> Vec<Value> {
    if let Ok(event @ Value::Object(_)) = serde_json::from_str(text) {
        return vec![event];
    }
    let cwd = "/home/dev/app";
    let copilot = |tool: &str, input| json!({ "sessionId": "s", "cwd": cwd, "toolName": tool, "toolArgs": input });
    let gemini =
        |tool, input| json!({ "hook_event_name": "BeforeTool", "cwd": cwd, "tool_name": tool, "tool_input": input });
    vec![
        copilot("apply_patch", json!(text)),
        copilot("bash", json!({ "command": format!("apply_patch <<EOF\n{text}\nEOF") })),
        copilot("grep", json!({ "pattern": "x", "paths": text, "glob": text })),
        copilot(text, json!({})),
        gemini("read_file", json!({ "file_path": text })),
        gemini("read_many_files", json!({ "include": [text] })),
        gemini("web_fetch", json!({ "prompt": text })),
        json!({ "hook_event_name": "BeforeAgent", "cwd": cwd, "prompt": text }),
    ]
}

hookgate_fuzz::fuzz_text!(|text| {
    for sent in payloads(text) {
        for agent in ALL {
            let received = Received::new(Some(*agent), None, Payload::try_from(sent.clone()).unwrap(), &NoClientFiles);
            let (request, host) = (received.decode(None), HostMachine::example());
            let outcome = decide(&request, &POLICY, &Context::new(&host, Timestamp::UNIX_EPOCH));
            let is_refused = outcome.entry.verdict == Some(Verdict::Deny) && request.can.stop;
            let reply = request.agent.encode(&request.event, outcome.answer);
            assert!(
                reply.stdout.is_empty()
                    || serde_json::from_str::<Value>(&reply.stdout).is_ok_and(|json| json.is_object())
            );
            assert!(!is_refused || reply.exit_code == 2 || reply.stdout.contains("hookgate"), "a deny was not sent");
        }
    }
});
