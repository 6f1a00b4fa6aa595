//! What the client sends on stdin.

use serde_json::{Map, Value};

use crate::Event;

/// The largest event that is read.
pub const MAX_EVENT_BYTES: usize = 64 << 20;

#[derive(Debug, thiserror::Error)]
pub enum PayloadError {
    #[error("the event is larger than the limit of 64 MiB")]
    TooLarge,
    #[error("the event is not valid JSON ({0})")]
    NotJson(#[from] serde_json::Error),
    #[error("the event is not a JSON object")]
    NotAnObject,
}

/// One event's JSON. It is kept whole, because rules may match any field and clients add new ones.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Payload {
    fields: Map<String, Value>,
}

impl Payload {
    pub fn parse(bytes: &[u8]) -> Result<Self, PayloadError> {
        if bytes.len() > MAX_EVENT_BYTES {
            return Err(PayloadError::TooLarge);
        }
        Self::try_from(parse_json(bytes)?)
    }

    /// The event that this payload belongs to. The name that the settings `registered` outranks its own.
    pub fn event(&self, registered: Option<&str>) -> Option<Event> {
        let name = registered.or_else(|| self.text("hook_event_name")).filter(|name| !name.is_empty())?;
        Some(match Event::named(name) {
            Event::Unknown { name, .. } => {
                Event::Unknown { name, inverted: self.fields.contains_key("stop_hook_active") }
            }
            known => known,
        })
    }

    pub fn fields(&self) -> &Map<String, Value> {
        &self.fields
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        self.fields.get(key)
    }

    /// A top-level string field.
    pub fn text(&self, key: &str) -> Option<&str> {
        self.get(key)?.as_str()
    }

    pub fn tool_name(&self) -> Option<&str> {
        self.text("tool_name")
    }

    pub fn tool_input(&self) -> Option<&Value> {
        self.get("tool_input")
    }

    /// The server and the tool of an MCP call, from a name of the form `mcp__server__tool`.
    pub fn mcp_tool(&self) -> Option<(&str, &str)> {
        self.tool_name()?.strip_prefix("mcp__")?.split_once("__")
    }
}

impl From<Map<String, Value>> for Payload {
    fn from(fields: Map<String, Value>) -> Self {
        Self { fields }
    }
}

impl TryFrom<Value> for Payload {
    type Error = PayloadError;

    fn try_from(value: Value) -> Result<Self, PayloadError> {
        match value {
            Value::Object(fields) => Ok(Self { fields }),
            _ => Err(PayloadError::NotAnObject),
        }
    }
}

/// Parses JSON as JavaScript programs write it: a byte-order mark is skipped and a lone surrogate becomes U+FFFD.
pub fn parse_json(bytes: &[u8]) -> serde_json::Result<Value> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    serde_json::from_slice(bytes).or_else(|_| serde_json::from_slice(&without_lone_surrogates(bytes)))
}

/// The client cuts long strings by UTF-16 units, which can leave half of a pair behind.
fn without_lone_surrogates(json: &[u8]) -> Vec<u8> {
    const ESCAPE_LEN: usize = 6;
    let unit_at = |at: usize| {
        let digits = json.get(at..at + ESCAPE_LEN)?.strip_prefix(b"\\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    let mut mended = json.to_vec();
    let mut at = 0;
    while let Some(offset) = json.get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += offset;
        at += match (unit_at(at), unit_at(at + ESCAPE_LEN)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => 2 * ESCAPE_LEN,
            (Some(0xD800..=0xDFFF), _) => {
                if let Some(escape) = mended.get_mut(at..at + ESCAPE_LEN) {
                    escape.copy_from_slice(b"\\ufffd");
                }
                ESCAPE_LEN
            }
            _ => 2,
        };
    }
    mended
}
