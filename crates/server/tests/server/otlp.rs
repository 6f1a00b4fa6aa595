//! What exporters and collectors really send.

use opentelemetry_proto::tonic::collector::logs::v1::ExportLogsServiceRequest;
use opentelemetry_proto::tonic::collector::metrics::v1::ExportMetricsServiceRequest;
use prost::Message;
use serde_json::{Value, json};

use crate::support::{Database, Host, Server, columns, event, logs};

on_both!(an_item_counts_once_in_whatever_batch_and_encoding_it_comes);

fn request(tokens: u32) -> Value {
    event("api_request", &json!({ "session.id": "s1", "model": "logs", "input_tokens": tokens, "prompt": "hello" }))
}

fn point(end: u32, value: (&str, Value)) -> Value {
    let attributes = &event("", &json!({ "session.id": "s2", "type": "input", "model": "metrics" }))["attributes"];
    let time = (jiff::Timestamp::now().as_second() / 86_400 * 86_400) * 1_000_000_000 + i64::from(end);
    json!({ "attributes": attributes, "startTimeUnixNano": "1", "timeUnixNano": time.to_string(), value.0: value.1 })
}

fn metrics(temporality: Value, points: &[Value]) -> Value {
    let metric = json!({ "name": "claude_code.token.usage", "sum": { "aggregationTemporality": temporality, "dataPoints": points } });
    json!({ "resourceMetrics": [{ "scopeMetrics": [{ "metrics": [metric] }] }] })
}

fn input_tokens(server: &Server) -> Value {
    columns(&server.admin().get("/api/v1/usage").json()["models"], &["name", "input_tokens"])
}

fn an_item_counts_once_in_whatever_batch_and_encoding_it_comes(database: &Database) {
    let server = Server::start(database, &["--keep-content", "1d"]);
    let host = Host::enroll(&server, "laptop");
    let in_protobuf = host.telemetry.with("Content-Type", "application/x-protobuf");
    let [a, b, c] = [1, 10, 10].map(request);
    let mut reordered = a.clone();
    reordered["attributes"].as_array_mut().unwrap().reverse();
    host.send_logs(&[a.clone(), b.clone()]);
    host.send_logs(&[reordered, c.clone(), c.clone()]);
    let export: ExportLogsServiceRequest = serde_json::from_value(logs(&[c, b, a])).unwrap();
    in_protobuf.post("/v1/logs", export.encode_to_vec()).ok();

    let [a, b, c] = [(1, 2.0), (2, 20.0), (3, 20.0)].map(|(end, value)| point(end, ("asDouble", value.into())));
    host.telemetry.post_json("/v1/metrics", &metrics(1.into(), &[a.clone(), b.clone()])).ok();
    let export: ExportMetricsServiceRequest = serde_json::from_value(metrics(1.into(), &[c, b, a])).unwrap();
    in_protobuf.post("/v1/metrics", export.encode_to_vec()).ok();
    assert_eq!(input_tokens(&server), json!([["logs", 21], ["metrics", 42]]));
    assert_eq!(database.number("SELECT COUNT(*) FROM captures"), 3);
}

#[test]
fn every_spelling_that_protobufs_json_allows_is_taken() {
    let database = Database::sqlite();
    let server = Server::start(&database, &[]);
    let host = Host::enroll(&server, "laptop");
    let values = json!([
        null, {}, { "arrayValue": {} }, { "kvlistValue": {} }, { "arrayValue": { "values": [{}, { "arrayValue": {} }] } },
        { "kvlistValue": { "values": [{ "key": "a" }, {}] } }, { "stringValue": null }, { "stringValue": "" },
        { "bytesValue": "" }, { "bytesValue": "_-8" }, { "doubleValue": "NaN" }, { "doubleValue": "-Infinity" },
        { "doubleValue": "1.5" }, { "intValue": "-9223372036854775808" }, { "intValue": 1.0 }, { "intValue": "1e3" },
        { "laterValue": [1] },
    ]);
    let mut record = request(7);
    let odd = values.as_array().unwrap().iter().map(|value| json!({ "key": "odd", "value": value }));
    record["attributes"].as_array_mut().unwrap().extend(odd.chain([json!({}), json!({ "key": "bare" })]));
    let more = json!({ "traceId": "", "spanId": null, "severityNumber": "SEVERITY_NUMBER_INFO", "flags": "1", "eventName": null });
    record.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    let scopes = json!([{}, { "scope": null, "logRecords": null }, { "logRecords": [{}, { "body": {} }, record] }]);
    let export = json!({ "resourceLogs": [{}, { "resource": { "entityRefs": [{}] }, "scopeLogs": scopes }] });
    for export in [json!({}), json!({ "resourceLogs": null }), export] {
        host.telemetry.post_json("/v1/logs", &export).ok();
    }

    let points =
        [point(1, ("asInt", 3.into())), point(2, ("asInt", "5".into())), point(3, ("asDouble", "9".into())), json!({})];
    let mut export = metrics("AGGREGATION_TEMPORALITY_CUMULATIVE".into(), &points);
    let others = [
        json!({}),
        json!({ "sum": {} }),
        json!({ "histogram": { "dataPoints": [{ "count": 1, "exemplars": [{}] }] } }),
    ];
    export["resourceMetrics"][0]["scopeMetrics"][0]["metrics"].as_array_mut().unwrap().extend(others);
    host.telemetry.post_json("/v1/metrics", &export).ok();
    assert_eq!(input_tokens(&server), json!([["logs", 7], ["metrics", 9]]));
}
