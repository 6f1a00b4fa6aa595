//! The tables of a policy that are not rules.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::Value;

use crate::{Patterns, Regexp};

/// What is done to tool output. Everything is off unless it is set.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Output {
    /// Replace secrets with placeholders.
    pub redact: Switch,
    /// Fold recognised noise in logs.
    pub compact: Switch,
    /// Replace timestamps, temp paths and control characters.
    pub normalize: Switch,
    /// Redact personal data too.
    pub personal_data: bool,
    /// Secret formats of your own.
    pub patterns: Vec<SecretPattern>,
    /// Values that are not secrets, as regular expressions. They act on this layer only.
    pub allow: Vec<Regexp>,
    /// The `age` public key that originals with secrets in them are sealed to.
    #[serde(deserialize_with = "crate::recipient::checked")]
    pub recipient: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SecretPattern {
    pub name: String,
    pub regex: Regexp,
}

impl Output {
    /// Adds an included file's table to this one.
    pub fn absorb(&mut self, included: &Self) {
        self.redact.absorb(&included.redact);
        self.compact.absorb(&included.compact);
        self.normalize.absorb(&included.normalize);
        self.personal_data |= included.personal_data;
        self.patterns.extend_from_slice(&included.patterns);
        self.allow.extend_from_slice(&included.allow);
        self.recipient = self.recipient.take().or_else(|| included.recipient.clone());
    }
}

/// `true`, `false`, or globs on the tools that something is on for.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(transparent)]
pub struct Switch(Vec<Patterns>);

impl Switch {
    pub fn is_on(&self) -> bool {
        !self.0.is_empty()
    }

    pub fn is_on_for(&self, tool: &str) -> bool {
        self.0.iter().any(|tools| tools.matches_tool(tool))
    }

    pub fn tools(&self) -> impl Iterator<Item = &str> {
        self.0.iter().flat_map(Patterns::iter)
    }

    fn absorb(&mut self, other: &Self) {
        self.0.extend_from_slice(&other.0);
    }
}

impl<'de> Deserialize<'de> for Switch {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if !deserializer.is_human_readable() {
            return Vec::deserialize(deserializer).map(Self);
        }
        let tools = match Value::deserialize(deserializer)? {
            Value::Bool(false) => return Ok(Self::default()),
            Value::Bool(true) => Value::from("*"),
            tools @ Value::Array(_) => tools,
            // A bare string is refused, since "true" would otherwise name a tool and turn nothing on.
            _ => return Err(de::Error::custom(r#"expected true, false or a list of tools such as ["Bash"]"#)),
        };
        Patterns::deserialize(tools).map(|tools| Self(vec![tools])).map_err(de::Error::custom)
    }
}

impl JsonSchema for Switch {
    fn schema_name() -> Cow<'static, str> {
        "Switch".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": ["boolean", "array"], "items": { "type": "string" } })
    }
}

/// The ledger's settings. Only the base layer's count.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Audit {
    /// How much to keep, such as "500 MiB". 1 GiB if left out.
    #[serde(deserialize_with = "size")]
    #[schemars(with = "Option<String>")]
    pub retention: Option<u64>,
}

/// The copies that `hookgate undo` restores. Only the base layer's settings count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Undo {
    /// Whether to save what a call destroys. True if left out.
    pub enabled: Option<bool>,
    /// How much to keep, such as "10 GB". 2 GB if left out.
    #[serde(deserialize_with = "size")]
    #[schemars(with = "Option<String>")]
    pub budget: Option<u64>,
    /// For how many days. 7 if left out.
    pub days: Option<std::num::NonZeroU32>,
}

fn size<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<u64>, D::Error> {
    if !deserializer.is_human_readable() {
        return Option::deserialize(deserializer);
    }
    let text = String::deserialize(deserializer)?;
    // A number with no unit would be bytes, and erase the ledger of someone who meant days or gigabytes.
    let bytes = parse_size::parse_size(&text).ok().filter(|&bytes| bytes >= 1_000_000);
    bytes
        .map(Some)
        .ok_or_else(|| de::Error::custom(format!("`{text}` is not a size of 1 MB or more, such as \"2 GiB\"")))
}

/// What `hookgate sync` sends and sets up. Only the managed layer's counts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Fleet {
    /// Upload commands, paths and arguments too, not only envelopes.
    pub upload_content: bool,
    /// The agents that a bundle governs besides Claude Code: `codex`, `copilot` or `gemini`.
    pub agents: Vec<String>,
}
