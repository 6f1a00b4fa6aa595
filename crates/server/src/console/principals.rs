//! The people who sign in, for admins.

use askama::Template;

use super::{Reply, Ui, redirect};
use crate::api::principals::Filter;
use crate::http::{Context, Path, Query};
use crate::page::{Page, Paging};
use crate::principals::{self, Person};

const PAGE: &str = "/sign-on";

#[derive(Template)]
#[template(path = "principals.html")]
struct PrincipalsPage<'a> {
    ui: &'a Ui,
    has_provider: bool,
    people: Page<Person>,
}

pub async fn list(cx: Context, ui: Ui, Query(filter): Query<Filter>, Query(paging): Query<Paging>) -> Reply {
    let roles = cx.app.options.sign_on.roles();
    let people = cx.read(|conn| principals::list(conn, roles, filter.name.as_deref(), paging)).await?;
    ui.page("Single sign-on", &PrincipalsPage { ui: &ui, has_provider: cx.app.provider.is_some(), people })
}

pub async fn disable(cx: Context, Path(id): Path<i64>) -> Reply {
    cx.act(|conn, actor| principals::disable(conn, actor, id)).await?;
    redirect(PAGE)
}

pub async fn enable(cx: Context, Path(id): Path<i64>) -> Reply {
    cx.act(|conn, actor| principals::enable(conn, actor, id)).await?;
    redirect(PAGE)
}
