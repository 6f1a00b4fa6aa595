//! A payload on its way in: who must be answered, and what it says in the canonical names.

use hookgate_model::{Agent, ClientFiles, ClientVersion, Delivery, Event, Payload, Request, RequestError};

use crate::{ALL, CODEX, COPILOT, Claude, GEMINI};

#[derive(Debug)]
pub struct Received {
    /// The one that the hook is registered for, unless that is a fault and another must understand the refusal.
    pub agent: &'static dyn Agent,
    payload: Payload,
    /// The canonical name of the event that the hook is registered for.
    event: Option<String>,
}

impl Received {
    /// `agent` and `event` are what the hook is registered for. With no agent, the caller has to answer with a fault.
    pub fn new(agent: Option<&'static dyn Agent>, event: Option<&str>, sent: Payload, files: &dyn ClientFiles) -> Self {
        let sender = sender_of(&sent);
        let owner_of_event = || ALL.iter().copied().find(|agent| own_event(*agent, event).is_some());
        let registered = agent.or(sender).or_else(owner_of_event).unwrap_or(&Claude);
        let event = match event.map(Event::named) {
            Some(Event::Unknown { name, .. }) => {
                Some(own_event(registered, event).map_or(name, |own| own.name().to_owned()))
            }
            known => known.map(|event| event.name().to_owned()),
        };
        let agent = sender.unwrap_or(registered);
        let mut payload = agent.translate(sent, event.as_deref(), files);
        if agent.name() != registered.name() {
            payload.error = Some(RequestError::OtherAgent { registered: registered.title(), sender: agent.title() });
        }
        Self { agent, payload, event }
    }

    pub fn decode(&self, client: Option<ClientVersion>) -> Request<'_> {
        self.agent.decode(&self.payload, Delivery { registered: self.event.as_deref(), client })
    }
}

fn own_event(agent: &dyn Agent, name: Option<&str>) -> Option<Event> {
    agent.events().into_iter().find(|(own, _)| Some(*own) == name).map(|(_, event)| event)
}

/// The agent whose dialect a payload is in, where only one writes it so. This never chooses how a call is judged. It
/// only finds a hook that is registered for the wrong agent, whose refusals the sender would ignore.
///
/// Each test takes several signs together, so that one new field in a client's payloads does not refuse them all.
fn sender_of(payload: &Payload) -> Option<&'static dyn Agent> {
    let has = |key: &str| payload.fields().contains_key(key);
    let Some(name) = payload.fields().get("hook_event_name").and_then(|name| name.as_str()) else {
        return (has("sessionId") || has("toolName")).then_some(&COPILOT);
    };
    let is_stamped = has("timestamp") && !has("prompt_id") && !has("permission_mode") && !has("tool_use_id");
    match Event::named(name) {
        Event::Unknown { .. } => {
            let is_geminis = own_event(&GEMINI, Some(name)).is_some() || (is_stamped && has("transcript_path"));
            is_geminis.then_some(&GEMINI)
        }
        Event::SessionStart | Event::SessionEnd | Event::Notification if is_stamped && has("transcript_path") => {
            Some(&GEMINI)
        }
        // Copilot also runs a project's hooks for Claude Code, and then spells some of its keys as that client does.
        _ if is_stamped => Some(&COPILOT),
        Event::SessionStart | Event::SessionEnd => None,
        event if has("turn_id") && !has("prompt_id") && event != Event::MessageDisplay => Some(&CODEX),
        _ => Some(&Claude),
    }
}
