//! Credentials that their providers mark with a prefix.

use crate::alphabet::{before, byte, is_url_safe, rest, run_end, run_start};
use crate::{Finding, Kind};

const FORMATS: [(&str, Kind, &str, usize); 5] = [
    ("github-token", Kind::Token, "ghp_", 36),
    ("gitlab-token", Kind::Token, "glpat-", 20),
    ("aws-access-key-id", Kind::ApiKey, "AKIA", 16),
    ("anthropic-api-key", Kind::ApiKey, "sk-ant-", 40),
    ("stripe-secret-key", Kind::ApiKey, "sk_live_", 24),
];

pub(crate) fn find(text: &[u8], findings: &mut Vec<Finding>) {
    for at in (0..text.len()).filter(|&at| is_url_safe(byte(text, at)) && !is_url_safe(before(text, at))) {
        let end = run_end(text, at, usize::MAX, is_url_safe);
        for (rule, kind, prefix, least) in FORMATS {
            if rest(text, at).starts_with(prefix.as_bytes()) && end - at >= prefix.len() + least {
                let range = run_start(text, end, end - at, is_url_safe)..end;
                findings.push(Finding { range, kind, rule: rule.into(), certain: true });
            }
        }
    }
}
