//! Text with holes in it.
//!
//! Words, variables and the output of commands are plain strings in which a few control characters stand for what is
//! not literal. Where a hole came from then travels through pipes, variables and substitutions with the text itself.

/// An unquoted `*`.
pub const STAR: char = '\u{1}';
/// An unquoted `?` or `[...]`.
pub const ONE: char = '\u{2}';
/// Text that is only known when the command runs.
pub const UNKNOWN: char = '\u{3}';
/// Unknown text that came from the network.
pub const DOWNLOADED: char = '\u{4}';
/// The value of a variable that is named like a secret.
pub const SECRET: char = '\u{5}';
/// A listing of the whole environment.
pub const ENVIRONMENT: char = '\u{6}';
/// The contents of a file that was loaded into a variable.
pub const LOADED: char = '\u{e}';

pub const fn is_hole(c: char) -> bool {
    matches!(c, UNKNOWN | DOWNLOADED | SECRET | ENVIRONMENT | LOADED)
}

pub const fn is_wildcard(c: char) -> bool {
    matches!(c, STAR | ONE)
}

pub const fn is_mark(c: char) -> bool {
    is_hole(c) || is_wildcard(c)
}

pub fn is_literal(text: &str) -> bool {
    !text.bytes().any(|byte| is_mark(byte.into()))
}

/// The text with its wildcards as they were typed.
pub fn unglobbed(text: &str) -> String {
    text.replace(STAR, "*").replace(ONE, "?")
}

/// The text as a person should see it.
pub fn shown(text: &str) -> String {
    unglobbed(text).replace(is_hole, "…")
}
