//! Values under a secret name: in env files, JSON, YAML, TOML, INI, XML, code, query strings and long options.

use std::ops::Range;

use crate::alphabet::{
    before, begins_word, byte, ends_line, ends_with, holds, is_quote, is_url_safe, part, rest, run_end, run_start,
    skip_blanks, starts_with,
};
use crate::lines::{self, Line};
use crate::literals::{bare_end, braced, line_value_end, quoted, skip_annotations};
use crate::names::{Meaning, hinted_meaning, is_harmless_key, is_secret_parent, meaning};
use crate::randomness::{JUDGED_BYTES, is_generated, is_mixed_case, is_wordy};
use crate::search::Search;
use crate::separators::{is_last_on_line, is_openssl_password, value_start};
use crate::values::{SHORTEST_RANDOM, Style, is_secret};
use crate::words::is_among;
use crate::{Kind, blocks, commands, expressions, headers, phrases, private_keys, records, tables};

pub(crate) const LONGEST_NAME: usize = 80;
/// Under a bare `key`, shorter values are mostly the ids of records.
const SHORTEST_BARE_KEY: usize = 24;

/// Examines the name that holds the keyword at `at`.
pub(crate) fn detect(search: &mut Search, at: usize) {
    if at < search.names_from {
        return;
    }
    let text = search.text;
    let end = run_end(text, at, usize::MAX, is_url_safe);
    search.names_from = end;
    if matches!(rest(text, end), [b'.' | b'/', b'a'..=b'z' | b'A'..=b'Z' | b'_' | b' ' | b'\n', ..]) {
        return;
    }
    let start = run_start(text, at, LONGEST_NAME, is_url_safe);
    let start = if before(text, start) == b'\\' && begins_word(text, start + 1) { start + 1 } else { start };
    if end - start > LONGEST_NAME || part(text, 0..start).ends_with(b"<REDACTED:") {
        return;
    }
    let name = part(text, start..end);
    // Most uses of the word are in prose, which the short word after it shows.
    let next_word = run_end(text, end + 1, SHORTEST_RANDOM, |b| b.is_ascii_lowercase());
    if name == b"key" && byte(text, end) == b' ' && next_word > end + "is ".len() && byte(text, next_word) == b' ' {
        return;
    }
    let meaning = placed_meaning(text, start..end).or_else(|| meaning(name)).or_else(|| hinted_meaning(name));
    match meaning {
        // A type in a namespace: `AWS::KMS::ReplicaKey`.
        Some(meaning) if meaning.is_vague && part(text, 0..start).ends_with(b"::") => {}
        Some(meaning) => examine(search, start..end, meaning),
        None if is_among!(name, "key primarykey") => examine_bare_key(search, start..end),
        None if name == b"--password-stdin" => commands::detect_piped(search, start),
        None => {}
    }
}

fn examine(search: &mut Search, place: Range<usize>, meaning: Meaning) {
    let text = search.text;
    let name = part(text, place.clone());
    let Some((from, style)) = value_start(text, place.clone()) else {
        let (found, closed) = (search.findings.len(), run_end(text, place.end, 1, is_quote));
        records::detect(search, place.clone(), meaning);
        expressions::detect_after_name(search, place.clone(), meaning);
        if search.findings.len() == found {
            tables::detect(search, place.clone());
        }
        if search.findings.len() == found && ends_line(text, skip_blanks(text, closed)) {
            report_next_line(search, name, meaning.vague(), closed);
        }
        return;
    };
    if ends_with(name, "authorization") && headers::detect_authorization(search, from) {
        return;
    }
    let in_braces = (before(text, place.start) == b';').then(|| braced(text, from)).flatten();
    if in_braces.is_some_and(|value| search.report_if_secret(name, meaning, value, Style::Data, "secret-assignment")) {
        return;
    }
    if let Some(line_end) = continued_line_end(text, from) {
        report_next_line(search, name, meaning, line_end);
        return;
    }
    let from = skip_annotations(text, from);
    if report_value(search, name, meaning, from, style) {
        return;
    }
    let is_endless = skip_endless(search, from);
    if ends_line(text, from) {
        if !report_next_line(search, name, meaning, from) {
            blocks::detect(search, name, meaning, from);
        }
    } else if matches!(rest(text, from), [b'{', ..] | [b'[', ..=b'Z', ..]) {
        blocks::detect(search, name, meaning, from);
    } else if !is_endless && !is_quote(byte(text, from)) {
        expressions::detect_in_value(search, name, meaning, from);
    }
}

/// The end of the line, if all it has from `at` is a backslash or the opening of a here-document.
fn continued_line_end(text: &[u8], at: usize) -> Option<usize> {
    let end = match rest(text, at) {
        [b'\\', ..] => at + 1,
        [b'<', b'<', ..] => run_end(text, at + 2, 16, |b| is_url_safe(b) || is_quote(b) || b == b'~'),
        _ => return None,
    };
    matches!(byte(text, end), b'\n' | b'\r').then_some(end)
}

/// Skips the names inside a long value without breaks: `token=token=...` would have each byte judged many times over.
fn skip_endless(search: &mut Search, from: usize) -> bool {
    let end = run_end(search.text, from, JUDGED_BYTES, |b| {
        b > b' ' && !is_quote(b) && !matches!(b, b',' | b';' | b'&' | b'\\')
    });
    let is_endless = end == from + JUDGED_BYTES;
    if is_endless {
        search.names_from = search.names_from.max(end);
    }
    is_endless
}

/// `key` alone names the key of a map far more often than a secret, so its parent or its value must say more.
fn examine_bare_key(search: &mut Search, place: Range<usize>) {
    let text = search.text;
    let Some((from, style)) = value_start(text, place.clone()) else { return };
    let start = run_end(text, from, 2, |b| is_quote(b) || b == b'\\');
    let value = part(text, start..run_end(text, start, JUDGED_BYTES, |b| b > b' ' && !is_quote(b)));
    if !is_generated(value) {
        skip_endless(search, start);
        return;
    }
    let is_path = value.iter().any(|b| b".:".contains(b)) || (value.contains(&b'/') && value.contains(&b'-'));
    let is_opaque = value.len() >= SHORTEST_BARE_KEY && is_mixed_case(value) && !is_path;
    if is_opaque || blocks::has_secret_parent(text, place.start) {
        report_value(search, b"key", Meaning { kind: Kind::ApiKey, is_vague: true }, from, style);
    }
    skip_endless(search, start);
}

/// Names that mean a secret only where they stand: in a connection string, a URL's query, a path of names or a label of
/// two words.
fn placed_meaning(text: &[u8], name: Range<usize>) -> Option<Meaning> {
    let (word, previous) = (part(text, name.clone()), before(text, name.start));
    if (previous == b';' && starts_with(rest(text, name.start), "pwd="))
        || is_among!(word, "requirepass --requirepass masterauth")
        || (previous == b'<' && word.eq_ignore_ascii_case(b"pass"))
        || is_openssl_password(text, name.clone())
    {
        return Some(Meaning { kind: Kind::Password, is_vague: false });
    }
    if word.eq_ignore_ascii_case(b"key") && matches!(previous, b' ' | b'.' | b':') {
        let qualifier = part(text, run_start(text, name.start - 1, 16, |b| b.is_ascii_alphabetic())..name.start - 1);
        let kind = if is_among!(qualifier, "private") { Kind::PrivateKey } else { Kind::ApiKey };
        let is_label =
            previous == b'.' || (previous == b' ' && lines::opens_line(text, name.start - 1 - qualifier.len()));
        let is_provider = is_label
            && qualifier.len() > 2
            && !is_harmless_key(qualifier)
            && !is_among!(qualifier, "let var val const the self this")
            && matches!(byte(text, skip_blanks(text, name.end)), b':' | b'=');
        return (kind == Kind::PrivateKey || is_secret_parent(qualifier) || is_provider)
            .then_some(Meaning { kind, is_vague: true });
    }
    let is_parameter = matches!(previous, b'?' | b'&') && byte(text, name.end) == b'=';
    (is_parameter && (word == b"key" || word == b"sig" || ends_with(word, "signature")))
        .then_some(Meaning { kind: Kind::Token, is_vague: true })
}

/// Reports the value that starts at `from`, if it is a secret. `style` holds if it has no quotes.
pub(crate) fn report_value(search: &mut Search, name: &[u8], meaning: Meaning, from: usize, style: Style) -> bool {
    let Some(value) = secret_at(search.text, name, meaning, from, style) else { return false };
    if !private_keys::opens_at(search.text, value.start) {
        // Names in the value need no look, but those in a record's other fields do.
        if search
            .text
            .get(search.names_from..value.start)
            .is_some_and(|between| !between.iter().any(u8::is_ascii_alphabetic))
        {
            search.names_from = value.end;
        }
        search.report(value, meaning.kind, "secret-assignment", false);
    }
    true
}

fn secret_at(text: &[u8], name: &[u8], meaning: Meaning, from: usize, style: Style) -> Option<Range<usize>> {
    let is_found = |value: &Range<usize>, style| is_secret(name, meaning, part(text, value.clone()), style);
    let literal_at = from + usize::from(matches!(byte(text, from), b'b' | b'r' | b'u' | b'@'));
    if let Some(inside) = quoted(text, literal_at) {
        let is_substitution = byte(text, literal_at) == b'`' && style == Style::Data;
        let style = if style == Style::Data { style } else { Style::Quoted };
        return (!is_substitution && is_found(&inside, style)).then_some(inside);
    }
    if rest(text, from).starts_with(b"<![CDATA[") {
        let start = from + "<![CDATA[".len();
        let end = start
            + part(text, start..text.len().min(start + 4 * JUDGED_BYTES))
                .array_windows()
                .position(|bytes| bytes == b"]]>")?;
        return Some(start..end).filter(|value| is_found(value, Style::Data));
    }
    let in_groups =
        || phrases::app_password_end(text, from).filter(|_| meaning.kind == Kind::Password).map(|end| from..end);
    let as_bytes =
        || phrases::key_bytes(text, from).filter(|_| meaning.kind == Kind::PrivateKey || holds(name, "secret"));
    if let Some(value) = in_groups().or_else(as_bytes) {
        return Some(value);
    }
    let end = bare_end(text, from, JUDGED_BYTES);
    // Alone on its line, a value may hold any sign.
    let may_fill_line = style == Style::Line
        || (style == Style::Data && !b"?&;>".contains(&before(text, from.saturating_sub(name.len() + 1))));
    let whole = may_fill_line.then(|| line_value_end(text, from, end)).flatten().map(|end| from..end);
    if let Some(whole) = whole.filter(|whole| is_found(whole, style)) {
        return Some(whole);
    }
    let is_last = is_last_on_line(text, end) || end - from >= JUDGED_BYTES - 1;
    let style = if style == Style::Line && !is_last { Style::Inline } else { style };
    is_found(&(from..end), style)
        .then(|| from..if end - from >= JUDGED_BYTES - 1 { bare_end(text, from, usize::MAX) } else { end })
}

/// A value alone on the line after its name, as the answer to a prompt is, or a long literal in code.
fn report_next_line(search: &mut Search, name: &[u8], meaning: Meaning, line_end: usize) -> bool {
    let text = search.text;
    let line_break = run_end(text, line_end, 64, |b| b == b' ' || b == b'\r');
    let Some(line) = (byte(text, line_break) == b'\n').then(|| Line::starting(text, line_break + 1)).flatten() else {
        return false;
    };
    let body = line.body(text);
    let body = skip_annotations(text, body.start).min(body.end)..body.end;
    let has_sign = matches!(before(text, run_start(text, line_end, 64, |b| b == b' ')), b':' | b'=' | b'>' | b'\\')
        || !meaning.is_vague;
    let value = part(text, body.clone());
    let is_listed = line.is_list_item(text);
    if let Some(inside) = quoted(text, body.start) {
        let is_reply = body.start > line.body(text).start;
        return (has_sign || is_reply)
            && !is_listed
            && inside.end + 2 >= body.end
            && report_value(search, name, meaning, body.start, Style::Quoted);
    }
    // A colon makes the word a key of its own, or a place in a file.
    let is_word = value.iter().all(|&b| b.is_ascii_graphic() && b != b':');
    let is_assignment = value.split(|&b| b == b'=').skip(1).any(|after| !after.is_empty())
        || value.strip_suffix(b"=").is_some_and(|name| name.iter().any(|b| b"._".contains(b)) && is_wordy(name));
    // Without a sign after the name, its line may only happen to end in it.
    let is_likely = || has_sign || (is_generated(value) && !value.iter().all(u8::is_ascii_hexdigit));
    // Outside a diff, a `+` or `-` that begins the line is a part of the value.
    let is_in_diff = || Line::around(text, line_end).is_some_and(|own| b"+- ".contains(&byte(text, own.content)));
    let from =
        body.start - usize::from(body.start == line.content + 1 && byte(text, line.content) > b' ' && !is_in_diff());
    is_word && !is_listed && !is_assignment && is_likely() && report_value(search, name, meaning, from, Style::Inline)
}
