//! Calls that ran past the gate.

use askama::Template;

use super::figures::Figure;
use super::{Reply, Ui};
use crate::http::{Context, Query};
use crate::page::{Page, Paging};
use crate::{health, reconcile};

#[derive(Template)]
#[template(path = "ungoverned.html")]
struct UngovernedPage<'a> {
    ui: &'a Ui,
    only: reconcile::Filter,
    /// How many hosts send no telemetry to check their calls against.
    unchecked: usize,
    hosts: Vec<reconcile::HostSummary>,
    calls: Page<reconcile::ReportedCall>,
}

pub async fn list(cx: Context, ui: Ui, Query(only): Query<reconcile::Filter>, Query(paging): Query<Paging>) -> Reply {
    let is_front = only.host.is_none() && !only.acknowledged && paging.before.is_none();
    let hosts = if is_front { cx.read(reconcile::by_host).await? } else { Vec::new() };
    let unchecked = cx.read(|conn| health::count_unchecked(conn, only.host)).await?;
    let calls = cx.read(|conn| reconcile::ungoverned(conn, only, paging)).await?;
    ui.page("Ungoverned calls", &UngovernedPage { ui: &ui, only, unchecked, hosts, calls })
}
