//! The bodies that destinations get.

use hookgate_ledger::printable;
use hookgate_model::text::clip;
use opentelemetry_proto::tonic::collector::logs::v1::ExportLogsServiceRequest;
use opentelemetry_proto::tonic::common::v1::{AnyValue, KeyValue, any_value};
use opentelemetry_proto::tonic::logs::v1::{LogRecord, ResourceLogs, ScopeLogs};
use opentelemetry_proto::tonic::resource::v1::Resource;
use prost::Message as _;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use super::destinations::Format;
use super::{Alert, Topic};
use crate::moment::Moment;

/// Slack takes 50 blocks in a message, and each alert has two.
const SLACK_ALERTS: usize = 20;
/// Slack takes 3,000 characters in a block.
const SLACK_TEXT_BYTES: usize = 2900;
const SOURCE: &str = "hookgate";

#[derive(Deserialize)]
pub(super) struct TopicCount {
    pub topic: Topic,
    pub count: i64,
}

pub(super) struct Message {
    counts: Vec<TopicCount>,
    alerts: Vec<Alert>,
}

/// One record for a SIEM.
pub(super) struct Event {
    pub time: Moment,
    pub host: String,
    pub json: Box<RawValue>,
}

impl Message {
    pub fn new(counts: Vec<TopicCount>, mut alerts: Vec<Alert>, public_url: Option<&str>) -> Self {
        alerts.iter_mut().for_each(|alert| alert.link.insert_str(0, public_url.unwrap_or_default()));
        Self { counts, alerts }
    }

    pub fn summary(&self) -> String {
        Vec::from_iter(self.counts.iter().map(|of_topic| of_topic.topic.counted(of_topic.count))).join(", ")
    }

    /// A SIEM gets a message only as a test, and then as JSON.
    pub fn body(&self, format: Format) -> String {
        if format == Format::Slack { self.for_slack() } else { self.as_json() }.to_string()
    }

    fn total(&self) -> i64 {
        self.counts.iter().map(|of_topic| of_topic.count).sum()
    }

    fn as_json(&self) -> Value {
        let counts: Map<_, _> = self.counts.iter().map(|one| (one.topic.name().to_owned(), one.count.into())).collect();
        let data = json!({ "summary": self.summary(), "count": self.total(), "counts": counts, "alerts": self.alerts });
        json!({ "type": "hookgate.alerts", "timestamp": Moment::now(), "data": data })
    }

    /// Recorded text stands only in `plain_text` objects, and is escaped there too, so it can neither ping nor link.
    fn for_slack(&self) -> Value {
        let plain = |text: &str| json!({ "type": "plain_text", "text": clip(&escaped(text), SLACK_TEXT_BYTES), "emoji": false });
        let title = format!("hookgate: {}", self.summary());
        let mut blocks = vec![json!({ "type": "section", "text": { "type": "mrkdwn", "text": format!("*{title}*") } })];
        for alert in self.alerts.iter().take(SLACK_ALERTS) {
            let place =
                Vec::from_iter([&alert.user, &alert.host].into_iter().flatten().map(String::as_str)).join(" on ");
            let text = if place.is_empty() { alert.summary.clone() } else { format!("{place}: {}", alert.summary) };
            blocks.push(json!({ "type": "section", "text": plain(&text) }));
            if !alert.link.starts_with('/') {
                let link =
                    json!({ "type": "mrkdwn", "text": format!("<{}|Open in the console>", escaped(&alert.link)) });
                blocks.push(json!({ "type": "context", "elements": [link] }));
            }
        }
        let unlisted = self.total() - self.alerts.iter().take(SLACK_ALERTS).map(|_| 1).sum::<i64>();
        if unlisted > 0 {
            blocks.push(json!({ "type": "section", "text": plain(&format!("The console has {unlisted} more.")) }));
        }
        json!({ "text": title, "blocks": blocks, "unfurl_links": false, "unfurl_media": false })
    }
}

fn escaped(text: &str) -> String {
    printable(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

pub(super) fn for_splunk(events: &[Event]) -> serde_json::Result<Vec<u8>> {
    #[derive(Serialize)]
    struct Wrapped<'a> {
        /// In seconds.
        time: f64,
        host: &'a str,
        source: &'a str,
        sourcetype: &'a str,
        event: &'a RawValue,
    }
    let mut body = Vec::new();
    for Event { time, host, json } in events {
        let wrapped = Wrapped { time: time.0 as f64 / 1000.0, host, source: SOURCE, sourcetype: "_json", event: json };
        serde_json::to_writer(&mut body, &wrapped)?;
        body.push(b'\n');
    }
    Ok(body)
}

pub(super) fn for_otlp(events: &[Event]) -> Vec<u8> {
    let text = |text: &str| Some(AnyValue { value: Some(any_value::Value::StringValue(text.to_owned())) });
    let attribute =
        |key: &str, value: &str| KeyValue { key: key.to_owned(), value: text(value), ..KeyValue::default() };
    let nanoseconds = |time: Moment| u64::try_from(time.0).map_or(0, |time| time.saturating_mul(1_000_000));
    let record = |event: &Event| LogRecord {
        time_unix_nano: nanoseconds(event.time),
        observed_time_unix_nano: nanoseconds(Moment::now()),
        body: text(event.json.get()),
        attributes: vec![attribute("host.name", &event.host)],
        ..LogRecord::default()
    };
    let logs = ResourceLogs {
        resource: Some(Resource { attributes: vec![attribute("service.name", SOURCE)], ..Resource::default() }),
        scope_logs: vec![ScopeLogs { log_records: events.iter().map(record).collect(), ..ScopeLogs::default() }],
        ..ResourceLogs::default()
    };
    ExportLogsServiceRequest { resource_logs: vec![logs] }.encode_to_vec()
}
