//! The scanner and its options.

use std::borrow::Cow;

use regex::bytes::Regex;

use crate::alphabet::part;
use crate::pattern::compile_whole;
use crate::{Finding, Kind, Pattern, PatternError, formats, is_secret_name, merge, replace};

/// The default finds credentials, and allocates nothing until it finds one.
#[derive(Debug, Clone, Default)]
pub struct Scanner {
    personal_data: bool,
    patterns: Vec<Pattern>,
    allowed: Vec<Regex>,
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

    /// Leave alone any value that this regular expression matches whole.
    pub fn with_allowed(mut self, regex: &str) -> Result<Self, PatternError> {
        self.allowed.push(compile_whole(regex)?);
        Ok(self)
    }

    /// The secrets in `text`, in order, none overlapping another.
    pub fn scan(&self, text: &str) -> Vec<Finding> {
        let mut findings = Vec::new();
        formats::find(text.as_bytes(), &mut findings);
        self.patterns.iter().for_each(|pattern| pattern.find(text, &mut findings));
        let value = |finding: &Finding| part(text.as_bytes(), finding.range.clone());
        findings.retain(|finding| !self.allowed.iter().any(|allowed| allowed.is_match(value(finding))));
        merge(&mut findings);
        findings
    }

    /// As [`Self::scan`], for a string that stands under `key` in a map: under a secret name it is a finding whole.
    pub fn scan_under(&self, key: &str, value: &str) -> Vec<Finding> {
        let mut findings = self.scan(value);
        if is_secret_name(key) && !value.is_empty() {
            let rule = "secret-assignment".into();
            findings.push(Finding { range: 0..value.len(), kind: Kind::Password, rule, certain: false });
            merge(&mut findings);
        }
        findings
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
