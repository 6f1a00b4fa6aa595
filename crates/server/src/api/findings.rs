//! What is wrong with a host or its ledgers.

use super::{Done, Reply, done};
use crate::findings::{self, Filter, Finding};
use crate::http::{Context, Json, Path, Query};
use crate::page::{Page, Paging};

/// Findings; open ones unless `state` is given.
#[utoipa::path(get, path = "/api/v1/findings", params(Filter, Paging), responses((status = OK, body = Page<Finding>)))]
pub async fn list(cx: Context, Query(filter): Query<Filter>, Query(paging): Query<Paging>) -> Reply<Page<Finding>> {
    cx.read(|conn| findings::list(conn, &filter, paging)).await.map(Json)
}

/// Takes a finding off the open list.
#[utoipa::path(post, path = "/api/v1/findings/{id}/acknowledge", responses((status = OK, body = Done)))]
pub async fn acknowledge(cx: Context, Path(id): Path<i64>) -> Reply<Done> {
    cx.act(|conn, actor| findings::acknowledge(conn, actor, id)).await.map(done)
}
