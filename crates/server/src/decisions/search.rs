//! Finding records. Few columns are indexed, since every index slows uploads. A search reads backwards for a limited
//! time instead, and says where it got to.

use std::time::{Duration, Instant};

use anyhow::Result;
use hookgate_model::{Agent, Verdict};
use hookgate_reports::as_recorded;
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use serde::Deserialize;
use utoipa::IntoParams;

use super::{DecisionRow, Found, Stored, fetch, last_id};
use crate::db::{Conditions, Conn, params};
use crate::failure::Failure;
use crate::moment::{self, DAY, Moment};
use crate::page::{Page, Paging};

const SEARCH_TIME: Duration = Duration::from_millis(120);
/// Rows that one statement of a search may pass over.
const STRIDE: i64 = 5000;
/// The same for rows found through an index. It is lower, since each may be a read from the disk.
const INDEXED_STRIDE: i64 = 500;
const OBJECTED: &str = "verdict IN ('ask', 'deny')";

#[derive(Clone, Default, Deserialize, IntoParams)]
pub struct Filter {
    pub host: Option<i64>,
    pub user: Option<String>,
    /// claude, codex, copilot or gemini.
    pub agent: Option<String>,
    pub session: Option<String>,
    pub event: Option<String>,
    pub tool: Option<String>,
    #[param(value_type = Option<String>)]
    pub verdict: Option<Verdict>,
    pub rule: Option<String>,
    pub text: Option<String>,
    pub since: Option<String>,
    pub received_before: Option<String>,
    /// Also find neutral answers and notes.
    #[serde(default)]
    pub everything: bool,
    #[serde(skip)]
    pub with_content: bool,
    /// Leave out the later versions of rewritten records, as whatever counts must.
    #[serde(skip)]
    pub first_versions: bool,
}

/// Reads a length of time back from now, a date in UTC, or a time.
fn moment_of(text: Option<&str>) -> Result<Option<Moment>, Failure> {
    let parse = |text: &str| {
        let in_utc = || TimeZone::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok();
        let absolute = text.parse::<Timestamp>().ok().or_else(in_utc).map(Moment::from);
        absolute.or_else(|| Some(Moment::now().minus(moment::parse_duration(text).ok()?)))
    };
    let unreadable = |text| Failure::bad_request(format!("{text:?} is not a time such as 2h, 7d or 2026-03-01"));
    text.map(|text| parse(text.trim()).ok_or_else(|| unreadable(text))).transpose()
}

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

/// The part of a filter that an index can serve, if any.
fn indexed_part(conn: &mut Conn, filter: &Filter) -> Result<Option<String>> {
    let hosts: Vec<i64> = match (filter.host, &filter.user) {
        (Some(host), _) => vec![host],
        (None, Some(user)) => {
            conn.all("SELECT DISTINCT host_id FROM chains WHERE account = $1 LIMIT 6", &params![user])?
        }
        (None, None) => Vec::new(),
    };
    let list = hosts.iter().map(i64::to_string).collect::<Vec<_>>().join(", ");
    Ok(match hosts.len() {
        0 if filter.user.is_some() => Some("id < 0".to_owned()),
        1..=5 => Some(format!("host_id IN ({list})")),
        _ => filter.verdict.is_some_and(Verdict::objects).then(|| OBJECTED.to_owned()),
    })
}

/// Gives `visit` the matching records, newest first, until `limit` or `time` is reached. Returns where to go on from.
pub fn scan(
    conn: &mut Conn,
    filter: &Filter,
    (before, limit, time): (i64, usize, Duration),
    mut visit: impl FnMut(Stored) -> Result<()>,
) -> Result<Option<i64>, Failure> {
    let (deadline, since) = (Instant::now() + time, moment_of(filter.since.as_deref())?);
    let agent = filter.agent.as_deref().map(hookgate_agents::parse).transpose().map_err(Failure::bad_request)?;
    let indexed = indexed_part(conn, filter)?;
    let mut conditions = Conditions::default();
    conditions
        .and(indexed.as_deref().unwrap_or("1 = 1"))
        .and_given("decisive = ?", (!filter.everything && filter.event.is_none()).then_some(true))
        .and(if filter.first_versions { "rewrites IS NULL" } else { "1 = 1" })
        .and_given("has_content = ?", filter.with_content.then_some(true))
        .and_given("account = ?", filter.user.as_ref())
        .and_given("COALESCE(agent, CASE WHEN event <> 'Note' THEN 'claude' END) = ?", agent.map(Agent::name))
        .and_given("session = ?", filter.session.as_ref())
        .and_given("event = ?", filter.event.as_ref())
        .and_given("tool = ?", filter.tool.as_ref())
        .and_given("verdict = ?", filter.verdict.map(Verdict::name))
        .and_given("time >= ?", since)
        .and_containing("rules", filter.rule.as_ref().map(|rule| format!(" {rule} ")).as_deref())
        .and_containing("line", filter.text.as_deref().map(as_recorded).as_deref());
    let oldest = conn.number("SELECT COALESCE(MIN(id), 0) FROM records", &[])?;
    // A record is received after it is made, give or take its host's clock.
    let oldest = since.map_or(Ok(0), |since| first_received_since(conn, since.minus(DAY)))?.max(oldest);
    let mut cursor = match moment_of(filter.received_before.as_deref())? {
        Some(time) => first_received_since(conn, time)?,
        None => last_id(conn)? + 1,
    }
    .min(before);

    let mut wanted = limit;
    while cursor > oldest {
        let floor = match &indexed {
            None => cursor - STRIDE,
            Some(part) => {
                let sql = format!("SELECT id FROM records WHERE {part} AND id < $1 ORDER BY id DESC LIMIT 1 OFFSET $2");
                conn.first(&sql, &params![cursor, INDEXED_STRIDE])?.unwrap_or(0)
            }
        };
        let mut within = conditions.clone();
        within.and_given("id >= ?", Some(floor)).and_given("id < ?", Some(cursor));
        let sql = format!("SELECT id, bytes FROM records WHERE {} ORDER BY id DESC LIMIT {wanted}", within.sql());
        let mut found: &[Found] = &conn.all(&sql, &within.params)?;
        while let Some(&Found { id: first, .. }) = found.first() {
            if wanted < limit && Instant::now() > deadline {
                return Ok(Some(first + 1));
            }
            for stored in fetch(conn, &mut found, "DESC")? {
                (wanted, cursor) = (wanted - 1, stored.id);
                visit(stored)?;
            }
        }
        if wanted == 0 {
            return Ok(Some(cursor));
        }
        cursor = floor;
        if cursor > oldest && Instant::now() > deadline {
            return Ok(Some(cursor));
        }
    }
    Ok(None)
}

pub fn search(conn: &mut Conn, filter: &Filter, paging: Paging) -> Result<Page<DecisionRow>, Failure> {
    let mut items = Vec::new();
    let bounds = (paging.before(), paging.limit() as usize, SEARCH_TIME);
    let next = scan(conn, filter, bounds, |stored| stored.decision().map(|decision| items.push(decision)))?;
    Ok(Page { items, next })
}
