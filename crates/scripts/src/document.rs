//! YAML and TOML as one tree whose nodes know their lines.

use std::collections::BTreeMap;
use std::rc::Rc;

use toml::de::{DeTable, DeValue};
use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::scanner::TScalarStyle;

use crate::plan::{Lines, Planner};

/// Dropping a deeper tree could overflow the stack.
const MAX_HEIGHT: usize = 64;

#[derive(Clone, Default)]
pub(crate) struct Node {
    pub line: usize,
    /// Shared, so that YAML's aliases copy nothing.
    value: Rc<Value>,
    height: usize,
    /// How many nodes it has, with each alias written out. A search in it goes through no more.
    pub size: usize,
}

#[derive(Default)]
enum Value {
    #[default]
    Nothing,
    Text(String),
    List(Vec<Node>),
    Table(Vec<(String, Node)>),
}

impl Node {
    /// The file in the format that its name gives.
    pub fn read(file: &str, planner: &mut Planner<'_>) -> Option<Self> {
        let text = planner.text(file)?;
        let node = if file.ends_with(".toml") { from_toml(&text) } else { from_yaml(&text, planner) };
        if node.is_none() {
            planner.unread(file, crate::plan::UNPARSABLE);
        }
        node
    }

    fn new(line: usize, value: Value) -> Self {
        let add = |(height, size): (usize, usize), item: &Self| {
            (height.max(item.height), size.saturating_add(item.size.max(1)))
        };
        let (below, size) = match &value {
            Value::List(items) => items.iter().fold((0, 1), add),
            Value::Table(entries) => entries.iter().map(|(_, item)| item).fold((0, 1), add),
            _ => (0, 1),
        };
        Self { line, value: Rc::new(value), height: below + 1, size }
    }

    pub fn text(&self) -> Option<&str> {
        if let Value::Text(text) = &*self.value { Some(text) } else { None }
    }

    /// A list's items. Anything else counts as a list of one.
    pub fn items(&self) -> &[Self] {
        if let Value::List(items) = &*self.value { items } else { std::slice::from_ref(self) }
    }

    pub fn entries(&self) -> &[(String, Self)] {
        if let Value::Table(entries) = &*self.value { entries } else { &[] }
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        self.entries().iter().find(|(name, _)| name == key).map(|(_, node)| node)
    }

    pub fn text_at(&self, key: &str) -> Option<&str> {
        self.get(key)?.text()
    }

    pub fn items_at(&self, key: &str) -> &[Self] {
        self.get(key).map_or(&[], Self::items)
    }

    pub fn entries_at(&self, key: &str) -> &[(String, Self)] {
        self.get(key).map_or(&[], Self::entries)
    }
}

fn from_toml(text: &str) -> Option<Node> {
    Some(toml_node(&DeValue::Table(DeTable::parse(text).ok()?.into_inner()), 0, text, &Lines::of(text)))
}

fn toml_node(value: &DeValue<'_>, start: usize, text: &str, lines: &Lines) -> Node {
    let node = |item: &toml::Spanned<DeValue<'_>>| toml_node(item.get_ref(), item.span().start, text, lines);
    // A line break after the opening quotes is no part of the string.
    let starts_below = text.get(start..).is_some_and(|rest| rest.starts_with("\"\"\"\n") || rest.starts_with("'''\n"));
    let value = match value {
        DeValue::String(text) => Value::Text(text.to_string()),
        DeValue::Array(items) => Value::List(items.iter().map(node).collect()),
        DeValue::Table(table) => {
            Value::Table(table.iter().map(|(key, item)| (key.get_ref().to_string(), node(item))).collect())
        }
        _ => Value::Nothing,
    };
    Node::new(lines.at(start) + usize::from(starts_below), value)
}

fn from_yaml(text: &str, planner: &mut Planner<'_>) -> Option<Node> {
    let mut parser = Parser::new_from_str(text);
    let mut anchors = BTreeMap::<usize, Node>::new();
    // Each list or table that has not ended: its anchor, its line and its nodes so far.
    let mut open: Vec<(usize, usize, Vec<Node>)> = Vec::new();
    loop {
        let (event, mark) = parser.next_token().ok()?;
        let (anchor, node) = match event {
            Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _) => {
                open.push((anchor, mark.line(), Vec::new()));
                continue;
            }
            Event::SequenceEnd => {
                open.pop().map(|(anchor, line, items)| (anchor, Node::new(line, Value::List(items))))?
            }
            Event::MappingEnd => {
                let (anchor, line, nodes) = open.pop()?;
                (anchor, Node::new(line, Value::Table(yaml_entries(&nodes, planner)?)))
            }
            Event::Scalar(text, TScalarStyle::Plain, anchor, _) if text.is_empty() || text == "~" => {
                (anchor, Node::default())
            }
            Event::Scalar(text, _, anchor, _) => (anchor, Node::new(mark.line(), Value::Text(text))),
            // Whoever reads the tree goes through a node once for each alias of it.
            Event::Alias(anchor) => {
                let node = anchors.get(&anchor)?;
                (0, planner.spend(node.size + node.text().map_or(0, str::len)).then(|| node.clone())?)
            }
            Event::StreamEnd => return Some(Node::default()),
            _ => continue,
        };
        if node.height > MAX_HEIGHT {
            return None;
        }
        anchors.insert(anchor, node.clone());
        match open.last_mut() {
            Some((_, _, nodes)) => nodes.push(node),
            None => return Some(node),
        }
    }
}

/// A table's own entries, then those that `<<` merges into it.
fn yaml_entries(nodes: &[Node], planner: &mut Planner<'_>) -> Option<Vec<(String, Node)>> {
    let (mut own, mut merged) = (Vec::new(), Vec::new());
    for [key, value] in nodes.as_chunks().0 {
        match key.text().unwrap_or_default() {
            "<<" => {
                for entry in value.items().iter().flat_map(Node::entries) {
                    merged.push(planner.spend(size_of_val(entry) + entry.0.len()).then(|| entry.clone())?);
                }
            }
            key => own.push(planner.spend(key.len()).then(|| (key.to_owned(), value.clone()))?),
        }
    }
    own.append(&mut merged);
    Some(own)
}
