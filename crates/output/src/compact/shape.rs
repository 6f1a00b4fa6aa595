//! Matches a line against a shape, word by word and without backtracking.

/// In a shape, words are separated by one space and match words separated by any blanks. A word may hold one `*`,
/// for any text, or one `#`, for a number such as `12`, `0.5` or `3/40`. A last word `...` takes the rest of the line.
pub(super) fn fits(line: &str, shape: &str) -> bool {
    let (mut line, mut shape) = (line.as_bytes().trim_ascii_start(), shape.as_bytes());
    loop {
        match shape {
            [] => return line.is_empty(),
            b"..." => return true,
            [b' ', rest @ ..] => {
                if line.first().is_some_and(|byte| !byte.is_ascii_whitespace()) {
                    return false;
                }
                (line, shape) = (line.trim_ascii_start(), rest);
            }
            [wildcard @ (b'*' | b'#'), rest @ ..] => {
                let (suffix, after) = split_word(rest);
                let (word, unread) = split_word(line);
                let Some(middle) = word.strip_suffix(suffix).filter(|_| !word.is_empty()) else { return false };
                if *wildcard == b'#' && !is_number(middle) {
                    return false;
                }
                (line, shape) = (unread, after);
            }
            [byte, rest @ ..] => match line {
                [first, unread @ ..] if first == byte => (line, shape) = (unread, rest),
                _ => return false,
            },
        }
    }
}

/// Whether the line fits one of the shapes, which are separated by `|`.
pub(super) fn fits_any(line: &str, shapes: &str) -> bool {
    let line = line.trim_ascii_start();
    let mut rest = shapes;
    while let Some((shape, after)) = memchr::memchr(b'|', rest.as_bytes()).and_then(|bar| rest.split_at_checked(bar)) {
        if fits(line, shape) {
            return true;
        }
        rest = after.get(1..).unwrap_or_default();
    }
    fits(line, rest)
}

fn split_word(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(text.iter().position(u8::is_ascii_whitespace).unwrap_or(text.len()))
}

fn is_number(word: &[u8]) -> bool {
    word.first().is_some_and(u8::is_ascii_digit) && word.iter().all(|b| b.is_ascii_digit() || b".,/".contains(b))
}

pub(super) fn first_word(line: &str) -> &str {
    line.split_ascii_whitespace().next().unwrap_or_default()
}
