//! Which parts of a payload a record keeps. It is an allow-list: of anything else, it keeps a hash and a length.

use hookgate_actions::Name;
use hookgate_model::{FieldNames, Request};
use serde_json::Value;

/// Words in the name of an MCP argument that is a command, a query or a place.
const KEPT_WORDS: &str = "command cmd commandline argv arg argument sql statement query code input keys path file \
    filename filepath dir directory folder source src destination dest url uri glob include cwd workdir name";
/// Words in the name of one that is a body, whatever else the name says.
const BODY_WORDS: &str = "content text body message prompt string str data script edit new old answer plan";
/// An argument that is one word no longer than this is an id, a name or a choice, and says what the call was about.
const MAX_WORD_BYTES: usize = 256;

/// A place in a payload, and the rule for the fields that stand there.
#[derive(Clone, Copy)]
pub(crate) enum Place {
    Top {
        fields: [FieldNames; 2],
        tool: Option<FieldNames>,
    },
    /// The input of a built-in tool.
    Input(FieldNames),
    /// The input of any other tool. No table lists its keys, so their names have to tell.
    Arguments,
    /// Inside a field that is kept.
    Kept,
}

impl Place {
    pub fn top(request: &Request<'_>) -> Self {
        let tool = request.tool.and_then(|name| request.agent.tool(name)).map(|tool| tool.keys);
        Self::Top { fields: request.agent.fields(&request.event), tool }
    }

    /// The place inside the field, or None if the field is not kept.
    pub fn inside(self, key: &str, value: &Value) -> Option<Self> {
        match self {
            Self::Top { fields, .. } if !fields.iter().any(|fields| fields.keeps(key)) => None,
            Self::Top { tool, .. } if key == "tool_input" => Some(tool.map_or(Self::Arguments, Self::Input)),
            Self::Top { .. } if key == "other_calls" => Some(self),
            Self::Input(keys) if !keys.keeps(key) => None,
            Self::Top { .. } | Self::Input(_) | Self::Kept => Some(Self::Kept),
            Self::Arguments => keeps_argument(key, value).then_some(self),
        }
    }

    /// Whether the field is kept whenever it is not too long.
    pub fn always_keeps(self, key: &str) -> bool {
        self.inside(key, &Value::from("two words")).is_some()
    }
}

fn keeps_argument(key: &str, value: &Value) -> bool {
    let name = Name::new(key);
    match value {
        Value::String(text) => {
            let is_word = text.len() <= MAX_WORD_BYTES && !text.contains(char::is_whitespace);
            // `new_path` is a place, and `new_source` is a body.
            name.has("path url") || (!name.has(BODY_WORDS) && (is_word || name.has(KEPT_WORDS)))
        }
        _ => !name.has("content edit answer"),
    }
}
