//! Running counts, kept as data arrives so that no page has to count records.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use hookgate_ledger::{CANARY_SESSION, Entry, NoteKind};
use hookgate_model::Verdict;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::db::{Conn, add_to, clip_cell, params, total};
use crate::moment::{DAY, HOUR, Moment};

/// A record can claim any count.
const MAX_EXPOSURES: u64 = 1 << 20;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Verdict,
    /// Rules behind an ask or a deny.
    ObjectingRule,
    /// Sessions, commits and the like, from telemetry.
    Use,
    /// The rules behind each verdict.
    RuleWith(Verdict),
    /// Secrets that were seen, by what found them.
    Exposure,
    /// Grants that were made or revoked, and calls that one let through.
    Grant,
}

impl Kind {
    fn name(self) -> &'static str {
        match self {
            Self::Verdict => "verdict",
            Self::ObjectingRule => "rule",
            Self::Use => "use",
            Self::RuleWith(Verdict::Allow) => "rule-allow",
            Self::RuleWith(Verdict::Approve) => "rule-approve",
            Self::RuleWith(Verdict::Ask) => "rule-ask",
            Self::RuleWith(Verdict::Deny) => "rule-deny",
            Self::Exposure => "exposure",
            Self::Grant => "grant",
        }
    }

    fn period(self) -> Duration {
        if self == Self::Verdict { HOUR } else { DAY }
    }
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Count {
    pub name: String,
    pub count: i64,
}

#[derive(Deserialize)]
pub struct PeriodCount {
    pub period: Moment,
    pub name: String,
    pub count: i64,
}

/// Ordered, so that replicas lock the rows in the same order and cannot deadlock.
#[derive(Default)]
pub struct Tallies<'a>(BTreeMap<(Kind, Moment, &'a str), i64>);

impl<'a> Tallies<'a> {
    pub fn add(&mut self, kind: Kind, time: Moment, name: &'a str, count: i64) {
        *self.0.entry((kind, time.floor(kind.period()), clip_cell(name))).or_default() += count;
    }

    pub fn add_for_metrics(&mut self, entry: &'a Entry, time: Moment) {
        if entry.session_id.as_deref() == Some(CANARY_SESSION) {
            return;
        }
        for exposure in &entry.exposures {
            self.add(Kind::Exposure, time, &exposure.rule, exposure.count.min(MAX_EXPOSURES).cast_signed());
        }
        if let Some(note) = entry.note.as_ref().filter(|note| note.kind == NoteKind::Grant) {
            // The note reads `grant ID made ...` or `grant ID revoked`.
            self.add(
                Kind::Grant,
                time,
                if note.message.split(' ').nth(2) == Some("revoked") { "revoked" } else { "made" },
                1,
            );
        }
        let Some(verdict) = entry.verdict.filter(|_| !entry.repeats_a_decision()) else { return };
        entry.rules.iter().for_each(|rule| self.add(Kind::RuleWith(verdict), time, rule, 1));
        if !entry.grants.is_empty() {
            self.add(Kind::Grant, time, "used", 1);
        }
    }

    /// Every upload wants these rows, so this should be the last step before a commit.
    pub fn store(self, conn: &mut Conn, host_id: i64) -> Result<()> {
        if self.0.is_empty() {
            return Ok(());
        }
        let group = group_of(conn, host_id)?;
        let row = |((kind, period, name), count): ((Kind, Moment, &'a str), i64)| {
            params![kind.name(), period, name, group.as_str(), count]
        };
        conn.insert(
            "tallies (kind, period, name, host_group, count)",
            &self.0.into_iter().map(row).collect::<Vec<_>>(),
            &format!("ON CONFLICT (kind, period, name, host_group) DO UPDATE SET {}", add_to("tallies", "count")),
        )
    }
}

/// Counts are kept under the group that the host is in when they arrive.
pub fn group_of(conn: &mut Conn, host_id: i64) -> Result<String> {
    conn.one("SELECT host_group FROM hosts WHERE id = $1", &params![host_id])
}

pub fn largest(conn: &mut Conn, kind: Kind, since: Moment) -> Result<Vec<Count>> {
    totals(conn, kind, since, 8)
}

/// The sum of each name, the largest first.
pub fn totals(conn: &mut Conn, kind: Kind, since: Moment, limit: u32) -> Result<Vec<Count>> {
    let sql = format!(
        "SELECT name, {} AS count FROM tallies WHERE kind = $1 AND period >= $2 GROUP BY name ORDER BY 2 DESC, name LIMIT {limit}",
        total("count")
    );
    conn.all(&sql, &params![kind.name(), since.floor(kind.period())])
}

pub fn by_period(conn: &mut Conn, kind: Kind, since: Moment) -> Result<Vec<PeriodCount>> {
    let sql = format!(
        "SELECT period, name, {} AS count FROM tallies WHERE kind = $1 AND period >= $2 GROUP BY period, name",
        total("count")
    );
    conn.all(&sql, &params![kind.name(), since])
}
