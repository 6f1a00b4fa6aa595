//! From an answer to the reply that each event honours.

use hookgate_model::packed::to_json;
use hookgate_model::{Answer, Event, Reply, Stance};
use serde_json::{Map, Value, json};

use super::{Mechanism, wire};

pub(super) fn reply(event: &Event, answer: Answer) -> Reply {
    let mut reply = Draft::default();
    reply.take_stance(wire(event).mechanism, answer.stance);
    if event.spec().mentions_files && reply.top.contains_key("decision") {
        // A headless client prints a refused prompt, with any secret that it was refused for.
        reply.specific("suppressOriginalPrompt", true);
    }
    let context = match event {
        Event::Stop => answer.before_stopping,
        _ if event.spec().accepts_context => answer.context,
        _ => Vec::new(),
    };
    if !context.is_empty() {
        reply.specific("additionalContext", context.join("\n"));
    }
    if *event == Event::PostToolUse {
        answer.tool_output.into_iter().for_each(|output| reply.specific("updatedToolOutput", output));
        answer.end_turn.into_iter().for_each(|reason| reply.refuse(Mechanism::Discontinue, reason));
    }
    // The client takes whatever is printed before a compaction as instructions for it, even `{}`.
    let is_silent = *event == Event::PreCompact && reply.top.is_empty();
    reply.notices.extend(answer.notices);
    if !reply.notices.is_empty() {
        reply.top("systemMessage", reply.notices.join("\n"));
    }
    if !reply.specific.is_empty() {
        let mut specific = Map::from_iter([("hookEventName".to_owned(), event.name().into())]);
        specific.append(&mut reply.specific);
        reply.top("hookSpecificOutput", specific);
    }
    Reply {
        stdout: if is_silent { String::new() } else { to_json(&Value::Object(reply.top)) + "\n" },
        exit_code: if reply.blocking_error.is_some() { 2 } else { 0 },
        stderr: reply.blocking_error.map(|reason| reason + "\n").unwrap_or_default(),
    }
}

#[derive(Default)]
struct Draft {
    top: Map<String, Value>,
    specific: Map<String, Value>,
    notices: Vec<String>,
    /// With exit 2 the client reads the reason from stderr.
    blocking_error: Option<String>,
}

impl Draft {
    fn top(&mut self, key: &str, value: impl Into<Value>) {
        self.top.insert(key.to_owned(), value.into());
    }

    fn specific(&mut self, key: &str, value: impl Into<Value>) {
        self.specific.insert(key.to_owned(), value.into());
    }

    fn permission(&mut self, decision: &str, reason: String) {
        self.specific("permissionDecision", decision);
        self.specific("permissionDecisionReason", reason);
    }

    fn take_stance(&mut self, mechanism: Mechanism, stance: Stance) {
        match (stance, mechanism) {
            (Stance::Approve(reason), Mechanism::PermissionDecision) => self.permission("allow", reason),
            (Stance::Approve(_), Mechanism::DecisionBehavior) => {
                self.specific("decision", json!({ "behavior": "allow" }));
            }
            (Stance::Neutral | Stance::Approve(_), _) => {}
            (Stance::Ask(reason), Mechanism::PermissionDecision) => self.permission("ask", reason),
            // The client is about to prompt; saying nothing lets it.
            (Stance::Ask(_), Mechanism::DecisionBehavior) => {}
            (Stance::Ask(reason) | Stance::Deny(reason), _) => self.refuse(mechanism, reason),
        }
    }

    fn refuse(&mut self, mechanism: Mechanism, reason: String) {
        match mechanism {
            Mechanism::PermissionDecision => self.permission("deny", reason),
            Mechanism::PermissionDecisionAndExit2 => {
                self.permission("deny", reason.clone());
                self.blocking_error = Some(reason);
            }
            Mechanism::DecisionBehavior => self.specific("decision", json!({ "behavior": "deny", "message": reason })),
            Mechanism::Block => {
                self.top("decision", "block");
                self.top("reason", reason);
            }
            Mechanism::Decline => {
                self.specific("action", "decline");
                // A decline has no place for a reason. The client does not show this notice, so the hook repeats it later.
                self.notices.push(reason);
            }
            Mechanism::Discontinue => {
                self.top("continue", false);
                self.top("stopReason", reason);
            }
            Mechanism::Inverted | Mechanism::Nothing => {}
        }
    }
}
