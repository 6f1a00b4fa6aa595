//! The fleet's records: searched, told as a story, and mapped.

use askama::Template;

use super::people::check_user;
use super::{Reply, Ui};
use crate::access_map::{self, FleetMap};
use crate::decisions::{self, Filter};
use crate::http::{Context, Path, Query};
use crate::page::{Before, Page, Paging};
use crate::selection::TimeRange;
use crate::telemetry::captures::{self, Capture};

#[derive(Template)]
#[template(path = "decisions.html")]
struct DecisionsPage<'a> {
    ui: &'a Ui,
    range: TimeRange,
    found: Page<decisions::DecisionRow>,
}

pub async fn list(cx: Context, ui: Ui, Query(filter): Query<Filter>, Query(paging): Query<Paging>) -> Reply {
    let search = cx.read(|conn| check_user(conn, filter.user.as_deref()).and_then(|()| filter.prepare(conn))).await?;
    let found = cx.read(|conn| decisions::search(conn, &search, paging)).await?;
    ui.page("Decisions", &DecisionsPage { ui: &ui, range: search.range, found })
}

#[derive(Template)]
#[template(path = "story.html")]
struct StoryPage {
    story: decisions::Story,
    captured: Vec<Capture>,
}

pub async fn story(cx: Context, ui: Ui, Path(id): Path<i64>) -> Reply {
    let story = cx.read(|conn| decisions::story(conn, id)).await?;
    let mut captured = Vec::new();
    if let Some(seen) = story.telemetry.as_ref().filter(|_| ui.is_admin) {
        let (session, tool_use_id) = (seen.session.clone(), Some(seen.tool_use_id.clone()));
        let filter = captures::Filter { host: story.host_id, session, tool_use_id };
        captured = cx.read(|conn| captures::list(conn, &filter, Paging::default())).await?.items;
    }
    ui.page("The story of one call", &StoryPage { story, captured })
}

fn pretty(payload: &hookgate_ledger::RecordedPayload) -> String {
    payload.to_value().map_or_else(|_| payload.as_json().to_owned(), |value| format!("{value:#}"))
}

#[derive(Template)]
#[template(path = "map.html")]
struct MapPage<'a> {
    ui: &'a Ui,
    drawn: FleetMap,
}

pub async fn map(cx: Context, ui: Ui, Query(filter): Query<Filter>, Query(before): Query<Before>) -> Reply {
    cx.read(|conn| check_user(conn, filter.user.as_deref())).await?;
    let drawn = cx.read(|conn| access_map::draw(conn, &filter, before.id())).await?;
    ui.page("Access map", &MapPage { ui: &ui, drawn })
}

fn agent_names() -> impl Iterator<Item = &'static str> {
    hookgate_agents::ALL.iter().map(|agent| agent.name())
}
