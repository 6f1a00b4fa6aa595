//! An organisation's own collector beside the fleet's server.

use std::net::TcpListener;
use std::process::Command;

use hookgate_settings::Os;
use serde_json::{Value, json};

use crate::collector::Collector;
use crate::machine::{Machine, stderr, succeeded};
use crate::support::{Database, Host, Server, eventually, logs, tool_result};

const ENDPOINT: &str = "OTEL_EXPORTER_OTLP_ENDPOINT";
const LOGS_ENDPOINT: &str = "OTEL_EXPORTER_OTLP_LOGS_ENDPOINT";
const SIEM: &str = "http://127.0.0.1:9";

fn drop_in(name: &str) -> String {
    Os::current().drop_in().replace("90-hookgate.json", name)
}

fn settings(machine: &Machine, path: &str) -> Value {
    serde_json::from_str(&machine.read(path)).unwrap()
}

fn with_bundle(server: &Server, options: &[&str]) -> Machine {
    let machine = Machine::enrolled(server, "default");
    server.publish(&machine.sign(1, "default = 'allow'\n", options), "default").ok();
    machine
}

/// Syncs, and gives the reason for which the server gets no telemetry.
fn telemetry_problem(machine: &Machine) -> String {
    let (succeeded, outcome) = machine.sync();
    assert!(succeeded && outcome["drift"] == json!([]), "{outcome}");
    outcome["telemetry_problem"].as_str().unwrap_or_default().to_owned()
}

#[test]
fn a_collector_that_the_server_does_not_forward_to_stays_in_force() {
    let database = Database::sqlite();
    let server = Server::start(&database, &[]);
    let machine = with_bundle(&server, &["--collector", &server.url]);
    let is_ours = || machine.read(Os::current().drop_in()).to_lowercase().contains("otel");
    for (file, env) in [
        (Os::current().managed_settings().to_owned(), json!({ ENDPOINT: SIEM })),
        (drop_in("10-siem.json"), json!({ LOGS_ENDPOINT: SIEM })),
        (drop_in("99-siem.json"), json!({ "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": SIEM })),
        (drop_in("20-local.json"), json!({ "OTEL_METRICS_EXPORTER": "otlp" })),
    ] {
        machine.write(&file, &json!({ "env": env }).to_string());
        assert!(telemetry_problem(&machine).contains("--forward-telemetry") && !is_ours(), "{file}");
        assert!(server.admin().get("/api/v1/hosts/1").text.contains("--forward-telemetry"));
        machine.write(&file, "{}");
        assert!(telemetry_problem(&machine).is_empty() && is_ours(), "{file}");
    }
}

#[test]
fn enrolment_names_the_collectors_that_it_finds() {
    let database = Database::sqlite();
    let (server, machine) = (Server::start(&database, &[]), Machine::new());
    let env = |url| json!({ "env": { ENDPOINT: url } }).to_string();
    machine.write(Os::current().managed_settings(), &env("https://siem.example/key"));
    let user = machine.path("home/dev/.claude/settings.json");
    machine.write(user.to_str().unwrap(), &env("https://mine.example"));
    machine.write("token", &server.issue(&json!({ "role": "enroll", "name": "test" })));
    let said = stderr(&machine.enroll(&server.url, &[]));
    assert!(said.contains("to siem.example.") && said.contains("to mine.example."), "{said}");
}

#[test]
fn the_server_takes_the_place_of_a_collector_that_it_forwards_all_to() {
    let (database, collector) = (Database::sqlite(), Collector::start());
    let server = Server::start(&database, &["--forward-telemetry", &collector.url]);
    let machine = with_bundle(&server, &["--collector", &server.url]);
    let mut theirs = json!({ "env": {
        LOGS_ENDPOINT: collector.url, "OTEL_EXPORTER_OTLP_HEADERS": "x-team=a", "OTEL_METRICS_EXPORTER": "prometheus",
        "OTEL_LOG_USER_PROMPTS": "1",
    }});
    machine.write(&drop_in("99-siem.json"), &theirs.to_string());
    assert!(telemetry_problem(&machine).ends_with("--send-to-collector prompts"));

    theirs["env"]["OTEL_LOG_USER_PROMPTS"] = "0".into();
    machine.write(&drop_in("99-siem.json"), &theirs.to_string());
    assert_eq!(telemetry_problem(&machine), "");
    let overrides = drop_in("zz-hookgate-telemetry.json");
    let env = settings(&machine, &overrides)["env"].take();
    let names = [ENDPOINT, LOGS_ENDPOINT, "OTEL_EXPORTER_OTLP_HEADERS", "OTEL_METRICS_EXPORTER"];
    assert_eq!(names.map(|name| env[name].as_str().unwrap()), [&server.url, "", "", "otlp,prometheus"]);

    theirs["env"][LOGS_ENDPOINT] = "https://second.example".into();
    machine.write(&drop_in("99-siem.json"), &theirs.to_string());
    assert!(telemetry_problem(&machine).contains("second.example") && !machine.path(&overrides).exists());
}

#[test]
fn a_bundle_for_another_collector_gets_no_token() {
    let database = Database::sqlite();
    let server = Server::start(&database, &[]);
    let machine = with_bundle(&server, &["--collector", "https://siem.example"]);
    assert!(telemetry_problem(&machine).contains("sends telemetry to https://siem.example"));
    let settings = settings(&machine, Os::current().drop_in());
    assert_eq!((&settings["env"][ENDPOINT], settings.get("otelHeadersHelper")), (&json!("https://siem.example"), None));
}

#[test]
fn the_helper_prints_the_token_only_while_every_endpoint_is_the_server() {
    let database = Database::sqlite();
    let server = Server::start(&database, &[]);
    let machine = Machine::enrolled(&server, "default");
    let helper = Os::current().headers_helper();
    let prints_token = |variable: &str, url: &str| {
        let mut command = Command::new(machine.path(&helper));
        succeeded(command.env_clear().env(ENDPOINT, &server.url).env(variable, url).output().unwrap()) != "{}\n"
    };
    assert!(prints_token(LOGS_ENDPOINT, "") && prints_token(LOGS_ENDPOINT, &format!("{}/v1/logs", server.url)));
    for signal in ["", "LOGS_", "METRICS_", "TRACES_"] {
        for url in [SIEM, &format!("{}.siem.example", server.url), &format!("{}@siem.example", server.url)] {
            assert!(!prints_token(&format!("OTEL_EXPORTER_OTLP_{signal}ENDPOINT"), url), "{signal} {url}");
        }
    }

    let current = machine.read(&helper);
    machine.write(&helper, &format!("#!/bin/sh\n{}\n", current.lines().last().unwrap()));
    assert_eq!((machine.sync().1["drift"].take(), machine.read(&helper)), (json!([]), current));
}

#[test]
fn exports_are_forwarded_with_the_organisations_headers_after_an_outage_too() {
    let (database, collector, files) = (Database::sqlite(), Collector::start(), Machine::new());
    files.write("headers", "\u{feff}Authorization: Bearer theirs\r\n\r\nX-Team: a\r\n");
    let (metrics, headers) = (format!("metrics={}/ingest", collector.url), files.path("headers"));
    let options = ["--forward-telemetry", &collector.url, "--forward-telemetry", &metrics, "--forward-headers"];
    let server = Server::start(&database, &[&options[..], &[headers.to_str().unwrap()]].concat());
    let (host, export) = (Host::enroll(&server, "laptop"), logs(&[tool_result("a")]));

    collector.answer_with(503);
    host.telemetry.post_json("/v1/logs", &export).ok();
    assert_eq!(server.stranger().post_json("/v1/logs", &export).status, 401);
    eventually(|| server.admin().get("/metrics").text.contains("outcome=\"retried\""));
    collector.answer_with(200);
    host.telemetry.post_json("/v1/metrics", &json!({})).ok();
    host.telemetry.post_json("/v1/traces", &json!({})).ok();
    eventually(|| collector.taken().len() == 3);

    let mut taken = collector.taken();
    taken.sort();
    let paths: Vec<_> = taken.iter().map(|(head, _)| head.split(' ').nth(1).unwrap()).collect();
    assert_eq!((paths, &taken[1].1), (vec!["/ingest", "/v1/logs", "/v1/traces"], &export.to_string().into_bytes()));
    for (head, _) in taken {
        let has = |header| head.lines().any(|line| line == header);
        assert!(has("authorization: bearer theirs") && has("x-team: a") && has("content-type: application/json"));
        assert!(!head.contains(&host.telemetry_token.to_lowercase()));
    }
}

#[test]
fn a_collector_that_never_answers_holds_up_no_intake() {
    let (database, stalled) = (Database::sqlite(), TcpListener::bind("127.0.0.1:0").unwrap());
    let server =
        Server::start(&database, &["--forward-telemetry", &format!("http://{}", stalled.local_addr().unwrap())]);
    let host = Host::enroll(&server, "laptop");
    let export = format!("{{}}{}", " ".repeat(7 << 20));
    for _ in 0..6 {
        host.telemetry.with("Content-Type", "application/json").post("/v1/traces", &export).ok();
    }
    host.send_logs(&[tool_result("a")]);
    assert!(server.admin().get("/metrics").text.contains("outcome=\"dropped\""));
}
