//! For load balancers and Prometheus.

use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;

use crate::failure::Failure;
use crate::http::{Backend, Context};

/// Says `ok` if the database answers and takes writes.
#[utoipa::path(get, path = "/healthz", responses((status = OK, body = String)))]
pub async fn health(backend: Backend) -> Result<&'static str, Failure> {
    backend.read(|conn| conn.number("SELECT MAX(version) FROM schema_versions", &[])).await?;
    Ok("ok\n")
}

/// This replica's requests, and the fleet's hosts, findings and ungoverned calls.
#[utoipa::path(get, path = "/metrics", responses((status = OK, body = String, content_type = "application/openmetrics-text")))]
pub async fn metrics(cx: Context) -> Result<impl IntoResponse, Failure> {
    let text = cx.read(|conn| cx.app.metrics.render(conn)).await?;
    Ok(([(CONTENT_TYPE, crate::metrics::CONTENT_TYPE)], text))
}
