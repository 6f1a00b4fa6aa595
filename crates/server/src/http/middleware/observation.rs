//! Logs and counts each request.

use std::sync::Arc;
use std::time::Instant;

use axum::extract::{Request, State};
use axum::http::{HeaderName, HeaderValue};
use axum::middleware::Next;
use axum::response::Response;
use tracing::field::Empty;
use tracing::{Instrument, error_span, info};

use super::Endpoint;
use crate::http::Arrived;

const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");

/// A caller can put a secret anywhere in a request, so none of its text is logged: the route is the table's pattern.
pub async fn observe(State(endpoint): State<Arc<Endpoint>>, mut request: Request, next: Next) -> Response {
    let (Endpoint { app, rules }, arrived) = (&*endpoint, Instant::now());
    let id = format!("{:016x}", getrandom::u64().unwrap_or_default());
    // At this level the span goes with the errors of its request, whatever `--log-level` is.
    let span = error_span!(
        "request",
        id,
        method = rules.method.as_str(),
        route = rules.path,
        address = endpoint.address(&request).map(display),
        credential = Empty,
        role = Empty,
    );
    request.extensions_mut().insert(Arrived(arrived));
    let mut response = next.run(request).instrument(span.clone()).await;
    let (status, took) = (response.status().as_u16(), arrived.elapsed());
    span.in_scope(|| info!(status, milliseconds = took.as_micros() as f64 / 1000.0, "answered"));
    app.metrics.observe(&rules.path, status, took);
    response.headers_mut().extend(HeaderValue::from_str(&id).map(|id| (REQUEST_ID, id)));
    response
}
