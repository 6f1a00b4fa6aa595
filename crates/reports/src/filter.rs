//! Choosing records. A line is parsed only once its bytes show that it could match.

use hookgate_ledger::{Content, Entry, Flaw, Line, Record, printable_json};
use hookgate_model::Verdict;
use jiff::Timestamp;
use memchr::memmem::Finder;
use serde_json::Value;

/// Conditions that must all hold.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    pub since: Option<Timestamp>,
    /// Exclusive.
    pub until: Option<Timestamp>,
    /// A session id, or the start of one.
    pub session: Option<String>,
    /// A session whose records are left out.
    pub except_session: Option<String>,
    /// The name of a coding agent.
    pub agent: Option<String>,
    /// A name or a glob, as are `tool` and `rule`.
    pub event: Option<String>,
    pub tool: Option<String>,
    pub rule: Option<String>,
    /// Any one of these.
    pub verdicts: Vec<Verdict>,
    /// Found in any recorded text, whatever its ASCII case.
    pub text: Option<String>,
}

/// A [`Filter`] made ready to run over many lines.
#[derive(Clone)]
pub struct Matcher {
    filter: Filter,
    /// The prefilter: a line can match only if it holds one literal of each group.
    literals: Vec<Vec<Finder<'static>>>,
    text: Option<Finder<'static>>,
    lowered: Vec<u8>,
}

impl Matcher {
    pub fn new(mut filter: Filter) -> Self {
        let finder = |key: &str, text: &str| Finder::new(&format!("{key}{}", as_recorded(text))).into_owned();
        let glob = |key, glob: &Option<String>| glob.as_ref().map(|glob| vec![finder(key, literal_prefix(glob))]);
        let verdicts = filter.verdicts.iter().map(|verdict| finder(",\"verdict\":\"", verdict.name())).collect();
        let literals = [
            filter.session.as_ref().map(|session| vec![finder("\"session_id\":\"", session)]),
            glob("\"event\":\"", &filter.event),
            glob("\"tool\":\"", &filter.tool),
            glob("\"", &filter.rule),
            (!filter.verdicts.is_empty()).then_some(verdicts),
        ];
        filter.text = filter.text.map(|text| text.to_ascii_lowercase());
        let text = filter.text.as_ref().map(|text| finder("", text));
        Self { filter, literals: literals.into_iter().flatten().collect(), text, lowered: Vec::new() }
    }

    /// The line's record, if it matches.
    pub fn select(&mut self, bytes: &[u8]) -> Result<Option<Record>, Flaw> {
        if !self.literals.iter().all(|group| group.iter().any(|literal| literal.find(bytes).is_some())) {
            return Ok(None);
        }
        if let Some(text) = &self.text {
            self.lowered.clear();
            self.lowered.extend(bytes.iter().map(u8::to_ascii_lowercase));
            if text.find(&self.lowered).is_none() {
                return Ok(None);
            }
        }
        let (line, Filter { since, until, .. }) = (Line::parse(bytes)?, &self.filter);
        if since.is_some() || until.is_some() {
            let time = line.time().ok_or(Flaw::Malformed)?;
            if since.is_some_and(|since| time < since) || until.is_some_and(|until| time >= until) {
                return Ok(None);
            }
        }
        Ok(Some(line.record()?).filter(|record| self.filter.admits(record)))
    }
}

impl Filter {
    fn admits(&self, Record { id, entry, .. }: &Record) -> bool {
        let named = |glob: &Option<String>, name: Option<&str>| {
            glob.as_ref().is_none_or(|glob| name.is_some_and(|name| name_matches(glob, name)))
        };
        self.session.as_ref().is_none_or(|start| entry.session_id.as_ref().is_some_and(|id| id.starts_with(start)))
            && (self.except_session.is_none() || entry.session_id != self.except_session)
            && self.agent.as_deref().is_none_or(|agent| entry.agent() == Some(agent))
            && named(&self.event, Some(&entry.event))
            && named(&self.tool, entry.tool.as_deref())
            && self.rule.as_ref().is_none_or(|glob| entry.rules_fired().any(|rule| name_matches(glob, rule)))
            && (self.verdicts.is_empty() || entry.verdict.is_some_and(|verdict| self.verdicts.contains(&verdict)))
            && self.text.as_ref().is_none_or(|text| mentions(entry, text) || id.to_string() == *text)
    }
}

fn name_matches(glob: &str, name: &str) -> bool {
    glob == name || fast_glob::glob_match(glob, name)
}

/// Looks in values only: the names of fields and the chain's hashes would match too much.
fn mentions(entry: &Entry, lower_case: &str) -> bool {
    fn within(value: &Value, holds: &dyn Fn(&str) -> bool) -> bool {
        match value {
            Value::String(text) => holds(text),
            Value::Number(number) => holds(&number.to_string()),
            Value::Array(items) => items.iter().any(|item| within(item, holds)),
            Value::Object(fields) => fields.values().any(|field| within(field, holds)),
            _ => false,
        }
    }
    let holds = |text: &str| text.to_ascii_lowercase().contains(lower_case);
    let in_payload = |content: &Content| match content.payload.to_value() {
        Ok(payload) => within(&payload, &holds),
        Err(_) => holds(content.payload.as_json()),
    };
    entry.actions().iter().map(|action| action.target.as_str()).chain(entry.reason()).any(holds)
        || entry.rules_fired().any(holds)
        || entry.content.as_ref().is_some_and(in_payload)
        || serde_json::to_value(entry).is_ok_and(|mut envelope| {
            envelope.get_mut("policy_hash").map(Value::take);
            within(&envelope, &holds)
        })
}

/// The text as it stands inside a string of a record's line.
pub fn as_recorded(text: &str) -> String {
    let json = Value::from(text).to_string();
    printable_json(json.get(1..json.len() - 1).unwrap_or_default()).into_owned()
}

fn literal_prefix(glob: &str) -> &str {
    glob.split(['*', '?', '[', '{', '!', '\\']).next().unwrap_or_default()
}
