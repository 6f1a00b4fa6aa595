//! Long generated words that no listed format covers: a key behind some provider's own prefix, or a Bitcoin private key.

use crate::Kind;
use crate::alphabet::{before, begins_word, byte, is_base64, is_url_safe, part, rest, run_end, run_start};
use crate::index::markers_at;
use crate::randomness::{is_mixed_case, is_random};
use crate::search::Search;
use crate::stand_ins::is_stand_in;
use crate::words::is_among;

/// The shortest run of letters and digits that is looked at.
const SHORTEST_BODY: usize = 28;
/// Providers' ids of objects, such as `msg_...`, are shorter than this.
const SHORTEST_UNEXPLAINED: usize = 32;
/// The same, for a body in one case or after a dash, as the names of files and hosts have.
const SHORTEST_IN_DOUBT: usize = 38;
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
    let is_generated = || is_random(body) && !is_stand_in(body);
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

fn is_wallet_import_format(word: &[u8]) -> bool {
    let is_shaped = matches!(
        (word, word.len()),
        ([b'5', b'H'..=b'K', ..], 51) | ([b'K', b'w'..=b'z', ..] | [b'L', b'1'..=b'5', ..], 52)
    );
    is_shaped && !word.iter().any(|b| b"0OIl".contains(b))
}
