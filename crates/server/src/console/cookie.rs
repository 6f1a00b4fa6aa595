//! The cookies of a console session, and of a sign-in that has begun.

use axum::http::{HeaderMap, HeaderName, header};

use crate::config::Options;
use crate::credentials::digest;
use crate::http::header_text;

type SetCookie = [(HeaderName, String); 1];

pub fn session<'a>(options: &Options, headers: &'a HeaderMap) -> Option<&'a str> {
    get(headers, &name(options, ""))
}

pub fn set_session(options: &Options, session: &str, seconds: u64) -> SetCookie {
    set(options, &name(options, ""), session, seconds)
}

pub fn attempt<'a>(options: &Options, headers: &'a HeaderMap, state: &str) -> Option<&'a str> {
    get(headers, &attempt_name(options, state))
}

pub fn set_attempt(options: &Options, state: &str, attempt: &str, seconds: u64) -> SetCookie {
    set(options, &attempt_name(options, state), attempt, seconds)
}

/// Sign-ins in several tabs seldom share a name, and abandoned ones cannot pile up past 16.
fn attempt_name(options: &Options, state: &str) -> String {
    name(options, &format!("-sign-in-{:.1}", digest(state)))
}

/// With the prefix, a browser takes the cookie from this host alone, and only over HTTPS.
fn name(options: &Options, suffix: &str) -> String {
    format!("{}hookgate{suffix}", if options.is_secure() { "__Host-" } else { "" })
}

fn get<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    let mut pairs = header_text(headers, header::COOKIE).split(';').filter_map(|pair| pair.trim().split_once('='));
    pairs.find(|(key, _)| *key == name).map(|(_, value)| value)
}

/// Lax, so that a link to a finding works from a chat, and the provider can send the browser back.
fn set(options: &Options, name: &str, value: &str, seconds: u64) -> SetCookie {
    let secure = if options.is_secure() { "; Secure" } else { "" };
    [(header::SET_COOKIE, format!("{name}={value}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}"))]
}
