//! Private keys in PEM, OpenSSH and OpenPGP armour. Only the key material is secret: the armour's lines stay, as does
//! whatever a tool put before each line, such as `file:12:`.

use std::ops::Range;

use crate::Kind;
use crate::alphabet::{before, byte, is_base64, part, rest, run_end, run_start};
use crate::randomness::is_random;
use crate::search::Search;

pub(crate) const RULE: &str = "private-key";

/// A line of key material other than the last is at least this long.
pub(crate) const FULL_LINE: usize = 32;
/// Headers and blank lines between the opening line and the material.
const MOST_HEADERS: usize = 6;
/// The most that may stand between two stretches of material: a line break and a tool's prefix.
const LONGEST_GAP: usize = 400;

/// The end of the armour line at `at`, if it is a private key's and says `word`.
fn armour_end(text: &[u8], at: usize, word: &[u8]) -> Option<usize> {
    let label = at + "-----".len() + word.len();
    if !rest(text, at).strip_prefix(b"-----")?.starts_with(word) {
        return None;
    }
    let end = run_end(text, label, 40, |b| b.is_ascii_uppercase() || b.is_ascii_digit() || b == b' ');
    let label = part(text, label..end);
    let is_private = label.ends_with(b"PRIVATE KEY") || label.ends_with(b"PRIVATE KEY BLOCK");
    (is_private && rest(text, end).starts_with(b"-----")).then_some(end + "-----".len())
}

pub(crate) fn opens_at(text: &[u8], at: usize) -> bool {
    armour_end(text, at, b"BEGIN ").is_some()
}

pub(crate) fn detect(search: &mut Search, at: usize) {
    let text = search.text;
    if at < search.keys_from {
        return;
    }
    let (material, examined) = if let Some(from) = armour_end(text, at, b"BEGIN ") {
        after_opening(text, from)
    } else if let Some(end) = armour_end(text, at, b"END ") {
        (before_closing(text, search.keys_from, at), end)
    } else {
        return;
    };
    search.keys_from = examined;
    if let Some(range) = material {
        search.report(range, Kind::PrivateKey, RULE, true);
    }
}

/// The line at `from` without its end, and where the next one starts. Inside a string a line ends in `\n`.
fn line_at(text: &[u8], from: usize) -> (Range<usize>, usize) {
    let mut end = from;
    loop {
        match rest(text, end) {
            [] => return (from..end, end),
            [b'-', b'-', b'-', b'-', b'-', ..] => return (from..end, end),
            [b'\n', ..] => return (from..end, end + 1),
            [b'\\', b'n', ..] => return (from..end, end + 2),
            _ => end += 1,
        }
    }
}

/// The base64 that a line ends with, quotes and other closing marks aside.
fn material(text: &[u8], line: Range<usize>) -> Range<usize> {
    let mut end = line.end;
    loop {
        end = match part(text, line.start..end) {
            [.., b'\\', b'r' | b'n'] | [.., b' ', b'+'] => end - 2,
            [.., b' ' | b'\t' | b'\r' | b'"' | b'\'' | b',' | b'\\' | b'$' | b';' | b')' | b'`'] => end - 1,
            _ => break,
        };
    }
    let mut start = run_start(text, end, end - line.start, is_base64);
    // A key pasted on one line has spaces where its line breaks were.
    while start > line.start && before(text, start) == b' ' {
        let earlier = run_start(text, start - 1, start - 1 - line.start, is_base64);
        if start - 1 - earlier < 60 {
            break;
        }
        start = earlier;
    }
    start..end
}

/// The material after an opening line, which may be cut short, and how far the text was read.
fn after_opening(text: &[u8], mut from: usize) -> (Option<Range<usize>>, usize) {
    let mut key: Option<Range<usize>> = None;
    let mut short_lines = 0;
    let mut last_short = None;
    while from < text.len() && !rest(text, from).starts_with(b"-----B") {
        if let Some(end) = armour_end(text, from, b"END ") {
            return (key.map(|key| key.start..last_short.unwrap_or(key.end)), end);
        }
        let (line, next) = line_at(text, from);
        let found = material(text, line.clone());
        let is_prefix = before(text, from) == b'\n' && byte(text, line.end) == b'-' && found.end < line.end;
        if is_prefix && found.len() < FULL_LINE {
            // Such as the line number before the closing line.
        } else if found.len() >= FULL_LINE {
            key = Some(key.map_or(found.start, |key| key.start)..found.end);
            (short_lines, last_short) = (0, None);
        } else if found.len() >= 2 || key.is_none() {
            short_lines += 1;
            last_short = Some(found.end).filter(|_| found.len() >= 2).or(last_short);
            // After the material come at most its short last line and OpenPGP's checksum.
            if short_lines > if key.is_some() { 2 } else { MOST_HEADERS } {
                break;
            }
        }
        if next == from || key.as_ref().is_some_and(|key| line.end > key.end + LONGEST_GAP) {
            break;
        }
        from = next;
    }
    let examined = key.as_ref().map_or(from, |key| key.end);
    (key, examined)
}

/// The material before a closing line that had no opening one, as `tail` prints.
fn before_closing(text: &[u8], floor: usize, closing: usize) -> Option<Range<usize>> {
    let line_start = |end: usize| run_start(text, end, end - floor, |b| b != b'\n');
    let mut start = line_start(closing);
    let (mut first, mut last) = (None, None);
    while start > floor {
        let line = line_start(start - 1)..start - 1;
        let found = material(text, line.clone());
        if found.len() >= 60 {
            first = Some(found.start);
        } else if last.is_some() || found.is_empty() || byte(text, found.end) == b'"' {
            break;
        }
        last = last.or(Some(found.end));
        start = line.start;
    }
    Some(first?..last?)
}

/// Writes a key that spans lines with a placeholder for the material of each.
pub(crate) fn replace_lines(key: &str, redacted: &mut String) {
    for line in key.split_inclusive('\n') {
        let content = line.strip_suffix('\n').unwrap_or(line);
        let found = material(line.as_bytes(), 0..content.len());
        let (prefix, suffix) = (line.get(..found.start).unwrap_or_default(), line.get(found.end..).unwrap_or_default());
        // Whatever else on the line could be material, as when colour codes cut it up, goes too.
        let is_material = |run: &[u8]| run.len() >= FULL_LINE && is_random(run);
        let is_clean = !prefix.as_bytes().split(|&b| !is_base64(b)).any(is_material) && !prefix.contains('\x1b');
        redacted.push_str(if is_clean { prefix } else { "" });
        redacted.push_str(if found.is_empty() && is_clean { "" } else { Kind::PrivateKey.placeholder() });
        redacted.push_str(suffix);
    }
}
