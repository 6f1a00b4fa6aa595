//! A text as a person sees it on a terminal, so that a colour code inside a secret does not hide it.

use crate::alphabet::{byte, rest, run_end};
use crate::view::View;

/// The text without escape sequences and zero-width characters, and with full-width digits and their punctuation as
/// ASCII. `None` if the text is plain already.
pub(crate) fn of(original: &[u8]) -> Option<View> {
    let edits = memchr::memchr3_iter(0x1B, 0xEF, 0xE2, original).filter_map(|at| match rest(original, at) {
        [0x1B, b'[', ..] => {
            let last = run_end(original, at + 2, 64, |b| (0x20..0x40).contains(&b));
            Some((at..last + usize::from((0x40..0x7F).contains(&byte(original, last))), None))
        }
        [0x1B, b'(', b'B', ..] | [0xEF, 0xBB, 0xBF, ..] | [0xE2, 0x80, 0x8B..=0x8D, ..] => Some((at..at + 3, None)),
        [0xEF, 0xBC, wide @ (0x88 | 0x89 | 0x8B | 0x8D | 0x90..=0x9A), ..] => Some((at..at + 3, Some(wide - 0x60))),
        _ => None,
    });
    View::of(original, edits)
}
