//! Keys and tokens that someone typed for a sample. A password is never judged so: people do choose `12345678`.

use crate::alphabet::{byte, part, rest, run_end};
use crate::randomness::JUDGED_BYTES;
use crate::words::is_among;

/// The fewest characters that count as a run, such as `abcd`, `4321` or `ffff`.
const SHORTEST_RUN: usize = 4;
/// A generated value has no run this long. Several short ones, as in `abcd1234efgh`, leave doubt.
const LONG_RUN: usize = 10;
/// With fewer characters in runs, anything else makes it a secret that a person chose: `acme1234567890`.
const FEWEST_BESIDE_OTHERS: usize = 20;
/// More characters outside runs could be a secret of their own.
const MOST_OUTSIDE_RUNS: usize = 8;
/// What people fill space with, four letters at a time: `deadbeef`, `blahblah`.
const NONSENSE: &str = "dead beef cafe babe bad blah asdf test";
/// The longest word of a prefix such as `sk_live_`.
const LONGEST_PREFIX_WORD: usize = 5;

pub(crate) fn is_made_up(value: &[u8]) -> bool {
    is_runs(value) || is_test_label(value) || value.chunks(4).all(|word| is_among!(word, NONSENSE))
}

/// Whether the value, after its prefix, is counting and held keys with next to nothing else.
pub(crate) fn is_runs(value: &[u8]) -> bool {
    // Callers cut longer values short, and the rest may be random.
    if !(LONG_RUN..JUDGED_BYTES).contains(&value.len()) {
        return false;
    }
    let after_word = |from: usize| {
        let end = run_end(value, from, LONGEST_PREFIX_WORD, |b| b.is_ascii_lowercase());
        if matches!(byte(value, end), b'-' | b'_') { end + 1 } else { from }
    };
    let (mut at, mut inside, mut outside, mut longest) = (after_word(after_word(0)), 0, 0, 0);
    while at < value.len() && outside <= MOST_OUTSIDE_RUNS {
        let length = run_length(rest(value, at));
        if length >= SHORTEST_RUN {
            (at, inside, longest) = (at + length, inside + length, longest.max(length));
        } else {
            outside += usize::from(!b"-_.=".contains(&byte(value, at)));
            at += 1;
        }
    }
    longest >= LONG_RUN && outside <= MOST_OUTSIDE_RUNS && (inside == value.len() || inside >= FEWEST_BESIDE_OTHERS)
}

/// How many characters at the start count up, count down or repeat, in any case.
fn run_length(text: &[u8]) -> usize {
    let step = |&[one, next]: &[u8; 2]| match (one.to_ascii_lowercase(), next.to_ascii_lowercase()) {
        // As on a keyboard.
        (b'9', b'0') => 1,
        (b'0', b'9') => -1,
        (one, next) => i16::from(next) - i16::from(one),
    };
    match text.first_chunk().map(step) {
        Some(first @ -1..=1) => 1 + text.array_windows().take_while(|pair| step(pair) == first).count(),
        _ => 1,
    }
}

/// `test-api-key`: a word for testing, and then only words for a credential.
fn is_test_label(value: &[u8]) -> bool {
    let first = run_end(value, 0, "test".len(), |b| b.is_ascii_alphabetic());
    is_among!(part(value, 0..first), "test demo")
        && matches!(byte(value, first), b'-' | b'_')
        && rest(value, first + 1)
            .split(|b| b"-_".contains(b))
            .all(|word| is_among!(word, "api access auth refresh client secret key apikey token"))
}
