//! The fleet at a glance.

use super::Reply;
use crate::http::{Context, Json, Query};
use crate::overview::{self, Overview, Window};

/// Counts of hosts, findings and ungoverned calls; verdicts and cost over time; each group's rollout.
#[utoipa::path(get, path = "/api/v1/overview", params(Window), responses((status = OK, body = Overview)))]
pub async fn show(cx: Context, Query(window): Query<Window>) -> Reply<Overview> {
    cx.read(|conn| overview::overview(conn, window)).await.map(Json)
}
