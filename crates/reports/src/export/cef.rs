//! ArcSight's Common Event Format, version 0. Only keys of its dictionary are used, each within its length.

use hookgate_ledger::{Record, printable};
use hookgate_model::text::clip;

use super::common::{PRODUCT, PRODUCT_VERSION, Severity, title};
use crate::Summary;

pub fn to_cef(record: &Record) -> String {
    let entry = &record.entry;
    let severity = match Severity::of(entry) {
        Severity::Informational => 1,
        Severity::Low => 3,
        Severity::Medium => 6,
        Severity::High => 8,
    };
    let class = header(&format!("{}:{}", entry.event, entry.outcome()), 1023);
    let name = header(&title(entry), 512);
    let mut line = format!("CEF:0|{PRODUCT}|{PRODUCT}|{PRODUCT_VERSION}|{class}|{name}|{severity}|");
    line += &format!("rt={}", record.time.as_millisecond());

    let standard = [
        ("externalId", 40, record.id.to_string()),
        ("dvchost", 100, entry.host.clone()),
        ("suser", 1023, entry.user.clone()),
        ("sourceServiceName", 1023, entry.agent().unwrap_or_default().into()),
        ("cat", 1023, entry.class.clone()),
        ("act", 63, entry.outcome().into()),
        ("destinationServiceName", 1023, entry.tool.clone().unwrap_or_default()),
        ("reason", 1023, entry.reason().or(entry.fault.as_deref()).unwrap_or_default().into()),
        ("msg", 1023, entry.subject().unwrap_or_default().into()),
    ];
    for (key, limit, value) in standard {
        extend(&mut line, key, &value, limit);
    }
    let secrets = entry.exposures.iter().fold(0_u64, |sum, exposure| sum.saturating_add(exposure.count));
    let labelled = [
        ("cn1", "seq", record.seq.to_string()),
        ("cn2", "enforced", u8::from(entry.enforced).to_string()),
        ("cn3", "secretsSeen", secrets.to_string()),
        ("cs1", "chain", record.chain.to_string()),
        ("cs2", "prev", record.prev.to_string()),
        ("cs3", "hash", record.hash.to_string()),
        ("cs4", "rules", entry.rules.join(",")),
        ("cs5", "sessionId", entry.session_id.clone().unwrap_or_default()),
        ("cs6", "toolUseId", entry.tool_use_id.clone().unwrap_or_default()),
        ("flexString1", "policyHash", entry.policy_hash.clone().unwrap_or_default()),
        ("flexString2", "agentType", entry.agent_type.clone().unwrap_or_default()),
    ];
    for (key, label, value) in labelled.into_iter().filter(|(.., value)| !value.trim().is_empty()) {
        extend(&mut line, key, &value, 1023);
        line += &format!(" {key}Label={label}");
    }
    line
}

fn header(text: &str, limit: usize) -> String {
    clip(&printable(text), limit).replace('\\', r"\\").replace('|', r"\|")
}

/// Line breaks have escapes of their own in a value. Other controls have none, so they are spelled out.
fn extend(line: &mut String, key: &str, value: &str, limit: usize) {
    let mut spelled = String::new();
    for piece in clip(value, limit).split_inclusive(['\n', '\r']) {
        let text = piece.trim_end_matches(['\n', '\r']);
        spelled.extend([&printable(text), piece.get(text.len()..).unwrap_or_default()]);
    }
    // A parser cannot tell a value's last spaces from the separator.
    let value = clip(&spelled, limit).trim_matches(' ');
    if !value.is_empty() {
        let escaped = value.replace('\\', r"\\").replace('=', r"\=").replace('\n', r"\n").replace('\r', r"\r");
        line.extend([" ", key, "=", &escaped]);
    }
}
