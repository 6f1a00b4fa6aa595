//! Users' own patterns and allow-lists.

use std::borrow::Cow;

use regex::bytes::{Regex, RegexBuilder};

use crate::{Finding, Kind};

#[derive(Debug, thiserror::Error)]
#[error("the pattern `{pattern}` is not a valid regular expression: {cause}")]
pub struct PatternError {
    pattern: String,
    cause: regex::Error,
}

/// A user's own format. Making one compiles a regular expression, so make it only when there is text to scan.
#[derive(Debug, Clone)]
pub struct Pattern {
    rule: String,
    kind: Kind,
    regex: Regex,
}

impl Pattern {
    /// The secret is the group named `secret` if the expression has one, else the whole match.
    pub fn new(rule: &str, kind: Kind, regex: &str) -> Result<Self, PatternError> {
        Ok(Self { rule: rule.to_owned(), kind, regex: compile(regex)? })
    }

    pub(crate) fn find(&self, text: &[u8], findings: &mut Vec<Finding>) {
        for captures in self.regex.captures_iter(text) {
            let Some(found) = captures.name("secret").or(captures.get(0)).filter(|found| !found.is_empty()) else {
                continue;
            };
            let range = found.range();
            findings.push(Finding { range, kind: self.kind, rule: Cow::Owned(self.rule.clone()), certain: true });
        }
    }
}

pub(crate) fn compile(pattern: &str) -> Result<Regex, PatternError> {
    let built = RegexBuilder::new(pattern).unicode(false).multi_line(true).crlf(true).build();
    built.map_err(|cause| PatternError { pattern: pattern.to_owned(), cause })
}

/// An expression that must match a value from its first byte to its last.
pub(crate) fn compile_whole(pattern: &str) -> Result<Regex, PatternError> {
    compile(pattern)?;
    compile(&format!(r"\A(?:{pattern})\z"))
}
