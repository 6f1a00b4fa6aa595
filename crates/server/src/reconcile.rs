//! Matches the calls that telemetry saw run with the decisions in the ledger.
//!
//! The hook writes its record before the tool runs, and telemetry leaves afterwards. So a sync that began after a
//! call was reported has carried that call's record, if there is one. Callers lock the host's row.

use anyhow::Result;
use hookgate_ledger::{Entry, RAN_DESPITE_THE_GATE};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::alerts::{self, Alert, Topic};
use crate::db::{Conditions, Conn, id_list, optional_cell, params};
use crate::moment::Moment;
use crate::page::{Page, Paging, or_default};

/// Worded as in the partial indexes, which SQLite uses only on a literal match.
const PAST_THE_GATE: &str = "state IN ('no-decision', 'despite-deny')";
/// Those of them that lists and counts show.
pub const UNGOVERNED: &str = "state IN ('no-decision', 'despite-deny') AND acknowledged IS NULL";
/// How many of the newest ungoverned calls a summary counts.
const SUMMARY_DEPTH: i64 = 50_000;

#[derive(Serialize, Deserialize, ToSchema)]
pub struct ReportedCall {
    pub id: i64,
    pub host_id: i64,
    pub host: String,
    pub user: String,
    #[serde(serialize_with = "or_default")]
    pub session: Option<String>,
    pub tool_use_id: String,
    #[serde(serialize_with = "or_default")]
    pub tool: Option<String>,
    pub time: Moment,
    pub state: String,
    pub acknowledged: Option<Moment>,
    pub acknowledged_by: Option<String>,
    pub note: Option<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct HostSummary {
    pub host_id: i64,
    pub host: String,
    pub no_decision: i64,
    pub despite_deny: i64,
    pub latest: Moment,
}

const SELECT: &str = "SELECT c.id, host_id, h.name AS host, who AS \"user\", session, tool_use_id, tool, time, state,
        acknowledged, acknowledged_by, note
    FROM calls c JOIN hosts h ON h.id = host_id";

/// Settles a host's pending calls. One with no record is ungoverned if it was reported before `complete_before`.
pub fn settle(conn: &mut Conn, host_id: i64, complete_before: Option<Moment>) -> Result<()> {
    // Gateways reuse tool-use ids across sessions; a client can also be set to leave the session out. Codex reports a
    // subagent's call under the subagent's id.
    let sql = "UPDATE calls SET state = COALESCE(
            (SELECT CASE MAX(CASE WHEN verdict = 'deny' THEN enforced ELSE 0 END)
                    WHEN 1 THEN 'despite-deny' WHEN 0 THEN 'governed' END
             FROM records r
             WHERE r.host_id = calls.host_id AND r.tool_use_id = calls.tool_use_id
               AND r.rewrites IS NULL AND r.event = $3 AND (calls.session IS NULL OR calls.session = r.session
                 OR (r.agent = 'codex' AND r.line LIKE '%\"agent_id\":\"' || calls.session || '\"%'))),
            CASE WHEN received < $2 THEN 'no-decision' ELSE 'pending' END)
        WHERE host_id = $1 AND state = 'pending' RETURNING state, tool, who, time";
    let gate = hookgate_model::Event::PreToolUse;
    let settled: Vec<Settled> = conn.all(sql, &params![host_id, complete_before, gate.name()])?;
    alerts::raise(conn, host_id, settled.into_iter().filter_map(|call| call.alert(host_id)))
}

#[derive(Deserialize)]
struct Settled {
    state: String,
    tool: Option<String>,
    who: String,
    time: Moment,
}

impl Settled {
    fn alert(self, host_id: i64) -> Option<Alert> {
        let how = match self.state.as_str() {
            "no-decision" => "with no decision of the gate",
            "despite-deny" => "in spite of a deny",
            _ => return None,
        };
        let summary = format!("A call of {} ran {how}.", self.tool.as_deref().unwrap_or("a tool"));
        let alert = Alert::new(Topic::Ungoverned, &summary, format!("/ungoverned?host={host_id}"));
        Some(Alert { time: self.time.timestamp(), ..alert }.of_user(&self.who))
    }
}

/// Looks again at calls already listed as having no decision, when records arrive late.
pub fn reconsider(conn: &mut Conn, host_id: i64, chain_id: i64, from_seq: i64) -> Result<()> {
    let any = format!("SELECT id FROM calls WHERE host_id = $1 AND {PAST_THE_GATE} LIMIT 1");
    if conn.first::<i64>(&any, &params![host_id])?.is_none() {
        return Ok(());
    }
    let sql = "UPDATE calls SET state = 'pending', acknowledged = NULL, acknowledged_by = NULL, note = NULL
        WHERE host_id = $1 AND state = 'no-decision' AND tool_use_id IN
            (SELECT tool_use_id FROM records WHERE chain_id = $2 AND seq >= $3 AND event = $4 AND rewrites IS NULL)";
    let gate = hookgate_model::Event::PreToolUse;
    if conn.execute(sql, &params![host_id, chain_id, from_seq, gate.name()])? > 0 {
        settle(conn, host_id, None)?;
    }
    Ok(())
}

/// Lists a call that the hook itself saw run after it was replaced with one that the policy stops.
pub fn note_if_replaced(conn: &mut Conn, host_id: i64, account: &str, entry: &Entry, time: Moment) -> Result<()> {
    let [call, session, tool] =
        [&entry.tool_use_id, &entry.session_id, &entry.tool].map(|text| text.as_deref().and_then(optional_cell));
    if call.is_none() || session.is_none() || !entry.rules.iter().any(|rule| rule == RAN_DESPITE_THE_GATE) {
        return Ok(());
    }
    conn.insert(
        "calls (host_id, tool_use_id, session, tool, who, time, received, state)",
        &[params![host_id, call, session, tool, account, time, Moment::now(), "despite-deny"]],
        "ON CONFLICT (host_id, tool_use_id, session) DO UPDATE SET state = excluded.state",
    )
}

/// Hosts with calls that have waited since before `cutoff`.
pub fn overdue_hosts(conn: &mut Conn, cutoff: Moment) -> Result<Vec<i64>> {
    conn.all("SELECT DISTINCT host_id FROM calls WHERE state = 'pending' AND received < $1", &params![cutoff])
}

#[derive(Clone, Copy, Default, Deserialize, IntoParams)]
pub struct Filter {
    pub host: Option<i64>,
    /// Those that were acknowledged, in place of the others.
    #[serde(default)]
    pub acknowledged: bool,
}

pub fn ungoverned(conn: &mut Conn, filter: Filter, paging: Paging) -> Result<Page<ReportedCall>> {
    let mut conditions = Conditions::default();
    conditions.and(if filter.acknowledged { "acknowledged IS NOT NULL" } else { UNGOVERNED });
    conditions.and_given("host_id = ?", filter.host).and_given("c.id < ?", paging.before);
    let sql = format!("{SELECT} WHERE {} ORDER BY c.id DESC LIMIT {}", conditions.sql(), paging.limit());
    Ok(paging.page(conn.all(&sql, &conditions.params)?, |call: &ReportedCall| call.id))
}

fn newest_ungoverned() -> String {
    format!("(SELECT host_id, state, time FROM calls WHERE {UNGOVERNED} ORDER BY id DESC LIMIT {SUMMARY_DEPTH}) newest")
}

pub fn by_host(conn: &mut Conn) -> Result<Vec<HostSummary>> {
    let sql = format!(
        "SELECT host_id, h.name AS host, COUNT(*) FILTER (WHERE state = 'no-decision') AS no_decision,
                COUNT(*) FILTER (WHERE state = 'despite-deny') AS despite_deny, MAX(time) AS latest
         FROM {} JOIN hosts h ON h.id = host_id GROUP BY host_id, h.name ORDER BY COUNT(*) DESC, host_id LIMIT 100",
        newest_ungoverned()
    );
    conn.all(&sql, &[])
}

pub fn count_since(conn: &mut Conn, since: Moment) -> Result<i64> {
    conn.number(&format!("SELECT COUNT(*) FROM {} WHERE time >= $1", newest_ungoverned()), &params![since])
}

pub fn with_ids(conn: &mut Conn, ids: impl Iterator<Item = i64>) -> Result<Vec<ReportedCall>> {
    conn.all(&format!("{SELECT} WHERE c.id IN {}", id_list(ids)), &[])
}

pub fn of_call(
    conn: &mut Conn,
    host_id: i64,
    tool_use_id: &str,
    session: Option<&str>,
) -> Result<Option<ReportedCall>> {
    let sql = format!("{SELECT} WHERE host_id = $1 AND tool_use_id = $2 AND (session IS NULL OR session = $3)");
    conn.first(&sql, &params![host_id, tool_use_id, session])
}
