//! Globs as a policy writes them.

use std::borrow::Cow;

use hookgate_actions::glob::{self, Case};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::shorthand::OneOrMany;

/// One glob or a list of them. `*` matches any text; an entry that starts with `!` takes matches away again.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Patterns {
    /// Joined by NUL, so that loading a compiled policy allocates once for each list.
    joined: String,
}

impl Patterns {
    pub fn new<S: AsRef<str>>(globs: impl IntoIterator<Item = S>) -> Result<Self, String> {
        let globs: Vec<S> = globs.into_iter().collect();
        let globs: Vec<&str> = globs.iter().map(AsRef::as_ref).collect();
        globs.iter().try_for_each(|one| glob::validate(one))?;
        if globs.iter().all(|one| one.starts_with('!')) {
            return Err("this matches nothing: give at least one pattern that does not start with `!`".to_owned());
        }
        Ok(Self { joined: globs.join("\0") })
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.joined.split('\0')
    }

    pub fn matches(&self, text: &str) -> bool {
        self.select(|pattern| glob::matches(pattern, text, Case::Exact))
    }

    pub fn matches_tool(&self, tool: &str) -> bool {
        if tool.starts_with("mcp__") { self.matches_mcp_name(tool) } else { self.matches(tool) }
    }

    /// Codex writes `_` for each `-` in the names of MCP servers and their tools, so a glob also matches that spelling.
    pub(crate) fn matches_mcp_name(&self, name: &str) -> bool {
        self.select(|pattern| {
            glob::matches(pattern, name, Case::Exact)
                || (pattern.contains('-') && glob::matches(&with_underscores(pattern), name, Case::Exact))
        })
    }

    pub fn matches_ignoring_case(&self, text: &str) -> bool {
        self.select(|pattern| glob::matches(pattern, text, Case::Ignored))
    }

    /// Whether it matches every text.
    pub fn is_catch_all(&self) -> bool {
        self.included().any(|one| matches!(one, "*" | "**")) && self.excluded().next().is_none()
    }

    /// The entries, if none of them is a pattern.
    pub fn literals(&self) -> Option<Vec<&str>> {
        self.iter().map(|one| (glob::is_plain(one) && !one.starts_with('!')).then_some(one)).collect()
    }

    /// Whether `test` holds for an entry, and for none of those that start with `!`.
    pub(crate) fn select(&self, mut test: impl FnMut(&str) -> bool) -> bool {
        self.included().any(|one| glob::any_alternative(one, &mut test))
            && !self.excluded().any(|one| glob::any_alternative(one, &mut test))
    }

    pub(crate) fn included(&self) -> impl Iterator<Item = &str> {
        self.iter().filter(|one| !one.starts_with('!'))
    }

    pub(crate) fn excluded(&self) -> impl Iterator<Item = &str> {
        self.iter().filter_map(|one| one.strip_prefix('!'))
    }
}

/// A `-` between brackets makes a range, and stays.
fn with_underscores(glob: &str) -> String {
    let mut is_in_brackets = false;
    let respell = |c| {
        is_in_brackets = c == '[' || (is_in_brackets && c != ']');
        if c == '-' && !is_in_brackets { '_' } else { c }
    };
    glob.chars().map(respell).collect()
}

impl Serialize for Patterns {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() && self.joined.contains('\0') {
            serializer.collect_seq(self.iter())
        } else {
            serializer.serialize_str(&self.joined)
        }
    }
}

impl<'de> Deserialize<'de> for Patterns {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            Self::new(OneOrMany::<String>::deserialize(deserializer)?.0).map_err(D::Error::custom)
        } else {
            String::deserialize(deserializer).map(|joined| Self { joined })
        }
    }
}

impl JsonSchema for Patterns {
    fn schema_name() -> Cow<'static, str> {
        "Patterns".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": "A glob or a list of globs. An entry that starts with `!` excludes.",
            "anyOf": [{ "type": "string" }, { "type": "array", "items": { "type": "string" }, "minItems": 1 }],
        })
    }
}
