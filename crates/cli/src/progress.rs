//! The progress bar of commands that read a ledger or a transcript. `indicatif`'s would link libm, whose loading
//! would cost every start of the hook about a tenth of a millisecond.

use std::cell::Cell;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::rc::Rc;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use indicatif::BinaryBytes;

/// Also the wait before the first drawing, so that a quick command shows no bar at all.
const BETWEEN_DRAWINGS: Duration = Duration::from_millis(200);
const WIDTH: u64 = 30;

/// A bar on standard error, if that is a terminal. It is cleared when the last clone is dropped.
#[derive(Clone)]
pub struct Progress(Rc<Bar>);

struct Bar {
    /// None where there is no terminal, and once it is finished.
    next_drawing: Cell<Option<Instant>>,
    on_screen: Cell<bool>,
}

impl Progress {
    pub fn new() -> Self {
        let first_drawing = io::stderr().is_terminal().then(|| Instant::now() + BETWEEN_DRAWINGS);
        Self(Rc::new(Bar { next_drawing: first_drawing.into(), on_screen: false.into() }))
    }

    pub fn set(&self, done: u64, total: u64) {
        if self.0.next_drawing.get().is_some_and(|due| Instant::now() >= due) {
            self.0.next_drawing.set(Some(Instant::now() + BETWEEN_DRAWINGS));
            self.0.on_screen.set(true);
            draw(&picture(done, total));
        }
    }

    pub fn finish(&self) {
        self.0.next_drawing.set(None);
        self.0.clear();
    }

    /// Buffers `out`, and lifts the bar off the screen for each write.
    pub fn around<W: Write>(&self, out: W) -> BufWriter<Around<W>> {
        BufWriter::with_capacity(64 << 10, Around { progress: self.clone(), out })
    }
}

fn picture(done: u64, total: u64) -> String {
    let filled = (done.saturating_mul(WIDTH) / total.max(1)).min(WIDTH);
    let cells: String = (0..WIDTH).map(|cell| if cell < filled { '█' } else { '░' }).collect();
    format!("{cells} {}/{}", BinaryBytes(done), BinaryBytes(total))
}

fn draw(line: &str) {
    // A bar that cannot be shown must not stop the work.
    let _ = write!(io::stderr(), "\r\x1b[K{line}");
}

impl Bar {
    fn clear(&self) {
        if self.on_screen.take() {
            draw("");
        }
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        self.clear();
    }
}

/// A line on standard error, if that is a terminal, that counts how long a wait has lasted. Dropping it clears it.
pub struct Waiting(Option<(Sender<()>, JoinHandle<()>)>);

impl Waiting {
    pub fn start(text: String) -> Self {
        Self(io::stderr().is_terminal().then(|| {
            let ((stop, stopped), started) = (mpsc::channel(), Instant::now());
            let count = move || {
                while stopped.recv_timeout(BETWEEN_DRAWINGS) == Err(RecvTimeoutError::Timeout) {
                    let seconds = started.elapsed().as_secs();
                    draw(&format!("{text} {}:{:02}", seconds / 60, seconds % 60));
                }
                draw("");
            };
            (stop, thread::spawn(count))
        }))
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        if let Some((stop, counter)) = self.0.take() {
            drop(stop);
            let _ = counter.join();
        }
    }
}

pub struct Around<W> {
    progress: Progress,
    out: W,
}

impl<W: Write> Write for Around<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.progress.0.clear();
        self.out.write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::picture;

    #[test]
    fn the_bar_fills_in_proportion_and_no_further() {
        assert_eq!(picture(1024, 3072), format!("{}{} 1.00 KiB/3.00 KiB", "█".repeat(10), "░".repeat(20)));
        assert_eq!(picture(5, 0), format!("{} 5 B/0 B", "█".repeat(30)));
    }
}
