//! Calls that ran past the gate.

use serde::Deserialize;
use utoipa::IntoParams;

use super::{Items, Reply};
use crate::http::{Context, Json, Query};
use crate::page::{Page, Paging};
use crate::reconcile::{self, HostSummary, ReportedCall};

#[derive(Deserialize, IntoParams)]
pub struct OnlyHost {
    pub host: Option<i64>,
}

/// Calls that ran with no decision, or in spite of a deny.
#[utoipa::path(get, path = "/api/v1/ungoverned", params(OnlyHost, Paging), responses((status = OK, body = Page<ReportedCall>)))]
pub async fn list(
    cx: Context,
    Query(only): Query<OnlyHost>,
    Query(paging): Query<Paging>,
) -> Reply<Page<ReportedCall>> {
    cx.read(|conn| reconcile::ungoverned(conn, only.host, paging)).await.map(Json)
}

/// The hosts with the most of the newest ungoverned calls.
#[utoipa::path(get, path = "/api/v1/ungoverned/hosts", responses((status = OK, body = Items<HostSummary>)))]
pub async fn hosts(cx: Context) -> Reply<Items<HostSummary>> {
    Ok(Json(Items { items: cx.read(reconcile::by_host).await? }))
}
