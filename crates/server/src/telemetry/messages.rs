//! The fields of OTLP's messages that are used here, with their protobuf tags and JSON names. Any other field is
//! passed over unread, so that nothing in it can fail an export.

use std::str::FromStr;

use prost::Message;
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

/// The value of `AggregationTemporality` for a sum that is a total.
pub const CUMULATIVE: i32 = 2;

/// Declares messages that both encodings can read. A field that is left out has its default value.
macro_rules! messages {
    ($($message:item)*) => {$(
        #[derive(Deserialize, Message)]
        #[serde(default, rename_all = "camelCase")]
        $message
    )*};
}

messages! {
    pub struct LogsRequest {
        #[prost(message, repeated, tag = "1")]
        pub resource_logs: Vec<ResourceLogs>,
    }

    pub struct ResourceLogs {
        #[prost(message, optional, tag = "1")]
        pub resource: Option<Resource>,
        #[prost(message, repeated, tag = "2")]
        pub scope_logs: Vec<ScopeLogs>,
    }

    pub struct ScopeLogs {
        #[prost(message, repeated, tag = "2")]
        pub log_records: Vec<LogRecord>,
    }

    pub struct LogRecord {
        #[prost(fixed64, optional, tag = "1")]
        #[serde(deserialize_with = "number")]
        pub time_unix_nano: Option<u64>,
        #[prost(fixed64, optional, tag = "11")]
        #[serde(deserialize_with = "number")]
        pub observed_time_unix_nano: Option<u64>,
        #[prost(message, optional, tag = "5")]
        pub body: Option<AnyValue>,
        #[prost(message, repeated, tag = "6")]
        pub attributes: Vec<KeyValue>,
        #[prost(string, tag = "12")]
        pub event_name: String,
    }

    pub struct MetricsRequest {
        #[prost(message, repeated, tag = "1")]
        pub resource_metrics: Vec<ResourceMetrics>,
    }

    pub struct ResourceMetrics {
        #[prost(message, optional, tag = "1")]
        pub resource: Option<Resource>,
        #[prost(message, repeated, tag = "2")]
        pub scope_metrics: Vec<ScopeMetrics>,
    }

    pub struct ScopeMetrics {
        #[prost(message, repeated, tag = "2")]
        pub metrics: Vec<Metric>,
    }

    pub struct Metric {
        #[prost(string, tag = "1")]
        pub name: String,
        #[prost(message, optional, tag = "7")]
        pub sum: Option<Sum>,
    }

    pub struct Sum {
        #[prost(message, repeated, tag = "1")]
        pub data_points: Vec<NumberDataPoint>,
        #[prost(int32, optional, tag = "2")]
        #[serde(deserialize_with = "temporality")]
        pub aggregation_temporality: Option<i32>,
    }

    pub struct NumberDataPoint {
        #[prost(message, repeated, tag = "7")]
        pub attributes: Vec<KeyValue>,
        #[prost(fixed64, optional, tag = "2")]
        #[serde(deserialize_with = "number")]
        pub start_time_unix_nano: Option<u64>,
        #[prost(fixed64, optional, tag = "3")]
        #[serde(deserialize_with = "number")]
        pub time_unix_nano: Option<u64>,
        #[prost(double, optional, tag = "4")]
        #[serde(deserialize_with = "number")]
        pub as_double: Option<f64>,
        #[prost(sfixed64, optional, tag = "6")]
        #[serde(deserialize_with = "number")]
        pub as_int: Option<i64>,
    }

    pub struct Resource {
        #[prost(message, repeated, tag = "1")]
        pub attributes: Vec<KeyValue>,
    }

    pub struct KeyValue {
        #[prost(string, tag = "1")]
        pub key: String,
        #[prost(message, optional, tag = "2")]
        pub value: Option<AnyValue>,
    }

    pub struct AnyValue {
        /// Bytes, because a client that cuts a text short can leave half a character.
        #[prost(bytes = "vec", optional, tag = "1")]
        #[serde(deserialize_with = "text")]
        pub string_value: Option<Vec<u8>>,
        #[prost(bool, optional, tag = "2")]
        pub bool_value: Option<bool>,
        #[prost(int64, optional, tag = "3")]
        #[serde(deserialize_with = "number")]
        pub int_value: Option<i64>,
        #[prost(double, optional, tag = "4")]
        #[serde(deserialize_with = "number")]
        pub double_value: Option<f64>,
    }
}

/// In protobuf's JSON, a field that is null is a field left out.
pub fn remove_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(remove_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(remove_nulls),
        _ => {}
    }
}

fn text<'de, D: Deserializer<'de>>(json: D) -> Result<Option<Vec<u8>>, D::Error> {
    Ok(Some(String::deserialize(json)?.into_bytes()))
}

fn number<'de, D: Deserializer<'de>, T: FromStr>(json: D) -> Result<Option<T>, D::Error> {
    parse_number(Value::deserialize(json)?).map(Some).ok_or_else(|| Error::custom("a number is not valid"))
}

/// A number may be quoted, and an integer may be written as `1e3` or `1.0`.
fn parse_number<T: FromStr>(value: Value) -> Option<T> {
    let text = if let Value::String(text) = value { text } else { value.to_string() };
    text.parse().ok().or_else(|| text.parse::<f64>().ok()?.to_string().parse().ok())
}

/// OTLP asks for the number, but protobuf's own libraries write the name.
fn temporality<'de, D: Deserializer<'de>>(json: D) -> Result<Option<i32>, D::Error> {
    let value = Value::deserialize(json)?;
    Ok(if value == "AGGREGATION_TEMPORALITY_CUMULATIVE" { Some(CUMULATIVE) } else { parse_number(value) })
}
