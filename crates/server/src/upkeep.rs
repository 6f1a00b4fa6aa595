//! What time alone brings about: silent hosts, overdue calls and retention. Every replica runs it; doing so twice is
//! harmless.

use std::time::{Duration, Instant};

use anyhow::Result;

use crate::config::Options;
use crate::db::{Conn, Db, Hold, Lock, params};
use crate::moment::{DAY, Moment};
use crate::{admin_ledger, hosts, reconcile};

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
        conn.execute("DELETE FROM telemetry_marks WHERE expires < $1", &params![now])
    })?;
    in_turn(db, |conn| hosts::find_silent(conn, options.silent_after))?;
    let overdue = now.minus(options.upload_grace);
    for (host_id,) in db.read(|conn| reconcile::overdue_hosts(conn, overdue))? {
        db.write(|conn| hosts::hold(conn, host_id).and_then(|()| reconcile::settle(conn, host_id, overdue)))?;
    }
    // With capture turned off, what was captured before goes too.
    remove_received_before(db, "captures", now.minus(options.keep_content.unwrap_or_default()))?;
    options.retain.map_or(Ok(()), |retain| apply_retention(db, now.minus(retain)))
}

fn in_turn<T>(db: &Db, work: impl FnOnce(&mut Conn) -> Result<T>) -> Result<T> {
    db.write(|conn| conn.lock(Lock::Upkeep, Hold::Exclusive).and_then(|()| work(conn)))
}

fn apply_retention(db: &Db, cutoff: Moment) -> Result<()> {
    remove_received_before(db, "calls", cutoff)?;
    remove_received_before(db, "originals", cutoff)?;
    let records = remove_received_before(db, "records", cutoff)?;
    in_turn(db, |conn| {
        let day = params![cutoff.floor(DAY)];
        conn.execute("DELETE FROM tallies WHERE period < $1", &day)?;
        conn.execute("DELETE FROM usage WHERE scope IN ('fleet', 'user') AND day < $1", &day)?;
        conn.execute("DELETE FROM findings WHERE state = 'cleared' AND raised < $1", &day)?;
        if records == 0 {
            return Ok(());
        }
        admin_ledger::record(conn, "server", "retention", &format!("{records} records received before {cutoff} UTC"))
    })
}

/// Ids rise with the time of receipt, so the oldest rows are found with no index on it.
fn remove_received_before(db: &Db, table: &str, cutoff: Moment) -> Result<u64> {
    let sql = format!("DELETE FROM {table} WHERE id < (SELECT MIN(id) FROM {table}) + {CHUNK} AND received < $1");
    let (started, mut removed) = (Instant::now(), 0);
    while started.elapsed() < REMOVAL_TIME {
        match in_turn(db, |conn| conn.execute(&sql, &params![cutoff]))? {
            0 => break,
            rows => removed += rows,
        }
    }
    Ok(removed)
}
