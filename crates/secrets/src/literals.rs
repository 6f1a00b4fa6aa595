//! Where a value written at some place ends.

use std::ops::Range;

use crate::alphabet::{before, byte, ends_line, holds, is_quote, is_url_safe, part, rest, run_end, run_start};
use crate::values::is_random;

/// The inside of the string literal that opens at `at`. Its quotes may be tripled, or escaped as in JSON inside JSON.
pub(crate) fn quoted(text: &[u8], at: usize) -> Option<Range<usize>> {
    let escapes = run_end(text, at, 3, |b| b == b'\\') - at;
    let quote = Some(byte(text, at + escapes)).filter(|&b| is_quote(b))?;
    let mut start = at + escapes + 1;
    if rest(text, start).starts_with(&[quote, quote]) {
        start = run_end(text, start + 2, 2, |b| b == b'\n' || b == b'\r');
    }
    let mut from = start;
    loop {
        let Some(end) = memchr::memchr2(quote, b'\n', rest(text, from)).map(|offset| from + offset) else {
            return Some(start..bare_end(text, start, usize::MAX));
        };
        if byte(text, end) == b'\n' {
            return Some(start..bare_end(text, start, usize::MAX));
        }
        let backslashes = end - run_start(text, end, end - start, |b| b == b'\\');
        if escapes > 0 || backslashes.is_multiple_of(2) {
            return Some(start..end - escapes.min(backslashes));
        }
        from = end + 1;
    }
}

/// Where an unquoted value that starts at `start` ends, looking at no more than `most` bytes.
pub(crate) fn bare_end(text: &[u8], start: usize, most: usize) -> usize {
    let mut end = start;
    let mut depth = 0_usize;
    while end - start < most {
        match rest(text, end) {
            [] | [0..=b' ' | b'"' | b'\'' | b'`', ..] | [b'<', b'/', ..] => break,
            [b'\\', b'n' | b'r' | b'"' | b'\\' | b'\n', ..] | [0xE3, 0x80, ..] => break,
            [b';' | b'&' | b'|' | b',', ..] if !goes_on(text, end + 1) => break,
            [b'(' | b'[' | b'{', ..] => depth += 1,
            [b')' | b']' | b'}', ..] if depth > 0 => depth -= 1,
            [b')' | b']' | b'}', ..] if !goes_on(text, end + 1) => break,
            _ => {}
        }
        end += 1;
    }
    if end > start && before(text, end) == b'.' { end - 1 } else { end }
}

/// Where a value ends that fills the rest of its line in an env file, separators and all, unless a command follows.
pub(crate) fn line_value_end(text: &[u8], start: usize) -> Option<usize> {
    let end = run_end(text, start, 512, |b| b.is_ascii_graphic() && !is_quote(b) && b != b'\\');
    let tail = part(text, bare_end(text, start, 512)..end);
    let is_value = match tail {
        [] | [_] => false,
        [b',', ..] => true,
        _ => {
            !tail.contains(&b'/')
                && !holds(tail, "&&")
                && !holds(tail, "||")
                && is_random(part(text, start..end))
                && tail.iter().any(|b| b.is_ascii_digit() || b.is_ascii_uppercase())
        }
    };
    (is_value && ends_line(text, end)).then_some(end)
}

/// The inside of `{...}` around a connection string's value. Without a special character it is a template's field.
pub(crate) fn braced(text: &[u8], at: usize) -> Option<Range<usize>> {
    let end = run_end(text, at + 1, 128, |b| b.is_ascii_graphic() && !is_quote(b) && b != b'}' && b != b'{');
    let is_special = part(text, at + 1..end).iter().any(|b| b";@#%^&*=".contains(b));
    (byte(text, at) == b'{' && byte(text, end) == b'}' && is_special).then_some(at + 1..end)
}

/// Whether what follows a separator is more of a generated password, and not the next setting or command.
fn goes_on(text: &[u8], from: usize) -> bool {
    let end = run_end(text, from, 32, |b| is_url_safe(b) || b"!@#$%^*+".contains(&b));
    let next = part(text, from..end);
    let is_word = !byte(next, 0).is_ascii_digit()
        && next.iter().skip(1).all(|&b| b.is_ascii_lowercase() || b == b'-' || b == b'_');
    !is_word && !matches!(byte(text, end), b'=' | b'/' | b':')
}

/// The shell word at `at`, without its quotes.
pub(crate) fn word(text: &[u8], at: usize) -> Range<usize> {
    quoted(text, at).unwrap_or_else(|| at..bare_end(text, at, usize::MAX))
}
