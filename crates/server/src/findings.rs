//! What an operator should look at, by host.

use anyhow::Result;
use hookgate_ledger::Digest;
use hookgate_model::text::clip;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::admin_ledger;
use crate::db::{Conditions, Conn, params};
use crate::failure::Failure;
use crate::moment::Moment;
use crate::page::{Page, Paging};

const MAX_DETAIL_BYTES: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, ToSchema)]
#[schema(as = FindingKind)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// A chain goes on from a record other than the head that the server holds.
    Fork,
    /// Records, or a whole chain, are missing.
    Gap,
    /// A record differs from the one uploaded before, or from its own hash.
    Rewrite,
    Silent,
    Drift,
    BundleExpired,
    BundleRefused,
    LedgerUnreadable,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Fork => "fork",
            Self::Gap => "gap",
            Self::Rewrite => "rewrite",
            Self::Silent => "silent",
            Self::Drift => "drift",
            Self::BundleExpired => "bundle-expired",
            Self::BundleRefused => "bundle-refused",
            Self::LedgerUnreadable => "ledger-unreadable",
        }
    }
}

#[derive(Clone, Copy, Default, Deserialize, ToSchema)]
#[schema(as = FindingState)]
#[serde(rename_all = "lowercase")]
pub enum State {
    #[default]
    Open,
    Acknowledged,
    Cleared,
}

impl State {
    fn name(self) -> &'static str {
        match self {
            Self::Open => "open",
            Self::Acknowledged => "acknowledged",
            Self::Cleared => "cleared",
        }
    }
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Finding {
    pub id: i64,
    pub host_id: i64,
    pub host: String,
    pub kind: String,
    pub detail: String,
    pub raised: Moment,
    pub state: String,
}

#[derive(Default, Deserialize, IntoParams)]
pub struct Filter {
    pub host: Option<i64>,
    #[param(inline)]
    pub kind: Option<Kind>,
    #[serde(default)]
    #[param(inline)]
    pub state: State,
}

/// An acknowledged finding stays quiet while it lasts; one that had cleared opens again.
const ON_CONFLICT: &str = "ON CONFLICT (host_id, kind, subject) DO UPDATE
    SET detail = excluded.detail, raised = excluded.raised, state = 'open'
    WHERE findings.state = 'cleared' OR findings.detail <> excluded.detail";

/// `subject` tells apart findings of one kind on one host.
pub fn raise(conn: &mut Conn, host_id: i64, kind: Kind, subject: &str, detail: &str) -> Result<()> {
    let detail = clip(detail, MAX_DETAIL_BYTES);
    let row = params![host_id, kind.name(), subject, detail, Moment::now(), "open"];
    conn.insert("findings (host_id, kind, subject, detail, raised, state)", &[row], ON_CONFLICT)
}

/// Raises a finding while its condition lasts, and clears it when there is no `detail`.
pub fn track(conn: &mut Conn, host_id: i64, kind: Kind, detail: Option<&str>) -> Result<()> {
    match detail {
        Some(detail) => raise(conn, host_id, kind, "", detail),
        None => clear(conn, host_id, kind, ""),
    }
}

pub fn clear(conn: &mut Conn, host_id: i64, kind: Kind, subject: &str) -> Result<()> {
    let sql = "UPDATE findings SET state = 'cleared'
        WHERE host_id = $1 AND kind = $2 AND subject = $3 AND state <> 'cleared'";
    conn.execute(sql, &params![host_id, kind.name(), subject]).map(drop)
}

/// Raises a finding for each of `details`, so that none takes another's place. One that is no longer among them clears
/// only once it is acknowledged.
pub fn keep_until_seen(conn: &mut Conn, host_id: i64, kind: Kind, details: &[String]) -> Result<()> {
    let subjects: Vec<_> = details.iter().map(|detail| Digest::of(detail.as_bytes()).to_string()).collect();
    let sql = "SELECT subject FROM findings WHERE host_id = $1 AND kind = $2 AND state = 'acknowledged'";
    let seen: Vec<String> = conn.all(sql, &params![host_id, kind.name()])?;
    for subject in seen.iter().filter(|subject| !subjects.contains(subject)) {
        clear(conn, host_id, kind, subject)?;
    }
    subjects.iter().zip(details).try_for_each(|(subject, detail)| raise(conn, host_id, kind, subject, detail))
}

pub fn list(conn: &mut Conn, filter: &Filter, paging: Paging) -> Result<Page<Finding>> {
    let mut conditions = Conditions::default();
    conditions
        .and_given("f.id < ?", paging.before)
        .and_given("host_id = ?", filter.host)
        .and_given("f.kind = ?", filter.kind.map(Kind::name))
        .and_given("state = ?", Some(filter.state.name()));
    let sql = format!(
        "SELECT f.id, host_id, h.name AS host, f.kind, detail, raised, state FROM findings f JOIN hosts h ON h.id = host_id
         WHERE {} ORDER BY f.id DESC LIMIT {}",
        conditions.sql(),
        paging.limit()
    );
    Ok(paging.page(conn.all(&sql, &conditions.params)?, |finding: &Finding| finding.id))
}

pub fn acknowledge(conn: &mut Conn, actor: &str, id: i64) -> Result<(), Failure> {
    #[derive(Deserialize)]
    struct Row {
        kind: String,
        host_id: i64,
    }
    let sql = "UPDATE findings SET state = 'acknowledged' WHERE id = $1 AND state = 'open' RETURNING kind, host_id";
    let Row { kind, host_id: host } =
        conn.first(sql, &params![id])?.ok_or_else(|| Failure::not_found("open finding"))?;
    Ok(admin_ledger::record(conn, actor, "finding.acknowledge", &format!("finding {id}, {kind} on host {host}"))?)
}
