//! Unquoted values that are code: variables, types, calls and numbers.

use crate::alphabet::{before, byte, ends_with, part, rest, run_end};
use crate::names::{last_word, meaning};
use crate::randomness::{is_mixed_case, is_wordy};
use crate::values::Style;
use crate::words::is_among;

/// A shorter value in camel case may be a generated one.
const SHORTEST_NAME: usize = 14;

/// Whether the value reads as an expression or a type. Among other code any identifier does. Where a setting is as
/// likely, only one that no password resembles.
pub(crate) fn is_code(value: &[u8], style: Style, is_password: bool) -> bool {
    let start = run_end(value, 0, 3, |b| matches!(b, b'&' | b'*' | b'!' | b'@'));
    let end = run_end(value, start, usize::MAX, |b| b.is_ascii_alphanumeric() || b == b'_' || b == b'.');
    let (path, after) = (part(value, start..end), rest(value, end));
    if let [b'-', number @ ..] = value
        && byte(number, 0).is_ascii_digit()
    {
        return is_number(number);
    }
    if byte(path, 0).is_ascii_digit() {
        return is_number(value) || (style == Style::Inline && value.len() < 6);
    }
    let is_among_code = style == Style::Inline;
    if matches!(after, [] | [b'!' | b'?']) {
        let is_asserted = !after.is_empty() && (path.contains(&b'.') || meaning(path).is_some());
        return (after.is_empty() || is_asserted || after == b"?")
            && is_variable(path, start > 0, is_among_code, is_password);
    }
    let is_continued = matches!(
        after,
        [b'(' | b'[' | b'<' | b'{', ..]
            | [b':', b':', ..]
            | [b'-', b'>', ..]
            | [b'!', b'(' | b'[' | b'.', ..]
            | [b'?', b'.', ..]
    );
    if is_among_code {
        // Minified code has short names and no spaces.
        let is_operation =
            path.contains(&b'.') || path.len() <= 2 || after.starts_with(b"||") || after.starts_with(b"&&");
        return is_continued || (is_operation && !matches!(byte(after, 0), b'+' | b'/' | b'-' | b'=' | b'~'));
    }
    let is_closed = matches!(before(value, value.len()), b')' | b']' | b'>' | b'}' | b'(' | b'[');
    is_continued && ((is_closed && (!is_mixed_case(path) || is_wordy(path))) || is_wordy(value))
}

fn is_variable(path: &[u8], has_sigil: bool, is_among_code: bool, is_password: bool) -> bool {
    let is_numbered = before(path, path.len()).is_ascii_digit();
    let is_hump = |&[one, next]: &[u8; 2]| {
        (one.is_ascii_lowercase() || (one.is_ascii_digit() && !is_numbered)) && next.is_ascii_uppercase()
    };
    let is_camel = path.array_windows().any(is_hump);
    let is_joined = path.iter().any(|&b| b == b'_' || b == b'.');
    let is_telling = || meaning(path).is_some();
    let is_shaped = if is_among_code {
        // The second field of a form is `password2`.
        let is_second = is_numbered && !before(path, path.len() - 1).is_ascii_digit();
        has_sigil || is_camel || is_joined || ((is_second || is_mixed_case(path)) && is_telling())
    } else {
        let is_typed =
            || is_among!(last_word(path), "str string type field bytes error exception array input hash mgr");
        !is_numbered
            && (has_sigil
                || is_joined
                || (is_camel && (is_telling() || is_typed() || (!is_password && path.len() >= SHORTEST_NAME))))
    };
    // A name such as `DEVPROPCOMPKEY` is hardly words, but a generated value does not end so.
    let is_type_of_key = is_among_code && path.iter().all(u8::is_ascii_alphabetic) && ends_with(path, "key");
    is_type_of_key || (is_shaped && ((path.contains(&b'.') && is_telling()) || is_wordy(path)))
}

/// A short hexadecimal number, or a number with its type after it, such as `4096i32`.
fn is_number(value: &[u8]) -> bool {
    let is_hexadecimal = value.starts_with(b"0x") && value.len() < 32;
    let digits = run_end(value, if is_hexadecimal { 2 } else { 0 }, usize::MAX, |b| {
        b.is_ascii_digit() || b == b'_' || (is_hexadecimal && b.is_ascii_hexdigit())
    });
    (is_hexadecimal && digits == value.len()) || is_among!(rest(value, digits), "i16 i32 i64 u16 u32 u64 l u ul ull")
}
