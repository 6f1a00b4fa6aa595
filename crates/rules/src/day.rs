use std::borrow::Cow;
use std::fmt;

use jiff::civil::Date;
use jiff::{Timestamp, tz::Offset};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, de};

/// The last day of a trial or an exception, in UTC: `TZ` must not be able to prolong either.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Day(Date);

impl Day {
    /// The first moment at which it is over.
    pub fn end(self) -> Timestamp {
        self.0.tomorrow().and_then(|next| Offset::UTC.to_timestamp(next.into())).unwrap_or(Timestamp::MAX)
    }

    pub fn is_over(self, now: Timestamp) -> bool {
        Offset::UTC.to_datetime(now).date() > self.0
    }
}

impl fmt::Display for Day {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<'de> Deserialize<'de> for Day {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if !deserializer.is_human_readable() {
            return Date::deserialize(deserializer).map(Self);
        }
        let text = match toml::Value::deserialize(deserializer)? {
            toml::Value::String(text) => text,
            other => other.to_string(),
        };
        text.parse().map(Self).map_err(|_| de::Error::custom(format!("`{text}` is not a date; write it as YYYY-MM-DD")))
    }
}

impl JsonSchema for Day {
    fn schema_name() -> Cow<'static, str> {
        "Day".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "format": "date" })
    }
}
