//! The cookie of a console session.

use axum::http::{HeaderMap, HeaderName, header};

use crate::config::Options;
use crate::http::header_text;

/// With the prefix, a browser takes the cookie from this host alone, and only over HTTPS.
fn name(options: &Options) -> &'static str {
    if options.is_secure() { "__Host-hookgate" } else { "hookgate" }
}

pub fn session<'a>(options: &Options, headers: &'a HeaderMap) -> Option<&'a str> {
    let mut pairs = header_text(headers, header::COOKIE).split(';').filter_map(|pair| pair.trim().split_once('='));
    pairs.find(|(key, _)| *key == name(options)).map(|(_, value)| value)
}

/// Lax, so that a link to a finding works from a chat. No GET changes anything.
pub fn set_session(options: &Options, session: &str, seconds: u64) -> [(HeaderName, String); 1] {
    let (name, secure) = (name(options), if options.is_secure() { "; Secure" } else { "" });
    [(header::SET_COOKIE, format!("{name}={session}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}"))]
}
