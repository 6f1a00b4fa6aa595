//! Groups of hosts. `GET /api/v1/bundles` lists them.

use super::{Done, Reply, done};
use crate::groups::{self, NewGroup};
use crate::http::{Context, Json, Path};

/// Makes a group, which follows `default` until it is given a bundle.
#[utoipa::path(post, path = "/api/v1/groups", responses((status = OK, body = Done)))]
pub async fn create(cx: Context, Json(new): Json<NewGroup>) -> Reply<Done> {
    cx.act(|conn, actor| groups::create(conn, actor, &new)).await.map(done)
}

/// Takes away a group's own version, so that it follows `default` again.
#[utoipa::path(post, path = "/api/v1/groups/{name}/follow", responses((status = OK, body = Done)))]
pub async fn follow(cx: Context, Path(name): Path<String>) -> Reply<Done> {
    cx.act(|conn, actor| groups::follow_default(conn, actor, &name)).await.map(done)
}

/// Removes a group that has no hosts and no enrolment tokens in force.
#[utoipa::path(post, path = "/api/v1/groups/{name}/remove", responses((status = OK, body = Done)))]
pub async fn remove(cx: Context, Path(name): Path<String>) -> Reply<Done> {
    cx.act(|conn, actor| groups::remove(conn, actor, &name)).await.map(done)
}
