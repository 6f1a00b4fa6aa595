//! Long generated words that no listed format covers: a key behind some provider's own prefix, its id or its name, or a
//! Bitcoin private key.

use std::ops::Range;

use crate::Kind;
use crate::alphabet::{before, begins_word, byte, is_base64, is_quote, is_url_safe, part, rest, run_end, run_start};
use crate::index::markers_at;
use crate::made_up::is_runs;
use crate::randomness::{is_mixed_case, is_random};
use crate::search::Search;
use crate::services::is_assigned_to_service;
use crate::stand_ins::is_stand_in;
use crate::words::is_among;

/// The shortest run of letters and digits that is looked at.
const SHORTEST_BODY: usize = 28;
/// Providers' ids of objects, such as `msg_...`, are shorter than this.
const SHORTEST_UNEXPLAINED: usize = 32;
/// The same, for a body in one case or after a dash, as the names of files and hosts have.
const SHORTEST_IN_DOUBT: usize = 38;
/// The longest number that a token is listed under.
const LONGEST_ID: usize = 8;
/// The lengths of the two parts of Zhipu's keys.
const ID_AND_SECRET: (usize, usize) = (32, 16);
const PROBE: usize = 16;
const DIGEST_LENGTHS: [usize; 5] = [40, 56, 64, 96, 128];
const LONGEST_PREFIX: usize = 24;
/// Prefixes that say that a key follows.
const KEY_PREFIXES: &str = "sk key apikey api secret sec token tok pat live auth priv private";
/// Prefixes of long ids and of publishable keys.
const ID_PREFIXES: &str =
    "pk pub public publishable phc cs pi seti id msg req resp call toolu srvtoolu file run sha hash diff";

pub(crate) fn find(search: &mut Search) {
    let text = search.text;
    let is_body = |b: u8| ((b | 0x20).wrapping_sub(b'a') < 26) | (b.wrapping_sub(b'0') < 10);
    let mut listed: Vec<_> =
        search.findings.iter().filter(|found| found.certain).map(|found| found.range.clone()).collect();
    listed.sort_by_key(|range| range.end);
    let is_listed = |start: usize| {
        listed.get(listed.partition_point(|range| range.end <= start)).is_some_and(|range| range.start <= start)
    };
    // Every long run covers one of these probes whole, and a probe is tested without a branch for each byte.
    let mut at = 0;
    while let Some(probe) = rest(text, at).first_chunk::<PROBE>() {
        if probe.iter().fold(true, |all, &b| all & is_body(b)) {
            let (start, end) = (run_start(text, at, SHORTEST_BODY, is_body), run_end(text, at, usize::MAX, is_body));
            if end - start >= SHORTEST_BODY && !is_listed(start) {
                examine(search, start, end);
            }
            at = end;
        } else {
            at += SHORTEST_BODY - PROBE;
        }
    }
}

fn examine(search: &mut Search, start: usize, end: usize) {
    let text = search.text;
    let body = part(text, start..end);
    let is_generated = || is_random(body) && !is_stand_in(body) && !is_runs(body);
    let word = run_start(text, start, LONGEST_PREFIX, is_url_safe);
    if is_assigned_to_service(text, word) && is_generated() {
        let end = run_end(text, end, 256, |b| is_url_safe(b) || is_base64(b));
        return search.report(word..end, Kind::ApiKey, "secret-assignment", false);
    }
    if let Some(key) = with_id(text, start..end).filter(|_| is_generated()) {
        return search.report(key, Kind::Token, "prefixed-key", false);
    }
    if !matches!(before(text, start), b'_' | b'-') {
        let is_apart =
            !is_base64(byte(text, end)) && !is_url_safe(byte(text, end)) && !b"+/".contains(&before(text, start));
        if is_apart && is_wallet_import_format(body) && is_generated() {
            search.report(start..end, Kind::PrivateKey, "wallet-private-key", false);
        }
        return;
    }
    let first = run_start(text, start - 1, LONGEST_PREFIX, |b| b.is_ascii_lowercase() || b == b'_');
    let words = || part(text, first..start - 1).split(|&b| b == b'_');
    // After `-` or `/`, the prefix is a part of some encoded text or of a file's name.
    let is_inside = b"-/.+".contains(&before(text, first)) || part(text, 0..first).ends_with(b"sha256=");
    // UTF-16 read in the wrong byte order puts a stray letter before a listed marker.
    let is_shifted = markers_at(rest(text, first + 1)).any(|marker| marker.text().len() > 3);
    if is_inside
        || is_shifted
        || !begins_word(text, first)
        || words().any(|word| word.len() < 2 || is_among!(word, ID_PREFIXES))
    {
        return;
    }
    let is_explained = is_among!(words().next().unwrap_or_default(), KEY_PREFIXES)
        || words().any(|word| word == b"sk" || word == b"apikey");
    let is_digest = body.iter().all(u8::is_ascii_hexdigit) && DIGEST_LENGTHS.contains(&body.len());
    let shortest =
        if is_mixed_case(body) && before(text, start) == b'_' { SHORTEST_UNEXPLAINED } else { SHORTEST_IN_DOUBT };
    let is_likely = (is_explained && before(text, start) == b'_') || (body.len() >= shortest && !is_digest);
    if is_likely && is_generated() {
        search.report(first..run_end(text, end, 256, is_url_safe), Kind::ApiKey, "prefixed-key", false);
    }
}

/// A key that is its own id and a secret, of which `run` is the longer: Laravel Sanctum's `12|secret`, TrueNAS's
/// `12-secret` or Zhipu's `id.secret`.
fn with_id(text: &[u8], run: Range<usize>) -> Option<Range<usize>> {
    let body = part(text, run.clone());
    let stands_apart = |key: &Range<usize>| {
        let is_joined = |b: u8| is_url_safe(b) || b"+/.".contains(&b);
        !is_joined(before(text, key.start)) && !is_joined(byte(text, key.end)) && byte(text, key.end) != b'='
    };
    if byte(text, run.end) == b'.' && body.len() == ID_AND_SECRET.0 && body.iter().all(u8::is_ascii_hexdigit) {
        let secret =
            part(text, run.end + 1..run_end(text, run.end + 1, ID_AND_SECRET.1, |b| b.is_ascii_alphanumeric()));
        let is_secret = secret.len() == ID_AND_SECRET.1 && is_mixed_case(secret) && is_random(secret);
        return Some(run.start..run.end + 1 + secret.len()).filter(|key| is_secret && stands_apart(key));
    }
    let sign = run.start.checked_sub(1)?;
    let id = run_start(text, sign, LONGEST_ID, |b| b.is_ascii_digit());
    // At the start of a line, the number is a listing's or a row's.
    let is_numbered = b"|-".contains(&byte(text, sign)) && id < sign && is_quote(before(text, id));
    Some(id..run.end)
        .filter(|key| is_numbered && body.len() >= SHORTEST_IN_DOUBT && is_mixed_case(body) && stands_apart(key))
}

fn is_wallet_import_format(word: &[u8]) -> bool {
    let is_shaped = matches!(
        (word, word.len()),
        ([b'5', b'H'..=b'K', ..], 51) | ([b'K', b'w'..=b'z', ..] | [b'L', b'1'..=b'5', ..], 52)
    );
    is_shaped && !word.iter().any(|b| b"0OIl".contains(b))
}
