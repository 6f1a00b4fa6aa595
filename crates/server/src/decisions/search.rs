//! Finding records. Few columns are indexed, since every index slows uploads. A search reads backwards for a limited
//! time instead, and says where it got to.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::{DecisionRow, Found, Search, Stored, fetch, last_id};
use crate::db::{Conn, params};
use crate::moment::{DAY, Moment};
use crate::page::{Page, Paging};

const SEARCH_TIME: Duration = Duration::from_millis(120);
/// Rows that one statement of a search may pass over.
const STRIDE: i64 = 5000;
/// The same for rows found through an index. It is lower, since each may be a read from the disk.
const INDEXED_STRIDE: i64 = 500;
/// Records are read in batches of at least this many, with a look at the clock after each.
const MIN_BATCH: usize = 500;

/// The lowest id received at or after `time`. Ids rise with the time of receipt, so this is a binary search.
fn first_received_since(conn: &mut Conn, time: Moment) -> Result<i64> {
    let (mut low, mut high) = (0, last_id(conn)? + 1);
    while low < high {
        let middle = low.midpoint(high);
        let received: Option<Moment> =
            conn.first("SELECT received FROM records WHERE id >= $1 ORDER BY id LIMIT 1", &params![middle])?;
        if received.is_some_and(|received| received < time) { low = middle + 1 } else { high = middle }
    }
    Ok(low)
}

/// Gives `visit` the matching records, newest first, until `limit` or `time` is reached. Returns where to go on from.
pub fn scan(
    conn: &mut Conn,
    search: &Search,
    (before, limit, time): (i64, usize, Duration),
    mut visit: impl FnMut(Stored) -> Result<()>,
) -> Result<Option<i64>> {
    let (deadline, since) = (Instant::now() + time, search.range.since);
    let oldest = conn.number("SELECT COALESCE(MIN(id), 0) FROM records", &[])?;
    // A record is received after it is made, give or take its host's clock.
    let oldest = since.map_or(Ok(0), |since| first_received_since(conn, since.minus(DAY)))?.max(oldest);
    let mut cursor = match search.received_before {
        Some(time) => first_received_since(conn, time)?,
        None => last_id(conn)? + 1,
    }
    .min(before);

    let mut wanted = limit;
    while cursor > oldest {
        let floor = match &search.indexed {
            None => cursor - STRIDE,
            Some(part) => {
                let sql = format!("SELECT id FROM records WHERE {part} AND id < $1 ORDER BY id DESC LIMIT 1 OFFSET $2");
                conn.first(&sql, &params![cursor, INDEXED_STRIDE])?.unwrap_or(0)
            }
        };
        let mut within = search.conditions.clone();
        within.and_given("id >= ?", Some(floor)).and_given("id < ?", Some(cursor));
        // Where only the record itself can tell, not every row is a match, so more than `wanted` may be needed.
        let most = if search.needs_the_record() { i64::MAX } else { i64::try_from(wanted)? };
        let sql = format!("SELECT id, bytes FROM records WHERE {} ORDER BY id DESC LIMIT {most}", within.sql());
        let found: Vec<Found> = conn.all(&sql, &within.params)?;
        for mut batch in found.chunks(limit.max(MIN_BATCH)) {
            while !batch.is_empty() {
                for stored in fetch(conn, &mut batch, "DESC")? {
                    cursor = stored.id;
                    if !search.needs_the_record() || search.admits(&stored.record()?.entry) {
                        visit(stored)?;
                        wanted -= 1;
                    }
                    if wanted == 0 {
                        return Ok(Some(cursor));
                    }
                }
                let is_last = found.last().is_some_and(|last| last.id == cursor);
                if !is_last && Instant::now() > deadline {
                    return Ok(Some(cursor));
                }
            }
        }
        cursor = floor;
        if cursor > oldest && Instant::now() > deadline {
            return Ok(Some(cursor));
        }
    }
    Ok(None)
}

pub fn search(conn: &mut Conn, search: &Search, paging: Paging) -> Result<Page<DecisionRow>> {
    let mut items = Vec::new();
    let bounds = (paging.before(), paging.limit() as usize, SEARCH_TIME);
    let next = scan(conn, search, bounds, |stored| stored.decision().map(|decision| items.push(decision)))?;
    Ok(Page { items, next })
}
