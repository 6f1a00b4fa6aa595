//! Sets of bytes, and runs of them.

use std::ops::Range;

/// The byte at `at`, or 0 outside the text, which belongs to no alphabet.
pub(crate) fn byte(text: &[u8], at: usize) -> u8 {
    text.get(at).copied().unwrap_or(0)
}

/// The byte before `at`, or 0 at the start.
pub(crate) fn before(text: &[u8], at: usize) -> u8 {
    byte(text, at.wrapping_sub(1))
}

pub(crate) fn part(text: &[u8], range: Range<usize>) -> &[u8] {
    text.get(range).unwrap_or_default()
}

pub(crate) fn rest(text: &[u8], from: usize) -> &[u8] {
    text.get(from..).unwrap_or_default()
}

/// Where the run of bytes that begins at `from` ends, looking at no more than `most` of them.
pub(crate) fn run_end(text: &[u8], from: usize, most: usize, belongs: impl Fn(u8) -> bool) -> usize {
    from + rest(text, from).iter().take(most).take_while(|&&b| belongs(b)).count()
}

/// Where the run of bytes that ends at `to` begins, looking at no more than `most` of them.
pub(crate) fn run_start(text: &[u8], to: usize, most: usize, belongs: impl Fn(u8) -> bool) -> usize {
    to - part(text, 0..to).iter().rev().take(most).take_while(|&&b| belongs(b)).count()
}

pub(crate) fn is_url_safe(b: u8) -> bool {
    b.is_ascii_alphanumeric() || matches!(b, b'-' | b'_')
}

pub(crate) fn is_base64(b: u8) -> bool {
    b.is_ascii_alphanumeric() || matches!(b, b'+' | b'/' | b'=')
}

pub(crate) fn is_blank(b: u8) -> bool {
    matches!(b, b' ' | b'\t')
}

pub(crate) fn is_quote(b: u8) -> bool {
    matches!(b, b'"' | b'\'' | b'`')
}

pub(crate) fn skip_blanks(text: &[u8], from: usize) -> usize {
    run_end(text, from, 64, is_blank)
}

/// Whether a line, or the text, ends at `at`. A line break written `\n` inside a string counts.
pub(crate) fn ends_line(text: &[u8], at: usize) -> bool {
    matches!(rest(text, at), [] | [b'\n' | b'\r', ..] | [b'\\', b'n' | b'r', ..])
}

/// Whether a word can begin at `at`: no letter or digit is before it, but for the end of an escape such as `\n`,
/// `%3D` or a colour code written out as text.
pub(crate) fn begins_word(text: &[u8], at: usize) -> bool {
    match part(text, 0..at) {
        [.., b'\\', b'n' | b'r' | b't' | b'0'] | [.., b'\\', b'u', _, _, _, _] => true,
        [.., b'%', b'0' | b'2' | b'3', low] if low.is_ascii_hexdigit() => true,
        [.., b'm'] => before(text, run_start(text, at - 1, 16, |b| b.is_ascii_digit() || b == b';')) == b'[',
        [.., last] => !last.is_ascii_alphanumeric(),
        [] => true,
    }
}

/// Whether `text` starts with `word`, in any case.
pub(crate) fn starts_with(text: &[u8], word: &str) -> bool {
    text.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word.as_bytes()))
}

/// Whether `text` ends with `word`, in any case.
pub(crate) fn ends_with(text: &[u8], word: &str) -> bool {
    text.len() >= word.len() && starts_with(rest(text, text.len() - word.len()), word)
}

/// Whether `text` holds `word`, in any case.
pub(crate) fn holds(text: &[u8], word: &str) -> bool {
    let first = byte(word.as_bytes(), 0);
    memchr::memchr2_iter(first.to_ascii_lowercase(), first.to_ascii_uppercase(), text)
        .any(|at| starts_with(rest(text, at), word))
}
