//! Finds the tildes that the shell expands.

use crate::source::is_name_byte;
use crate::{Part, Word};

pub(super) fn at_start(word: Word) -> Word {
    match word.parts.first() {
        Some(Part::Literal { text, quoted: false }) if text.starts_with('~') => split(word, 0, false),
        _ => word,
    }
}

/// In an assignment's value, a tilde also counts after each `:`.
pub(super) fn in_value(word: Word) -> Word {
    split(word, 0, true)
}

/// Bash treats an argument that looks like an assignment as one: `dd of=~/x`.
pub(super) fn in_argument(word: Word) -> Word {
    if let Some(Part::Literal { text, quoted: false }) = word.parts.first()
        && let Some((name, _)) = text.split_once('=')
        && name.starts_with(|first: char| !first.is_ascii_digit())
        && name.strip_suffix('+').unwrap_or(name).bytes().all(is_name_byte)
    {
        let value_start = name.len() + 1;
        return split(word, value_start, true);
    }
    at_start(word)
}

/// Marks the tilde at offset `start` of the first part and, with `after_colons`, those after a `:`.
fn split(word: Word, start: usize, after_colons: bool) -> Word {
    let count = word.parts.len();
    let mut result = Word::default();
    for (index, part) in word.parts.into_iter().enumerate() {
        match part {
            Part::Literal { text, quoted: false } if text.contains('~') => {
                let mut done = 0;
                for (at, _) in text.match_indices('~') {
                    let (before, rest) = text.split_at(at);
                    let counts = (index == 0 && at == start) || (after_colons && before.ends_with(':'));
                    // A prefix that runs on into quotes or an expansion is only text.
                    if counts
                        && let Some(length) = rest.find(['/', ':']).or((index + 1 == count).then_some(rest.len()))
                        && let Some(user) = rest.get(1..length)
                        && user.bytes().all(|byte| is_name_byte(byte) || matches!(byte, b'+' | b'-' | b'.'))
                    {
                        result.push_text(before.get(done..).unwrap_or_default(), false);
                        result.push(Part::Tilde(user.to_owned()));
                        done = at + length;
                    }
                }
                result.push_text(text.get(done..).unwrap_or_default(), false);
            }
            other => result.push(other),
        }
    }
    result
}
