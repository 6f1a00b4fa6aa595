//! Signing in and out.

use askama::Template;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect};
use serde::Deserialize;

use super::{Reply, cookie, render};
use crate::credentials::{self, Role, SESSION_LIFE};
use crate::http::{Backend, Context, Form};

pub const SIGN_IN: &str = "/sign-in";

#[derive(Template)]
#[template(path = "sign_in.html")]
struct SignInPage {
    refused: bool,
}

#[derive(Deserialize)]
pub struct SignIn {
    #[serde(default)]
    token: String,
}

pub async fn sign_in_page() -> Reply {
    render(None, "Sign in", &SignInPage { refused: false })
}

pub async fn sign_in(backend: Backend, Form(SignIn { token }): Form<SignIn>) -> Reply {
    let caller = backend.read(|conn| credentials::by_token(conn, token.trim())).await?;
    let Some(caller) = caller.filter(|caller| caller.role.includes(Role::Viewer)) else {
        return Ok((StatusCode::UNAUTHORIZED, render(None, "Sign in", &SignInPage { refused: true })?).into_response());
    };
    let session = backend.write(|conn| credentials::open_session(conn, &caller)).await?;
    Ok((cookie::set_session(&backend.app.options, &session, SESSION_LIFE.as_secs()), Redirect::to("/")).into_response())
}

pub async fn sign_out(cx: Context, headers: HeaderMap) -> Reply {
    let session = cookie::session(&cx.app.options, &headers).unwrap_or_default();
    cx.write(|conn| credentials::close_session(conn, session)).await?;
    Ok((cookie::set_session(&cx.app.options, "", 0), Redirect::to(SIGN_IN)).into_response())
}
