//! Claude Code.

pub(crate) mod decode;
mod encode;
mod events;
pub(crate) mod prompts;
mod results;
mod tool_input;
mod tool_use;
pub(crate) mod tools;
pub mod transcript;

use hookgate_model::{
    Agent, Answer, ClientFiles, ClientVersion, Delivery, Event, FieldNames, Limits, Payload, Reply, Request, Tool,
    ToolResult,
};
use serde_json::Value;

pub use self::events::{Mechanism, Registration, WireEvent, wire};
pub use self::tool_use::ToolUse;

/// The newest release that the tables were measured on.
pub const MEASURED: ClientVersion = ClientVersion(2, 1, 358);

#[derive(Clone, Copy, Debug)]
pub struct Claude;

impl Agent for Claude {
    fn name(&self) -> &'static str {
        "claude"
    }

    fn title(&self) -> &'static str {
        "Claude Code"
    }

    fn measured(&self) -> ClientVersion {
        MEASURED
    }

    fn events(&self) -> Vec<(&'static str, Event)> {
        let always = Event::KNOWN.iter().filter(|event| wire(event).registration == Registration::Always);
        always.map(|event| (event.name(), event.clone())).collect()
    }

    fn limits(&self) -> Limits {
        Limits {
            missing_binary_stops_a_call: true,
            timeout_stops_a_call: true,
            user_can_remove_managed_hook: false,
            table: include_str!("limits.txt"),
        }
    }

    fn translate(&self, sent: Payload, _: Option<&str>, _: &dyn ClientFiles) -> Payload {
        sent
    }

    fn shell_call(&self, command: &str, cwd: &str, session: &str) -> Payload {
        ToolUse { cwd: Some(cwd), session: Some(session), ..ToolUse::bash(command) }.payload(&Event::PreToolUse)
    }

    fn decode<'a>(&self, payload: &'a Payload, delivery: Delivery<'_>) -> Request<'a> {
        decode::request(&Self, payload, delivery)
    }

    fn encode(&self, event: &Event, answer: Answer) -> Reply {
        encode::reply(event, answer)
    }

    fn tools(&self) -> &'static [Tool] {
        tools::TOOLS
    }

    fn fields(&self, event: &Event) -> [FieldNames; 2] {
        [events::COMMON_FIELDS, wire(event).fields]
    }

    fn may_register(&self, event: &Event) -> bool {
        wire(event).registration != Registration::Never
    }

    fn showing(&self, result: &ToolResult<'_>, text: &str) -> Value {
        results::showing(result, text)
    }

    fn withholding(&self, result: &ToolResult<'_>, notice: &str) -> Value {
        results::withholding(result, notice)
    }

    fn logs(&self, result: &ToolResult<'_>, value: &Value) -> Vec<String> {
        results::logs(result.shape, value)
    }
}

/// Reads the `AI_AGENT` variable that the client gives to a hook, such as `claude-code_2-1-358_harness`.
pub fn version_in_variable(value: &str) -> Option<ClientVersion> {
    value.strip_prefix("claude-code_")?.split('_').next()?.replace('-', ".").parse().ok()
}
