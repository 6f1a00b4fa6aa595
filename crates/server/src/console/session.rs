//! Signing in, with a token or through the identity provider, and out.

use askama::Template;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{AppendHeaders, IntoResponse, Redirect};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde::Deserialize;

use super::account::ACCOUNT;
use super::{Reply, cookie, render};
use crate::app::App;
use crate::credentials::{self, Caller, Role, SESSION_LIFE};
use crate::failure::Failure;
use crate::http::{Backend, Context, Form, Query};
use crate::principals;
use crate::sign_on::{Attempt, Provider};

pub const SIGN_IN: &str = "/sign-in";
/// How long a person has at the provider's own pages.
const ATTEMPT_SECONDS: u64 = 15 * 60;
/// The link is kept in a cookie, which may have 4,096 bytes.
const MAX_LINK_BYTES: usize = 2000;

#[derive(Template)]
#[template(path = "sign_in.html")]
struct SignInPage<'a> {
    problem: Option<&'a str>,
    has_provider: bool,
    next: &'a str,
}

/// The page that was asked for before signing in.
#[derive(Deserialize)]
pub struct Return {
    #[serde(default)]
    next: String,
}

#[derive(Deserialize)]
pub struct SignIn {
    #[serde(default)]
    token: String,
}

/// What the provider sends the browser back with.
#[derive(Deserialize)]
pub struct Callback {
    #[serde(default)]
    state: String,
    code: Option<String>,
    error: Option<String>,
}

impl Return {
    pub(super) fn to(next: String) -> Self {
        Self { next }
    }

    /// Only a path of this server. A browser reads `//` and `/\` as the start of another host's name.
    pub(super) fn link(&self) -> &str {
        let is_plain =
            self.next.bytes().all(|b| b.is_ascii_graphic() && b != b'\\') && self.next.len() <= MAX_LINK_BYTES;
        if is_plain && self.next.starts_with('/') && !self.next.starts_with("//") { &self.next } else { "/" }
    }
}

/// The sign-in page, set to lead back to `wanted`.
pub fn sign_in_link(wanted: Option<&Uri>) -> String {
    let next = wanted.and_then(Uri::path_and_query).map(|link| link.as_str()).filter(|link| *link != "/");
    let query = next.and_then(|next| serde_urlencoded::to_string([("next", next)]).ok());
    query.map_or_else(|| SIGN_IN.to_owned(), |query| format!("{SIGN_IN}?{query}"))
}

fn page(app: &App, next: &str, failure: Option<Failure>) -> Reply {
    let problem = failure.as_ref().map(|failure| failure.message.as_str());
    let page = render(None, "Sign in", &SignInPage { problem, has_provider: app.provider.is_some(), next })?;
    Ok((failure.map_or(StatusCode::OK, |failure| failure.status), page).into_response())
}

pub async fn sign_in_page(backend: Backend, Query(back): Query<Return>) -> Reply {
    page(&backend.app, back.link(), None)
}

pub async fn sign_in(backend: Backend, Form(SignIn { token }): Form<SignIn>, Form(back): Form<Return>) -> Reply {
    let caller = backend.read(|conn| Caller::by_token(conn, backend.app.options.sign_on.roles(), token.trim())).await?;
    let Some(caller) = caller.filter(|caller| caller.has(Role::Viewer)) else {
        let refusal = Failure::new(StatusCode::UNAUTHORIZED, "that is not an admin or viewer token in force");
        return page(&backend.app, back.link(), Some(refusal));
    };
    open_session(&backend, &caller, back.link()).await
}

async fn open_session(backend: &Backend, caller: &Caller, link: &str) -> Reply {
    let session = backend.write(|conn| credentials::open_session(conn, caller)).await?;
    let link = if link == "/" && !caller.has(Role::Viewer) { ACCOUNT } else { link };
    Ok((cookie::set_session(&backend.app.options, &session, SESSION_LIFE.as_secs()), Redirect::to(link))
        .into_response())
}

fn provider(app: &App) -> Result<&Provider, Failure> {
    app.provider.as_ref().ok_or_else(|| Failure::new(StatusCode::NOT_FOUND, "single sign-on is not turned on"))
}

pub async fn go_to_provider(Backend { app, .. }: Backend, Query(back): Query<Return>) -> Reply {
    let (url, attempt) = match provider(&app).and_then(Provider::begin) {
        Ok(begun) => begun,
        Err(failure) => return page(&app, back.link(), Some(failure)),
    };
    let kept = serde_json::to_vec(&(&attempt, back.link())).map_err(anyhow::Error::from)?;
    let cookie =
        cookie::set_attempt(&app.options, &attempt.state, &BASE64_URL_SAFE_NO_PAD.encode(kept), ATTEMPT_SECONDS);
    Ok((cookie, Redirect::to(&url)).into_response())
}

pub async fn return_from_provider(backend: Backend, headers: HeaderMap, Query(callback): Query<Callback>) -> Reply {
    let app = &backend.app;
    // Only the browser that began a sign-in has its cookie, so nobody can be led into another person's session.
    let kept = cookie::attempt(&app.options, &headers, &callback.state)
        .and_then(|kept| BASE64_URL_SAFE_NO_PAD.decode(kept).ok());
    let kept = kept.and_then(|kept| serde_json::from_slice::<(Attempt, String)>(&kept).ok());
    let Some((attempt, next)) = kept.filter(|(attempt, _)| attempt.state == callback.state) else {
        let stale = Failure::bad_request("this sign-in was not begun in this browser, is used up, or took too long");
        return page(app, "/", Some(stale));
    };
    let (forget, back) = (cookie::set_attempt(&app.options, &attempt.state, "", 0), Return { next });
    let answer = match identified(&backend, attempt, callback).await {
        Ok(caller) => open_session(&backend, &caller, back.link()).await?,
        Err(failure) => page(app, back.link(), Some(failure))?,
    };
    Ok((AppendHeaders(forget), answer).into_response())
}

async fn identified(
    backend: &Backend,
    attempt: Attempt,
    Callback { code, error, .. }: Callback,
) -> Result<Caller, Failure> {
    let Some(code) = code else {
        let error = error.unwrap_or_else(|| "no code".to_owned());
        return Err(Failure::new(StatusCode::FORBIDDEN, format!("the provider did not sign you in ({error:.64})")));
    };
    let identity = provider(&backend.app)?.finish(attempt, code)?;
    let person = backend.write(|conn| principals::update(conn, backend.app.options.sign_on.roles(), &identity)).await?;
    person.check_admitted().map(|()| person.into())
}

pub async fn sign_out(cx: Context, headers: HeaderMap) -> Reply {
    let session = cookie::session(&cx.app.options, &headers).unwrap_or_default();
    cx.write(|conn| credentials::close_session(conn, session)).await?;
    Ok((cookie::set_session(&cx.app.options, "", 0), Redirect::to(SIGN_IN)).into_response())
}
