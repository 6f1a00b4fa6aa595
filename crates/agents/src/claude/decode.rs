//! From a payload to a request.

use hookgate_model::{
    Abilities, Agent, ClientVersion, Delivery, Event, Ids, OnFault, Payload, Request, RequestError, SettingsScope,
    ToolResult, Verdict, Want,
};
use serde_json::{Map, Value};

use super::{Mechanism, prompts, results, tool_input, tools, wire};

/// The first client that was seen to prompt for `ask` under `bypassPermissions`. Older ones have let it pass unseen.
const ASKS_WHEN_BYPASSING: ClientVersion = ClientVersion(2, 1, 358);

pub(crate) fn request<'a>(agent: &'static dyn Agent, payload: &'a Payload, delivery: Delivery<'_>) -> Request<'a> {
    let mut decoder = Decoder { fields: payload.fields(), error: payload.error.clone() };
    let event = decoder.event(delivery.registered);
    let permission_mode = decoder.text("permission_mode");
    let tool = decoder.text("tool_name").filter(|name| !name.is_empty());
    let (spec, input) = (event.spec(), decoder.value("tool_input"));
    let may_skip_prompts = wire(&event).mechanism == Mechanism::PermissionDecision
        && permission_mode == Some("bypassPermissions")
        && delivery.client < Some(ASKS_WHEN_BYPASSING);
    // The client lets no hook block a change to managed settings.
    let is_managed_change = event == Event::ConfigChange && decoder.text("source") == Some("policy_settings");
    Request {
        agent,
        client: delivery.client,
        can: Abilities {
            stop: spec.enforceable() && !is_managed_change,
            ask: spec.carries(Verdict::Ask) && !may_skip_prompts,
            add_context: spec.accepts_context,
            replace_output: event == Event::PostToolUse,
        },
        ids: Ids {
            session: decoder.text("session_id"),
            prompt: decoder.text("prompt_id"),
            tool_use: decoder.text("tool_use_id"),
            subagent: decoder.text("agent_id"),
        },
        agent_type: decoder.text("agent_type"),
        permission_mode,
        cwd: decoder.text("cwd").filter(|cwd| !cwd.is_empty()),
        transcript: decoder.text("transcript_path"),
        tool,
        mcp_server: decoder.text("mcp_server_name"),
        recipient: tool.and_then(|tool| tools::recipient(tool, input)),
        input,
        wants: decoder.wants(&event, tool),
        other_calls: Vec::new(),
        results: decoder.results(&event),
        error: decoder.error,
        event,
        payload,
    }
}

/// As much as can be read of what a call wants, and the first thing that is wrong with it.
pub(crate) fn wants_of<'a>(name: &'a str, input: &'a Value) -> (Vec<Want<'a>>, Option<RequestError>) {
    let mut wants = Vec::new();
    let mut error = (!input.is_object() && !input.is_null())
        .then_some(RequestError::FieldType { field: "tool_input", expected: "an object" });
    if let Some((server, tool)) = name.strip_prefix("mcp__").and_then(|name| name.split_once("__")) {
        wants.push(Want::Mcp { server, tool, arguments: input });
    } else if let Some(tool) = tools::named(name) {
        error = error.or(tool_input::read(tool, input, &mut wants));
    }
    (wants, error)
}

struct Decoder<'a> {
    fields: &'a Map<String, Value>,
    /// The first thing wrong. The rest is still read, for the record.
    error: Option<RequestError>,
}

impl<'a> Decoder<'a> {
    fn event(&mut self, registered: Option<&str>) -> Event {
        let sent = self.text("hook_event_name");
        let [registered, sent] = [registered, sent].map(|name| Some(self.named(name.filter(|name| !name.is_empty())?)));
        match (registered, sent) {
            (Some(registered), Some(sent)) if registered != sent => {
                let (registered_name, sent_name) = (registered.name().to_owned(), sent.name().to_owned());
                self.fail(RequestError::Misregistered { registered: registered_name, sent: sent_name });
                if answers_as_sent(&registered, &sent) { sent } else { registered }
            }
            (Some(event), _) | (None, Some(event)) => event,
            (None, None) => {
                self.fail(RequestError::MissingField("hook_event_name"));
                Event::unnamed()
            }
        }
    }

    fn named(&self, name: &str) -> Event {
        match Event::named(name) {
            Event::Unknown { name, .. } => {
                Event::Unknown { name, inverted: self.fields.contains_key("stop_hook_active") }
            }
            known => known,
        }
    }

    fn wants(&mut self, event: &Event, tool: Option<&'a str>) -> Vec<Want<'a>> {
        match (event, tool) {
            (Event::UserPromptSubmit, _) => {
                let source = self.text("source");
                self.text("prompt").map(|text| prompts::submitted(text, source)).into_iter().collect()
            }
            (Event::UserPromptExpansion, _) => {
                ["prompt", "command_args"].into_iter().filter_map(|key| self.text(key)).map(prompts::typed).collect()
            }
            (Event::ConfigChange, _) => self.changed_settings().map(Want::Settings).into_iter().collect(),
            (Event::Elicitation, _) => self.text("url").map(|url| Want::Fetch { url }).into_iter().collect(),
            (_, Some(tool)) => self.tool_wants(event, tool),
            (Event::PreSkillShellCommand, None) => self.tool_wants(event, "Bash"),
            (_, None) => {
                if event.spec().tool_gate {
                    self.fail(RequestError::MissingField("tool_name"));
                }
                Vec::new()
            }
        }
    }

    fn tool_wants(&mut self, event: &Event, name: &'a str) -> Vec<Want<'a>> {
        let (wants, error) = wants_of(name, self.value("tool_input"));
        // After the gate, such a call has been refused or has failed, and its result must still be governed.
        if let Some(error) = error.filter(|_| event.spec().tool_gate) {
            self.fail(error);
        }
        wants
    }

    fn changed_settings(&mut self) -> Option<SettingsScope<'a>> {
        match (self.text("source"), self.text("file_path")) {
            (Some("skills"), _) => None,
            (_, Some(path)) => Some(SettingsScope::File(path)),
            (Some("user_settings"), None) => Some(SettingsScope::User),
            (Some("project_settings"), None) => Some(SettingsScope::Project),
            (Some("local_settings"), None) => Some(SettingsScope::Local),
            _ => None,
        }
    }

    fn results(&mut self, event: &Event) -> Vec<ToolResult<'a>> {
        match (event, self.value("tool_calls")) {
            (Event::PostToolUse, _) => vec![results::of(self.fields, "tool_response")],
            (Event::PostToolUseFailure, _) => vec![results::of(self.fields, "error")],
            (Event::PostToolBatch, Value::Array(calls)) if calls.iter().all(Value::is_object) => {
                calls.iter().filter_map(Value::as_object).map(|call| results::of(call, "tool_response")).collect()
            }
            (Event::PostToolBatch, calls) if !calls.is_null() => {
                self.fail(RequestError::FieldType { field: "tool_calls", expected: "a list of objects" });
                Vec::new()
            }
            _ => Vec::new(),
        }
    }

    fn value(&self, field: &str) -> &'a Value {
        self.fields.get(field).unwrap_or(&Value::Null)
    }

    fn text(&mut self, field: &'static str) -> Option<&'a str> {
        let value = self.value(field);
        if !value.is_string() && !value.is_null() {
            self.fail(RequestError::FieldType { field, expected: "text" });
        }
        value.as_str()
    }

    fn fail(&mut self, error: RequestError) {
        self.error.get_or_insert(error);
    }
}

/// The client honours the shape of the event that it sent. So a fault takes that shape whenever it refuses, and
/// whenever a block would keep the agent running. But a payload's name cannot lift a gate.
fn answers_as_sent(registered: &Event, sent: &Event) -> bool {
    (sent.is_known() && sent.spec().on_fault == OnFault::Deny)
        || registered.spec().on_fault == OnFault::Neutral
        || (wire(sent).mechanism == Mechanism::Inverted && !registered.spec().tool_gate)
}
