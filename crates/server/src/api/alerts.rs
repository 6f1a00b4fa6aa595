//! Destinations of alerts and records, and their deliveries.

use serde::Serialize;
use utoipa::ToSchema;

use super::{Done, Items, Reply, done};
use crate::alerts::deliveries::{self, Delivery, Filter};
use crate::alerts::destinations::{self, Added, Destination, NewDestination};
use crate::alerts::send_test;
use crate::http::{Context, Json, Path, Query};
use crate::page::{Page, Paging};

#[derive(Serialize, ToSchema)]
pub struct TestSent {
    delivery: i64,
}

/// The destinations, without their secrets.
#[utoipa::path(get, path = "/api/v1/destinations", responses((status = OK, body = Items<Destination>)))]
pub async fn list(cx: Context) -> Reply<Items<Destination>> {
    cx.read(destinations::list).await.map(|items| Json(Items { items }))
}

/// Adds a destination, and gives its signing secret once.
#[utoipa::path(post, path = "/api/v1/destinations", responses((status = OK, body = Added)))]
pub async fn add(cx: Context, Json(new): Json<NewDestination>) -> Reply<Added> {
    cx.act(|conn, actor| destinations::add(conn, actor, &new)).await.map(Json)
}

/// Removes a destination, with what it has not been sent yet.
#[utoipa::path(post, path = "/api/v1/destinations/{id}/remove", responses((status = OK, body = Done)))]
pub async fn remove(cx: Context, Path(id): Path<i64>) -> Reply<Done> {
    cx.act(|conn, actor| destinations::remove(conn, actor, id)).await.map(done)
}

/// Sends a test message.
#[utoipa::path(post, path = "/api/v1/destinations/{id}/test", responses((status = OK, body = TestSent)))]
pub async fn test(cx: Context, Path(id): Path<i64>) -> Reply<TestSent> {
    let delivery = cx.act(|conn, actor| send_test(conn, &cx.app.options, actor, id)).await?;
    Ok(Json(TestSent { delivery }))
}

/// Messages and batches, with how their last attempt went.
#[utoipa::path(get, path = "/api/v1/deliveries", params(Filter, Paging), responses((status = OK, body = Page<Delivery>)))]
pub async fn deliveries(
    cx: Context,
    Query(filter): Query<Filter>,
    Query(paging): Query<Paging>,
) -> Reply<Page<Delivery>> {
    cx.read(|conn| deliveries::list(conn, &filter, paging)).await.map(Json)
}

/// Tries a delivery again now.
#[utoipa::path(post, path = "/api/v1/deliveries/{id}/retry", responses((status = OK, body = Done)))]
pub async fn retry(cx: Context, Path(id): Path<i64>) -> Reply<Done> {
    cx.act(|conn, actor| deliveries::retry(conn, actor, id)).await.map(done)
}
