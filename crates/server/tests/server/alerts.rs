//! Alerts to webhooks, and records to a SIEM.

use std::collections::BTreeSet;
use std::io::Write;
use std::process::{Command, Stdio};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hookgate_fleet::wire::Report;
use hookgate_ledger::{Entry, Exposure, NoteKind, RecordId};
use hookgate_model::Verdict;
use opentelemetry_proto::tonic::collector::logs::v1::ExportLogsServiceRequest;
use opentelemetry_proto::tonic::common::v1::any_value;
use prost::Message;
use serde_json::{Value, json};

use crate::receiver::{Received, Receiver, SILENCE};
use crate::support::{Chain, Database, Host, Server, columns, decision, eventually, tool_result};
use crate::webdriver::Browser;

on_both!(
    a_storm_of_every_topic_is_one_signed_message_from_two_replicas,
    a_message_outlives_its_server_and_keeps_its_id,
    every_record_reaches_a_siem_once_and_in_order,
);

const QUICK: [&str; 2] = ["--alert-window", "100ms"];

fn denial(id: &str, rule: &str) -> Entry {
    Entry { rules: vec![rule.into()], ..decision(id, Verdict::Deny) }
}

fn await_all_delivered(server: &Server) {
    eventually(|| server.list("deliveries", &["state"]).as_array().unwrap().iter().all(|row| row[0] == "delivered"));
}

/// By OpenSSL, and not by the library that signed it.
fn signature(secret: &str, Received { headers, body, .. }: &Received) -> String {
    let key = hex::encode(BASE64_STANDARD.decode(secret.strip_prefix("whsec_").unwrap()).unwrap());
    let mut openssl = Command::new("openssl");
    openssl.args(["dgst", "-sha256", "-binary", "-mac", "HMAC", "-macopt", &format!("hexkey:{key}")]);
    let mut openssl = openssl.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let start = format!("{}.{}.", headers["webhook-id"], headers["webhook-timestamp"]);
    openssl.stdin.take().unwrap().write_all(&[start.as_bytes(), body].concat()).unwrap();
    format!("v1,{}", BASE64_STANDARD.encode(openssl.wait_with_output().unwrap().stdout))
}

fn a_storm_of_every_topic_is_one_signed_message_from_two_replicas(database: &Database) {
    // This server holds the alerts back, so that all are there when the next two start.
    let first = Server::start(database, &["--alert-window", "1h"]);
    let (all, chosen) = (Receiver::answering(&[]), Receiver::answering(&[]));
    let secret = all.add_to(&first, json!({ "rules": ["git.*"] }))["secret"].take();
    chosen.add_to(&first, json!({ "topics": ["grant"] }));
    let (host, mut chain) = (Host::enroll(&first, "laptop"), Chain::new());
    let mut entries: Vec<_> = (0..300).map(|n| denial(&format!("toolu_{n}"), "git.force-push")).collect();
    let exposures = vec![Exposure { rule: "github\"token".into(), count: 2 }];
    entries.extend([
        denial("other", "secrets.read"),
        Entry { event: "PostToolBatch".into(), exposures, ..Entry::default() },
        Entry {
            grants: vec![RecordId::random()],
            ..Entry::from_note(NoteKind::Grant, "grant 1 made for once; reason: rm private")
        },
        Entry { grants: vec![RecordId::random()], ..decision("granted", Verdict::Allow) },
    ]);
    let lines: Vec<_> = entries.iter().map(|entry| chain.record(entry)).collect();
    (0..2).for_each(|_| _ = host.upload(&lines));
    host.send_logs(&[tool_result("unknown"), tool_result("other"), tool_result("granted")]);
    std::thread::sleep(std::time::Duration::from_millis(5));
    (0..2).for_each(|_| host.report(&Report { drift: vec!["the binary is missing".into()], ..host.clean_report() }));

    let options = [QUICK, ["--public-url", "https://hookgate.example.com"]].concat();
    let _replicas = [Server::start(database, &options), Server::start(database, &options)];
    let (message, grants) = (all.awaited(1).remove(0), chosen.awaited(1).remove(0));
    assert_eq!(message.headers["webhook-signature"], signature(secret.as_str().unwrap(), &message));
    let data = &message.json()["data"];
    assert_eq!(data["counts"], json!({ "denial": 300, "exposure": 1, "finding": 1, "grant": 2, "ungoverned": 2 }));
    assert_eq!(grants.json()["data"]["summary"], "2 grants");
    assert!(!grants.json().to_string().contains("private"));
    let listed = columns(&data["alerts"], &["topic", "summary", "host", "link"]);
    let finding =
        json!(["finding", "drift: the binary is missing", "laptop", "https://hookgate.example.com/findings?host=1"]);
    assert!(listed.as_array().unwrap().len() == 200 && listed.as_array().unwrap().contains(&finding), "{listed}");
    await_all_delivered(&first);
    assert_eq!([all.received().len(), chosen.received().len()], [1, 1]);
    assert_eq!(database.number("SELECT COUNT(*) FROM outbox"), 0);

    let metrics = first.admin().get("/metrics").ok().text;
    for line in [
        r#"hookgate_verdicts_total{verdict="deny",rule="git.force-push"} 300"#,
        r#"hookgate_exposures_total{rule="github\"token"} 2"#,
        r#"hookgate_grants_total{event="made"} 1"#,
        r#"hookgate_grants_total{event="used"} 1"#,
    ] {
        assert!(metrics.lines().any(|own| own == line), "{line}");
    }
}

fn a_message_outlives_its_server_and_keeps_its_id(database: &Database) {
    let elsewhere = Receiver::answering(&[]);
    let receiver = Receiver::answering(&[&format!("307 Moved\r\nLocation: {}", elsewhere.url), SILENCE]);
    let server = Server::start(database, &["--alert-window", "1h"]);
    let admin_token = server.admin_token.clone();
    receiver.add_to(&server, json!({ "rules": ["*"] }));
    Host::enroll(&server, "laptop").upload(&[Chain::new().record(&denial("a", "git.force-push"))]);
    drop(server);

    let server = Server::start(database, &QUICK);
    receiver.awaited(2);
    let results =
        columns(&server.bearing(&admin_token).get("/api/v1/deliveries").json()["items"], &["state", "result"]);
    assert_eq!(results, json!([["pending", "307 Temporary Redirect: redirects are not followed"]]));
    drop(server);

    // The claim of the killed server would end by itself, 15 seconds on.
    database.execute("UPDATE deliveries SET next_attempt = 1");
    let mut server = Server::start(database, &QUICK);
    server.admin_token = admin_token;
    let attempts = receiver.awaited(3);
    await_all_delivered(&server);
    let different: BTreeSet<_> =
        attempts.iter().map(|attempt| (&attempt.headers["webhook-id"], &attempt.body)).collect();
    assert_eq!((different.len(), receiver.received().len(), elsewhere.received().len()), (1, 3, 0));
}

fn every_record_reaches_a_siem_once_and_in_order(database: &Database) {
    let (server, _replica) = (Server::start(database, &[]), Server::start(database, &[]));
    let (splunk, otlp) = (Receiver::answering(&["503 Busy"]), Receiver::answering(&[]));
    let (host, mut chain) = (Host::enroll(&server, "laptop"), Chain::new());
    host.upload(&chain.records(10));
    splunk.add_to(&server, json!({ "format": "splunk", "token": "abc", "from_start": true }));
    otlp.add_to(&server, json!({ "format": "otlp", "header": "X-Key: abc" }));
    host.upload(&chain.records(1500));

    let in_splunk = || -> Vec<Value> {
        let bodies: Vec<_> = splunk.received().into_iter().skip(1).flat_map(|request| request.body).collect();
        serde_json::Deserializer::from_slice(&bodies)
            .into_iter::<Value>()
            .map(|line| line.unwrap()["event"].take())
            .collect()
    };
    let in_otlp = || -> Vec<Value> {
        let exports =
            otlp.received().into_iter().map(|request| ExportLogsServiceRequest::decode(&*request.body).unwrap());
        let records = exports.flat_map(|mut export| export.resource_logs.remove(0).scope_logs.remove(0).log_records);
        let body = |value| if let Some(any_value::Value::StringValue(text)) = value { text } else { panic!("no text") };
        records.map(|record| serde_json::from_str(&body(record.body.unwrap().value)).unwrap()).collect()
    };
    eventually(|| database.number("SELECT MIN(last_record) FROM destinations") == 1510);
    await_all_delivered(&server);
    let exported = server.admin().get("/api/v1/export?format=ocsf").ok().text;
    let exported: Vec<Value> = exported.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(exported.len() == 1510 && in_splunk() == exported && in_otlp() == exported[10..]);
    let sent = |receiver: &Receiver, header: &str| {
        receiver.received().pop().map(|last| (last.path, last.headers[header].clone()))
    };
    assert_eq!(sent(&splunk, "authorization"), Some(("/services/collector/event".into(), "Splunk abc".into())));
    assert_eq!(sent(&otlp, "x-key"), Some(("/v1/logs".into(), "abc".into())));
}

#[test]
fn a_record_or_a_message_that_is_too_large_holds_back_no_other() {
    let database = Database::sqlite();
    let server = Server::start(&database, &QUICK);
    let (siem, webhook) = (Receiver::answering(&["413 No"; 3]), Receiver::answering(&["413 No"; 3]));
    let (host, mut chain) = (Host::enroll(&server, "laptop"), Chain::new());
    host.upload(&chain.records(4));
    siem.add_to(&server, json!({ "format": "splunk", "token": "abc", "from_start": true }));
    let lines = |request: &Received| request.body.iter().filter(|&&byte| byte == b'\n').count();
    assert_eq!(siem.awaited(4).iter().map(lines).collect::<Vec<_>>(), [4, 2, 1, 3]);

    webhook.add_to(&server, json!({ "rules": ["*"] }));
    host.upload(&[chain.record(&denial("a", "first"))]);
    webhook.awaited(1);
    host.upload(&[chain.record(&denial("b", "second"))]);
    assert_eq!(webhook.awaited(4)[3].json()["data"]["alerts"][0]["rules"], json!(["second"]));
    assert_eq!(server.list("destinations", &["failing"]), json!([[1], [1]]));
}

#[test]
fn recorded_text_stays_text_in_slack() {
    let (database, receiver) = (Database::sqlite(), Receiver::answering(&[]));
    let server = Server::start(&database, &[QUICK, ["--public-url", "https://hookgate.example.com"]].concat());
    receiver.add_to(&server, json!({ "format": "slack", "rules": ["*"] }));
    let markup = "<!channel> <https://a.test|*here*> & \u{202e}";
    let entry = Entry { session_id: Some(markup.into()), ..denial("a", markup) };
    Host::enroll(&server, "<@U1>").upload(&[Chain::new().record(&entry)]);
    let message = receiver.awaited(1)[0].json();
    assert_eq!(message["text"], "hookgate: 1 denied call");
    let (said, link) = (&message["blocks"][1]["text"], message["blocks"][2]["elements"][0]["text"].as_str().unwrap());
    let text = said["text"].as_str().unwrap();
    assert!(
        said["type"] == "plain_text" && text.starts_with("dev on &lt;@U1&gt;: Bash was denied by &lt;!channel&gt;"),
        "{said}"
    );
    assert!(!text.contains(['<', '>', '\u{202e}']) && link.matches(['<', '|', '>']).count() == 3, "{message}");
}

#[test]
fn a_destination_that_is_wrong_is_refused_and_no_secret_is_shown_again() {
    let database = Database::sqlite();
    let server = Server::start(&database, &[]);
    let add = |mut fields: Value| {
        for (key, usual) in [("name", "a"), ("format", "slack"), ("url", "https://chat.example.invalid/private")] {
            fields.as_object_mut().unwrap().entry(key).or_insert(usual.into());
        }
        server.admin().post_json("/api/v1/destinations", &fields)
    };
    for (fields, cause) in [
        (json!({ "url": "http://chat.example.invalid/" }), "https://"),
        (json!({ "url": "https://a:b@chat.example.invalid/" }), "password"),
        (json!({ "url": "file:///etc/passwd" }), "https://"),
        (json!({ "header": "X-A: b\r\nX-B: c" }), "one line"),
        (json!({ "header": "Host: other" }), "sets itself"),
        (json!({ "topics": ["denial"] }), "name the rules"),
        (json!({ "topics": [] }), "at least one"),
        (json!({ "format": "splunk" }), "needs a token"),
        (json!({ "format": "otlp", "rules": ["*"] }), "every record"),
    ] {
        let (status, message) = add(fields).refusal();
        assert!(status == 400 && message.contains(cause), "{cause}: {message}");
    }
    assert_eq!([add(json!({ "token": "private" })).status, add(json!({})).status], [200, 409]);
    let shown =
        ["destinations", "admin-ledger"].map(|list| server.admin().get(&format!("/api/v1/{list}")).ok().text).concat();
    assert!(shown.contains("https://chat.example.invalid") && !shown.contains("private"), "{shown}");
    server.admin().post("/api/v1/destinations/1/remove", "").ok();
    assert_eq!(server.list("destinations", &["id"]), json!([]));
}

#[test]
#[ignore = "needs Chromium; run scripts/test"]
fn the_console_adds_a_destination_sends_a_test_and_shows_how_it_went() {
    let (database, receiver) = (Database::sqlite(), Receiver::answering(&["429 Slow down\r\nRetry-After: 600"]));
    let server = Server::start(&database, &[]);
    let browser = Browser::start(&server.url);
    browser.open("/alerts");
    browser.fill("input[name=token]", &format!("{}\n", server.admin_token));
    browser.fill("#webhook [name=name]", "on-call");
    browser.fill("#webhook [name=url]", &receiver.url);
    browser.click("#webhook [name=grant]");
    browser.click("#webhook button");
    let secret = browser.text("main pre");
    assert_eq!(server.list("destinations", &["topics"]), json!([[["finding", "ungoverned", "exposure", "request"]]]));
    browser.open("/alerts");
    browser.click("form[action$='/test'] button");
    eventually(|| server.list("deliveries", &["result"]) == json!([["429 Too Many Requests"]]));
    browser.open("/alerts");
    assert!(browser.text("#deliveries").contains("429 Too Many Requests"));
    browser.picture("alerts");
    browser.click("form[action$='/retry'] button");
    let message = receiver.awaited(2).remove(1);
    assert_eq!(message.headers["webhook-signature"], signature(&secret, &message));
    assert_eq!(message.json()["data"]["summary"], "1 test alert");
}
