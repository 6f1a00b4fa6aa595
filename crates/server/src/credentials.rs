//! Tokens and console sessions. Only their digests are stored; 256 random bits need no slow hash.

use std::time::Duration;

use anyhow::{Result, anyhow};
use hookgate_ledger::Digest;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::admin_ledger;
pub use crate::caller::Caller;
use crate::caller::CallerId;
use crate::db::{Conn, Hold, Lock, params};
use crate::failure::Failure;
use crate::moment::{self, Moment};
use crate::names;
use crate::page::{Page, Paging, or_default};

/// How long an admin or viewer token lasts unless its maker says otherwise.
pub const TOKEN_LIFE: Duration = Duration::from_secs(90 * 24 * 3600);
const NEVER: &str = "never";
pub const SESSION_LIFE: Duration = Duration::from_secs(12 * 3600);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Admin,
    Viewer,
    /// A person who may answer requests for approval. No token has this role.
    Approver,
    /// A person who may sign in and ask for approval.
    Member,
    /// Can be traded for a host's credentials.
    Enroll,
    /// A host's own: fetches its bundle and uploads its ledgers.
    Host,
    /// Sends a host's telemetry and nothing else, because every user of the host can read it.
    Telemetry,
    /// Asks for decisions on behalf of a host.
    Hook,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Self::Admin => "admin",
            Self::Viewer => "viewer",
            Self::Approver => "approver",
            Self::Member => "member",
            Self::Enroll => "enroll",
            Self::Host => "host",
            Self::Telemetry => "telemetry",
            Self::Hook => "hook",
        }
    }

    pub fn includes(self, needed: Self) -> bool {
        self == needed
            || matches!(
                (self, needed),
                (Self::Admin, Self::Viewer) | (Self::Admin | Self::Viewer | Self::Approver, Self::Member)
            )
    }
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Token {
    pub id: i64,
    pub role: Role,
    pub name: String,
    #[serde(serialize_with = "or_default")]
    pub group: Option<String>,
    #[serde(serialize_with = "or_default")]
    pub uses_left: Option<i64>,
    pub created: Moment,
    pub expires: Option<Moment>,
    pub revoked: Option<Moment>,
    /// The person who made it.
    pub owner: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewToken {
    pub role: Role,
    pub name: String,
    pub expires_in: Option<String>,
    pub group: Option<String>,
    pub uses: Option<u32>,
}

impl Token {
    pub fn has_expired(&self) -> bool {
        self.expires.is_some_and(Moment::has_passed)
    }
}

impl NewToken {
    pub fn admin(name: String) -> Self {
        Self { role: Role::Admin, name, expires_in: Some(NEVER.to_owned()), group: None, uses: None }
    }
}

#[derive(Serialize, ToSchema)]
pub struct Issued {
    pub id: i64,
    pub token: String,
    pub expires: Option<Moment>,
}

pub fn digest(secret: &str) -> String {
    Digest::of(secret.as_bytes()).to_string()
}

pub fn random_bytes<const COUNT: usize>() -> Result<[u8; COUNT]> {
    let mut bytes = [0; COUNT];
    getrandom::fill(&mut bytes).map_err(|error| anyhow!("the system gave no random numbers: {error}"))?;
    Ok(bytes)
}

/// The prefix tells a person, or a secret scanner, what was found.
fn new_secret(kind: &str) -> Result<String> {
    Ok(format!("hookgate_{kind}_{}", hex::encode(random_bytes::<32>()?)))
}

/// The token belongs to the person behind `caller`, if there is one, and ends when they are disabled.
pub fn issue_for(conn: &mut Conn, caller: &Caller, new: &NewToken) -> Result<Issued, Failure> {
    let mut issued = issue(conn, &caller.actor(), new)?;
    // The provider is asked only at sign-in, so nothing but time ends the token of someone who has left.
    if caller.owner_id().is_some() && new.role != Role::Enroll {
        if issued.expires.is_none_or(|expires| expires > Moment::now().plus(TOKEN_LIFE)) {
            return Err(Failure::bad_request("a token that a person makes lasts 90 days at most").at("expires_in"));
        }
        let own: Option<Moment> =
            conn.first("SELECT expires FROM credentials WHERE id = $1", &params![caller.token().ok()])?;
        issued.expires = own.into_iter().chain(issued.expires).min();
    }
    let sql = "UPDATE credentials SET person_id = $2, expires = $3 WHERE id = $1";
    conn.execute(sql, &params![issued.id, caller.owner_id(), issued.expires])?;
    Ok(issued)
}

pub fn issue(conn: &mut Conn, actor: &str, new: &NewToken) -> Result<Issued, Failure> {
    let name = names::checked_name(&new.name)?;
    let life = match new.expires_in.as_deref() {
        Some(given) if given.trim().eq_ignore_ascii_case(NEVER) => None,
        Some(given) => Some(
            moment::parse_duration(given.trim()).map_err(|problem| Failure::bad_request(problem).at("expires_in"))?,
        ),
        None => Some(if new.role == Role::Enroll { moment::DAY } else { TOKEN_LIFE }),
    };
    let (group, uses) = match new.role {
        Role::Enroll => {
            let group = crate::groups::existing(conn, new.group.as_deref())?;
            (Some(group), Some(new.uses.unwrap_or(1)))
        }
        // These are refused, not ignored, or the caller would believe that they limit the token.
        Role::Admin | Role::Viewer if new.group.is_some() || new.uses.is_some() => {
            return Err(Failure::bad_request("only an enroll token has a group or uses; others see the whole fleet")
                .at(if new.group.is_some() { "group" } else { "uses" }));
        }
        Role::Admin | Role::Viewer => (None, None),
        _ => {
            return Err(
                Failure::bad_request("the role must be admin, viewer or enroll; hosts get their own tokens").at("role")
            );
        }
    };
    let (role, now) = (new.role.name(), Moment::now());
    let (token, expires) = (new_secret(role)?, life.map(|life| now.plus(life)));
    let sql = "INSERT INTO credentials (digest, role, name, host_group, uses_left, created, expires)
        VALUES ($1, $2, $3, $4, $5, $6, $7) RETURNING id";
    let id = conn.number(sql, &params![digest(&token), role, name, group, uses, now, expires])?;
    admin_ledger::record(conn, actor, "token.create", &format!("{role} token {id}, {name}"))?;
    Ok(Issued { id, token, expires })
}

pub fn issue_for_host(conn: &mut Conn, role: Role, host_id: i64, name: &str) -> Result<String> {
    let token = new_secret(role.name())?;
    let row = params![digest(&token), role.name(), name, host_id, Moment::now()];
    conn.insert("credentials (digest, role, name, host_id, created)", &[row], "")?;
    Ok(token)
}

/// Makes the first admin token, once, however many replicas start together.
pub fn issue_first(conn: &mut Conn) -> Result<Option<Issued>, Failure> {
    conn.lock(Lock::Administration, Hold::Exclusive)?;
    if conn.first::<i64>("SELECT id FROM credentials LIMIT 1", &[])?.is_some() {
        return Ok(None);
    }
    issue(conn, "server", &NewToken::admin("first admin".to_owned())).map(Some)
}

/// The tokens of people and of enrolment. A host's tokens are managed through the host.
/// With an `owner`, only that person's.
pub fn list(conn: &mut Conn, owner: Option<i64>, paging: Paging) -> Result<Page<Token>> {
    let sql = "SELECT id, role, name, host_group AS \"group\", uses_left, created, expires, revoked,
            (SELECT name FROM principals WHERE principals.id = person_id) AS owner
        FROM credentials WHERE host_id IS NULL AND (CAST($3 AS BIGINT) IS NULL OR person_id = $3) AND id < $1 ORDER BY id DESC LIMIT $2";
    Ok(paging.page(conn.all(sql, &params![paging.before(), paging.limit(), owner])?, |token: &Token| token.id))
}

pub fn revoke(conn: &mut Conn, actor: &str, id: i64) -> Result<(), Failure> {
    // Two admins who revoke each other's tokens take turns here.
    conn.lock(Lock::Administration, Hold::Exclusive)?;
    let sql =
        "SELECT id FROM credentials WHERE role = 'admin' AND revoked IS NULL AND (expires IS NULL OR expires > $1)
        AND NOT EXISTS (SELECT 1 FROM principals WHERE principals.id = person_id AND disabled IS NOT NULL) LIMIT 2";
    if conn.all::<i64>(sql, &params![Moment::now()])? == [id] {
        return Err(Failure::conflict("this is the last admin token in force; make another before you revoke it"));
    }
    let sql = "UPDATE credentials SET revoked = $2 WHERE id = $1 AND host_id IS NULL AND revoked IS NULL";
    if conn.execute(sql, &params![id, Moment::now()])? == 0 {
        return Err(Failure::not_found("token in force"));
    }
    Ok(admin_ledger::record(conn, actor, "token.revoke", &format!("token {id}"))?)
}

pub fn revoke_own(conn: &mut Conn, caller: &Caller, id: i64) -> Result<(), Failure> {
    let sql = "SELECT id FROM credentials WHERE id = $1 AND person_id = $2";
    conn.first::<i64>(sql, &params![id, caller.person()?.id])?.ok_or_else(|| Failure::not_found("token of yours"))?;
    revoke(conn, &caller.actor(), id)
}

pub fn open_session(conn: &mut Conn, caller: &Caller) -> Result<String> {
    let session = new_secret("session")?;
    let (token, person) = match caller.id {
        CallerId::Token(id) => (Some(id), None),
        CallerId::Person(id) => (None, Some(id)),
    };
    let row = params![digest(&session), token, person, Moment::now().plus(SESSION_LIFE)];
    conn.insert("sessions (digest, credential_id, person_id, expires)", &[row], "")?;
    admin_ledger::record(conn, &caller.actor(), "console.sign-in", &caller.access.role_names())?;
    Ok(session)
}

pub fn close_session(conn: &mut Conn, session: &str) -> Result<()> {
    conn.execute("DELETE FROM sessions WHERE digest = $1", &params![digest(session)]).map(drop)
}

/// What a session's forms must carry. It follows from the cookie, which another site cannot read.
pub fn form_token(session: &str) -> String {
    digest(&format!("form {session}"))
}

pub fn is_form_token(session: &str, offered: &[u8]) -> bool {
    // Digests are compared, so the time taken says nothing about the token.
    Digest::of(offered) == Digest::of(form_token(session).as_bytes())
}
