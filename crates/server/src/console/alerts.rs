//! Destinations and their deliveries.

use askama::Template;
use serde::Deserialize;

use super::{Reply, Ui, redirect};
use crate::alerts::deliveries::{self, Delivery, Filter};
use crate::alerts::destinations::{self, Destination, Format, NewDestination};
use crate::alerts::{Topic, send_test};
use crate::http::{Context, Form, Path, Query};
use crate::page::{Page, Paging};

const PAGE: &str = "/alerts";

#[derive(Template)]
#[template(path = "alerts.html")]
struct AlertsPage<'a> {
    ui: &'a Ui,
    destinations: Vec<Destination>,
    deliveries: Page<Delivery>,
}

#[derive(Template)]
#[template(path = "signing_secret.html")]
struct SecretPage {
    secret: String,
}

#[derive(Deserialize)]
pub struct DestinationForm {
    name: String,
    format: Format,
    url: String,
    #[serde(default)]
    rules: String,
    token: Option<String>,
    header: Option<String>,
    #[serde(default)]
    from_start: bool,
}

pub async fn show(cx: Context, ui: Ui, Query(filter): Query<Filter>, Query(paging): Query<Paging>) -> Reply {
    let destinations = cx.read(destinations::list).await?;
    let deliveries = cx.read(|conn| deliveries::list(conn, &filter, paging)).await?;
    ui.page("Alerts", &AlertsPage { ui: &ui, destinations, deliveries })
}

pub async fn add(
    cx: Context,
    ui: Ui,
    Form(form): Form<DestinationForm>,
    Form(fields): Form<Vec<(String, String)>>,
) -> Reply {
    let DestinationForm { name, format, url, rules, token, header, from_start } = form;
    let is_ticked = |topic: &Topic| fields.iter().any(|(name, _)| name == topic.name());
    let topics = (!format.takes_records()).then(|| Topic::USUAL.into_iter().filter(is_ticked).collect());
    let rules = rules.split([',', ' ']).filter(|rule| !rule.is_empty()).map(str::to_owned).collect();
    let new = NewDestination { name, format, url, topics, rules, token, header, from_start };
    match cx.act(|conn, actor| destinations::add(conn, actor, &new)).await?.secret {
        Some(secret) => ui.page("New destination", &SecretPage { secret }),
        None => redirect(PAGE),
    }
}

pub async fn remove(cx: Context, Path(id): Path<i64>) -> Reply {
    cx.act(|conn, actor| destinations::remove(conn, actor, id)).await?;
    redirect(PAGE)
}

pub async fn test(cx: Context, Path(id): Path<i64>) -> Reply {
    cx.act(|conn, actor| send_test(conn, &cx.app.options, actor, id)).await?;
    redirect(PAGE)
}

pub async fn retry(cx: Context, Path(id): Path<i64>) -> Reply {
    cx.act(|conn, actor| deliveries::retry(conn, actor, id)).await?;
    redirect(PAGE)
}
