//! The server's API, for `hookgate fleet`.

use anyhow::Context;
use hookgate_gate::ReplayReport;
use serde::Deserialize;
use serde_json::Value;

use super::client::{Client, parsed};
use super::membership::Membership;

const MAX_PAGE_ITEMS: usize = 1000;

/// Parameters of a query. One without a value is left out.
pub type Query<'a> = [(&'a str, Option<&'a str>)];

pub struct Api(Client);

pub struct Listing {
    pub items: Vec<Value>,
    /// The limit may have left some out.
    pub is_cut: bool,
}

#[derive(Default)]
pub struct FleetReplay {
    pub report: ReplayReport,
    pub advisories: Vec<String>,
}

impl Api {
    /// `authorities` are the PEM certificates of a private authority.
    pub fn new(server: &str, token: &str, authorities: Option<String>) -> anyhow::Result<Self> {
        Client::new(&Membership::new(server, token, Vec::new(), authorities)).map(Self)
    }

    pub fn get(&self, path: &str) -> anyhow::Result<Value> {
        parsed(&self.0.get(&address(path, &[]))?)
    }

    /// Tried once only, since the server may have done it though its answer was lost.
    pub fn post(&self, path: &str, query: &Query<'_>, json: &str) -> anyhow::Result<Value> {
        parsed(&self.0.send(&address(path, query), "application/json", json.as_bytes())?)
    }

    /// Follows the pages of a list, newest first.
    pub fn list(&self, path: &str, query: &Query<'_>, limit: usize) -> anyhow::Result<Listing> {
        #[derive(Deserialize)]
        struct Page {
            items: Vec<Value>,
            next: Option<i64>,
        }
        let (mut items, mut before) = (Vec::new(), None::<String>);
        loop {
            let wanted = limit.saturating_sub(items.len()).min(MAX_PAGE_ITEMS).to_string();
            let paging = [("limit", Some(wanted.as_str())), ("before", before.as_deref())];
            let page: Page = parsed(&self.0.get(&address(path, &[query, &paging].concat()))?)?;
            items.extend(page.items);
            before = page.next.map(|next| next.to_string());
            if before.is_none() || items.len() >= limit {
                return Ok(Listing { items, is_cut: before.is_some() });
            }
        }
    }

    /// Replays every record that the query selects, a page at a time.
    pub fn replay(&self, policy: &str, query: &Query<'_>) -> anyhow::Result<FleetReplay> {
        #[derive(Deserialize)]
        struct Page {
            #[serde(flatten)]
            report: ReplayReport,
            advisories: Vec<String>,
            next: Option<i64>,
        }
        let (mut replay, mut before) = (FleetReplay::default(), None::<String>);
        loop {
            let address = address("replay", &[query, &[("before", before.as_deref())]].concat());
            let page: Page = parsed(&self.0.send_with_retries(&address, "text/plain", policy.as_bytes())?)?;
            replay.report.absorb(page.report);
            replay.advisories = page.advisories;
            let Some(next) = page.next else { return Ok(replay) };
            before = Some(next.to_string());
        }
    }

    /// One more than the highest that has been published.
    pub fn next_version(&self) -> anyhow::Result<u64> {
        let catalogue = self.get("bundles")?;
        let bundles = catalogue.get("bundles").and_then(Value::as_array).context("the answer lists no bundles")?;
        Ok(bundles.iter().filter_map(|bundle| bundle.get("version")?.as_u64()).max().unwrap_or(0) + 1)
    }
}

fn address(path: &str, query: &Query<'_>) -> String {
    let given = query.iter().filter_map(|(name, value)| Some((name, (*value)?)));
    let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(given).finish();
    format!("/api/v1/{path}{}{query}", if query.is_empty() { "" } else { "?" })
}
