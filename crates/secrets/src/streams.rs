//! How much of a text that is still being written can be let out, without letting out the start of a secret.

use std::iter;

use crate::alphabet::{is_base64, is_url_safe, part, rest, run_start};
use crate::randomness::{is_mixed_case, is_random};
use crate::{Finding, Kind, formats};

/// How far back a secret can reach, with what gives it away. Enough for a large private key in UTF-16.
pub const CONTEXT_BYTES: usize = 64 << 10;
/// How far back the marker of an unfinished token is looked for.
const LONGEST_TOKEN: usize = 4 << 10;
/// A shorter word tells too little to be taken for generated.
const SHORTEST_RANDOM_WORD: usize = 12;
const PORT_DIGITS: usize = 5;
/// Ways in which a secret may go on. Digits suit most patterns of a user's own.
const CONTINUATIONS: [&str; 2] =
    ["q7Vn2Lx9Wb4Hd6Mz1Jc8Fy3Tg5Rk0PuN7w2Xe9Qa4", "7294618350729461835072946183507294618350729461835072946183507294"];
/// What may close a value: the end of its line, a quote or a tag.
const CLOSINGS: [&str; 4] = ["\n", "\"\n", "'\n", "</a>\n"];
/// Only the `@` shows that a URL holds a password.
const URL_CONTINUATION: &str = "q7V@host/\n";

/// The length of the start of `text` in which no secret is unfinished, whatever follows. `scan` finds the secrets.
///
/// A name such as `password:` is settled without its value, so whatever is let out later must be scanned together
/// with the [`CONTEXT_BYTES`] before it.
pub fn settled(text: &[u8], scan: impl Fn(&str) -> Vec<Finding>) -> usize {
    let start = text.len().saturating_sub(CONTEXT_BYTES);
    let recent = same_length_text(rest(text, start));
    let as_utf8 = unfinished_from(&recent, &scan);
    // In UTF-16, the same text has a NUL beside each character.
    let as_utf16 = recent.contains('\0').then(|| unfinished_from(&recent.replace('\0', ""), &scan)).flatten();
    let as_utf16 =
        as_utf16.and_then(|at| recent.bytes().enumerate().filter(|&(_, b)| b != 0).nth(at)).map(|(at, _)| at);
    as_utf8.into_iter().chain(as_utf16).min().map_or(text.len(), |at| start + at)
}

/// Each byte that is not UTF-8 becomes DEL, which like it is neither a space nor a letter.
fn same_length_text(bytes: &[u8]) -> String {
    bytes
        .utf8_chunks()
        .flat_map(|chunk| iter::once(chunk.valid()).chain(chunk.invalid().iter().map(|_| "\x7f")))
        .collect()
}

/// Where a secret starts that the end of `text` may be in the middle of.
fn unfinished_from(text: &str, scan: &impl Fn(&str) -> Vec<Finding>) -> Option<usize> {
    let (bytes, end) = (text.as_bytes(), text.len());
    let spanning = |continuation: &str| {
        let findings = scan(&format!("{text}{continuation}"));
        findings.into_iter().find(|finding| finding.range.start < end && finding.range.end > end)
    };
    let [random, digits] = CONTINUATIONS;
    let continuations = CLOSINGS.map(|closing| format!("{random}{closing}")).into_iter().chain([digits.to_owned()]);
    let continued = continuations.filter_map(|continuation| spanning(&continuation));
    let is_port = |start: usize| end - start <= PORT_DIGITS && rest(bytes, start).iter().all(u8::is_ascii_digit);
    let in_url = spanning(URL_CONTINUATION).filter(|found| found.kind == Kind::Password && !is_port(found.range.start));
    let marked = (end.saturating_sub(LONGEST_TOKEN)..end).find(|&at| formats::is_unfinished_at(bytes, at));
    continued.chain(in_url).map(|finding| finding.range.start).chain(marked).chain(random_last_word(bytes)).min()
}

/// Some providers put their marker after the random part. Hashes and ids are in one case, and pass.
fn random_last_word(text: &[u8]) -> Option<usize> {
    let start = run_start(text, text.len(), LONGEST_TOKEN, |b| is_base64(b) || is_url_safe(b));
    let word = part(text, start..text.len());
    (word.len() >= SHORTEST_RANDOM_WORD && is_mixed_case(word) && is_random(word)).then_some(start)
}
