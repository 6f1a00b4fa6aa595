//! The Open Cybersecurity Schema Framework's API Activity class, with the host and security control profiles.

use hookgate_ledger::{Action, ActionKind, Entry, FORMAT_VERSION, Record, printable_json};
use hookgate_model::Verdict;
use serde_json::{Value, json};

use super::common::{PRODUCT, PRODUCT_VERSION, Severity, title};
use crate::Summary;

const SCHEMA_VERSION: &str = "1.7.0";
const API_ACTIVITY: u32 = 6003;

pub fn to_ocsf(record: &Record) -> String {
    let entry = &record.entry;
    let (activity_id, activity_name) = activity(entry);
    let ((action_id, action), (disposition_id, disposition)) = control(entry);
    let (severity_id, severity) = match Severity::of(entry) {
        Severity::Informational => (1, "Informational"),
        Severity::Low => (2, "Low"),
        Severity::Medium => (3, "Medium"),
        Severity::High => (4, "High"),
    };
    let resource = |action: &Action| {
        let data = json!({ "verdict": action.verdict, "rules": action.rules });
        json!({ "type": action.kind.name(), "name": action.target, "data": data })
    };
    let mut event = json!({
        "category_uid": 6,
        "category_name": "Application Activity",
        "class_uid": API_ACTIVITY,
        "class_name": "API Activity",
        "activity_id": activity_id,
        "activity_name": activity_name,
        "type_uid": API_ACTIVITY * 100 + activity_id,
        "time": record.time.as_millisecond(),
        "severity_id": severity_id,
        "severity": severity,
        "action_id": action_id,
        "action": action,
        "disposition_id": disposition_id,
        "disposition": disposition,
        "is_alert": Severity::of(entry) >= Severity::Medium,
        "message": entry.subject().map_or_else(|| title(entry), |subject| format!("{}: {subject}", title(entry))),
        "status_detail": entry.reason(),
        "metadata": {
            "version": SCHEMA_VERSION,
            "profiles": ["host", "security_control"],
            "product": { "name": PRODUCT, "vendor_name": PRODUCT, "version": PRODUCT_VERSION },
            "uid": record.id,
            "correlation_uid": entry.tool_use_id,
            "event_code": entry.event,
            "sequence": record.seq,
            "log_name": record.chain,
            "log_version": FORMAT_VERSION.to_string(),
        },
        "actor": {
            "app_name": entry.agent().map(|name| hookgate_agents::named(name).map_or(name, |agent| agent.title())),
            "user": { "name": entry.user },
            "session": entry.session_id.as_ref().map(|id| json!({ "uid": id })),
        },
        "api": {
            "operation": entry.tool.as_ref().unwrap_or(&entry.event),
            "request": entry.tool_use_id.as_ref().map(|id| json!({ "uid": id })),
        },
        "device": { "type_id": 0, "hostname": entry.host },
        "src_endpoint": { "hostname": entry.host },
        "policy": entry.policy_hash.as_ref().map(|hash| {
            json!({ "uid": hash, "name": entry.layer, "is_applied": entry.enforced, "data": { "rules": entry.rules } })
        }),
        "resources": (!entry.actions().is_empty()).then(|| entry.actions().iter().map(resource).collect::<Vec<_>>()),
        "unmapped": {
            "chain": record.chain,
            "seq": record.seq,
            "prev": record.prev,
            "hash": record.hash,
            "content_hash": record.content_hash,
            "envelope": entry,
        },
    });
    drop_nulls(&mut event);
    printable_json(&event.to_string()).into_owned()
}

/// The schema's verbs fit a call that does one thing to files. Any other is named by its event.
fn activity(entry: &Entry) -> (u32, &str) {
    let only = |kind| !entry.actions().is_empty() && entry.actions().iter().all(|action| action.kind == kind);
    if only(ActionKind::Read) {
        (2, "Read")
    } else if only(ActionKind::Write) {
        (3, "Update")
    } else if only(ActionKind::Delete) {
        (4, "Delete")
    } else {
        (99, &entry.event)
    }
}

/// A value of one of the schema's enumerations: its id and its caption.
type Enumerated = (u32, &'static str);

/// The action and the disposition.
fn control(entry: &Entry) -> (Enumerated, Enumerated) {
    const OBSERVED: Enumerated = (3, "Observed");
    match entry.verdict {
        _ if entry.refused() => ((2, "Denied"), (2, "Blocked")),
        _ if entry.fault.is_some() => (OBSERVED, (27, "Error")),
        _ if entry.output_change().is_some() => ((4, "Modified"), (11, "Corrected")),
        Some(Verdict::Ask) if entry.enforced => ((99, "Asked"), (23, "Challenge")),
        Some(Verdict::Ask | Verdict::Deny) => (OBSERVED, (15, "Detected")),
        _ if entry.trial.is_some() || !entry.exposures.is_empty() => (OBSERVED, (15, "Detected")),
        Some(Verdict::Allow | Verdict::Approve) => ((1, "Allowed"), (1, "Allowed")),
        None => (OBSERVED, (17, "Logged")),
    }
}

/// The schema has absent attributes, not null ones.
fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}
