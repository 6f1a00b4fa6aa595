//! Conditions on any field of the payload.

use std::borrow::Cow;

use hookgate_model::Request;
use hookgate_model::packed::unpack;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::Value;

use crate::{Patterns, Regexp};

/// Globs that must match a field's whole text, or a regular expression that must occur in it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub enum FieldCondition {
    #[serde(rename = "glob")]
    Globs(Patterns),
    #[serde(rename = "regex")]
    Regex(Regexp),
}

/// How a regular expression is tried on a text.
pub(crate) type Search = fn(&Regexp, &str) -> bool;

impl FieldCondition {
    /// `path` is dotted. A list matches if any element does, and an object if any value does.
    pub(crate) fn matches(&self, path: &str, request: &Request<'_>, call: usize, search: Search) -> bool {
        let mut keys = path.split('.');
        match (keys.next().unwrap_or_default(), request.call(call)) {
            ("tool_input", (_, input)) if call > 0 => self.holds_below(input, keys, search),
            ("tool_name", (Some(tool), _)) if call > 0 => self.holds_below(&tool.into(), keys, search),
            (key, _) => request.payload.fields().get(key).is_some_and(|value| self.holds_below(value, keys, search)),
        }
    }

    fn holds_below(&self, value: &Value, keys: std::str::Split<'_, char>, search: Search) -> bool {
        if let Some(part) = unpack(value) {
            return self.holds_below(&part, keys, search);
        }
        let mut rest = keys.clone();
        match (value, rest.next()) {
            (Value::Array(items), _) => items.iter().any(|item| self.holds_below(item, keys.clone(), search)),
            (Value::Object(fields), Some(key)) => {
                let mut parts = fields.values().filter_map(unpack);
                fields.get(key).is_some_and(|field| self.holds_below(field, rest, search))
                    || parts.any(|part| self.holds_below(&part, keys.clone(), search))
            }
            (Value::Object(fields), None) => fields.values().any(|field| self.holds_below(field, keys.clone(), search)),
            (Value::Null, _) | (_, Some(_)) => false,
            (Value::String(text), None) => self.holds_for(text, search),
            (scalar, None) => self.holds_for(&scalar.to_string(), search),
        }
    }

    fn holds_for(&self, text: &str, search: Search) -> bool {
        match self {
            Self::Globs(globs) => globs.matches(text),
            Self::Regex(regex) => search(regex, text),
        }
    }
}

impl<'de> Deserialize<'de> for FieldCondition {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(remote = "FieldCondition", rename_all = "lowercase")]
        enum Tagged {
            #[serde(rename = "glob")]
            Globs(Patterns),
            Regex(Regexp),
        }
        if !deserializer.is_human_readable() {
            return Tagged::deserialize(deserializer);
        }
        let condition = match Value::deserialize(deserializer)? {
            Value::Object(table) if table.keys().all(|key| key != "glob" && key != "regex") => {
                let advice = r#"expected a glob or `{ regex = ".." }`; quote a dotted name: `"tool_input.url" = ..`"#;
                return Err(de::Error::custom(advice));
            }
            table @ Value::Object(_) => Tagged::deserialize(table),
            globs @ (Value::String(_) | Value::Array(_)) => Patterns::deserialize(globs).map(Self::Globs),
            scalar => Patterns::deserialize(Value::String(scalar.to_string())).map(Self::Globs),
        };
        condition.map_err(de::Error::custom)
    }
}

impl JsonSchema for FieldCondition {
    fn schema_name() -> Cow<'static, str> {
        "FieldCondition".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let globs = generator.subschema_for::<Patterns>();
        json_schema!({ "anyOf": [globs, { "type": ["boolean", "number"] }, {
            "type": "object",
            "properties": { "glob": globs, "regex": { "type": "string" } },
            "additionalProperties": false,
            "minProperties": 1,
            "maxProperties": 1,
        }] })
    }
}
