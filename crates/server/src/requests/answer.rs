//! Ending a request: approved, refused, withdrawn or expired.

use anyhow::{Context, Result};
use axum::http::StatusCode;
use hookgate_fleet::approval::Terms;
use hookgate_fleet::approval::wire::{MAX_REASON_BYTES, State};
use serde::Deserialize;

use super::steps::{NewStep, RESET};
use super::{GRANT_LIFE, Request, approver_groups, get};
use crate::alerts::{self, Alert, Topic};
use crate::app::App;
use crate::caller::admitted;
use crate::db::{Conn, Hold, Lock, params};
use crate::failure::Failure;
use crate::moment::Moment;
use crate::principals::Person;
use crate::tallies::{Kind, Tallies};

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Answer {
    Approve,
    Refuse,
    Withdraw,
}

/// `None` if the person may approve the request, should it be pending.
pub fn why_not_approve(conn: &mut Conn, request: &Request, person: &Person) -> Result<Option<String>> {
    // By name too: a person gets a new id when the provider is changed, or their account there is made anew.
    let sql = "SELECT EXISTS (SELECT 1 FROM account_people a JOIN principals p ON p.id = a.person_id
        WHERE a.host_id = $1 AND a.account = $2 AND (p.id = $3 OR LOWER(p.name) = LOWER($4)))";
    let shares_account: bool = conn.one(sql, &params![request.host_id, &request.account, person.id, &person.name])?;
    let groups = request.waiting_for.join(" or ");
    Ok(if request.person_id == person.id {
        Some("Nobody approves their own request.".to_owned())
    } else if shares_account {
        Some(format!(
            "You have signed in for {} on {} yourself, so another person has to answer.",
            request.account, request.host
        ))
    } else if !request.waiting_for.iter().any(|group| approver_groups(person).contains(group)) {
        Some(format!("It waits for a person who has the role approver and is in {groups}."))
    } else {
        None
    })
}

pub fn answer(
    conn: &mut Conn,
    app: &App,
    id: i64,
    person: &Person,
    answer: Answer,
    note: Option<&str>,
) -> Result<(), Failure> {
    conn.lock(Lock::Administration, Hold::Exclusive)?;
    let request = Some(get(conn, id)?).filter(|request| request.concerns(person));
    let request = request.ok_or_else(|| Failure::not_found("request for you to answer"))?;
    let state = match answer {
        Answer::Approve => State::Approved,
        Answer::Refuse => State::Refused,
        Answer::Withdraw => State::Withdrawn,
    };
    // A second click, or a reload.
    if request.current_steps().iter().any(|step| step.person_id == Some(person.id) && step.step == state.name()) {
        return Ok(());
    }
    if request.state != State::Pending {
        return Err(Failure::conflict(format!("the request is no longer pending: it is {}", request.state.name())));
    }
    let obstacle = match answer {
        Answer::Withdraw => (request.person_id != person.id).then(|| "Only the requester can withdraw it.".to_owned()),
        Answer::Approve | Answer::Refuse => why_not_approve(conn, &request, person)?,
    };
    if let Some(obstacle) = obstacle {
        return Err(Failure::new(StatusCode::FORBIDDEN, obstacle));
    }
    let note = note.map(str::trim).filter(|note| !note.is_empty());
    if note.is_some_and(|note| note.len() > MAX_REASON_BYTES) {
        return Err(Failure::bad_request(format!("a note is limited to {MAX_REASON_BYTES} bytes")).at("note"));
    }
    let step = NewStep::by(person, state.name(), note);
    if answer == Answer::Approve { approve(conn, app, &request, person, step) } else { Ok(end(conn, id, state, step)?) }
}

/// Approves for each of the person's groups. The last group's approval signs the grant.
fn approve(conn: &mut Conn, app: &App, request: &Request, person: &Person, step: NewStep<'_>) -> Result<(), Failure> {
    if admitted(conn, app.options.sign_on.roles(), request.person_id)?.is_none() {
        return Err(Failure::conflict(format!("{} has lost access since making the request", request.requester)));
    }
    let (own, others): (Vec<_>, Vec<_>) =
        request.waiting_for.iter().map(String::as_str).partition(|group| person.groups.iter().any(|own| own == group));
    let now = Moment::now();
    for group in &own {
        let sql = "UPDATE request_groups SET approved = $3 WHERE request_id = $1 AND name = $2";
        conn.execute(sql, &params![request.id, *group, now])?;
    }
    if !others.is_empty() {
        return Ok(step.record(conn, request.id, &format!(" for {} only", own.join(" and ")))?);
    }
    let (call, digest) = super::call(conn, request.id)?;
    let terms = Terms {
        id: request.grant_id,
        host: conn.one("SELECT host_digest FROM requests WHERE id = $1", &params![request.id])?,
        account: call.account.clone(),
        policy: call.policy.clone(),
        rules: call.rules().into_iter().map(str::to_owned).collect(),
        call: digest,
        issued: now.timestamp(),
        expires: now.plus(GRANT_LIFE).timestamp(),
        requester: request.requester.clone(),
        approvers: request.answered_by.iter().chain([&person.name]).cloned().collect(),
    };
    let signed = terms
        .sign(&app.grant_key)
        .and_then(|signed| serde_json::to_string(&signed))
        .context("cannot write the grant")?;
    let sql = "UPDATE requests SET signed_grant = $2, expires = $3 WHERE id = $1";
    conn.execute(sql, &params![request.id, signed, now.plus(GRANT_LIFE)])?;
    end(conn, request.id, State::Approved, step)?;
    let (approvers, rules) = (terms.approvers.join(" and "), terms.rules.join(", "));
    let summary = format!("{approvers} approved one call of {} past {rules}.", request.requester);
    let alert = Alert::new(Topic::Grant, &summary, format!("/requests/{}", request.id));
    alerts::raise(conn, request.host_id, [alert.of_user(&request.account).with_rules(call.rules())])?;
    let mut tallies = Tallies::default();
    tallies.add(Kind::Grant, now, "made", 1);
    Ok(tallies.store(conn, request.host_id)?)
}

/// The one place where a request stops being pending.
fn end(conn: &mut Conn, id: i64, state: State, step: NewStep<'_>) -> Result<()> {
    conn.execute("UPDATE requests SET state = $2 WHERE id = $1", &params![id, state.name()])?;
    step.record(conn, id, "")
}

/// For a person who is disabled. A pending request that they have approved for one group needs all its approvals anew.
pub fn take_back_approvals(conn: &mut Conn, person_id: i64, name: &str) -> Result<()> {
    let sql = "SELECT DISTINCT r.id FROM requests r JOIN request_steps s ON s.request_id = r.id
        WHERE r.state = 'pending' AND s.step = 'approved' AND s.person_id = $1";
    let note = format!("{name} was disabled, so each group has to approve again");
    for id in conn.all::<i64>(sql, &params![person_id])? {
        conn.execute("UPDATE request_groups SET approved = NULL WHERE request_id = $1", &params![id])?;
        NewStep { step: RESET, note: Some(&note), ..NewStep::default() }.record(conn, id, "")?;
    }
    Ok(())
}

/// Ends the requests that nobody answered in time.
pub fn expire(conn: &mut Conn) -> Result<()> {
    conn.lock(Lock::Administration, Hold::Exclusive)?;
    let over: Vec<i64> =
        conn.all("SELECT id FROM requests WHERE state = 'pending' AND expires <= $1", &params![Moment::now()])?;
    over.into_iter()
        .try_for_each(|id| end(conn, id, State::Expired, NewStep { step: State::Expired.name(), ..NewStep::default() }))
}
