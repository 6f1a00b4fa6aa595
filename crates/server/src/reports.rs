//! Findings from the report that ends a sync, and from a host that has stopped syncing.

use std::time::Duration;

use anyhow::Result;
use hookgate_fleet::wire::Report;
use serde::Deserialize;

use crate::db::{Conn, optional_cell, params};
use crate::failure::Failure;
use crate::findings::{self, Kind};
use crate::moment::Moment;
use crate::{bundle_history, clock, hosts, reconcile, witness};

/// Far more than a host has managed files.
const MAX_DRIFTS: usize = 100;

pub fn take(conn: &mut Conn, id: i64, report: &Report) -> Result<(), Failure> {
    hosts::heard_from(conn, id)?;
    let (now, drift) = (Moment::now(), report.drift.join("; "));
    let bundle_version = Some(report.bundle_version).filter(|version| *version != 0);
    bundle_history::note_applied(conn, id, bundle_version, now.min(report.began.into()))?;
    conn.execute(
        "UPDATE hosts SET last_report = $2, hookgate_version = $3, bundle_version = $4, drift = $5 WHERE id = $1",
        &params![id, now, optional_cell(&report.hookgate_version), bundle_version, optional_cell(&drift)],
    )?;
    conn.execute(
        "UPDATE hosts SET telemetry_problem = $2, last_whole_sync = COALESCE($3, last_whole_sync) WHERE id = $1",
        &params![
            id,
            report.telemetry_problem.as_deref().and_then(optional_cell),
            report.unread.is_empty().then_some(now)
        ],
    )?;
    clock::take_report(conn, id, report)?;
    findings::track(conn, id, Kind::Silent, None)?;
    // The sync has already mended drift, so each finding stays until someone has seen it.
    findings::of_drift(conn, id, report.drift.get(..MAX_DRIFTS).unwrap_or(&report.drift))?;
    let expired = report.bundle_expires.map(Moment::from).filter(|expires| expires.has_passed()).map(|expires| {
        format!("bundle {} expired at {expires} UTC and is still enforced; publish a newer one", report.bundle_version)
    });
    findings::track(conn, id, Kind::BundleExpired, expired.as_deref())?;
    findings::track(conn, id, Kind::BundleRefused, report.bundle_refused.as_deref())?;
    let unread: Vec<_> = report.unread.iter().map(|unread| format!("{}: {}", unread.account, unread.problem)).collect();
    findings::track(conn, id, Kind::LedgerUnreadable, (!unread.is_empty()).then(|| unread.join("; ")).as_deref())?;
    witness::take_report(conn, id, report)?;
    crate::enrolments::note_identity(conn, id, report.identity)?;
    crate::groups::note_floor(conn, id, report.bundle_floor)?;
    let complete_before = unread.is_empty().then(|| now.min(report.began.into()));
    Ok(reconcile::settle(conn, id, complete_before)?)
}

/// Telemetry does not count as a sign of life here: a host that sends it and never syncs is the one to look at.
pub fn find_silent(conn: &mut Conn, silent_after: Duration) -> Result<()> {
    #[derive(Deserialize)]
    struct Silent {
        id: i64,
        since: Moment,
    }
    let sql = "SELECT id, COALESCE(last_report, enrolled) AS since FROM hosts h
        WHERE kind = 'sync' AND revoked IS NULL AND COALESCE(last_report, enrolled) < $1
        AND NOT EXISTS (SELECT 1 FROM findings f WHERE f.host_id = h.id AND f.kind = $2 AND f.state <> 'cleared')
        LIMIT 10000";
    for Silent { id, since } in conn.all(sql, &params![Moment::now().minus(silent_after), Kind::Silent.name()])? {
        findings::track(conn, id, Kind::Silent, Some(&format!("no sync has finished since {since} UTC")))?;
    }
    Ok(())
}
