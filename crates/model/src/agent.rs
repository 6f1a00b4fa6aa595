//! What the gate needs to know of a coding agent's client. The `hookgate-agents` crate has the implementations.

use std::fmt;

use serde_json::Value;

use crate::{Answer, ClientVersion, Event, FieldNames, Limits, Payload, Request, Tool, ToolResult};

/// One client's wire format, events and tools.
pub trait Agent: fmt::Debug + Sync {
    /// Its name in a policy, such as `claude`.
    fn name(&self) -> &'static str;

    /// Its name for people, such as `Claude Code`.
    fn title(&self) -> &'static str;

    /// The newest release that its tables were measured on.
    fn measured(&self) -> ClientVersion;

    /// The events that a hook is always registered for, each with the client's own name for it.
    fn events(&self) -> Vec<(&'static str, Event)>;

    fn limits(&self) -> Limits;

    /// Puts what the client sent into the canonical names, which rules and records use. Call it once, before `decode`.
    fn translate(&self, sent: Payload, registered: Option<&str>, files: &dyn ClientFiles) -> Payload;

    /// What the client sends before it runs a shell command.
    fn shell_call(&self, command: &str, cwd: &str, session: &str) -> Payload;

    /// Reads a payload that is in the canonical names. Always gives a request, since even a payload that is wrong must
    /// be refused in its event's shape. What is wrong is in [`Request::error`].
    fn decode<'a>(&self, payload: &'a Payload, delivery: Delivery<'_>) -> Request<'a>;

    fn encode(&self, event: &Event, answer: Answer) -> Reply;

    /// The built-in tools, by their canonical names.
    fn tools(&self) -> &'static [Tool];

    /// The fields that every payload may have, and those of this event's.
    fn fields(&self, event: &Event) -> [FieldNames; 2];

    /// False for an event that the client lacks, or on which a hook would replace the client's own behaviour.
    fn may_register(&self, event: &Event) -> bool;

    /// A result in the shape of `result` that shows the model `text` and nothing else.
    fn showing(&self, result: &ToolResult<'_>, text: &str) -> Value;

    /// A result in the shape of `result` that has none of its text, with `notice` where there is a place for it.
    fn withholding(&self, result: &ToolResult<'_>, notice: &str) -> Value;

    /// The strings in `value`, a version of `result`, that are a program's log. They are given as JSON pointers.
    fn logs(&self, result: &ToolResult<'_>, value: &Value) -> Vec<String>;

    fn tool(&self, name: &str) -> Option<&'static Tool> {
        self.tools().iter().find(|tool| tool.name == name)
    }
}

/// What a client leaves out of a payload, as far as files on its machine tell. The defaults are for having no disk.
pub trait ClientFiles {
    /// Whether it is known that nothing is at this absolute path.
    fn is_missing(&self, _path: &str) -> bool {
        false
    }

    /// The names of the MCP servers that the client is set up with.
    fn mcp_servers(&self) -> Vec<String> {
        Vec::new()
    }

    /// The session that this subagent works for.
    fn session_of(&self, _subagent: &str) -> Option<String> {
        None
    }
}

/// For a payload that comes from another machine.
pub struct NoClientFiles;

impl ClientFiles for NoClientFiles {}

/// What is known of a payload from the way that it arrived.
#[derive(Clone, Copy, Debug, Default)]
pub struct Delivery<'a> {
    /// The event that the client's settings registered the hook for, by the client's name or the canonical one.
    pub registered: Option<&'a str>,
    pub client: Option<ClientVersion>,
}

/// What the hook process writes and returns.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reply {
    pub stdout: String,
    pub stderr: String,
    pub exit_code: u8,
}
