//! Passwords in URLs and connection strings.

use std::ops::Range;

use crate::Kind;
use crate::alphabet::{before, byte, ends_line, is_quote, is_url_safe, part, rest, run_end, run_start};
use crate::randomness::{is_generated, is_random};
use crate::search::Search;
use crate::stand_ins::{is_sample_password, is_stand_in};
use crate::words::is_among;

const LONGEST_USER_INFO: usize = 2048;
const LONGEST_HOST: usize = 253;

fn is_url_byte(b: u8) -> bool {
    b > b' ' && !is_quote(b) && !matches!(b, b'<' | b'>' | b'\\')
}

/// `scheme://user:password@host`, or a token as the user.
pub(crate) fn detect_user_info(search: &mut Search, at: usize) {
    let text = search.text;
    let start = at + "://".len();
    let authority = part(text, start..run_end(text, start, LONGEST_USER_INFO, |b| is_url_byte(b) && b != b'/'));
    let colon = memchr::memchr(b':', authority).map(|offset| start + offset);
    let sign = memchr::memrchr(b'@', authority).map(|offset| start + offset);
    match (colon, sign) {
        (Some(colon), Some(sign)) if colon < sign => {
            // A list of addresses has further signs that are no part of the password.
            let is_list = part(text, colon..sign).iter().any(|b| b",;".contains(b));
            let first = memchr::memchr(b'@', part(text, colon..sign)).filter(|_| is_list);
            let password = colon + 1..first.map_or(sign, |offset| colon + offset);
            let mut hosts = part(text, password.end + 1..start + authority.len()).split(|&b| b == b',');
            if !is_sample_password(part(text, password.clone())) || !hosts.all(is_sample_host) {
                report_password(search, password, "url-password");
            }
        }
        (_, Some(sign)) => {
            let user = part(text, start..sign);
            if user.len() >= 20 && is_random(user) && !is_stand_in(user) {
                search.report(start..sign, Kind::Token, "url-token", false);
            }
        }
        (Some(colon), None) => {
            // People paste generated passwords with a slash unescaped. A port is all digits.
            let port = part(text, colon + 1..start + authority.len());
            let is_port = (1..=5).contains(&port.len()) && port.iter().all(u8::is_ascii_digit);
            let is_web = part(text, 0..at).ends_with(b"http") || part(text, 0..at).ends_with(b"https");
            let end = run_end(text, colon + 1, 128, |b| is_url_byte(b) && b != b'@' && b != b':');
            if !is_port && byte(text, end) == b'@' && (!is_web || is_random(part(text, colon + 1..end))) {
                report_password(search, colon + 1..end, "url-password");
            }
        }
        (None, None) => detect_path_key(search, authority, start + authority.len()),
    }
}

/// Whether the text starts with a host that RFC 2606 reserves for documentation.
fn is_sample_host(text: &[u8]) -> bool {
    let host = part(text, 0..run_end(text, 0, LONGEST_HOST, |b| is_url_safe(b) || b == b'.'));
    let mut labels = host.strip_suffix(b".").unwrap_or(host).rsplit(|&b| b == b'.');
    matches!(
        (labels.next(), labels.next()),
        (Some(b"example"), Some(_)) | (Some(b"com" | b"net" | b"org"), Some(b"example"))
    )
}

/// Blockchain gateways and device clouds take their key in the path, after a version.
fn detect_path_key(search: &mut Search, host: &[u8], path: usize) {
    let text = search.text;
    let provider = host.rsplit(|&b| b == b'.').nth(1).unwrap_or_default();
    if is_among!(provider, "alchemy alchemyapi infura quiknode thingsboard") {
        let path = path + if rest(text, path).starts_with(b"/api/") { "/api".len() } else { 0 };
        let start = path + if matches!(rest(text, path), [b'/', b'v', _, b'/', ..]) { "/v2/".len() } else { 1 };
        let key = start..run_end(text, start, 64, is_url_safe);
        if is_generated(part(text, key.clone())) && !is_stand_in(part(text, key.clone())) {
            search.report(key, Kind::ApiKey, "url-token", false);
        }
    }
}

/// `user:password@tcp(host)/database`.
pub(crate) fn detect_go_data_source(search: &mut Search, at: usize) {
    if rest(search.text, at).starts_with(b"@tcp(") {
        let start = run_start(search.text, at, at.saturating_sub(search.sources_from).min(128), |b| {
            is_url_byte(b) && b != b':'
        });
        search.sources_from = at;
        if before(search.text, start) == b':' {
            report_password(search, start..at, "connection-string-password");
        }
    }
}

/// `jdbc:oracle:thin:user/password@host`.
pub(crate) fn detect_oracle(search: &mut Search, at: usize) {
    let text = search.text;
    if rest(text, at).starts_with(b":thin:") {
        let slash = run_end(text, at + ":thin:".len(), 64, is_url_safe);
        let end = run_end(text, slash + 1, 64, |b| is_url_byte(b) && b != b'@');
        if byte(text, slash) == b'/' && byte(text, end) == b'@' {
            report_password(search, slash + 1..end, "connection-string-password");
        }
    }
}

/// Bundler keeps a gem server's login under the server's name: `BUNDLE_GEMS__EXAMPLE__COM=user:password`.
pub(crate) fn detect_bundler(search: &mut Search, at: usize) {
    let text = search.text;
    if at < search.sources_from || !rest(text, at).starts_with(b"BUNDLE_") {
        return;
    }
    let name_end = run_end(text, at, usize::MAX, is_url_safe);
    search.sources_from = name_end;
    let user = run_end(text, name_end, 4, |b| matches!(b, b' ' | b':' | b'=' | b'"'));
    let colon = run_end(text, user, 64, is_url_safe);
    if user > name_end
        && byte(text, colon) == b':'
        && part(text, at..name_end).array_windows().any(|pair| pair == b"__")
    {
        let end = run_end(text, colon + 1, 128, |b| is_url_byte(b) && b != b';' && b != b'/');
        search.sources_from = end;
        report_password(search, colon + 1..end, "connection-string-password");
    }
}

/// A line of `.pgpass`: `host:5432:database:user:password`.
pub(crate) fn detect_pgpass(search: &mut Search, at: usize) {
    let text = search.text;
    if !rest(text, at).starts_with(b":5432:") {
        return;
    }
    let after_field = |from: usize| {
        let end = run_end(text, from, 64, |b| is_url_safe(b) || b"*.@".contains(&b));
        (end > from && !byte(text, from).is_ascii_digit() && byte(text, end) == b':').then_some(end + 1)
    };
    let Some(start) = after_field(at + ":5432:".len()).and_then(after_field) else { return };
    let end = run_end(text, start, 128, |b| b.is_ascii_graphic());
    if ends_line(text, end) {
        report_password(search, start..end, "connection-string-password");
    }
}

pub(crate) fn report_password(search: &mut Search, range: Range<usize>, rule: &'static str) {
    if !is_stand_in(part(search.text, range.clone())) {
        search.report(range, Kind::Password, rule, false);
    }
}
