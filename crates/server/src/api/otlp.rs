//! What the client's OTLP exporter calls.

use axum::body::Bytes;
use axum::http::HeaderMap;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};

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
    cx.run(|| take(&cx, &headers, &body, Export::of_logs)).await
}

/// Takes OTLP/HTTP metrics. Delta and cumulative sums are both understood.
#[utoipa::path(
    post,
    path = "/v1/metrics",
    request_body(content((Object = "application/json"), ("application/x-protobuf"))),
    responses((status = OK, content((Object = "application/json"), ("application/x-protobuf"))))
)]
pub async fn metrics(cx: Context, headers: HeaderMap, body: Bytes) -> Result<Response, Failure> {
    cx.run(|| take(&cx, &headers, &body, Export::of_metrics)).await
}

type Decoder = fn(Encoding, &[u8]) -> Result<Export, Failure>;

fn take(cx: &Context, headers: &HeaderMap, body: &[u8], decode: Decoder) -> Result<Response, Failure> {
    let encoding = Encoding::of(header_text(headers, CONTENT_TYPE))?;
    let (export, keep_content) = (decode(encoding, body)?, cx.app.options.keep_content.is_some());
    cx.app.db.write(|conn| telemetry::take(conn, &cx.caller, &export, body, keep_content))?;
    Ok(([(CONTENT_TYPE, encoding.content_type())], encoding.success()).into_response())
}
