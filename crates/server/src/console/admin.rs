//! Tokens and the admin ledger.

use askama::Template;
use axum::http::HeaderMap;
use axum::http::header::HOST;
use serde::Deserialize;
use url::Url;

use super::figures::Figure;
use super::{Reply, Ui, redirect};
use crate::admin_ledger::{self, Act};
use crate::config::Options;
use crate::credentials::{self, NewToken, Role, Token};
use crate::http::{Context, Form, Path, Query, header_text};
use crate::page::{Page, Paging};

/// How many of the admin ledger's newest entries the page verifies. It grows with the fleet, so only the API checks all.
const ACTS_VERIFIED: i64 = 1000;

#[derive(Template)]
#[template(path = "admin.html")]
struct AdminPage<'a> {
    ui: &'a Ui,
    tokens: Option<Page<Token>>,
    acts: Page<Act>,
    chain: admin_ledger::Verification,
}

/// The page has two lists, and `before` is the admin ledger's.
#[derive(Deserialize)]
pub struct TokenPaging {
    tokens_before: Option<i64>,
}

pub async fn show(cx: Context, ui: Ui, Query(paging): Query<Paging>, Query(older): Query<TokenPaging>) -> Reply {
    let older = Paging { before: older.tokens_before, ..paging };
    let tokens = cx.read(|conn| ui.is_admin.then(|| credentials::list(conn, None, older)).transpose()).await?;
    let acts = cx.read(|conn| admin_ledger::list(conn, paging)).await?;
    let chain = cx.read(|conn| admin_ledger::verify(conn, ACTS_VERIFIED)).await?;
    ui.page("Administration", &AdminPage { ui: &ui, tokens, acts, chain })
}

#[derive(Template)]
#[template(path = "issued.html")]
pub(super) struct IssuedPage<'a> {
    pub tokens: &'a [(&'a str, String)],
    /// The command that uses an enrolment token.
    pub enrol: Option<String>,
    pub back: &'a str,
}

/// The public key is not taken from here, or a server that is taken over could have hosts pin its own.
fn enrol_command(options: &Options, headers: &HeaderMap) -> String {
    let scheme = if options.is_secure() { "https" } else { "http" };
    let requested = || Url::parse(&format!("{scheme}://{}", header_text(headers, HOST))).ok();
    let server = options.public_url.clone().or_else(|| Some(requested()?.origin().ascii_serialization()));
    let server = hookgate_ledger::quoted(server.as_deref().unwrap_or("SERVER").as_ref());
    format!("hookgate enroll --server {server} --public-key fleet.key.pub --token-file enroll.token")
}

pub async fn issue_token(cx: Context, ui: Ui, headers: HeaderMap, Form(new): Form<NewToken>) -> Reply {
    let issued = cx.write(|conn| credentials::issue_for(conn, &cx.caller, &new)).await?;
    let enrol = (new.role == Role::Enroll).then(|| enrol_command(&cx.app.options, &headers));
    ui.page("New token", &IssuedPage { tokens: &[(new.role.name(), issued.token)], enrol, back: "/admin" })
}

pub async fn revoke_token(cx: Context, Path(id): Path<i64>) -> Reply {
    cx.act(|conn, actor| credentials::revoke(conn, actor, id)).await?;
    redirect("/admin")
}
