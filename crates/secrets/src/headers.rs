//! Credentials in HTTP headers.

use crate::Kind;
use crate::alphabet::{
    begins_word, byte, is_base64, is_quote, is_url_safe, part, rest, run_end, skip_blanks, starts_with,
};
use crate::randomness::{JUDGED_BYTES, is_generated, is_wordy};
use crate::search::Search;
use crate::stand_ins::is_stand_in;
use crate::words::is_among;

fn is_token_byte(b: u8) -> bool {
    is_base64(b) || b"-_.~%:|".contains(&b)
}

/// The credential after the scheme in an `Authorization` value at `from`. False if there is no scheme.
pub(crate) fn detect_authorization(search: &mut Search, from: usize) -> bool {
    let text = search.text;
    let scheme = run_end(text, from, 3, |b| is_quote(b) || b == b'\\');
    let scheme_end = run_end(text, scheme, 16, is_url_safe);
    if byte(text, scheme_end) != b' ' {
        return false;
    }
    let name = part(text, scheme..scheme_end);
    if !is_among!(name, "bearer basic token bot apikey api-key key ssws negotiate ntlm splunk dpop oauth jwt") {
        // Providers make up schemes of their own.
        let is_word = name.iter().all(|&b| b.is_ascii_alphabetic() || b == b'-') && !is_generated(name);
        return is_word && report_token(search, scheme_end + 1, "authorization-header", is_generated);
    }
    let is_credential = |value: &[u8]| {
        let is_word = value.len() < 16 && value.iter().skip(1).all(u8::is_ascii_lowercase);
        value.len() >= 8 && !is_word && (value.iter().any(u8::is_ascii_digit) || !is_wordy(value))
    };
    report_token(search, skip_blanks(text, scheme_end), "authorization-header", is_credential);
    true
}

/// `Bearer` and a token, wherever it stands.
pub(crate) fn detect_bearer(search: &mut Search, at: usize) {
    if at >= search.names_from && starts_with(rest(search.text, at), "bearer ") && begins_word(search.text, at) {
        report_token(search, at + "bearer ".len(), "bearer-token", is_generated);
    }
}

fn report_token(search: &mut Search, start: usize, rule: &'static str, is_credential: fn(&[u8]) -> bool) -> bool {
    let value = part(search.text, start..run_end(search.text, start, JUDGED_BYTES, is_token_byte));
    let is_found = is_credential(value) && !is_stand_in(value);
    if is_found {
        search.names_from = run_end(search.text, start, usize::MAX, is_token_byte);
        search.report(start..search.names_from, Kind::Token, rule, false);
    }
    is_found
}

/// Each random value of a `Cookie` or `Set-Cookie` header.
pub(crate) fn detect_cookies(search: &mut Search, at: usize) {
    let text = search.text;
    if at < search.cookies_from || !starts_with(rest(text, at), "cookie") {
        return;
    }
    let colon = run_end(text, at + "cookie".len(), 1, is_quote);
    if byte(text, colon) != b':' {
        return;
    }
    let mut name = run_end(text, colon + 1, 4, |b| b" \"'[".contains(&b));
    loop {
        let sign = run_end(text, name, 64, |b| is_url_safe(b) || b == b'.');
        if byte(text, sign) != b'=' {
            return;
        }
        let end = run_end(text, sign + 1, usize::MAX, is_token_byte);
        search.cookies_from = end;
        if is_generated(part(text, sign + 1..end)) {
            search.report(sign + 1..end, Kind::Token, "cookie", false);
        }
        if byte(text, end) != b';' {
            return;
        }
        name = skip_blanks(text, end + 1);
    }
}
