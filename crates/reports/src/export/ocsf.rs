//! The Open Cybersecurity Schema Framework's API Activity class, with the host and security control profiles.

use std::borrow::Cow;

use hookgate_ledger::{Action, ActionKind, Entry, FORMAT_VERSION, Record, printable_json};
use hookgate_model::Verdict;

use super::common::{PRODUCT, PRODUCT_VERSION, Severity, title};
use super::fields::{Fields, object};
use crate::Summary;

const SCHEMA_VERSION: &str = "1.7.0";
const API_ACTIVITY: u32 = 6003;
const USUAL_BYTES: usize = 2560;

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
    let mut message = title(entry);
    message.extend(entry.subject().iter().flat_map(|subject| [": ", subject]));
    let mut json = Vec::with_capacity(USUAL_BYTES);
    object(&mut json, |event| {
        event.field("category_uid", 6).field("category_name", "Application Activity");
        event.field("class_uid", API_ACTIVITY).field("class_name", "API Activity");
        event.field("activity_id", activity_id).field("activity_name", activity_name);
        event.field("type_uid", API_ACTIVITY * 100 + activity_id).field("time", record.time.as_millisecond());
        event.field("severity_id", severity_id).field("severity", severity);
        event.field("action_id", action_id).field("action", action);
        event.field("disposition_id", disposition_id).field("disposition", disposition);
        event.field("is_alert", Severity::of(entry) >= Severity::Medium);
        event.field("message", &message).optional("status_detail", entry.reason());
        event.object("metadata", |fields| metadata(fields, record));
        parties(event, entry);
        if let Some(hash) = &entry.policy_hash {
            event.object("policy", |policy| {
                policy.field("uid", hash).optional("name", entry.layer.as_ref()).field("is_applied", entry.enforced);
                policy.object("data", |data| _ = data.field("rules", &entry.rules));
            });
        }
        if !entry.actions().is_empty() {
            event.objects("resources", entry.actions(), resource);
        }
        event.object("unmapped", |rest| {
            rest.field("chain", record.chain).field("seq", record.seq).field("prev", record.prev);
            rest.field("hash", record.hash).optional("content_hash", record.content_hash).field("envelope", entry);
        });
    });
    let json = String::from_utf8(json).unwrap_or_default();
    match printable_json(&json) {
        Cow::Borrowed(_) => json,
        Cow::Owned(escaped) => escaped,
    }
}

fn metadata(fields: &mut Fields, record: &Record) {
    fields.field("version", SCHEMA_VERSION).field("profiles", ["host", "security_control"]);
    fields.object("product", |product| {
        product.field("name", PRODUCT).field("vendor_name", PRODUCT).field("version", PRODUCT_VERSION);
    });
    fields.field("uid", record.id).optional("correlation_uid", record.entry.tool_use_id.as_ref());
    fields.field("event_code", &record.entry.event).field("sequence", record.seq).field("log_name", record.chain);
    fields.field("log_version", format_args!("{FORMAT_VERSION}"));
}

/// Who called what, and where.
fn parties(event: &mut Fields, entry: &Entry) {
    let with_id = |fields: &mut Fields, key, id: &Option<String>| {
        id.iter().for_each(|id| fields.object(key, |inner| _ = inner.field("uid", id)));
    };
    event.object("actor", |actor| {
        let title = |name| hookgate_agents::named(name).map_or(name, |agent| agent.title());
        actor.optional("app_name", entry.agent().map(title));
        actor.object("user", |user| _ = user.field("name", &entry.user));
        with_id(actor, "session", &entry.session_id);
    });
    event.object("api", |api| {
        api.field("operation", entry.tool.as_ref().unwrap_or(&entry.event));
        with_id(api, "request", &entry.tool_use_id);
    });
    event.object("device", |device| _ = device.field("type_id", 0).field("hostname", &entry.host));
    event.object("src_endpoint", |endpoint| _ = endpoint.field("hostname", &entry.host));
}

fn resource(fields: &mut Fields, action: &Action) {
    fields.field("type", action.kind.name()).field("name", &action.target);
    fields.object("data", |data| _ = data.optional("verdict", action.verdict).field("rules", &action.rules));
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
