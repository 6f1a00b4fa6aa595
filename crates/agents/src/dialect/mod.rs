//! What the clients other than Claude Code share. Each one's payload is translated into the canonical names, and then
//! read as Claude Code's is. A record keeps the translation, so a replay needs nothing of the client's format.

pub(crate) mod calls;
mod decode;
pub(crate) mod reply;
pub(crate) mod results;

use hookgate_model::{
    Agent, Answer, ClientFiles, ClientVersion, Delivery, Event, FieldNames, Limits, Payload, Reply, Request,
    RequestError, Tool, ToolResult,
};
use serde_json::{Map, Value};

use crate::claude::{self, Claude};

pub(crate) type Fields = Map<String, Value>;

/// The key of the session's working folder, where a call runs in another.
pub(crate) const SESSION_FOLDER: &str = "workspace_cwd";

/// Those that every payload may have. `client_tool` is the client's own name for the tool.
const COMMON_FIELDS: FieldNames = FieldNames::new(
    "hook_event_name session_id prompt_id agent_id transcript_path cwd permission_mode agent_type model client_tool \
     patch_action other_calls workspace_cwd",
    "hunks",
);

/// An agent whose client has its own names for events, tools and fields.
#[derive(Debug)]
pub struct Dialect {
    pub(crate) name: &'static str,
    pub(crate) title: &'static str,
    pub(crate) measured: ClientVersion,
    /// One line for each event: the client's name, the canonical one, and `context` if a reply can add some.
    pub(crate) events: &'static str,
    /// Renames the payload's fields. Its `hook_event_name` is then still the client's.
    pub(crate) fields: fn(&mut Fields, &dyn ClientFiles) -> Result<(), RequestError>,
    /// The canonical calls that a call of one of its tools stands for.
    pub(crate) calls: fn(calls::Sent<'_>) -> Result<Vec<calls::Translated>, RequestError>,
    /// The files that the client sends along with a prompt.
    pub(crate) mentions: fn(&str) -> Vec<&str>,
    pub(crate) encode: fn(&Event, reply::Said) -> Reply,
    pub(crate) shell_call: fn(&str, &str, &str) -> Value,
    pub(crate) limits: Limits,
}

impl Dialect {
    /// Each event's own name, its canonical one, and whether a reply can add context.
    fn event_rows(&self) -> impl Iterator<Item = (&'static str, &'static str, bool)> {
        self.events.lines().filter_map(|line| {
            let mut words = line.split_ascii_whitespace();
            Some((words.next()?, words.next()?, words.next().is_some()))
        })
    }

    fn canonical_event<'n>(&self, name: &'n str) -> &'n str {
        self.event_rows().find(|(own, ..)| *own == name).map_or(name, |(_, canonical, _)| canonical)
    }

    fn takes_context(&self, event: &Event) -> bool {
        self.event_rows().any(|(_, canonical, takes_context)| takes_context && canonical == event.name())
    }
}

impl Agent for Dialect {
    fn name(&self) -> &'static str {
        self.name
    }

    fn title(&self) -> &'static str {
        self.title
    }

    fn measured(&self) -> ClientVersion {
        self.measured
    }

    fn events(&self) -> Vec<(&'static str, Event)> {
        self.event_rows().map(|(own, canonical, _)| (own, Event::named(canonical))).collect()
    }

    fn limits(&self) -> Limits {
        self.limits
    }

    fn translate(&self, sent: Payload, registered: Option<&str>, files: &dyn ClientFiles) -> Payload {
        let mut fields = sent.into_fields();
        results::unpack_keys(&mut fields);
        let renamed = (self.fields)(&mut fields, files);
        if let Some(Value::String(name)) = fields.get_mut("hook_event_name") {
            *name = self.canonical_event(name).to_owned();
        }
        let event = fields.get("hook_event_name").and_then(Value::as_str).or(registered);
        let has_run = event.is_some_and(|event| self.canonical_event(event).starts_with("PostToolUse"));
        // After the gate, such a call has been refused or has failed, and its result must still be governed.
        let translated = calls::translate(&mut fields, self.calls, files).err().filter(|_| !has_run);
        results::put_in_shape(&mut fields);
        let mut payload = Payload::from(fields);
        payload.error = renamed.err().or(translated);
        payload
    }

    fn shell_call(&self, command: &str, cwd: &str, session: &str) -> Payload {
        Payload::try_from((self.shell_call)(command, cwd, session)).unwrap_or_default()
    }

    fn decode<'a>(&self, payload: &'a Payload, delivery: Delivery<'_>) -> Request<'a> {
        decode::request(self, payload, delivery)
    }

    fn encode(&self, event: &Event, answer: Answer) -> Reply {
        (self.encode)(event, reply::Said::new(event, answer, self.takes_context(event)))
    }

    fn tools(&self) -> &'static [Tool] {
        Claude.tools()
    }

    fn fields(&self, event: &Event) -> [FieldNames; 2] {
        [COMMON_FIELDS, claude::wire(event).fields]
    }

    fn may_register(&self, event: &Event) -> bool {
        self.event_rows().any(|(_, canonical, _)| canonical == event.name())
    }

    fn showing(&self, _: &ToolResult<'_>, text: &str) -> Value {
        text.into()
    }

    fn withholding(&self, _: &ToolResult<'_>, notice: &str) -> Value {
        notice.into()
    }

    fn logs(&self, result: &ToolResult<'_>, value: &Value) -> Vec<String> {
        Claude.logs(result, value)
    }
}

/// `names` are pairs such as `toolName>tool_name`, separated by spaces.
pub(crate) fn rename(fields: &mut Fields, names: &str) {
    for (own, canonical) in names.split_ascii_whitespace().filter_map(|pair| pair.split_once('>')) {
        if let Some(value) = fields.shift_remove(own) {
            fields.insert(canonical.to_owned(), value);
        }
    }
}
