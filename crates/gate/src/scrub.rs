//! Makes a payload, and text derived from it, fit to keep: with no secret and no body.

use std::collections::BTreeMap;
use std::ops::Range;

use hookgate_ledger::Digest;
use hookgate_model::packed::to_json;
use hookgate_model::{text, texts_in};
use hookgate_policy::Policy;
use hookgate_secrets::{Finding, Kind, Pattern, Scanner, replace};
use serde_json::{Map, Value, json};

use crate::allow_list::Place;

/// A longer string is kept as a body is, whatever its key.
const MAX_TEXT_BYTES: usize = 64 << 10;
const MAX_NAME_BYTES: usize = 256;
/// How much of one payload is kept in all.
const BUDGET: usize = 256 << 10;
/// The least that one value counts against the budget.
const VALUE_COST: usize = 16;
/// A secret that has been cut short is recognised by this much of its start.
const PREFIX_BYTES: usize = 8;
/// How many secrets with the same prefix are remembered. Past that, any word with the prefix is removed.
const MAX_WITH_ONE_PREFIX: usize = 8;

pub(crate) struct Scrubber {
    scanner: Scanner,
    /// The secrets met so far in lower case, by their starts. Text that is derived from the call may hold one without
    /// the name that gave it away, and in lower case if it stood for a program or a host.
    secrets: BTreeMap<Vec<u8>, (Kind, Vec<Vec<u8>>)>,
    budget: usize,
}

impl Scrubber {
    /// Allow-lists are left out: they are for what the model may see, and a record keeps no secret regardless.
    pub fn new(policy: Option<&Policy>) -> Self {
        let outputs = || policy.into_iter().flat_map(Policy::outputs);
        let scanner = Scanner::default().with_personal_data(outputs().any(|output| output.personal_data));
        let patterns = outputs().flat_map(|output| &output.patterns);
        let patterns = patterns.filter_map(|own| Pattern::new(&own.name, Kind::Token, own.regex.as_str()).ok());
        Self { scanner: patterns.fold(scanner, Scanner::with_pattern), secrets: BTreeMap::new(), budget: BUDGET }
    }

    pub fn fields<'a>(
        &mut self,
        place: Place,
        fields: impl Iterator<Item = (&'a String, &'a Value)>,
    ) -> Map<String, Value> {
        fields.map(|(key, value)| (self.name(key), self.value(place, key, value))).collect()
    }

    /// Looks for a field's secrets in the fields before it too.
    pub fn finish(&self, value: &mut Value) {
        match value {
            _ if self.secrets.is_empty() => {}
            Value::String(text) => *text = self.without_known_secrets(text, PREFIX_BYTES),
            Value::Array(items) => items.iter_mut().for_each(|item| self.finish(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.finish(field)),
            _ => {}
        }
    }

    fn value(&mut self, place: Place, key: &str, value: &Value) -> Value {
        let cost = match value {
            Value::String(text) => text.len(),
            Value::Array(items) if !items.is_empty() => items.len() * VALUE_COST,
            Value::Object(fields) if !fields.is_empty() => fields.keys().map(|key| key.len() + VALUE_COST).sum(),
            _ => return value.clone(),
        };
        let inside = place.inside(key, value);
        let Some(inside) = inside.filter(|_| cost <= MAX_TEXT_BYTES.min(self.budget)) else {
            // Its actions are recorded though its text is not, and they may hold its secrets.
            if inside.is_some() || matches!(place, Place::Arguments) {
                texts_in(value).into_iter().for_each(|text| _ = self.learn(key, text));
            }
            return summary(value);
        };
        self.budget -= cost;
        match value {
            Value::Array(items) => items.iter().map(|item| self.value(inside, key, item)).collect(),
            Value::Object(fields) => self.fields(inside, fields.iter()).into(),
            _ => {
                let text = value.as_str().unwrap_or_default();
                replace(text, &self.learn(key, text)).into_owned().into()
            }
        }
    }

    pub fn learn(&mut self, key: &str, text: &str) -> Vec<Finding> {
        let findings = self.scanner.scan_under(key, text);
        for finding in &findings {
            let secret = text.as_bytes().get(finding.range.clone()).unwrap_or_default().to_ascii_lowercase();
            let prefix = secret.iter().take(PREFIX_BYTES).copied().collect();
            let (_, alike) = self.secrets.entry(prefix).or_insert((finding.kind, Vec::new()));
            if alike.len() <= MAX_WITH_ONE_PREFIX && !alike.contains(&secret) {
                alike.push(secret);
            }
        }
        findings
    }

    /// For an id or a key, which the payload's sender could make as long as it likes.
    pub fn name(&self, name: &str) -> String {
        text::clip(&self.scanner.redact(name), MAX_NAME_BYTES).to_owned()
    }

    /// For text made from the call, once its payload has been scrubbed.
    pub fn derived_text(&self, text: &str) -> String {
        self.without_known_secrets(&self.scanner.redact(text), 1)
    }

    /// Where the text has any of the secrets that have been learnt so far.
    pub fn repeats_in(&self, text: &str) -> Vec<(Range<usize>, Kind)> {
        self.known_secrets(text, PREFIX_BYTES)
    }

    fn without_known_secrets(&self, text: &str, min_bytes: usize) -> String {
        let (mut clean, mut copied) = (String::new(), 0);
        for (secret, kind) in self.known_secrets(text, min_bytes) {
            clean.extend([text.get(copied..secret.start).unwrap_or_default(), kind.placeholder()]);
            copied = secret.end;
        }
        clean + text.get(copied..).unwrap_or_default()
    }

    /// A secret shorter than a prefix counts only as a whole word, and only if it has at least `min_bytes`.
    fn known_secrets(&self, text: &str, min_bytes: usize) -> Vec<(Range<usize>, Kind)> {
        if self.secrets.is_empty() {
            return Vec::new();
        }
        let lower = text.as_bytes().to_ascii_lowercase();
        let (mut found, mut at) = (Vec::new(), 0);
        while at < text.len() {
            let secret = self.secret_at(&lower, at).filter(|(_, length)| *length >= min_bytes);
            let end = text.ceil_char_boundary(at + secret.map_or(1, |(_, length)| length));
            found.extend(secret.map(|(kind, _)| (at..end, kind)));
            at = end;
        }
        found
    }

    /// The kind and the length of a known secret, or of its start, that stands at `at`.
    fn secret_at(&self, text: &[u8], at: usize) -> Option<(Kind, usize)> {
        let (before, rest) = text.split_at_checked(at)?;
        if let Some((kind, alike)) = rest.get(..PREFIX_BYTES).and_then(|prefix| self.secrets.get(prefix)) {
            let shared = |secret: &Vec<u8>| secret.iter().zip(rest).take_while(|(a, b)| a == b).count();
            let word = || rest.iter().take_while(|byte| !byte.is_ascii_whitespace()).count();
            let lengths = alike.iter().map(shared).chain((alike.len() > MAX_WITH_ONE_PREFIX).then(word));
            return Some((*kind, lengths.max()?));
        }
        let is_boundary = |byte: Option<&u8>| byte.is_none_or(|byte| !byte.is_ascii_alphanumeric());
        let lengths = (1..PREFIX_BYTES).rev().filter(|_| is_boundary(before.last()));
        let mut words = lengths.filter(|&length| is_boundary(rest.get(length)));
        words.find_map(|length| Some((self.secrets.get(rest.get(..length)?)?.0, length)))
    }
}

fn summary(value: &Value) -> Value {
    let of = |text: &str| json!({ "sha256": Digest::of(text.as_bytes()).to_string(), "bytes": text.len() });
    value.as_str().map_or_else(|| of(&to_json(value)), of)
}

pub(crate) fn is_summary(value: &Value) -> bool {
    value.as_object().is_some_and(|fields| fields.keys().eq(["sha256", "bytes"]))
}
