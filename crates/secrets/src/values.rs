//! Decides whether the value of a secret name is a secret.
//!
//! Where the name and the syntax leave no doubt, any value is, but for a stand-in. How random a value looks counts only
//! where the name is vague or the value could be code.

use crate::Kind;
use crate::alphabet::{byte, holds, is_base64, is_url_safe, part, run_end, starts_with};
use crate::code::is_code;
use crate::made_up::is_made_up;
use crate::names::{Meaning, is_attribute, meaning};
use crate::randomness::{JUDGED_BYTES, is_random, is_wordy, may_be_generated};
use crate::stand_ins::{is_location, is_stand_in};

const SHORTEST_PASSWORD: usize = 4;
const SHORTEST_KEY: usize = 8;
const MOST_JUMBLE_WORDS: usize = 3;
/// A shorter value is not taken for a secret on its looks.
pub(crate) const SHORTEST_RANDOM: usize = 12;

/// How a value is written, which says how likely it is to be data and not code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Style {
    /// Cannot be code: `NAME=value`, an option's argument, an element's text, a table's cell.
    Data,
    /// A string literal.
    Quoted,
    /// Unquoted and alone on its line after its name, as in YAML and INI.
    Line,
    /// `name=value` without spaces, where no argument list goes on: logs, object dumps and connection strings.
    Pair,
    /// Unquoted among other things.
    Inline,
}

pub(crate) fn is_secret(name: &[u8], meaning: Meaning, value: &[u8], style: Style) -> bool {
    let value = part(value, 0..value.len().min(JUDGED_BYTES));
    let is_password = meaning.kind == Kind::Password && !meaning.is_vague;
    if value.len() < if is_password { SHORTEST_PASSWORD } else { SHORTEST_KEY } {
        return false;
    }
    let has_digit = value.iter().any(u8::is_ascii_digit);
    let is_like_token = || value.len() >= SHORTEST_RANDOM && has_token_alphabet(value, meaning.kind);
    // Lexers have tokens too.
    let is_short_word = meaning.kind == Kind::Token && !has_digit && value.len() < SHORTEST_RANDOM;
    let is_candidate = match style {
        _ if value.contains(&b' ') => is_password && (is_passphrase(value) || is_jumble(value)),
        _ if !has_digit && !value.is_ascii() => false,
        _ if meaning.is_vague => {
            is_like_token() && is_more_than_a_name(value) && !is_public_key(value) && !is_float(value)
        }
        Style::Data => is_password || !value.eq_ignore_ascii_case(name),
        Style::Quoted => !is_short_word && !is_label(name, value),
        Style::Line => !is_short_word,
        Style::Pair => is_password || is_random(value),
        Style::Inline if is_password => {
            (has_digit && value.iter().any(u8::is_ascii_alphabetic))
                || (value.len() >= SHORTEST_KEY && is_random(value))
        }
        Style::Inline => is_like_token() && is_random(value),
    };
    let is_unquoted = matches!(style, Style::Line | Style::Pair | Style::Inline);
    let is_expression = || is_call(value) || (is_unquoted && is_code(value, style, is_password));
    is_candidate
        && !is_expression()
        && !is_stand_in(value)
        && (meaning.kind == Kind::Password || !is_made_up(value))
        && !is_location(value)
        && (is_password || !is_pattern(value))
        && (style == Style::Data || !is_version(value))
}

/// A value that ends as names do, in `Key` or `Ids`, gets the benefit of the doubt.
fn is_more_than_a_name(value: &[u8]) -> bool {
    let ends_as_name = || value.ends_with(b"Key") || meaning(value).is_some() || is_attribute(value);
    may_be_generated(value) && (!ends_as_name() || is_random(value))
}

/// Whether the value is written as keys and tokens are, and not as an expression or a pattern.
fn has_token_alphabet(value: &[u8], kind: Kind) -> bool {
    let signs = value.iter().filter(|&&b| !is_base64(b) && !is_url_safe(b)).count();
    let is_syntax =
        |b: &u8| matches!(b, b'(' | b')' | b'[' | b'{' | b'<' | b'>' | b'\t' | b'\\' | b'"' | b'\'' | 0x80..);
    if kind == Kind::Password {
        signs * 2 <= value.len()
    } else {
        signs * 4 <= value.len() && !value.iter().any(is_syntax)
    }
}

/// How RSA and elliptic-curve public keys, and OpenSSH's, begin in base64.
fn is_public_key(value: &[u8]) -> bool {
    ["MIIBIjAN", "MIICIjAN", "MIGfMA0G", "MFkwEwYH", "AAAAB3Nz", "AAAAC3Nz"]
        .iter()
        .any(|start| value.starts_with(start.as_bytes()))
}

fn is_float(value: &[u8]) -> bool {
    value.contains(&b'.') && value.iter().all(|b| b.is_ascii_digit() || b".-+e".contains(b))
}

/// A call or a look-up, cut off at the quote of its argument: `os.getenv(`.
fn is_call(value: &[u8]) -> bool {
    matches!(value, [callee @ .., b'(' | b'['] if callee.iter().all(|&b| b.is_ascii_alphabetic() || b"_.".contains(&b)))
}

/// A regular expression, as lexers keep under names like `TOKEN`.
fn is_pattern(value: &[u8]) -> bool {
    starts_with(value, "/^")
        || value.starts_with(b"qr/^")
        || holds(value, "[0-9")
        || holds(value, "[a-z")
        || holds(value, "(?:")
}

/// What a manifest gives for a package such as `generate-password`: `^1.7.1`.
fn is_version(value: &[u8]) -> bool {
    let start = run_end(value, 0, 2, |b| b"^~>=v".contains(&b));
    let after_number = |from: usize| {
        let end = run_end(value, from, 3, |b| b.is_ascii_digit());
        (end > from && byte(value, end) == b'.').then_some(end + 1)
    };
    after_number(start).and_then(after_number).is_some_and(|patch| byte(value, patch).is_ascii_digit())
}

/// Several words that are a password, and not a prompt, a message or a command.
fn is_passphrase(value: &[u8]) -> bool {
    let is_sentence = byte(value, 0).is_ascii_uppercase() && !value.iter().any(u8::is_ascii_digit);
    byte(value, 0).is_ascii_alphanumeric()
        && value.is_ascii()
        && !is_sentence
        && !value.iter().any(|b| b";|&\"'`:,=(".contains(b))
        && !"password must required invalid".split(' ').any(|word| holds(value, word))
}

/// A generated password that has a space or two among its signs.
fn is_jumble(value: &[u8]) -> bool {
    let words = || value.split(|&b| b == b' ');
    let is_mixed =
        |word: &&[u8]| word.array_windows().any(|[one, next]| one.is_ascii_digit() && next.is_ascii_alphabetic());
    let mixed: usize = words().filter(|word| is_mixed(word) || is_random(word)).map(<[u8]>::len).sum();
    words().count() <= MOST_JUMBLE_WORDS && mixed * 2 >= value.len() && !holds(value, "$(") && !holds(value, "${")
}

/// A literal that names the secret instead of being it: `ACCESS_TOKEN = "access_token"`, `password: "DB_PASSWORD"`.
fn is_label(name: &[u8], value: &[u8]) -> bool {
    if value.iter().any(u8::is_ascii_digit) || meaning(value).is_none() || !is_wordy(value) {
        return false;
    }
    let is_shouted = |text: &[u8]| !text.iter().any(u8::is_ascii_lowercase);
    let letters = |text: &[u8]| -> String {
        text.iter().filter(|b| b.is_ascii_alphabetic()).map(|b| char::from(b.to_ascii_lowercase())).collect()
    };
    let (name_letters, value_letters) = (letters(name), letters(value));
    is_shouted(value)
        || name_letters.contains(&value_letters)
        || (value_letters.contains(&name_letters) && (is_shouted(name) || value.contains(&b'.')))
}
