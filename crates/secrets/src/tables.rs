//! Secrets in tables: in the column under a secret name, or in the row beside one.

use std::ops::Range;

use crate::alphabet::{
    before, byte, ends_line, ends_with, holds, is_blank, is_quote, is_url_safe, part, rest, run_end, run_start,
};
use crate::lines::{LONGEST_LINE, Line, opens_line};
use crate::names::{Meaning, meaning};
use crate::randomness::is_random;
use crate::search::Search;
use crate::values::{SHORTEST_RANDOM, Style};
use crate::words::is_among;

const RULE: &str = "secret-in-table";
const STROKE: &[u8] = "─".as_bytes();
const LONGEST_HEADING: usize = 48;

/// What stands between cells.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Delimiter {
    /// `|`, or a vertical line of a box.
    Bar,
    /// A comma, a semicolon or a tab.
    Byte(u8),
    /// Two spaces or more.
    Gap,
    /// Any spaces, where a rule under the headings shows that they are columns.
    Space,
}

impl Delimiter {
    /// The length of the delimiter that `text` starts with, or 0.
    fn length(self, text: &[u8]) -> usize {
        match (self, text) {
            (Self::Bar, [b'|', ..]) | (Self::Space, [b' ', ..]) => 1,
            (Self::Bar, [0xE2, 0x94, 0x82 | 0x83 | 0x86 | 0x8A, ..] | [0xE2, 0x95, 0x91, ..]) => 3,
            // ClickHouse writes its headings into the top of the box.
            (Self::Bar, [0xE2, 0x94, 0x8C | 0x90 | 0xAC, ..]) => 3,
            (Self::Byte(delimiter), [first, ..]) if *first == delimiter => 1,
            (Self::Gap, [b' ', b' ', ..]) => 2,
            _ => 0,
        }
    }

    fn is_aligned(self) -> bool {
        matches!(self, Self::Gap | Self::Space)
    }
}

/// What has been read of the tables so far, so that no line is read again for each name in it or below it.
#[derive(Default)]
pub(crate) struct Progress {
    rows_from: usize,
    columns_from: usize,
    headings_from: usize,
    /// The column headed "value" in the table that ends at `headings_from`.
    value_column: Option<usize>,
    /// Kept for its capacity.
    spare: Row,
}

#[derive(Default)]
struct Row {
    start: usize,
    cells: Vec<Range<usize>>,
}

impl Row {
    /// A first cell such as `12\t` looks like a prefix, so a row has one only if its table does.
    fn read(&mut self, text: &[u8], line: Line, has_prefix: bool, delimiter: Delimiter) {
        self.start = if has_prefix { line.content } else { line.start };
        self.cells.clear();
        let text = part(text, 0..line.end);
        let mut at = self.start + usize::from(has_prefix && matches!(byte(text, self.start), b'+' | b'-'));
        while at <= text.len() {
            let start = run_end(text, at, usize::MAX, |b| b == b' ');
            let is_quoted = byte(text, start) == b'"';
            let mut end = if is_quoted { run_end(text, start + 1, usize::MAX, |b| b != b'"') } else { start };
            while end < text.len() && delimiter.length(rest(text, end)) == 0 {
                end += 1;
            }
            at = end + delimiter.length(rest(text, end)).max(1);
            end = run_start(text, end, end - start, is_blank);
            let mut start = start;
            while part(text, start..end).starts_with(STROKE) {
                start += STROKE.len();
            }
            while part(text, start..end).ends_with(STROKE) {
                end -= STROKE.len();
            }
            let is_wrapped = end > start + 1 && is_quote(byte(text, start)) && before(text, end) == byte(text, start);
            self.cells.push(if is_wrapped { start + 1..end - 1 } else { start..end });
        }
    }

    /// The cell in the column of `headings`. An aligned table shows no empty cells, so there its place decides.
    fn cell_under(&self, text: &[u8], headings: &Self, column: usize) -> Option<Range<usize>> {
        if self.cells.len() == headings.cells.len() {
            return self.cells.get(column).cloned();
        }
        // pandas has no heading over its index.
        let has_index =
            self.cells.first().is_some_and(|first| part(text, first.clone()).iter().all(u8::is_ascii_digit));
        if has_index && self.cells.len() == headings.cells.len() + 1 && byte(text, headings.start + 1) == b' ' {
            return self.cells.get(column + 1).cloned();
        }
        let place = |row: &Self, cell: &Range<usize>| {
            part(text, row.start..cell.start).iter().filter(|&&b| b & 0xC0 != 0x80).count()
        };
        let wanted = place(headings, headings.cells.get(column)?);
        self.cells
            .get(self.cells.partition_point(|cell| place(self, cell) < wanted))
            .filter(|cell| place(self, cell) == wanted)
            .cloned()
    }
}

/// Examines the line of `name`, if the name is a cell of a table.
pub(crate) fn detect(search: &mut Search, name: Range<usize>) {
    let text = search.text;
    if name.start < search.tables.rows_from {
        return;
    }
    let Some(mut delimiter) = delimiter_beside(text, name.clone()) else { return };
    let Some(line) = Line::around(text, name.start) else {
        search.tables.rows_from = name.end + LONGEST_LINE;
        return;
    };
    search.tables.rows_from = line.next;
    let has_prefix = line.content > line.start || matches!(byte(text, line.start), b'+' | b'-');
    let mut row = std::mem::take(&mut search.tables.spare);
    row.read(text, line, has_prefix, delimiter);
    if row.cells.len() == 1 && delimiter != Delimiter::Gap {
        // What looked like a delimiter was a part of the line's prefix.
        delimiter = Delimiter::Gap;
        row.read(text, line, has_prefix, delimiter);
    }
    if !read_beside(search, line, &row, has_prefix, delimiter) && line.start >= search.tables.columns_from {
        read_below(search, line, &mut row, has_prefix, delimiter);
    }
    search.tables.spare = row;
}

fn delimiter_beside(text: &[u8], name: Range<usize>) -> Option<Delimiter> {
    let end = name.end + usize::from(is_quote(byte(text, name.end)));
    let next = run_end(text, end, LONGEST_LINE, |b| b == b' ');
    let is_last = ends_line(text, next);
    match rest(text, next) {
        [b'|', b'|', ..] => return None,
        after if Delimiter::Bar.length(after) > 0 || after.starts_with(STROKE) => return Some(Delimiter::Bar),
        [b'\t', ..] => return Some(Delimiter::Byte(b'\t')),
        // In code, a space or the end of the line follows a comma.
        [sign @ (b',' | b';'), after, ..] if *after > b' ' => return Some(Delimiter::Byte(*sign)),
        _ if !is_last && next > end + 1 => return Some(Delimiter::Gap),
        _ if !is_last => return None,
        _ => {}
    }
    // The last heading may have several words.
    let mut start = run_start(text, name.start, LONGEST_HEADING, |b| is_url_safe(b) || b == b' ' || is_quote(b));
    let has_gap = part(text, start..name.start).trim_ascii_start().array_windows().any(|pair| pair == b"  ");
    start = start.max(1);
    match part(text, 0..start) {
        [.., b'|'] | [.., 0xE2, 0x94 | 0x95, _] => Some(Delimiter::Bar),
        [.., sign @ (b',' | b';')] if byte(text, start) != b' ' => Some(Delimiter::Byte(*sign)),
        [.., b'\t'] if !has_gap && !opens_line(text, name.start) => Some(Delimiter::Byte(b'\t')),
        _ => Some(Delimiter::Gap),
    }
}

fn is_heading(cell: &[u8]) -> bool {
    cell.len() <= LONGEST_HEADING
        && cell.iter().all(|&b| is_url_safe(b) || matches!(b, b' ' | b'.' | b'/' | b'#' | b'(' | b')' | 0x80..))
        && !byte(cell, 0).is_ascii_digit()
}

/// A line of dashes or of a box's horizontal strokes.
fn is_rule(text: &[u8], line: Line) -> bool {
    let drawn = part(text, line.content..line.end);
    drawn.len() >= 3
        && drawn.iter().all(|&b| matches!(b, b'-' | b'=' | b'+' | b'|' | b':' | b' ' | 0xE2 | 0x80..=0xBF))
        && drawn.array_windows().any(|bytes| {
            matches!(bytes, [b'-' | b'=', b'-' | b'=', _] | [0xE2, 0x94, 0x80 | 0x81] | [0xE2, 0x95, 0x90])
        })
}

fn meaning_of_cell(cell: &[u8]) -> Option<Meaning> {
    let is_name = cell.len() <= 2 * LONGEST_HEADING
        && !cell.iter().any(|b| b"<>\"".contains(b))
        && cell.iter().filter(|&&b| b == b' ').count() <= 2;
    is_name.then(|| meaning(cell)).flatten()
}

/// A row that has a secret name in one cell and its value in another. True if there was one.
fn read_beside(search: &mut Search, line: Line, row: &Row, has_prefix: bool, delimiter: Delimiter) -> bool {
    let text = search.text;
    let mut named = row.cells.iter().enumerate().take(row.cells.len().saturating_sub(1));
    let Some((place, name, meaning)) = named.find_map(|(place, cell)| {
        let name = part(text, cell.clone());
        Some((place, name, meaning_of_cell(name)?))
    }) else {
        return false;
    };
    let is_registry = row.cells.get(place + 1).is_some_and(|kind| part(text, kind.clone()) == b"REG_SZ");
    let is_pair = row.cells.iter().filter(|cell| !cell.is_empty()).count() == 2;
    let (column, meaning, style) = match value_column(search, line, has_prefix, delimiter) {
        Some(column) if column > place => (column, meaning, Style::Data),
        _ if is_registry => (place + 2, meaning, Style::Data),
        // With no heading to say so, the next cell may be a type, a date or a description.
        _ if is_pair && delimiter != Delimiter::Gap => (place + 1, meaning, Style::Inline),
        _ => (place + 1, meaning.vague(), Style::Line),
    };
    let Some(cell) = row.cells.get(column) else { return false };
    // A description has spaces too.
    let is_prose = style != Style::Data && part(text, cell.clone()).contains(&b' ');
    !is_prose && search.report_if_secret(name, meaning, cell.clone(), style, RULE)
}

/// The column that holds the values of the table that `line` is in.
fn value_column(search: &mut Search, line: Line, has_prefix: bool, delimiter: Delimiter) -> Option<usize> {
    let (text, progress) = (search.text, &mut search.tables);
    let (mut row, mut column) = (Row::default(), progress.value_column);
    for above in line.above(text, progress.headings_from) {
        let content = part(text, above.content..above.end);
        if content.starts_with(b"-[ RECORD") {
            column = Some(1);
            break;
        }
        if is_rule(text, above) {
            continue;
        }
        row.read(text, above, has_prefix, delimiter);
        let is_value = |cell: &Range<usize>| {
            let heading = part(text, cell.clone());
            (ends_with(heading, "value") && is_heading(heading) && !holds(heading, " "))
                || is_among!(heading, "val setting")
        };
        let found = row.cells.iter().position(is_value);
        if found.is_some() || row.cells.len() < 2 {
            column = found;
            break;
        }
    }
    (progress.headings_from, progress.value_column) = (line.next, column);
    column
}

/// A line of headings, and the cells under each secret one.
fn read_below(search: &mut Search, line: Line, headings: &mut Row, has_prefix: bool, mut delimiter: Delimiter) {
    let text = search.text;
    let Some(next) = line.below(text).next() else { return };
    let has_rule = is_rule(text, next);
    if has_rule && delimiter == Delimiter::Gap {
        let mut strokes = Row::default();
        strokes.read(text, next, has_prefix, Delimiter::Space);
        if strokes.cells.len() > headings.cells.len() {
            delimiter = Delimiter::Space;
            headings.read(text, line, has_prefix, delimiter);
        }
    }
    let names = || headings.cells.iter().map(|cell| part(text, cell.clone()));
    let is_alone = headings.cells.len() == 1;
    if (is_alone && !has_rule)
        || !names().all(|name| is_heading(name) && !(name.len() >= SHORTEST_RANDOM && is_random(name)))
    {
        return;
    }
    let mut row = Row::default();
    let above =
        line.above(text, line.start.saturating_sub(2 * LONGEST_LINE)).take(2).find(|&above| !is_rule(text, above));
    let is_first = above.is_none_or(|above| {
        row.read(text, above, has_prefix, delimiter);
        is_alone || row.cells.len() != headings.cells.len()
    });
    let written = part(text, line.content..line.end);
    let is_marked = match delimiter {
        // A section's title is underlined too, but from its first letter on.
        _ if is_alone => {
            part(text, line.content..line.body(text).start).ends_with(b" ")
                && next.end - next.content > written.trim_ascii().len()
        }
        Delimiter::Gap => has_rule || !written.iter().any(u8::is_ascii_lowercase),
        Delimiter::Bar => has_rule || !holds(written, " |"),
        Delimiter::Byte(_) | Delimiter::Space => true,
    };
    let sure = |meaning: Meaning| if is_first && is_marked { meaning } else { meaning.vague() };
    let secret: Vec<_> =
        names().enumerate().filter_map(|(column, name)| Some((column, name, sure(meaning_of_cell(name)?)))).collect();
    for below in line.below(text).take_while(|_| !secret.is_empty()).filter(|&below| !is_rule(text, below)) {
        row.read(text, below, has_prefix, delimiter);
        let fits = row.cells.len() == headings.cells.len() || (delimiter.is_aligned() && row.cells.len() > 1);
        if !fits || below.content == below.end {
            break;
        }
        search.tables.columns_from = below.next;
        for &(column, name, meaning) in &secret {
            let cell = row.cell_under(text, headings, column);
            // Spaces in an aligned cell are more likely a message that follows the table.
            if let Some(cell) = cell.filter(|cell| !delimiter.is_aligned() || !part(text, cell.clone()).contains(&b' '))
            {
                search.report_if_secret(name, meaning, cell, Style::Data, RULE);
            }
        }
    }
}
