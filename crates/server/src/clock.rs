//! Times from a host whose clock is wrong. They are counted and searched at the likeliest true time instead.

use anyhow::Result;
use hookgate_fleet::wire::{CLOCK_TOLERANCE, Report};
use serde::Deserialize;

use crate::db::{Conn, params};
use crate::findings::{self, Kind};
use crate::moment::{DAY, Moment};

/// The start of 2025, before which no ledger was written. A clock that has been reset shows an earlier year.
const FIRST_LEDGERS: Moment = Moment(1_735_689_600_000);
/// A client that sleeps with events in its buffer sends them when it wakes, which can be days later.
const TELEMETRY_DELAY_DAYS: u32 = 14;

/// The span in which the times of one upload or export must lie.
pub struct Timeline {
    now: Moment,
    earliest: Moment,
    /// How many milliseconds the host's clock was ahead at its last sync.
    skew: i64,
    first_impossible: Option<Moment>,
}

/// Notes how far off the clock was at a sync, and keeps a finding while it is.
pub fn take_report(conn: &mut Conn, host_id: i64, report: &Report) -> Result<()> {
    let skew = report.clock_skew().map(|skew| i64::try_from(skew.as_millis())).transpose()?;
    let sql = "UPDATE hosts SET clock_skew = $2 WHERE id = $1 AND clock_skew IS DISTINCT FROM $2";
    if conn.execute(sql, &params![host_id, skew])? == 0 {
        return Ok(());
    }
    findings::track(conn, host_id, Kind::Clock, report.clock_problem().as_deref())
}

impl Timeline {
    /// For a chain's records from `first_seq` on.
    pub fn of_records(conn: &mut Conn, host_id: i64, chain_id: i64, first_seq: i64) -> Result<Self> {
        #[derive(Deserialize)]
        struct Last {
            seq: i64,
            received: Moment,
        }
        let sql = "SELECT seq, received FROM records WHERE chain_id = $1 ORDER BY seq DESC LIMIT 1";
        let last: Option<Last> = conn.first(sql, &params![chain_id])?;
        let Clock { clock_skew, last_whole_sync } = Clock::of(conn, host_id)?;
        // If a sync uploaded the ledger to its end, whatever follows was written afterwards.
        let end = last.filter(|last| last.seq < first_seq && Some(last.received) <= last_whole_sync);
        Ok(Self::new(end.map_or(FIRST_LEDGERS, |end| end.received), clock_skew))
    }

    pub fn of_telemetry(conn: &mut Conn, host_id: i64) -> Result<Self> {
        Ok(Self::new(Moment::now().minus(DAY * TELEMETRY_DELAY_DAYS), Clock::of(conn, host_id)?.clock_skew))
    }

    fn new(earliest: Moment, skew: Option<i64>) -> Self {
        Self { now: Moment::now(), earliest, skew: skew.unwrap_or(0), first_impossible: None }
    }

    /// `claimed` less the host's skew, or as it is if the clock has been set since, or else the time of arrival.
    pub fn place(&mut self, claimed: Moment) -> Moment {
        let tolerance = CLOCK_TOLERANCE.unsigned_abs();
        let possible = self.earliest.minus(tolerance)..=self.now.plus(tolerance);
        let likeliest = [Moment(claimed.0.saturating_sub(self.skew)), claimed];
        let placed = likeliest.into_iter().find(|time| possible.contains(time)).unwrap_or_else(|| {
            self.first_impossible.get_or_insert(claimed);
            self.now
        });
        // A clock that is a little ahead must not put anything into a day that has not come.
        placed.min(self.now)
    }

    /// Raises a finding if a time was impossible. `what` is "records" or "telemetry".
    pub fn report(&self, conn: &mut Conn, host_id: i64, what: &str) -> Result<()> {
        let Some(claimed) = self.first_impossible else { return Ok(()) };
        let (claimed, today) = (claimed.format("%Y-%m-%d"), self.now.format("%Y-%m-%d"));
        let detail = format!(
            "{what} dated {claimed} arrived on {today}, so the host's clock was wrong; the time of arrival counts instead"
        );
        findings::raise(conn, host_id, Kind::Clock, what, &detail)
    }
}

#[derive(Deserialize)]
struct Clock {
    clock_skew: Option<i64>,
    last_whole_sync: Option<Moment>,
}

impl Clock {
    fn of(conn: &mut Conn, host_id: i64) -> Result<Self> {
        conn.one("SELECT clock_skew, last_whole_sync FROM hosts WHERE id = $1", &params![host_id])
    }
}
