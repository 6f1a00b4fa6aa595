//! Requests for approval by a second person.
//!
//! A host's account gets a person in [`terminals`]. [`create`] takes a request in and [`answer`] answers it; each is one
//! transaction with the admin ledger's entry, and repeating either changes nothing. [`uses`] follows what hosts' ledgers
//! say of the grants.

mod answer;
mod create;
pub mod grant_key;
mod steps;
pub mod terminals;
pub mod uses;
mod waiters;

use std::time::Duration;

use anyhow::{Context, Result};
use hookgate_fleet::approval::Call;
use hookgate_fleet::approval::wire::{Progress, State, Wait};
use hookgate_ledger::{Digest, RecordId};
use serde::{Deserialize, Deserializer, Serialize, de};
use utoipa::{IntoParams, ToSchema};

pub use self::answer::{Answer, answer, expire, take_back_approvals, why_not_approve};
pub use self::create::create;
pub use self::steps::Step;
pub use self::waiters::Waiters;
use crate::credentials::{Caller, Role};
use crate::db::{Conditions, Conn, params};
use crate::failure::Failure;
use crate::moment::{DAY, HOUR, Moment};
use crate::page::{Page, Paging};
use crate::principals::Person;

/// How long a request waits for its answer.
const REQUEST_LIFE: Duration = DAY;
/// How long a grant waits for its call. What the approver judged gets stale.
const GRANT_LIFE: Duration = HOUR;

#[derive(Serialize, Deserialize, ToSchema)]
#[schema(as = ApprovalRequest)]
pub struct Request {
    pub id: i64,
    #[schema(value_type = String)]
    pub state: State,
    #[serde(skip_serializing)]
    pub person_id: i64,
    pub requester: String,
    pub host_id: i64,
    pub host: String,
    pub account: String,
    #[serde(deserialize_with = "from_json")]
    pub rules: Vec<String>,
    pub reason: String,
    /// An agent's session sent it, so the model may have written the reason.
    pub by_agent: bool,
    pub created: Moment,
    /// Of the request while it is pending, and then of its grant.
    pub expires: Moment,
    /// What the host's ledger calls the grant.
    #[schema(value_type = String)]
    pub grant_id: RecordId,
    /// The groups of which a member has to approve.
    #[serde(skip_deserializing)]
    pub groups: Vec<String>,
    /// Those that have yet to.
    #[serde(skip_deserializing)]
    pub waiting_for: Vec<String>,
    #[serde(skip_deserializing)]
    pub answered_by: Vec<String>,
    #[serde(skip_deserializing)]
    pub steps: Vec<Step>,
}

#[derive(Default, Deserialize, IntoParams)]
pub struct Filter {
    /// pending, approved, used, refused, withdrawn or expired.
    #[param(value_type = Option<String>)]
    pub state: Option<State>,
    /// A host's id.
    pub host: Option<i64>,
}

fn from_json<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    serde_json::from_str(&String::deserialize(deserializer)?).map_err(de::Error::custom)
}

/// The state of a row `r`, also where upkeep has not yet seen that it is over.
fn state_now() -> String {
    format!("CASE WHEN r.state = 'pending' AND r.expires <= {} THEN 'expired' ELSE r.state END", Moment::now().0)
}

fn select(conn: &mut Conn, conditions: &Conditions<'_>, limit: u32) -> Result<Vec<Request>> {
    #[derive(Deserialize)]
    struct Group {
        name: String,
        approved: Option<Moment>,
    }
    let sql = format!(
        "SELECT r.id, {} AS state, r.person_id, r.requester, r.host_id, h.name AS host, r.account, r.rules, r.reason,
                r.by_agent, r.created, r.expires, r.grant_id
         FROM requests r JOIN hosts h ON h.id = r.host_id WHERE {} ORDER BY r.id DESC LIMIT {limit}",
        state_now(),
        conditions.sql()
    );
    let mut requests: Vec<Request> = conn.all(&sql, &conditions.params)?;
    for request in &mut requests {
        let sql = "SELECT name, approved FROM request_groups WHERE request_id = $1 ORDER BY name";
        for Group { name, approved } in conn.all(sql, &params![request.id])? {
            request.waiting_for.extend((approved.is_none() && request.state == State::Pending).then(|| name.clone()));
            request.groups.push(name);
        }
        request.steps = steps::of(conn, request.id)?;
        request.answered_by = request.answers().map(|step| step.who.clone()).collect();
    }
    Ok(requests)
}

impl Request {
    fn current_steps(&self) -> &[Step] {
        self.steps.rsplit(|step| step.step == steps::RESET).next().unwrap_or_default()
    }

    /// The steps by which people brought it to its state.
    fn answers(&self) -> impl Iterator<Item = &Step> {
        let answer = match self.state {
            State::Refused | State::Withdrawn => Some(self.state.name()),
            State::Pending | State::Approved | State::Used => Some(State::Approved.name()),
            State::Expired => None,
        };
        self.current_steps().iter().filter(move |step| Some(step.step.as_str()) == answer)
    }

    /// Whether the person made it, or is one of those who are asked.
    pub fn concerns(&self, person: &Person) -> bool {
        self.person_id == person.id || self.groups.iter().any(|group| approver_groups(person).contains(group))
    }
}

/// The groups that the person approves for. Being an admin is not enough, and nor is being in a group.
fn approver_groups(person: &Person) -> &[String] {
    if person.access.has(Role::Approver) { &person.groups } else { &[] }
}

pub fn get(conn: &mut Conn, id: i64) -> Result<Request, Failure> {
    select(conn, Conditions::default().and_given("r.id = ?", Some(id)), 1)?
        .pop()
        .ok_or_else(|| Failure::not_found("request"))
}

/// A person sees the requests that concern them, and a viewer those of the hosts that they may see.
fn visible_to(caller: &Caller) -> Conditions<'_> {
    let (mut conditions, mut any) = (Conditions::default(), vec!["1 = 0".to_owned()]);
    if caller.has(Role::Viewer) {
        let Some(host_groups) = &caller.access.host_groups else { return conditions };
        any.extend(host_groups.iter().map(|group| format!("h.host_group = {}", bind(&mut conditions, group))));
    }
    if let Ok(person) = caller.person() {
        any.push(format!("r.person_id = {}", person.id));
        let places =
            Vec::from_iter(approver_groups(person).iter().map(|group| bind(&mut conditions, group))).join(", ");
        let asked = format!("r.id IN (SELECT request_id FROM request_groups WHERE name IN ({places}))");
        any.extend((!places.is_empty()).then_some(asked));
    }
    conditions.and(&format!("({})", any.join(" OR ")));
    conditions
}

/// Adds a parameter, and gives its place in the SQL.
fn bind<'a>(conditions: &mut Conditions<'a>, text: &'a str) -> String {
    conditions.params.push(text.into());
    format!("${}", conditions.params.len())
}

pub fn visible(conn: &mut Conn, caller: &Caller, id: i64) -> Result<Request, Failure> {
    select(conn, visible_to(caller).and_given("r.id = ?", Some(id)), 1)?
        .pop()
        .ok_or_else(|| Failure::not_found("request"))
}

pub fn list(conn: &mut Conn, caller: &Caller, filter: &Filter, paging: Paging) -> Result<Page<Request>> {
    let mut conditions = visible_to(caller);
    conditions
        .and_given("r.id < ?", paging.before)
        .and_given("r.host_id = ?", filter.host)
        .and_given(&format!("{} = ?", state_now()), filter.state.map(State::name));
    Ok(paging.page(select(conn, &conditions, paging.limit())?, |request| request.id))
}

/// The requests that were made for these records of a host, or whose grants have these ids.
pub fn of_records(conn: &mut Conn, host_id: i64, records: &[RecordId]) -> Result<Vec<Request>> {
    if records.is_empty() {
        return Ok(Vec::new());
    }
    // An id is hexadecimal digits and nothing else.
    let ids = Vec::from_iter(records.iter().map(|id| format!("'{id}'"))).join(", ");
    let clause =
        format!("r.id IN (SELECT request_id FROM request_refusals WHERE host_id = ? AND record_id IN ({ids}))");
    select(conn, Conditions::default().and_given(&clause, Some(host_id)), Paging::default().limit())
}

/// What the approver is shown, and the digest that the grant names. Both come from the one stored text.
pub fn call(conn: &mut Conn, id: i64) -> Result<(Call, Digest)> {
    let text: String = conn.one("SELECT call FROM requests WHERE id = $1", &params![id])?;
    Ok((serde_json::from_str(&text).with_context(|| format!("request {id} is damaged"))?, Digest::of(text.as_bytes())))
}

/// The request that a terminal has made for a refusal.
fn of_terminal(conn: &mut Conn, host_id: i64, secret: Digest, record: RecordId) -> Result<Option<i64>> {
    let sql = "SELECT r.id FROM request_refusals f JOIN requests r ON r.id = f.request_id
        WHERE f.host_id = $1 AND f.record_id = $2 AND r.terminal_digest = $3";
    conn.first(sql, &params![host_id, record.to_string(), terminals::digest(secret)])
}

pub fn awaited(conn: &mut Conn, host_id: i64, wait: &Wait) -> Result<i64, Failure> {
    of_terminal(conn, host_id, wait.secret, wait.record)?.ok_or_else(|| Failure::not_found("request"))
}

pub fn is_pending(conn: &mut Conn, id: i64) -> Result<bool> {
    conn.one(&format!("SELECT {} = 'pending' FROM requests r WHERE r.id = $1", state_now()), &params![id])
}

pub fn progress(conn: &mut Conn, id: i64) -> Result<Progress, Failure> {
    let request = get(conn, id)?;
    let note = request.answers().filter_map(|step| step.note.clone()).last();
    let signed: Option<String> = conn.one("SELECT signed_grant FROM requests WHERE id = $1", &params![id])?;
    let signed = signed.filter(|_| request.state == State::Approved);
    let grant = signed.map(|text| serde_json::from_str(&text)).transpose().context("a stored grant is damaged")?;
    let Request { state, requester, reason, waiting_for, answered_by, .. } = request;
    let (number, id, expires) = (id, request.grant_id, request.expires.timestamp());
    Ok(Progress { number, id, state, requester, reason, waiting_for, answered_by, note, expires, grant })
}

/// For retention. The admin ledger keeps each step.
pub fn remove_ended_before(conn: &mut Conn, cutoff: Moment) -> Result<()> {
    for table in ["request_refusals", "request_groups", "request_steps"] {
        let sql = format!("DELETE FROM {table} WHERE request_id IN (SELECT id FROM requests WHERE expires < $1)");
        conn.execute(&sql, &params![cutoff])?;
    }
    conn.execute("DELETE FROM requests WHERE expires < $1", &params![cutoff]).map(drop)
}
