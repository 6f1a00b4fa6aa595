//! Reading the records of a ledger that match a filter.

use std::collections::VecDeque;

use hookgate_ledger::{Batch, Checkpoint, Error, Ledger, Lines, Record};

use crate::{Filter, Matcher};

/// When the newest records hold too few matches, the next try reads this many times as far back, and no less than
/// that many times `LEAST_LOOKBACK` records.
const LOOKBACK_GROWTH: u64 = 16;
const LEAST_LOOKBACK: u64 = 4096;

/// A filter at work on one ledger. It remembers where it stopped, so that it can follow the ledger as it grows.
pub struct Search<'a> {
    ledger: &'a Ledger,
    matcher: Matcher,
    progress: Box<dyn Fn(u64, u64) + 'a>,
    /// The last reading, which was read to its end.
    earlier: Option<Lines>,
    unreadable: u64,
}

impl<'a> Search<'a> {
    pub fn new(ledger: &'a Ledger, filter: Filter) -> Self {
        Self { ledger, matcher: Matcher::new(filter), progress: Box::new(|_, _| {}), earlier: None, unreadable: 0 }
    }

    /// Tells `progress` the bytes read and the total, now and then.
    #[must_use]
    pub fn with_progress(self, progress: impl Fn(u64, u64) + 'a) -> Self {
        Self { progress: Box::new(progress), ..self }
    }

    /// Visits each match that this search has not yet passed.
    pub fn each_record(&mut self, mut visit: impl FnMut(&Record)) -> Result<(), Error> {
        self.each(|record, _| {
            visit(record);
            Ok(())
        })
    }

    /// As [`Self::each_record`], for a visitor that needs the record's line or can fail.
    pub fn each<E: From<Error>>(&mut self, visit: impl FnMut(&Record, &[u8]) -> Result<(), E>) -> Result<(), E> {
        let lines =
            self.earlier.as_ref().map_or_else(|| self.ledger.lines(), |earlier| self.ledger.lines_since(earlier));
        self.read(lines?, visit)
    }

    /// The lines of the last `count` matches. It starts near the end, so that a long ledger is no slower.
    pub fn last(&mut self, count: usize) -> Result<VecDeque<Vec<u8>>, Error> {
        let whole = self.ledger.lines()?;
        let mut lookback = count.max(1) as u64;
        loop {
            let from = whole.head().map(|head| Checkpoint { seq: head.seq.saturating_sub(lookback), ..head });
            let lines = self.ledger.lines_near(from.as_ref())?;
            let is_whole = lines.total_bytes() >= whole.total_bytes() || from.is_none_or(|from| from.seq == 0);
            let mut kept = VecDeque::new();
            self.unreadable = 0;
            self.read(lines, |_, line| {
                kept.push_back(line.to_vec());
                if kept.len() > count {
                    kept.pop_front();
                }
                Ok::<_, Error>(())
            })?;
            if kept.len() == count || is_whole {
                return Ok(kept);
            }
            lookback = lookback.max(LEAST_LOOKBACK).saturating_mul(LOOKBACK_GROWTH);
        }
    }

    /// How many lines were passed over as unreadable since this was last asked.
    pub fn take_unreadable(&mut self) -> u64 {
        std::mem::take(&mut self.unreadable)
    }

    fn read<E: From<Error>>(
        &mut self,
        mut lines: Lines,
        mut visit: impl FnMut(&Record, &[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        let matcher = &self.matcher;
        let select = |batch: &Batch| {
            let mut matcher = matcher.clone();
            batch.lines().map(|line| matcher.select(line)).collect::<Vec<_>>()
        };
        lines.in_batches(select, |batch, selected| {
            for (line, selected) in batch.lines().zip(selected) {
                match selected {
                    Ok(Some(record)) => visit(record, line)?,
                    Ok(None) => {}
                    Err(_) => self.unreadable += 1,
                }
            }
            (self.progress)(batch.progress.0, batch.progress.1);
            Ok::<_, E>(())
        })?;
        self.earlier = Some(lines);
        Ok(())
    }
}
