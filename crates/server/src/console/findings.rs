//! What is wrong with a host or its ledgers.

use askama::Template;

use super::{Reply, Ui};
use crate::findings::{self, Filter, Finding};
use crate::http::{Context, Query};
use crate::page::{Page, Paging};

#[derive(Template)]
#[template(path = "findings.html")]
struct FindingsPage<'a> {
    ui: &'a Ui,
    findings: Page<Finding>,
}

pub async fn list(cx: Context, ui: Ui, Query(filter): Query<Filter>, Query(paging): Query<Paging>) -> Reply {
    let findings = cx.read(|conn| findings::list(conn, &filter, paging)).await?;
    ui.page("Findings", &FindingsPage { ui: &ui, findings })
}
