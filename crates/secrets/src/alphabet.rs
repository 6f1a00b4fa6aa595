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
