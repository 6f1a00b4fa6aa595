//! The people who have signed in through the identity provider.

use anyhow::Result;
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::admin_ledger;
use crate::caller::CallerId;
use crate::db::{Conditions, Conn, Hold, Lock, clip_cell, params};
use crate::failure::Failure;
use crate::moment::Moment;
use crate::page::{Page, Paging};
use crate::sign_on::{Access, Identity, RoleMap};

const COLUMNS: &str = "id, issuer, name, provider_groups, first_sign_in, last_sign_in, disabled";

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Person {
    pub id: i64,
    /// Their e-mail address, if the provider vouches for one. Two people may have the same name, but never the same id.
    pub name: String,
    /// Their groups at the provider when they last signed in.
    pub groups: Vec<String>,
    #[serde(flatten)]
    pub access: Access,
    pub first_sign_in: Moment,
    pub last_sign_in: Moment,
    pub disabled: Option<Moment>,
}

#[derive(Deserialize)]
struct Row {
    id: i64,
    issuer: String,
    name: String,
    /// A JSON list.
    provider_groups: String,
    first_sign_in: Moment,
    last_sign_in: Moment,
    disabled: Option<Moment>,
}

impl Row {
    fn person(self, roles: RoleMap<'_>) -> Result<Person> {
        let Self { id, issuer, name, provider_groups, first_sign_in, last_sign_in, disabled } = self;
        let groups: Vec<String> = serde_json::from_str(&provider_groups)?;
        Ok(Person { id, name, access: roles.access(&issuer, &groups), groups, first_sign_in, last_sign_in, disabled })
    }
}

/// What the admin ledger calls a person.
pub fn actor(id: i64, name: &str) -> String {
    format!("{name} ({})", CallerId::Person(id))
}

impl Person {
    /// Why they may not come in, if so.
    pub fn check_admitted(&self) -> Result<(), Failure> {
        let problem = match self.disabled {
            Some(_) => "has been disabled here",
            None if self.access.roles.is_empty() => "is in no group that has a role here",
            None => return Ok(()),
        };
        Err(Failure::new(StatusCode::FORBIDDEN, format!("{} {problem}; ask an administrator", self.name)))
    }
}

/// Takes in what the provider says now, so that a person who has lost a group loses it in older sessions and tokens too.
pub fn update(conn: &mut Conn, roles: RoleMap<'_>, identity: &Identity) -> Result<Person> {
    let sql = format!(
        "INSERT INTO principals (issuer, subject, name, provider_groups, first_sign_in, last_sign_in)
         VALUES ($1, $2, $3, $4, $5, $5) ON CONFLICT (issuer, subject) DO UPDATE
         SET name = excluded.name, provider_groups = excluded.provider_groups, last_sign_in = excluded.last_sign_in
         RETURNING {COLUMNS}"
    );
    let (Identity { issuer, subject, name, .. }, groups) = (identity, serde_json::to_string(&identity.groups)?);
    let row = params![issuer.as_str(), subject.as_str(), clip_cell(name), groups, Moment::now()];
    conn.one::<Row>(&sql, &row)?.person(roles)
}

pub fn find(conn: &mut Conn, roles: RoleMap<'_>, id: i64) -> Result<Option<Person>> {
    let row = conn.first::<Row>(&format!("SELECT {COLUMNS} FROM principals WHERE id = $1"), &params![id])?;
    row.map(|row| row.person(roles)).transpose()
}

/// `name` is a part of a person's name.
pub fn list(conn: &mut Conn, roles: RoleMap<'_>, name: Option<&str>, paging: Paging) -> Result<Page<Person>> {
    let mut conditions = Conditions::default();
    conditions.and_given("id < ?", Some(paging.before())).and_containing("name", name);
    let (filter, limit) = (conditions.sql(), paging.limit());
    let sql = format!("SELECT {COLUMNS} FROM principals WHERE {filter} ORDER BY id DESC LIMIT {limit}");
    let people = conn.all::<Row>(&sql, &conditions.params)?.into_iter().map(|row| row.person(roles));
    Ok(paging.page(people.collect::<Result<_>>()?, |person| person.id))
}

/// Ends their sessions, their terminals, and every token that they made. Enabling them again brings none of those back.
pub fn disable(conn: &mut Conn, actor: &str, id: i64) -> Result<(), Failure> {
    conn.lock(Lock::Administration, Hold::Exclusive)?;
    let now = params![id, Moment::now()];
    let sql = "UPDATE principals SET disabled = $2 WHERE id = $1 AND disabled IS NULL RETURNING name";
    let name: String = conn.first(sql, &now)?.ok_or_else(|| Failure::not_found("person who is enabled"))?;
    conn.execute("DELETE FROM sessions WHERE person_id = $1", &params![id])?;
    conn.execute("DELETE FROM terminals WHERE person_id = $1", &params![id])?;
    crate::requests::take_back_approvals(conn, id, &name)?;
    conn.execute("UPDATE credentials SET revoked = $2 WHERE person_id = $1 AND revoked IS NULL", &now)?;
    Ok(admin_ledger::record(conn, actor, "person.disable", &format!("person {id}, {name}"))?)
}

pub fn enable(conn: &mut Conn, actor: &str, id: i64) -> Result<(), Failure> {
    let sql = "UPDATE principals SET disabled = NULL WHERE id = $1 AND disabled IS NOT NULL RETURNING name";
    let name: String = conn.first(sql, &params![id])?.ok_or_else(|| Failure::not_found("person who is disabled"))?;
    Ok(admin_ledger::record(conn, actor, "person.enable", &format!("person {id}, {name}"))?)
}
