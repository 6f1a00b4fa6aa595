//! A settings file as its owner wrote it: where each value stands, and edits that leave the other bytes alone.

use std::collections::{HashMap, HashSet};
use std::fmt;

use hookgate_model::{SettingsError, SettingsFile, parse_json};
use serde::de::{Deserializer, MapAccess, Visitor};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::value::RawValue;

use crate::Settings;

/// A line and a column, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

pub struct Document {
    text: String,
    /// Windows PowerShell saves redirected output as UTF-16, and the client reads that too.
    is_utf16: bool,
    has_mark: bool,
    settings: Settings,
    root: Node,
    line_starts: Vec<usize>,
}

/// A value's bytes in the text, and those of its members.
struct Node {
    /// Where the member starts: at its key, or in a list at the value.
    start: usize,
    key: Option<String>,
    value: std::ops::Range<usize>,
    members: Vec<Node>,
}

impl Document {
    pub fn parse(bytes: &[u8]) -> Result<Self, SettingsError> {
        let SettingsFile { text, is_utf16, has_mark, settings } = SettingsFile::parse(bytes)?;
        let root = Node::read(&text, None, serde_json::from_str(&text)?)?;
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Ok(Self { text, is_utf16, has_mark, settings, root, line_starts })
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Where the value at `path` stands, or else its nearest parent.
    pub(crate) fn position(&self, path: &[String]) -> Position {
        let mut node = &self.root;
        for step in path {
            let member = match node.members.first() {
                Some(Node { key: None, .. }) => step.parse().ok().and_then(|index: usize| node.members.get(index)),
                _ => node.members.iter().rfind(|member| member.key.as_ref() == Some(step)),
            };
            let Some(member) = member else { break };
            node = member;
        }
        let line = self.line_starts.partition_point(|start| *start <= node.start);
        let line_start = self.line_starts.get(line.saturating_sub(1)).copied().unwrap_or_default();
        Position { line, column: node.start.saturating_sub(line_start) + 1 }
    }

    /// The paths of keys that an object has more than once. Only the last counts.
    pub(crate) fn repeated_keys(&self) -> Vec<Vec<String>> {
        let mut found = Vec::new();
        self.root.find_repeats(&mut Vec::new(), &mut found);
        found
    }

    /// The bytes of `settings`, with everything that did not change as it was, and the rest in the file's own style.
    pub fn rewritten(&self, settings: &Settings) -> Vec<u8> {
        let first_gap = self.root.members.first().map(|first| self.slice(self.root.value.start + 1, first.start));
        let mut writer = Writer {
            document: self,
            indent: first_gap.map_or(Some("  "), |gap| gap.rsplit_once('\n').map(|(_, indent)| indent)),
            newline: if self.text.contains("\r\n") { "\r\n" } else { "\n" },
            out: self.slice(0, self.root.value.start).to_owned(),
        };
        writer.edit(&self.root, &Value::Object(settings.clone()), 0);
        let mark = if self.has_mark { "\u{feff}" } else { "" };
        let text = [mark, &writer.out, self.slice(self.root.value.end, self.text.len())].concat();
        if self.is_utf16 { text.encode_utf16().flat_map(u16::to_le_bytes).collect() } else { text.into_bytes() }
    }

    fn slice(&self, start: usize, end: usize) -> &str {
        self.text.get(start..end).unwrap_or_default()
    }
}

impl Node {
    fn read(text: &str, key: Option<&RawValue>, raw: &RawValue) -> serde_json::Result<Self> {
        let offset = |part: &RawValue| part.get().as_ptr().addr() - text.as_ptr().addr();
        let members: Vec<(Option<&RawValue>, &RawValue)> = match raw.get().as_bytes().first() {
            Some(b'{') => serde_json::from_str::<Members>(raw.get())?.0,
            Some(b'[') => serde_json::from_str::<Vec<_>>(raw.get())?.into_iter().map(|item| (None, item)).collect(),
            _ => Vec::new(),
        };
        Ok(Self {
            start: offset(key.unwrap_or(raw)),
            key: key.map(|key| String::deserialize(parse_json(key.get().as_bytes())?)).transpose()?,
            value: offset(raw)..offset(raw) + raw.get().len(),
            members: members.into_iter().map(|(key, raw)| Self::read(text, key, raw)).collect::<Result<_, _>>()?,
        })
    }

    fn find_repeats(&self, path: &mut Vec<String>, found: &mut Vec<Vec<String>>) {
        let mut seen = HashSet::new();
        for (index, member) in self.members.iter().enumerate() {
            path.push(member.key.clone().unwrap_or_else(|| index.to_string()));
            if member.key.as_ref().is_some_and(|key| !seen.insert(key)) {
                found.push(path.clone());
            }
            member.find_repeats(path, found);
            path.pop();
        }
    }
}

/// An object's members as written, repeats included.
struct Members<'a>(Vec<(Option<&'a RawValue>, &'a RawValue)>);

impl<'a> Deserialize<'a> for Members<'a> {
    fn deserialize<D: Deserializer<'a>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_map(Self(Vec::new()))
    }
}

impl<'a> Visitor<'a> for Members<'a> {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((key, value)) = map.next_entry()? {
            self.0.push((Some(key), value));
        }
        Ok(self)
    }
}

struct Writer<'a> {
    document: &'a Document,
    /// `None` for a file that is written on one line.
    indent: Option<&'a str>,
    newline: &'static str,
    out: String,
}

/// A member of a container in the new text.
enum Member<'a> {
    /// The old member at this index, with its new value; without one, it is copied as it stands.
    Kept(usize, Option<&'a Value>),
    Added(Option<&'a str>, &'a Value),
}

impl Writer<'_> {
    fn text(&self, node: &Node) -> &str {
        self.document.slice(node.value.start, node.value.end)
    }

    fn holds(&self, node: &Node, value: &Value) -> bool {
        parse_json(self.text(node).as_bytes()).is_ok_and(|old| old == *value)
    }

    fn copy(&mut self, start: usize, end: usize) {
        self.out += self.document.slice(start, end);
    }

    fn edit(&mut self, node: &Node, value: &Value, depth: usize) {
        match (self.text(node).as_bytes().first(), value) {
            _ if self.holds(node, value) => self.copy(node.value.start, node.value.end),
            (Some(b'{'), Value::Object(object)) if !object.is_empty() && !node.members.is_empty() => {
                self.container(node, &align_object(node, object), depth);
            }
            (Some(b'['), Value::Array(items)) if !items.is_empty() && !node.members.is_empty() => {
                self.container(node, &self.align_list(node, items), depth);
            }
            _ => self.fresh(value, depth),
        }
    }

    fn align_list<'v>(&self, node: &Node, items: &'v [Value]) -> Vec<Member<'v>> {
        let mut places: HashMap<Value, Vec<usize>> = HashMap::new();
        for (index, old) in node.members.iter().enumerate() {
            if let Ok(value) = parse_json(self.text(old).as_bytes()) {
                places.entry(value).or_default().push(index);
            }
        }
        let mut next = 0;
        let mut align = |item| {
            let later = places.get(item).and_then(|places| places.get(places.partition_point(|place| *place < next)));
            let Some(&place) = later else { return Member::Added(None, item) };
            next = place + 1;
            Member::Kept(place, None)
        };
        items.iter().map(&mut align).collect()
    }

    fn container(&mut self, node: &Node, members: &[Member], depth: usize) {
        let document = self.document;
        // The white space in front of an old member, with its comma unless it was the first.
        let gap = |index: usize| {
            let previous = index.checked_sub(1).and_then(|previous| node.members.get(previous));
            let start = previous.map_or(node.value.start + 1, |previous| previous.value.end);
            document.slice(start, node.members.get(index).map_or(node.value.end - 1, |member| member.start))
        };
        self.copy(node.value.start, node.value.start + 1);
        for (place, member) in members.iter().enumerate() {
            match member {
                _ if place == 0 => self.out += gap(0),
                Member::Kept(index @ 1.., _) => self.out += gap(*index),
                _ => self.out.extend([",", gap(0)]),
            }
            match *member {
                Member::Kept(index, value) => {
                    let Some(old) = node.members.get(index) else { continue };
                    self.copy(old.start, old.value.start);
                    match value {
                        Some(value) => self.edit(old, value, depth + 1),
                        None => self.copy(old.value.start, old.value.end),
                    }
                }
                Member::Added(key, value) => {
                    if let Some(key) = key {
                        self.out += &Value::from(key).to_string();
                        self.out += if self.indent.is_some() { ": " } else { ":" };
                    }
                    self.fresh(value, depth + 1);
                }
            }
        }
        self.out += gap(node.members.len());
        self.copy(node.value.end - 1, node.value.end);
    }

    fn fresh(&mut self, value: &Value, depth: usize) {
        let pretty = self.indent.and_then(|indent| {
            let mut bytes = Vec::new();
            let formatter = PrettyFormatter::with_indent(indent.as_bytes());
            value.serialize(&mut Serializer::with_formatter(&mut bytes, formatter)).ok()?;
            Some(String::from_utf8(bytes).ok()?.replace('\n', &[self.newline, &indent.repeat(depth)].concat()))
        });
        self.out += &pretty.unwrap_or_else(|| value.to_string());
    }
}

fn align_object<'v>(node: &Node, object: &'v Settings) -> Vec<Member<'v>> {
    let keys = || node.members.iter().enumerate().filter_map(|(index, old)| Some((old.key.as_deref()?, index)));
    let last: HashMap<&str, usize> = keys().collect();
    let kept = keys().filter_map(|(key, index)| {
        let value = object.get(key)?;
        Some(Member::Kept(index, (last.get(key) == Some(&index)).then_some(value)))
    });
    let added = object.iter().filter(|(key, _)| !last.contains_key(key.as_str()));
    kept.chain(added.map(|(key, value)| Member::Added(Some(key), value))).collect()
}
