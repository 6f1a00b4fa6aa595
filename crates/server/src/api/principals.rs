//! The people who sign in through the identity provider.

use serde::Deserialize;
use utoipa::IntoParams;

use super::{Done, Reply, done};
use crate::http::{Context, Json, Path, Query};
use crate::page::{Page, Paging};
use crate::principals::{self, Person};

#[derive(Deserialize, IntoParams)]
pub struct Filter {
    /// A part of a person's name.
    pub name: Option<String>,
}

/// The people who have signed in, with their roles.
#[utoipa::path(get, path = "/api/v1/principals", params(Filter, Paging), responses((status = OK, body = Page<Person>)))]
pub async fn list(cx: Context, Query(filter): Query<Filter>, Query(paging): Query<Paging>) -> Reply<Page<Person>> {
    cx.read(|conn| principals::list(conn, cx.app.options.sign_on.roles(), filter.name.as_deref(), paging))
        .await
        .map(Json)
}

/// Keeps a person from signing in, and ends their sessions and tokens.
#[utoipa::path(post, path = "/api/v1/principals/{id}/disable", responses((status = OK, body = Done)))]
pub async fn disable(cx: Context, Path(id): Path<i64>) -> Reply<Done> {
    cx.act(|conn, actor| principals::disable(conn, actor, id)).await.map(done)
}

/// Lets a person sign in again.
#[utoipa::path(post, path = "/api/v1/principals/{id}/enable", responses((status = OK, body = Done)))]
pub async fn enable(cx: Context, Path(id): Path<i64>) -> Reply<Done> {
    cx.act(|conn, actor| principals::enable(conn, actor, id)).await.map(done)
}
