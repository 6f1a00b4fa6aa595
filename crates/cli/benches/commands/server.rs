//! A server on SQLite, and simulated hosts.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use hookgate_ledger::{ChainId, Checkpoint, Entry, RecordId, Timestamp, seal};
use serde_json::{Value, json};
use ureq::Agent;
use ureq::http::{HeaderMap, Request};

use crate::inputs::Inputs;
use crate::ledgers::{Sessions, call_id, session_id};

const RECORDS_PER_HOST: usize = 30;

pub struct Server<'a> {
    pub inputs: &'a Inputs,
    pub url: String,
    pub admin_token: String,
    process: Child,
    agent: Agent,
}

pub struct Reply {
    pub headers: HeaderMap,
    pub text: String,
}

pub struct Host {
    pub token: String,
    pub telemetry_token: String,
    head: Checkpoint,
}

impl<'a> Server<'a> {
    pub fn start(inputs: &'a Inputs) -> Self {
        let mut command = Command::new("hookgate-server");
        command.args(["serve", "--listen=127.0.0.1:0", "--data=server", "--rate-limit=1000000"]);
        let log = File::create(inputs.folder.join("server.log")).unwrap();
        let mut process = command.current_dir(&inputs.folder).stdout(Stdio::piped()).stderr(log).spawn().unwrap();
        let lines = BufReader::new(process.stdout.take().unwrap()).lines().map(Result::unwrap);
        let agent = Agent::config_builder().http_status_as_error(false).max_redirects(0).build().new_agent();
        let mut server = Self { inputs, url: String::new(), admin_token: String::new(), process, agent };
        for line in lines {
            let last_word = line.rsplit(' ').next().unwrap().to_owned();
            if line.starts_with("listening on") {
                server.url = last_word;
                return server;
            }
            server.admin_token = last_word;
        }
        panic!("the server did not start");
    }

    /// `route` is a method and a path. `credential` is a token, or a cookie with its name. A refusal is a failure.
    pub fn send(&self, route: &str, credential: &str, body: &str) -> Reply {
        let (method, path) = route.split_once(' ').unwrap();
        let request = Request::builder().method(method).uri(format!("{}{path}", self.url));
        let request = match credential {
            "" => request,
            cookie if cookie.contains('=') => request.header("Cookie", cookie),
            token => {
                request.header("Authorization", format!("Bearer {token}")).header("Content-Type", "application/json")
            }
        };
        let response = match method {
            "POST" => self.agent.run(request.body(body).unwrap()),
            _ => self.agent.run(request.body(()).unwrap()),
        };
        let (head, mut body) = response.unwrap().into_parts();
        let text = body.with_config().limit(u64::MAX).read_to_string().unwrap();
        let is_sign_in = path == "/sign-in" && head.status.is_redirection();
        assert!(head.status.is_success() || is_sign_in, "{route}: {} {text}", head.status);
        Reply { headers: head.headers, text }
    }

    pub fn as_admin(&self, route: &str, body: &Value) -> Value {
        self.send(route, &self.admin_token, &body.to_string()).json()
    }

    pub fn enroll(&self) -> Host {
        let body = json!({ "name": format!("host-{}", RecordId::random()), "os": "linux" }).to_string();
        let enrolled = self.send("POST /host/v1/enroll", self.inputs.read("enroll.token").trim(), &body).json();
        let [token, telemetry_token] =
            ["host_token", "telemetry_token"].map(|key| enrolled[key].as_str().unwrap().into());
        Host { token, telemetry_token, head: Checkpoint::start(ChainId::random().unwrap()) }
    }

    /// Each has uploaded records and sent telemetry, which has calls that no record has. One in five has a finding.
    pub fn add_hosts(&self) {
        let mut entries = Sessions::new().all_events();
        for number in 0..50 * self.inputs.scale {
            let mut host = self.enroll();
            let lines = host.lines(entries.by_ref().take(RECORDS_PER_HOST));
            self.send(&format!("POST /host/v1/records?account=user{number}"), &host.token, &lines);
            self.send("POST /v1/logs", &host.telemetry_token, &logs(number * 10, 20));
            let drift = Vec::from_iter((number % 5 == 0).then_some("the managed settings were changed"));
            self.send("POST /host/v1/report", &host.token, &report(&drift));
        }
    }
}

impl Drop for Server<'_> {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

impl Reply {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap()
    }
}

impl Host {
    /// The next lines of its chain.
    pub fn lines(&mut self, entries: impl Iterator<Item = Entry>) -> String {
        let line = |entry| {
            let line;
            (line, self.head) = seal(&self.head, RecordId::random(), Timestamp::now(), &entry).unwrap();
            line + "\n"
        };
        entries.map(line).collect()
    }
}

pub fn report(drift: &[&str]) -> String {
    json!({ "began": Timestamp::now(), "hookgate_version": "0.1.0", "bundle_version": 2, "drift": drift }).to_string()
}

fn attributes(pairs: &Value) -> Value {
    let pair = |(key, value): (&String, &Value)| json!({ "key": key, "value": if value.is_number() { json!({ "intValue": value }) } else { json!({ "stringValue": value }) } });
    pairs.as_object().unwrap().iter().map(pair).collect()
}

/// OTLP logs: the results of calls from the number `first` on, and requests to the model.
pub fn logs(first: usize, events: usize) -> String {
    let event = |call: usize| {
        let pairs = match call % 2 {
            0 => json!({ "event.name": "tool_result", "session.id": session_id(call), "tool_use_id": call_id(call) }),
            _ => {
                json!({ "event.name": "api_request", "session.id": session_id(call), "model": "opus", "input_tokens": call })
            }
        };
        json!({ "timeUnixNano": Timestamp::now().as_nanosecond().to_string(), "attributes": attributes(&pairs) })
    };
    let events: Vec<_> = (first..first + events).map(event).collect();
    json!({ "resourceLogs": [{ "scopeLogs": [{ "logRecords": events }] }] }).to_string()
}

/// OTLP metrics: a sum with a point for each of so many sessions.
pub fn metrics(points: usize) -> String {
    let point = |number: usize| {
        let (time, pairs) =
            (Timestamp::now().as_nanosecond().to_string(), json!({ "session.id": format!("s{number}") }));
        json!({ "timeUnixNano": time, "asDouble": 1.0, "attributes": attributes(&pairs) })
    };
    let sum = json!({ "aggregationTemporality": 1, "isMonotonic": true, "dataPoints": Vec::from_iter((0..points).map(point)) });
    let metric = json!({ "name": "claude_code.commit.count", "sum": sum });
    json!({ "resourceMetrics": [{ "scopeMetrics": [{ "metrics": [metric] }] }] }).to_string()
}
