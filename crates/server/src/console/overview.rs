//! The front page.

use askama::Template;

use super::chart::Chart;
use super::figures::Figure;
use super::{Reply, Ui};
use crate::health::Reason;
use crate::http::{Context, Query};
use crate::overview::{self, Overview, Window};

#[derive(Template)]
#[template(path = "overview.html")]
struct OverviewPage<'a> {
    ui: &'a Ui,
    days: u32,
    fleet: &'a Overview,
    verdicts: Chart,
    cost: Chart,
    decided: i64,
    denied: i64,
    spent: i64,
    open_findings: i64,
    busiest_rule: i64,
}

pub async fn show(cx: Context, ui: Ui, Query(window): Query<Window>) -> Reply {
    let fleet = &cx.read(|conn| overview::overview(conn, window)).await?;
    let column = |period: &overview::Verdicts| {
        let parts =
            vec![("allow", period.allow), ("approve", period.approve), ("ask", period.ask), ("deny", period.deny)];
        (period.start.format(if window.is_hourly() { "%H:%M" } else { "%b %-d" }), parts)
    };
    let verdicts: Vec<_> = fleet.verdicts.iter().map(column).collect();
    let cost: Vec<_> =
        fleet.cost.iter().map(|day| (day.day.format("%b %-d"), vec![("spent", day.cost_micros)])).collect();
    let price = |micros: &i64| {
        if *micros < 1_000_000_000 {
            micros.dollars().replace(".00", "")
        } else {
            format!("${}", (micros / 1_000_000).short())
        }
    };
    let page = OverviewPage {
        ui: &ui,
        days: window.days(),
        fleet,
        verdicts: Chart::new("Decisions by verdict", &verdicts, 1, i64::short),
        cost: Chart::new("Cost by day", &cost, 10_000, price),
        decided: verdicts.iter().flat_map(|(_, parts)| parts).map(|(_, count)| count).sum(),
        denied: fleet.verdicts.iter().map(|period| period.deny).sum(),
        spent: fleet.cost.iter().map(|day| day.cost_micros).sum(),
        open_findings: fleet.open_findings.iter().map(|kind| kind.count).sum(),
        busiest_rule: fleet.objecting_rules.first().map_or(1, |rule| rule.count),
    };
    ui.page("Overview", &page)
}
