//! Names of variables, keys and options that say that their value is secret.

use crate::Kind;
use crate::alphabet::{before, ends_with, holds, part, rest, run_start};
use crate::words::is_among;

/// What a name says of its value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Meaning {
    pub kind: Kind,
    /// The name is also used for things that are not secret, so only a random value counts.
    pub is_vague: bool,
}

impl Meaning {
    /// The same, where the syntax leaves doubt that the value belongs to the name.
    pub(crate) fn vague(self) -> Self {
        Self { is_vague: true, ..self }
    }
}

/// Words that may follow the telling word without changing what it says.
const SUFFIXES: &str =
    "prod production dev staging live test ci old new value base data b64 base64 hex str string plain raw v";
const SECRET_KEYS: &str = "api access secret signing encryption master license licence account shared subscription app \
    application client auth service admin session hmac jwt aes role deploy write consumer webhook preshared unseal";
const HARMLESS_KEYS: &str = "public pub publishable site cache idempotency primary foreign sort partition gpg pgp \
    host object row registry index map hash lookup s3 bucket file query routing \
    dedup dedupe unique record item entity project issue translation message field column group range resource lock \
    state trace span node cell next last start end marker continuation verify verification verifying websocket \
    accept kms fingerprint build content";
const SECRET_TOKENS: &str = "api access auth refresh bearer session secret private personal bot oauth admin deploy";
const HARMLESS_TOKENS: &str = "page next continuation pagination cancel cancellation sync idempotency client request \
    bos eos pad unk sep cls mask start end stop last prev current lock change resume key public csrf xsrf \
    verification";

/// Words after the telling word that name something about the secret.
const ATTRIBUTES: &str = "id ids name arn url uri path file dir hash sha md digest fingerprint version address ref \
    header prefix pattern regex chars alphabet charset format type algorithm expiry expiration expires guid uuid \
    ids names count length size endpoint description label title region etag checksum identifier thumbprint owner user \
    username email host client account tenant issuer audience scope mint contract program at time date \
    integrity resolved stdin";

/// Whether a variable, key, header or option of this name holds a secret: `DB_PASSWORD`, `apiKey`, `x-auth-token`.
pub fn is_secret_name(name: &str) -> bool {
    let is_whole = |word| name.eq_ignore_ascii_case(word);
    // Only a value can show that `themeKey` is a secret, but variables such as `STRIPE_KEY` seldom hold anything else.
    let (head, word) = split_last_word(name.as_bytes());
    let is_any_key = is_among!(word, "key")
        && name.contains(char::is_lowercase)
        && !is_among!(last_word(head), SECRET_KEYS)
        && !is_among!(last_word(head), "private priv");
    meaning(name.as_bytes()).is_some() && !is_any_key && !["pwd", "pw", "pass", "auth"].into_iter().any(is_whole)
}

pub(crate) fn meaning(name: &[u8]) -> Option<Meaning> {
    let (mut head, mut word) = split_last_word(name);
    for _ in 0..2 {
        if is_among!(word, SUFFIXES) {
            (head, word) = split_last_word(head);
        }
    }
    let (telling, glued) = telling(word)?;
    let qualifier = if glued.is_empty() { split_last_word(head).1 } else { glued };
    let is_shouted = !name.iter().any(u8::is_ascii_lowercase);
    let (kind, is_vague) = match telling {
        Telling::Password if is_among!(qualifier, "no has is show hide use ask forgot require") => return None,
        Telling::Password => (Kind::Password, false),
        Telling::Pass if !glued.is_empty() && !is_among!(glued, "db pg ssh user admin store key smtp") => return None,
        Telling::Pass => {
            let is_login = is_among!(qualifier, "db pg ssh user admin root store key smtp mail mysql redis proxy auth");
            (Kind::Password, !(is_login || (is_shouted && !qualifier.is_empty())))
        }
        // Charts and manifests name a Kubernetes secret this way.
        Telling::Secret if is_among!(qualifier, "existing pull tls from") => (Kind::ApiKey, true),
        Telling::Secret => (Kind::ApiKey, false),
        Telling::Token if is_among!(qualifier, HARMLESS_TOKENS) && !is_shouted => return None,
        Telling::Token => (Kind::Token, !is_shouted && !is_among!(qualifier, SECRET_TOKENS)),
        Telling::Key if is_among!(qualifier, "private priv") => (Kind::PrivateKey, true),
        Telling::Key if is_among!(qualifier, SECRET_KEYS) => (Kind::ApiKey, !is_among!(qualifier, "api access secret")),
        Telling::Key
            if qualifier.len() > 1
                && (glued.is_empty() || is_shouted || ends_with(glued, "api"))
                && !is_harmless_key(if glued.is_empty() { head } else { glued }) =>
        {
            (Kind::ApiKey, true)
        }
        Telling::Key => return None,
        // Alone, it is short for "pattern".
        Telling::Credential if name.eq_ignore_ascii_case(b"pat") => return None,
        Telling::Credential if is_among!(qualifier, "basic") => (Kind::Password, false),
        Telling::Credential => (Kind::Token, true),
    };
    Some(Meaning { kind, is_vague })
}

/// Whether `key` after these words is that of a map, a record or a cache, or is a public one.
pub(crate) fn is_harmless_key(head: &[u8]) -> bool {
    is_among!(last_word(head), HARMLESS_KEYS) || holds(head, "public")
}

/// What a name hints at though its last word does not tell: `API_KEY_OPENAI`, `apiKeys`, `AUTH_SALT`.
pub(crate) fn hinted_meaning(name: &[u8]) -> Option<Meaning> {
    let (head, word) = split_last_word(name);
    let hinted = if word == b"SALT" {
        Meaning { kind: Kind::ApiKey, is_vague: true }
    } else if is_among!(word, "keys tokens secrets passwords") {
        meaning(part(name, 0..head.len() + word.len() - 1)).filter(|one| !one.is_vague || is_among!(word, "tokens"))?
    } else if head.is_empty() || is_attribute(word) || split_last_word(head).0.is_empty() {
        return None;
    } else {
        meaning(head).filter(|head| !head.is_vague)?
    };
    Some(hinted.vague())
}

/// Whether the name is that of something about a secret, such as its id or its expiry.
pub(crate) fn is_attribute(name: &[u8]) -> bool {
    is_among!(last_word(name), ATTRIBUTES)
}

/// Whether `key` is a secret inside a block, or after a word, of this name: `Jwt.Key`, `API key`.
pub(crate) fn is_secret_parent(name: &[u8]) -> bool {
    let (head, word) = split_last_word(name);
    let word = if is_among!(word, "settings options config") { last_word(head) } else { word };
    is_among!(word, SECRET_KEYS)
        || is_among!(word, "recovery token tokens secrets credentials authentication security crypto cipher")
}

pub(crate) fn last_word(name: &[u8]) -> &[u8] {
    split_last_word(name).1
}

enum Telling {
    Password,
    Pass,
    Secret,
    Token,
    Key,
    Credential,
}

/// The telling word that `word` ends with, and what is glued before it, as in `PGPASSWORD` and `apikey`.
fn telling(word: &[u8]) -> Option<(Telling, &[u8])> {
    let ending = |text: &str, telling| ends_with(word, text).then(|| (telling, part(word, 0..word.len() - text.len())));
    match word.last()?.to_ascii_lowercase() {
        b'd' => ending("password", Telling::Password)
            .or(ending("passwd", Telling::Password))
            .or(ending("pwd", Telling::Pass)),
        b'e' => ending("passphrase", Telling::Password).or(ending("passcode", Telling::Password)),
        b's' => ending("pass", Telling::Pass).or(ending("credentials", Telling::Credential)),
        b't' => ending("secret", Telling::Secret).or(ending("pat", Telling::Credential).filter(|pat| pat.1.is_empty())),
        b'n' => ending("token", Telling::Token).or(ending("authorization", Telling::Credential)),
        b'y' => ending("key", Telling::Key),
        b'w' => ending("pw", Telling::Pass).filter(|pw| pw.1.is_empty()),
        b'l' => ending("credential", Telling::Credential),
        b'h' => ending("auth", Telling::Credential),
        _ => None,
    }
}

/// Splits off the last word of a name in snake, kebab, dotted or camel case. Digits after it are dropped.
fn split_last_word(name: &[u8]) -> (&[u8], &[u8]) {
    let end = run_start(name, name.len(), usize::MAX, |b| !b.is_ascii_alphabetic());
    let mut start = run_start(name, end, usize::MAX, |b| b.is_ascii_lowercase());
    if start == end {
        start = run_start(name, end, usize::MAX, |b| b.is_ascii_uppercase());
    } else if before(name, start).is_ascii_uppercase() {
        start -= 1;
    }
    let is_base64 = rest(name, end).starts_with(b"64");
    (part(name, 0..start), part(name, start..if is_base64 { end + 2 } else { end }))
}
