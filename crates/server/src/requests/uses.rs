//! What hosts' ledgers say of grants. The hook refuses a second use, but it runs as the user, so the server checks too.

use anyhow::Result;
use hookgate_fleet::approval::wire::State;
use hookgate_ledger::{Record, RecordId};
use hookgate_model::Event;
use serde::Deserialize;

use super::steps::NewStep;
use crate::db::{Conn, Hold, Lock, optional_cell, params};
use crate::findings::{self, Kind};

#[derive(Deserialize)]
struct Use {
    record_id: String,
    session: Option<String>,
    tool_use_id: Option<String>,
}

/// Takes note of each of these new records that says that an approval let its call through.
pub fn note<'a>(conn: &mut Conn, host_id: i64, account: &str, records: impl Iterator<Item = &'a Record>) -> Result<()> {
    let mut uses =
        records.filter_map(|record| Some((record.entry.approval.filter(|_| record.entry.note.is_none())?, record)));
    uses.try_for_each(|(grant, record)| note_one(conn, host_id, account, grant, record))
}

fn note_one(conn: &mut Conn, host_id: i64, account: &str, grant: RecordId, record: &Record) -> Result<()> {
    conn.lock(Lock::Administration, Hold::Exclusive)?;
    let (grant_id, record_id) = (grant.to_string(), record.id.to_string());
    // Of any host, since a machine that enrols under a new name uploads its ledger again.
    let sql = "SELECT s.record_id, s.session, s.tool_use_id FROM request_steps s JOIN requests r ON r.id = s.request_id
        WHERE r.grant_id = $1 AND s.step = 'used'";
    let earlier: Vec<Use> = conn.all(sql, &params![&grant_id])?;
    let [session, tool_use_id] =
        [&record.entry.session_id, &record.entry.tool_use_id].map(|id| id.as_deref().and_then(optional_cell));
    // The client gives a PermissionRequest no id, and sends it only for a call that PreToolUse has let through.
    let follows_a_call = record.entry.event == Event::PermissionRequest.name();
    let is_this_call = |other: &Use| {
        let has_its_id = tool_use_id.is_some() && other.tool_use_id.as_deref() == tool_use_id;
        other.session.as_deref() == session && (has_its_id || (follows_a_call && other.tool_use_id.is_some()))
    };
    if earlier.iter().any(|other| other.record_id == record_id || is_this_call(other)) {
        return Ok(());
    }
    let sql = "SELECT id FROM requests WHERE grant_id = $1 AND host_id = $2 AND state IN ('approved', 'used')";
    let Some(id) = conn.first::<i64>(sql, &params![&grant_id, host_id])? else {
        let detail =
            format!("{account}'s record {record_id} names the approval {grant_id}, which was not given for this host");
        return findings::raise(conn, host_id, Kind::GrantForged, &record_id, &detail);
    };
    conn.execute("UPDATE requests SET state = 'used' WHERE id = $1", &params![id])?;
    if !earlier.is_empty() {
        let detail = format!("{account}'s record {record_id} uses the approval of request {id} again");
        findings::raise(conn, host_id, Kind::GrantReused, &record_id, &detail)?;
    }
    let detail = format!(" by {account} on host {host_id}, in record {record_id}");
    let (step, account, record_id) = (State::Used.name(), Some(account), Some(record_id));
    NewStep { step, account, record_id, session, tool_use_id, ..NewStep::default() }.record(conn, id, &detail)
}
