//! Matches the shapes of `formats.txt`: credentials that their providers mark.

use std::ops::Range;

use crate::Kind;
use crate::alphabet::{
    before, begins_word, byte, holds, is_base64, is_blank, is_quote, is_url_safe, part, rest, run_end, run_start,
};
use crate::index::{Marker, markers_at};
use crate::randomness::{is_mixed_case, is_random, is_wordy};
use crate::search::Search;
use crate::stand_ins::is_filler;

/// A field without an upper bound that fails after this many bytes is not tried again inside the same run.
const LONG_RUN: usize = 64;

struct Field<'s> {
    alphabet: &'s [u8],
    least: usize,
    most: usize,
}

impl<'s> Field<'s> {
    /// The field that `shape` starts with, and the rest of the shape.
    fn parse(shape: &'s [u8]) -> Option<(Self, &'s [u8])> {
        let shape = shape.strip_prefix(b"<")?;
        let colon = run_end(shape, 0, 8, |b| b != b':');
        let (least, after) = number(rest(shape, colon + 1));
        let (most, after) = match after {
            [b'-', b'>', ..] => (usize::MAX, rest(after, 1)),
            [b'-', bound @ ..] => number(bound),
            _ => (least, after),
        };
        Some((Self { alphabet: part(shape, 0..colon), least, most }, rest(after, 1)))
    }

    fn accepts(&self) -> fn(u8) -> bool {
        match self.alphabet {
            b"digit" => |b| b.is_ascii_digit(),
            b"hex" => |b| b.is_ascii_hexdigit(),
            b"upper" => |b| b.is_ascii_uppercase() || b.is_ascii_digit(),
            b"lower" => |b| b.is_ascii_lowercase() || b.is_ascii_digit(),
            b"alnum" => |b| b.is_ascii_alphanumeric(),
            b"word" => |b| b.is_ascii_alphanumeric() || b == b'_',
            b"url" => is_url_safe,
            b"b64" => is_base64,
            b"dotted" => |b| is_base64(b) || matches!(b, b'-' | b'_' | b'.' | b'~'),
            b"escaped" => |b| is_base64(b) || matches!(b, b'-' | b'_' | b'.' | b'~' | b'%'),
            b"blank" => is_blank,
            b"visible" => |b| b.is_ascii_graphic() && !is_quote(b),
            _ => |_| false,
        }
    }
}

fn number(text: &[u8]) -> (usize, &[u8]) {
    let end = run_end(text, 0, 4, |b| b.is_ascii_digit());
    (part(text, 0..end).iter().fold(0, |sum, digit| sum * 10 + usize::from(digit - b'0')), rest(text, end))
}

/// Tries every format whose marker is at `at`.
pub(crate) fn detect(search: &mut Search, at: usize) {
    if at < search.formats_from {
        return;
    }
    let text = search.text;
    for marker in markers_at(rest(text, at)) {
        if byte(text, at).is_ascii_alphanumeric() && !begins_word(text, at) && !marker.shape().contains(&b'&') {
            continue;
        }
        let key = marker.text().as_ptr() as usize;
        search.failed_runs.retain(|&(_, until)| at < until);
        if search.failed_runs.iter().any(|&(failed, _)| failed == key) {
            continue;
        }
        let mut open_run_end = at;
        let found = matched(text, at, marker, &mut open_run_end).filter(|range| is_plausible(text, at, marker, range));
        match found.and_then(|range| Some((range, rule_and_kind(marker)?))) {
            Some((range, (rule, kind))) => {
                // Providers' own documentation ends its sample keys this way.
                let certain = !holds(part(text, range.clone()), "example");
                search.formats_from = search.formats_from.max(range.end);
                search.report(range, kind, rule, certain);
            }
            None if open_run_end > at + LONG_RUN => search.failed_runs.push((key, open_run_end)),
            None => {}
        }
    }
}

/// Whether a marker is at `at`, and the text has its shape for as long as the text goes on.
pub(crate) fn is_unfinished_at(text: &[u8], at: usize) -> bool {
    let starts_word = !byte(text, at).is_ascii_alphanumeric() || begins_word(text, at);
    markers_at(rest(text, at)).into_iter().any(|marker| {
        let (mut shape, mut end) = (marker.shape(), at + marker.text().len());
        match Field::parse(shape) {
            Some((field, [b'&', after @ ..]))
                if at - run_start(text, at, field.most, field.accepts()) >= field.least =>
            {
                shape = after;
            }
            Some((_, [b'&', ..])) => return false,
            _ if !starts_word => return false,
            _ => {}
        }
        while let ([next, after @ ..], true) = (shape, end < text.len()) {
            (end, shape) = match Field::parse(shape) {
                Some((field, after)) => match run_end(text, end, field.most, field.accepts()) {
                    run if run < text.len() && run - end < field.least => return false,
                    run => (run, after),
                },
                None if *next == b'^' => (end, after),
                None if *next == byte(text, end) => (end + 1, after),
                None => return false,
            };
        }
        end == text.len()
    })
}

fn rule_and_kind(marker: &Marker) -> Option<(&'static str, Kind)> {
    let (rule, kind) = marker.names()?;
    Some((rule, Kind::from_name(kind)?))
}

/// The secret, if the text around the marker has the marker's shape.
fn matched(text: &[u8], at: usize, marker: &Marker, open_run_end: &mut usize) -> Option<Range<usize>> {
    let mut shape = marker.shape();
    let mut start = at;
    if let Some((field, [b'&', after @ ..])) = Field::parse(shape) {
        start = run_start(text, at, field.most, field.accepts());
        let is_apart = begins_word(text, start) || part(text, 0..start).ends_with(b"/bot");
        if at - start < field.least || !is_apart {
            return None;
        }
        shape = after;
    }
    let mut end = at + marker.text().len();
    while let [next, after @ ..] = shape {
        if let Some((field, after)) = Field::parse(shape) {
            let run = run_end(text, end, field.most, field.accepts());
            if field.most == usize::MAX {
                *open_run_end = run;
            }
            if run - end < field.least {
                return None;
            }
            (end, shape) = (run, after);
            continue;
        }
        match next {
            b'^' => start = end,
            literal if byte(text, end) == *literal => end += 1,
            _ => return None,
        }
        shape = after;
    }
    // A full stop after a token ends the sentence.
    (!byte(text, end).is_ascii_alphanumeric()).then(|| start..run_start(text, end, 3, |b| b == b'.'))
}

/// Tells a credential from an identifier, a documentation filler or a stretch of some encoded file.
fn is_plausible(text: &[u8], at: usize, marker: &Marker, range: &Range<usize>) -> bool {
    let after_marker = (at + marker.text().len()).max(range.start);
    let body = part(text, if range.start < at { range.clone() } else { after_marker..range.end });
    let is_faint = marker.text().len() <= 4 && marker.text().iter().all(|&b| is_base64(b));
    if is_faint && is_inside_blob(text, range) {
        return false;
    }
    let is_varied =
        is_mixed_case(body) || (body.iter().any(u8::is_ascii_digit) && body.iter().any(u8::is_ascii_alphabetic));
    // A typed sample in a provider's whole format still counts: it is what people try the redaction with.
    !is_filler(body) && !is_wordy(body) && (marker.text().len() > 3 || range.start < at || is_varied)
}

fn is_inside_blob(text: &[u8], range: &Range<usize>) -> bool {
    let continues = run_end(text, range.end, 24, is_base64) - range.end == 24 && byte(text, range.end) != b'/';
    let is_continued = matches!(before(text, range.start), b'+' | b'/')
        && is_random(part(text, run_start(text, range.start, 24, is_base64)..range.start));
    continues || is_continued
}
