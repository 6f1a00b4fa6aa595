//! Calls that ran past the gate.

use axum::body::Bytes;

use super::findings::Note;
use super::{Done, Items, Reply, done};
use crate::acknowledgements::{Acknowledged, Acknowledgement};
use crate::http::{Context, Json, Path, Query};
use crate::page::{Page, Paging};
use crate::reconcile::{self, Filter, HostSummary, ReportedCall};

/// Calls that ran with no decision, or in spite of a deny.
#[utoipa::path(get, path = "/api/v1/ungoverned", params(Filter, Paging), responses((status = OK, body = Page<ReportedCall>)))]
pub async fn list(cx: Context, Query(only): Query<Filter>, Query(paging): Query<Paging>) -> Reply<Page<ReportedCall>> {
    cx.read(|conn| reconcile::ungoverned(conn, only, paging)).await.map(Json)
}

/// The hosts with the most of the newest ungoverned calls.
#[utoipa::path(get, path = "/api/v1/ungoverned/hosts", responses((status = OK, body = Items<HostSummary>)))]
pub async fn hosts(cx: Context) -> Reply<Items<HostSummary>> {
    Ok(Json(Items { items: cx.read(reconcile::by_host).await? }))
}

/// Takes a call off the list.
#[utoipa::path(post, path = "/api/v1/ungoverned/{id}/acknowledge", request_body = Option<Note>, responses((status = OK, body = Done)))]
pub async fn acknowledge(cx: Context, Path(id): Path<i64>, body: Bytes) -> Reply<Done> {
    let one = Acknowledgement::of_one(id, Note::parse(&body)?.note);
    cx.act(|conn, actor| one.of_calls(conn, actor)).await?.or_not_found("open ungoverned call").map(done)
}

/// Takes several calls off the list.
#[utoipa::path(post, path = "/api/v1/ungoverned/acknowledge", responses((status = OK, body = Acknowledged)))]
pub async fn acknowledge_many(cx: Context, Json(which): Json<Acknowledgement>) -> Reply<Acknowledged> {
    cx.act(|conn, actor| which.of_calls(conn, actor)).await.map(Json)
}
