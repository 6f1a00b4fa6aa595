//! Readings of a text in which a value that was escaped, wrapped or dumped is whole again.

use std::iter;
use std::ops::Range;

use crate::alphabet::{byte, is_base64, is_blank, is_url_safe, part, rest, run_end, run_start, skip_blanks};
use crate::view::View;

/// Tools wrap base64 and hex at 60 characters or more. A line that ends in a shorter word is not joined to the next.
const SHORTEST_WRAPPED: usize = 32;
/// How many digits the offset at the start of a dump's line has, at least.
const OFFSET_DIGITS: usize = 6;
/// How many digits a line of a dump has before its column of text.
const DUMP_DIGITS: usize = 32;
const ENTITIES: &str = "&amp;=& &lt;=< &gt;=> &quot;=\" &apos;=' &#39;=' &#x27;=' &#34;=\"";

type Reading = fn(&[u8]) -> Option<View>;

pub(super) fn all(text: &[u8]) -> impl Iterator<Item = View> {
    let readings: [Reading; 3] = [unescaped, unwrapped, undumped];
    readings.into_iter().filter_map(move |reading| reading(text))
}

/// Without the escapes of URLs, JSON, shells and HTML.
fn unescaped(text: &[u8]) -> Option<View> {
    let number = |digits: Range<usize>| {
        let digits = text.get(digits).filter(|digits| digits.iter().all(u8::is_ascii_hexdigit))?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    let escapes = memchr::memchr3_iter(b'%', b'\\', b'&', text).filter_map(|at| {
        let (length, character) = match rest(text, at) {
            [b'%', ..] => (3, vec![u8::try_from(number(at + 1..at + 3)?).ok()?]),
            [b'\\', b'x', ..] => (4, vec![u8::try_from(number(at + 2..at + 4)?).ok()?]),
            [b'\\', b'u', ..] => (6, char::from_u32(number(at + 2..at + 6)?.into())?.to_string().into_bytes()),
            [b'\\', sign, ..] if sign.is_ascii_punctuation() || *sign == b' ' => (2, vec![*sign]),
            here @ [b'&', b'a' | b'l' | b'g' | b'q' | b'#', ..] => {
                let mut entities = ENTITIES.split(' ').filter_map(|entry| entry.split_once('='));
                let (entity, sign) = entities.find(|(entity, _)| here.starts_with(entity.as_bytes()))?;
                (entity.len(), sign.into())
            }
            _ => return None,
        };
        Some((at..at + length, character))
    });
    View::of(text, escapes)
}

/// With the lines of wrapped base64 or hex joined, also where a string has their breaks as `\n`.
fn unwrapped(text: &[u8]) -> Option<View> {
    let breaks = memchr::memchr2_iter(b'\n', b'\\', text).filter_map(|at| {
        let (start, end) = match rest(text, at) {
            [b'\n', ..] => (run_start(text, at, 1, |b| b == b'\r'), at + 1),
            [b'\\', b'n', ..] => (at, at + 2),
            [b'\\', b'r', b'\\', b'n', ..] => (at, at + 4),
            _ => return None,
        };
        let word = run_start(text, start, SHORTEST_WRAPPED, |b| is_base64(b) || is_url_safe(b));
        (start - word == SHORTEST_WRAPPED).then(|| (start..skip_blanks(text, end), None))
    });
    View::of(text, breaks)
}

/// With each line of `xxd`, `hexdump -C` or `od -t x1` as its digits alone. A match takes in its whole lines, since
/// their last column shows the same bytes as text.
fn undumped(text: &[u8]) -> Option<View> {
    let starts = iter::once(0).chain(memchr::memchr_iter(b'\n', text).map(|at| at + 1));
    let lines = starts.filter_map(|start| {
        let digits = dumped_digits(text, start)?;
        let end = memchr::memchr(b'\n', rest(text, start)).map_or(text.len(), |length| start + length);
        Some([(start..end, digits), (end..text.len().min(end + 1), Vec::new())])
    });
    View::of(text, lines.flatten())
}

fn dumped_digits(text: &[u8], line: usize) -> Option<Vec<u8>> {
    let digits_end = |from: usize| run_end(text, from, DUMP_DIGITS, |b| b.is_ascii_hexdigit());
    let first = run_end(text, line, 1, is_blank);
    let has_offset = digits_end(first) - first >= OFFSET_DIGITS;
    let mut at = if has_offset { run_end(text, digits_end(first), 1, |b| b == b':') } else { line };
    let mut digits = Vec::new();
    while digits.len() < DUMP_DIGITS {
        let start = run_end(text, at, 2, is_blank);
        let end = digits_end(start);
        if !matches!(end - start, 2 | 4) || !matches!(byte(text, end), b' ' | b'\r' | b'\n' | 0) {
            break;
        }
        digits.extend_from_slice(part(text, start..end));
        at = end;
    }
    let fills_line = matches!(byte(text, skip_blanks(text, at)), b'\r' | b'\n' | 0);
    (!digits.is_empty() && (has_offset || fills_line)).then_some(digits)
}
