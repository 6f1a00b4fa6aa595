//! String literals that code gives to a secret name other than by assigning them: defaults, arguments and wrappers.

use std::ops::Range;

use crate::alphabet::{
    before, byte, ends_with, holds, is_blank, is_quote, is_url_safe, part, rest, run_end, run_start, skip_blanks,
};
use crate::lines::Line;
use crate::literals::quoted;
use crate::names::Meaning;
use crate::randomness::is_wordy;
use crate::search::Search;
use crate::values::Style;
use crate::words::is_among;
use crate::{Kind, headers};

const RULE: &str = "secret-assignment";
/// How far into an expression its default is looked for.
const LONGEST_EXPRESSION: usize = 120;
/// Functions whose second argument is the value of the name in their first.
const SETTERS: &str =
    "define set setdefault setenv put putenv setproperty header setheader addheader setrequestheader set_var";
/// Words after which a default follows.
const FALLBACKS: &str = "or else default defaultvalue fallback orelse getorelse unwrap_or unwrap_or_else coalesce";

/// Examines what follows a name that is not assigned to: `getenv("NAME", "...")`, `env.NAME || "..."`, `setName("...")`.
pub(crate) fn detect_after_name(search: &mut Search, name: Range<usize>, meaning: Meaning) {
    let text = search.text;
    let word = part(text, name.clone());
    let is_quoted = is_quote(byte(text, name.end));
    let after = skip_blanks(text, name.end + usize::from(is_quoted));
    match rest(text, after) {
        [b',', ..] if is_quoted => {
            let quote = run_start(text, name.start, 64, |b| is_url_safe(b) || b == b'.' || b == b':').saturating_sub(1);
            let open = run_start(text, quote, 64, |b| b.is_ascii_whitespace()).saturating_sub(1);
            let argument = skip_to_literal(text, after + 1);
            if holds(part(text, quote.saturating_sub(32)..quote), "buildConfigField") {
                // Android's build files give the value as Java source, so it has quotes inside its quotes.
                report_literal(search, word, meaning, argument + 1);
                return;
            }
            // In a list longer than a pair, the next item is another name.
            let is_pair = || byte(text, open) == b'[' && is_last_argument(text, argument);
            if !is_quote(byte(text, quote)) || (byte(text, open) != b'(' && !is_pair()) {
                return;
            }
            let callee = part(text, run_start(text, open, 24, is_url_safe)..open);
            let is_variable =
                !word.iter().any(u8::is_ascii_lowercase) || holds(callee, "env") || holds(callee, "property");
            let is_sure =
                byte(text, open) == b'(' && (is_among!(callee, SETTERS) || (is_variable && !callee.is_empty()));
            let is_found = (ends_with(word, "authorization") && headers::detect_authorization(search, argument))
                || report_literal(search, word, if is_sure { meaning } else { meaning.vague() }, argument);
            if !is_found {
                detect_default(search, word, meaning, after + 1);
            }
        }
        [b'(', ..] if after == name.end => detect_arguments(search, word, meaning, after),
        [b'=' | b'!', b'=', ..] => {
            let literal = skip_blanks(text, run_end(text, after, 3, |b| b == b'=' || b == b'!'));
            report_literal(search, word, meaning.vague(), literal);
        }
        [b')' | b']' | b'|' | b'?', ..] => detect_default(search, word, meaning, after),
        _ => {}
    }
}

/// Examines an expression that is assigned to a name: `Secret::new("...")`, `settings.key or "..."`, `("user", "...")`.
pub(crate) fn detect_in_value(search: &mut Search, name: &[u8], meaning: Meaning, from: usize) {
    let text = search.text;
    if from < search.expressions_from {
        return;
    }
    let start = from + if rest(text, from).starts_with(b"new ") { "new ".len() } else { 0 };
    let open = run_end(text, start, 48, |b| is_url_safe(b) || b".:[]!&".contains(&b));
    if byte(text, open) == b'(' {
        let callee = part(text, run_start(text, open, open - start, |b| b.is_ascii_alphanumeric())..open);
        let is_wrapper = open == start || is_among!(callee, "some secretstr secret string str from byte");
        let literal = skip_to_literal(text, open + 1);
        let reads_environment = holds(part(text, start..open), "env");
        if let Some(variable) =
            quoted(text, literal).filter(|variable| reads_environment && byte(text, variable.end + 1) == b',')
        {
            report_literal(search, name, meaning, skip_to_literal(text, variable.end + 2));
        }
        // Any other function may be given the secret's name, a prompt or a path.
        if !(is_wrapper && is_last_argument(text, literal) && report_literal(search, name, meaning, literal)) {
            detect_arguments(search, name, meaning.vague(), open);
        }
    }
    detect_default(search, name, meaning, from);
}

fn is_last_argument(text: &[u8], literal: usize) -> bool {
    quoted(text, literal).is_some_and(|inside| byte(text, inside.end + 1) != b',')
}

/// Skips line breaks, and the next line's number in a listing.
fn skip_to_literal(text: &[u8], from: usize) -> usize {
    let end = run_end(text, from, 2, |b| b == b'\r' || b == b'\n');
    if end == from {
        return skip_blanks(text, from);
    }
    Line::around(text, end).map_or(end, |line| line.body(text).start)
}

/// The only argument of `setPassword("...")`, or the second of `basicAuth("user", "...")`.
fn detect_arguments(search: &mut Search, name: &[u8], meaning: Meaning, open: usize) {
    let text = search.text;
    let first = skip_to_literal(text, open + 1);
    let Some(inside) = quoted(text, first) else { return };
    let is_login = ends_with(name, "auth")
        && (!before(text, open).is_ascii_alphanumeric() || ends_with(part(text, 0..open), "auth"));
    if is_login && byte(text, inside.end + 1) == b',' {
        let password = Meaning { kind: Kind::Password, is_vague: false };
        let second = skip_blanks(text, inside.end + 2);
        if quoted(text, second).is_some_and(|inside| byte(text, inside.end + 1) == b')') {
            report_literal(search, name, password, second);
        }
        return;
    }
    let is_setter = (name.starts_with(b"set") || name.starts_with(b"with")) && meaning.kind == Kind::Password;
    report_literal(search, name, if is_setter { meaning } else { meaning.vague() }, first);
}

/// Looks along the expression at `from` for `||`, `??`, `?:` or a word such as `or`, with a literal after it.
fn detect_default(search: &mut Search, name: &[u8], meaning: Meaning, from: usize) {
    let text = search.text;
    if from < search.expressions_from {
        return;
    }
    let (mut at, mut depth) = (from, i32::from(before(text, from) == b','));
    while at < from + LONGEST_EXPRESSION {
        let end = run_end(text, at, LONGEST_EXPRESSION, |b| b.is_ascii_alphanumeric() || b == b'_');
        let after_operator = match rest(text, at) {
            [] | [b'\n' | b';' | b'}', ..] => break,
            [b',', ..] if depth <= 0 => break,
            [b'|', b'|', ..] | [b'?', b'?' | b':', ..] => Some(at + 2),
            // Ruby's `fetch("NAME") { "..." }`.
            [b')', b' ', b'{', ..] => Some(at + 3),
            _ => is_among!(part(text, at..end), FALLBACKS).then_some(end),
        };
        depth += i32::from(byte(text, at) == b'(') - i32::from(byte(text, at) == b')');
        let literal = after_operator.map(|end| run_end(text, end, 8, |b| is_blank(b) || b"(=:|_".contains(&b)));
        // A condition such as `a || "b" == c` gives no default.
        if literal
            .is_some_and(|literal| is_default_literal(text, literal) && report_literal(search, name, meaning, literal))
        {
            break;
        }
        at = end.max(at + 1);
    }
    search.expressions_from = at;
}

fn is_default_literal(text: &[u8], at: usize) -> bool {
    quoted(text, at)
        .is_some_and(|inside| !matches!(byte(text, skip_blanks(text, inside.end + 1)), b'=' | b'!' | b'a'..=b'z'))
}

fn report_literal(search: &mut Search, name: &[u8], meaning: Meaning, at: usize) -> bool {
    let text = search.text;
    let at = at + usize::from(byte(text, at) == b'b');
    quoted(text, at).is_some_and(|inside| {
        let value = part(text, inside.clone());
        // Beside a name there is often another name, or a message.
        let is_name = value.contains(&b'_') && !value.iter().any(u8::is_ascii_lowercase) && is_wordy(value);
        !is_name && !value.contains(&b' ') && search.report_if_secret(name, meaning, inside, Style::Quoted, RULE)
    })
}
