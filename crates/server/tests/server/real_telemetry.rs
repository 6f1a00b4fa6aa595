//! The real client's telemetry, over TLS with a private authority and beside an organisation's own collector.

use hookgate_sandbox::{MANAGED_SETTINGS, Run};
use serde_json::{Value, json};

use crate::connection::certificates;
use crate::real_client::Fleet;
use crate::support::eventually;

const SERVER: &str = "https://127.0.0.1:8470";
const SIEM: &str = "http://127.0.0.1:4318";
/// Notes each request's head, and answers 200.
const RECORDER: &str = r#"#!/bin/bash
while IFS= read -r line && [ "$line" != $'\r' ]; do head+="$line"$'\n'; done
printf '%s\n' "$head" >> /tmp/siem
printf 'HTTP/1.1 200 OK\r\nContent-Length: 0\r\nConnection: close\r\n\r\n'
cat > /dev/null
"#;

impl Fleet {
    /// An enrolled host that has synced, a server with TLS and `options`, and the organisation's collector.
    fn with_tls(options: &str) -> Self {
        let mut fleet = Self::serving(SERVER, &format!("--tls-cert tls.pem --tls-key tls.key {options}"));
        fleet.sandbox.write("/opt/recorder", RECORDER);
        fleet.sandbox.write("/tmp/siem", "");
        fleet.sandbox.serve("socat TCP4-LISTEN:4318,bind=127.0.0.1,fork EXEC:/opt/recorder", 4318);
        let token = fleet.api("tokens", r#"-d '{"role": "enroll", "name": "test"}'"#)["token"].take();
        let enroll = format!("hookgate enroll --server {SERVER} --public-key fleet.key.pub --ca-cert tls-ca.pem");
        fleet.sandbox.sh(&format!("echo {token} | {enroll} --token-file - && hookgate sync")).success();
        fleet
    }

    /// Runs a call and syncs. Gives what telemetry told the server of that call.
    fn telemetry_of(&mut self, run: &Run) -> Value {
        self.sandbox.client(run);
        self.sandbox.sh("hookgate sync").success();
        let decision = self.api("decisions?event=PreToolUse", "")["items"][0]["id"].take();
        self.api(&format!("decisions/{decision}"), "")["telemetry"]["state"].take()
    }

    /// What the organisation's collector has been sent since the last look.
    fn siem(&mut self) -> String {
        eventually(|| self.sandbox.read("/tmp/siem").contains("POST /v1/logs"));
        let heads = self.sandbox.read("/tmp/siem").to_lowercase();
        self.sandbox.write("/tmp/siem", "");
        assert!(!heads.contains("hookgate_"), "{heads}");
        heads
    }
}

#[test]
#[ignore = "needs Claude Code and bubblewrap; run scripts/test"]
fn telemetry_arrives_under_a_private_authority_and_the_users_own_authority_still_holds() {
    let mut fleet = Fleet::with_tls("");
    // The model stands behind an authority that only the user's shell names, as behind a proxy that inspects TLS.
    fleet.sandbox.sh(&certificates("own")).success();
    let model = hookgate_sandbox::MODEL_PORT;
    let relay = format!("socat OPENSSL-LISTEN:9443,fork,verify=0,cert=own.pem,key=own.key TCP4:127.0.0.1:{model}");
    fleet.sandbox.serve(&relay, 9443);
    let own = json!({ "env": { "OTEL_EXPORTER_OTLP_LOGS_ENDPOINT": format!("{SIEM}/v1/logs") } });
    fleet.sandbox.write("/home/dev/.claude/settings.json", &own.to_string());
    let run = Run::bash("touch ran").env("ANTHROPIC_BASE_URL", "https://127.0.0.1:9443");

    assert_eq!(fleet.telemetry_of(&run.env("NODE_EXTRA_CA_CERTS", "/home/dev/app/own-ca.pem")), "governed");
    assert_eq!(fleet.api("hosts/1", "")["health"], json!({ "state": "governed", "reasons": [] }));
    assert!(fleet.sandbox.exists("ran") && !fleet.sandbox.read("/tmp/siem").contains("POST"));
}

#[test]
#[ignore = "needs Claude Code and bubblewrap; run scripts/test"]
fn a_collector_that_appears_later_never_gets_the_token_and_then_both_get_the_telemetry() {
    let mut fleet = Fleet::with_tls(&format!("--forward-telemetry {SIEM} --forward-headers headers"));
    let theirs = json!({ "env": {
        "OTEL_EXPORTER_OTLP_LOGS_ENDPOINT": format!("{SIEM}/v1/logs"), "OTEL_EXPORTER_OTLP_HEADERS": "x-own=1",
    }});
    fleet.sandbox.write(&MANAGED_SETTINGS.replace(".json", ".d/99-siem.json"), &theirs.to_string());
    assert_eq!(fleet.telemetry_of(&Run::bash("touch before-the-sync")), Value::Null);
    assert!(fleet.siem().contains("x-own: 1"));

    assert_eq!(fleet.telemetry_of(&Run::bash("touch after-the-sync")), "governed");
    assert!(fleet.siem().contains("x-team: a"));
}
