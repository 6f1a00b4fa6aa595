//! What an operator should look at, by host.

use anyhow::Result;
use hookgate_fleet::wire::DRIFT_MENDED;
use hookgate_ledger::Digest;
use hookgate_model::text::clip;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::alerts::{self, Alert, Topic};
use crate::db::{Conditions, Conn, params};
use crate::failure::Failure;
use crate::moment::Moment;
use crate::page::{Page, Paging};
use crate::selection::Hosts;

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
    /// The host records tool calls and sends no telemetry.
    NoTelemetry,
    Clock,
    /// The host took itself out of the fleet.
    Left,
    Drift,
    BundleExpired,
    BundleRefused,
    LedgerUnreadable,
    /// A host that was revoked came back, or a token that a later enrolment replaced was used.
    Revoked,
    /// An approval for one call let a second one through.
    GrantReused,
    /// A call was let through by an approval that this server did not give.
    GrantForged,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Fork => "fork",
            Self::Gap => "gap",
            Self::Rewrite => "rewrite",
            Self::Silent => "silent",
            Self::NoTelemetry => "no-telemetry",
            Self::Clock => "clock",
            Self::Left => "left",
            Self::Drift => "drift",
            Self::BundleExpired => "bundle-expired",
            Self::BundleRefused => "bundle-refused",
            Self::LedgerUnreadable => "ledger-unreadable",
            Self::Revoked => "revoked",
            Self::GrantReused => "grant-reused",
            Self::GrantForged => "grant-forged",
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, ToSchema)]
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
    /// The first version of the record that it is about.
    pub record_id: Option<i64>,
    pub acknowledged: Option<Moment>,
    pub acknowledged_by: Option<String>,
    pub note: Option<String>,
}

#[derive(Default, Deserialize, IntoParams)]
pub struct Filter {
    /// An id or a name.
    pub host: Option<String>,
    #[param(inline)]
    pub kind: Option<Kind>,
    #[serde(default)]
    #[param(inline)]
    pub state: State,
}

impl Page<Finding> {
    pub fn has_open(&self) -> bool {
        self.items.iter().any(|finding| finding.state == State::Open.name())
    }
}

/// What was found. Every finding is raised through [`NewFinding::raise`].
pub struct NewFinding<'a> {
    pub host_id: i64,
    pub kind: Kind,
    /// Tells apart findings of one kind on one host.
    pub subject: &'a str,
    pub detail: &'a str,
    /// It has just happened, so an earlier acknowledgement does not cover it. Otherwise it is a condition that is found
    /// again and again while it lasts.
    pub is_event: bool,
    pub record_id: Option<i64>,
    pub edited_line: Option<&'a str>,
}

impl<'a> NewFinding<'a> {
    pub fn new(host_id: i64, kind: Kind, subject: &'a str, detail: &'a str) -> Self {
        let detail = clip(detail, MAX_DETAIL_BYTES);
        Self { host_id, kind, subject, detail, is_event: false, record_id: None, edited_line: None }
    }

    /// Whether the operator has seen this already, so that raising it would change nothing.
    pub fn is_known(&self, conn: &mut Conn) -> Result<bool> {
        Ok(self.earlier(conn)?.is_some_and(|earlier| self.is_covered_by(&earlier)))
    }

    fn earlier(&self, conn: &mut Conn) -> Result<Option<Earlier>> {
        let sql =
            "SELECT id, state, detail = $4 AS is_same FROM findings WHERE host_id = $1 AND kind = $2 AND subject = $3";
        conn.first(sql, &params![self.host_id, self.kind.name(), self.subject, self.detail])
    }

    fn is_covered_by(&self, earlier: &Earlier) -> bool {
        earlier.is_same && (earlier.state == State::Open || (earlier.state == State::Acknowledged && !self.is_event))
    }

    /// Opens a finding in the caller's transaction, unless one is open or acknowledged for the same thing.
    pub fn raise(&self, conn: &mut Conn) -> Result<()> {
        let Self { host_id, kind, subject, detail, record_id, edited_line, .. } = *self;
        match self.earlier(conn)? {
            Some(earlier) if self.is_covered_by(&earlier) => return Ok(()),
            Some(Earlier { id, state: State::Open, .. }) => {
                let sql = "UPDATE findings SET detail = $2, raised = $3 WHERE id = $1";
                return conn.execute(sql, &params![id, detail, Moment::now()]).map(drop);
            }
            // The earlier one gives up its subject, and keeps its acknowledgement.
            Some(Earlier { id, .. }) => {
                conn.execute("UPDATE findings SET subject = $2 WHERE id = $1", &params![id, format!("#{id}")])?;
            }
            None => {}
        }
        let sql = "INSERT INTO findings (host_id, kind, subject, detail, raised, state, record_id, edited_line)
            VALUES ($1, $2, $3, $4, $5, 'open', $6, $7) ON CONFLICT DO NOTHING";
        let row = params![host_id, kind.name(), subject, detail, Moment::now(), record_id, edited_line];
        let is_new = conn.execute(sql, &row)? > 0;
        let (summary, link) = (format!("{}: {detail}", kind.name()), format!("/findings?host={host_id}"));
        alerts::raise(conn, host_id, is_new.then(|| Alert::new(Topic::Finding, &summary, link)))
    }
}

#[derive(Deserialize)]
struct Earlier {
    id: i64,
    state: State,
    is_same: bool,
}

/// Raises a finding for a condition. Once acknowledged it stays quiet, until it changes or clears and comes back.
pub fn raise(conn: &mut Conn, host_id: i64, kind: Kind, subject: &str, detail: &str) -> Result<()> {
    NewFinding::new(host_id, kind, subject, detail).raise(conn)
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

/// Clears the acknowledged findings whose subject begins with `prefix` and is not among `lasting`, so that they are
/// raised again if they come back. Those that nobody has seen stay open.
pub fn clear_seen(conn: &mut Conn, host_id: i64, kind: Kind, prefix: &str, lasting: &[String]) -> Result<()> {
    let sql = "SELECT subject FROM findings
        WHERE host_id = $1 AND kind = $2 AND state = 'acknowledged' AND subject LIKE $3 AND subject NOT LIKE '#%'";
    let seen: Vec<String> = conn.all(sql, &params![host_id, kind.name(), format!("{prefix}%")])?;
    seen.iter().filter(|subject| !lasting.contains(subject)).try_for_each(|ended| clear(conn, host_id, kind, ended))
}

/// Raises a finding for each line of a report's drift, so that none takes another's place.
pub fn of_drift(conn: &mut Conn, host_id: i64, drift: &[String]) -> Result<()> {
    let subjects: Vec<_> = drift.iter().map(|detail| Digest::of(detail.as_bytes()).to_string()).collect();
    clear_seen(conn, host_id, Kind::Drift, "", &subjects)?;
    subjects.iter().zip(drift).try_for_each(|(subject, detail)| {
        let is_event = detail.ends_with(DRIFT_MENDED);
        NewFinding { is_event, ..NewFinding::new(host_id, Kind::Drift, subject, detail) }.raise(conn)
    })
}

pub fn list(conn: &mut Conn, filter: &Filter, paging: Paging) -> Result<Page<Finding>, Failure> {
    let mut conditions = Conditions::default();
    conditions
        .and_given("f.id < ?", paging.before)
        .and(&Hosts::named(conn, filter.host.as_deref())?.condition())
        .and_given("f.kind = ?", filter.kind.map(Kind::name))
        .and_given("state = ?", Some(filter.state.name()));
    let sql = format!(
        "SELECT f.id, host_id, h.name AS host, f.kind, detail, raised, state, record_id, acknowledged,
                acknowledged_by, note
         FROM findings f JOIN hosts h ON h.id = host_id
         WHERE {} ORDER BY f.id DESC LIMIT {}",
        conditions.sql(),
        paging.limit()
    );
    Ok(paging.page(conn.all(&sql, &conditions.params)?, |finding: &Finding| finding.id))
}
