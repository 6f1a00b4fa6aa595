//! A signed-in person's own page, with their tokens.

use askama::Template;
use axum::http::StatusCode;
use serde::Deserialize;

use super::admin::IssuedPage;
use super::{Reply, Ui, redirect};
use crate::credentials::{self, NewToken, Role, TOKEN_LIFE, Token};
use crate::failure::Failure;
use crate::http::{Context, Form, Path, Query};
use crate::page::{Page, Paging};
use crate::principals::Person;

pub const ACCOUNT: &str = "/account";

#[derive(Template)]
#[template(path = "account.html")]
struct AccountPage<'a> {
    ui: &'a Ui,
    person: &'a Person,
    tokens: Page<Token>,
}

#[derive(Deserialize)]
pub struct OwnToken {
    name: String,
    role: Role,
    days: u16,
}

pub async fn show(cx: Context, ui: Ui, Query(paging): Query<Paging>) -> Reply {
    let person = cx.caller.person()?;
    let tokens = cx.read(|conn| credentials::list(conn, Some(person.id), paging)).await?;
    ui.page("Your account", &AccountPage { ui: &ui, person, tokens })
}

pub async fn issue_token(cx: Context, ui: Ui, Form(OwnToken { name, role, days }): Form<OwnToken>) -> Reply {
    if !matches!(role, Role::Admin | Role::Viewer) || !cx.caller.person()?.access.has(role) {
        return Err(Failure::new(
            StatusCode::FORBIDDEN,
            "a token of yours can have only a role of yours: admin or viewer",
        )
        .at("role"));
    }
    let most_days = TOKEN_LIFE.as_secs() / (24 * 3600);
    if !(1..=most_days).contains(&days.into()) {
        return Err(Failure::bad_request(format!("a token of yours lasts 1 to {most_days} days")).at("days"));
    }
    let new = NewToken { role, expires_in: Some(format!("{days}d")), ..NewToken::admin(name) };
    let issued = cx.write(|conn| credentials::issue_for(conn, &cx.caller, &new)).await?;
    ui.page("New token", &IssuedPage { tokens: &[(role.name(), issued.token)], enrol: None, back: ACCOUNT })
}

pub async fn revoke_token(cx: Context, Path(id): Path<i64>) -> Reply {
    cx.write(|conn| credentials::revoke_own(conn, &cx.caller, id)).await?;
    redirect(ACCOUNT)
}
