//! Redaction of texts and of whole tool results.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use hookgate_model::packed::{is_packed, pack, unpack};
use hookgate_secrets::{Finding, Kind, KnownValues, Scanner, merge, replace, settled};
use serde_json::{Map, Value};

/// One scanner for each layer of the policy, so that a layer's allow-list spares nothing that another layer finds.
#[derive(Debug, Clone)]
pub struct Redactor {
    scanners: Vec<Scanner>,
    known: Option<Arc<KnownValues>>,
    spared: BTreeSet<String>,
}

/// How many values each rule found.
pub type Tally = BTreeMap<(Cow<'static, str>, Kind), u64>;

impl Redactor {
    pub fn new(scanners: Vec<Scanner>) -> Self {
        Self { scanners, known: None, spared: BTreeSet::new() }
    }

    /// Also finds the values of a machine's own secrets.
    #[must_use]
    pub fn knowing(self, known: Option<Arc<KnownValues>>) -> Self {
        let Some(known) = known else { return self };
        let scanners = self.scanners.into_iter().map(|scanner| scanner.with_known(Arc::clone(&known))).collect();
        Self { scanners, known: Some(known), ..self }
    }

    /// Leaves these values as they are.
    #[must_use]
    pub fn sparing(self, spared: BTreeSet<String>) -> Self {
        Self { spared, ..self }
    }

    /// How much of a text that is still being written comes before any unfinished secret.
    pub fn settled(&self, text: &[u8]) -> usize {
        let known = self.known.as_ref().and_then(|known| known.unfinished_from(text));
        settled(text, |text| self.scan("", text)).min(known.unwrap_or(text.len()))
    }

    /// The secrets in a text that stands under `key`, which may be empty.
    pub fn scan(&self, key: &str, text: &str) -> Vec<Finding> {
        let mut findings: Vec<_> = self.scanners.iter().flat_map(|scanner| scanner.scan_under(key, text)).collect();
        merge(&mut findings);
        findings.retain(|finding| text.get(finding.range.clone()).is_none_or(|value| !self.spared.contains(value)));
        findings
    }

    /// Redacts every string of a result in place, and leaves its shape as it is: the client refuses any other.
    pub fn redact(&self, result: &mut Value) -> Tally {
        self.redact_and_visit(result, &mut |_, _, _| {})
    }

    /// As [`Self::redact`], and shows `visit` each value before it is replaced.
    pub fn redact_and_visit(&self, result: &mut Value, visit: &mut Visit<'_>) -> Tally {
        let mut walk = Walk { redactor: self, visit, tally: Tally::new(), replaced: 0, renamed: 0 };
        walk.value("", result);
        walk.tally
    }
}

/// Takes a finding, the key that its text stands under, and that text.
pub type Visit<'a> = dyn FnMut(&Finding, &str, &str) + 'a;

struct Walk<'a, 'v> {
    redactor: &'a Redactor,
    visit: &'a mut Visit<'v>,
    tally: Tally,
    replaced: usize,
    renamed: usize,
}

impl Walk<'_, '_> {
    fn redacted(&mut self, key: &str, text: &str) -> Option<String> {
        let findings = self.redactor.scan(key, text);
        for finding in &findings {
            (self.visit)(finding, key, text);
            *self.tally.entry((finding.rule.clone(), finding.kind)).or_default() += 1;
        }
        self.replaced += findings.len();
        (!findings.is_empty()).then(|| replace(text, &findings).into_owned())
    }

    fn value(&mut self, key: &str, value: &mut Value) {
        if let Some(mut part) = unpack(value) {
            let replaced_before = self.replaced;
            self.value(key, &mut part);
            if self.replaced > replaced_before {
                *value = pack(&part);
            }
            return;
        }
        match value {
            Value::String(text) => {
                if let Some(redacted) = self.redacted(key, text) {
                    *text = redacted;
                }
            }
            Value::Array(items) => {
                self.lines(items);
                items.iter_mut().for_each(|item| self.value(key, item));
            }
            Value::Object(fields) => self.fields(fields),
            _ => {}
        }
    }

    /// A patch and a notebook's cell are lists of lines, and a private key spans several.
    fn lines(&mut self, items: &mut [Value]) {
        let Some(lines) =
            items.iter().map(|item| item.as_str().filter(|_| !is_packed(item))).collect::<Option<Vec<_>>>()
        else {
            return;
        };
        let lines: Vec<_> = lines.iter().map(|line| line.strip_suffix('\n').unwrap_or(line)).collect();
        if lines.len() < 2 || lines.iter().any(|line| line.contains('\n')) {
            return;
        }
        let Some(redacted) = self.redacted("", &lines.join("\n")) else { return };
        for (item, line) in items.iter_mut().zip(redacted.split('\n')) {
            let end = if item.as_str().is_some_and(|old| old.ends_with('\n')) { "\n" } else { "" };
            *item = format!("{line}{end}").into();
        }
    }

    fn next_key_number(&mut self) -> usize {
        self.renamed += 1;
        self.renamed
    }

    fn fields(&mut self, fields: &mut Map<String, Value>) {
        let encoded = encoded_field(fields);
        // `{"name": "DB_PASSWORD", "value": ...}`, as lists of environment variables have it.
        let name = ["name", "key", "Name"].iter().find_map(|key| fields.get(*key)?.as_str()).map(str::to_owned);
        let mut renamed = BTreeMap::new();
        for (key, value) in fields.iter_mut().filter(|(key, _)| Some(key.as_str()) != encoded) {
            self.value(name.as_deref().filter(|_| key.eq_ignore_ascii_case("value")).unwrap_or(key), value);
            if let Some(redacted) = self.redacted("", key) {
                // Numbered, since two keys with the same placeholder would be one.
                renamed.insert(key.clone(), format!("{redacted} {}", self.next_key_number()));
            }
        }
        if !renamed.is_empty() {
            let rename = |(key, value)| (renamed.remove(&key).unwrap_or(key), value);
            *fields = std::mem::take(fields).into_iter().map(rename).collect();
        }
    }
}

/// The field that holds a picture, a sound or a document in base64, which a chance match would corrupt.
fn encoded_field(fields: &Map<String, Value>) -> Option<&'static str> {
    let kind = fields.get("type").and_then(Value::as_str);
    let key = match kind {
        _ if fields.get("isImage") == Some(&Value::Bool(true)) => "stdout",
        Some("image" | "audio" | "base64") => "data",
        _ if fields.contains_key("originalSize") || fields.contains_key("mediaType") => "base64",
        _ => return None,
    };
    let text = fields.get(key)?.as_str()?;
    let data = text.strip_prefix("data:image/").and_then(|url| url.split_once(";base64,")).map_or(text, |url| url.1);
    data.trim_end().bytes().all(|b| b.is_ascii_alphanumeric() || b"+/=".contains(&b)).then_some(key)
}
