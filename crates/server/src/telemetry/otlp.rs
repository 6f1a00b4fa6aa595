//! OTLP/HTTP: its two encodings, reduced to the events and counters that are used here.

use std::collections::BTreeMap;

use axum::http::StatusCode;
use hookgate_ledger::Digest;
use prost::Message;
use prost::encoding::{DecodeContext, WireType, decode_key, decode_varint, skip_field};
use serde::Serialize;
use serde::de::{DeserializeOwned, Error};

use super::messages::{self, AnyValue, CUMULATIVE, KeyValue, LogsRequest, MetricsRequest, Resource};
use crate::db::clip_cell;
use crate::failure::Failure;
use crate::json_limit;
use crate::moment::Moment;

/// How deep the messages that are decoded lie: an attribute of a metric's point is the seventh.
const MAX_DEPTH: u8 = 6;
const USER_KEYS: [&str; 3] = ["user.email", "enduser.id", "user.account_uuid"];

#[derive(Clone, Copy)]
pub enum Encoding {
    Protobuf,
    Json,
}

#[derive(Default)]
pub struct Export {
    pub client_version: Option<String>,
    pub events: Vec<Event>,
    pub points: Vec<Point>,
}

pub struct Event {
    /// When it happened by the client's clock, to the nanosecond, if the client says.
    stamp: Option<u64>,
    /// Without the `claude_code.` prefix.
    pub name: String,
    pub time: Moment,
    pub attributes: Attributes,
}

/// One value of a counter.
pub struct Point {
    /// The start and the end of the time that it covers, if the client says.
    stamp: Option<(u64, u64)>,
    pub metric: String,
    pub time: Moment,
    pub value: f64,
    /// When the series began, if `value` is its total and not an increase.
    pub cumulative_since: Option<u64>,
    pub attributes: Attributes,
}

/// Scalar attributes as text, because the client writes some numbers as strings.
#[derive(Debug, Default)]
pub struct Attributes(BTreeMap<String, String>);

/// `google.rpc.Status`, the body of a refusal.
#[derive(Serialize, Message)]
struct Status {
    #[prost(string, tag = "2")]
    message: String,
}

impl Encoding {
    pub fn of(content_type: &str) -> Result<Self, Failure> {
        let essence = content_type.split(';').next().unwrap_or_default().trim();
        [Self::Protobuf, Self::Json]
            .into_iter()
            .find(|known| essence.eq_ignore_ascii_case(known.content_type()))
            .ok_or_else(|| {
                Failure::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "send application/x-protobuf or application/json")
            })
    }

    pub fn content_type(self) -> &'static str {
        match self {
            Self::Protobuf => "application/x-protobuf",
            Self::Json => "application/json",
        }
    }

    /// A response with no `partial_success`, which says that all was accepted.
    pub fn success(self) -> Vec<u8> {
        match self {
            Self::Protobuf => Vec::new(),
            Self::Json => b"{}".into(),
        }
    }

    pub fn refusal(self, message: String) -> Vec<u8> {
        match self {
            Self::Protobuf => Status { message }.encode_to_vec(),
            Self::Json => serde_json::to_vec(&Status { message }).unwrap_or_default(),
        }
    }

    fn decode<T: Message + Default + DeserializeOwned>(self, body: &[u8]) -> Result<T, Failure> {
        let decoded = match self {
            // An empty message is two bytes on the wire and a hundred in memory.
            Self::Protobuf if count_messages(body, MAX_DEPTH) > json_limit::MAX_VALUES => {
                return Err(json_limit::exceeded());
            }
            Self::Protobuf => T::decode(body).map_err(|error| error.to_string()),
            Self::Json => {
                json_limit::check(body)?;
                let parsed = hookgate_model::parse_json(body).and_then(|mut value| {
                    messages::remove_nulls(&mut value);
                    if value.is_object() { T::deserialize(value) } else { Err(Error::custom("it is not an object")) }
                });
                parsed.map_err(|error| error.to_string())
            }
        };
        decoded.map_err(|error| Failure::bad_request(format!("not an OTLP export: {error}")))
    }
}

/// An upper bound on the messages in protobuf bytes, found without building any.
fn count_messages(mut bytes: &[u8], depth: u8) -> usize {
    let mut count = 0;
    while let Ok((tag, wire_type)) = decode_key(&mut bytes) {
        if wire_type == WireType::LengthDelimited {
            let length = decode_varint(&mut bytes).ok().and_then(|length| usize::try_from(length).ok());
            let Some((field, rest)) = length.and_then(|length| bytes.split_at_checked(length)) else { break };
            count += 1 + depth.checked_sub(1).map_or(0, |depth| count_messages(field, depth));
            bytes = rest;
        } else if skip_field(wire_type, tag, &mut bytes, DecodeContext::default()).is_err() {
            break;
        }
    }
    count
}

impl Export {
    pub fn of_logs(encoding: Encoding, body: &[u8]) -> Result<Self, Failure> {
        let mut export = Self::default();
        for logs in encoding.decode::<LogsRequest>(body)?.resource_logs {
            let resource = export.take_resource(logs.resource);
            for record in logs.scope_logs.into_iter().flat_map(|scope| scope.log_records) {
                let attributes = Attributes::new(record.attributes, &resource);
                let body = record.body.and_then(scalar).unwrap_or_default();
                let name =
                    [attributes.text("event.name"), &record.event_name, &body].into_iter().find(|n| !n.is_empty());
                let name = clip_cell(name.unwrap_or_default().trim_start_matches("claude_code.")).to_owned();
                let stamp = given(record.time_unix_nano).or(given(record.observed_time_unix_nano));
                export.events.push(Event { stamp, name, time: moment(stamp), attributes });
            }
        }
        Ok(export)
    }

    pub fn of_metrics(encoding: Encoding, body: &[u8]) -> Result<Self, Failure> {
        let mut export = Self::default();
        for metrics in encoding.decode::<MetricsRequest>(body)?.resource_metrics {
            let resource = export.take_resource(metrics.resource);
            for metric in metrics.scope_metrics.into_iter().flat_map(|scope| scope.metrics) {
                let Some(sum) = metric.sum else { continue };
                let cumulative = sum.aggregation_temporality == Some(CUMULATIVE);
                export.points.extend(sum.data_points.into_iter().filter_map(|point| {
                    let (start, end) = (point.start_time_unix_nano.unwrap_or(0), given(point.time_unix_nano));
                    Some(Point {
                        stamp: end.map(|end| (start, end)),
                        metric: clip_cell(&metric.name).to_owned(),
                        time: moment(end),
                        value: point.as_double.or(point.as_int.map(|value| value as f64))?,
                        cumulative_since: cumulative.then_some(start),
                        attributes: Attributes::new(point.attributes, &resource),
                    })
                }));
            }
        }
        Ok(export)
    }

    fn take_resource(&mut self, resource: Option<Resource>) -> Attributes {
        let attributes = Attributes::new(resource.unwrap_or_default().attributes, &Attributes::default());
        if attributes.text("service.name").starts_with("claude-code") {
            self.client_version = attributes.0.get("service.version").cloned();
        }
        attributes
    }
}

impl Event {
    /// The same in whichever batch and encoding the event comes. Without a time, two alike may well be two events.
    pub fn identity(&self) -> Option<Digest> {
        Some(Digest::of(format!("{} {:?} {:?}", self.stamp?, self.name, self.attributes).as_bytes()))
    }
}

impl Point {
    /// See [`Event::identity`].
    pub fn identity(&self) -> Option<Digest> {
        Some(Digest::of(format!("{:?} {:?} {} {:?}", self.stamp?, self.metric, self.value, self.attributes).as_bytes()))
    }
}

impl Attributes {
    /// Who the user is may be said once, on the resource.
    fn new(own: Vec<KeyValue>, resource: &Self) -> Self {
        let inherited =
            USER_KEYS.into_iter().filter_map(|key| Some((key.into(), clip_cell(resource.0.get(key)?).into())));
        Self(inherited.chain(own.into_iter().filter_map(|pair| Some((pair.key, scalar(pair.value?)?)))).collect())
    }

    pub fn text(&self, key: &str) -> &str {
        self.0.get(key).map_or("", String::as_str)
    }

    pub fn number(&self, key: &str) -> f64 {
        self.text(key).parse().unwrap_or(0.0)
    }

    /// A client on an API key names no user, and is then known by its `host`.
    pub fn user<'a>(&'a self, host: &'a str) -> &'a str {
        clip_cell(USER_KEYS.iter().map(|key| self.text(key)).find(|name| !name.is_empty()).unwrap_or(host))
    }

    /// Empty if there is none.
    pub fn session(&self) -> &str {
        Some(self.text("session.id")).filter(|id| !id.is_empty()).unwrap_or_else(|| self.text("conversation.id"))
    }
}

fn scalar(AnyValue { string_value, bool_value, int_value, double_value }: AnyValue) -> Option<String> {
    let text = string_value.map(|bytes| hookgate_model::text::decode(&bytes).text.into_owned());
    text.or(bool_value.map(|flag| flag.to_string()))
        .or(int_value.map(|number| number.to_string()))
        .or(double_value.map(|number| number.to_string()))
}

/// In OTLP, a time of 0 is a time left out.
fn given(unix_nanos: Option<u64>) -> Option<u64> {
    unix_nanos.filter(|nanos| *nanos != 0)
}

fn moment(unix_nanos: Option<u64>) -> Moment {
    unix_nanos.map_or_else(Moment::now, |nanos| Moment((nanos / 1_000_000).cast_signed()))
}
