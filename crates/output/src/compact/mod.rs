//! Compaction: folds the lines that are known to be noise, and keeps every other byte.
//!
//! [`Reader`] marks each line by its own shape. The passes that follow judge lines by the rest of the log.

mod builds;
mod console;
mod folder;
mod headings;
mod installers;
mod lifecycle;
mod line;
mod noise;
mod passing_output;
mod prefilter;
mod reader;
mod repeats;
mod runners;
mod shape;
mod similar;
mod template;
mod traces;

use crate::Rewrite;
use folder::Folder;
use line::Line;
use noise::Class;
use reader::Reader;

/// A shorter log of nothing but an install is left as it is.
const LONG_LOG_LINES: usize = 1000;
/// Lines are judged this many at a time, which bounds memory. What is undecided at the end of a batch stays.
const BATCH_LINES: usize = 1 << 16;

/// What is known of the text apart from its lines.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Source {
    pub is_long: bool,
    /// The command's answer is data, such as a listing.
    pub is_data: bool,
}

pub(crate) fn is_long(text: &str) -> bool {
    let body = text.strip_suffix('\n').unwrap_or(text);
    memchr::memchr_iter(b'\n', body.as_bytes()).count() + 1 >= LONG_LOG_LINES
}

pub(crate) fn compact(text: &str, source: Source) -> Option<Rewrite> {
    if !prefilter::may_have_noise(text) {
        return None;
    }
    let (mut reader, mut folder) = (Reader::new(text), Folder::new(text));
    let mut lines = Vec::with_capacity((memchr::memchr_iter(b'\n', text.as_bytes()).count() + 1).min(BATCH_LINES));
    while reader.fill(&mut lines, BATCH_LINES) {
        let repeats = judge(&mut lines, source);
        let mut repeats = repeats.into_iter().peekable();
        for (at, line) in lines.iter().enumerate() {
            if let Some(repeat) = repeats.next_if(|repeat| repeat.start == at) {
                folder.open_repeat(repeat.description);
            }
            match line.noise {
                Some(noise) => folder.fold(line.span, noise),
                None => folder.close(true),
            }
        }
    }
    folder.finish()
}

fn judge(lines: &mut [Line<'_>], source: Source) -> Vec<repeats::Repeat> {
    let is_run = lines.iter().any(Line::is_sign_of_a_run);
    if !is_run && !source.is_long {
        lines.iter_mut().filter(|line| line.is(Class::Install)).for_each(Line::keep);
    }
    let mut sections = lifecycle::settle(lines);
    sections.extend(console::sections(lines));
    passing_output::fold(lines, &sections);
    console::settle_jest_files(lines);
    if is_run {
        headings::fold(lines);
    }
    similar::fold(lines, source.is_data && !is_run);
    repeats::fold(lines, is_run, source.is_data)
}
