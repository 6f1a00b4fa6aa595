//! Who is behind an account on a host.
//!
//! `hookgate request` makes up a secret and gets a code for it. The person opens the code's page, signed in, and confirms.
//! From then on the secret can make requests in that person's name, from that account, and do nothing else.

use std::time::Duration;

use anyhow::Result;
use hookgate_fleet::approval::wire::{SignIn, Terminal};
use hookgate_ledger::Digest;
use serde::Deserialize;

use crate::admin_ledger;
use crate::caller::admitted;
use crate::credentials::random_bytes;
use crate::db::{Conn, Hold, Lock, clip_cell, params};
use crate::failure::Failure;
use crate::moment::{DAY, HOUR, Moment};
use crate::principals::{self, Person};
use crate::sign_on::RoleMap;

const CODE_LIFE: Duration = HOUR;
pub const SIGN_IN_DAYS: u32 = 30;
const MAX_CODES_OF_A_HOST: i64 = 100;

pub(super) struct SignedIn {
    pub person_id: i64,
    pub name: String,
    pub account: String,
}

#[derive(Deserialize)]
pub struct Listed {
    pub id: i64,
    pub host_id: i64,
    pub host: String,
    pub account: String,
    pub expires: Moment,
    pub person_id: Option<i64>,
}

const LISTED: &str = "SELECT t.id, t.host_id, h.name AS host, t.account, t.expires, t.person_id FROM terminals t JOIN hosts h ON h.id = t.host_id";

pub(super) fn digest(secret: Digest) -> String {
    Digest::of(&secret.0).to_string()
}

#[derive(Deserialize)]
struct Row {
    account: String,
    code: String,
    person_id: Option<i64>,
}

fn find(conn: &mut Conn, host_id: i64, secret: Digest) -> Result<Option<Row>> {
    let sql = "SELECT account, code, person_id FROM terminals WHERE host_id = $1 AND digest = $2 AND expires > $3";
    conn.first(sql, &params![host_id, digest(secret), Moment::now()])
}

pub(super) fn signed_in(conn: &mut Conn, roles: RoleMap<'_>, host_id: i64, secret: Digest) -> Result<Option<SignedIn>> {
    let Some(Row { account, person_id: Some(person_id), .. }) = find(conn, host_id, secret)? else { return Ok(None) };
    Ok(admitted(conn, roles, person_id)?.map(|person| SignedIn { person_id, name: person.name, account }))
}

/// `None` if the terminal needs a new code.
pub fn state(conn: &mut Conn, roles: RoleMap<'_>, host_id: i64, terminal: &Terminal) -> Result<Option<SignIn>> {
    Ok(match find(conn, host_id, terminal.secret)?.filter(|row| row.account == terminal.account) {
        Some(Row { person_id: Some(id), .. }) => admitted(conn, roles, id)?.map(|person| SignIn::Person(person.name)),
        row => row.map(|row| SignIn::Code(row.code)),
    })
}

/// The terminal's state, with a new code if it has neither a person nor a code that holds.
pub fn register(conn: &mut Conn, roles: RoleMap<'_>, host_id: i64, terminal: &Terminal) -> Result<SignIn, Failure> {
    let account = terminal.account.as_str();
    if account.is_empty() || clip_cell(account) != account || account.contains(char::is_control) {
        return Err(Failure::bad_request("the account's name must be one short line"));
    }
    conn.lock(Lock::Administration, Hold::Exclusive)?;
    if let Some(state) = state(conn, roles, host_id, terminal)? {
        return Ok(state);
    }
    let (digest, now) = (digest(terminal.secret), Moment::now());
    conn.execute(
        "DELETE FROM terminals WHERE host_id = $1 AND (digest = $2 OR expires <= $3)",
        &params![host_id, &digest, now],
    )?;
    let sql = "SELECT COUNT(*) FROM terminals WHERE host_id = $1 AND person_id IS NULL";
    if conn.number(sql, &params![host_id])? >= MAX_CODES_OF_A_HOST {
        return Err(Failure::conflict("too many sign-ins are open on this host; try again in an hour"));
    }
    let code = hex::encode(random_bytes::<10>()?);
    let row = params![host_id, account, digest, &code, now.plus(CODE_LIFE)];
    conn.insert("terminals (host_id, account, digest, code, expires)", &[row], "")?;
    Ok(SignIn::Code(code))
}

/// The terminal that waits under this code, or that this person has confirmed with it.
pub fn with_code(conn: &mut Conn, code: &str, person: &Person) -> Result<Listed, Failure> {
    let sql = format!("{LISTED} WHERE t.code = $1 AND t.expires > $2 AND (t.person_id IS NULL OR t.person_id = $3)");
    let found = conn.first(&sql, &params![code, Moment::now(), person.id])?;
    found.ok_or_else(|| Failure::not_found("sign-in waiting; run `hookgate request` again for a new link"))
}

pub fn confirm(conn: &mut Conn, code: &str, person: &Person) -> Result<(), Failure> {
    conn.lock(Lock::Administration, Hold::Exclusive)?;
    let Listed { id, host_id, host, account, person_id: None, .. } = with_code(conn, code, person)? else {
        return Ok(());
    };
    let sql = "UPDATE terminals SET person_id = $2, expires = $3 WHERE id = $1";
    conn.execute(sql, &params![id, person.id, Moment::now().plus(DAY * SIGN_IN_DAYS)])?;
    conn.insert(
        "account_people (host_id, account, person_id)",
        &[params![host_id, &account, person.id]],
        "ON CONFLICT DO NOTHING",
    )?;
    Ok(admin_ledger::record(
        conn,
        &principals::actor(person.id, &person.name),
        "terminal.sign-in",
        &format!("{account} on host {host_id}, {host}"),
    )?)
}

pub fn of_person(conn: &mut Conn, person: &Person) -> Result<Vec<Listed>> {
    conn.all(
        &format!("{LISTED} WHERE t.person_id = $1 AND t.expires > $2 ORDER BY t.id DESC"),
        &params![person.id, Moment::now()],
    )
}

pub fn sign_out(conn: &mut Conn, id: i64, person: &Person) -> Result<()> {
    let Some(Listed { host_id, host, account, .. }) = of_person(conn, person)?.into_iter().find(|own| own.id == id)
    else {
        return Ok(());
    };
    conn.execute("DELETE FROM terminals WHERE id = $1", &params![id])?;
    admin_ledger::record(
        conn,
        &principals::actor(person.id, &person.name),
        "terminal.sign-out",
        &format!("{account} on host {host_id}, {host}"),
    )
}
