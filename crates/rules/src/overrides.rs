//! The `override` key of a rule or an adjustment, and the `[approval]` table that goes with it.

use std::borrow::Cow;
use std::fmt;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::Value;

const PUBLIC_KEY_PREFIX: &str = "hookgate-public-1:";
const PUBLIC_KEY_DIGITS: usize = 64;

/// Who may lift a managed rule. The stricter comes last.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub enum Override {
    /// The user whose call it stopped, with a reason.
    #[serde(rename = "self")]
    User,
    /// Another person, who is in this group of the sign-on provider.
    #[serde(rename = "approvers")]
    Approvers(String),
}

impl Override {
    pub fn approvers(&self) -> Option<&str> {
        if let Self::Approvers(group) = self { Some(group) } else { None }
    }
}

impl fmt::Display for Override {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::User => f.write_str("self"),
            Self::Approvers(group) => write!(f, "approvers {group}"),
        }
    }
}

impl Serialize for Override {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, serializer)
    }
}

impl<'de> Deserialize<'de> for Override {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if !deserializer.is_human_readable() {
            return Self::deserialize(deserializer);
        }
        let read = Self::deserialize(Value::deserialize(deserializer)?);
        match read.map_err(|_| de::Error::custom(r#"expected "self", or { approvers = "GROUP" } with one group"#))? {
            Self::Approvers(group) if group.is_empty() || group.trim() != group || group.contains(char::is_control) => {
                Err(de::Error::custom("`approvers` must be a group's name: one line, with no space at either end"))
            }
            read => Ok(read),
        }
    }
}

impl JsonSchema for Override {
    fn schema_name() -> Cow<'static, str> {
        "Override".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "oneOf": [
            { "const": "self", "description": "The user whose call it stopped, with a reason." },
            {
                "type": "object",
                "description": "Another person, who is in this group of the sign-on provider.",
                "properties": { "approvers": { "type": "string", "minLength": 1 } },
                "required": ["approvers"],
                "additionalProperties": false,
            },
        ] })
    }
}

/// Approval by a second person. Only the managed layer's counts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Approval {
    /// The public keys whose grants lift rules that have `approvers`. `hookgate fleet grant-key` prints the server's.
    #[serde(deserialize_with = "public_keys")]
    pub keys: Vec<String>,
}

/// Only the form is checked: the signature library would have to be compiled for the build script too.
fn public_keys<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let keys = Vec::<String>::deserialize(deserializer)?;
    let is_key = |key: &String| {
        let digits = key.trim().strip_prefix(PUBLIC_KEY_PREFIX).unwrap_or_default();
        digits.len() == PUBLIC_KEY_DIGITS && digits.bytes().all(|digit| digit.is_ascii_hexdigit())
    };
    // The text is not quoted: it may be a secret key pasted by mistake.
    let refusal = "this is not a public key; give the whole line that `hookgate fleet grant-key` prints";
    if keys.iter().all(is_key) { Ok(keys) } else { Err(de::Error::custom(refusal)) }
}
