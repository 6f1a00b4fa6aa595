//! A line's template: what is left of it without its numbers and ids.

use std::ops::Range;

/// A word this long with a digit in it is an id.
const ID_LENGTH: usize = 12;

/// A quick hash that is the same in each run, so that the same log always folds the same way.
pub(super) fn hash(seed: u64, text: &str) -> u64 {
    let mix = |state: u64, word: u64| {
        let product = u128::from(state ^ word ^ 0x243f_6a88_85a3_08d3) * 0x9e37_79b9_7f4a_7c15;
        (product >> 64) as u64 ^ product as u64
    };
    let (words, tail) = text.as_bytes().as_chunks::<8>();
    let state = words.iter().fold(seed, |state, word| mix(state, u64::from_le_bytes(*word)));
    mix(state, tail.iter().fold(1, |word, &byte| word << 8 | u64::from(byte)))
}

pub(super) fn template(seed: u64, line: &str) -> u64 {
    let (mut state, mut from) = (seed, 0);
    for field in fields(line) {
        state = hash(state, line.get(from..field.start).unwrap_or_default());
        from = field.end;
    }
    hash(state, line.get(from..).unwrap_or_default())
}

/// Where the numbers and ids are. `0.25`, `10:04:05` and a UUID are one each.
pub(super) fn fields(line: &str) -> impl Iterator<Item = Range<usize>> {
    let bytes = line.as_bytes();
    let run = move |from: usize, is_in: fn(&u8) -> bool| {
        from + bytes.iter().skip(from).take_while(|byte| is_in(byte)).count()
    };
    let (mut at, mut word_end) = (0, 0);
    std::iter::from_fn(move || {
        let digit = at + bytes.get(at..)?.iter().position(u8::is_ascii_digit)?;
        if digit >= word_end {
            let in_id = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'-';
            let start = digit - bytes.get(at..digit)?.iter().rev().take_while(|byte| in_id(byte)).count();
            word_end = run(digit, in_id);
            if let Some(offset) = id_in(bytes.get(start..word_end)?) {
                at = word_end;
                return Some(start + offset..at);
            }
        }
        at = run(digit, u8::is_ascii_digit);
        while let Some([b'.' | b':', b'0'..=b'9', ..]) = bytes.get(at..) {
            at = run(at + 1, u8::is_ascii_digit);
        }
        Some(digit..at)
    })
}

/// Where an id starts that runs to the end of the word, as in `job-7f3a9c`.
fn id_in(word: &[u8]) -> Option<usize> {
    const SHORTEST_HEX: usize = 6;
    if word.len() < SHORTEST_HEX || !word.iter().any(u8::is_ascii_alphabetic) {
        return None;
    }
    let is_hex = |text: &[u8]| text.iter().all(|byte| byte.is_ascii_hexdigit() || *byte == b'-');
    let name_length = word.iter().position(|&byte| byte == b'-').map_or(0, |dash| dash + 1);
    [0, name_length].into_iter().find(|&start| {
        let id = word.get(start..).unwrap_or_default();
        let is_mixed = || id.windows(2).filter(|pair| matches!(pair, [b'0'..=b'9', b'A'..=b'z'])).count() > 1;
        id.iter().any(u8::is_ascii_alphabetic)
            && ((id.len() >= SHORTEST_HEX && is_hex(id))
                || (id.len() >= ID_LENGTH && !id.contains(&b'-') && is_mixed()))
    })
}
