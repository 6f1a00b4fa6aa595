//! The head of each chain as it is held here, against which all that a host sends is checked.

mod upload;

use std::collections::HashMap;

use anyhow::Result;
use hookgate_fleet::wire::{AccountHead, Report};
use hookgate_ledger::{ChainId, Checkpoint, Digest};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use self::upload::Upload;
use crate::db::{Conn, clip_cell, params};
use crate::findings::{self, Kind};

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
}

#[derive(Deserialize)]
struct Owner {
    host_id: i64,
    account: String,
}

const BACKUP_ADVICE: &str = "; if a backup was restored there, acknowledge this: the uploaded records are kept here";
const SELECT: &str = "SELECT id, account, chain, head_seq, head_hash, highest_seq FROM chains";

impl Chain {
    pub fn head(&self) -> Checkpoint {
        Checkpoint { chain: self.chain, seq: self.head_seq, hash: self.head_hash }
    }

    fn move_head(&mut self, to: &Checkpoint) {
        (self.head_seq, self.head_hash, self.highest_seq) = (to.seq, to.hash, self.highest_seq.max(to.seq));
    }

    fn save(&self, conn: &mut Conn) -> Result<()> {
        let sql = "UPDATE chains SET head_seq = $2, head_hash = $3, highest_seq = $4 WHERE id = $1";
        let (head, highest) = (self.head_seq.cast_signed(), self.highest_seq.cast_signed());
        conn.execute(sql, &params![self.id, head, self.head_hash.to_string(), highest]).map(drop)
    }

    fn raise(&self, conn: &mut Conn, host_id: i64, kind: Kind, subject: &str, what: &str) -> Result<()> {
        let detail = format!("{}'s chain {}: {what}", self.account, self.chain);
        findings::raise(conn, host_id, kind, &format!("{} {subject}", self.id), &detail)
    }
}

fn find_or_begin(conn: &mut Conn, host_id: i64, account: &str, chain: ChainId) -> Result<Chain> {
    let sql = format!("{SELECT} WHERE host_id = $1 AND account = $2 AND chain = $3");
    if let Some(found) = conn.first(&sql, &params![host_id, account, chain.to_string()])? {
        return Ok(found);
    }
    let elsewhere = "SELECT host_id, account FROM chains WHERE chain = $1 ORDER BY id LIMIT 1";
    let elsewhere: Option<Owner> = conn.first(elsewhere, &params![chain.to_string()])?;
    let Checkpoint { seq, hash, .. } = Checkpoint::start(chain);
    let sql = "INSERT INTO chains (host_id, account, chain, head_hash) VALUES ($1, $2, $3, $4) RETURNING id";
    let id = conn.number(sql, &params![host_id, account, chain.to_string(), hash.to_string()])?;
    let begun = Chain { id, account: account.to_owned(), chain, head_seq: seq, head_hash: hash, highest_seq: seq };
    if let Some(Owner { host_id: other_host, account: owner }) = elsewhere {
        begun.raise(
            conn,
            host_id,
            Kind::Fork,
            "copied",
            &format!("first uploaded as {owner}'s on host {other_host}"),
        )?;
    }
    Ok(begun)
}

pub fn chains(conn: &mut Conn, host_id: i64) -> Result<Vec<Chain>> {
    conn.all(&format!("{SELECT} WHERE host_id = $1 ORDER BY id DESC LIMIT 10000"), &params![host_id])
}

pub fn heads(conn: &mut Conn, host_id: i64) -> Result<Vec<AccountHead>> {
    Ok(chains(conn, host_id)?
        .into_iter()
        .map(|chain| AccountHead { head: chain.head(), account: chain.account })
        .collect())
}

/// Finds what no upload shows: a ledger that was cut short, or that is gone.
pub fn compare_heads(conn: &mut Conn, host_id: i64, report: &Report) -> Result<()> {
    let on_host: HashMap<_, _> =
        report.heads.iter().map(|own| ((clip_cell(&own.account), own.head.chain), own.head)).collect();
    for mut chain in chains(conn, host_id)? {
        let held = chain.head_seq;
        match on_host.get(&(chain.account.as_str(), chain.chain)).copied() {
            None if report.unread.iter().any(|unread| clip_cell(&unread.account) == chain.account) => {}
            None => {
                chain.raise(conn, host_id, Kind::Gap, "gone", &format!("gone from the host after record {held}"))?
            }
            Some(own) if own.seq <= held && own != chain.head() => {
                let what = format!(
                    "record {held}, which was uploaded, is no longer on the host; it ends at {}{BACKUP_ADVICE}",
                    own.seq
                );
                chain.raise(conn, host_id, Kind::Rewrite, &format!("cut {held}"), &what)?;
                chain.move_head(&own);
                chain.save(conn)?;
            }
            Some(own) if own.seq > held => {
                let what = format!("records {} to {} were written, and are gone from the host", held + 1, own.seq);
                chain.raise(conn, host_id, Kind::Gap, &own.seq.saturating_add(1).to_string(), &what)?;
            }
            // The ledger is back, as happens when its home folder was only unmounted.
            Some(_) => findings::clear(conn, host_id, Kind::Gap, &format!("{} gone", chain.id))?,
        }
    }
    Ok(())
}
