//! Making a payload fit to keep: no secret, and no body, only its hash and length.

use hookgate_ledger::Digest;
use hookgate_policy::Policy;
use hookgate_secrets::{Kind, Pattern, Scanner, replace};
use serde_json::{Map, Value, json};

/// Keys that hold a file's text, or what a person or the model wrote, at any depth.
const BODY_KEYS: &[&str] = &[
    "answers",
    "command_args",
    "compact_summary",
    "content",
    "contents",
    "custom_instructions",
    "delta",
    "edits",
    "error",
    "error_details",
    "file_text",
    "last_assistant_message",
    "new_source",
    "new_string",
    "old_string",
    "plan",
    "prompt",
    "script",
    "task_description",
    "tool_calls",
    "tool_response",
];

/// A longer string is kept as a body is, whatever its key.
const LONGEST_TEXT: usize = 64 << 10;
/// How much of one payload is kept in all.
const BUDGET: usize = 256 << 10;
/// What keeping any one value is taken to cost.
const VALUE_COST: usize = 16;
/// A cut-off secret is recognised by this much of its start.
const TELLING_PREFIX: usize = 8;
/// Each costs a pass over every text, so only this many are looked for outside the place where they were found.
const MOST_SECRETS: usize = 64;

pub(crate) struct Scrubber {
    scanner: Scanner,
    /// The secrets met so far. Text derived from the call may hold one without the surroundings that gave it away.
    secrets: Vec<(String, Kind)>,
    budget: usize,
}

impl Scrubber {
    /// Allow-lists are left out: they are for what the model may see, and a record keeps no secret regardless.
    pub fn new(policy: Option<&Policy>) -> Self {
        let outputs = || policy.into_iter().flat_map(Policy::outputs);
        let scanner = Scanner::default().with_personal_data(outputs().any(|output| output.personal_data));
        let patterns = outputs().flat_map(|output| &output.patterns);
        let patterns = patterns.filter_map(|own| Pattern::new(&own.name, Kind::Token, own.regex.as_str()).ok());
        Self { scanner: patterns.fold(scanner, Scanner::with_pattern), secrets: Vec::new(), budget: BUDGET }
    }

    pub fn fields<'a>(&mut self, fields: impl Iterator<Item = (&'a String, &'a Value)>) -> Map<String, Value> {
        fields.map(|(key, value)| (self.short_text(key), self.value(key, value))).collect()
    }

    fn value(&mut self, key: &str, value: &Value) -> Value {
        let cost = match value {
            Value::String(text) => text.len(),
            Value::Array(items) => items.len() * VALUE_COST,
            Value::Object(fields) => fields.keys().map(|key| key.len() + VALUE_COST).sum(),
            _ => return value.clone(),
        };
        if BODY_KEYS.contains(&key) || cost > LONGEST_TEXT.min(self.budget) {
            return summary(value);
        }
        self.budget -= cost;
        match value {
            Value::Array(items) => items.iter().map(|item| self.value(key, item)).collect(),
            Value::Object(fields) => self.fields(fields.iter()).into(),
            _ => self.text(key, value.as_str().unwrap_or_default()).into(),
        }
    }

    fn text(&mut self, key: &str, text: &str) -> String {
        let findings = self.scanner.scan_under(key, text);
        let found =
            findings.iter().filter_map(|finding| Some((text.get(finding.range.clone())?.to_owned(), finding.kind)));
        self.secrets.extend(found);
        self.without_known_secrets(replace(text, &findings).into_owned())
    }

    /// For an id or a name, which the payload's sender could make as long as it likes.
    pub fn short_text(&mut self, text: &str) -> String {
        let mut short = self.scanner.redact(text).into_owned();
        short.truncate(short.floor_char_boundary(256));
        short
    }

    /// For text made from the call, once its payload has been scrubbed.
    pub fn derived_text(&self, text: &str) -> String {
        self.without_known_secrets(self.scanner.redact(text).into_owned())
    }

    /// A very short value is left to the scanner: replacing it everywhere would garble ordinary words.
    fn without_known_secrets(&self, text: String) -> String {
        let known = self.secrets.iter().filter(|(secret, _)| secret.len() >= TELLING_PREFIX).take(MOST_SECRETS);
        known.fold(text, |text, (secret, kind)| without(&text, secret, *kind))
    }
}

/// Replaces `secret` in `text`, also where it has been cut short.
fn without(text: &str, secret: &str, kind: Kind) -> String {
    let (start, end) = secret.split_at(secret.ceil_char_boundary(TELLING_PREFIX));
    let mut pieces = text.split(start);
    let mut clean = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let shared = piece.chars().zip(end.chars()).take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum();
        clean.extend([kind.placeholder(), piece.split_at(shared).1]);
    }
    clean
}

fn summary(value: &Value) -> Value {
    let of = |text: &str| json!({ "sha256": Digest::of(text.as_bytes()).to_string(), "bytes": text.len() });
    value.as_str().map_or_else(|| of(&value.to_string()), of)
}

pub(crate) fn is_summary(value: &Value) -> bool {
    value.as_object().is_some_and(|fields| fields.keys().eq(["sha256", "bytes"]))
}

pub(crate) fn is_body_key(key: &str) -> bool {
    BODY_KEYS.contains(&key)
}
