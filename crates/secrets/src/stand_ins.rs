//! Values that stand where a secret would: references, templates, fillers, stock passwords and addresses.
//!
//! Each test asks for a whole, well-formed shape or for words, so that a generated password does not pass by chance.

use crate::algorithms::is_algorithm;
use crate::alphabet::{byte, ends_with, holds, is_url_safe, part, rest, run_end, run_start, starts_with};
use crate::randomness::{JUDGED_BYTES, is_mixed_case, is_wordy};
use crate::words::is_among;

const NON_VALUES: &str = "true false null none nil yes no on off undefined empty unset required optional string str \
    text bytes bool boolean int integer number any object array unknown default hidden masked filtered missing invalid \
    incorrect wrong expired error failed passed skipped enabled disabled ignore always never prompt ask stdin env file \
    value password passwd pass pwd token key todo tbd n/a inherit read write varchar char self this await new \
    input data name bar baz foo type option options argument parameter instead confirm passwort kennwort wachtwoord \
    senha sensitive encrypted incomplete xxx yyy zzz";
/// What the images, tutorials and frameworks of local development set.
const STOCK_PASSWORDS: &str = "postgres postgresql mysql mariadb mongo mongodb redis rabbitmq guest root admin user \
    test testing dev development local localhost example secret minio minioadmin elastic keycloak grafana airflow \
    neo4j docker vagrant sail localstack changeit notsecret";
/// A value that ends in one pattern repeated over this many bytes was typed by holding keys down.
const REPEATED_TAIL: usize = 20;
const LONGEST_REPEATED_PATTERN: usize = 4;

/// A reference to a secret kept elsewhere, or a filler that stands where one would.
pub(crate) fn is_stand_in(value: &[u8]) -> bool {
    let value = part(value, 0..value.len().min(JUDGED_BYTES));
    is_among!(value, NON_VALUES)
        || is_stock_password(value)
        || is_reference(value)
        || has_interpolation(value)
        || is_filler(value)
        || holds(value, "redacted")
        || holds(value, "example")
        || value.starts_with(b"$ANSIBLE_VAULT;")
        || starts_with(value, "enc[")
        || (value.starts_with(b"ENC(") && value.ends_with(b")"))
        || is_sample(value)
        || is_algorithm(value)
        || value.ends_with(b"...")
        || value.ends_with("…".as_bytes())
        || (is_wordy(value) && is_instruction(value))
}

pub(crate) fn is_stock_password(value: &[u8]) -> bool {
    is_among!(value, STOCK_PASSWORDS)
}

fn is_reference(value: &[u8]) -> bool {
    let is_name = |name: &[u8]| {
        let is_plain = name.iter().all(|&b| is_url_safe(b) || b".:/ =".contains(&b));
        (is_plain && !is_mixed_case(name)) || is_wordy(name)
    };
    match value {
        [b'%', b's' | b'v'] | [b'%', b'(', .., b')', b's'] | [b'<', b'%' | b'<' | b'?', ..] => true,
        [b'_', b'_', .., b'_', b'_'] => true,
        [b'%', name @ .., b'%' | b's' | b'v'] | [b'@', name @ .., b'@'] | [b'-', b'-', name @ ..] => is_name(name),
        [b'<', name @ .., b'>'] | [b'{', name @ .., b'}'] | [b'[', name @ .., b']'] | [b'(', name @ .., b')'] => {
            is_name(name) || name.contains(&b' ')
        }
        [b'$', name @ .., b'}' | b']'] => {
            let end = run_end(name, 0, usize::MAX, is_url_safe);
            end > 2 && matches!(byte(name, end), b'{' | b'[') && is_name(part(name, 0..end))
        }
        [b'$' | b'<' | b'{' | b'[' | b'(' | b':' | b'\\', name @ ..] => is_name(name),
        _ => false,
    }
}

/// `${name}`, `$(command)`, `{{ name }}`, `#{name}` or `{}`, closed or else cut off at a space or a quote.
fn has_interpolation(value: &[u8]) -> bool {
    memchr::memchr2_iter(b'{', b'(', value).any(|at| {
        let close = match (byte(value, at.wrapping_sub(1)), rest(value, at)) {
            (b'$' | b'#' | b'{', [b'{', ..]) | (_, [b'{', b'%', b' ', ..]) => b'}',
            (b'$', _) => b')',
            (_, [b'{', b'}', ..]) => return value.len() < 8 || is_wordy(value),
            _ => return false,
        };
        let name = run_end(value, at + 1, usize::MAX, |b| is_url_safe(b) || b".{[/".contains(&b));
        let word = part(value, at + 1..name);
        let is_ended = matches!(byte(value, name), 0 | b' ' | b':' | b'(') || rest(value, name).contains(&close);
        is_ended && (at <= 1 || !is_mixed_case(word) || is_wordy(word))
    })
}

/// Words that say that the value is not the real one.
fn is_instruction(value: &[u8]) -> bool {
    let first = part(value, 0..run_end(value, 0, usize::MAX, |b| b.is_ascii_alphabetic()));
    let last = rest(value, run_start(value, value.len(), usize::MAX, |b| b.is_ascii_alphabetic()));
    starts_with(value, "your")
        || is_among!(first, "fake dummy mock sample invalid insert")
        || starts_with(value, "not-a-")
        || starts_with(value, "not_a_")
        || is_among!(last, "here fake dummy invalid short")
        || holds(value, "placeholder")
        || holds(value, "replace")
        || (holds(value, "change") && ends_with(value, "me"))
        || holds(value, "changeme")
        || holds(value, "change_me")
        || holds(value, "change-me")
        || holds(value, "-your-")
}

/// What documentation writes into a key of the right length. AWS ends its samples in `EXAMPLE`.
pub(crate) fn is_sample(value: &[u8]) -> bool {
    let start = part(value, 0..value.len().min(JUDGED_BYTES));
    value.ends_with(b"EXAMPLE") || holds(start, "_your_") || holds(start, "exampleexample")
}

/// A password that manuals use, which is one only at a host that exists.
pub(crate) fn is_sample_password(value: &[u8]) -> bool {
    is_among!(value, "hunter2 s3cr3t s3cret secr3t passw0rd p4ssw0rd pa55word pass:word mypassword mysecret")
}

/// `xxxxxxxx`, `********`, `0000-0000`, `sk-aaaaaaaaaaaaaaaaaaaa`.
pub(crate) fn is_filler(value: &[u8]) -> bool {
    let filling = value.iter().filter(|&&b| matches!(b, b'x' | b'X' | b'*' | b'0' | b'.' | b'-' | b'_' | b'#')).count();
    let repeats = |tail: &[u8; REPEATED_TAIL]| {
        (1..=LONGEST_REPEATED_PATTERN).any(|period| tail.iter().zip(rest(tail, period)).all(|(one, next)| one == next))
    };
    filling * 5 >= value.len() * 4 || value.last_chunk().is_some_and(repeats) || value.starts_with("•••".as_bytes())
}

/// A path, a URL or a secret store's address.
pub(crate) fn is_location(value: &[u8]) -> bool {
    let word_at = |from: usize| part(value, from..run_end(value, from, 16, |b| b.is_ascii_alphanumeric()));
    let is_path = match value {
        [b'.' | b'~', b'/', after @ ..] | [b'.', b'.', b'/', after @ ..] | [_, b':', b'\\', after @ ..] => {
            after.iter().all(|&b| is_url_safe(b) || b"./\\ ".contains(&b))
        }
        [b'/', ..] => {
            is_among!(word_at(1), "users home root etc var run tmp opt usr srv mnt private") || is_wordy(value)
        }
        _ => false,
    };
    let scheme = word_at(0);
    let extension = run_start(value, value.len(), 5, |b| b.is_ascii_alphanumeric());
    is_path
        || holds(value, "://")
        || (byte(value, scheme.len()) == b':' && is_among!(scheme, "arn vault env file urn classpath sha256 sha512"))
        || (byte(value, scheme.len()) == b'-'
            && is_among!(scheme, "sha1 sha256 sha384 sha512")
            && !is_wordy(rest(value, scheme.len())))
        || value.starts_with(b"projects/")
        || (byte(value, extension.wrapping_sub(1)) == b'.'
            && is_among!(
                rest(value, extension),
                "pem key json txt p12 pfx jks crt yml yaml pub png jpg pdf zip csv html"
            ))
}
