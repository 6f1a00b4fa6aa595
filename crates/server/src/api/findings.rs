//! What is wrong with a host or its ledgers.

use axum::body::Bytes;
use serde::Deserialize;
use utoipa::ToSchema;

use super::{Done, Reply, done};
use crate::acknowledgements::{Acknowledged, Acknowledgement};
use crate::failure::Failure;
use crate::findings::{self, Filter, Finding};
use crate::http::{Context, Json, Path, Query, parse_json};
use crate::page::{Page, Paging};

/// Findings; open ones unless `state` is given.
#[utoipa::path(get, path = "/api/v1/findings", params(Filter, Paging), responses((status = OK, body = Page<Finding>)))]
pub async fn list(cx: Context, Query(filter): Query<Filter>, Query(paging): Query<Paging>) -> Reply<Page<Finding>> {
    cx.read(|conn| findings::list(conn, &filter, paging)).await.map(Json)
}

#[derive(Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Note {
    pub note: Option<String>,
}

impl Note {
    /// The body may be left out.
    pub fn parse(body: &[u8]) -> Result<Self, Failure> {
        if body.trim_ascii().is_empty() { Ok(Self::default()) } else { parse_json(body) }
    }
}

/// Takes a finding off the open list.
#[utoipa::path(post, path = "/api/v1/findings/{id}/acknowledge", request_body = Option<Note>, responses((status = OK, body = Done)))]
pub async fn acknowledge(cx: Context, Path(id): Path<i64>, body: Bytes) -> Reply<Done> {
    let one = Acknowledgement::of_one(id, Note::parse(&body)?.note);
    cx.act(|conn, actor| one.of_findings(conn, actor)).await?.or_not_found("open finding").map(done)
}

/// Takes several findings off the open list.
#[utoipa::path(post, path = "/api/v1/findings/acknowledge", responses((status = OK, body = Acknowledged)))]
pub async fn acknowledge_many(cx: Context, Json(which): Json<Acknowledgement>) -> Reply<Acknowledged> {
    cx.act(|conn, actor| which.of_findings(conn, actor)).await.map(Json)
}
