//! Working on a ledger's lines on several cores, while the results keep their order and memory stays constant.

use std::collections::VecDeque;
use std::num::NonZero;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::mpsc;
use std::{io, thread};

use crate::error::Doing;
use crate::{Error, Lines, Place};

/// Large enough that handing it over costs little, and small enough to stay in a core's cache.
const BATCH_BYTES: usize = 256 << 10;
/// With more, the one thread that reads cannot keep them busy.
const MAX_WORKERS: usize = 8;
/// So that a worker has its next batch at hand.
const BATCHES_PER_WORKER: usize = 3;

/// As much as a main thread has, for which the limits on nesting are set.
const STACK_BYTES: usize = 8 << 20;

/// Some lines that follow each other.
#[derive(Default)]
pub struct Batch {
    bytes: Vec<u8>,
    lines: Vec<BatchLine>,
    files: Vec<PathBuf>,
    /// The bytes read up to its end, and the bytes in all.
    pub progress: (u64, u64),
}

struct BatchLine {
    bytes: Range<usize>,
    /// A position in the batch's `files`.
    file: usize,
    number: u64,
}

impl Batch {
    pub fn lines(&self) -> impl Iterator<Item = &[u8]> {
        self.lines.iter().filter_map(|line| self.bytes.get(line.bytes.clone()))
    }

    /// Where the line at this position of the batch is.
    pub fn place(&self, position: usize) -> Option<Place> {
        let line = self.lines.get(position)?;
        Some(Place { file: self.files.get(line.file)?.clone(), line: line.number })
    }

    /// Takes the next lines in place of its own, and says whether more may follow.
    fn refill(&mut self, lines: &mut Lines) -> Result<bool, Error> {
        self.bytes.clear();
        self.lines.clear();
        self.files.clear();
        while self.bytes.len() < BATCH_BYTES {
            let start = self.bytes.len();
            let Some(line) = lines.next_line()? else { return Ok(false) };
            self.bytes.extend_from_slice(line);
            let Place { file, line: number } = lines.place();
            if self.files.last().is_none_or(|last| last.as_os_str() != file.as_os_str()) {
                self.files.push(file.clone());
            }
            self.lines.push(BatchLine { bytes: start..self.bytes.len(), file: self.files.len() - 1, number: *number });
            self.progress = (lines.bytes_read(), lines.total_bytes());
        }
        Ok(true)
    }
}

impl Lines {
    /// Reads to the end. Other threads do `work` on each batch, and this one gives the results to `take` in order.
    ///
    /// If reading fails, all that was read until then is taken first.
    pub fn in_batches<T: Default + Send, E: From<Error>>(
        &mut self,
        work: impl Fn(&Batch) -> T + Sync,
        mut take: impl FnMut(&Batch, &mut T) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut first = Batch::default();
        let mut has_more = first.refill(self);
        // A short ledger is not worth a thread.
        take(&first, &mut work(&first))?;
        thread::scope(|scope| {
            let cores = || thread::available_parallelism().map_or(1, NonZero::get).min(MAX_WORKERS);
            let mut workers = Vec::new();
            for _ in 0..if matches!(has_more, Ok(true)) { cores() } else { 0 } {
                let ((to_worker, jobs), (done, from_worker)) = (mpsc::channel::<(Batch, T)>(), mpsc::channel());
                let work = &work;
                // A result goes back with its batch to be dropped, since freeing another thread's memory takes a lock.
                let run = move || {
                    jobs.into_iter().try_for_each(|(batch, taken)| {
                        drop(taken);
                        let result = work(&batch);
                        done.send((batch, result)).ok()
                    })
                };
                let started = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, run);
                workers.extend(started.is_ok().then_some((to_worker, from_worker)));
            }
            let turns = workers.iter().cycle().take(workers.len() * BATCHES_PER_WORKER);
            let mut idle: VecDeque<_> = turns.map(|worker| (worker, Batch::default(), T::default())).collect();
            let mut busy = VecDeque::new();
            loop {
                while matches!(has_more, Ok(true))
                    && let Some((worker @ (to_worker, _), mut batch, taken)) = idle.pop_front()
                {
                    has_more = batch.refill(self);
                    // A worker that has panicked is noticed when its result is due.
                    let _ = to_worker.send((batch, taken));
                    busy.push_back(worker);
                }
                let Some(worker @ (_, from_worker)) = busy.pop_front() else { break };
                let ended = || io::Error::other("a thread has ended");
                let (batch, mut result) = from_worker.recv().map_err(|_| ended()).doing("read", &self.place().file)?;
                take(&batch, &mut result)?;
                idle.push_back((worker, batch, result));
            }
            Ok::<_, E>(())
        })?;
        // Only where no thread could be started is anything left.
        while has_more? {
            has_more = first.refill(self);
            take(&first, &mut work(&first))?;
        }
        Ok(())
    }
}
