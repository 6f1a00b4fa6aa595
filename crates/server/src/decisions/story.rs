//! All that is known of one tool call.

use hookgate_ledger::{Content, Entry};
use hookgate_model::Event;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Found, MissingContent, fetch};
use crate::bundle_history::{self, BundleInForce};
use crate::db::{Conn, optional_cell, params};
use crate::failure::Failure;
use crate::moment::Moment;
use crate::reconcile::{self, ReportedCall};
use crate::requests::{self, Request};
use crate::sessions;

#[derive(Serialize, ToSchema)]
pub struct Story {
    pub host_id: i64,
    pub host: String,
    /// The id of its session in `/api/v1/sessions`.
    pub session_id: Option<i64>,
    pub steps: Vec<Step>,
    /// What telemetry saw of the call.
    pub telemetry: Option<ReportedCall>,
    /// The request for approval that was made for the call, or that let it through.
    pub requests: Vec<Request>,
}

#[derive(Serialize, ToSchema)]
pub struct Step {
    pub id: i64,
    pub time: Moment,
    pub received: Moment,
    pub checkpoint: String,
    /// The policy's version.
    pub bundle: Option<BundleInForce>,
    #[schema(value_type = Object)]
    pub envelope: Entry,
    #[schema(value_type = Option<Object>)]
    pub content: Option<Content>,
    pub missing_content: Option<MissingContent>,
    /// The id of the first version, if this is a later one.
    pub rewrites: Option<i64>,
}

/// Record `id`, with the other records of its tool call.
pub fn story(conn: &mut Conn, id: i64) -> Result<Story, Failure> {
    #[derive(Deserialize)]
    struct Start {
        host_id: i64,
        tool_use_id: Option<String>,
        session: Option<String>,
        bytes: i64,
    }
    let sql = "SELECT host_id, tool_use_id, session, bytes FROM records WHERE id = $1";
    let Start { host_id, tool_use_id, session, bytes } =
        conn.first(sql, &params![id])?.ok_or_else(|| Failure::not_found("record"))?;
    let sql = "SELECT id, bytes FROM records
        WHERE host_id = $1 AND tool_use_id = $2 AND session IS NOT DISTINCT FROM $3 AND id <> $4 LIMIT 50";
    let (call, session) = (tool_use_id.as_deref(), session.as_deref());
    let found = [vec![Found { id, bytes }], conn.all(sql, &params![host_id, call, session, id])?].concat();
    let session_id = sessions::find(conn, host_id, session)?;
    let mut story =
        Story { host_id, session_id, host: String::new(), steps: Vec::new(), telemetry: None, requests: Vec::new() };
    let mut ids = Vec::new();
    for stored in fetch(conn, &mut found.as_slice(), "ASC")? {
        let mut record = stored.record()?;
        let (missing_content, rewrites) = (stored.missing_content(&record), stored.rewrites);
        ids.extend([record.id].into_iter().chain(record.entry.approval));
        let (checkpoint, content) = (record.checkpoint().to_string(), record.entry.content.take());
        let (time, received) = (record.time.into(), stored.received);
        let bundle = bundle_history::in_force(conn, host_id, stored.time, record.entry.policy_hash.as_deref())?;
        story.steps.push(Step {
            bundle,
            id: stored.id,
            time,
            received,
            checkpoint,
            envelope: record.entry,
            content,
            missing_content,
            rewrites,
        });
        story.host = stored.host;
    }
    let telemetry = call.map(|call| reconcile::of_call(conn, host_id, call, session)).transpose()?.flatten();
    Ok(Story { telemetry, requests: requests::of_records(conn, host_id, &ids)?, ..story })
}

/// What PreToolUse recorded of a tool call.
pub fn gate_records(conn: &mut Conn, host_id: i64, session: &str, tool_use: &str) -> Result<Vec<Entry>, Failure> {
    let sql = "SELECT id, bytes FROM records
        WHERE host_id = $1 AND tool_use_id = $2 AND session IS NOT DISTINCT FROM $3 AND event = $4 LIMIT 50";
    let found: Vec<Found> =
        conn.all(sql, &params![host_id, tool_use, optional_cell(session), Event::PreToolUse.name()])?;
    fetch(conn, &mut found.as_slice(), "ASC")?.iter().map(|stored| Ok(stored.record()?.entry)).collect()
}
