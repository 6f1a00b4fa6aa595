//! The fleet's records: searched, told as a story, exported and mapped.

use std::time::Duration;
use std::{io, mem};

use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::IntoResponse;
use hookgate_reports::Format;
use serde::Deserialize;
use utoipa::IntoParams;

use super::Reply;
use crate::access_map::{self, FleetMap};
use crate::decisions::{self, DecisionRow, FileFormat, Filter, Story};
use crate::failure::Failure;
use crate::http::{Context, Json, Path, Query, streamed_body};
use crate::originals;
use crate::page::{Before, Page, Paging};

const MAX_EXPORTED: u32 = 5000;
/// A file is made in pieces, between which it holds no database connection.
const PIECE_RECORDS: usize = 1000;
const PIECE_TIME: Duration = Duration::from_millis(100);

/// Decisions, newest first. A page can be short or empty and still have a `next`.
#[utoipa::path(get, path = "/api/v1/decisions", params(Filter, Paging), responses((status = OK, body = Page<DecisionRow>)))]
pub async fn list(cx: Context, Query(filter): Query<Filter>, Query(paging): Query<Paging>) -> Reply<Page<DecisionRow>> {
    let search = cx.read(|conn| filter.prepare(conn)).await?;
    cx.read(|conn| decisions::search(conn, &search, paging)).await.map(Json)
}

#[derive(Deserialize, IntoParams)]
pub struct FileChoice {
    /// `csv` unless given; or `jsonl`, `ocsf` or `cef`.
    format: Option<String>,
}

/// Every match of a search as one file, newest first.
#[utoipa::path(
    get,
    path = "/api/v1/decisions/export",
    params(Filter, FileChoice),
    responses((status = OK, content((String = "text/csv"), (String = "application/x-ndjson"), (String = "text/plain"))))
)]
pub async fn download(
    cx: Context,
    Query(filter): Query<Filter>,
    Query(choice): Query<FileChoice>,
) -> Result<impl IntoResponse, Failure> {
    let (format, search) = (FileFormat::named(choice.format.as_deref())?, cx.read(|conn| filter.prepare(conn)).await?);
    let (sender, body) = streamed_body();
    tokio::spawn(async move {
        let (mut next, mut text) = (Some(i64::MAX), format.header().to_owned());
        while let Some(before) = next.filter(|_| !sender.is_closed()) {
            let write = |stored| format.line(&stored).map(|line| text.push_str(&line));
            let read = cx.read(|conn| decisions::scan(conn, &search, (before, PIECE_RECORDS, PIECE_TIME), write)).await;
            next = read.as_ref().ok().copied().flatten();
            let piece = read.map(|_| mem::take(&mut text).into()).map_err(|failure| io::Error::other(failure.message));
            // A caller who has hung up ends the loop.
            let _ = sender.send(piece).await;
        }
    });
    let (content_type, extension) = format.content_type_and_extension();
    let attachment = format!("attachment; filename=\"decisions.{extension}\"");
    Ok(([(CONTENT_TYPE, content_type)], [(CONTENT_DISPOSITION, attachment)], body))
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
