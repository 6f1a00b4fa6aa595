//! What stands between a name and its value, and what that says of how the value is written.

use std::ops::Range;

use crate::alphabet::{
    before, byte, ends_line, ends_with, holds, is_blank, is_quote, is_url_safe, part, rest, run_end, run_start,
    skip_blanks,
};
use crate::assignments::LONGEST_NAME;
use crate::lines::{self, Line};
use crate::literals::{bare_end, quoted};
use crate::names::last_word;
use crate::randomness::{JUDGED_BYTES, is_generated, is_random};
use crate::values::Style;
use crate::words::is_among;

/// In a sentence, a shorter word after a name is not taken for its value.
const SHORTEST_IN_PROSE: usize = 20;

/// Where the value of the name starts, and its style if it turns out to have no quotes.
pub(crate) fn value_start(text: &[u8], name: Range<usize>) -> Option<(usize, Style)> {
    if let Some(from) = element_text(text, name.clone()) {
        return Some((from, Style::Data));
    }
    // Markdown makes a label bold with `**`.
    let closed = run_end(text, name.end, 5, |b| is_quote(b) || matches!(b, b'\\' | b']' | b'*'));
    let sign = skip_type(text, skip_blanks(text, closed));
    // One of several: `Unseal Key 1: ...`.
    let sign = sign + usize::from(sign > closed && matches!(rest(text, sign), [b'1'..=b'9', b':', b' ', ..]));
    let loose = || if opens_line(text, name.start) { Style::Line } else { Style::Inline };
    match rest(text, sign) {
        [b'=', b'=', ..] | [b':', b':', ..] => None,
        [b'=', b'>', ..] | [b':' | b'?', b'=', ..] | [b'<', b'-', b' ', ..] | [b'-', b'>', b' ', ..] => {
            let is_default = part(text, 0..name.start).ends_with(b"${");
            Some((skip_blanks(text, sign + 2), if is_default { Style::Pair } else { Style::Inline }))
        }
        [b'=', next, ..] if sign == name.end && !is_blank(*next) => {
            Some((sign + 1, joined_style(text, name.clone(), loose())))
        }
        // `NAME= command` sets nothing.
        [b'=', ..] if sign == name.end => {
            Some(skip_blanks(text, sign + 1)).filter(|&from| is_quote(byte(text, from))).zip(Some(Style::Inline))
        }
        [b'=', ..] => {
            // Indented and unquoted, it is a statement far more often than a setting.
            let is_indented = before(text, name.start) == b' ' && is_blank(before(text, name.start - 1));
            let is_indented =
                is_indented || (before(text, name.start) == b'\t' && !before(text, name.start - 1).is_ascii_digit());
            Some((skip_blanks(text, sign + 1), if is_indented { Style::Inline } else { loose() }))
        }
        [b':', ..] => after_colon(text, name.clone(), sign + 1, loose()),
        // PHP's `s:8:"password";s:7:"value"`.
        [b';', b's', b':', ..] => Some((run_end(text, sign + 3, 5, |b| b.is_ascii_digit()) + 1, Style::Inline)),
        // HCL's `variable "name" {`.
        [b'{', ..] if byte(text, name.end) == b'"' => Some((sign, Style::Inline)),
        _ => after_space(text, name, sign),
    }
}

/// Skips what a declaration has between its name and `=`, and the dots that lead a label to its colon.
fn skip_type(text: &[u8], from: usize) -> usize {
    let end = match rest(text, from) {
        [b'[', ..] => run_end(text, from + 1, 4, |b| b.is_ascii_digit()) + 1,
        [b'.', b'.', ..] => return run_end(text, from, 64, |b| b == b'.' || b == b' '),
        after if after.starts_with(b"string =") => from + "string".len(),
        after if after.starts_with(b"{ get; ") => run_end(text, from, 32, |b| b != b'}') + 1,
        _ => return from,
    };
    if rest(text, end).starts_with(b" = ") { end + 1 } else { from }
}

/// `<name>` or `<name attribute="...">`.
fn element_text(text: &[u8], name: Range<usize>) -> Option<usize> {
    let tag =
        if before(text, name.start) == b':' { run_start(text, name.start - 1, 16, is_url_safe) } else { name.start };
    if before(text, tag) != b'<' || !matches!(byte(text, name.end), b'>' | b' ') {
        return None;
    }
    let close = run_end(text, name.end, 160, |b| !matches!(b, b'>' | b'<' | b'\n'));
    let from = close + 1;
    let is_text = byte(text, close) == b'>' && before(text, close) != b'/';
    let end = run_end(text, from, JUDGED_BYTES, |b| b > b' ' && b != b'<');
    // `<token>` also stands for an argument in help texts, and for a type in code.
    let is_closed = matches!(rest(text, end), [b'<', b'/' | b'!', ..]) || end - from == JUDGED_BYTES;
    (is_text && (is_closed || (ends_line(text, from) && lines::opens_line(text, tag - 1)))).then_some(from)
}

/// `-passin pass:...`.
pub(crate) fn is_openssl_password(text: &[u8], name: Range<usize>) -> bool {
    rest(text, name.start).starts_with(b"pass:")
        && holds(part(text, name.start.saturating_sub(10)..name.start), "-pass")
}

/// The style of `name=value`, with no space around the sign.
fn joined_style(text: &[u8], name: Range<usize>, loose: Style) -> Style {
    let is_setting = byte(text, name.start) == b'-' || matches!(before(text, name.start), b'?' | b'&' | b';');
    if is_setting
        || (before(text, name.start) == b'.' && holds(part(text, name.start.saturating_sub(48)..name.start), "--set "))
    {
        return Style::Data;
    }
    let end = bare_end(text, name.end + 1, JUDGED_BYTES);
    let is_shouted = !part(text, name.clone()).iter().any(u8::is_ascii_lowercase);
    let is_argument =
        matches!(byte(text, end), b',' | b')') && (loose == Style::Inline || is_blank(before(text, name.start)));
    if (is_shouted && !is_argument) || part(text, 0..name.start).ends_with(b"--set ") {
        return Style::Data;
    }
    let is_pair = match rest(text, end) {
        _ if is_last_on_line(text, end) => loose == Style::Inline,
        [b' ' | b'\t', ..] | [b';', b'A'..=b'Z', ..] => true,
        _ => false,
    };
    if is_pair && before(text, name.start) != b'.' { Style::Pair } else { loose }
}

/// Whether at most a comment follows the value that ends at `end`.
pub(crate) fn is_last_on_line(text: &[u8], end: usize) -> bool {
    let after = skip_blanks(text, end);
    ends_line(text, after) || (after > end && byte(text, after) == b'#')
}

fn after_colon(text: &[u8], name: Range<usize>, from: usize, style: Style) -> Option<(usize, Style)> {
    let word = part(text, name.clone());
    let value = skip_blanks(text, from + if rest(text, from).starts_with(b"** ") { 2 } else { 0 });
    let is_literal = is_quote(byte(text, value)) || byte(text, value) == b'\\';
    // A test's verdict.
    if word == b"PASS" {
        return None;
    }
    if is_openssl_password(text, name.clone()) {
        return Some((from, Style::Data));
    }
    // The default in the shell's `${NAME:-value}` and in Spring's `${name:value}`.
    if part(text, 0..path_start(text, name.start)).ends_with(b"${") {
        let is_operator =
            b"?+".contains(&byte(text, from)) && !is_random(part(text, from..bare_end(text, from, JUDGED_BYTES)));
        return (!is_operator).then_some((from + usize::from(byte(text, from) == b'-'), Style::Pair));
    }
    let is_header = word.contains(&b'-') || ends_with(word, "authorization");
    if value == from && !is_literal && !is_header && !ends_line(text, value) && !b"{[".contains(&byte(text, value)) {
        return unspaced_style(text, name, value).map(|style| (value, style));
    }
    if matches!(byte(text, value), b'|' | b'>') {
        let next_line = run_end(text, value + 1, 4, |b| b"+-24\r".contains(&b)) + 1;
        if before(text, next_line) == b'\n' {
            return Some((
                Line::starting(text, next_line).map_or(next_line, |line| line.body(text).start),
                Style::Data,
            ));
        }
    }
    // A declaration with a type: `API_KEY: &'static str = "..."`.
    let typed = run_end(text, value, 40, |b| is_url_safe(b) || b"&' []|".contains(&b));
    if !is_literal && rest(text, typed).starts_with(b"= ") && before(text, typed) == b' ' {
        return Some((typed + 2, Style::Inline));
    }
    // The last field of an object in code has no comma, but the line before it has one.
    let earlier = run_start(text, name.start, 80, |b| b.is_ascii_whitespace() || b.is_ascii_digit());
    let is_in_code = b",{(;".contains(&before(text, earlier));
    let is_setting = || {
        word.ends_with(b"PASSWORD")
            || (!is_in_code
                && is_among!(last_word(word), "password passwd passphrase secret")
                && !is_source(text, value))
    };
    if style == Style::Line && is_joined_words(text, value) && is_setting() {
        return Some((value, Style::Data));
    }
    Some((value, if is_in_code { Style::Inline } else { style }))
}

/// Whether the line ends with `my_db_pass` or `myDbPass` at `from`. YAML has no variables, and types begin with a capital.
fn is_joined_words(text: &[u8], from: usize) -> bool {
    let end = run_end(text, from, JUDGED_BYTES, |b| b.is_ascii_alphanumeric() || b == b'_');
    let is_joined = part(text, from..end).iter().any(|&b| b == b'_' || b.is_ascii_uppercase());
    byte(text, from).is_ascii_lowercase() && is_joined && is_last_on_line(text, end)
}

/// Whether the line around `at` is the last before a closing bracket, or `grep` found it in a source file.
fn is_source(text: &[u8], at: usize) -> bool {
    let Some(line) = Line::around(text, at) else { return false };
    let prefix = part(text, line.start..line.content);
    let extension = prefix.rsplit(|&b| b == b'.').next().unwrap_or_default();
    let extension = part(extension, 0..run_end(extension, 0, usize::MAX, |b| b.is_ascii_alphabetic()));
    is_among!(extension, "js jsx mjs cjs ts tsx vue rb rs go py cs php ex exs dart swift")
        || Line::starting(text, line.next).is_some_and(|next| b"})]".contains(&byte(text, next.body(text).start)))
}

/// `Name:value` is a field in Go's dumps, but `secret:name` is also a part of an address, and `token:12` a line.
fn unspaced_style(text: &[u8], name: Range<usize>, value: usize) -> Option<Style> {
    let end = bare_end(text, value, JUDGED_BYTES);
    let is_opened = matches!(before(text, name.start), b'{' | b'[');
    let previous = part(text, run_start(text, name.start.saturating_sub(1), 64, |b| b > b' ')..name.start);
    let follows_field = before(text, name.start) == b' '
        && previous.contains(&b':')
        && !previous.ends_with(b": ")
        && !previous.ends_with(b"> ");
    if (is_opened || follows_field) && matches!(byte(text, end), b' ' | b'}' | b']') {
        return Some(Style::Pair);
    }
    let written = part(text, value..end);
    let is_address =
        before(text, name.start) == b':' || (written.iter().any(|b| b":/.".contains(b)) && !is_generated(written));
    let is_place = byte(text, run_end(text, value, 8, |b| b.is_ascii_digit())) == b':';
    (!is_address && !is_place).then_some(Style::Inline)
}

/// A name and its value with only a space between: an option, `.netrc`, a Dockerfile's `ENV`, SQL's `PASSWORD '...'`.
fn after_space(text: &[u8], name: Range<usize>, value: usize) -> Option<(usize, Style)> {
    if !is_blank(byte(text, name.end)) || byte(text, value) == b'-' || ends_line(text, value) {
        return None;
    }
    let earlier = part(text, name.start.saturating_sub(48)..name.start);
    let word = part(text, name.clone());
    let is_column = value > name.end + 1 || byte(text, name.end) == b'\t';
    if byte(text, name.start) == b'-' {
        // Help text names the argument in capitals or goes on in prose; a command line does neither.
        let argument = part(text, value..bare_end(text, value, JUDGED_BYTES));
        let is_metavariable = !argument.is_empty()
            && argument.iter().all(|&b| b.is_ascii_uppercase() || b == b'_')
            && !is_generated(argument);
        let is_prose = argument.iter().all(u8::is_ascii_alphabetic) && (1..7).contains(&argument.len());
        return (!is_metavariable && !is_prose && !is_column).then_some((value, Style::Data));
    }
    if earlier.ends_with(b"ENV ") || (word == b"PASSWORD" && byte(text, value) == b'\'') {
        return Some((value, Style::Data));
    }
    if matches!(word, b"requirepass" | b"masterauth") && opens_line(text, name.start) {
        return Some((value, Style::Line));
    }
    if word == b"password" && holds(earlier, "login ") && (holds(earlier, "machine ") || ends_with(earlier, "  ")) {
        return Some((value, Style::Line));
    }
    if earlier.ends_with(b" set ") || earlier.ends_with(b"setenv ") || earlier.ends_with(b"#define ") {
        return Some((value, Style::Inline)).filter(|_| is_quote(byte(text, value)) || !earlier.ends_with(b"#define "));
    }
    // Gradle and nginx set a value with no sign.
    if quoted(text, value).is_some_and(|inside| is_last_on_line(text, run_end(text, inside.end + 1, 1, |b| b == b';')))
        && opens_line(text, name.start)
    {
        return Some((value, Style::Inline));
    }
    // A label that goes on before its colon: `password is: ...`, `password for admin: ...`.
    if rest(text, value).starts_with(b"is:") || rest(text, value).starts_with(b"for ") {
        let colon = run_end(text, value, 48, |b| b >= b' ' && b != b':');
        let from = skip_blanks(text, colon + 1);
        let is_answer = from > colon + 1 && is_last_on_line(text, bare_end(text, from, JUDGED_BYTES));
        return (byte(text, colon) == b':' && is_answer).then_some((from, Style::Inline));
    }
    // In a sentence or a message: `token 8a5d...`, `the password is x7Kq...`.
    let value = value + if rest(text, value).starts_with(b"is ") { "is ".len() } else { 0 };
    let start = run_end(text, value, 1, is_quote);
    // Some tokens open with the number of their account.
    let number = run_end(text, start, 20, |b| b.is_ascii_digit());
    let start = if number > start && b":|".contains(&byte(text, number)) { number + 1 } else { start };
    let candidate = part(text, start..run_end(text, start, JUDGED_BYTES, |b| is_url_safe(b) || b == b'+' || b == b'/'));
    let shortest = if part(text, 0..value).ends_with(b" is ") { 0 } else { SHORTEST_IN_PROSE };
    (!is_column && candidate.len() >= shortest && is_generated(candidate)).then_some((value, Style::Inline))
}

fn path_start(text: &[u8], name: usize) -> usize {
    run_start(text, name, LONGEST_NAME, |b| is_url_safe(b) || b == b'.')
}

/// Whether the name, with the dotted path before it, is the first thing on its line.
fn opens_line(text: &[u8], name: usize) -> bool {
    let path = path_start(text, name);
    !matches!(part(text, path..name), b"self." | b"this.") && lines::opens_line(text, path)
}
