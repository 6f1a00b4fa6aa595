//! Checking a whole ledger: every hash, every link, how it begins and how it ends.

use jiff::Timestamp;
use memchr::memmem::Finder;
use serde::Serialize;

use crate::{Checkpoint, Error, Flaw, Ledger, Line, NoteKind, Place, RecordId};

const LISTED_PROBLEMS: usize = 20;
const LINES_PER_PROGRESS: u64 = 4096;

/// What verifying found.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Verification {
    /// No problem was found. A ledger with no records has a problem.
    pub intact: bool,
    pub records: u64,
    /// Records before the first one, which a recorded prune removed.
    pub pruned: u64,
    /// When the oldest record present was written.
    pub oldest: Option<Timestamp>,
    /// Records whose content is not there to check.
    pub without_content: u64,
    pub recoveries: u64,
    /// The length of a half-written last line, which the next append will mend.
    pub torn_bytes: u64,
    /// The last record, if the ledger is intact.
    pub checkpoint: Option<Checkpoint>,
    pub problem_count: u64,
    /// The first few, in the order of the chain.
    pub problems: Vec<Problem>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Problem {
    /// The number of the record that is bad or missing.
    pub seq: Option<u64>,
    /// The id on the line where it showed.
    pub id: Option<RecordId>,
    pub place: Option<Place>,
    pub message: String,
}

/// A point that the chain is said to pass through, and who says so.
struct Witness {
    name: &'static str,
    claim: Checkpoint,
    seen: Option<Checkpoint>,
}

#[derive(Default)]
struct Walk {
    report: Verification,
    /// The point before the first record, by that record's account.
    start: Option<(Checkpoint, Place)>,
    last: Option<Checkpoint>,
    /// Whether the line before was bad, so that nothing can be asked of the link to it.
    after_bad_line: bool,
    pruned_through: Option<Checkpoint>,
    witnesses: Vec<Witness>,
}

impl Ledger {
    /// Verifies the ledger, and that it passes through `checkpoint`. `progress` is told the bytes read and the total.
    pub fn verify(
        &self,
        checkpoint: Option<Checkpoint>,
        mut progress: impl FnMut(u64, u64),
    ) -> Result<Verification, Error> {
        let oldest_segment = || Ok::<_, Error>(self.segments()?.first().map(|segment| segment.first));
        loop {
            let before = oldest_segment()?;
            let report = self.verify_once(checkpoint, &mut progress)?;
            // Retention may have removed a segment from under the walk.
            if report.intact || oldest_segment()? == before {
                return Ok(report);
            }
        }
    }

    fn verify_once(
        &self,
        checkpoint: Option<Checkpoint>,
        progress: &mut dyn FnMut(u64, u64),
    ) -> Result<Verification, Error> {
        let mut lines = self.lines()?;
        let head = lines.head();
        let claims = [("the head file", head), ("the checkpoint", checkpoint)].into_iter();
        let witnesses = claims.filter_map(|(name, claim)| Some(Witness { name, claim: claim?, seen: None })).collect();
        let mut walk = Walk { witnesses, ..Walk::default() };
        let note = Finder::new(",\"note\":{");
        while lines.advance()? {
            walk.step(lines.current(), lines.place(), &note);
            if walk.report.records % LINES_PER_PROGRESS == 1 {
                progress(lines.bytes_read(), lines.total_bytes());
            }
        }
        walk.report.torn_bytes = lines.torn;
        if walk.report.records == 0 {
            let message = match head {
                Some(head) if head.seq > 0 => format!("all {} records are gone: only the head file is left", head.seq),
                _ => Error::Absent(self.state_dir().into()).to_string(),
            };
            walk.add(Problem { message, ..Problem::default() });
        } else if head.is_none() {
            let message = "the head file is missing or damaged, so records may have been cut from the end".into();
            walk.add(Problem { message, ..Problem::default() });
        }
        Ok(walk.finish())
    }
}

impl Walk {
    fn step(&mut self, bytes: &[u8], place: &Place, note: &Finder) {
        self.report.records += 1;
        let named_by_segment = || place.file.file_stem()?.to_str()?.parse().ok();
        let expected = self.last.map(|last| last.seq.saturating_add(1)).or_else(named_by_segment);
        let problem = |seq, id, flaw: Flaw| Problem { seq, id, place: Some(place.clone()), message: flaw.to_string() };
        let line = match Line::parse(bytes) {
            Ok(line) => line,
            Err(flaw) => return self.skip_bad_line(problem(expected, None, flaw)),
        };
        match line.check() {
            Err(Flaw::Edited) => {
                return self.skip_bad_line(problem(expected, Some(line.id), Flaw::Edited));
            }
            Err(flaw) => self.add(problem(Some(line.seq), Some(line.id), flaw)),
            Ok(()) => {}
        }
        let before = Checkpoint { chain: line.chain, seq: line.seq.saturating_sub(1), hash: line.prev };
        if self.report.records == 1 {
            self.start = Some((before, place.clone()));
            self.witness(before);
        }
        if self.last.is_none() {
            self.report.oldest = line.time();
        }
        if let Some(last) = self.last.filter(|_| !self.after_bad_line)
            && let Err(flaw) = line.follows(&last)
        {
            self.add(problem(expected, Some(line.id), flaw));
        }
        (self.last, self.after_bad_line) = (Some(line.checkpoint()), false);
        self.witness(line.checkpoint());
        self.report.without_content += u64::from(line.is_detached());
        if note.find(line.envelope().as_bytes()).is_some() {
            self.read_note(&line);
        }
    }

    fn skip_bad_line(&mut self, problem: Problem) {
        self.add(problem);
        self.after_bad_line = true;
        if let Some(last) = &mut self.last {
            last.seq = last.seq.saturating_add(1);
        }
    }

    fn witness(&mut self, point: Checkpoint) {
        for witness in self.witnesses.iter_mut().filter(|witness| witness.claim.seq == point.seq) {
            witness.seen = Some(point);
        }
    }

    fn read_note(&mut self, line: &Line) {
        let Some(note) = line.record().ok().and_then(|record| record.entry.note) else { return };
        match note.kind {
            NoteKind::Recovery => self.report.recoveries += 1,
            NoteKind::Prune => {
                self.pruned_through = [self.pruned_through, note.through].into_iter().flatten().max_by_key(|at| at.seq);
            }
            _ => {}
        }
    }

    fn add(&mut self, problem: Problem) {
        self.report.problem_count += 1;
        if self.report.problems.len() < LISTED_PROBLEMS {
            self.report.problems.push(problem);
        }
    }

    fn finish(mut self) -> Verification {
        self.check_start();
        for witness in std::mem::take(&mut self.witnesses) {
            if let Some((seq, message)) = self.contradiction(&witness) {
                self.add(Problem { seq, message, ..Problem::default() });
            }
        }
        let intact = self.report.problem_count == 0;
        Verification { intact, checkpoint: self.last.filter(|_| intact), ..self.report }
    }

    fn check_start(&mut self) {
        let Some((start, place)) = self.start.clone() else { return };
        let pruned = self.pruned_through.unwrap_or(Checkpoint::start(start.chain));
        // A prune that was cut short has removed less than its record says.
        if start == pruned || start.seq < pruned.seq {
            self.report.pruned = start.seq;
            return;
        }
        let first = pruned.seq.saturating_add(1);
        let message = if start.seq == pruned.seq {
            Flaw::Fork.to_string()
        } else {
            format!("{} missing from the start, and no prune accounts for it", records_are(first, start.seq))
        };
        self.report.problem_count += 1;
        self.report.problems.insert(0, Problem { seq: Some(first), id: None, place: Some(place), message });
    }

    fn contradiction(&self, &Witness { name, claim, seen }: &Witness) -> Option<(Option<u64>, String)> {
        let last = self.last?;
        let seq = claim.seq;
        Some(if claim.chain != last.chain {
            (None, format!("{name} is of chain {}, not {}: the ledger was replaced", claim.chain, last.chain))
        } else if seq > last.seq {
            let missing = records_are(last.seq + 1, seq);
            (Some(last.seq + 1), format!("{missing} missing from the end: {name} counts {seq}"))
        } else if seen.is_some_and(|seen| seen != claim) {
            (Some(seq), format!("it is not the record that {name} names: it, or one before it, was rewritten"))
        } else if seen.is_none() && seq < self.report.pruned {
            (Some(seq), format!("it was pruned, so {name} vouches for nothing that is left; use a later one"))
        } else {
            // Either it agrees, or the record is bad or missing and has been reported as such.
            return None;
        })
    }
}

fn records_are(first: u64, last: u64) -> String {
    if first == last { format!("record {first} is") } else { format!("records {first} to {last} are") }
}
