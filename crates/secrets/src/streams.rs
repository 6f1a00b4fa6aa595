//! Where a text that is still being written can be cut without cutting a secret from what gives it away.

use memchr::memmem;

use crate::alphabet::{is_url_safe, part, rest, run_start};
use crate::names::meaning;
use crate::private_keys::opens_at;

/// An opening line with no closing one within this many bytes opens no key.
const LONGEST_KEY: usize = 32 << 10;

/// How much of the start of `text` can be scanned now, whatever follows: whole lines, short of a private key that is
/// still open and of a name whose value is on the next line.
pub fn settled(text: &[u8]) -> usize {
    let line_start = |at: usize| memchr::memrchr2(b'\n', b'\r', part(text, 0..at)).map_or(0, |end| end + 1);
    let end = line_start(text.len());
    let recent = end.saturating_sub(LONGEST_KEY);
    let opening = memmem::rfind(part(text, recent..end), b"-----BEGIN ").map(|offset| recent + offset);
    if let Some(at) = opening.filter(|&at| opens_at(text, at))
        && memmem::find(rest(part(text, 0..end), at), b"-----END ").is_none()
    {
        return line_start(at);
    }
    let name_end = run_start(text, end, 16, |b| b.is_ascii_whitespace() || b":=|>+-\"',".contains(&b));
    let name = part(text, run_start(text, name_end, 80, is_url_safe)..name_end);
    let is_continued = part(text, 0..end).trim_ascii_end().ends_with(b"\\");
    if is_continued || meaning(name).is_some() { line_start(name_end) } else { end }
}
