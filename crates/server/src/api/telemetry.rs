//! What the clients' telemetry has told.

use serde::Deserialize;
use utoipa::IntoParams;

use super::Reply;
use crate::http::{Context, Json, Query};
use crate::overview::Window;
use crate::page::{Page, Paging};
use crate::telemetry::captures::{self, Capture, Filter};
use crate::telemetry::usage::{self, Report};

#[derive(Deserialize, IntoParams)]
pub struct OnlyUser {
    pub user: Option<String>,
}

/// Requests, tokens and cost for the costliest models and users.
#[utoipa::path(get, path = "/api/v1/usage", params(Window, OnlyUser), responses((status = OK, body = Report)))]
pub async fn usage(cx: Context, Query(window): Query<Window>, Query(only): Query<OnlyUser>) -> Reply<Report> {
    cx.read(|conn| usage::report(conn, window.since(), only.user.as_deref())).await.map(Json)
}

/// Redacted content from one session's telemetry.
#[utoipa::path(get, path = "/api/v1/captures", params(Filter, Paging), responses((status = OK, body = Page<Capture>)))]
pub async fn captures(cx: Context, Query(filter): Query<Filter>, Query(paging): Query<Paging>) -> Reply<Page<Capture>> {
    cx.read(|conn| captures::list(conn, &filter, paging)).await.map(Json)
}
