//! When a host last recorded a tool call and last sent telemetry. Calls with no telemetry cannot be checked.

use std::collections::BTreeSet;

use anyhow::Result;
use hookgate_ledger::{CANARY_SESSION, Entry};
use hookgate_model::Event;

use super::Reason;
use super::facts::{Facts, TELEMETRY_SLACK};
use crate::db::{Conditions, Conn, params};
use crate::findings::{self, Kind};
use crate::moment::Moment;

/// Whether Claude Code reports this record's call in its telemetry too.
pub fn is_reported_call(entry: &Entry) -> bool {
    entry.event == Event::PreToolUse.name()
        && entry.agent() == Some("claude")
        && entry.session_id.as_deref() != Some(CANARY_SESSION)
}

pub fn note_tool_call(conn: &mut Conn, host_id: i64, time: Moment) -> Result<()> {
    let sql = "UPDATE hosts SET last_tool_call = $2 WHERE id = $1 AND (last_tool_call IS NULL OR last_tool_call < $2)";
    conn.execute(sql, &params![host_id, time]).map(drop)
}

/// For events only: metrics name no call.
pub fn note_telemetry(conn: &mut Conn, host_id: i64) -> Result<()> {
    conn.execute("UPDATE hosts SET last_telemetry = $2 WHERE id = $1", &params![host_id, Moment::now()]).map(drop)
}

/// Raises a finding for each host whose telemetry has had time to arrive and has not, and clears those that are over.
pub fn find_missing_telemetry(conn: &mut Conn) -> Result<()> {
    let sql = "SELECT host_id FROM findings WHERE state IN ('open', 'acknowledged') AND kind = $1 AND subject = ''";
    let mut raised: BTreeSet<i64> = conn.all(sql, &params![Kind::NoTelemetry.name()])?.into_iter().collect();
    let due = Some(Moment::now().minus(TELEMETRY_SLACK));
    let suspects = "last_tool_call IS NOT NULL AND (last_telemetry IS NULL OR last_telemetry < last_tool_call)";
    for host in Facts::read(conn, Conditions::default().and(suspects))?.iter().filter(|host| host.has_unseen_calls()) {
        // A host that is in use all the time has no old last call, but its last telemetry is old.
        if !raised.remove(&host.id) && (host.last_tool_call < due || host.last_telemetry.is_some()) {
            findings::track(conn, host.id, Kind::NoTelemetry, Some(&Reason::NoTelemetry.explain(host)))?;
        }
    }
    raised.into_iter().try_for_each(|host_id| findings::track(conn, host_id, Kind::NoTelemetry, None))
}
