//! Administrative acts, in a hash chain of their own. An act and its entry commit together.

use anyhow::Result;
use hookgate_ledger::{Digest, printable};
use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::ToSchema;

use crate::db::{Conn, Hold, Lock, params};
use crate::moment::Moment;
use crate::page::{Page, Paging};

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Act {
    pub seq: i64,
    pub time: Moment,
    pub actor: String,
    pub act: String,
    pub detail: String,
    pub prev: String,
    pub hash: String,
}

#[derive(Serialize, ToSchema)]
pub struct Verification {
    pub count: i64,
    pub head: String,
    /// The first entry that is missing, or does not match its hash or its predecessor.
    pub first_bad: Option<i64>,
}

/// A place in the chain. The default is the place before the first entry.
#[derive(Default, Deserialize)]
struct Link {
    seq: i64,
    hash: String,
}

/// The entry that is `steps` before the newest.
fn back_from_head(conn: &mut Conn, steps: i64) -> Result<Link> {
    let sql = "SELECT seq, hash FROM admin_acts ORDER BY seq DESC LIMIT 1 OFFSET $1";
    Ok(conn.first(sql, &params![steps])?.unwrap_or_default())
}

impl Act {
    fn computed_hash(&self) -> String {
        let fields = json!([self.seq, self.time.0, self.actor, self.act, self.detail, self.prev]);
        Digest::of(fields.to_string().as_bytes()).to_string()
    }
}

pub fn record(conn: &mut Conn, actor: &str, act: &str, detail: &str) -> Result<()> {
    conn.lock(Lock::Administration, Hold::Exclusive)?;
    let Link { seq: last, hash: prev } = back_from_head(conn, 0)?;
    let (actor, act, detail) = (printable(actor).into(), act.into(), printable(detail).into());
    let entry = Act { seq: last + 1, time: Moment::now(), actor, act, detail, prev, hash: String::new() };
    let row =
        params![entry.seq, entry.time, &entry.actor, &entry.act, &entry.detail, &entry.prev, entry.computed_hash()];
    conn.insert("admin_acts (seq, time, actor, act, detail, prev, hash)", &[row], "")
}

const SELECT: &str = "SELECT seq, time, actor, act, detail, prev, hash FROM admin_acts";

pub fn list(conn: &mut Conn, paging: Paging) -> Result<Page<Act>> {
    let sql = format!("{SELECT} WHERE seq < $1 ORDER BY seq DESC LIMIT $2");
    Ok(paging.page(conn.all(&sql, &params![paging.before(), paging.limit()])?, |act: &Act| act.seq))
}

/// Checks the `newest` entries against the one before them, or the whole chain if it is no longer than that.
pub fn verify(conn: &mut Conn, newest: i64) -> Result<Verification> {
    let sql = format!("{SELECT} WHERE seq > $1 ORDER BY seq LIMIT 5000");
    let Link { seq: count, hash: head } = back_from_head(conn, newest)?;
    let mut checked = Verification { count, head, first_bad: None };
    loop {
        let acts: Vec<Act> = conn.all(&sql, &params![checked.count])?;
        if acts.is_empty() {
            return Ok(checked);
        }
        for act in acts {
            if act.seq != checked.count + 1 || act.prev != checked.head || act.hash != act.computed_hash() {
                return Ok(Verification { first_bad: Some(checked.count + 1), ..checked });
            }
            (checked.count, checked.head) = (act.seq, act.hash);
        }
    }
}
