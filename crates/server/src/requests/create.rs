//! Taking a request in.

use hookgate_fleet::PublicKey;
use hookgate_fleet::approval::wire::{MAX_REASON_BYTES, NewRequest};
use hookgate_fleet::approval::{Call, MAX_CALL_BYTES};
use hookgate_ledger::Digest;
use serde_json::json;

use super::steps::{NewStep, REQUESTED};
use super::terminals::{self, SignedIn};
use super::{REQUEST_LIFE, of_terminal};
use crate::alerts::{self, Alert, Topic};
use crate::credentials::Caller;
use crate::db::{Conn, Hold, Lock, clip_cell, optional_cell, params};
use crate::failure::Failure;
use crate::moment::Moment;
use crate::sign_on::RoleMap;

/// An agent in a loop must not bury the approvers.
const MAX_PENDING_OF_A_PERSON: i64 = 20;
/// A call with more objections than this takes no grant on the host either.
const MAX_OBJECTIONS: usize = 200;

/// Gives the request's id.
pub fn create(
    conn: &mut Conn,
    roles: RoleMap<'_>,
    host: &Caller,
    key: PublicKey,
    new: &NewRequest,
) -> Result<i64, Failure> {
    let (call, host_id) = (checked(new, key)?, host.host()?);
    conn.lock(Lock::Administration, Hold::Exclusive)?;
    if let Some(id) = of_terminal(conn, host_id, new.secret, new.record)? {
        return Ok(id);
    }
    let terminal = terminals::signed_in(conn, roles, host_id, new.secret)?;
    let terminal = terminal.filter(|terminal| terminal.account == call.account);
    let terminal =
        terminal.ok_or_else(|| Failure::conflict("nobody is signed in for this account; run the command again"))?;
    let (record, now) = (new.record.to_string(), Moment::now());
    let sql = "SELECT EXISTS (SELECT 1 FROM request_refusals WHERE host_id = $1 AND record_id = $2)";
    if conn.one(sql, &params![host_id, &record])? {
        return Err(Failure::conflict("another terminal has made a request for this record; have the call made again"));
    }
    // A call that is refused again while its request waits joins that request.
    let sql = "SELECT id FROM requests WHERE person_id = $1 AND state = 'pending' AND expires > $2 AND host_id = $3
        AND terminal_digest = $4 AND call_digest = $5";
    let digests = [terminals::digest(new.secret), Digest::of(new.call.as_bytes()).to_string()];
    let [terminal_digest, call_digest] = &digests;
    let id = match conn.first(sql, &params![terminal.person_id, now, host_id, terminal_digest, call_digest])? {
        Some(id) => id,
        None => insert(conn, host, &terminal, new, &call, &digests)?,
    };
    conn.insert("request_refusals (host_id, record_id, request_id)", &[params![host_id, record, id]], "")?;
    Ok(id)
}

fn checked(new: &NewRequest, key: PublicKey) -> Result<Call, Failure> {
    if !new.keys.contains(&key) {
        return Err(Failure::conflict(format!(
            "no approval would count on this machine: `keys` under [approval] in its policy lacks this server's key, {key}"
        )));
    }
    if new.reason.trim().is_empty() || new.reason.len() > MAX_REASON_BYTES {
        return Err(Failure::bad_request(format!("a request needs a reason of at most {MAX_REASON_BYTES} bytes")));
    }
    let call = (new.call.len() <= MAX_CALL_BYTES).then(|| serde_json::from_str::<Call>(&new.call));
    let call =
        call.ok_or_else(|| Failure::bad_request("the call is larger than the limit of 1 MiB"))?.map_err(|error| {
            Failure::bad_request(format!("this server cannot show all of the call, and may need an upgrade: {error}"))
        })?;
    let is_name = |name: &str| !name.is_empty() && clip_cell(name) == name && !name.contains(char::is_control);
    if !(1..=MAX_OBJECTIONS).contains(&call.objections.len())
        || !call.groups().into_iter().chain(call.rules()).all(is_name)
    {
        return Err(Failure::bad_request(
            "the call must name the rules that stop it, and their approvers, in 256 bytes each",
        ));
    }
    Ok(call)
}

fn insert(
    conn: &mut Conn,
    host: &Caller,
    SignedIn { person_id, name, account }: &SignedIn,
    new: &NewRequest,
    call: &Call,
    [terminal_digest, call_digest]: &[String; 2],
) -> Result<i64, Failure> {
    let (host_id, now) = (host.host()?, Moment::now());
    // The hook knows its host by the hash of the token that the request came with.
    let host_digest: String = conn.one("SELECT digest FROM credentials WHERE id = $1", &params![host.token()?])?;
    let sql = "SELECT COUNT(*) FROM requests WHERE person_id = $1 AND state = 'pending' AND expires > $2";
    if conn.number(sql, &params![*person_id, now])? >= MAX_PENDING_OF_A_PERSON {
        return Err(Failure::conflict(format!(
            "{name} has {MAX_PENDING_OF_A_PERSON} requests waiting already; withdraw some on the console's Requests page"
        )));
    }
    let sql = "INSERT INTO requests (host_id, host_digest, account, terminal_digest, person_id, requester, grant_id,
            call_digest, rules, reason, by_agent, state, created, expires, call)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, 'pending', $12, $13, $14) RETURNING id";
    let (rules, reason) = (json!(call.rules()).to_string(), new.reason.trim());
    #[rustfmt::skip]
    let id = conn.number(sql, &params![
        host_id, host_digest, account, terminal_digest, *person_id, name, new.record.to_string(),
        call_digest, rules, reason, new.by_agent, now, now.plus(REQUEST_LIFE), &new.call
    ])?;
    let groups: Vec<_> = call.groups().into_iter().map(|group| params![id, group]).collect();
    conn.insert("request_groups (request_id, name)", &groups, "")?;

    let tool_use_id = new.tool_use.as_deref().and_then(optional_cell);
    let step = NewStep {
        step: REQUESTED,
        person: Some((*person_id, name)),
        note: Some(reason),
        tool_use_id,
        ..NewStep::default()
    };
    let rules = Vec::from_iter(call.rules()).join(", ");
    step.record(conn, id, &format!(" to lift {rules} for {account} on host {host_id}, call {call_digest}"))?;
    // The reason may quote the command, so it stays in the console.
    let groups = Vec::from_iter(call.groups()).join(" and ");
    let summary = format!("{name} asks {groups} to approve one call past {rules}.");
    let alert =
        Alert::new(Topic::Request, &summary, format!("/requests/{id}")).of_user(account).with_rules(call.rules());
    alerts::raise(conn, host_id, [alert])?;
    Ok(id)
}
