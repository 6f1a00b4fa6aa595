//! The people whose agents are recorded. Those who sign in to the console are in `principals`.
//!
//! A ledger knows an account on a host, and telemetry an e-mail address. A session that has both ties them together. An
//! account that is tied to one address is that person's as a whole. Of one that several share, each has only the
//! sessions that name them. An account that is tied to none is a person by itself, whatever other hosts call theirs.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::db::{Conditions, Conn, id_list, params};
use crate::failure::Failure;
use crate::moment::Moment;
use crate::page::{Page, Paging};
use crate::selection::Hosts;
use crate::sessions::{self, Session};

/// Holds for a row `i` of `identities` that ties an account to its only address.
const IS_SOLE_OWNER: &str = "i.account <> '' AND i.email <> '' AND NOT EXISTS (SELECT 1 FROM identities o
    WHERE o.host_id = i.host_id AND o.account = i.account AND o.email <> '' AND o.email <> i.email)";
/// Holds for one row `i` of each person: the first with their address, or that of an account with none.
const STANDS_FOR_A_PERSON: &str = "CASE i.email
    WHEN '' THEN NOT EXISTS (SELECT 1 FROM identities o WHERE o.host_id = i.host_id AND o.account = i.account AND o.email <> '')
    ELSE NOT EXISTS (SELECT 1 FROM identities o WHERE o.email = i.email AND o.id < i.id) END";
const SELECT: &str = "SELECT i.id, i.host_id, h.name AS host, i.account, i.email, i.last_active
    FROM identities i JOIN hosts h ON h.id = i.host_id";

#[derive(Serialize, ToSchema)]
#[schema(as = RecordedPerson)]
pub struct Person {
    pub id: i64,
    /// The e-mail address, or else `ACCOUNT on HOST`.
    pub name: String,
    /// With `host`, what finds this person and no other in a filter.
    pub user: String,
    pub host: Option<i64>,
    pub accounts: Vec<Account>,
    pub last_active: Moment,
}

#[derive(Serialize, ToSchema)]
pub struct Account {
    pub host_id: i64,
    pub host: String,
    pub account: String,
    /// Telemetry has named other people under it too.
    pub shared: bool,
}

#[derive(Deserialize, IntoParams)]
pub struct Filter {
    /// A part of an e-mail address, an account or a host's name.
    pub name: Option<String>,
    /// The whole of one.
    pub user: Option<String>,
}

#[derive(Deserialize)]
struct Identity {
    id: i64,
    host_id: i64,
    host: String,
    account: String,
    email: String,
    last_active: Moment,
}

impl Person {
    pub fn sessions(&self) -> sessions::Filter {
        let (user, host) = (Some(self.user.clone()), self.host.map(|id| id.to_string()));
        sessions::Filter { user, host, ..sessions::Filter::default() }
    }
}

/// Narrows a query of `records` or `agent_sessions` to an address, or to every account of that name.
pub fn restrict(conn: &mut Conn, user: Option<&str>, conditions: &mut Conditions, hosts: &mut Hosts) -> Result<()> {
    let Some(user) = user.map(|user| user.trim().to_ascii_lowercase()) else { return Ok(()) };
    hosts.narrow(hosts_of(conn, &user)?);
    let condition = format!(
        "(LOWER(account) = LOWER(?)
          OR (host_id, account) IN (SELECT i.host_id, i.account FROM identities i WHERE i.email = ? AND {IS_SOLE_OWNER})
          OR (host_id, session) IN (SELECT o.host_id, o.session FROM agent_sessions o WHERE o.email = ?))"
    );
    conditions.and_given(&condition, Some(user));
    Ok(())
}

pub fn hosts_of(conn: &mut Conn, user: &str) -> Result<Vec<i64>> {
    let sql = "SELECT host_id FROM chains WHERE LOWER(account) = LOWER($1)
        UNION SELECT host_id FROM identities WHERE email = $1 AND email <> ''";
    conn.all(sql, &params![user.trim().to_ascii_lowercase()])
}

/// The condition that `who`, a name in telemetry, is the user `?`. A client that names nobody goes by its host.
pub fn usage_condition() -> String {
    format!(
        "(LOWER(who) = LOWER(?)
          OR LOWER(who) IN (SELECT i.email FROM identities i WHERE LOWER(i.account) = LOWER(?) AND {IS_SOLE_OWNER})
          OR who IN (SELECT h.name FROM identities i JOIN hosts h ON h.id = i.host_id
                     WHERE LOWER(i.account) = LOWER(?) AND NOT EXISTS (SELECT 1 FROM identities o
                         WHERE o.host_id = i.host_id AND o.account <> '' AND o.account <> i.account)))"
    )
}

pub fn list(conn: &mut Conn, filter: &Filter, paging: Paging) -> Result<Page<Person>> {
    let mut conditions = Conditions::default();
    let mut by_any_name = |like: Option<String>| {
        let matching =
            "FROM identities m JOIN hosts n ON n.id = m.host_id WHERE (LOWER(m.email) LIKE LOWER(?) ESCAPE '!'
            OR LOWER(m.account) LIKE LOWER(?) ESCAPE '!' OR LOWER(n.name) LIKE LOWER(?) ESCAPE '!')";
        let condition =
            format!("(i.id IN (SELECT m.id {matching}) OR i.email IN (SELECT m.email {matching} AND m.email <> ''))");
        conditions.and_given(&condition, like);
    };
    let literal = |text: &String| crate::db::like_literal(text.trim());
    by_any_name(filter.name.as_ref().map(|name| format!("%{}%", literal(name))));
    by_any_name(filter.user.as_ref().map(literal));
    conditions.and(STANDS_FOR_A_PERSON).and_given("i.id < ?", paging.before);
    let sql = format!("{SELECT} WHERE {} ORDER BY i.id DESC LIMIT {}", conditions.sql(), paging.limit());
    let found: Vec<Identity> = conn.all(&sql, &conditions.params)?;
    Ok(paging.page(describe(conn, &found)?, |person| person.id))
}

/// An id stays good after its account has been tied to an address.
pub fn get(conn: &mut Conn, id: i64) -> Result<Person, Failure> {
    let found = conn.first(&format!("{SELECT} WHERE i.id = $1"), &params![id])?;
    of_identity(conn, found)?.ok_or_else(|| Failure::not_found("person"))
}

pub fn of_session(conn: &mut Conn, session: &Session) -> Result<Option<Person>> {
    let [account, email] = [&session.account, &session.email].map(|name| name.as_deref().unwrap_or_default());
    let sql = format!("{SELECT} WHERE i.host_id = $1 AND i.account = $2 AND i.email = $3");
    let found = conn.first(&sql, &params![session.host_id, account, email])?;
    of_identity(conn, found)
}

fn of_identity(conn: &mut Conn, identity: Option<Identity>) -> Result<Option<Person>> {
    let Some(identity) = identity else { return Ok(None) };
    let owner = format!("SELECT i.email FROM identities i WHERE i.host_id = $1 AND i.account = $2 AND {IS_SOLE_OWNER}");
    let email = match identity.email.as_str() {
        "" => conn.first::<String>(&owner, &params![identity.host_id, &identity.account])?,
        email => Some(email.to_owned()),
    };
    let first = conn.first(&format!("{SELECT} WHERE i.email = $1 ORDER BY i.id LIMIT 1"), &params![email])?;
    Ok(describe(conn, &[first.unwrap_or(identity)])?.pop())
}

/// Makes a person of each row, with one query for them all.
fn describe(conn: &mut Conn, found: &[Identity]) -> Result<Vec<Person>> {
    let sql = format!(
        "{SELECT} WHERE i.host_id IN (SELECT host_id FROM identities WHERE id IN {ids} UNION
            SELECT host_id FROM identities WHERE email IN (SELECT email FROM identities WHERE id IN {ids} AND email <> ''))
         ORDER BY i.id",
        ids = id_list(found.iter().map(|identity| identity.id))
    );
    let neighbours: Vec<Identity> = conn.all(&sql, &[])?;
    let mut by_account: BTreeMap<(i64, &str), Vec<&Identity>> = BTreeMap::new();
    let mut by_email: BTreeMap<&str, Vec<&Identity>> = BTreeMap::new();
    for row in &neighbours {
        by_account.entry((row.host_id, &row.account)).or_default().push(row);
        by_email.entry(&row.email).or_default().push(row);
    }
    let person = |first: &Identity| {
        let (name, user, host, rows) = match first.email.as_str() {
            "" => (format!("{} on {}", first.account, first.host), &first.account, Some(first.host_id), vec![first]),
            email => (email.to_owned(), &first.email, None, by_email.get(email).cloned().unwrap_or_default()),
        };
        let mut times: BTreeSet<Moment> = rows.iter().map(|row| row.last_active).collect();
        let mut accounts = Vec::new();
        for row in rows.into_iter().filter(|row| !row.account.is_empty()) {
            let of_account = by_account.get(&(row.host_id, row.account.as_str())).map_or(&[][..], Vec::as_slice);
            let shared = of_account.iter().any(|other| !other.email.is_empty() && other.email != row.email);
            times.extend(of_account.iter().filter(|_| !shared).map(|other| other.last_active));
            accounts.push(Account {
                host_id: row.host_id,
                host: row.host.clone(),
                account: row.account.clone(),
                shared,
            });
        }
        let last_active = times.pop_last().unwrap_or(first.last_active);
        Person { id: first.id, name, user: user.clone(), host, accounts, last_active }
    };
    Ok(found.iter().map(person).collect())
}
