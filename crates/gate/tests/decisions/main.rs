//! From an event to its answer and its record.
#![allow(clippy::unwrap_used, clippy::indexing_slicing, reason = "a test fails by panicking")]

mod answers;
#[cfg(unix)]
mod contents;
#[cfg(unix)]
mod dialects;
mod facts;
mod layers;
mod prompts;
mod records;
mod replaced;
mod replay;
mod reported_outputs;
mod rewriting;
mod same_policy;
mod scripts;
mod store;
mod tools;
mod watching;

use hookgate_actions::HostMachine;
use hookgate_agents::claude::{Claude, version_in_variable};
use hookgate_gate::{Context, Outcome, decide};
use hookgate_model::{Agent, Delivery, Payload, Request};
use hookgate_policy::Policy;
use jiff::Timestamp;
use serde_json::{Value, json};

fn policy(text: &str) -> Policy {
    Policy::from_text("policy.toml", text).unwrap()
}

fn rule(id: &str, verdict: &str, rest: &str) -> String {
    format!("[[rule]]\nid = '{id}'\nverdict = '{verdict}'\nreason = 'Reason {id}.'\n{rest}\n")
}

fn allowing(rules: &str) -> Policy {
    policy(&format!("default = 'allow'\n{rules}"))
}

fn tool(name: &str, input: Value) -> Value {
    json!({ "hook_event_name": "PreToolUse", "cwd": "/home/dev/app", "tool_name": name, "tool_input": input })
}

fn bash(command: &str) -> Value {
    tool("Bash", json!({ "command": command }))
}

fn with(mut payload: Value, key: &str, value: impl Into<Value>) -> Value {
    payload[key] = value.into();
    payload
}

fn with_request<T>(payload: Value, client: Option<&str>, work: impl FnOnce(&Request<'_>, Context<'_>) -> T) -> T {
    let (payload, host) = (Payload::try_from(payload).unwrap(), HostMachine::example());
    let request = Claude.decode(&payload, Delivery { registered: None, client: client.and_then(version_in_variable) });
    work(&request, Context::new(&host, Timestamp::UNIX_EPOCH))
}

/// Without its judgement, an outcome can outlive its policy.
fn decided(request: &Request<'_>, policy: &Policy, context: &Context<'_>) -> Outcome<'static> {
    let Outcome { answer, entry, changes, spent_grants, objection, .. } = decide(request, policy, context);
    Outcome { answer, entry, changes, spent_grants, objection, judgement: None }
}

fn outcome(policy: &Policy, payload: Value) -> Outcome<'static> {
    with_request(payload, None, |request, context| decided(request, policy, &context))
}

fn fake_token() -> String {
    ["ghp", &"Zx81Qw3rTy7U".repeat(3)].join("_")
}

const HIDDEN: &str = "<REDACTED:token>";

fn output(settings: &str) -> Policy {
    allowing(&format!("[output]\n{settings}"))
}
