//! The progress bar of commands that read a ledger or a transcript.

use std::io::{self, BufWriter, Write};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

/// A quick command shows no bar at all.
const QUIET_START: Duration = Duration::from_millis(200);

/// A bar on standard error, if that is a terminal. It is cleared when the last clone is dropped.
#[derive(Clone)]
pub struct Progress {
    bar: ProgressBar,
    began: Instant,
}

impl Progress {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{wide_bar} {binary_bytes}/{binary_total_bytes} {eta}");
        let bar = ProgressBar::with_draw_target(None, ProgressDrawTarget::stderr());
        Self { bar: bar.with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar())), began: Instant::now() }
    }

    pub fn set(&self, done: u64, total: u64) {
        if !self.bar.is_finished() && self.began.elapsed() > QUIET_START {
            self.bar.set_length(total);
            self.bar.set_position(done);
        }
    }

    pub fn finish(&self) {
        self.bar.finish_and_clear();
    }

    /// Buffers `out`, and lifts the bar off the screen for each write.
    pub fn around<W: Write>(&self, out: W) -> BufWriter<Around<W>> {
        BufWriter::with_capacity(64 << 10, Around { progress: self.clone(), out })
    }
}

pub struct Around<W> {
    progress: Progress,
    out: W,
}

impl<W: Write> Write for Around<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut write = || self.out.write_all(bytes).map(|()| bytes.len());
        if self.progress.bar.length().is_some() { self.progress.bar.suspend(write) } else { write() }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
