//! The fleet's hosts.

use super::{Done, Reply, done};
use crate::hosts::{self, Detail, Filter, HookHost, Host, NewHookHost, ToGroup};
use crate::http::{Context, Json, Path, Query};
use crate::page::{Page, Paging};

/// Hosts, with versions, drift, when last seen and open findings.
#[utoipa::path(get, path = "/api/v1/hosts", params(Filter, Paging), responses((status = OK, body = Page<Host>)))]
pub async fn list(cx: Context, Query(filter): Query<Filter>, Query(paging): Query<Paging>) -> Reply<Page<Host>> {
    cx.read(|conn| hosts::list(conn, &filter, paging)).await.map(Json)
}

/// One host, with the head of each of its chains.
#[utoipa::path(get, path = "/api/v1/hosts/{id}", responses((status = OK, body = Detail)))]
pub async fn show(cx: Context, Path(id): Path<i64>) -> Reply<Detail> {
    cx.read(|conn| hosts::detail(conn, id)).await.map(Json)
}

/// Adds a host of the HTTP hook, and gives its tokens once.
#[utoipa::path(post, path = "/api/v1/hosts", responses((status = OK, body = HookHost)))]
pub async fn add(cx: Context, Json(new): Json<NewHookHost>) -> Reply<HookHost> {
    cx.act(|conn, actor| hosts::add_for_hook(conn, actor, &new)).await.map(Json)
}

/// Moves a host to another group.
#[utoipa::path(post, path = "/api/v1/hosts/{id}/group", responses((status = OK, body = Done)))]
pub async fn move_to_group(cx: Context, Path(id): Path<i64>, Json(to): Json<ToGroup>) -> Reply<Done> {
    cx.act(|conn, actor| hosts::move_to_group(conn, actor, id, &to.group)).await.map(done)
}

/// Ends all of a host's tokens. Its records stay.
#[utoipa::path(post, path = "/api/v1/hosts/{id}/revoke", responses((status = OK, body = Done)))]
pub async fn revoke(cx: Context, Path(id): Path<i64>) -> Reply<Done> {
    cx.act(|conn, actor| hosts::revoke(conn, actor, id)).await.map(done)
}
