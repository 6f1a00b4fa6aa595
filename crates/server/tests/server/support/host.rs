//! A simulated host, which speaks to the server as `hookgate sync` and Claude Code do.

use hookgate_fleet::wire::{self, AccountHead, Enrolled, Receipt, Report, State};
use hookgate_ledger::{ChainId, Checkpoint, Entry, RecordId, seal};
use hookgate_model::Verdict;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{Caller, Server};

pub struct Host {
    pub id: i64,
    pub token: String,
    pub telemetry_token: String,
    pub sync: Caller,
    pub telemetry: Caller,
}

#[derive(Clone, Copy)]
pub struct Chain {
    pub head: Checkpoint,
}

impl Host {
    pub fn enroll(server: &Server, name: &str) -> Self {
        Self::enroll_by(&server.bearing(&server.issue(&json!({ "role": "enroll", "name": "test" }))), name)
    }

    pub fn enroll_by(enroller: &Caller, name: &str) -> Self {
        let enrolled = enroller.post_json(wire::ENROLL, &json!({ "name": name, "os": "linux" })).json();
        let Enrolled { host_id: id, host_token: token, telemetry_token, .. } =
            serde_json::from_value(enrolled).unwrap();
        let [sync, telemetry] =
            [&token, &telemetry_token].map(|token| enroller.with("Authorization", &format!("Bearer {token}")));
        Self { id, token, telemetry_token, sync, telemetry }
    }

    pub fn state(&self) -> State {
        serde_json::from_value(self.sync.get(wire::STATE).json()).unwrap()
    }

    pub fn upload(&self, lines: &[String]) -> Receipt {
        self.upload_as("dev", lines)
    }

    pub fn upload_as(&self, account: &str, lines: &[String]) -> Receipt {
        let reply = self.sync.post(&format!("{}?account={account}", wire::RECORDS), lines.join("\n"));
        serde_json::from_value(reply.json()).unwrap()
    }

    /// The report of a sync that begins now and finds nothing amiss.
    pub fn clean_report(&self) -> Report {
        let State { now, bundle_version, heads, .. } = self.state();
        Report { began: now, hookgate_version: "0.1.0".into(), bundle_version, heads, ..Report::default() }
    }

    pub fn report(&self, report: &Report) {
        self.sync.post_json(wire::REPORT, &json!(report)).ok();
    }

    pub fn send_logs(&self, events: &[Value]) {
        self.telemetry.post_json("/v1/logs", &logs(events)).ok();
    }
}

impl Chain {
    pub fn new() -> Self {
        Self { head: Checkpoint::start(ChainId::random().unwrap()) }
    }

    pub fn record(&mut self, entry: &Entry) -> String {
        self.record_at(Timestamp::now(), entry)
    }

    pub fn record_at(&mut self, time: Timestamp, entry: &Entry) -> String {
        let line;
        (line, self.head) = seal(&self.head, RecordId::random(), time, entry).unwrap();
        line
    }

    /// So many allowed calls.
    pub fn records(&mut self, count: usize) -> Vec<String> {
        (0..count).map(|_| self.record(&decision(&format!("toolu_{}", self.head.seq + 1), Verdict::Allow))).collect()
    }

    pub fn as_dev(&self) -> AccountHead {
        AccountHead { account: "dev".into(), head: self.head }
    }
}

/// A PreToolUse record of session `s1`.
pub fn decision(tool_use_id: &str, verdict: Verdict) -> Entry {
    Entry {
        host: "laptop".into(),
        user: "dev".into(),
        client_version: Some("2.1.358".into()),
        session_id: Some("s1".into()),
        tool_use_id: Some(tool_use_id.into()),
        event: "PreToolUse".into(),
        class: "gating".into(),
        tool: Some("Bash".into()),
        verdict: Some(verdict),
        enforced: verdict.objects(),
        rules: vec![if verdict.objects() { "git.force-push" } else { "standard.shell" }.into()],
        ..Entry::default()
    }
}

/// A log record in OTLP's JSON, as the client writes it.
pub fn event(name: &str, attributes: &Value) -> Value {
    let typed = |value: &Value| match value {
        Value::Number(number) if number.is_f64() => json!({ "doubleValue": number }),
        Value::Number(number) => json!({ "intValue": number }),
        text => json!({ "stringValue": text }),
    };
    let mut pairs = vec![json!({ "key": "event.name", "value": { "stringValue": name } })];
    pairs.extend(
        attributes.as_object().unwrap().iter().map(|(key, value)| json!({ "key": key, "value": typed(value) })),
    );
    let time = Timestamp::now().as_nanosecond().to_string();
    json!({ "timeUnixNano": time, "body": { "stringValue": format!("claude_code.{name}") }, "attributes": pairs })
}

pub fn tool_result(tool_use_id: &str) -> Value {
    event("tool_result", &json!({ "session.id": "s1", "tool_name": "Bash", "tool_use_id": tool_use_id }))
}

pub fn logs(events: &[Value]) -> Value {
    json!({ "resourceLogs": [{ "scopeLogs": [{ "logRecords": events }] }] })
}
