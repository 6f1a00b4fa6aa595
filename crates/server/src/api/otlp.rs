//! What the client's OTLP exporter calls.

use axum::body::Bytes;
use axum::http::HeaderMap;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use hookgate_fleet::wire::Signal;

use crate::failure::Failure;
use crate::http::{Context, header_text};
use crate::telemetry;
use crate::telemetry::otlp::{Encoding, Export};

/// Takes OTLP/HTTP logs.
#[utoipa::path(
    post,
    path = "/v1/logs",
    request_body(content((Object = "application/json"), ("application/x-protobuf"))),
    responses((status = OK, content((Object = "application/json"), ("application/x-protobuf"))))
)]
pub async fn logs(cx: Context, headers: HeaderMap, body: Bytes) -> Result<Response, Failure> {
    cx.run(|| take(&cx, &headers, &body, Signal::Logs, Export::of_logs)).await
}

/// Takes OTLP/HTTP metrics. Delta and cumulative sums are both understood.
#[utoipa::path(
    post,
    path = "/v1/metrics",
    request_body(content((Object = "application/json"), ("application/x-protobuf"))),
    responses((status = OK, content((Object = "application/json"), ("application/x-protobuf"))))
)]
pub async fn metrics(cx: Context, headers: HeaderMap, body: Bytes) -> Result<Response, Failure> {
    cx.run(|| take(&cx, &headers, &body, Signal::Metrics, Export::of_metrics)).await
}

/// Takes OTLP/HTTP traces only to forward them. The status is 404 if they are not forwarded.
#[utoipa::path(
    post,
    path = "/v1/traces",
    request_body(content((Object = "application/json"), ("application/x-protobuf"))),
    responses((status = OK, content((Object = "application/json"), ("application/x-protobuf"))))
)]
pub async fn traces(cx: Context, headers: HeaderMap, body: Bytes) -> Result<Response, Failure> {
    let encoding = Encoding::of(header_text(&headers, CONTENT_TYPE))?;
    let is_forwarded = cx.app.forwarder.pass_on(Signal::Traces, encoding.content_type(), &body);
    is_forwarded.then(|| success(encoding)).ok_or_else(|| Failure::not_found("collector to forward traces to"))
}

type Decoder = fn(Encoding, &[u8]) -> Result<Export, Failure>;

fn take(cx: &Context, headers: &HeaderMap, body: &[u8], signal: Signal, decode: Decoder) -> Result<Response, Failure> {
    let encoding = Encoding::of(header_text(headers, CONTENT_TYPE))?;
    let (export, keep_content) = (decode(encoding, body)?, cx.app.options.keep_content.is_some());
    cx.app.db.write(|conn| telemetry::take(conn, &cx.caller, &export, body, keep_content))?;
    // Only now: the client sends again what was not stored.
    cx.app.forwarder.pass_on(signal, encoding.content_type(), body);
    Ok(success(encoding))
}

fn success(encoding: Encoding) -> Response {
    ([(CONTENT_TYPE, encoding.content_type())], encoding.success()).into_response()
}
