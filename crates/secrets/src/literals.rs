//! Where a value written at some place ends.

use std::ops::Range;

use crate::alphabet::{before, byte, ends_line, is_quote, is_url_safe, part, rest, run_end, run_start};
use crate::randomness::{JUDGED_BYTES, is_mixed_case, is_random, is_wordy};

/// Passwords with signs in them are no longer than this.
const LONGEST_WITH_SIGNS: usize = 128;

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
            [b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9', ..] => {}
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

/// Where a value ends that fills the rest of its line, signs and all, if that is past `bare`, the end of its first part.
/// It does not if another setting or a command follows, or if the signs are those of code.
pub(crate) fn line_value_end(text: &[u8], start: usize, bare: usize) -> Option<usize> {
    if byte(text, bare) <= b' ' || bare - start >= JUDGED_BYTES {
        return None;
    }
    let mut end = bare;
    while end - start < LONGEST_WITH_SIGNS && byte(text, end).is_ascii_graphic() && !ends_line(text, end) {
        end += 1;
    }
    let tail = part(text, bare..end);
    let signs = run_end(tail, 0, usize::MAX, |b| !b.is_ascii_alphanumeric());
    let word = part(tail, signs..run_end(tail, signs, usize::MAX, |b| is_url_safe(b) || b == b'.'));
    let is_setting =
        byte(tail, signs + word.len()) == b'=' && word.len() > 2 && (!is_mixed_case(word) || is_wordy(word));
    let is_command = matches!(part(tail, 0..signs), b"&&" | b"||" | b"&&./" | b";./")
        && signs + word.len() == tail.len()
        && !word.iter().any(u8::is_ascii_uppercase);
    let is_last = ends_line(text, end) || rest(text, end).starts_with(b" #");
    let is_code = tail.starts_with(b"</") || (is_quote(byte(tail, 0)) && b"([{".contains(&before(text, bare)));
    let is_value = !word.is_empty() && !is_setting && !is_command && !is_code;
    (is_last && is_value && (byte(tail, 0) == b',' || is_random(part(text, start..end)))).then_some(end)
}

/// Skips what dumps and YAML put before a value: `(string) (len=8) `, `string(8) `, `2) `, an anchor or a type's tag.
pub(crate) fn skip_annotations(text: &[u8], mut at: usize) -> usize {
    for _ in 0..2 {
        let end = run_end(text, at, 24, |b| b > b' ');
        let is_annotation = match part(text, at..end) {
            b"(string)" | b"!!str" | b"!!binary" | [b'0'..=b'9', b')'] | [b'0'..=b'9', _, b')'] => true,
            [b'&', b'a'..=b'z', ..] => !matches!(byte(text, end + 1), b'=' | b'{' | b'#' | 0..=b' '),
            word => word.starts_with(b"(len=") || word.starts_with(b"string("),
        };
        if !is_annotation || byte(text, end) != b' ' {
            break;
        }
        at = end + 1;
    }
    at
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
