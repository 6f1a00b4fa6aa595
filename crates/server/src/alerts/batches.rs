//! The records that go to a SIEM. They are their own outbox: a destination keeps the id of the last one that it was given.

use std::time::Duration;

use anyhow::Result;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::deliveries::{NewDelivery, counted_records};
use super::messages::Event;
use crate::db::{Conn, Db, Hold, Lock, params};
use crate::decisions::{self, Stored};
use crate::moment::Moment;

const MAX_RECORDS: u32 = 1000;
/// Of the ledger's lines. As OCSF they stay below the 1 MB that the strictest collectors take.
const MAX_BYTES: i64 = 400 << 10;
/// Records that trickle in are sent this far apart. A backlog is sent with no pause.
const SPACING: Duration = Duration::from_secs(1);

#[derive(Deserialize)]
struct Behind {
    id: i64,
    last_record: i64,
}

pub(super) fn take_next(db: &Db) -> Result<()> {
    if db.read(behind)?.is_empty() {
        return Ok(());
    }
    let settled = decisions::settled_id(db)?;
    db.write(|conn| {
        conn.lock(Lock::Deliveries, Hold::Exclusive)?;
        for Behind { id, last_record: after } in behind(conn)? {
            let (mut found, mut bytes) = (decisions::between(conn, after, settled, MAX_RECORDS)?, 0);
            found.retain(|record| {
                let is_first = bytes == 0;
                bytes += record.bytes;
                is_first || bytes <= MAX_BYTES
            });
            let Some(last) = found.last().map(|record| record.id) else { continue };
            let summary = counted_records(found.len());
            NewDelivery { destination_id: id, summary, is_urgent: false, body: None, records: Some((after, last)) }
                .store(conn)?;
            conn.execute("UPDATE destinations SET last_record = $2 WHERE id = $1", &params![id, last])?;
        }
        Ok(())
    })
}

/// A destination has one batch under way at most, so that records arrive in order.
fn behind(conn: &mut Conn) -> Result<Vec<Behind>> {
    let sql = "SELECT id, last_record FROM destinations d WHERE last_record < (SELECT MAX(id) FROM records)
        AND NOT EXISTS (SELECT 1 FROM deliveries WHERE destination_id = d.id AND is_urgent = 0
            AND (state = 'pending' OR (created > $1 AND d.last_record + $2 > (SELECT MAX(id) FROM records))))";
    conn.all(sql, &params![Moment::now().minus(SPACING), MAX_RECORDS])
}

pub(super) fn events(conn: &mut Conn, after: i64, last: i64) -> Result<Vec<Event>> {
    let (found, mut events) = (decisions::between(conn, after, last, MAX_RECORDS)?, Vec::new());
    decisions::visit_all(conn, &found, |stored: Stored| {
        let json = RawValue::from_string(stored.render(hookgate_reports::Format::Ocsf)?)?;
        events.push(Event { time: stored.record()?.time.into(), host: stored.host, json });
        Ok(())
    })?;
    Ok(events)
}
