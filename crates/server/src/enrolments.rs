//! Machines that come back: one that enrols again, and one that uses a token which was taken from it.

use anyhow::Result;
use hookgate_fleet::PublicKey;
use hookgate_fleet::wire::Past;
use serde::Deserialize;

use crate::credentials::{Caller, Role, digest};
use crate::db::{Conn, Db, Hold, Lock, optional_cell, params};
use crate::failure::Failure;
use crate::findings::{Kind, NewFinding};
use crate::groups::{self, Held};
use crate::moment::Moment;

/// A machine that is enrolling, as far as it has proved who it is. A name or a ledger proves nothing: any user knows them.
pub struct Applicant<'a> {
    past: &'a Past,
    key: Option<PublicKey>,
    known: Option<Known>,
}

#[derive(Deserialize)]
struct Known {
    id: i64,
    host_group: String,
    revoked: Option<Moment>,
}

/// A host that left by itself does not count as revoked.
const SELECT: &str = "SELECT id, host_group, NULLIF(revoked, left_fleet) AS revoked FROM hosts";

impl<'a> Applicant<'a> {
    pub fn identify(conn: &mut Conn, token: &Caller, past: &'a Past) -> Result<Self, Failure> {
        conn.lock(Lock::Administration, Hold::Exclusive)?;
        let token_digest: String =
            conn.one("SELECT digest FROM credentials WHERE id = $1", &params![token.token()?])?;
        let unsigned = || Failure::bad_request("the machine's key did not sign this enrolment token");
        let key = past.identity.as_ref().map(|proof| proof.verified(&token_digest).ok_or_else(unsigned)).transpose()?;
        let by_key =
            conn.first(&format!("{SELECT} WHERE identity_key = $1"), &params![key.map(|key| key.to_string())])?;
        // A revoked token may be in anyone's hands, so it counts only for a host that never had a key to show instead.
        let sql = format!(
            "{SELECT} h WHERE id = (SELECT host_id FROM credentials WHERE digest = $1 AND role = 'host')
             AND (identity_key IS NULL OR EXISTS (SELECT 1 FROM credentials WHERE digest = $1 AND revoked IS NULL))"
        );
        let by_token = conn.first(&sql, &params![past.host_token.as_deref().map(digest)])?;
        Ok(Self { past, key, known: by_key.or(by_token) })
    }

    /// Gives a known machine its row again, ends the tokens that it had, and returns its id.
    pub fn readmit(&self, conn: &mut Conn, name: &str, group: &str, os: &str) -> Result<Option<i64>, Failure> {
        let Past { bundle_version, bundle_floor, .. } = *self.past;
        let Some(Known { id, host_group, revoked }) = &self.known else { return Ok(None) };
        let sql = "UPDATE hosts SET name = $2, host_group = $3, os = $4, revoked = NULL, last_report = NULL,
            bundle_version = $5 WHERE id = $1";
        conn.execute(sql, &params![*id, name, group, optional_cell(os), bundle_version])?;
        if host_group != group {
            groups::check_joining(conn, Held { bundle_version, bundle_floor }, group)?;
        }
        let sql = "UPDATE credentials SET revoked = $2 WHERE host_id = $1 AND revoked IS NULL";
        conn.execute(sql, &params![*id, Moment::now()])?;
        crate::findings::track(conn, *id, Kind::Left, None)?;
        if let Some(revoked) = revoked {
            raise(conn, *id, &format!("it was revoked at {revoked} UTC, and has enrolled again"))?;
        }
        Ok(Some(*id))
    }

    /// Notes what is known of the machine in the row that it was given.
    pub fn settle(&self, conn: &mut Conn, id: i64, name: &str) -> Result<()> {
        let sql = "UPDATE hosts SET identity_key = COALESCE($2, identity_key) WHERE id = $1";
        conn.execute(sql, &params![id, self.key.map(|key| key.to_string())])?;
        groups::note_floor(conn, id, self.past.bundle_floor)?;
        // Root can delete the machine's key, and a revoked token proves nothing. Both are still signs.
        let sql = "SELECT id FROM hosts WHERE NULLIF(revoked, left_fleet) IS NOT NULL AND kind = 'sync'
            AND (LOWER(name) = LOWER($1) OR id = (SELECT host_id FROM credentials WHERE digest = $2)) ORDER BY id DESC";
        let signs = params![name, self.past.host_token.as_deref().map(digest)];
        match conn.first::<i64>(sql, &signs)?.filter(|_| self.known.is_none()) {
            Some(old) => {
                raise(conn, id, &format!("it enrolled with the name or a token of host {old}, which is revoked"))
            }
            None => Ok(()),
        }
    }
}

fn raise(conn: &mut Conn, host_id: i64, detail: &str) -> Result<()> {
    NewFinding { is_event: true, ..NewFinding::new(host_id, Kind::Revoked, "enrolled", detail) }.raise(conn)
}

/// Takes the key of a host that enrolled without one. A key that a row has is never given to another.
pub fn note_identity(conn: &mut Conn, host_id: i64, key: Option<PublicKey>) -> Result<()> {
    let Some(key) = key else { return Ok(()) };
    let sql = "UPDATE hosts SET identity_key = $2
        WHERE id = $1 AND NOT EXISTS (SELECT 1 FROM hosts WHERE identity_key = $2)";
    conn.execute(sql, &params![host_id, key.to_string()]).map(drop)
}

/// Raises a finding if `token`, which was refused, is one that a host had.
pub fn note_refused(db: &Db, token: &str) -> Result<()> {
    #[derive(Deserialize)]
    struct Ended {
        id: i64,
        host_id: i64,
        role: Role,
        revoked: Moment,
        host_is_revoked: bool,
    }
    let sql = "SELECT c.id, host_id, role, c.revoked, NULLIF(h.revoked, h.left_fleet) IS NOT NULL AS host_is_revoked
        FROM credentials c JOIN hosts h ON h.id = host_id WHERE digest = $1 AND c.revoked IS NOT NULL";
    let Some(ended) = db.read(|conn| conn.first::<Ended>(sql, &params![digest(token)]))? else { return Ok(()) };
    let (role, revoked) = (ended.role.name(), ended.revoked);
    let detail = match ended.role {
        _ if ended.host_is_revoked => format!("its {role} token is still in use, though revoked at {revoked} UTC"),
        Role::Host => format!("a host token that ended at {revoked} UTC was used; another machine has a copy"),
        // Clients that were running when the machine enrolled again keep their telemetry token for a while.
        _ => return Ok(()),
    };
    let subject = format!("token {}", ended.id);
    let finding = NewFinding::new(ended.host_id, Kind::Revoked, &subject, &detail);
    // Read first, so that a revoked host cannot keep the writer busy.
    if db.read(|conn| finding.is_known(conn))? { Ok(()) } else { db.write(|conn| finding.raise(conn)) }
}
