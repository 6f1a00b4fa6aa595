//! The chain of administrative acts.

use super::Reply;
use crate::admin_ledger::{self, Act, Verification};
use crate::http::{Context, Json, Query};
use crate::page::{Page, Paging};

/// Administrative acts.
#[utoipa::path(get, path = "/api/v1/admin-ledger", params(Paging), responses((status = OK, body = Page<Act>)))]
pub async fn list(cx: Context, Query(paging): Query<Paging>) -> Reply<Page<Act>> {
    cx.read(|conn| admin_ledger::list(conn, paging)).await.map(Json)
}

/// Checks the whole chain.
#[utoipa::path(get, path = "/api/v1/admin-ledger/verify", responses((status = OK, body = Verification)))]
pub async fn verify(cx: Context) -> Reply<Verification> {
    cx.read(|conn| admin_ledger::verify(conn, u32::MAX.into())).await.map(Json)
}
