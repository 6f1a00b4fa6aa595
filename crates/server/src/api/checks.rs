//! Trying a policy or settings before they are published.

use axum::body::Bytes;
use hookgate_settings::Finding;

use super::{Items, Reply};
use crate::candidate::{self, Replay};
use crate::decisions::Filter;
use crate::http::{Context, Json, Query, Text};
use crate::page::Before;

/// What a policy would change over the newest records, and how many could not be replayed.
#[utoipa::path(post, path = "/api/v1/replay", params(Filter, Before), request_body(content = Option<String>, content_type = "text/plain"), responses((status = OK, body = Replay)))]
pub async fn replay(
    cx: Context,
    Query(filter): Query<Filter>,
    Query(before): Query<Before>,
    Text(policy): Text,
) -> Reply<Replay> {
    cx.read(|conn| candidate::replay(conn, &policy, filter, before.id())).await.map(Json)
}

/// The findings of `hookgate settings lint` for managed settings, as `items`.
#[utoipa::path(post, path = "/api/v1/lint", request_body(content = Option<String>, content_type = "text/plain"), responses((status = OK, body = Object)))]
pub async fn lint(cx: Context, settings: Bytes) -> Reply<Items<Finding>> {
    cx.run(|| candidate::lint_settings(&settings)).await.map(|items| Json(Items { items }))
}
