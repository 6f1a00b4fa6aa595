//! The fleet's records: searched, told as a story, exported and mapped.

use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use hookgate_reports::Format;
use serde::Deserialize;
use utoipa::IntoParams;

use super::Reply;
use crate::access_map::{self, FleetMap};
use crate::decisions::{self, DecisionRow, Filter, Story};
use crate::failure::Failure;
use crate::http::{Context, Json, Path, Query};
use crate::originals;
use crate::page::{Before, Page, Paging};

const MAX_EXPORTED: u32 = 5000;

/// Decisions, newest first. A page can be short or empty and still have a `next`.
#[utoipa::path(get, path = "/api/v1/decisions", params(Filter, Paging), responses((status = OK, body = Page<DecisionRow>)))]
pub async fn list(cx: Context, Query(filter): Query<Filter>, Query(paging): Query<Paging>) -> Reply<Page<DecisionRow>> {
    cx.read(|conn| decisions::search(conn, &filter, paging)).await.map(Json)
}

/// The story of one call: each of its records, and what telemetry saw.
#[utoipa::path(get, path = "/api/v1/decisions/{id}", responses((status = OK, body = Story)))]
pub async fn story(cx: Context, Path(id): Path<i64>) -> Reply<Story> {
    cx.read(|conn| decisions::story(conn, id)).await.map(Json)
}

#[derive(Deserialize, IntoParams)]
pub struct Feed {
    /// `jsonl`, `ocsf` or `cef`.
    format: Option<String>,
    /// The `Hookgate-Cursor` header of the answer before.
    cursor: Option<i64>,
    limit: Option<u32>,
}

/// Records in the order of their receipt, one a line.
#[utoipa::path(
    get,
    path = "/api/v1/export",
    params(Feed),
    responses((status = OK, content((String = "application/x-ndjson"), (String = "text/plain")), headers(("Hookgate-Cursor" = i64))))
)]
pub async fn export(cx: Context, Query(feed): Query<Feed>) -> Result<impl IntoResponse, Failure> {
    let format = feed.format.map_or(Ok(Format::default()), |name| name.parse()).map_err(Failure::bad_request)?;
    let limit = feed.limit.unwrap_or(MAX_EXPORTED).clamp(1, MAX_EXPORTED);
    let (lines, cursor) =
        cx.run(|| Ok(decisions::export(&cx.app.db, format, feed.cursor.unwrap_or(0), limit)?)).await?;
    let content_type = if format == Format::Cef { "text/plain; charset=utf-8" } else { "application/x-ndjson" };
    Ok(([(CONTENT_TYPE, content_type)], [("hookgate-cursor", cursor.to_string())], lines))
}

/// The access map of the newest decisions.
#[utoipa::path(get, path = "/api/v1/map", params(Filter, Before), responses((status = OK, body = FleetMap)))]
pub async fn map(cx: Context, Query(filter): Query<Filter>, Query(before): Query<Before>) -> Reply<FleetMap> {
    cx.read(|conn| access_map::draw(conn, &filter, before.id())).await.map(Json)
}

/// The bytes of an output that the HTTP hook changed; an `age` file if it had a secret.
#[utoipa::path(get, path = "/api/v1/originals/{id}", responses((status = OK, content_type = "application/octet-stream")))]
pub async fn original(cx: Context, Path(id): Path<String>) -> Result<Vec<u8>, Failure> {
    let id = id.parse().map_err(|_| Failure::not_found("page"))?;
    cx.read(|conn| originals::get(conn, id)).await
}
