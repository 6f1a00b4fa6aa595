//! Tokens and cost.

use askama::Template;

use super::figures::Figure;
use super::{Reply, Ui};
use crate::api::telemetry::OnlyUser;
use crate::http::{Context, Query};
use crate::overview::Window;
use crate::telemetry::usage;

#[derive(Template)]
#[template(path = "usage.html")]
struct UsagePage<'a> {
    ui: &'a Ui,
    days: u32,
    report: &'a usage::Report,
    tables: [(&'a str, &'a [usage::Row]); 2],
}

pub async fn show(cx: Context, ui: Ui, Query(window): Query<Window>, Query(only): Query<OnlyUser>) -> Reply {
    let report = &cx.read(|conn| usage::report(conn, window.since(), only.user.as_deref())).await?;
    let tables = [("Model", report.models.as_slice()), ("User", report.users.as_slice())];
    ui.page("Usage", &UsagePage { ui: &ui, days: window.days(), report, tables })
}
