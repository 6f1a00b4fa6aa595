//! Timestamps: a date with a time of day, or a time of day that opens a line. A date alone is not one.

use std::ops::Range;

use crate::log_line::{has_level, is_message};
use crate::prefix;

pub(super) const PLACEHOLDER: &str = "<TIMESTAMP>";
/// GitHub Actions and Azure Pipelines put this before every line, whatever the line is.
const CI_STAMP: &str = "9999-99-99T99:99:99.9999999Z";

/// A quick test of a whole text for `d:dd:dd`.
pub(super) fn may_be_in(text: &str) -> bool {
    let bytes = text.as_bytes();
    memchr::memchr_iter(b':', bytes).any(|at| {
        matches!(
            bytes.get(at.saturating_sub(1)..),
            Some([b'0'..=b'9', b':', b'0'..=b'5', b'0'..=b'9', b':', b'0'..=b'6', b'0'..=b'9', ..])
        )
    })
}

/// The timestamp or placeholder that opens a line, as in CI logs, and what follows the one space after it.
pub(crate) fn leading_timestamp(line: &str) -> Option<(&str, &str)> {
    let bracketed = line.strip_prefix('[');
    let body = bracketed.unwrap_or(line);
    let rest = body.strip_prefix(PLACEHOLDER).or_else(|| after_time(body))?;
    let rest = if bracketed.is_some() { rest.strip_prefix(']')? } else { rest };
    Some((line.get(..line.len() - rest.len())?, rest.strip_prefix(' ')?))
}

/// Where the line's own stamp is. Any other time in a line is something that the line tells.
pub(super) fn own_stamp(line: &str) -> Option<Range<usize>> {
    let labelled = prefix::split(line);
    let start = match labelled.stamp {
        "" => line.len() - after_opening(labelled.body)?.len(),
        stamp
            if is_message(stamp, labelled.body)
                || (stamp.len() == CI_STAMP.len() && shape(stamp, CI_STAMP).is_some()) =>
        {
            (stamp.as_ptr().addr() - line.as_ptr().addr()) + usize::from(stamp.starts_with('['))
        }
        _ => return None,
    };
    let rest = after_time(line.get(start..)?)?;
    // Alone on its line, it is an answer.
    (ends_word(rest) && rest.trim_ascii().len() > 1).then_some(start..line.len() - rest.len())
}

/// The rest after what some formats put before the stamp: its key, the level, or a client's address.
fn after_opening(line: &str) -> Option<&str> {
    let keyed = || line.strip_prefix("time=").or_else(|| line.strip_prefix("ts=")).filter(|_| has_level(line));
    let levelled =
        || line.split_once(' ').filter(|(first, _)| has_level(first)).map(|(_, rest)| rest.trim_ascii_start());
    let served = || line.split_once(' ')?.1.strip_prefix("- - ");
    let rest = keyed().or_else(levelled).or_else(served)?;
    Some(rest.strip_prefix(['"', '[']).unwrap_or(rest))
}

fn after_time(text: &str) -> Option<&str> {
    // Every form has a digit, a colon or a space in these places.
    let may_be = matches!(text.as_bytes(), [b'0'..=b'9', b'0'..=b'9', ..] | [b'A'..=b'W', _, _, b' ' | b',', ..]);
    may_be.then(|| dated(text).or_else(|| clock(text)))?
}

/// Not part of a file's name, nor a field of a CSV row.
fn ends_word(rest: &str) -> bool {
    matches!(
        rest.as_bytes(),
        [] | [b' ' | b'\t' | b']' | b')' | b'"' | b';', ..] | [b'.' | b',' | b':'] | [b'.' | b',' | b':', b' ', ..]
    )
}

/// Strips a shape from the start of `text`. In a shape, `9` is any digit.
#[inline]
fn shape<'a>(text: &'a str, shape: &str) -> Option<&'a str> {
    let (head, rest) = text.split_at_checked(shape.len())?;
    head.as_bytes()
        .iter()
        .zip(shape.as_bytes())
        .all(|(&byte, &want)| byte == want || (want == b'9' && byte.is_ascii_digit()))
        .then_some(rest)
}

fn one_of<'a>(text: &'a str, names: &str) -> Option<&'a str> {
    let (head, rest) = text.split_at_checked(3)?;
    names.as_bytes().chunks(3).any(|name| name == head.as_bytes()).then_some(rest)
}

fn month(text: &str) -> Option<&str> {
    one_of(text, "JanFebMarAprMayJunJulAugSepOctNovDec")
}

/// The rest after `12:34:56`, its fraction and its zone.
fn clock<'a>(text: &'a str) -> Option<&'a str> {
    let mut rest = shape(text, "99:99:99")?;
    if let Some(fraction) = shape(rest, ".9").or_else(|| shape(rest, ",999")) {
        rest = fraction.trim_start_matches(|c: char| c.is_ascii_digit());
    }
    let zone = |rest, form| shape(rest, form).filter(|after| ends_word(after));
    let offset = |rest: &'a str| {
        let digits = rest.strip_prefix(['+', '-'])?;
        zone(digits, "99:99").or_else(|| zone(digits, "9999"))
    };
    rest = zone(rest, "Z").or_else(|| offset(rest.strip_prefix(' ').unwrap_or(rest))).unwrap_or(rest);
    if let [b' ', b'U' | b'G' | b'A' | b'P', ..] = rest.as_bytes() {
        rest = [" UTC", " GMT", " AM", " PM"].into_iter().find_map(|name| zone(rest, name)).unwrap_or(rest);
    }
    Some(rest)
}

/// The rest after a date and time as ISO 8601, Go, Apache, syslog, HTTP or `date` write them.
fn dated(text: &str) -> Option<&str> {
    if text.starts_with(|c: char| c.is_ascii_digit()) {
        let apache = || {
            let year = shape(month(shape(text, "99/")?)?, "/9999")?;
            year.strip_prefix([':', ' '])
        };
        let date = shape(text, "9999-99-99").or_else(|| shape(text, "9999/99/99"));
        return clock(date.and_then(|rest| rest.strip_prefix(['T', ' '])).or_else(apache)?);
    }
    let syslog = |text| {
        let day = month(text)?;
        clock(shape(day, " 99 ").or_else(|| shape(day, "  9 ")).or_else(|| shape(day, " 9 "))?)
    };
    let Some(rest) = one_of(text, "MonTueWedThuFriSatSun") else { return syslog(text) };
    match shape(rest, ", 99 ") {
        Some(rest) => clock(shape(month(rest)?, " 9999 ")?),
        None => syslog(rest.strip_prefix(' ')?).map(|rest| shape(rest, " 9999").unwrap_or(rest)),
    }
}
