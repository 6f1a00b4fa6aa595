//! Who a request comes from, and what they may do.

use std::fmt;

use anyhow::Result;
use axum::http::StatusCode;
use serde::Deserialize;

use crate::credentials::{Role, digest};
use crate::db::{Conn, params};
use crate::failure::Failure;
use crate::moment::Moment;
use crate::principals::{self, Person};
use crate::sign_on::{Access, RoleMap};

/// Whose allowance of requests and memory a request counts against.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CallerId {
    Token(i64),
    /// A person who signed in through the provider.
    Person(i64),
}

impl fmt::Display for CallerId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Token(id) => write!(formatter, "token {id}"),
            Self::Person(id) => write!(formatter, "person {id}"),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Caller {
    pub id: CallerId,
    pub name: String,
    pub host_id: Option<i64>,
    pub access: Access,
    /// The person who is signed in, or who made the token.
    owner: Option<Person>,
}

#[derive(Deserialize)]
struct TokenRow {
    id: i64,
    role: Role,
    name: String,
    host_id: Option<i64>,
    person_id: Option<i64>,
}

#[derive(Deserialize)]
struct SessionRow {
    credential_id: Option<i64>,
    person_id: Option<i64>,
}

impl Caller {
    pub fn by_token(conn: &mut Conn, roles: RoleMap<'_>, token: &str) -> Result<Option<Self>> {
        let row = conn.first(&token_in_force("digest"), &params![digest(token), Moment::now()])?;
        Self::of_token(conn, roles, row)
    }

    /// A session ends with the token that opened it.
    pub fn by_session(conn: &mut Conn, roles: RoleMap<'_>, session: &str) -> Result<Option<Self>> {
        let sql = "SELECT credential_id, person_id FROM sessions WHERE digest = $1 AND expires > $2";
        match conn.first(sql, &params![digest(session), Moment::now()])? {
            Some(SessionRow { credential_id: Some(id), .. }) => {
                let row = conn.first(&token_in_force("id"), &params![id, Moment::now()])?;
                Self::of_token(conn, roles, row)
            }
            Some(SessionRow { person_id: Some(id), .. }) => Ok(admitted(conn, roles, id)?.map(Self::from)),
            _ => Ok(None),
        }
    }

    /// A person's token can never do more than they can now.
    fn of_token(conn: &mut Conn, roles: RoleMap<'_>, row: Option<TokenRow>) -> Result<Option<Self>> {
        let Some(TokenRow { id, role, name, host_id, person_id }) = row else { return Ok(None) };
        let needed = if role == Role::Viewer { Role::Viewer } else { Role::Admin };
        let owner = match person_id {
            Some(person_id) => match admitted(conn, roles, person_id)?.filter(|person| person.access.has(needed)) {
                None => return Ok(None),
                owner => owner,
            },
            None => None,
        };
        let host_groups = owner.as_ref().and_then(|person| person.access.host_groups.clone());
        let access = Access { roles: [role].into(), host_groups };
        Ok(Some(Self { id: CallerId::Token(id), name, host_id, access, owner }))
    }

    pub fn has(&self, role: Role) -> bool {
        self.access.has(role)
    }

    /// The host that the token speaks for.
    pub fn host(&self) -> Result<i64, Failure> {
        self.host_id.ok_or_else(Failure::unauthorized)
    }

    pub fn token(&self) -> Result<i64, Failure> {
        if let CallerId::Token(id) = self.id { Ok(id) } else { Err(Failure::unauthorized()) }
    }

    /// The person who is signed in through the provider. A token is no proof that its maker is there.
    pub fn person(&self) -> Result<&Person, Failure> {
        let refusal =
            || Failure::new(StatusCode::FORBIDDEN, "this needs a person who has signed in with single sign-on");
        self.owner.as_ref().filter(|_| matches!(self.id, CallerId::Person(_))).ok_or_else(refusal)
    }

    /// The person whom a token that this caller makes belongs to.
    pub fn owner_id(&self) -> Option<i64> {
        self.owner.as_ref().map(|person| person.id)
    }

    /// Names need not be unique, so the admin ledger has the ids too.
    pub fn actor(&self) -> String {
        let maker = self.owner.as_ref().filter(|person| self.id != CallerId::Person(person.id));
        let of_maker: String =
            maker.iter().map(|person| format!(" of {} (person {})", person.name, person.id)).collect();
        format!("{} ({}){of_maker}", self.name, self.id)
    }
}

impl From<Person> for Caller {
    fn from(person: Person) -> Self {
        let (id, name, access) = (CallerId::Person(person.id), person.name.clone(), person.access.clone());
        Self { id, name, host_id: None, access, owner: Some(person) }
    }
}

fn token_in_force(key: &str) -> String {
    format!(
        "SELECT id, role, name, host_id, person_id FROM credentials
         WHERE {key} = $1 AND revoked IS NULL AND (expires IS NULL OR expires > $2)"
    )
}

/// The person, unless they are disabled or have no role.
pub fn admitted(conn: &mut Conn, roles: RoleMap<'_>, id: i64) -> Result<Option<Person>> {
    Ok(principals::find(conn, roles, id)?.filter(|person| person.check_admitted().is_ok()))
}
