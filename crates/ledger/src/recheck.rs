//! Finding edits and removals among the records that a server already holds.
//!
//! The caller keeps a [`Recheck`] where the ledger's owner cannot write it. A segment is read again only when its
//! change time has moved, so the cost follows what was written and not the size of the ledger.

use std::collections::BTreeMap;

use hookgate_platform::change_stamp;
use memchr::memmem::Finder;
use serde::{Deserialize, Serialize};

use crate::error::{Doing, if_present};
use crate::layout::Segment;
use crate::{ChainId, Checkpoint, Digest, Error, Flaw, Ledger, Line, Lines, NoteKind};

/// How much damage is listed one by one, for a segment and for a ledger.
const MAX_LISTED: usize = 20;
/// A longer line is not quoted.
const MAX_QUOTED_BYTES: usize = 8 << 10;

/// One way in which a ledger differs from what was written.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Damage {
    /// A record does not match its own hashes. `digest` tells one edit from another, and `line` is its present text.
    Edited { seq: u64, in_content: bool, digest: Digest, line: Option<String> },
    /// These records are not where they belong, and no prune accounts for them. `after` is the hash of the record
    /// before them, if that is there.
    Missing { from: u64, to: u64, after: Option<Digest> },
    /// Record `seq` matches its hash but does not link to the one before it. `digest` stands for both sides.
    Unlinked { seq: u64, digest: Digest },
    /// What was too much to list, from record `seq` on. `digest` changes whenever any of it does.
    More { seq: u64, digest: Digest },
}

/// What each segment of a chain held when it was last read.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recheck {
    segments: BTreeMap<u64, Summary>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
struct Summary {
    stamp: u64,
    length: u64,
    /// The record before the first one, by the first one's account.
    start: Option<Link>,
    end: Option<Link>,
    /// The last record that a prune note in this segment accounts for.
    pruned_through: u64,
    damage: Vec<Damage>,
}

/// A place in the chain. An edited record has no hash here, since its own word counts for nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Link {
    seq: u64,
    hash: Option<Digest>,
}

impl Damage {
    /// The first record that it concerns.
    pub fn seq(&self) -> u64 {
        match *self {
            Self::Edited { seq, .. } | Self::Unlinked { seq, .. } | Self::More { seq, .. } => seq,
            Self::Missing { from, .. } => from,
        }
    }

    /// Whether the chain is cut here, so that records before it could have been given new hashes unseen.
    pub fn breaks_the_chain(&self) -> bool {
        matches!(self, Self::Unlinked { .. } | Self::More { .. } | Self::Missing { after: Some(_), .. })
    }

    /// Says what is wrong with `line`, if anything. Its content is quoted only `with_content`.
    pub fn of_line(line: &Line, with_content: bool) -> Option<Self> {
        let in_content = line.check().err()? == Flaw::ContentEdited;
        let (whole, envelope) = (line.as_str(), line.without_content());
        // An upload may carry an edited envelope with or without its content, and both are the same edit.
        let digest = Digest::of(if in_content { whole.as_bytes() } else { envelope.as_bytes() });
        let quotes = [with_content.then_some(whole), (!in_content).then_some(envelope.as_ref())];
        let quote = quotes.into_iter().flatten().find(|text| text.len() <= MAX_QUOTED_BYTES);
        Some(Self::Edited { seq: line.seq, in_content, digest, line: quote.map(str::to_owned) })
    }

    /// For a quote that was made while content was uploaded, if it no longer is.
    pub fn withhold_content(&mut self) {
        if let Self::Edited { in_content, line, .. } = self {
            let envelope = |text: String| Some(Line::parse(text.as_bytes()).ok()?.without_content().into_owned());
            *line = line.take().filter(|_| !*in_content).and_then(envelope);
        }
    }

    /// What lies between a record and one that claims to follow `claimed`.
    fn between(last: Link, claimed: Link) -> Option<Self> {
        if claimed.seq > last.seq {
            return Some(Self::Missing { from: last.seq + 1, to: claimed.seq, after: last.hash });
        }
        let (before, after) = last.hash.zip(claimed.hash)?;
        let digest = Digest::of(&[before.0, after.0].concat());
        (claimed != last).then_some(Self::Unlinked { seq: claimed.seq.saturating_add(1), digest })
    }

    /// Adds this to `list`, or to its last item if the list is full.
    fn add_to(self, list: &mut Vec<Self>) -> Result<(), Error> {
        let Some(last) = list.get_mut(MAX_LISTED - 1) else {
            list.push(self);
            return Ok(());
        };
        let digest = Digest::of(&serde_json::to_vec(&[&*last, &self])?);
        *last = Self::More { seq: last.seq().min(self.seq()), digest };
        Ok(())
    }
}

impl Summary {
    fn read(segment: &Segment, stamp: u64, chain: ChainId, with_content: bool) -> Result<Self, Error> {
        let note = Finder::new(",\"note\":{");
        let mut summary = Self { stamp, length: segment.length, ..Self::default() };
        let mut lines = Lines::of(vec![segment.clone()], None);
        while let Some(bytes) = lines.next_line()? {
            // Where any other line was a record of this chain, that record is now missing.
            let Some(line) = Line::parse(bytes).ok().filter(|line| line.chain == chain) else { continue };
            let edit = Damage::of_line(&line, with_content);
            let (claimed, own) = if matches!(edit, Some(Damage::Edited { in_content: false, .. })) {
                let before = summary.end.map_or(segment.first.saturating_sub(1), |end| end.seq);
                (Link { seq: before, hash: Some(line.prev) }, Link { seq: before.saturating_add(1), hash: None })
            } else {
                if note.find(line.envelope().as_bytes()).is_some() {
                    summary.pruned_through = summary.pruned_through.max(pruned_by(&line).unwrap_or(0));
                }
                (line.previous().into(), line.checkpoint().into())
            };
            summary.start.get_or_insert(claimed);
            let gap = summary.end.replace(own).and_then(|last| Damage::between(last, claimed));
            gap.into_iter().chain(edit).try_for_each(|damage| damage.add_to(&mut summary.damage))?;
        }
        Ok(summary)
    }
}

fn pruned_by(line: &Line) -> Option<u64> {
    let note = line.record().ok()?.entry.note.filter(|note| note.kind == NoteKind::Prune)?;
    Some(note.through?.seq)
}

impl From<Checkpoint> for Link {
    fn from(Checkpoint { seq, hash, .. }: Checkpoint) -> Self {
        Self { seq, hash: Some(hash) }
    }
}

impl Recheck {
    /// The damage to the records up to number `through`.
    pub fn damage(&self, through: u64) -> Result<Vec<Damage>, Error> {
        let (mut found, mut last) = (Vec::new(), Link { seq: 0, hash: None });
        for summary in self.segments.values() {
            found.extend(summary.start.and_then(|start| Damage::between(last, start)));
            found.extend(summary.damage.iter().cloned());
            last = summary.end.unwrap_or(last);
        }
        found.extend(Damage::between(last, Link { seq: through, hash: None }));

        let pruned = self.segments.values().map(|summary| summary.pruned_through).max().unwrap_or(0);
        let mut listed = Vec::new();
        for mut damage in found {
            if let Damage::Missing { from, to, .. } = &mut damage {
                (*from, *to) = ((*from).max(pruned.saturating_add(1)), (*to).min(through));
                if from > to {
                    continue;
                }
            }
            if damage.seq() <= through {
                damage.add_to(&mut listed)?;
            }
        }
        Ok(listed)
    }
}

impl Ledger {
    /// Brings `earlier` up to date with the segments of `chain` that have changed since.
    pub fn recheck(&self, chain: ChainId, earlier: &Recheck, with_content: bool) -> Result<Recheck, Error> {
        let mut known = earlier.segments.clone();
        loop {
            let (segments, mut summaries) = (self.lines()?.into_segments(), BTreeMap::new());
            for segment in &segments {
                let Some(file) = if_present(segment.path.metadata()).doing("read", &segment.path)? else { continue };
                let stamp = change_stamp(&file);
                let same =
                    known.remove(&segment.first).filter(|old| (old.stamp, old.length) == (stamp, segment.length));
                let summary = same.map_or_else(|| Summary::read(segment, stamp, chain, with_content), Ok)?;
                summaries.insert(segment.first, summary);
            }
            // Retention may have removed a segment meanwhile, and then its note has yet to be read.
            if segments.iter().all(|segment| segment.path.exists()) {
                return Ok(Recheck { segments: summaries });
            }
            known = summaries;
        }
    }
}
