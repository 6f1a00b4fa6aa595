//! One event, decoded.

use serde_json::Value;

use crate::{Agent, ClientVersion, Event, Message, Payload, ResultShape, Want};

/// It borrows its texts from the payload, which may be tens of megabytes.
#[derive(Clone, Debug)]
pub struct Request<'a> {
    pub agent: &'static dyn Agent,
    pub client: Option<ClientVersion>,
    pub event: Event,
    pub can: Abilities,
    pub ids: Ids<'a>,
    /// The type of the subagent that makes the call.
    pub agent_type: Option<&'a str>,
    pub permission_mode: Option<&'a str>,
    pub cwd: Option<&'a str>,
    pub transcript: Option<&'a str>,
    pub tool: Option<&'a str>,
    /// The MCP server that puts a question to the user.
    pub mcp_server: Option<&'a str>,
    /// The subagent that the call sends a message to, or resumes.
    pub recipient: Option<&'a str>,
    /// The tool's input, for a check on every text in it. It is `Null` where there is no tool.
    pub input: &'a Value,
    pub wants: Vec<Want<'a>>,
    /// Where the client's one call stands for several canonical ones, such as a patch of two files: those after the first.
    pub other_calls: Vec<Call<'a>>,
    /// What the tool gave, or each tool of a batch.
    pub results: Vec<ToolResult<'a>>,
    /// Why the request cannot be judged. The gate answers that as a fault.
    pub error: Option<RequestError>,
    pub payload: &'a Payload,
}

/// A call of a tool, by its canonical name.
#[derive(Clone, Debug, PartialEq)]
pub struct Call<'a> {
    pub tool: &'a str,
    pub input: &'a Value,
    pub wants: Vec<Want<'a>>,
}

/// What an answer to this very request can do on this client.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Abilities {
    /// A deny keeps the action from happening.
    pub stop: bool,
    /// An ask is sure to reach a person.
    pub ask: bool,
    pub add_context: bool,
    pub replace_output: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Ids<'a> {
    pub session: Option<&'a str>,
    pub prompt: Option<&'a str>,
    pub tool_use: Option<&'a str>,
    /// Set in a subagent.
    pub subagent: Option<&'a str>,
}

/// What a tool gave. A failure is its error text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ToolResult<'a> {
    /// Empty if the payload names none.
    pub tool: &'a str,
    pub tool_use: Option<&'a str>,
    pub shape: ResultShape,
    /// The shell command that printed it.
    pub command: Option<&'a str>,
    /// The file that it says was read or written.
    pub file: Option<&'a str>,
    /// The call's input. The model wrote that itself.
    pub input: &'a Value,
    /// `Null` if the payload has none.
    pub value: &'a Value,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RequestError {
    #[error("the hook is registered as {registered} and was sent {sent}")]
    Misregistered { registered: String, sent: String },
    #[error("the hook is registered for {registered} and was sent an event of {sender}")]
    OtherAgent { registered: &'static str, sender: &'static str },
    /// The call does not say clearly enough what it would do.
    #[error("{0}")]
    Unclear(String),
    #[error("the event has no `{0}`")]
    MissingField(&'static str),
    #[error("the event's `{field}` is not {expected}")]
    FieldType { field: &'static str, expected: &'static str },
    #[error("the input of {tool} needs the key \"{key}\"")]
    MissingKey { tool: &'static str, key: &'static str },
    #[error("the key \"{key}\" in the input of {tool} must be {expected}")]
    KeyType { tool: &'static str, key: &'static str, expected: &'static str },
}

impl<'a> Request<'a> {
    pub fn call_count(&self) -> usize {
        1 + self.other_calls.len()
    }

    /// The tool and the input of each of its calls, which are counted from 0.
    pub fn call(&self, number: usize) -> (Option<&'a str>, &'a Value) {
        let other = number.checked_sub(1).and_then(|position| self.other_calls.get(position));
        other.map_or((self.tool, self.input), |call| (Some(call.tool), call.input))
    }

    pub fn inputs(&self) -> impl Iterator<Item = &'a Value> {
        [self.input].into_iter().chain(self.other_calls.iter().map(|call| call.input))
    }

    /// What each of its calls wants.
    pub fn wants_by_call(&self) -> impl Iterator<Item = &[Want<'a>]> {
        [&self.wants].into_iter().chain(self.other_calls.iter().map(|call| &call.wants)).map(Vec::as_slice)
    }

    /// The text of the shell command that it wants run.
    pub fn command(&self) -> Option<&'a str> {
        self.wants.iter().find_map(|want| if let Want::Shell { text, .. } = want { Some(*text) } else { None })
    }

    pub fn message(&self) -> Option<&Message<'a>> {
        self.wants.iter().find_map(|want| if let Want::Message(message) = want { Some(message) } else { None })
    }
}
