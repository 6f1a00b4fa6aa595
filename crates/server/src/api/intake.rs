//! The handlers that machines call: `hookgate enroll` and `sync`, and the client's OTLP exporter.

use std::sync::atomic::Ordering;

use hookgate_fleet::wire::Report;
use hyper::header::CONTENT_TYPE;
use serde::Deserialize;

use super::done;
use crate::failure::Failure;
use crate::http::{HttpRequest, Response, json, respond};
use crate::telemetry::otlp::{Encoding, Export};
use crate::witness::Upload;
use crate::{bundles, hosts, reports, telemetry};

pub fn enroll(request: &HttpRequest) -> Result<Response, Failure> {
    let (token, enrolment) = (request.caller()?, request.json()?);
    json(&request.write(|conn| hosts::enroll(conn, token, &enrolment))?)
}

pub fn host_state(request: &HttpRequest) -> Result<Response, Failure> {
    let host_id = request.caller()?.host()?;
    json(&request.read(|conn| hosts::state(conn, host_id))?)
}

pub fn host_bundle(request: &HttpRequest) -> Result<Response, Failure> {
    let host_id = request.caller()?.host()?;
    let version = request.read(|conn| bundles::assigned_to(conn, Some(host_id)))?;
    let body = version.map(|version| request.read(|conn| bundles::body(conn, version))).transpose()?.flatten();
    Ok(respond("application/json", body.ok_or_else(|| Failure::not_found("bundle for this host"))?))
}

pub fn upload(request: &HttpRequest) -> Result<Response, Failure> {
    #[derive(Deserialize)]
    struct Query {
        account: String,
    }
    let (host_id, Query { account }, upload) =
        (request.caller()?.host()?, request.query()?, Upload::parse(&request.body)?);
    let receipt = request.write(|conn| upload.store(conn, host_id, &account))?;
    request.app.metrics.records_stored.fetch_add(receipt.stored, Ordering::Relaxed);
    json(&receipt)
}

pub fn report(request: &HttpRequest) -> Result<Response, Failure> {
    let (host_id, report): (_, Report) = (request.caller()?.host()?, request.json()?);
    done(request.write(|conn| reports::take(conn, host_id, &report))?)
}

pub fn otlp_logs(request: &HttpRequest) -> Result<Response, Failure> {
    otlp(request, Export::of_logs)
}

pub fn otlp_metrics(request: &HttpRequest) -> Result<Response, Failure> {
    otlp(request, Export::of_metrics)
}

fn otlp(request: &HttpRequest, decode: fn(Encoding, &[u8]) -> Result<Export, Failure>) -> Result<Response, Failure> {
    let (sender, encoding) = (request.caller()?, Encoding::of(request.head.header(CONTENT_TYPE))?);
    let (export, keep_content) = (decode(encoding, &request.body)?, request.app.options.keep_content.is_some());
    request.write(|conn| telemetry::take(conn, sender, &export, &request.body, keep_content))?;
    Ok(respond(encoding.content_type(), encoding.success()))
}
