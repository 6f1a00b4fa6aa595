//! Takes in ledger lines.
//!
//! A broken chain raises a finding but is still taken in. Otherwise one edit would end a user's audit trail.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};

use anyhow::Result;
use hookgate_fleet::wire::Receipt;
use hookgate_ledger::{Checkpoint, Digest, Flaw, Line, Record};

use super::{BACKUP_ADVICE, Chain, find_or_begin};
use crate::db::{Conn, Hold, Lock, clip_cell, optional_cell, params};
use crate::failure::Failure;
use crate::findings::Kind;
use crate::moment::Moment;
use crate::tallies::{self, Tallies};
use crate::{hosts, reconcile};

/// Lines of one chain, checked against their own hashes. That needs no database, so it is done before the transaction.
pub struct Upload<'a> {
    lines: Vec<Checked<'a>>,
    unreadable: u64,
}

struct Checked<'a> {
    place: Checkpoint,
    prev: Digest,
    flaw: Option<Flaw>,
    /// What can be trusted of the line: nothing if its envelope was edited, the envelope if only its content was.
    kept: Option<(Record, Cow<'a, str>)>,
    has_content: bool,
}

/// The first of each kind of break in one upload; the rest follow from it.
#[derive(Default)]
struct Breaks(Vec<(Kind, u64, String)>);

impl Breaks {
    fn note(&mut self, kind: Kind, seq: u64, what: impl FnOnce() -> String) {
        if !self.0.iter().any(|(noted, ..)| *noted == kind) {
            self.0.push((kind, seq, what()));
        }
    }
}

impl<'a> Upload<'a> {
    pub fn parse(body: &'a [u8]) -> Result<Self, Failure> {
        let mut upload = Self { lines: Vec::new(), unreadable: 0 };
        let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
        for bytes in body.split(|&byte| byte == b'\n').filter(|line| !line.trim_ascii().is_empty()) {
            let chain = upload.lines.first().map(|first| first.place.chain);
            match Checked::parse(bytes) {
                Ok(line) if chain.is_none_or(|chain| chain == line.place.chain) => upload.lines.push(line),
                Ok(_) => return Err(Failure::bad_request("an upload holds records of one chain only")),
                Err(Flaw::Version(version)) => {
                    return Err(Failure::bad_request(format!("ledger format {version} needs a newer hookgate-server")));
                }
                Err(_) => upload.unreadable += 1,
            }
        }
        Ok(upload)
    }

    /// Stores what is new. Sending the same lines again changes nothing.
    pub fn store(&self, conn: &mut Conn, host_id: i64, account: &str) -> Result<Receipt, Failure> {
        hosts::heard_from(conn, host_id)?;
        let first = self.lines.first().ok_or_else(|| Failure::bad_request("the upload holds no ledger record"))?;
        let mut chain = find_or_begin(conn, host_id, clip_cell(account), first.place.chain)?;
        let mut held = self.already_held(conn, &chain)?;
        let (mut receipt, mut breaks) = (Receipt { refused: self.unreadable, ..Receipt::default() }, Breaks::default());
        let mut new = Vec::new();
        for line in &self.lines {
            let (Checkpoint { seq, hash, .. }, expected) = (line.place, chain.head_seq + 1);
            let at_seq = held.entry(seq).or_default();
            if let Some(flaw) = &line.flaw {
                breaks.note(Kind::Rewrite, seq, || format!("record {seq}: {flaw}"));
            }
            if at_seq.contains(&hash) {
                receipt.repeated += 1;
                if seq >= expected {
                    chain.move_head(&line.place);
                }
                continue;
            }
            let fills_gap = at_seq.is_empty() && seq < expected && is_linked_to(conn, &chain, &line.place)?;
            if fills_gap {
                // The next record is stored and names its hash, so nothing was rewritten and the head stays.
            } else if !at_seq.is_empty() {
                breaks.note(Kind::Rewrite, seq, || {
                    format!("record {seq} differs from the one uploaded before{BACKUP_ADVICE}")
                });
            } else if seq < expected {
                // A host goes back only if it no longer has the head, so this holds where retention has left no copy.
                let head = chain.head_seq;
                breaks.note(Kind::Rewrite, seq, || format!("the host went back to record {seq} after sending {head}"));
            } else if seq > expected {
                breaks.note(Kind::Gap, seq, || format!("records {expected} to {} never arrived", seq - 1));
            } else if line.prev != chain.head_hash {
                breaks.note(Kind::Fork, seq, || format!("record {seq} does not follow from the head held here"));
            }
            if (line.kept.is_some() && !fills_gap) || seq >= expected {
                chain.move_head(&line.place);
            }
            match &line.kept {
                Some((record, text)) => {
                    at_seq.push(hash);
                    new.push((record, text.as_ref(), line.has_content));
                }
                None => receipt.refused += 1,
            }
        }
        if self.unreadable > 0 {
            breaks.note(Kind::Rewrite, chain.head_seq, || format!("{} lines are not records", self.unreadable));
        }
        for (kind, seq, what) in breaks.0 {
            chain.raise(conn, host_id, kind, &seq.to_string(), &what)?;
        }
        chain.save(conn)?;
        insert(conn, host_id, &chain, &new)?;
        Ok(Receipt { stored: new.len() as u64, ..receipt })
    }

    /// The hashes held at the places that this upload covers; none, unless it is a retry or a rewrite.
    fn already_held(&self, conn: &mut Conn, chain: &Chain) -> Result<HashMap<u64, Vec<Digest>>> {
        let mut held = HashMap::new();
        let places: BTreeSet<u64> = self.lines.iter().map(|line| line.place.seq).collect();
        for &seq in places.range(..=chain.highest_seq) {
            held.insert(seq, held_at(conn, chain, seq, |line| line.hash)?);
        }
        Ok(held)
    }
}

/// One hash from each version of record `seq` that is held.
fn held_at(conn: &mut Conn, chain: &Chain, seq: u64, field: fn(Line) -> Digest) -> Result<Vec<Digest>> {
    let sql = "SELECT line FROM records WHERE chain_id = $1 AND seq = $2";
    let lines: Vec<String> = conn.all(sql, &params![chain.id, seq.cast_signed()])?;
    Ok(lines.iter().filter_map(|line| Line::parse(line.as_bytes()).ok().map(field)).collect())
}

/// Whether a record that is held names this one as the record before it.
fn is_linked_to(conn: &mut Conn, chain: &Chain, record: &Checkpoint) -> Result<bool> {
    Ok(held_at(conn, chain, record.seq + 1, |line| line.prev)?.contains(&record.hash))
}

impl<'a> Checked<'a> {
    fn parse(bytes: &'a [u8]) -> Result<Self, Flaw> {
        let line = Line::parse(bytes)?;
        if !(1..i64::MAX.cast_unsigned()).contains(&line.seq) {
            return Err(Flaw::Malformed);
        }
        let flaw = line.check().err();
        let text = match flaw {
            None => Some(line.as_str().into()),
            Some(Flaw::ContentEdited) => Some(line.without_content()),
            Some(_) => None,
        };
        let mut kept = text.map(|text| Record::parse(text.as_bytes()).map(|record| (record, text))).transpose()?;
        let has_content = kept.as_mut().is_some_and(|(record, _)| record.entry.content.take().is_some());
        Ok(Self { place: line.checkpoint(), prev: line.prev, flaw, kept, has_content })
    }
}

fn insert(conn: &mut Conn, host_id: i64, chain: &Chain, new: &[(&Record, &str, bool)]) -> Result<()> {
    let Some(first_seq) = new.iter().map(|(record, ..)| record.seq).min() else { return Ok(()) };
    let (now, mut tallies, mut rows) = (Moment::now(), Tallies::default(), Vec::with_capacity(new.len()));
    for &(Record { seq, time, entry, .. }, line, has_content) in new {
        let (time, verdict) = (Moment::from(*time), entry.verdict.map(|verdict| verdict.name()));
        let decision = entry.verdict.filter(|_| !entry.repeats_a_decision());
        if let Some(verdict) = decision {
            tallies.add(tallies::Kind::Verdict, time, verdict.name(), 1);
            for rule in entry.rules.iter().filter(|_| verdict.objects()) {
                tallies.add(tallies::Kind::ObjectingRule, time, rule, 1);
            }
        }
        let [session, call, tool] =
            [&entry.session_id, &entry.tool_use_id, &entry.tool].map(|text| text.as_deref().and_then(optional_cell));
        let (seq, event, rules) = (seq.cast_signed(), clip_cell(&entry.event), format!(" {} ", entry.rules.join(" ")));
        let (account, enforced) = (&chain.account, entry.enforced);
        #[rustfmt::skip]
        rows.push(params![
            host_id, chain.id, seq, time, now, account, session, call, event, tool, verdict, enforced, rules,
            decision.is_some(), has_content, i64::try_from(line.len())?, line
        ]);
    }
    conn.lock(Lock::Records, Hold::Shared)?;
    conn.insert(
        "records (host_id, chain_id, seq, time, received, account, session, tool_use_id, event, tool, verdict, enforced,
                  rules, decisive, has_content, bytes, line)",
        &rows,
        "",
    )?;
    let client_version = new.iter().rev().find_map(|(record, ..)| record.entry.client_version.as_deref());
    hosts::note_client_version(conn, host_id, client_version)?;
    reconcile::reconsider(conn, host_id, chain.id, first_seq.cast_signed())?;
    tallies.store(conn)
}
