//! The head of each chain as it is held here, against which all that a host sends is checked.

mod content;
mod report;
mod upload;
pub mod versions;

use anyhow::Result;
use hookgate_fleet::wire::{AccountHead, WithoutContent};
use hookgate_ledger::{ChainId, Checkpoint, Digest};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use self::report::take_report;
pub use self::upload::Upload;
use crate::db::{Conn, params};
use crate::findings::{Kind, NewFinding};

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Chain {
    #[serde(skip_serializing)]
    id: i64,
    pub account: String,
    #[schema(value_type = String)]
    pub chain: ChainId,
    pub head_seq: u64,
    #[schema(value_type = String)]
    pub head_hash: Digest,
    #[serde(skip_serializing)]
    highest_seq: u64,
    #[serde(skip_serializing)]
    without_content_from: Option<u64>,
    #[serde(skip_serializing)]
    without_content_to: Option<u64>,
}

/// Something wrong with a chain.
struct Break<'a> {
    kind: Kind,
    subject: String,
    what: String,
    /// See [`NewFinding::is_event`].
    is_event: bool,
    /// The record that it is about, if the server holds that.
    seq: Option<u64>,
    edited_line: Option<&'a str>,
}

impl Break<'_> {
    fn condition(kind: Kind, subject: impl ToString, what: String) -> Self {
        Self { kind, subject: subject.to_string(), what, is_event: false, seq: None, edited_line: None }
    }

    fn event(kind: Kind, seq: u64, subject: impl ToString, what: String) -> Self {
        Self { is_event: true, seq: Some(seq), ..Self::condition(kind, subject, what) }
    }
}

#[derive(Deserialize)]
struct Owner {
    host_id: i64,
    account: String,
    is_in_group: bool,
}

const BACKUP_ADVICE: &str = "; if a backup was restored there, acknowledge this: the uploaded records are kept here";
const SELECT: &str = "SELECT id, account, chain, head_seq, head_hash, highest_seq, without_content_from,
    without_content_to FROM chains";

impl Chain {
    pub fn head(&self) -> Checkpoint {
        Checkpoint { chain: self.chain, seq: self.head_seq, hash: self.head_hash }
    }

    fn move_head(&mut self, to: &Checkpoint) {
        (self.head_seq, self.head_hash, self.highest_seq) = (to.seq, to.hash, self.highest_seq.max(to.seq));
    }

    fn note_without_content(&mut self, seq: u64) {
        self.without_content_from = Some(self.without_content_from.map_or(seq, |from| from.min(seq)));
        self.without_content_to = self.without_content_to.max(Some(seq));
    }

    fn save(&self, conn: &mut Conn) -> Result<()> {
        let sql = "UPDATE chains SET head_seq = $2, head_hash = $3, highest_seq = $4, without_content_from = $5,
            without_content_to = $6 WHERE id = $1";
        let (head, highest) = (self.head_seq.cast_signed(), self.highest_seq.cast_signed());
        let [from, to] = [self.without_content_from, self.without_content_to].map(|seq| seq.map(u64::cast_signed));
        conn.execute(sql, &params![self.id, head, self.head_hash.to_string(), highest, from, to]).map(drop)
    }

    /// The first version of the first record held from `from` to `to`.
    fn first_held(&self, conn: &mut Conn, from: u64, to: u64) -> Result<Option<i64>> {
        let sql = "SELECT id FROM records WHERE chain_id = $1 AND seq >= $2 AND seq <= $3 ORDER BY seq, id LIMIT 1";
        conn.first(sql, &params![self.id, from.cast_signed(), to.cast_signed()])
    }

    fn subject(&self, within: &str) -> String {
        format!("{} {within}", self.id)
    }

    fn raise(&self, conn: &mut Conn, host_id: i64, found: &Break) -> Result<()> {
        let Break { kind, is_event, edited_line, .. } = *found;
        let (subject, detail) =
            (self.subject(&found.subject), format!("{}'s chain {}: {}", self.account, self.chain, found.what));
        let record_id = found.seq.map(|seq| self.first_held(conn, seq, seq)).transpose()?.flatten();
        NewFinding { is_event, record_id, edited_line, ..NewFinding::new(host_id, kind, &subject, &detail) }.raise(conn)
    }
}

fn find(conn: &mut Conn, host_id: i64, account: &str, chain: ChainId) -> Result<Option<Chain>> {
    let sql = format!("{SELECT} WHERE host_id = $1 AND account = $2 AND chain = $3");
    conn.first(&sql, &params![host_id, account, chain.to_string()])
}

fn find_or_begin(conn: &mut Conn, host_id: i64, account: &str, chain: ChainId) -> Result<Chain> {
    if let Some(found) = find(conn, host_id, account, chain)? {
        return Ok(found);
    }
    let elsewhere =
        "SELECT host_id, account, h.host_group = (SELECT host_group FROM hosts WHERE id = $2) AS is_in_group
        FROM chains c JOIN hosts h ON h.id = host_id WHERE chain = $1 ORDER BY c.id LIMIT 1";
    let elsewhere: Option<Owner> = conn.first(elsewhere, &params![chain.to_string(), host_id])?;
    let sql = "INSERT INTO chains (host_id, account, chain, head_hash) VALUES ($1, $2, $3, $4) RETURNING *";
    let start = Checkpoint::start(chain).hash.to_string();
    let begun: Chain = conn.one(sql, &params![host_id, account, chain.to_string(), start])?;
    if let Some(Owner { host_id: other_host, account: owner, is_in_group }) = elsewhere {
        // A viewer who sees only this host's group reads the finding too.
        let whose = if is_in_group { format!("as {owner}'s ") } else { String::new() };
        let what = format!("first uploaded {whose}on host {other_host}");
        begun.raise(conn, host_id, &Break::condition(Kind::Fork, "copied", what))?;
    }
    Ok(begun)
}

pub fn chains(conn: &mut Conn, host_id: i64) -> Result<Vec<Chain>> {
    conn.all(&format!("{SELECT} WHERE host_id = $1 ORDER BY id DESC LIMIT 10000"), &params![host_id])
}

/// Where each of a host's uploads is to go on from, and which content the server lacks.
pub fn progress(conn: &mut Conn, host_id: i64) -> Result<(Vec<AccountHead>, Vec<WithoutContent>)> {
    let chains = chains(conn, host_id)?;
    let without_content = |chain: &Chain| {
        let (from, to) = chain.without_content_from.zip(chain.without_content_to)?;
        Some(WithoutContent { account: chain.account.clone(), chain: chain.chain, from, to })
    };
    let head = |chain: &Chain| AccountHead { head: chain.head(), account: chain.account.clone() };
    Ok((chains.iter().map(head).collect(), chains.iter().filter_map(without_content).collect()))
}
