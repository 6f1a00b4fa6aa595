//! Takes in ledger lines.
//!
//! A broken chain raises a finding but is still taken in. Otherwise one edit would end a user's audit trail.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};

use anyhow::Result;
use hookgate_fleet::wire::Receipt;
use hookgate_ledger::{ChainId, Checkpoint, Damage, Digest, Flaw, Line, Record, RecordId};
use serde::Deserialize;

use super::report::of_damage;
use super::{BACKUP_ADVICE, Break, Chain, find_or_begin};
use crate::alerts::{self, Alert};
use crate::clock::Timeline;
use crate::db::{Conn, Hold, Lock, clip_cell, optional_cell, params};
use crate::decisions;
use crate::failure::Failure;
use crate::findings::Kind;
use crate::health::activity;
use crate::moment::Moment;
use crate::sessions::Activity;
use crate::tallies::{self, Tallies};
use crate::{hosts, json_limit, reconcile};

/// Lines of one chain, checked against their own hashes. That needs no database, so it is done before the transaction.
pub struct Upload<'a> {
    lines: Vec<Checked<'a>>,
    unreadable: u64,
}

struct Checked<'a> {
    place: Checkpoint,
    prev: Digest,
    damage: Option<Damage>,
    /// What can be trusted of the line: nothing if its envelope was edited, the envelope if only its content was.
    kept: Option<(Record, Cow<'a, str>)>,
    has_content: bool,
}

/// A record that the server holds.
#[derive(Clone, Copy)]
struct Held {
    /// The id of its first version. None for a line of this same upload.
    first: Option<i64>,
    id: RecordId,
    hash: Digest,
    prev: Digest,
}

/// A record to store.
struct New<'a> {
    record: &'a Record,
    line: &'a str,
    has_content: bool,
    rewrites: Option<i64>,
}

/// The first of each kind of break in one upload; the rest follow from it.
#[derive(Default)]
struct Breaks(Vec<Break<'static>>);

impl Breaks {
    fn note(&mut self, kind: Kind, place: &Checkpoint, what: impl FnOnce() -> String) {
        if !self.0.iter().any(|noted| noted.kind == kind) {
            let Checkpoint { seq, hash, .. } = *place;
            // A report names a gap by the record after it, too.
            let subject = if kind == Kind::Gap { seq.to_string() } else { format!("{seq} {hash}") };
            let found = Break::event(kind, seq, subject, what());
            self.0.push(Break { seq: found.seq.filter(|_| kind == Kind::Rewrite), ..found });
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

    pub(super) fn chain(&self) -> Result<ChainId, Failure> {
        let first = self.lines.first().ok_or_else(|| Failure::bad_request("the upload holds no ledger record"))?;
        Ok(first.place.chain)
    }

    pub(super) fn sound_lines_with_content(&self) -> impl Iterator<Item = &str> {
        let with_content = self.lines.iter().filter(|line| line.has_content);
        with_content.filter_map(|line| line.kept.as_ref().map(|(_, text)| text.as_ref()))
    }

    /// Stores what is new. Sending the same lines again changes nothing.
    pub fn store(&self, conn: &mut Conn, host_id: i64, account: &str) -> Result<Receipt, Failure> {
        // An approval's use goes into the admin ledger, whose lock every act takes before a host's row.
        if self.lines.iter().filter_map(|line| line.kept.as_ref()).any(|(record, _)| record.entry.approval.is_some()) {
            conn.lock(Lock::Administration, Hold::Exclusive)?;
        }
        hosts::heard_from(conn, host_id)?;
        let mut chain = find_or_begin(conn, host_id, clip_cell(account), self.chain()?)?;
        let mut held = self.already_held(conn, &chain)?;
        // A record that was put in before others pushes the last of them to numbers that are new.
        let first_by_id: HashMap<_, _> = held.values().flatten().filter_map(|old| Some((old.id, old.first?))).collect();
        let (mut receipt, mut breaks) = (Receipt { refused: self.unreadable, ..Receipt::default() }, Breaks::default());
        let (mut new, mut seconds) = (Vec::new(), Vec::new());
        for line in &self.lines {
            let (Checkpoint { seq, hash, .. }, expected) = (line.place, chain.head_seq + 1);
            let at_seq = held.entry(seq).or_default();
            if at_seq.iter().any(|old| old.hash == hash) {
                receipt.repeated += 1;
                if seq >= expected {
                    chain.move_head(&line.place);
                }
                continue;
            }
            let fills_gap = at_seq.is_empty() && seq < expected && is_linked_to(conn, &chain, &line.place)?;
            if fills_gap || (line.kept.is_none() && seq < expected) {
                // Either the next record is stored and names its hash, or this is an edit, which is raised below.
            } else if !at_seq.is_empty() {
                breaks.note(Kind::Rewrite, &line.place, || {
                    format!("record {seq} differs from the one uploaded before{BACKUP_ADVICE}")
                });
            } else if seq < expected {
                // A host goes back only if it no longer has the head, so this holds where retention has left no copy.
                let head = chain.head_seq;
                breaks.note(Kind::Rewrite, &line.place, || {
                    format!("the host went back to record {seq} after sending {head}")
                });
            } else if seq > expected {
                breaks.note(Kind::Gap, &line.place, || format!("records {expected} to {} never arrived", seq - 1));
            } else if line.prev != chain.head_hash {
                breaks
                    .note(Kind::Fork, &line.place, || format!("record {seq} does not follow from the head held here"));
            }
            if (line.kept.is_some() && !fills_gap) || seq >= expected {
                chain.move_head(&line.place);
            }
            match &line.kept {
                Some((record, text)) => {
                    let first = at_seq.first().and_then(|old| old.first);
                    let rewrites = first.or_else(|| first_by_id.get(&record.id).copied());
                    let is_second_of_upload = rewrites.is_none() && !at_seq.is_empty();
                    at_seq.push(Held { first: None, id: record.id, hash, prev: line.prev });
                    let next = New { record, line: text, has_content: line.has_content, rewrites };
                    if is_second_of_upload { seconds.push(next) } else { new.push(next) }
                }
                None => receipt.refused += 1,
            }
        }
        if self.unreadable > 0 {
            let what = format!("{} lines are not records", self.unreadable);
            breaks.0.push(Break::condition(Kind::Rewrite, chain.head_seq, what));
        }
        let mut tallies = Tallies::default();
        insert(conn, host_id, &mut chain, &new, &mut tallies)?;
        // Their first versions have ids only now.
        for second in &mut seconds {
            second.rewrites = chain.first_held(conn, second.record.seq, second.record.seq)?;
        }
        insert(conn, host_id, &mut chain, &seconds, &mut tallies)?;
        chain.save(conn)?;
        if let Some(damage) = self.lines.iter().find_map(|line| line.damage.as_ref()) {
            of_damage(conn, &chain, damage)?.map_or(Ok(()), |found| chain.raise(conn, host_id, &found))?;
        }
        breaks.0.iter().try_for_each(|found| chain.raise(conn, host_id, found))?;
        tallies.store(conn, host_id)?;
        Ok(Receipt { stored: (new.len() + seconds.len()) as u64, ..receipt })
    }

    /// The records held at the places that this upload covers; none, unless it is a retry or a rewrite.
    fn already_held(&self, conn: &mut Conn, chain: &Chain) -> Result<HashMap<u64, Vec<Held>>> {
        let mut held = HashMap::new();
        let places: BTreeSet<u64> = self.lines.iter().map(|line| line.place.seq).collect();
        for &seq in places.range(..=chain.highest_seq) {
            held.insert(seq, held_at(conn, chain, seq)?);
        }
        Ok(held)
    }
}

/// Each version of record `seq`, oldest first.
fn held_at(conn: &mut Conn, chain: &Chain, seq: u64) -> Result<Vec<Held>> {
    #[derive(Deserialize)]
    struct Row {
        first: i64,
        line: String,
    }
    let sql = "SELECT COALESCE(rewrites, id) AS first, line FROM records WHERE chain_id = $1 AND seq = $2 ORDER BY id";
    let held = |Row { first, line }| {
        let Line { id, hash, prev, .. } = Line::parse(line.as_bytes())?;
        Ok(Held { first: Some(first), id, hash, prev })
    };
    conn.all(sql, &params![chain.id, seq.cast_signed()])?.into_iter().map(held).collect()
}

/// Whether a record that is held names this one as the record before it.
fn is_linked_to(conn: &mut Conn, chain: &Chain, record: &Checkpoint) -> Result<bool> {
    Ok(held_at(conn, chain, record.seq + 1)?.iter().any(|next| next.prev == record.hash))
}

impl<'a> Checked<'a> {
    fn parse(bytes: &'a [u8]) -> Result<Self, Flaw> {
        let line = Line::parse(bytes)?;
        if !(1..i64::MAX.cast_unsigned()).contains(&line.seq) {
            return Err(Flaw::Malformed);
        }
        let damage = Damage::of_line(&line, true);
        let text = match damage {
            // Every page that showed this content would have to parse it.
            None if json_limit::is_exceeded(bytes) => Some(line.without_content()),
            None => Some(line.as_str().into()),
            Some(Damage::Edited { in_content: true, .. }) => Some(line.without_content()),
            Some(_) => None,
        };
        let text = text.filter(|text| !json_limit::is_exceeded(text.as_bytes()));
        let mut kept = text.map(|text| Record::parse(text.as_bytes()).map(|record| (record, text))).transpose()?;
        let has_content = kept.as_mut().is_some_and(|(record, _)| record.entry.content.take().is_some());
        Ok(Self { place: line.checkpoint(), prev: line.prev, damage, kept, has_content })
    }
}

fn insert<'a>(
    conn: &mut Conn,
    host_id: i64,
    chain: &mut Chain,
    new: &[New<'a>],
    tallies: &mut Tallies<'a>,
) -> Result<()> {
    let Some(first_seq) = new.iter().map(|new| new.record.seq).min() else { return Ok(()) };
    let (now, mut rows) = (Moment::now(), Vec::with_capacity(new.len()));
    for New { record, .. } in new.iter().filter(|new| !new.has_content && new.record.content_hash.is_some()) {
        chain.note_without_content(record.seq);
    }
    let (mut timeline, mut last_call) = (Timeline::of_records(conn, host_id, chain.id, first_seq.cast_signed())?, None);
    let (mut raised, mut sessions) = (Vec::new(), Activity::default());
    for &New { record: Record { seq, time, entry, .. }, line, has_content, rewrites } in new {
        let (time, verdict) = (timeline.place((*time).into()), entry.verdict.map(|verdict| verdict.name()));
        if rewrites.is_none() {
            last_call = last_call.max(activity::is_reported_call(entry).then_some(time));
            reconcile::note_if_replaced(conn, host_id, &chain.account, entry, time)?;
        }
        let decision = entry.verdict.filter(|_| !entry.repeats_a_decision());
        let counted = decision.filter(|_| rewrites.is_none() && !decisions::is_canary(entry));
        sessions.add_record(entry, time, counted);
        if let Some(verdict) = counted {
            tallies.add(tallies::Kind::Verdict, time, verdict.name(), 1);
            for rule in entry.rules.iter().filter(|_| verdict.objects()) {
                tallies.add(tallies::Kind::ObjectingRule, time, rule, 1);
            }
        }
        if rewrites.is_none() {
            tallies.add_for_metrics(entry, time);
            raised.extend(Alert::of_record(host_id, &chain.account, entry, time));
        }
        let [session, call, tool] =
            [&entry.session_id, &entry.tool_use_id, &entry.tool].map(|text| text.as_deref().and_then(optional_cell));
        let (seq, event, rules) = (seq.cast_signed(), clip_cell(&entry.event), format!(" {} ", entry.rules.join(" ")));
        let (account, enforced, agent) = (&chain.account, entry.enforced, entry.agent().and_then(optional_cell));
        #[rustfmt::skip]
        rows.push(params![
            host_id, chain.id, seq, time, now, account, session, call, event, tool, verdict, enforced, rules,
            decision.is_some(), has_content, i64::try_from(line.len())?, line, rewrites, agent
        ]);
    }
    conn.lock(Lock::Records, Hold::Shared)?;
    conn.insert(
        "records (host_id, chain_id, seq, time, received, account, session, tool_use_id, event, tool, verdict, enforced,
                  rules, decisive, has_content, bytes, line, rewrites, agent)",
        &rows,
        "",
    )?;
    sessions.store_for_records(conn, host_id, &chain.account, i64::try_from(rows.len())?)?;
    let client_version = new.iter().rev().find_map(|new| new.record.entry.client_version.as_deref());
    hosts::note_client_version(conn, host_id, client_version)?;
    last_call.map_or(Ok(()), |time| activity::note_tool_call(conn, host_id, time))?;
    timeline.report(conn, host_id, "records")?;
    reconcile::reconsider(conn, host_id, chain.id, first_seq.cast_signed())?;
    crate::requests::uses::note(conn, host_id, &chain.account, new.iter().map(|new| new.record))?;
    alerts::raise(conn, host_id, raised)
}
