//! Reading the fleet's records: searching them, the story of one call, and the export.

mod content;
mod download;
mod export;
mod filter;
mod search;
mod story;

use anyhow::{Context, Result};
use hookgate_ledger::{CANARY_SESSION, Entry, Record, Trial};
use hookgate_reports::Summary;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use self::content::MissingContent;
pub use self::download::FileFormat;
pub use self::export::{between, export, settled_id};
pub use self::filter::{Filter, Search};
pub use self::search::{scan, search};
pub use self::story::{Story, gate_records, story};
use crate::db::{Conn, clip_cell, optional_cell, params};
use crate::hosts::HostKind;
use crate::moment::Moment;

/// Bytes of lines fetched at once, and held for one response.
const FETCH_BYTES: i64 = 4 << 20;

/// A record, with what the server knows of where it came from.
#[derive(Deserialize)]
pub struct Stored {
    pub id: i64,
    pub host_id: i64,
    pub host: String,
    account: String,
    /// When the record was made, allowing for a wrong clock on its host.
    time: Moment,
    received: Moment,
    line: String,
    /// The id of the first version, if this is a later one.
    pub rewrites: Option<i64>,
    has_content: bool,
    host_kind: HostKind,
    /// Whether the host will be asked for its content once the policy uploads content.
    content_is_wanted: bool,
}

/// A record that a query found, and the size of its line.
#[derive(Clone, Copy, Deserialize)]
pub struct Found {
    pub id: i64,
    pub bytes: i64,
}

#[derive(Serialize, ToSchema)]
pub struct DecisionRow {
    pub id: i64,
    pub host_id: i64,
    pub host: String,
    pub user: String,
    pub time: Moment,
    /// The coding agent. A note has none.
    pub agent: Option<String>,
    pub session: Option<String>,
    pub event: String,
    pub tool: String,
    pub outcome: &'static str,
    pub enforced: bool,
    pub rules: Vec<String>,
    /// What rules on trial would have decided.
    #[schema(value_type = Option<Object>)]
    pub trial: Option<Trial>,
    /// The start of the command or the path, where content is uploaded.
    pub subject: String,
    pub rewrites: Option<i64>,
    pub missing_content: Option<MissingContent>,
}

impl Stored {
    /// The host and the user come from the upload, since a record can claim any names.
    pub fn record(&self) -> Result<Record> {
        let mut record = Record::parse(self.line.as_bytes()).with_context(|| format!("stored record {}", self.id))?;
        (record.entry.host, record.entry.user) = (self.host.clone(), self.account.clone());
        Ok(record)
    }

    pub fn decision(&self) -> Result<DecisionRow> {
        let record = self.record()?;
        let (rewrites, missing_content, Record { entry, .. }) = (self.rewrites, self.missing_content(&record), record);
        let (outcome, subject) = (outcome(&entry), clip_cell(&entry.subject().unwrap_or_default()).to_owned());
        let agent = entry.agent().map(str::to_owned);
        let Entry { host, user, event, tool, enforced, rules, trial, session_id: session, .. } = entry;
        let (id, host_id, time, tool) = (self.id, self.host_id, self.time, tool.unwrap_or_default());
        Ok(DecisionRow {
            id,
            host_id,
            host,
            user,
            time,
            agent,
            session,
            event,
            tool,
            outcome,
            enforced,
            rules,
            trial,
            subject,
            rewrites,
            missing_content,
        })
    }
}

/// Whether `hookgate doctor` made the call, to test the gate. Nothing ran, and nobody was stopped.
pub fn is_canary(entry: &Entry) -> bool {
    entry.session_id.as_deref() == Some(CANARY_SESSION)
}

pub fn outcome(entry: &Entry) -> &'static str {
    if is_canary(entry) { "canary" } else { entry.outcome() }
}

/// Visits a session's records that have content, from its first up to the one with the id `last`.
pub fn of_session(
    conn: &mut Conn,
    host_id: i64,
    session: Option<&str>,
    last: i64,
    visit: impl FnMut(Stored) -> Result<()>,
) -> Result<()> {
    let session = session.and_then(optional_cell);
    // `IS NOT DISTINCT FROM` would say both, but PostgreSQL uses no index for it.
    let same = if session.is_some() { "session = $2" } else { "session IS NULL" };
    let sql = &format!(
        "SELECT id, bytes FROM records WHERE host_id = $1 AND {same} AND id <= $3 AND has_content = 1
         AND rewrites IS NULL ORDER BY id"
    );
    let found: Vec<Found> = conn.all(sql, &params![host_id, session, last])?;
    visit_all(conn, &found, visit)
}

/// Holds only a few of the records at a time.
pub fn visit_all(conn: &mut Conn, mut found: &[Found], mut visit: impl FnMut(Stored) -> Result<()>) -> Result<()> {
    while !found.is_empty() {
        fetch(conn, &mut found, "ASC")?.into_iter().try_for_each(&mut visit)?;
    }
    Ok(())
}

/// The id of the newest record, or 0 if there is none.
pub fn last_id(conn: &mut Conn) -> Result<i64> {
    conn.number("SELECT COALESCE(MAX(id), 0) FROM records", &[])
}

/// Takes ids with their sizes off the front of `found`, as many as fit one fetch, and returns their records.
fn fetch(conn: &mut Conn, found: &mut &[Found], order: &str) -> Result<Vec<Stored>> {
    let (mut ids, mut bytes) = (Vec::new(), 0);
    while let Some(Found { id, bytes: size }) = (bytes < FETCH_BYTES).then(|| found.split_off_first()).flatten() {
        ids.push(id.to_string());
        bytes += size;
    }
    if ids.is_empty() {
        return Ok(Vec::new());
    }
    let sql = format!(
        "SELECT r.id, r.host_id, h.name AS host, r.account, time, received, line, rewrites, has_content,
                h.kind AS host_kind,
                COALESCE(seq BETWEEN c.without_content_from AND c.without_content_to, FALSE) AS content_is_wanted
         FROM records r JOIN hosts h ON h.id = r.host_id JOIN chains c ON c.id = r.chain_id
         WHERE r.id IN ({}) ORDER BY r.id {order}",
        ids.join(",")
    );
    conn.all(&sql, &[])
}
