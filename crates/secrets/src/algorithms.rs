//! Names of ciphers and hash functions, which code keeps under names such as `password` and `secretKey`.

use crate::alphabet::{part, run_end};
use crate::words::is_among;

/// A name opens with one of these.
const FAMILIES: &str = "aes aria blowfish camellia chacha xchacha des hmac pbes pbe pbkdf rsa salsa xsalsa sm";
const OTHER_PARTS: &str =
    "cbc ccm cfb ctr ecb gcm ofb siv xts kw wrap ede poly sha md hs mgf oaep pss pkcs padding no with and a";
const LONGEST_PART: usize = 8;
/// The sizes and versions that follow a part.
const NUMBERS: &str = "1 2 3 4 5 7 8 20 128 192 224 256 384 512 1305 2048 3072 4096";

/// Whether the value is parts of an algorithm's name and nothing else: `AES/GCM`, `PBEWithMD5AndDES`, `aes256`.
pub(crate) fn is_algorithm(value: &[u8]) -> bool {
    let (mut at, mut parts) = (0, 0);
    while at < value.len() {
        let digits = run_end(value, at, usize::MAX, |b| b.is_ascii_digit());
        let is_known = |&end: &usize| {
            let word = part(value, at..end);
            is_among!(word, FAMILIES) || (at > 0 && is_among!(word, OTHER_PARTS))
        };
        let end = if digits > at {
            (at > 0 && is_among!(part(value, at..digits), NUMBERS)).then_some(digits)
        } else {
            (at + 1..=run_end(value, at, LONGEST_PART, |b| b.is_ascii_alphabetic())).rev().find(is_known)
        };
        let Some(end) = end else { return false };
        (at, parts) = (run_end(value, end, 1, |b| b"-_/+".contains(&b)), parts + 1);
    }
    // With one part and a digit, such as `aria7`, it may be a weak password.
    parts > 2 || (parts == 2 && value.len() >= "aes256".len())
}
