//! The fleet's members: how they join, what is known of them and how they leave.

use anyhow::Result;
use hookgate_fleet::wire::{Enrolled, Enrolment, Forward, State};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::credentials::{self, Caller, Role};
use crate::db::{Conditions, Conn, Hold, Lock, clip_cell, id_list, optional_cell, params};
use crate::enrolments::Applicant;
use crate::failure::Failure;
use crate::findings::{self, Kind};
use crate::health::{self, Health, Reason};
use crate::moment::Moment;
use crate::names::checked_name;
use crate::page::{Page, Paging, or_default};
use crate::{admin_ledger, bundles, groups, witness};

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum HostKind {
    /// An enrolled machine, which decides for itself and uploads later.
    Sync,
    /// Clients that ask the HTTP hook.
    Http,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Host {
    pub id: i64,
    pub name: String,
    pub group: String,
    pub kind: HostKind,
    #[serde(serialize_with = "or_default")]
    pub os: Option<String>,
    pub enrolled: Moment,
    pub revoked: Option<Moment>,
    pub last_seen: Option<Moment>,
    #[serde(serialize_with = "or_default")]
    pub hookgate_version: Option<String>,
    #[serde(serialize_with = "or_default")]
    pub client_version: Option<String>,
    #[serde(serialize_with = "or_default")]
    pub bundle_version: Option<u32>,
    #[serde(serialize_with = "or_default")]
    pub assigned_version: Option<u32>,
    #[serde(serialize_with = "or_default")]
    pub drift: Option<String>,
    pub open_findings: i64,
    #[serde(skip_deserializing)]
    pub health: Health,
}

#[derive(Serialize, ToSchema)]
#[schema(as = HostDetail)]
pub struct Detail {
    #[serde(flatten)]
    pub host: Host,
    pub chains: Vec<witness::Chain>,
}

/// The body of a request that names a group.
#[derive(Deserialize, ToSchema)]
pub struct ToGroup {
    pub group: String,
}

#[derive(Default, Deserialize, IntoParams)]
pub struct Filter {
    pub name: Option<String>,
    pub group: Option<String>,
    /// Only hosts that are neither governed nor retired.
    #[serde(default)]
    pub attention: bool,
    #[param(inline)]
    pub health: Option<health::State>,
    #[param(inline)]
    pub reason: Option<Reason>,
    /// Leave out the hosts that have left or were revoked.
    #[serde(default)]
    pub hide_retired: bool,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewHookHost {
    pub name: String,
    pub group: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct HookHost {
    pub host_id: i64,
    pub hook_token: String,
    pub telemetry_token: String,
}

fn add(conn: &mut Conn, name: &str, group: &str, kind: &str, os: Option<&str>) -> Result<i64> {
    let sql = "INSERT INTO hosts (name, host_group, kind, os, enrolled) VALUES ($1, $2, $3, $4, $5) RETURNING id";
    conn.number(sql, &params![name, group, kind, os, Moment::now()])
}

pub fn enroll(conn: &mut Conn, token: &Caller, enrolment: &Enrolment) -> Result<Enrolled, Failure> {
    let name = checked_name(&enrolment.name)?;
    // Before the token's row, which is the order in which revoking takes them.
    conn.lock(Lock::Administration, Hold::Exclusive)?;
    let spend = "UPDATE credentials SET uses_left = uses_left - 1 WHERE id = $1 AND uses_left > 0 RETURNING host_group";
    let Some(group) = conn.first::<String>(spend, &params![token.token()?])? else {
        return Err(Failure::new(hyper::StatusCode::UNAUTHORIZED, "the enrolment token is used up"));
    };
    let applicant = Applicant::identify(conn, token, &enrolment.past)?;
    let host_id = match applicant.readmit(conn, name, &group, &enrolment.os)? {
        Some(known) => known,
        None => add(conn, name, &group, "sync", optional_cell(&enrolment.os))?,
    };
    applicant.settle(conn, host_id, name)?;
    let host_token = credentials::issue_for_host(conn, Role::Host, host_id, name)?;
    let telemetry_token = credentials::issue_for_host(conn, Role::Telemetry, host_id, name)?;
    admin_ledger::record(conn, &token.actor(), "host.enroll", &format!("host {host_id}, {name}, in group {group}"))?;
    Ok(Enrolled { host_id, group, host_token, telemetry_token })
}

pub fn add_for_hook(conn: &mut Conn, actor: &str, new: &NewHookHost) -> Result<HookHost, Failure> {
    let (name, group) = (checked_name(&new.name)?, &groups::existing(conn, new.group.as_deref())?);
    let host_id = add(conn, name, group, "http", None)?;
    let hook_token = credentials::issue_for_host(conn, Role::Hook, host_id, name)?;
    let telemetry_token = credentials::issue_for_host(conn, Role::Telemetry, host_id, name)?;
    admin_ledger::record(conn, actor, "host.create", &format!("HTTP-hook host {host_id}, {name}, in group {group}"))?;
    Ok(HookHost { host_id, hook_token, telemetry_token })
}

/// Notes that the host was heard from, and locks its row, so that its requests are handled one at a time.
pub fn heard_from(conn: &mut Conn, id: i64) -> Result<HostKind, Failure> {
    let sql = "UPDATE hosts SET last_seen = $2 WHERE id = $1 RETURNING kind";
    conn.first(sql, &params![id, Moment::now()])?.ok_or_else(|| Failure::not_found("host"))
}

/// Locks the host's row, for work that the host did not ask for.
pub fn hold(conn: &mut Conn, id: i64) -> Result<()> {
    conn.execute("UPDATE hosts SET last_seen = last_seen WHERE id = $1", &params![id]).map(drop)
}

pub fn note_client_version(conn: &mut Conn, id: i64, version: Option<&str>) -> Result<()> {
    let Some(version) = version else { return Ok(()) };
    let sql = "UPDATE hosts SET client_version = $2 WHERE id = $1 AND client_version IS DISTINCT FROM $2";
    conn.execute(sql, &params![id, clip_cell(version)]).map(drop)
}

pub fn state(conn: &mut Conn, id: i64, forwards: Vec<Forward>) -> Result<State> {
    let (heads, without_content) = witness::progress(conn, id)?;
    Ok(State {
        now: Timestamp::now(),
        bundle_version: bundles::assigned_to(conn, Some(id))?.unwrap_or(0),
        heads,
        without_content,
        forwards,
    })
}

fn select(conn: &mut Conn, conditions: &Conditions, limit: u32) -> Result<Vec<Host>> {
    let sql = format!(
        "SELECT id, name, host_group AS \"group\", kind, os, enrolled, revoked, last_seen, hookgate_version, client_version,
                CASE kind WHEN 'http' THEN {assigned} ELSE bundle_version END AS bundle_version,
                {assigned} AS assigned_version, drift,
                (SELECT COUNT(*) FILTER (WHERE state = 'open') FROM findings WHERE host_id = h.id) AS open_findings
         FROM hosts h WHERE {} ORDER BY id DESC LIMIT {limit}",
        conditions.sql(),
        assigned = bundles::ASSIGNED,
    );
    let mut hosts: Vec<Host> = conn.all(&sql, &conditions.params)?;
    let mut health = health::of_hosts(conn, &among(hosts.iter().map(|host| host.id)))?;
    hosts.iter_mut().for_each(|host| host.health = health.remove(&host.id).unwrap_or_default());
    Ok(hosts)
}

fn among(ids: impl Iterator<Item = i64>) -> Conditions<'static> {
    Conditions::default().and(&format!("id IN {}", id_list(ids))).clone()
}

impl Filter {
    fn takes(&self, state: health::State, reasons: &[Reason]) -> bool {
        let needs_attention = matches!(state, health::State::Attention | health::State::Ungoverned);
        (needs_attention || !self.attention)
            && self.health.is_none_or(|wanted| wanted == state)
            && self.reason.is_none_or(|wanted| reasons.contains(&wanted))
    }
}

pub fn list(conn: &mut Conn, filter: &Filter, paging: Paging) -> Result<Page<Host>> {
    let mut conditions = Conditions::default();
    conditions.and_given("id < ?", paging.before).and_given("host_group = ?", filter.group.as_ref());
    conditions.and_containing("name", filter.name.as_deref());
    if filter.hide_retired {
        conditions.and("revoked IS NULL");
    }
    if filter.attention || filter.health.is_some() || filter.reason.is_some() {
        let ids = health::matching(conn, &conditions, |state, reasons| filter.takes(state, reasons))?;
        conditions = among(ids.into_iter().take(paging.limit() as usize));
    }
    Ok(paging.page(select(conn, &conditions, paging.limit())?, |host| host.id))
}

pub fn get(conn: &mut Conn, id: i64) -> Result<Host, Failure> {
    let found = select(conn, Conditions::default().and_given("id = ?", Some(id)), 1)?;
    found.into_iter().next().ok_or_else(|| Failure::not_found("host"))
}

pub fn detail(conn: &mut Conn, id: i64) -> Result<Detail, Failure> {
    Ok(Detail { host: get(conn, id)?, chains: witness::chains(conn, id)? })
}

pub fn move_to_group(conn: &mut Conn, actor: &str, id: i64, group: &str) -> Result<(), Failure> {
    let (host, group) = (get(conn, id)?, &groups::existing(conn, Some(group))?);
    groups::check_move(conn, id, group).map_err(|failure| failure.at("group"))?;
    conn.execute("UPDATE hosts SET host_group = $2 WHERE id = $1", &params![id, group])?;
    Ok(admin_ledger::record(conn, actor, "host.move", &format!("host {id}, {}, to group {group}", host.name))?)
}

pub fn revoke(conn: &mut Conn, actor: &str, id: i64) -> Result<(), Failure> {
    retire(conn, actor, "host.revoke", id)
}

/// For a host that takes itself out of the fleet. Whoever is root there can do that, so it raises a finding.
pub fn leave(conn: &mut Conn, caller: &Caller) -> Result<(), Failure> {
    let id = caller.host()?;
    conn.lock(Lock::Administration, Hold::Exclusive)?;
    heard_from(conn, id)?;
    retire(conn, &caller.actor(), "host.leave", id)?;
    conn.execute("UPDATE hosts SET left_fleet = revoked WHERE id = $1", &params![id])?;
    let detail = format!("hookgate was uninstalled at {} UTC; the fleet no longer governs this host", Moment::now());
    Ok(findings::raise(conn, id, Kind::Left, "", &detail)?)
}

fn retire(conn: &mut Conn, actor: &str, act: &str, id: i64) -> Result<(), Failure> {
    let (host, revoked) = (get(conn, id)?, params![id, Moment::now()]);
    conn.execute("UPDATE hosts SET revoked = $2 WHERE id = $1 AND revoked IS NULL", &revoked)?;
    conn.execute("UPDATE credentials SET revoked = $2 WHERE host_id = $1 AND revoked IS NULL", &revoked)?;
    findings::track(conn, id, Kind::Silent, None)?;
    Ok(admin_ledger::record(conn, actor, act, &format!("host {id}, {}", host.name))?)
}
