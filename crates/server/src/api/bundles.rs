//! Signed policy, and the groups that it is given to.

use serde::Deserialize;
use utoipa::IntoParams;

use super::Reply;
use crate::bundles::{self, Catalogue, Detail, Publication, Published};
use crate::groups;
use crate::hosts::ToGroup;
use crate::http::{Context, Json, Path, Query, Text};

#[derive(Deserialize, IntoParams)]
pub struct DiffBase {
    /// The version to compare with; the one before unless given.
    pub against: Option<u32>,
}

/// The groups with their versions, and the newest bundles.
#[utoipa::path(get, path = "/api/v1/bundles", responses((status = OK, body = Catalogue)))]
pub async fn list(cx: Context) -> Reply<Catalogue> {
    cx.read(bundles::catalogue).await.map(Json)
}

/// A bundle's policy and settings, a unified diff and advisories.
#[utoipa::path(get, path = "/api/v1/bundles/{version}", params(DiffBase), responses((status = OK, body = Detail)))]
pub async fn show(cx: Context, Path(version): Path<u32>, Query(base): Query<DiffBase>) -> Reply<Detail> {
    cx.read(|conn| bundles::detail(conn, version, base.against)).await.map(Json)
}

/// Publishes the file from `hookgate policy sign` to a group.
#[utoipa::path(post, path = "/api/v1/bundles", params(Publication), request_body = Object, responses((status = OK, body = Published)))]
pub async fn publish(cx: Context, Query(to): Query<Publication>, Text(bundle): Text) -> Reply<Published> {
    cx.act(|conn, actor| bundles::publish(conn, actor, &bundle, &to)).await.map(Json)
}

/// Gives a published bundle to a further group.
#[utoipa::path(post, path = "/api/v1/bundles/{version}/assign", responses((status = OK, body = Published)))]
pub async fn assign(cx: Context, Path(version): Path<u32>, Json(to): Json<ToGroup>) -> Reply<Published> {
    let advisories = cx.act(|conn, actor| groups::assign(conn, actor, version, &to.group)).await?;
    Ok(Json(Published { version, group: to.group, advisories }))
}
