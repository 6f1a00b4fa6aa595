//! Lines and blocks that were printed before, word for word but for their stamps. The first copy stays, and the marker
//! says where it is, so nothing is lost.

use std::collections::HashMap;

use super::line::{Line, Role};
use super::noise::Class;
use super::template::hash;

/// The longest block that is noticed when it repeats back to back. This bounds the work for each line.
const MAX_PERIOD: usize = 64;
/// A block far from its first copy is harder to follow, so it has to be this long.
const MIN_BLOCK_LINES: usize = 3;
const MIN_BLOCK_BYTES: usize = 160;

/// Lines that fold as a repeat, from the line `start` on.
pub(super) struct Repeat {
    pub start: usize,
    pub description: String,
}

/// `is_run` says that the output is of tests or a build, and `is_data` that the command prints data.
pub(super) fn fold(lines: &mut [Line<'_>], is_run: bool, is_data: bool) -> Vec<Repeat> {
    let mut repeats = Vec::new();
    // The first and the latest copy of each line that stays.
    let mut copies: HashMap<u64, (usize, usize)> =
        HashMap::with_capacity(lines.iter().filter(|line| may_repeat(line)).count());
    let (mut at, mut searched_to) = (0, 0);
    while let Some(line) = lines.get(at) {
        let here = at;
        at += 1;
        if !may_repeat(line) {
            continue;
        }
        let (first, latest) = copies.entry(hash(line.stream, line.body())).or_insert((here, here));
        let (first, latest) = (*first, std::mem::replace(latest, here));
        // Rows with the same values and different times are not repeats.
        if first == here || (!is_run && (is_data || !line.stamp().is_empty()) && !is_logs(line)) {
            continue;
        }
        let found = back_to_back(lines, latest, here).or_else(|| {
            let length = Some(here)
                .filter(|&here| here >= searched_to)
                .map(|_| common_length(lines, first, here, here - first))?;
            searched_to = here + length;
            // What folds in any case keeps its own marker.
            let end = here + lines.get(here..searched_to)?.iter().rposition(|line| line.noise.is_none())? + 1;
            earlier_block(lines.get(here..end)?, is_run).map(|description| (here + 1..end, description))
        });
        let Some((range, description)) = found else { continue };
        at = range.end;
        repeats.push(Repeat { start: range.start, description });
        lines.get_mut(range).into_iter().flatten().for_each(|line| line.noise = Some(Class::Repeat.by("repeat")));
    }
    repeats
}

fn may_repeat(line: &Line<'_>) -> bool {
    line.noise.is_none() && line.role != Role::Diff
}

fn is_logs(line: &Line<'_>) -> bool {
    let is_row = || crate::log_line::is_row(line.body()) && !line.body().contains(':');
    line.is_logged() || line.role == Role::Frame || (line.is_trouble() && line.trimmed().contains(' ') && !is_row())
}

/// How many lines from `copy` on are the same as those from `source` on, and were judged the same.
fn common_length(lines: &[Line<'_>], source: usize, copy: usize, most: usize) -> usize {
    let pairs = lines.iter().skip(source).zip(lines.iter().skip(copy)).take(most);
    pairs
        .take_while(|(one, other)| {
            one.stream == other.stream
                && one.noise == other.noise
                && (one.role != Role::Diff && other.role != Role::Diff)
                && one.body() == other.body()
        })
        .count()
}

type Found = (std::ops::Range<usize>, String);

fn back_to_back(lines: &[Line<'_>], source: usize, copy: usize) -> Option<Found> {
    let period = Some(copy - source).filter(|&period| period <= MAX_PERIOD)?;
    let length = common_length(lines, source, copy, usize::MAX) / period * period;
    let last = lines.get(copy..copy + length)?.last()?;
    let mut description = match lines.get(copy)?.span.start.line - lines.get(source)?.span.start.line {
        1 => "repeats of the line above".to_owned(),
        _ => format!("repeats ({}) of the block above, from {}", length / period, quoted(lines.get(source)?)),
    };
    // How long it went on can be the evidence.
    if last.stamp().contains(':') {
        description.extend([", the last at ", last.stamp()]);
    }
    Some((copy..copy + length, description))
}

/// The start of a line, to find it by.
fn quoted(line: &Line<'_>) -> String {
    const LENGTH: usize = 24;
    let text = line.trimmed();
    format!("\"{}\"", text.get(..text.floor_char_boundary(LENGTH)).unwrap_or(text))
}

/// The block's first line stays, and the rest folds. Outside a run, records with equal fields look like this too.
fn earlier_block(block: &[Line<'_>], is_run: bool) -> Option<String> {
    let (first, rest) = block.split_first()?;
    let size = rest.last()?.span.end.offset - rest.first()?.span.start.offset;
    let is_diagnostic = || first.is_trouble() && first.indent() == 0 && !first.body().starts_with(['{', '"']);
    let is_log = || is_diagnostic() || block.iter().any(|line| line.role == Role::Frame || line.is_logged());
    (rest.len() >= MIN_BLOCK_LINES && size >= MIN_BLOCK_BYTES && (is_run || is_log()))
        .then(|| "repeats of what follows the first copy of the line above".to_owned())
}
