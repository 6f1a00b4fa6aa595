//! Admin, viewer and enrolment tokens.

use super::{Done, Reply, done};
use crate::credentials::{self, Issued, NewToken, Token};
use crate::http::{Context, Json, Path, Query};
use crate::page::{Page, Paging};

/// Tokens, without their secrets.
#[utoipa::path(get, path = "/api/v1/tokens", params(Paging), responses((status = OK, body = Page<Token>)))]
pub async fn list(cx: Context, Query(paging): Query<Paging>) -> Reply<Page<Token>> {
    cx.read(|conn| credentials::list(conn, None, paging)).await.map(Json)
}

/// Makes a token, and gives it once.
#[utoipa::path(post, path = "/api/v1/tokens", responses((status = OK, body = Issued)))]
pub async fn issue(cx: Context, Json(new): Json<NewToken>) -> Reply<Issued> {
    cx.write(|conn| credentials::issue_for(conn, &cx.caller, &new)).await.map(Json)
}

/// Ends a token and its console sessions.
#[utoipa::path(post, path = "/api/v1/tokens/{id}/revoke", responses((status = OK, body = Done)))]
pub async fn revoke(cx: Context, Path(id): Path<i64>) -> Reply<Done> {
    cx.act(|conn, actor| credentials::revoke(conn, actor, id)).await.map(done)
}
