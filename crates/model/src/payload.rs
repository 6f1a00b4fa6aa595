//! An event's fields, as the client sent them.

use serde_json::{Map, Value};

use crate::json::{is_too_deep, parse_json_with};
use crate::{MAX_JSON_DEPTH, RequestError, packed, parse_json};

/// The largest event that is read.
pub const MAX_EVENT_BYTES: usize = 64 << 20;
/// The results in a smaller event are not [packed].
const PACKED_FROM_BYTES: usize = 256 << 10;

#[derive(Debug, thiserror::Error)]
pub enum PayloadError {
    #[error("the event is larger than the limit of {} MiB", MAX_EVENT_BYTES >> 20)]
    TooLarge,
    #[error("the event's JSON is nested deeper than the limit of {MAX_JSON_DEPTH} levels")]
    TooDeep,
    #[error("the event is not valid JSON ({0})")]
    NotJson(serde_json::Error),
    #[error("the event is not a JSON object")]
    NotAnObject,
}

/// One event's JSON. Only an agent's `decode`, a rule's `field` condition and the record read it by key.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Payload {
    fields: Map<String, Value>,
    /// What was found wrong with it before it was decoded.
    pub error: Option<RequestError>,
}

impl Payload {
    pub fn parse(bytes: &[u8]) -> Result<Self, PayloadError> {
        if bytes.len() > MAX_EVENT_BYTES {
            return Err(PayloadError::TooLarge);
        }
        match if bytes.len() < PACKED_FROM_BYTES { parse_json(bytes) } else { parse_json_with(bytes, packed::parse) } {
            Ok(value) => Self::try_from(value),
            Err(error) if is_too_deep(&error) => Err(PayloadError::TooDeep),
            Err(error) => Err(PayloadError::NotJson(error)),
        }
    }

    pub fn fields(&self) -> &Map<String, Value> {
        &self.fields
    }

    pub fn into_fields(self) -> Map<String, Value> {
        self.fields
    }
}

impl From<Map<String, Value>> for Payload {
    fn from(fields: Map<String, Value>) -> Self {
        Self { fields, error: None }
    }
}

impl TryFrom<Value> for Payload {
    type Error = PayloadError;

    fn try_from(value: Value) -> Result<Self, PayloadError> {
        match value {
            Value::Object(fields) => Ok(fields.into()),
            _ => Err(PayloadError::NotAnObject),
        }
    }
}
