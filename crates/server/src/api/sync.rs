//! What `hookgate enroll` and `hookgate sync` call. The messages are the types of `hookgate_fleet::wire`.

use axum::body::Bytes;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use hookgate_fleet::wire::{self, Enrolled, Enrolment, Receipt, State};
use serde::Deserialize;
use utoipa::IntoParams;

use super::{Done, Reply, done};
use crate::failure::Failure;
use crate::http::{Context, Json, Query, parse_json};
use crate::witness::Upload;
use crate::{bundles, hosts, reports};

/// Spends one use of an enrolment token, and gives the host's tokens.
#[utoipa::path(post, path = wire::ENROLL, request_body = Object, responses((status = OK, body = Object)))]
pub async fn enroll(cx: Context, Json(enrolment): Json<Enrolment>) -> Reply<Enrolled> {
    cx.write(|conn| hosts::enroll(conn, &cx.caller, &enrolment)).await.map(Json)
}

/// The assigned version, the server's time and the head of each chain.
#[utoipa::path(get, path = wire::STATE, responses((status = OK, body = Object)))]
pub async fn state(cx: Context) -> Reply<State> {
    let host_id = cx.caller.host()?;
    cx.read(|conn| hosts::state(conn, host_id, cx.app.forwarder.forwards())).await.map(Json)
}

/// The assigned bundle.
#[utoipa::path(get, path = wire::BUNDLE, responses((status = OK, body = Object)))]
pub async fn bundle(cx: Context) -> Result<impl IntoResponse, Failure> {
    let host_id = cx.caller.host()?;
    Ok(([(CONTENT_TYPE, "application/json")], cx.write(|conn| bundles::fetch_for(conn, host_id)).await?))
}

#[derive(Deserialize, IntoParams)]
pub struct Owner {
    /// The account that the ledger was read as.
    account: String,
}

/// Takes lines of one chain, in one transaction. Repeating it changes nothing.
#[utoipa::path(
    post,
    path = wire::RECORDS,
    params(Owner),
    request_body = String,
    responses((status = OK, body = Object))
)]
pub async fn upload(cx: Context, Query(owner): Query<Owner>, body: Bytes) -> Reply<Receipt> {
    let store = || {
        let upload = Upload::parse(&body)?;
        cx.app.db.write(|conn| upload.store(conn, cx.caller.host()?, &owner.account))
    };
    let receipt = cx.run(store).await?;
    cx.app.metrics.records_stored.inc_by(receipt.stored);
    Ok(Json(receipt))
}

/// Takes lines of one chain with their content, for records that were uploaded without it.
#[utoipa::path(
    post,
    path = wire::CONTENT,
    params(Owner),
    request_body = String,
    responses((status = OK, body = Object))
)]
pub async fn content(cx: Context, Query(owner): Query<Owner>, body: Bytes) -> Reply<Receipt> {
    let fill_in = || {
        let upload = Upload::parse(&body)?;
        cx.app.db.write(|conn| upload.fill_in(conn, cx.caller.host()?, &owner.account))
    };
    cx.run(fill_in).await.map(Json)
}

/// Ends a sync: versions, drift, and where each ledger ends.
#[utoipa::path(post, path = wire::REPORT, request_body = Object, responses((status = OK, body = Done)))]
pub async fn report(cx: Context, body: Bytes) -> Reply<Done> {
    let take = || {
        let report = parse_json(&body)?;
        cx.app.db.write(|conn| reports::take(conn, cx.caller.host()?, &report))
    };
    cx.run(take).await.map(done)
}

/// Says that the host has left the fleet, and ends its tokens.
#[utoipa::path(post, path = wire::LEAVE, responses((status = OK, body = Done)))]
pub async fn leave(cx: Context) -> Reply<Done> {
    cx.write(|conn| hosts::leave(conn, &cx.caller)).await.map(done)
}
