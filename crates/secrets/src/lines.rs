//! Lines, and the prefixes that tools put before them: line numbers, file names, timestamps and container names.

use std::iter::successors;
use std::ops::Range;

use crate::alphabet::{before, byte, is_blank, is_url_safe, part, rest, run_end, run_start};

/// How far from a name the ends of its line are looked for.
pub(crate) const LONGEST_LINE: usize = 1024;
const LONGEST_PREFIX: usize = 160;

#[derive(Clone, Copy)]
pub(crate) struct Line {
    pub start: usize,
    /// Where its content begins, after any prefix.
    pub content: usize,
    /// Before its trailing blanks and line break.
    pub end: usize,
    /// Where the next line starts.
    pub next: usize,
}

impl Line {
    fn spanning(text: &[u8], start: usize, line_break: usize) -> Self {
        let end = run_start(text, line_break, line_break - start, |b| b == b' ' || b == b'\r');
        let content = start + prefix_length(part(text, start..line_break));
        Self { start, content: content.min(end), end, next: line_break + 1 }
    }

    /// The line that holds `at`, unless it is very long.
    pub(crate) fn around(text: &[u8], at: usize) -> Option<Self> {
        let after = part(text, at..text.len().min(at + LONGEST_LINE));
        let length = memchr::memchr(b'\n', after).or((after.len() < LONGEST_LINE).then_some(after.len()))?;
        Some(Self::spanning(text, start_of_line(text, at)?, at + length))
    }

    /// The line that starts at `start`, or as much of it as is read of any line.
    pub(crate) fn starting(text: &[u8], start: usize) -> Option<Self> {
        let unread = text.get(start..text.len().min(start + LONGEST_LINE)).filter(|unread| !unread.is_empty())?;
        Some(Self::spanning(text, start, start + memchr::memchr(b'\n', unread).unwrap_or(unread.len())))
    }

    /// The lines after this one.
    pub(crate) fn below(self, text: &[u8]) -> impl Iterator<Item = Self> {
        successors(Some(self), |line| {
            let unread = text.get(line.next..).filter(|unread| !unread.is_empty())?;
            Some(Self::spanning(text, line.next, line.next + memchr::memchr(b'\n', unread).unwrap_or(unread.len())))
        })
        .skip(1)
    }

    /// The lines before this one, nearest first, that start at `floor` or later.
    pub(crate) fn above(self, text: &[u8], floor: usize) -> impl Iterator<Item = Self> {
        successors(Some(self), move |line| {
            let line_break = line.start.checked_sub(1).filter(|&line_break| line_break >= floor)?;
            let start = floor + memchr::memrchr(b'\n', part(text, floor..line_break)).map_or(0, |offset| offset + 1);
            Some(Self::spanning(text, start, line_break))
        })
        .skip(1)
    }

    /// The line without its prefix and indentation. A diff's sign and a list's dash count as indentation.
    pub(crate) fn body(self, text: &[u8]) -> Range<usize> {
        let mut start = self.content + usize::from(matches!(byte(text, self.content), b'+' | b'-'));
        start = run_end(text, start, usize::MAX, is_blank);
        start += if rest(text, start).starts_with(b"- ") { 2 } else { 0 };
        start.min(self.end)..self.end
    }

    pub(crate) fn is_list_item(self, text: &[u8]) -> bool {
        part(text, self.content..self.body(text).start).ends_with(b"- ")
    }

    pub(crate) fn indentation(self, text: &[u8]) -> usize {
        self.body(text).start - self.content
    }
}

fn start_of_line(text: &[u8], at: usize) -> Option<usize> {
    let floor = at.saturating_sub(LONGEST_LINE);
    memchr::memrchr(b'\n', part(text, floor..at)).map(|offset| floor + offset + 1).or((floor == 0).then_some(0))
}

/// Whether only a prefix and indentation are before `at` on its line.
pub(crate) fn opens_line(text: &[u8], at: usize) -> bool {
    let start = run_start(text, at, 64, |b| is_blank(b) || b.is_ascii_digit() || b"-+\"'".contains(&b));
    match part(text, 0..start) {
        [] | [.., b'\n'] | [.., b'\\', b'n'] => true,
        [.., digit, b':'] if digit.is_ascii_digit() || start == at => true,
        _ if start == at && before(text, at).is_ascii() => false,
        _ => start_of_line(text, at)
            .is_some_and(|line| start - line <= LONGEST_PREFIX && line + prefix_length(part(text, line..at)) >= start),
    }
}

fn prefix_length(line: &[u8]) -> usize {
    let line = part(line, 0..line.len().min(LONGEST_PREFIX));
    let mut length = line_number(line).or_else(|| place_in_file(line)).unwrap_or(0);
    length += container(rest(line, length)).unwrap_or(0);
    length += timestamp(rest(line, length)).unwrap_or(0);
    length + timestamp(rest(line, length)).filter(|_| byte(line, length) == b'[').unwrap_or(0)
}

/// `2026-03-01T10:00:00Z ` or `[anything] `.
fn timestamp(line: &[u8]) -> Option<usize> {
    let end = match line {
        [b'2', b'0', _, _, b'-' | b'/', _, _, _, _, _, b'T' | b' ', _, _, b':', ..] => {
            run_end(line, 14, 24, |b| b != b' ')
        }
        [b'[', ..] => run_end(line, 1, 64, |b| b != b']' && b != b'"') + 1,
        _ => return None,
    };
    (byte(line, end) == b' ').then_some(end + 1)
}

/// `  12\t` and `12→` of a listing, `12:` and `12-` of `grep -n`.
fn line_number(line: &[u8]) -> Option<usize> {
    let start = run_end(line, 0, 8, |b| b == b' ');
    let end = run_end(line, start, 7, |b| b.is_ascii_digit());
    match rest(line, end) {
        _ if end == start => None,
        [b'\t', ..] => Some(end + 1),
        [b'-', b'0' | b'1', _, b'-', ..] => None,
        [b':' | b'-', ..] if start == 0 => Some(end + 1),
        [0xE2, 0x86, 0x92, ..] => Some(end + 3),
        _ => None,
    }
}

/// Compose's `web-1  | `.
fn container(line: &[u8]) -> Option<usize> {
    let end = run_end(line, 0, usize::MAX, is_url_safe);
    let replica = run_start(line, end, 3, |b| b.is_ascii_digit());
    let bar = run_end(line, end, 40, |b| b == b' ');
    (replica < end && matches!(before(line, replica), b'-' | b'_') && bar > end && rest(line, bar).starts_with(b"| "))
        .then_some(bar + 2)
}

/// `path:12:` and `path-12-` of `grep`, or the same without the number.
fn place_in_file(line: &[u8]) -> Option<usize> {
    let end = run_end(line, 0, usize::MAX, |b| is_url_safe(b) || b == b'.' || b == b'/');
    let path = part(line, 0..end).iter().position(|&b| b == b'.' || b == b'/')?;
    let numbered = (path..=end).find_map(|at| {
        let sign = Some(byte(line, at)).filter(|&sign| sign == b':' || sign == b'-')?;
        let digits = run_end(line, at + 1, 7, |b| b.is_ascii_digit());
        (digits > at + 1 && byte(line, digits) == sign).then_some(digits + 1)
    });
    numbered.or_else(|| {
        // Without a number, only a folder and an extension tell a file from a key.
        let file = memchr::memrchr(b'/', part(line, 0..end))?;
        let dot = file + memchr::memrchr(b'.', part(line, file..end))?;
        let sign = run_end(line, dot + 1, 10, |b| b.is_ascii_lowercase());
        let is_key = matches!(rest(line, sign), [b':'] | [b':', b' ', b'!'..=b'~', ..]);
        (matches!(byte(line, sign), b':' | b'-') && !is_key).then_some(sign + 1)
    })
}
