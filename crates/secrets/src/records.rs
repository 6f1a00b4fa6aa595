//! Records that have the name in one field and the value in another: `{"Name": "DB_PASSWORD", "Value": "..."}`, and the
//! same in YAML, XML, property lists and long options.

use std::ops::Range;

use crate::Kind;
use crate::alphabet::{
    before, byte, ends_with, is_blank, is_quote, is_url_safe, part, rest, run_end, run_start, skip_blanks,
};
use crate::assignments::{LONGEST_NAME, report_value};
use crate::lines::opens_line;
use crate::names::Meaning;
use crate::search::Search;
use crate::values::Style;
use crate::words::is_among;

/// How far from its name a value is looked for.
const LONGEST_RECORD: usize = 512;

fn is_closing(b: u8) -> bool {
    is_quote(b) || b == b'\\'
}

/// Examines the record around `name`, if the name is the value of a field such as `name` or `key`.
pub(crate) fn detect(search: &mut Search, name: Range<usize>, meaning: Meaning) {
    let text = search.text;
    let path = run_start(text, name.start, LONGEST_NAME, |b| is_url_safe(b) || b == b'/' || b == b'.');
    // .NET nests names with colons: `Smtp:Password`.
    let is_nested = before(text, path) == b':' && before(text, path - 1).is_ascii_alphanumeric();
    let path = if is_nested { run_start(text, path, LONGEST_NAME, |b| is_url_safe(b) || b == b':') } else { path };
    let signs = run_start(text, path, 24, |b| is_closing(b) || matches!(b, b' ' | b':' | b'=' | b'>'));
    let label = part(text, run_start(text, signs, 24, is_url_safe)..signs);
    let is_field = label.starts_with(b"--") || part(text, signs..path).iter().any(|b| b":=>".contains(b));
    let is_kind = label == b"type" && part(text, name.clone()) == b"secret";
    if let Some(from) = enclosed_value(text, name.end, label) {
        report_value(search, part(text, name), meaning, from, Style::Inline);
    } else if label == b"set" && rest(text, name.end).starts_with(b" --body ") {
        report_value(search, part(text, name.clone()), meaning, name.end + " --body ".len(), Style::Data);
    } else if is_field
        && (ends_with(label, "name")
            || ends_with(label, "key")
            || is_among!(label, "id --secret-id variable")
            || is_kind)
    {
        read(search, name, label, meaning);
    }
}

/// The one word of `<entry key="name">value</entry>`, or of the next cell in HTML. Translations are written so too.
fn enclosed_value(text: &[u8], name_end: usize, label: &[u8]) -> Option<usize> {
    let from = match rest(text, name_end) {
        [b'"', b'>', ..] if matches!(label, b"name" | b"key") => name_end + 2,
        after if after.starts_with(b"</td><td>") => name_end + "</td><td>".len(),
        _ => return None,
    };
    let end = run_end(text, from, LONGEST_RECORD, |b| b > b' ' && b != b'<');
    (end > from && byte(text, end) == b'<').then_some(from)
}

/// Examines a record that says in another way that its value is secret. `at` is inside the words that say so.
pub(crate) fn detect_marked(search: &mut Search, at: usize) {
    let text = search.text;
    let (earlier, after) = (part(text, 0..at), rest(text, at));
    if let Some(after) = after.strip_prefix(b"SecureString") {
        // PowerShell is given the text next, and AWS prints it in the next column.
        let is_next = earlier.ends_with(b"ConvertTo-") || (earlier.ends_with(b"\t") && after.starts_with(b"\t"));
        let from = text.len() - after.strip_prefix(b" -String").unwrap_or(after).len() + 1;
        if is_next && byte(text, from) != b'-' {
            report_value(search, b"", Meaning { kind: Kind::Password, is_vague: false }, from, Style::Data);
        }
    }
    let is_sure = (after.starts_with(b"SecureString") && matches!(before(text, at), b' ' | b'"'))
        || (after.starts_with(b"secrets/") && earlier.ends_with(b".vault.azure.net/"))
        || (after.starts_with(b"nsitive\":")
            && earlier.ends_with(b"\"se")
            && rest(text, skip_blanks(text, at + 9)).starts_with(b"true"));
    if is_sure || after.starts_with(b"keyName\"") {
        let end = run_end(text, at, LONGEST_NAME, is_url_safe);
        let kind = if is_sure { Kind::Password } else { Kind::ApiKey };
        read(search, at..end, b"", Meaning { kind, is_vague: !is_sure });
    }
}

fn read(search: &mut Search, name: Range<usize>, label: &[u8], meaning: Meaning) {
    let text = search.text;
    if name.start < search.records_from {
        return;
    }
    let floor = search.records_from.max(name.start.saturating_sub(LONGEST_RECORD));
    let (later, examined) = value_field(text, name.end..text.len().min(name.end + LONGEST_RECORD), label);
    // A field that says less than the name must not keep the name from being examined.
    search.records_from = if label.is_empty() && later.is_some() { name.end } else { examined };
    let earlier = || value_field(text, record_start(text, floor..name.start)?..name.start, b"").0;
    if let Some((from, style)) = later.or_else(earlier).filter(|&(from, _)| byte(text, from) != b'{') {
        report_value(search, part(text, name), meaning, from, style);
    }
}

/// Where the object, tag or list item opens that the end of `range` is in.
fn record_start(text: &[u8], range: Range<usize>) -> Option<usize> {
    let at = range.rev().find(|&at| matches!(rest(text, at), [b'{' | b'}' | b'<' | b'>', ..] | [b'-', b' ', ..]))?;
    matches!(byte(text, at), b'{' | b'<' | b'-').then_some(at + 1)
}

/// The first value field in `range` before the record ends or `label` comes again, and how far the text was read.
fn value_field(text: &[u8], range: Range<usize>, label: &[u8]) -> (Option<(usize, Style)>, usize) {
    let (mut at, mut depth) = (range.start, 0);
    while at < range.end {
        let end = run_end(text, at, range.end - at, is_url_safe);
        let word = part(text, at..end);
        match (word, rest(text, at)) {
            (_, [b'{', ..]) => depth += 1,
            (_, [b'}', ..]) if depth > 0 => depth -= 1,
            (_, [b'}', ..] | [b'/', b'>', ..] | [b'\n', b'\n', ..]) | (b"---" | b"--" | b"valueFrom", _) => break,
            (b"-", [_, b' ', b'a'..=b'z' | b'A'..=b'Z', ..]) if before(text, at) <= b' ' => break,
            ([], _) => {}
            _ if depth > 0 || before(text, at) == b'/' => {}
            _ if word == label => break,
            // In a property list, the element after the key holds its value.
            (b"string" | b"data", _) if label == b"key" && before(text, at) == b'<' && byte(text, end) == b'>' => {
                return (Some((end + 1, Style::Data)), end);
            }
            _ if ends_with(word, "value") => {
                if let Some(value) = after_sign(text, at..end) {
                    return (Some(value), end);
                }
            }
            _ => {}
        }
        at = end.max(at + 1);
    }
    (None, at)
}

fn after_sign(text: &[u8], field: Range<usize>) -> Option<(usize, Style)> {
    let sign = skip_blanks(text, run_end(text, field.end, 4, is_closing));
    match rest(text, sign) {
        [b'=', b'>', ..] => Some((skip_blanks(text, sign + 2), Style::Inline)),
        [b'>', ..] => Some((sign + 1, Style::Data)),
        [b'=', next, ..] if sign == field.end && !is_blank(*next) => Some((sign + 1, Style::Pair)),
        [b'=', ..] => Some((skip_blanks(text, sign + 1), Style::Inline)),
        [b':', ..] => {
            Some((skip_blanks(text, sign + 1), if opens_line(text, field.start) { Style::Line } else { Style::Inline }))
        }
        _ => (byte(text, field.start) == b'-' && sign > field.end).then_some((sign, Style::Data)),
    }
}
