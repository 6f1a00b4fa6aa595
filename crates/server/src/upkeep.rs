//! Periodic work: finding silent hosts and overdue calls, and deleting old data. Every replica runs it, and running it
//! twice is harmless.

use std::time::{Duration, Instant};

use anyhow::Result;

use crate::config::Options;
use crate::db::{Conn, Db, Hold, Lock, params};
use crate::moment::{DAY, Moment};
use crate::{admin_ledger, health, hosts, reconcile, reports, requests};

/// Rows removed in one transaction, so that uploads get their turn in between.
const CHUNK: i64 = 5000;
const REMOVAL_TIME: Duration = Duration::from_secs(10);

/// A minute, or less where a shorter wait was asked for.
pub fn interval(options: &Options) -> Duration {
    let waits = [Some(options.silent_after), Some(options.upload_grace), options.retain, options.keep_content];
    waits.into_iter().flatten().fold(Duration::from_secs(60), Duration::min).max(Duration::from_millis(100))
}

pub fn run(db: &Db, options: &Options) -> Result<()> {
    let now = Moment::now();
    in_turn(db, |conn| {
        conn.execute("DELETE FROM sessions WHERE expires < $1", &params![now])?;
        crate::submissions::expire(conn)?;
        conn.execute("DELETE FROM histories WHERE expires < $1", &params![now])?;
        conn.execute("DELETE FROM telemetry_marks WHERE expires < $1", &params![now])
    })?;
    db.write(requests::expire)?;
    in_turn(db, |conn| reports::find_silent(conn, options.silent_after))?;
    in_turn(db, health::activity::find_missing_telemetry)?;
    let overdue = now.minus(options.upload_grace);
    for host_id in db.read(|conn| reconcile::overdue_hosts(conn, overdue))? {
        db.write(|conn| hosts::hold(conn, host_id).and_then(|()| reconcile::settle(conn, host_id, Some(overdue))))?;
    }
    // With capture turned off, what was captured before goes too.
    remove_received_before(db, "captures", now.minus(options.keep_content.unwrap_or_default()), None)?;
    options.retain.map_or(Ok(()), |retain| apply_retention(db, now.minus(retain)))
}

fn in_turn<T>(db: &Db, work: impl FnOnce(&mut Conn) -> Result<T>) -> Result<T> {
    db.write(|conn| conn.lock(Lock::Upkeep, Hold::Exclusive).and_then(|()| work(conn)))
}

fn apply_retention(db: &Db, cutoff: Moment) -> Result<()> {
    remove_received_before(db, "calls", cutoff, None)?;
    remove_received_before(db, "originals", cutoff, None)?;
    in_turn(db, |conn| requests::remove_ended_before(conn, cutoff))?;
    remove_received_before(db, "records", cutoff, Some("retention"))?;
    in_turn(db, |conn| {
        let day = params![cutoff.floor(DAY)];
        conn.execute("DELETE FROM agent_sessions WHERE received < $1", &params![cutoff])?;
        conn.execute("DELETE FROM identities WHERE received < $1", &params![cutoff])?;
        conn.execute("DELETE FROM tallies WHERE period < $1", &day)?;
        conn.execute("DELETE FROM usage WHERE scope IN ('fleet', 'user') AND day < $1", &day)?;
        let sql = "UPDATE findings SET edited_line = NULL WHERE edited_line IS NOT NULL AND raised < $1";
        conn.execute(sql, &day)?;
        conn.execute("DELETE FROM findings WHERE state = 'cleared' AND raised < $1", &day).map(drop)
    })
}

/// `act` goes in the admin ledger together with the first rows removed, so that no crash leaves a removal unrecorded.
fn remove_received_before(db: &Db, table: &str, cutoff: Moment, mut act: Option<&str>) -> Result<()> {
    // Ids rise with the time of receipt, so the oldest rows are found with no index on it.
    let sql = format!("DELETE FROM {table} WHERE id < (SELECT MIN(id) FROM {table}) + {CHUNK} AND received < $1");
    let mut remove_some = |conn: &mut Conn| {
        let any = conn.execute(&sql, &params![cutoff])? > 0;
        if let Some(act) = act.take_if(|_| any) {
            admin_ledger::record(conn, "server", act, &format!("{table} received before {cutoff} UTC"))?;
        }
        Ok(any)
    };
    let started = Instant::now();
    while started.elapsed() < REMOVAL_TIME && in_turn(db, &mut remove_some)? {}
    Ok(())
}
