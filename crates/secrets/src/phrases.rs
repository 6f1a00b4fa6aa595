//! Secrets that are a row of words or numbers: a wallet's seed phrase, and a key written out as its bytes.

use std::ops::Range;

use crate::Kind;
use crate::alphabet::{byte, is_quote, part, rest, run_end, starts_with};
use crate::search::Search;
use crate::words::is_among;

/// The numbers of words that wallets use.
const PHRASE_LENGTHS: [usize; 7] = [12, 15, 18, 20, 21, 24, 25];
const WORD_LENGTHS: Range<usize> = 3..9;
/// Common in prose, and in no wallet's list of words.
const PROSE_WORDS: &str = "the and for are with was not from has its which should";
/// How far after its label a phrase may begin.
const LONGEST_LABEL: usize = 48;
/// The sizes of Ed25519 keys, without and with their public half.
const KEY_LENGTHS: [usize; 2] = [32, 64];

/// Examines the words after a label such as `mnemonic`, `seed` or `recovery phrase`, which may be at `at`.
pub(crate) fn detect_seed(search: &mut Search, at: usize) {
    let text = search.text;
    let label = rest(text, at);
    if at < search.phrases_from
        || !(starts_with(label, "mnemonic") || starts_with(label, "seed") || starts_with(label, "phrase"))
    {
        return;
    }
    let sign =
        run_end(text, at, LONGEST_LABEL, |b| !matches!(b, b':' | b'=' | b'\n' | b'(' | b'>' | b'|') && !is_quote(b));
    let start = run_end(text, sign, LONGEST_LABEL, |b| !b.is_ascii_alphabetic());
    let (mut words, mut end, mut next, mut repeats) = (0, start, start, 0);
    let (mut previous, mut first_line): (&[u8], _) = (b"", None);
    while words <= PHRASE_LENGTHS[6] {
        let word = part(text, next..run_end(text, next, WORD_LENGTHS.end, |b| b.is_ascii_lowercase()));
        let after = byte(text, next + word.len());
        if !WORD_LENGTHS.contains(&word.len())
            || after.is_ascii_alphanumeric()
            || b":=_".contains(&after)
            || is_among!(word, PROSE_WORDS)
        {
            break;
        }
        repeats += usize::from(word == previous);
        (words, end, previous) = (words + 1, next + word.len(), word);
        // Words may be numbered, or be the items of an array.
        next = run_end(text, end, 24, |b| {
            b.is_ascii_whitespace() || b.is_ascii_digit() || is_quote(b) || b",.)".contains(&b)
        });
        if first_line.is_none() && part(text, end..next).contains(&b'\n') {
            first_line = Some((words, end));
        }
    }
    search.phrases_from = if words > 1 { end } else { sign };
    let whole =
        [Some((words, end)), first_line].into_iter().flatten().find(|(words, _)| PHRASE_LENGTHS.contains(words));
    // Development tools and test vectors repeat one word.
    if let Some((_, end)) = whole.filter(|_| sign < start && repeats * 2 < words) {
        search.report(start..end, Kind::PrivateKey, "seed-phrase", false);
    }
}

/// The inside of `[12,255,...]` at `at`, if it has as many bytes as a key and they differ as a key's do.
pub(crate) fn key_bytes(text: &[u8], at: usize) -> Option<Range<usize>> {
    if !matches!(rest(text, at), [b'[', b'0'..=b'9', ..]) {
        return None;
    }
    let end = run_end(text, at + 1, 5 * KEY_LENGTHS[1], |b| b.is_ascii_digit() || b == b',' || b == b' ');
    let numbers = || part(text, at + 1..end).split(|&b| b == b',').map(<[u8]>::trim_ascii);
    let is_varied = || numbers().filter(|number| number.len() == 3).count() * 4 >= numbers().count();
    (byte(text, end) == b']' && KEY_LENGTHS.contains(&numbers().count()) && is_varied()).then_some(at + 1..end)
}

/// Where `abcd efgh ijkl mnop` ends, which is how Google shows an app password.
pub(crate) fn app_password_end(text: &[u8], at: usize) -> Option<usize> {
    let groups = rest(text, at).first_chunk::<19>()?;
    let fits = |(place, b): (usize, &u8)| if place % 5 == 4 { *b == b' ' } else { b.is_ascii_lowercase() };
    (groups.iter().enumerate().all(fits) && byte(text, at + groups.len()) < b' ').then_some(at + groups.len())
}
