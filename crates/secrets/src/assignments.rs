//! Values under a secret name: in env files, JSON, YAML, TOML, INI, XML, code, query strings and long options.

use std::ops::Range;

use crate::Kind;
use crate::alphabet::{
    before, begins_word, byte, ends_line, ends_with, holds, is_blank, is_quote, is_url_safe, part, rest, run_end,
    run_start, skip_blanks, starts_with,
};
use crate::credentials::Search;
use crate::literals::{bare_end, quoted};
use crate::names::{Meaning, meaning};
use crate::values::{JUDGED_BYTES, Style, is_secret};
use crate::{headers, private_keys};

const LONGEST_NAME: usize = 80;

/// Examines the name that holds the keyword at `at`.
pub(crate) fn detect(search: &mut Search, at: usize) {
    if at < search.names_from {
        return;
    }
    let text = search.text;
    let end = run_end(text, at, usize::MAX, is_url_safe);
    search.names_from = end;
    if !matches!(byte(text, end), b'=' | b':' | b' ' | b'\t' | b'"' | b'\'' | b'\\' | b'>' | b'\n' | b'\r') {
        return;
    }
    let start = run_start(text, at, LONGEST_NAME, is_url_safe);
    let start = if before(text, start) == b'\\' && begins_word(text, start + 1) { start + 1 } else { start };
    if end - start > LONGEST_NAME {
        return;
    }
    let name = part(text, start..end);
    // Most names are words in prose, which the next two bytes show.
    let is_prose = byte(text, end) == b' ' && byte(text, end + 1).is_ascii_lowercase();
    if is_prose && name.len() < "password".len() && byte(name, 0).is_ascii_lowercase() {
        return;
    }
    let Some(meaning) = placed_meaning(text, start..end).or_else(|| meaning(name)) else { return };
    let Some((from, style)) = value_start(text, start..end) else { return };
    if ends_with(name, "authorization") && headers::detect_authorization(search, from) {
        return;
    }
    let Some(value) = secret_at(text, name, meaning, from, style) else {
        // `token=token=token=...` would have each byte judged many times over.
        if run_end(text, from, JUDGED_BYTES, |b| is_url_safe(b) || b"=$".contains(&b)) == from + JUDGED_BYTES {
            search.names_from = from + JUDGED_BYTES;
        }
        return;
    };
    if !private_keys::opens_at(text, value.start) {
        search.names_from = value.end;
        search.report(value, meaning.kind, "secret-assignment", false);
    }
}

/// Names that mean a secret only in a connection string or a URL's query.
fn placed_meaning(text: &[u8], name: Range<usize>) -> Option<Meaning> {
    if before(text, name.start) == b';' && starts_with(rest(text, name.start), "pwd=") {
        return Some(Meaning { kind: Kind::Password, is_vague: false });
    }
    let is_parameter = matches!(before(text, name.start), b'?' | b'&') && byte(text, name.end) == b'=';
    let name = part(text, name);
    (is_parameter && (name == b"key" || name == b"sig" || ends_with(name, "signature")))
        .then_some(Meaning { kind: Kind::Token, is_vague: true })
}

fn secret_at(text: &[u8], name: &[u8], meaning: Meaning, from: usize, style: Style) -> Option<Range<usize>> {
    let literal_at = if matches!(byte(text, from), b'b' | b'r' | b'u' | b'@') { from + 1 } else { from };
    if let Some(inside) = quoted(text, literal_at) {
        let is_substitution = byte(text, literal_at) == b'`' && style == Style::Data;
        let style = if style == Style::Data { style } else { Style::Quoted };
        return (!is_substitution && is_secret(name, meaning, part(text, inside.clone()), style)).then_some(inside);
    }
    let end = bare_end(text, from, JUDGED_BYTES);
    let after = skip_blanks(text, end);
    let is_last = ends_line(text, after) || after > end && byte(text, after) == b'#' || end - from >= JUDGED_BYTES - 1;
    let style = if style == Style::Line && !is_last { Style::Inline } else { style };
    is_secret(name, meaning, part(text, from..end), style).then(|| from..bare_end(text, from, usize::MAX))
}

/// Where the value of the name starts, and its style if it turns out to have no quotes.
fn value_start(text: &[u8], name: Range<usize>) -> Option<(usize, Style)> {
    if byte(text, name.end) == b'>' {
        let from = name.end + 1;
        let is_element = before(text, name.start) == b'<' && byte(text, bare_end(text, from, JUDGED_BYTES)) == b'<';
        return is_element.then_some((from, Style::Data));
    }
    let closed = run_end(text, name.end, 5, |b| is_quote(b) || b == b'\\' || b == b']');
    let sign = skip_blanks(text, closed);
    let is_option = byte(text, name.start) == b'-';
    let is_shouted = !part(text, name.clone()).iter().any(u8::is_ascii_lowercase);
    let loose = if opens_line(text, name.start) { Style::Line } else { Style::Inline };
    match rest(text, sign) {
        [b'=', b'=', ..] | [b':', b':', ..] => None,
        [b'=', b'>', ..] | [b':' | b'?', b'=', ..] => Some((skip_blanks(text, sign + 2), Style::Inline)),
        [b'=', next, ..] if sign == name.end && !is_blank(*next) => {
            let is_setting = matches!(before(text, name.start), b'?' | b'&' | b';');
            let is_argument = matches!(byte(text, bare_end(text, sign + 1, JUDGED_BYTES)), b',' | b')');
            let is_data = is_option || is_setting || is_shouted && !is_argument;
            Some((sign + 1, if is_data { Style::Data } else { loose }))
        }
        // `NAME= command` sets nothing.
        [b'=', ..] if sign == name.end => None,
        [b'=', ..] => {
            // Indented and unquoted, it is a statement far more often than a setting.
            let is_indented = is_blank(before(text, name.start));
            Some((skip_blanks(text, sign + 1), if is_indented { Style::Inline } else { loose }))
        }
        [b':', ..] => after_colon(text, name, sign + 1, loose),
        _ => paired_value(text, closed).or_else(|| after_space(text, name, sign, is_option)),
    }
}

fn after_colon(text: &[u8], name: Range<usize>, from: usize, style: Style) -> Option<(usize, Style)> {
    let value = skip_blanks(text, from);
    let is_literal = is_quote(byte(text, value)) || byte(text, value) == b'\\';
    // `PASS: name` is a test's verdict, `secret:name` part of an address and `${TOKEN:-x}` a reference.
    let is_header = part(text, name.clone()).contains(&b'-') || ends_with(part(text, name.clone()), "authorization");
    if part(text, name.clone()) == b"PASS" {
        return None;
    }
    if value == from && !is_literal && !is_header {
        let is_setting = before(text, name.start) != b':' && byte(text, value).is_ascii_alphabetic();
        let is_whole = !matches!(byte(text, run_end(text, value, JUDGED_BYTES, is_url_safe)), b':' | b'/' | b'.');
        return (is_setting && is_whole).then_some((value, Style::Inline));
    }
    if matches!(byte(text, value), b'|' | b'>') {
        let next_line = run_end(text, value, 6, |b| b"|>+-\r\n".contains(&b));
        return (before(text, next_line) == b'\n').then(|| (skip_blanks(text, next_line), Style::Data));
    }
    // A declaration with a type: `API_KEY: &'static str = "..."`.
    let typed = run_end(text, value, 40, |b| is_url_safe(b) || b"&' []|".contains(&b));
    if !is_literal && rest(text, typed).starts_with(b"= ") && before(text, typed) == b' ' {
        return Some((typed + 2, Style::Inline));
    }
    Some((value, style))
}

/// The name is itself a value, and its partner follows: `name: DB_PASSWORD` then `value: ...`.
fn paired_value(text: &[u8], from: usize) -> Option<(usize, Style)> {
    let key = run_end(text, from, 64, |b| b.is_ascii_whitespace() || b == b',' || is_quote(b));
    if !starts_with(rest(text, key), "value") {
        return None;
    }
    let sign = run_end(text, key + "value".len(), 2, |b| is_quote(b) || is_blank(b));
    matches!(byte(text, sign), b':' | b'=').then(|| (skip_blanks(text, sign + 1), Style::Line))
}

/// A name and its value with only a space between: an option, `.netrc`, a Dockerfile's `ENV`, SQL's `PASSWORD '...'`.
fn after_space(text: &[u8], name: Range<usize>, value: usize, is_option: bool) -> Option<(usize, Style)> {
    if !is_blank(byte(text, name.end)) || byte(text, value) == b'-' {
        return None;
    }
    let earlier = part(text, name.start.saturating_sub(48)..name.start);
    let word = part(text, name);
    if is_option {
        // Help text names the argument in capitals or goes on in prose; a command line does neither.
        let argument = part(text, value..bare_end(text, value, JUDGED_BYTES));
        let is_metavariable = !argument.is_empty() && argument.iter().all(|&b| b.is_ascii_uppercase() || b == b'_');
        let is_prose = argument.iter().all(u8::is_ascii_alphabetic) && (1..7).contains(&argument.len());
        let is_column = is_blank(byte(text, value.saturating_sub(2)));
        return (!is_metavariable && !is_prose && !is_column).then_some((value, Style::Data));
    }
    if earlier.ends_with(b"ENV ") || word == b"PASSWORD" && byte(text, value) == b'\'' {
        return Some((value, Style::Data));
    }
    if word == b"password" && holds(earlier, "login ") && (holds(earlier, "machine ") || ends_with(earlier, "  ")) {
        return Some((value, Style::Line));
    }
    (earlier.ends_with(b" set ") || earlier.ends_with(b"setenv ")).then_some((value, Style::Inline))
}

/// Whether only indentation, a list's dash, a dotted path, a diff's sign or a `file:line:` is before the name.
fn opens_line(text: &[u8], name: usize) -> bool {
    let path = run_start(text, name, LONGEST_NAME, |b| is_url_safe(b) || b == b'.');
    if matches!(part(text, path..name), b"self." | b"this.") {
        return false;
    }
    let start = run_start(text, path, 64, |b| is_blank(b) || b.is_ascii_digit() || b"-+\"'".contains(&b));
    match part(text, 0..start) {
        [] | [.., b'\n'] | [.., b'\\', b'n'] => true,
        [.., digit, b':'] => digit.is_ascii_digit() || start == path,
        _ => false,
    }
}
