//! What is stored of a host that bears on its health, and the reasons that follow from it.

use std::time::Duration;

use anyhow::Result;
use serde::Deserialize;

use super::Reason;
use crate::bundles::ASSIGNED;
use crate::db::{Conditions, Conn};
use crate::hosts::HostKind;
use crate::moment::Moment;
use crate::reconcile::UNGOVERNED;

/// A host syncs every five minutes, so one that is in use for this long after its last sync has stopped.
const SYNC_OVERDUE: Duration = Duration::from_secs(30 * 60);
/// A call's telemetry is sent after its record is written, but the two are timed by different clocks.
pub(super) const TELEMETRY_SLACK: Duration = Duration::from_secs(5 * 60);

#[derive(Deserialize)]
pub(super) struct Facts {
    pub id: i64,
    pub host_group: String,
    pub kind: HostKind,
    pub revoked: Option<Moment>,
    left_fleet: Option<Moment>,
    pub last_report: Option<Moment>,
    pub last_telemetry: Option<Moment>,
    pub last_tool_call: Option<Moment>,
    pub telemetry_problem: Option<String>,
    pub in_force: Option<u32>,
    pub assigned: Option<u32>,
    expires: Option<Moment>,
    pub trial_ends: Option<Moment>,
    pub drift: Option<String>,
    /// In milliseconds, if it is beyond the tolerance.
    pub clock_skew: Option<i64>,
    pub open_findings: i64,
    has_records: bool,
    is_silent: bool,
    has_unreadable_ledger: bool,
    ran_despite_deny: bool,
    ran_with_no_decision: bool,
}

impl Facts {
    /// For the hosts that meet `conditions`, the newest first. Each subquery is one step in an index.
    pub fn read(conn: &mut Conn, conditions: &Conditions) -> Result<Vec<Self>> {
        // Acknowledging a finding does not end its cause. Earlier occurrences have another subject.
        let lasts = |kind| {
            format!(
                "EXISTS (SELECT 1 FROM findings
                         WHERE host_id = h.id AND kind = '{kind}' AND subject = '' AND state <> 'cleared')"
            )
        };
        let ran =
            |state| format!("EXISTS (SELECT 1 FROM calls WHERE host_id = h.id AND {UNGOVERNED} AND state = '{state}')");
        let sql = format!(
            "SELECT id, host_group, kind, revoked, left_fleet, last_report, last_telemetry, last_tool_call,
                    telemetry_problem, in_force, assigned, b.expires, t.ends AS trial_ends, drift, clock_skew,
                    (SELECT COUNT(*) FILTER (WHERE state = 'open') FROM findings WHERE host_id = h.id) AS open_findings,
                    CASE kind WHEN 'http' THEN EXISTS (SELECT 1 FROM chains WHERE host_id = h.id) ELSE FALSE END
                        AS has_records,
                    {} AS is_silent, {} AS has_unreadable_ledger, {} AS ran_despite_deny, {} AS ran_with_no_decision
             FROM (SELECT h.*, {ASSIGNED} AS assigned,
                          CASE kind WHEN 'http' THEN {ASSIGNED} ELSE bundle_version END AS in_force
                   FROM hosts h WHERE {}) h
             LEFT JOIN bundles b ON b.version = in_force LEFT JOIN bundle_trials t ON t.version = in_force
             ORDER BY id DESC",
            lasts("silent"),
            lasts("ledger-unreadable"),
            ran("despite-deny"),
            ran("no-decision"),
            conditions.sql(),
        );
        conn.all(&sql, &conditions.params)
    }

    pub fn reasons(&self, now: Moment) -> Vec<Reason> {
        Reason::ALL.into_iter().filter(|reason| self.has(*reason, now)).collect()
    }

    fn has(&self, reason: Reason, now: Moment) -> bool {
        match reason {
            // Leaving revokes the host at the same moment. A later revocation has another time.
            Reason::Left => self.revoked.is_some() && self.revoked == self.left_fleet,
            Reason::Revoked => self.revoked.is_some() && self.revoked != self.left_fleet,
            _ if self.revoked.is_some() => false,
            Reason::DespiteDeny => self.ran_despite_deny,
            Reason::NoDecision => self.ran_with_no_decision,
            Reason::NeverSynced => self.last_report.is_none() && !self.has_records,
            Reason::NoPolicy => self.assigned.is_none() || self.in_force.is_none(),
            Reason::OnTrial => self.trial_ends.is_some_and(|ends| now < ends),
            Reason::Behind => self.in_force.zip(self.assigned).is_some_and(|(in_force, assigned)| in_force != assigned),
            Reason::BundleExpired => self.expires.is_some_and(|expires| expires <= now),
            Reason::NotSyncing => {
                self.is_silent
                    || self.last_report.is_some_and(|last| self.last_telemetry > Some(last.plus(SYNC_OVERDUE)))
            }
            Reason::NoTelemetry => {
                (self.telemetry_problem.is_some() && self.last_telemetry.is_none()) || self.has_unseen_calls()
            }
            Reason::Drift => self.drift.is_some(),
            Reason::LedgerUnreadable => self.has_unreadable_ledger,
            Reason::Clock => self.clock_skew.is_some(),
            Reason::OpenFindings => self.open_findings > 0,
        }
    }

    /// Whether it has recorded tool calls since its telemetry stopped.
    pub fn has_unseen_calls(&self) -> bool {
        self.revoked.is_none() && self.last_tool_call > self.last_telemetry.map(|last| last.plus(TELEMETRY_SLACK))
    }
}
