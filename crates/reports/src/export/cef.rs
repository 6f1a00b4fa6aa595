//! ArcSight's Common Event Format, version 0. Only keys of its dictionary are used, each within its length.

use std::borrow::Cow;

use hookgate_ledger::{Record, printable};
use hookgate_model::text::clip;

use super::common::{PRODUCT, PRODUCT_VERSION, Severity, title};
use crate::Summary;

const USUAL_BYTES: usize = 1024;

pub fn to_cef(record: &Record) -> String {
    let entry = &record.entry;
    let severity = match Severity::of(entry) {
        Severity::Informational => "1",
        Severity::Low => "3",
        Severity::Medium => "6",
        Severity::High => "8",
    };
    let class = header(&format!("{}:{}", entry.event, entry.outcome()), 1023);
    let name = header(&title(entry), 512);
    let mut line = String::with_capacity(USUAL_BYTES);
    line.extend(["CEF:0|", PRODUCT, "|", PRODUCT, "|", PRODUCT_VERSION, "|", &class, "|", &name, "|", severity]);
    line.extend(["|rt=", &record.time.as_millisecond().to_string()]);

    let subject = entry.subject();
    let standard: [(_, _, &str); _] = [
        ("externalId", 40, &record.id.to_string()),
        ("dvchost", 100, &entry.host),
        ("suser", 1023, &entry.user),
        ("sourceServiceName", 1023, entry.agent().unwrap_or_default()),
        ("cat", 1023, &entry.class),
        ("act", 63, entry.outcome()),
        ("destinationServiceName", 1023, entry.tool.as_deref().unwrap_or_default()),
        ("reason", 1023, entry.reason().or(entry.fault.as_deref()).unwrap_or_default()),
        ("msg", 1023, subject.as_deref().unwrap_or_default()),
    ];
    for (key, limit, value) in standard {
        extend(&mut line, key, value, limit);
    }
    let secrets = entry.exposures.iter().fold(0_u64, |sum, exposure| sum.saturating_add(exposure.count));
    let labelled: [(_, _, &str); _] = [
        ("cn1", "seq", &record.seq.to_string()),
        ("cn2", "enforced", if entry.enforced { "1" } else { "0" }),
        ("cn3", "secretsSeen", &secrets.to_string()),
        ("cs1", "chain", &record.chain.to_string()),
        ("cs2", "prev", &record.prev.to_string()),
        ("cs3", "hash", &record.hash.to_string()),
        ("cs4", "rules", &entry.rules.join(",")),
        ("cs5", "sessionId", entry.session_id.as_deref().unwrap_or_default()),
        ("cs6", "toolUseId", entry.tool_use_id.as_deref().unwrap_or_default()),
        ("flexString1", "policyHash", entry.policy_hash.as_deref().unwrap_or_default()),
        ("flexString2", "agentType", entry.agent_type.as_deref().unwrap_or_default()),
    ];
    for (key, label, value) in labelled.into_iter().filter(|(.., value)| !value.trim().is_empty()) {
        extend(&mut line, key, value, 1023);
        line.extend([" ", key, "Label=", label]);
    }
    line
}

fn header(text: &str, limit: usize) -> String {
    clip(&printable(text), limit).replace('\\', r"\\").replace('|', r"\|")
}

fn extend(line: &mut String, key: &str, value: &str, limit: usize) {
    let spelled = spelled_out(clip(value, limit));
    // A parser cannot tell a value's last spaces from the separator.
    let mut rest = clip(&spelled, limit).trim_matches(' ');
    if rest.is_empty() {
        return;
    }
    line.extend([" ", key, "="]);
    let special = |text: &str| text.bytes().position(|byte| matches!(byte, b'\\' | b'=' | b'\n' | b'\r'));
    while let Some((plain, from_special)) = special(rest).and_then(|at| rest.split_at_checked(at)) {
        let (special, after) = from_special.split_at(1);
        let escaped = match special {
            "\n" => "n",
            "\r" => "r",
            other => other,
        };
        line.extend([plain, "\\", escaped]);
        rest = after;
    }
    line.push_str(rest);
}

/// Line breaks have escapes of their own in a value. Other controls have none, so they are spelled out.
fn spelled_out(value: &str) -> Cow<'_, str> {
    if let plain @ Cow::Borrowed(_) = printable(value) {
        return plain;
    }
    let mut spelled = String::new();
    for piece in value.split_inclusive(['\n', '\r']) {
        let text = piece.trim_end_matches(['\n', '\r']);
        spelled.extend([&printable(text), piece.get(text.len()..).unwrap_or_default()]);
    }
    spelled.into()
}
