//! Where alerts and records go. Only an admin names a destination.

use anyhow::Result;
use axum::http::{HeaderName, HeaderValue};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hookgate_platform::is_private_transport;
use hookgate_rules::Patterns;
use serde::{Deserialize, Serialize};
use url::Url;
use utoipa::ToSchema;

use super::{Alert, Topic};
use crate::credentials::random_bytes;
use crate::db::{Conn, Hold, Lock, params};
use crate::failure::Failure;
use crate::moment::Moment;
use crate::{admin_ledger, decisions, names};

/// Standard Webhooks writes a signing secret with this before its base64.
pub(super) const SECRET_PREFIX: &str = "whsec_";
/// Every alert is matched against each of them.
const MAX_DESTINATIONS: i64 = 50;
/// The server writes these itself.
const OWN_HEADERS: [&str; 6] =
    ["host", "content-type", "content-length", "content-encoding", "transfer-encoding", "connection"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[schema(as = DestinationFormat)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    /// Alerts, signed as Standard Webhooks has it.
    Json,
    /// Alerts, for a Slack incoming webhook.
    Slack,
    /// Every record, as OTLP logs.
    Otlp,
    /// Every record, for Splunk's HTTP Event Collector.
    Splunk,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewDestination {
    pub name: String,
    pub format: Format,
    pub url: String,
    /// All but `denial` unless given.
    pub topics: Option<Vec<Topic>>,
    /// Globs of the rules whose denials are alerts.
    #[serde(default)]
    pub rules: Vec<String>,
    /// Splunk's token. For the other formats it is sent as a bearer token.
    pub token: Option<String>,
    /// In place of a token, a request header as `Name: value`.
    pub header: Option<String>,
    /// For a SIEM: also send the records that the server already has.
    #[serde(default)]
    pub from_start: bool,
}

#[derive(Serialize, ToSchema)]
#[schema(as = AddedDestination)]
pub struct Added {
    pub id: i64,
    /// What a `json` destination checks signatures with. It is given only now.
    pub secret: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Destination {
    pub id: i64,
    pub name: String,
    pub format: Format,
    /// The scheme and the host. The rest of a URL may be its secret.
    pub origin: String,
    pub topics: Vec<Topic>,
    pub rules: Vec<String>,
    pub created: Moment,
    /// Deliveries that have been tried and have not arrived.
    pub failing: i64,
}

#[derive(Deserialize)]
struct Row {
    id: i64,
    name: String,
    format: Format,
    url: String,
    topics: String,
    rules: String,
    created: Moment,
    failing: i64,
}

pub(super) struct Subscription {
    pub destination_id: i64,
    topics: Vec<Topic>,
    rules: Option<Patterns>,
}

impl Format {
    pub fn name(self) -> &'static str {
        match self {
            Self::Json => "json",
            Self::Slack => "slack",
            Self::Otlp => "otlp",
            Self::Splunk => "splunk",
        }
    }

    pub fn takes_records(self) -> bool {
        matches!(self, Self::Otlp | Self::Splunk)
    }
}

impl Subscription {
    pub fn wants(&self, alert: &Alert) -> bool {
        let is_chosen = || alert.rules.iter().any(|rule| self.rules.as_ref().is_some_and(|globs| globs.matches(rule)));
        // A destination for requests alone can be one team's, by the rules that it names.
        let is_narrowed = alert.topic == Topic::Denial || (self.rules.is_some() && self.topics == [Topic::Request]);
        self.topics.contains(&alert.topic) && (!is_narrowed || is_chosen())
    }
}

impl NewDestination {
    /// A collector's bare address gets the path that its protocol has.
    fn checked_url(&self) -> Result<Url, Failure> {
        let mut url = Url::parse(self.url.trim())
            .map_err(|_| Failure::bad_request("the url must be a whole address, such as https://example.com/hook"))?;
        if !url.username().is_empty() || url.password().is_some() {
            return Err(Failure::bad_request("the url may not hold a user or a password; give a token or a header"));
        }
        if !is_private_transport(url.as_str()) {
            return Err(Failure::bad_request("the url must begin with https://; plain HTTP is for loopback only"));
        }
        url.set_fragment(None);
        match (self.format, url.path()) {
            (Format::Otlp, "/") => url.set_path("/v1/logs"),
            (Format::Splunk, "/") => url.set_path("/services/collector/event"),
            _ => {}
        }
        Ok(url)
    }

    fn checked_header(&self) -> Result<Option<String>, Failure> {
        let scheme = if self.format == Format::Splunk { "Splunk" } else { "Bearer" };
        let header = match (&self.token, &self.header) {
            (Some(_), Some(_)) => return Err(Failure::bad_request("give a token or a header, not both")),
            (None, None) if self.format == Format::Splunk => return Err(Failure::bad_request("Splunk needs a token")),
            (None, None) => return Ok(None),
            (Some(token), None) => format!("Authorization: {scheme} {}", token.trim()),
            (None, Some(header)) => header.trim().to_owned(),
        };
        let problem = "the header must be `Name: value` on one line, and not one that the server sets itself";
        parse_header(&header).is_some().then_some(Some(header)).ok_or_else(|| Failure::bad_request(problem))
    }

    fn checked_topics(&self) -> Result<Vec<Topic>, Failure> {
        if self.format.takes_records() {
            let has_choice = self.topics.is_some() || !self.rules.is_empty();
            return if has_choice {
                Err(Failure::bad_request("a SIEM gets every record, and has no topics or rules"))
            } else {
                Ok(Vec::new())
            };
        }
        patterns(&self.rules).map_err(|problem| Failure::bad_request(format!("the rules: {problem}")))?;
        let mut topics = self.topics.clone().unwrap_or_else(|| Topic::USUAL.into());
        let is_for_requests = topics == [Topic::Request];
        topics.extend((!self.rules.is_empty() && !is_for_requests).then_some(Topic::Denial));
        topics.sort();
        topics.dedup();
        let problem = match topics.as_slice() {
            _ if self.from_start => "from_start is only for a SIEM",
            [] => "choose at least one of the topics, or name rules",
            [.., Topic::Test] => "test is not one of the topics to choose",
            [.., Topic::Denial] if self.rules.is_empty() => "name the rules whose denials are alerts; * is all of them",
            _ => return Ok(topics),
        };
        Err(Failure::bad_request(problem))
    }
}

fn patterns(globs: &[String]) -> Result<Option<Patterns>, String> {
    (!globs.is_empty()).then(|| Patterns::new(globs)).transpose()
}

pub(super) fn parse_header(header: &str) -> Option<(HeaderName, HeaderValue)> {
    let (name, value) = header.split_once(':')?;
    let name: HeaderName = name.trim().parse().ok()?;
    let is_own = OWN_HEADERS.contains(&name.as_str()) || name.as_str().starts_with("webhook-");
    value.trim().parse().ok().filter(|_| !is_own && value.is_ascii()).map(|value| (name, value))
}

pub fn add(conn: &mut Conn, actor: &str, new: &NewDestination) -> Result<Added, Failure> {
    let name = names::checked_name(&new.name)?;
    let url = new.checked_url().map_err(|failure| failure.at("url"))?;
    let header =
        new.checked_header().map_err(|failure| failure.at(if new.header.is_some() { "header" } else { "token" }))?;
    let topics = new.checked_topics().map_err(|failure| failure.at("rules"))?;
    conn.lock(Lock::Administration, Hold::Exclusive)?;
    if conn.one("SELECT EXISTS (SELECT 1 FROM destinations WHERE name = $1)", &params![name])? {
        return Err(Failure::conflict("there is a destination with this name already").at("name"));
    }
    if conn.number("SELECT COUNT(*) FROM destinations", &[])? >= MAX_DESTINATIONS {
        return Err(Failure::conflict(format!("there can be no more than {MAX_DESTINATIONS} destinations")));
    }
    let secret = (new.format == Format::Json).then(new_secret).transpose()?;
    let last_record = match new.format.takes_records() {
        true if new.from_start => Some(0),
        true => Some(decisions::last_id(conn)?),
        false => None,
    };
    let (topics, rules) = (serde_json::json!(topics).to_string(), serde_json::json!(new.rules).to_string());
    let sql = "INSERT INTO destinations (name, format, url, secret, header, topics, rules, created, last_record)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) RETURNING id";
    let format = new.format.name();
    let row = params![name, format, url.as_str(), secret.as_deref(), header, topics, rules, Moment::now(), last_record];
    let id = conn.number(sql, &row)?;
    let detail = format!("{format} destination {id}, {name}, at {}", url.origin().ascii_serialization());
    admin_ledger::record(conn, actor, "destination.add", &detail)?;
    Ok(Added { id, secret })
}

fn new_secret() -> Result<String> {
    Ok(format!("{SECRET_PREFIX}{}", BASE64_STANDARD.encode(random_bytes::<32>()?)))
}

/// What it has not been sent yet is dropped.
pub fn remove(conn: &mut Conn, actor: &str, id: i64) -> Result<(), Failure> {
    conn.lock(Lock::Deliveries, Hold::Exclusive)?;
    let name: Option<String> = conn.first("DELETE FROM destinations WHERE id = $1 RETURNING name", &params![id])?;
    let name = name.ok_or_else(|| Failure::not_found("destination"))?;
    conn.execute("DELETE FROM deliveries WHERE destination_id = $1", &params![id])?;
    conn.execute("DELETE FROM outbox WHERE destination_id = $1", &params![id])?;
    Ok(admin_ledger::record(conn, actor, "destination.remove", &format!("destination {id}, {name}"))?)
}

pub fn list(conn: &mut Conn) -> Result<Vec<Destination>> {
    let sql = "SELECT id, name, format, url, topics, rules, created,
            (SELECT COUNT(*) FROM deliveries WHERE destination_id = d.id AND state <> 'delivered' AND result IS NOT NULL)
                AS failing
        FROM destinations d ORDER BY id";
    let destination = |Row { id, name, format, url, topics, rules, created, failing }| {
        let (topics, rules) = (serde_json::from_str(&topics)?, serde_json::from_str(&rules)?);
        let origin = Url::parse(&url)?.origin().ascii_serialization();
        Ok(Destination { id, name, format, origin, topics, rules, created, failing })
    };
    conn.all(sql, &[])?.into_iter().map(destination).collect()
}

pub(super) fn subscriptions(conn: &mut Conn) -> Result<Vec<Subscription>> {
    #[derive(Deserialize)]
    struct Choice {
        id: i64,
        topics: String,
        rules: String,
    }
    let subscription = |Choice { id, topics, rules }| {
        let rules = patterns(&serde_json::from_str::<Vec<String>>(&rules)?).map_err(anyhow::Error::msg)?;
        Ok(Subscription { destination_id: id, topics: serde_json::from_str(&topics)?, rules })
    };
    conn.all("SELECT id, topics, rules FROM destinations WHERE last_record IS NULL", &[])?
        .into_iter()
        .map(subscription)
        .collect()
}
