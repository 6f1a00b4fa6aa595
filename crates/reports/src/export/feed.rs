//! Writing a ledger's records from where the last export stopped, and checking the chain on the way.

use std::io::Write;

use hookgate_ledger::{Batch, Checkpoint, Flaw, Ledger, Line, Place};

use super::format::Format;
use crate::Error;

/// What to export.
#[derive(Clone, Copy, Debug, Default)]
pub struct Export {
    pub format: Format,
    /// The last record of the export before.
    pub after: Option<Checkpoint>,
    pub envelopes_only: bool,
}

/// How an export went.
#[derive(Debug, Default)]
pub struct Exported {
    /// Where the next export starts.
    pub last: Option<Checkpoint>,
    /// The ledger does not lead to `after`, as when an older backup has replaced it, so all of it was written.
    pub started_over: bool,
    /// Lines that failed their check. Those that can be read are written all the same, since they are evidence.
    pub flaws: u64,
    pub first_flaw: Option<(Place, Flaw)>,
}

/// A line in the export's format, and the result of checking it against its own hashes.
type Rendered = Result<(String, Result<(), Flaw>), Flaw>;

impl Export {
    /// Writes and flushes. `progress` is told the bytes read and the total.
    pub fn write(&self, ledger: &Ledger, mut out: impl Write, progress: impl Fn(u64, u64)) -> Result<Exported, Error> {
        ledger.ensure_exists()?;
        let start = match self.after {
            Some(after) if ledger.passes_through(&after)? => Some(after),
            _ => None,
        };
        let mut exported = Exported { last: start, started_over: start != self.after, ..Exported::default() };
        let mut is_past_start = start.is_none();
        let render_new = |batch: &Batch| {
            let lines = batch.lines().map(|bytes| Line::parse(bytes).ok().filter(|line| line.is_after(start.as_ref())));
            lines.map(|line| Some(self.render(&line?))).collect::<Vec<_>>()
        };
        ledger.lines_near(start.as_ref())?.in_batches(render_new, |batch, rendered| {
            for (position, (bytes, rendered)) in batch.lines().zip(rendered).enumerate() {
                let line = Line::parse(bytes);
                if !is_past_start && rendered.is_none() {
                    is_past_start = line.is_ok_and(|line| Some(line.checkpoint()) == start);
                    continue;
                }
                is_past_start = true;
                let checked = match line.map(|line| (line, rendered.get_or_insert_with(|| self.render(&line)))) {
                    Ok((line, Ok((text, checked)))) => {
                        out.write_all(text.as_bytes()).and_then(|()| out.write_all(b"\n"))?;
                        let previous = exported.last.replace(line.checkpoint());
                        checked.clone().and_then(|()| previous.map_or(Ok(()), |previous| line.follows(&previous)))
                    }
                    Ok((_, Err(flaw))) => Err(flaw.clone()),
                    Err(flaw) => Err(flaw),
                };
                if let Err(flaw) = checked {
                    exported.flaws += 1;
                    exported.first_flaw.get_or_insert_with(|| (batch.place(position).unwrap_or_default(), flaw));
                }
            }
            progress(batch.progress.0, batch.progress.1);
            Ok::<_, Error>(())
        })?;
        out.flush()?;
        Ok(exported)
    }

    fn render(&self, line: &Line) -> Rendered {
        let text = match self.envelopes_only {
            true => self.format.render(line.without_content().as_bytes()),
            false => self.format.render_line(line),
        };
        Ok((text?, line.check()))
    }
}
