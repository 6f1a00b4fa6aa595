//! What no upload shows: a ledger that was cut short or is gone, and edits among records that were uploaded before.

use std::collections::HashMap;

use anyhow::Result;
use hookgate_fleet::wire::{CheckedLedger, Report};
use hookgate_ledger::{Checkpoint, Damage, Flaw};

use super::{BACKUP_ADVICE, Break, Chain, chains};
use crate::db::{Conn, clip_cell, params};
use crate::findings::{self, Kind};

/// More than a host lists for one ledger.
const MAX_DAMAGE: usize = 100;
/// How the subject of each finding about damage begins.
const DAMAGE: &str = "damage";

pub fn take_report(conn: &mut Conn, host_id: i64, report: &Report) -> Result<()> {
    let heads: HashMap<_, _> =
        report.heads.iter().map(|own| ((clip_cell(&own.account), own.head.chain), own.head)).collect();
    let checked: HashMap<_, _> = report.checked.iter().map(|own| ((clip_cell(&own.account), own.chain), own)).collect();
    for mut chain in chains(conn, host_id)? {
        let key = (chain.account.as_str(), chain.chain);
        let (head, checked) = (heads.get(&key).copied(), checked.get(&key).copied());
        match head {
            Some(own) => compare_head(conn, host_id, &mut chain, own)?,
            None if report.unread.iter().any(|unread| clip_cell(&unread.account) == chain.account) => {}
            None => {
                let what = format!("gone from the host after record {}", chain.head_seq);
                chain.raise(conn, host_id, &Break::condition(Kind::Gap, "gone", what))?;
            }
        }
        if let Some(checked) = checked {
            take_check(conn, host_id, &mut chain, checked)?;
        }
    }
    Ok(())
}

fn compare_head(conn: &mut Conn, host_id: i64, chain: &mut Chain, own: Checkpoint) -> Result<()> {
    let held = chain.head_seq;
    if own == chain.head() {
        // The ledger is back, as happens when its home folder was only unmounted.
        return findings::clear(conn, host_id, Kind::Gap, &chain.subject("gone"));
    }
    if own.seq > held {
        let what = format!("records {} to {} were written, and are gone from the host", held + 1, own.seq);
        return chain.raise(conn, host_id, &Break::condition(Kind::Gap, own.seq.saturating_add(1), what));
    }
    let what =
        format!("record {held}, which was uploaded, is no longer on the host; it ends at {}{BACKUP_ADVICE}", own.seq);
    chain.raise(conn, host_id, &Break::event(Kind::Rewrite, held, format!("cut {held}"), what))?;
    chain.move_head(&own);
    chain.save(conn)
}

fn take_check(conn: &mut Conn, host_id: i64, chain: &mut Chain, checked: &CheckedLedger) -> Result<()> {
    let mut lasting = Vec::new();
    for damage in checked.damage.iter().take(MAX_DAMAGE) {
        if let Some(found) = of_damage(conn, chain, damage)? {
            chain.raise(conn, host_id, &found)?;
            lasting.push(chain.subject(&found.subject));
        }
    }
    findings::clear_seen(conn, host_id, Kind::Rewrite, &chain.subject(DAMAGE), &lasting)?;
    if checked.content_sent && chain.without_content_to.is_some() {
        (chain.without_content_from, chain.without_content_to) = (None, None);
        chain.save(conn)?;
    }
    Ok(())
}

/// An upload and a report word the same damage alike, so that it makes one finding.
pub(super) fn of_damage<'a>(conn: &mut Conn, chain: &Chain, damage: &'a Damage) -> Result<Option<Break<'a>>> {
    let found = |seq, which: String, what| Break {
        seq: Some(seq),
        ..Break::condition(Kind::Rewrite, format!("{DAMAGE} {which}"), what)
    };
    Ok(match *damage {
        Damage::Edited { seq, in_content, digest, ref line } => {
            let flaw = if in_content { Flaw::ContentEdited } else { Flaw::Edited };
            let edited_line = line.as_deref();
            Some(Break { edited_line, ..found(seq, digest.to_string(), format!("record {seq}: {flaw}")) })
        }
        // Records that never arrived were raised as a gap at the time.
        Damage::Missing { from, to, .. } => {
            let sql = "SELECT MIN(seq) FROM records WHERE chain_id = $1 AND seq >= $2 AND seq <= $3";
            let first: Option<u64> = conn.one(sql, &params![chain.id, from.cast_signed(), to.cast_signed()])?;
            let what = if from == to {
                format!("record {from}, which was uploaded, was removed or moved on the host{BACKUP_ADVICE}")
            } else {
                format!("records {from} to {to} were removed or moved on the host after an upload{BACKUP_ADVICE}")
            };
            first.map(|seq| found(seq, format!("{from} to {to}"), what))
        }
        // The host has sent the whole ledger again, and that upload raised what differs.
        Damage::Unlinked { .. } => None,
        Damage::More { seq, digest } => {
            let what = format!("from record {seq} on, more records were edited or removed than can be listed");
            Some(found(seq, digest.to_string(), what))
        }
    })
}
