//! The coding agents' sessions, as ledgers and telemetry together tell them. The console's own are in `credentials`.

mod activity;
mod timeline;

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

pub use self::activity::Activity;
pub use self::timeline::{Timeline, TimelinePaging, timeline};
use crate::db::{Conditions, Conn, params, total};
use crate::failure::Failure;
use crate::moment::Moment;
use crate::page::{Page, Paging};
use crate::people;
use crate::selection::{Hosts, TimeRange};

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Session {
    pub id: i64,
    pub host_id: i64,
    pub host: String,
    /// The id that the agent gave it.
    pub session: String,
    /// The account whose ledger has its records.
    pub account: Option<String>,
    /// What telemetry names its user by.
    pub email: Option<String>,
    pub agent: Option<String>,
    pub first_time: Moment,
    pub last_time: Moment,
    pub decisions: i64,
    pub asked: i64,
    pub denied: i64,
    pub tokens: i64,
    pub cost_micros: i64,
    #[serde(skip_serializing)]
    first_record: Option<i64>,
    #[serde(skip_serializing)]
    last_record: Option<i64>,
}

#[derive(Deserialize)]
pub struct Totals {
    pub sessions: i64,
    pub decisions: i64,
    pub denied: i64,
    pub cost_micros: i64,
}

#[derive(Default, Serialize, Deserialize, IntoParams)]
pub struct Filter {
    /// An account, or the e-mail address in telemetry.
    pub user: Option<String>,
    /// An id or a name.
    pub host: Option<String>,
    pub since: Option<String>,
    pub until: Option<String>,
    /// The time zone of `since` and `until`. UTC unless given.
    pub tz: Option<String>,
}

const SELECT: &str = "SELECT s.*, (SELECT name FROM hosts WHERE hosts.id = s.host_id) AS host FROM agent_sessions s";

impl Filter {
    fn conditions(&self, conn: &mut Conn) -> Result<Conditions<'static>, Failure> {
        let range = TimeRange::parse(self.since.as_deref(), self.until.as_deref(), self.tz.as_deref())?;
        let mut hosts = Hosts::named(conn, self.host.as_deref())?;
        let mut conditions = Conditions::default();
        people::restrict(conn, self.user.as_deref(), &mut conditions, &mut hosts)?;
        conditions.and(&hosts.condition());
        conditions.and_given("last_time >= ?", range.since).and_given("first_time < ?", range.until);
        Ok(conditions)
    }
}

pub fn list(conn: &mut Conn, filter: &Filter, paging: Paging) -> Result<Page<Session>, Failure> {
    let mut conditions = filter.conditions(conn)?;
    conditions.and_given("id < ?", paging.before);
    let sql = format!("{SELECT} WHERE {} ORDER BY id DESC LIMIT {}", conditions.sql(), paging.limit());
    Ok(paging.page(conn.all(&sql, &conditions.params)?, |session: &Session| session.id))
}

pub fn totals(conn: &mut Conn, filter: &Filter) -> Result<Totals, Failure> {
    let conditions = filter.conditions(conn)?;
    let sum = |column| format!("CASE WHEN COUNT(*) = 0 THEN 0 ELSE {} END AS {column}", total(column));
    let sums = ["decisions", "denied", "cost_micros"].map(sum).join(", ");
    let sql = format!("SELECT COUNT(*) AS sessions, {sums} FROM agent_sessions WHERE {}", conditions.sql());
    Ok(conn.one(&sql, &conditions.params)?)
}

fn get(conn: &mut Conn, id: i64) -> Result<Session, Failure> {
    conn.first(&format!("{SELECT} WHERE id = $1"), &params![id])?.ok_or_else(|| Failure::not_found("session"))
}

/// The id here of the session that an agent on this host calls `session`.
pub fn find(conn: &mut Conn, host_id: i64, session: Option<&str>) -> anyhow::Result<Option<i64>> {
    conn.first("SELECT id FROM agent_sessions WHERE host_id = $1 AND session = $2", &params![host_id, session])
}
