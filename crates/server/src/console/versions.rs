//! The versions of a record side by side.

use askama::Template;

use super::{Reply, Ui};
use crate::http::{Context, Path};
use crate::witness::versions::{self, Comparison};

#[derive(Template)]
#[template(path = "versions.html")]
struct VersionsPage {
    record: Comparison,
}

pub async fn show(cx: Context, ui: Ui, Path(id): Path<i64>) -> Reply {
    let record = cx.read(|conn| versions::compare(conn, id)).await?;
    ui.page(&format!("The versions of record {}", record.seq), &VersionsPage { record })
}
