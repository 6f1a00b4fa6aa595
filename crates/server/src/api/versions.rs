//! The versions of a record that was rewritten or edited.

use super::Reply;
use crate::http::{Context, Json, Path};
use crate::witness::versions::{self, Comparison};

/// Each version of a record, and the fields in which they differ.
#[utoipa::path(get, path = "/api/v1/decisions/{id}/versions", responses((status = OK, body = Comparison)))]
pub async fn show(cx: Context, Path(id): Path<i64>) -> Reply<Comparison> {
    cx.read(|conn| versions::compare(conn, id)).await.map(Json)
}
