//! The scanner and its options.

use std::borrow::Cow;
use std::sync::Arc;

use regex::bytes::Regex;

use crate::alphabet::{ends_with, part};
use crate::assignments::LONGEST_NAME;
use crate::names::meaning;
use crate::pattern::compile_whole;
use crate::values::{Style, is_secret};
use crate::{
    Finding, KnownValues, Pattern, PatternError, credentials, merge, personal, placeholders, plain, replace, wide,
};

/// The default finds credentials, and allocates nothing until it finds one.
#[derive(Debug, Clone, Default)]
pub struct Scanner {
    personal_data: bool,
    patterns: Vec<Pattern>,
    allowed: Vec<Regex>,
    known: Option<Arc<KnownValues>>,
}

impl Scanner {
    /// Also find e-mail addresses, phone numbers, card numbers, IBANs and national ids.
    #[must_use]
    pub fn with_personal_data(mut self, on: bool) -> Self {
        self.personal_data = on;
        self
    }

    #[must_use]
    pub fn with_pattern(mut self, pattern: Pattern) -> Self {
        self.patterns.push(pattern);
        self
    }

    /// Also find these values, wherever they stand.
    #[must_use]
    pub fn with_known(mut self, known: Arc<KnownValues>) -> Self {
        self.known = Some(known);
        self
    }

    /// Leave alone any value that this regular expression matches whole.
    pub fn with_allowed(mut self, regex: &str) -> Result<Self, PatternError> {
        self.allowed.push(compile_whole(regex)?);
        Ok(self)
    }

    /// The secrets in `text`, in order, none overlapping another.
    pub fn scan(&self, text: &str) -> Vec<Finding> {
        let mut findings = self.scan_narrow(text);
        for mut finding in wide::find(text, |narrowed| self.scan_narrow(narrowed)) {
            finding.range = text.floor_char_boundary(finding.range.start)..text.ceil_char_boundary(finding.range.end);
            findings.push(finding);
        }
        merge(&mut findings);
        findings
    }

    fn scan_narrow(&self, text: &str) -> Vec<Finding> {
        let plain = plain::of(text.as_bytes());
        let seen = plain.as_ref().map_or(text.as_bytes(), |plain| &plain.text);
        let mut findings = credentials::find(seen);
        if self.personal_data {
            personal::find(seen, &mut findings);
        }
        self.patterns.iter().for_each(|pattern| pattern.find(seen, &mut findings));
        self.known.iter().for_each(|known| known.find(seen, &mut findings));
        findings.retain(|finding| !self.allows(part(seen, finding.range.clone())));
        for finding in &mut findings {
            let range = plain.as_ref().map_or(finding.range.clone(), |plain| plain.original(finding.range.clone()));
            // Detectors work on bytes, so one can stop inside a character.
            finding.range = text.floor_char_boundary(range.start)..text.ceil_char_boundary(range.end);
        }
        if !findings.is_empty() {
            drop_placeholders(text, &mut findings);
        }
        merge(&mut findings);
        findings
    }

    /// As [`Self::scan`], for a string that stands under `key` in a map: under a secret name it is a finding whole.
    pub fn scan_under(&self, key: &str, value: &str) -> Vec<Finding> {
        // A name tells by its end, and every item of a list is scanned under the same one.
        let key = key.get(key.ceil_char_boundary(key.len().saturating_sub(LONGEST_NAME))..).unwrap_or(key);
        let (name, bytes) = (key.as_bytes(), value.as_bytes());
        if ends_with(name, "authorization") || ends_with(name, "cookie") {
            let header = format!("{key}: ");
            let inside = |mut finding: Finding| {
                finding.range = finding.range.start.checked_sub(header.len())?..finding.range.end - header.len();
                Some(finding)
            };
            return self.scan(&format!("{header}{value}")).into_iter().filter_map(inside).collect();
        }
        let mut findings = self.scan(value);
        if let Some(meaning) = meaning(name)
            && is_secret(name, meaning, bytes, Style::Quoted)
            && !self.allows(bytes)
        {
            let rule = "secret-assignment".into();
            findings.push(Finding { range: 0..value.len(), kind: meaning.kind, rule, certain: false });
            merge(&mut findings);
        }
        findings
    }

    fn allows(&self, value: &[u8]) -> bool {
        value.is_empty() || self.allowed.iter().any(|allowed| allowed.is_match(value))
    }

    /// `text` with a placeholder in place of each secret. It has as many lines as before.
    pub fn redact<'t>(&self, text: &'t str) -> Cow<'t, str> {
        replace(text, &self.scan(text))
    }

    /// As [`Self::redact`], for a string that stands under `key` in a map.
    pub fn redact_under<'t>(&self, key: &str, value: &'t str) -> Cow<'t, str> {
        replace(value, &self.scan_under(key, value))
    }
}

/// A placeholder stands where a value stood, so it can look like one: to `curl -u`, or to a pattern's `\S+`.
fn drop_placeholders(text: &str, findings: &mut Vec<Finding>) {
    let taken: Vec<_> = placeholders(text).collect();
    findings.retain(|Finding { range, certain, .. }| {
        let nearest = taken.get(taken.partition_point(|placeholder| placeholder.end <= range.start));
        nearest.is_none_or(|placeholder| {
            let is_inside = placeholder.start <= range.start && range.end <= placeholder.end;
            range.end <= placeholder.start || (*certain && !is_inside)
        })
    });
}
