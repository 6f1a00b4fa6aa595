//! The calls that a rule should and should not match.

use std::borrow::Cow;
use std::fmt;

use hookgate_protocol::{Event, Payload};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::{Map, Value, json};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Examples {
    #[serde(rename = "match")]
    pub matching: Vec<Example>,
    #[serde(rename = "miss")]
    pub missing: Vec<Example>,
}

/// A payload, kept as JSON text.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Example(String);

/// An example that is not just a Bash command.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ExampleTable {
    /// Left out: the rule's first event.
    event: Option<String>,
    tool: Option<String>,
    input: Option<Map<String, Value>>,
    /// Any other fields of the event.
    #[serde(default)]
    payload: Map<String, Value>,
}

impl Example {
    /// The example as an event. `usual` is the event of one that names none.
    pub fn call(&self, usual: &Event) -> (Event, Payload) {
        let payload = Payload::parse(self.0.as_bytes()).unwrap_or_default();
        (payload.event(None).unwrap_or_else(|| usual.clone()), payload)
    }
}

impl fmt::Display for Example {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (_, payload) = self.call(&Event::PreToolUse);
        f.write_str(payload.tool_input().and_then(|input| input.get("command")?.as_str()).unwrap_or(&self.0))
    }
}

impl<'de> Deserialize<'de> for Example {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if !deserializer.is_human_readable() {
            return String::deserialize(deserializer).map(Self);
        }
        let table = match Value::deserialize(deserializer)? {
            Value::String(command) => json!({ "tool": "Bash", "input": { "command": command } }),
            table => table,
        };
        let ExampleTable { event, tool, input, mut payload } =
            ExampleTable::deserialize(table).map_err(de::Error::custom)?;
        let named = [
            ("hook_event_name", event.map(Value::from)),
            ("tool_name", tool.map(Value::from)),
            ("tool_input", input.map(Value::from)),
        ];
        payload.extend(named.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))));
        Ok(Self(Value::Object(payload).to_string()))
    }
}

impl JsonSchema for Example {
    fn schema_name() -> Cow<'static, str> {
        "Example".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let command = json!({ "type": "string", "description": "A Bash command." });
        json_schema!({ "anyOf": [command, generator.subschema_for::<ExampleTable>()] })
    }
}
