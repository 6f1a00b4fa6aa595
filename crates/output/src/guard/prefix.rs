//! The guard's own idea of what comes before a program's line: a time, and the names of tasks or containers.

use super::evidence::in_words;

/// A time, a build step and a task's name can all be there.
const MAX_PREFIXES: usize = 3;
/// How far into a line the clock of its stamp can be.
const CLOCK_WITHIN: usize = 28;

/// The line without its prefixes, and with its indent. A prefix that is itself evidence is no prefix.
pub(super) fn message(mut line: &[u8]) -> &[u8] {
    for _ in 0..MAX_PREFIXES {
        if line.first().is_none_or(|byte| !byte.is_ascii_alphanumeric() && !b"[#@<".contains(byte)) {
            break;
        }
        let Some(rest) = after_time(line).or_else(|| after_name(line)) else { break };
        if in_words(line.split_at(line.len() - rest.len()).0).is_some() {
            break;
        }
        line = rest;
    }
    line
}

/// The first word, and what follows the one space after it.
fn word(line: &[u8]) -> (&[u8], &[u8]) {
    let (word, rest) = line.split_at(memchr::memchr(b' ', line).unwrap_or(line.len()));
    (word, rest.get(1..).unwrap_or_default())
}

fn after_time(line: &[u8]) -> Option<&[u8]> {
    if line.starts_with(b"<TIMESTAMP>") || line.starts_with(b"[<TIMESTAMP>]") {
        return Some(word(line).1);
    }
    let colon = memchr::memchr(b':', line.get(..CLOCK_WITHIN).unwrap_or(line))?;
    let (date, clock) = line.split_at(colon);
    let is_date = || date.split(|byte| !byte.is_ascii_alphabetic()).all(|name| name.len() <= 3);
    if !matches!(clock, [b':', b'0'..=b'9', b'0'..=b'9', b':', b'0'..=b'9', ..]) || !is_date() {
        return None;
    }
    let mut rest = word(clock).1;
    loop {
        let (zone, after) = word(rest);
        match zone.strip_suffix(b"]").unwrap_or(zone) {
            b"UTC" | b"GMT" | b"AM" | b"PM" | [b'+' | b'-', b'0' | b'1', _, _, _, ..] => rest = after,
            [b'2', b'0', _, _] if date.first().is_some_and(u8::is_ascii_alphabetic) => rest = after,
            _ => return Some(rest),
        }
    }
}

fn after_name(line: &[u8]) -> Option<&[u8]> {
    let (first, rest) = word(line);
    let has_path_of_test = || first.windows(2).any(|pair| pair == b"::");
    match first {
        b"[PASS]" | b"stdout" | b"stderr" | b"test" | b"ok" | b"at" => None,
        [b'[', b'0'..=b'9', .., b']'] if first.contains(&b'/') => None,
        [b'[', .., b']'] => Some(rest),
        [b'#', b'0'..=b'9', ..] => rest.first()?.is_ascii_digit().then(|| word(rest).1),
        [b'a'..=b'z' | b'@', .., b':'] if !has_path_of_test() => Some(rest),
        [b'a'..=b'z' | b'@', ..] if matches!(rest.trim_ascii_start(), [b'|'] | [b'|', b' ', ..]) => {
            Some(word(rest.trim_ascii_start()).1)
        }
        [b'a'..=b'z' | b'@', ..] if matches!(word(rest).0, [b'a'..=b'z', .., b':']) && !has_path_of_test() => {
            Some(word(rest).1)
        }
        // A job's name and a step's name, each with a tab after it.
        _ => after_time(line.get(memchr::memchr_iter(b'\t', line).nth(1)? + 1..)?),
    }
}
