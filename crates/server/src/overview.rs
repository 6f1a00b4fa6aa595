//! The state of the fleet at a glance, drawn from running counts.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::bundles::{self, Group};
use crate::db::{Conn, params};
use crate::moment::{DAY, HOUR, Moment};
use crate::tallies::{self, Count, Kind, PeriodCount};
use crate::telemetry::usage::{self, Cost};
use crate::{health, reconcile};

/// The last `days` days in UTC, today included.
#[derive(Clone, Copy, Default, Deserialize, IntoParams)]
pub struct Window {
    days: Option<u32>,
}

#[derive(Serialize, ToSchema)]
pub struct Overview {
    pub since: Moment,
    pub hosts: i64,
    pub hosts_seen_in_a_day: i64,
    pub health: health::Summary,
    pub open_findings: Vec<Count>,
    pub ungoverned_calls: i64,
    /// By hour for a window of one or two days, else by day.
    pub verdicts: Vec<Verdicts>,
    pub cost: Vec<Cost>,
    pub objecting_rules: Vec<Count>,
    pub groups: Vec<Group>,
}

#[derive(Default, Serialize, ToSchema)]
pub struct Verdicts {
    pub start: Moment,
    pub approve: i64,
    pub allow: i64,
    pub ask: i64,
    pub deny: i64,
}

#[derive(Deserialize)]
struct HostCounts {
    hosts: i64,
    hosts_seen_in_a_day: i64,
}

impl Window {
    pub fn days(self) -> u32 {
        self.days.unwrap_or(7).clamp(1, 366)
    }

    pub fn since(self) -> Moment {
        Moment::now().floor(DAY).minus(DAY * (self.days() - 1))
    }

    pub fn is_hourly(self) -> bool {
        self.days() <= 2
    }
}

pub fn overview(conn: &mut Conn, window: Window) -> Result<Overview> {
    let (now, since) = (Moment::now(), window.since());
    let steps = |unit| (0..).map(move |step| since.plus(unit * step)).take_while(move |start| *start <= now);

    let unit = if window.is_hourly() { HOUR } else { DAY };
    let mut verdicts: Vec<_> = steps(unit).map(|start| Verdicts { start, ..Verdicts::default() }).collect();
    for PeriodCount { period: hour, name: verdict, count } in tallies::by_period(conn, Kind::Verdict, since)? {
        let Some(period) = verdicts.iter_mut().find(|period| period.start == hour.floor(unit)) else { continue };
        *match verdict.as_str() {
            "approve" => &mut period.approve,
            "ask" => &mut period.ask,
            "deny" => &mut period.deny,
            _ => &mut period.allow,
        } += count;
    }
    let spent = usage::cost_by_day(conn, since)?;
    let spent_on = |day| spent.iter().find(|cost| cost.day == day).map_or(0, |cost| cost.cost_micros);

    let count_hosts = "SELECT COUNT(*) AS hosts, COUNT(*) FILTER (WHERE last_seen >= $1) AS hosts_seen_in_a_day
        FROM hosts WHERE revoked IS NULL";
    let HostCounts { hosts, hosts_seen_in_a_day } = conn.one(count_hosts, &params![now.minus(DAY)])?;
    let count_findings =
        "SELECT kind AS name, COUNT(*) AS count FROM findings WHERE state = 'open' GROUP BY kind ORDER BY 2 DESC, kind";
    let health = health::summary(conn)?;
    Ok(Overview {
        since,
        hosts,
        hosts_seen_in_a_day,
        open_findings: conn.all(count_findings, &[])?,
        ungoverned_calls: reconcile::count_since(conn, since)?,
        verdicts,
        cost: steps(DAY).map(|day| Cost { day, cost_micros: spent_on(day) }).collect(),
        objecting_rules: tallies::largest(conn, Kind::ObjectingRule, since)?,
        groups: health.with_governed(bundles::groups(conn)?),
        health,
    })
}
