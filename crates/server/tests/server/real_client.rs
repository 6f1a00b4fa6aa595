//! The real Claude Code, the server and `hookgate`, together in the sealed box.

use hookgate_sandbox::{HOOKGATE as INSTALLED, MANAGED_SETTINGS, Run, Sandbox};
use hookgate_settings::Os;
use serde_json::{Value, json};

use crate::connection::certificates;
use crate::machine::HOOKGATE;
use crate::support::columns;

const SERVER: &str = "http://127.0.0.1:8470";
const POLICY: &str = "default = \"allow\"\n[[rule]]\nid = \"no-mkdir\"\nverdict = \"deny\"\nreason = \"Not here.\"\ncommand = { program = \"mkdir\" }\n";

pub struct Fleet {
    pub sandbox: Sandbox,
    server: &'static str,
    admin_token: String,
}

impl Fleet {
    fn start() -> Self {
        Self::serving(SERVER, "")
    }

    /// A server with one bundle published. For TLS, `options` can name `tls.pem` and `tls.key`.
    pub fn serving(server: &'static str, options: &str) -> Self {
        let builder = Sandbox::builder().hookgate(&*HOOKGATE).file("acme.toml", POLICY).file("headers", "X-Team: a\n");
        let builder = builder.env("CURL_CA_BUNDLE", "tls-ca.pem");
        let mut sandbox = builder.mount(env!("CARGO_BIN_EXE_hookgate-server"), "/opt/bin/hookgate-server").start();
        sandbox.sh(&certificates("tls")).success();
        let log = sandbox.serve(&format!("hookgate-server serve --data /var/fleet {options}"), 8470);
        sandbox.sh(&format!("curl -fsS {server}/healthz")).success();
        let admin_token =
            sandbox.read(&log).split_whitespace().find(|word| word.starts_with("hookgate_admin")).unwrap().to_owned();
        let sign = format!("hookgate policy sign acme.toml --version 1 --bin {INSTALLED} --collector {server}");
        sandbox.sh(&format!("hookgate policy keygen && {sign} > bundle.json")).success();
        let mut fleet = Self { sandbox, server, admin_token };
        fleet.api("bundles?group=default", "--data-binary @bundle.json");
        fleet
    }

    pub fn api(&mut self, path: &str, options: &str) -> Value {
        let curl = format!("curl -sS --fail-with-body -H 'Authorization: Bearer {}' {options}", self.admin_token);
        serde_json::from_str(&self.sandbox.sh(&format!("{curl} '{}/api/v1/{path}'", self.server)).success()).unwrap()
    }

    fn join(&mut self) {
        let token = self.api("tokens", r#"-d '{"role": "enroll", "name": "test"}'"#)["token"].take();
        let enroll =
            format!("echo {token} | hookgate enroll --server {SERVER} --public-key fleet.key.pub --token-file -");
        self.sandbox.sh(&format!("{enroll} && hookgate sync")).success();
    }

    fn run(&mut self, run: Run) -> String {
        self.sandbox.client(&run).tool_results().pop().map(|result| result.text).unwrap_or_default()
    }
}

#[test]
#[ignore = "needs Claude Code, bubblewrap and socat; run scripts/test"]
fn a_bundle_with_a_sandbox_waits_for_the_sandboxs_programs() {
    let mut fleet = Fleet::start();
    fleet.join();
    fleet.sandbox.sh("hookgate policy sign acme.toml --version 2 --sandbox > bundle.json").success();
    fleet.api("bundles?group=default", "--data-binary @bundle.json");
    let refused = fleet.sandbox.sh("PATH=/opt/bin hookgate sync 2>&1");
    assert!(refused.stdout.contains("lacks bubblewrap and socat"), "{refused:?}");
    assert!(!fleet.sandbox.read(Os::Linux.drop_in()).contains("failIfUnavailable"));
    fleet.sandbox.sh("hookgate sync").success();
    assert!(fleet.sandbox.read(Os::Linux.drop_in()).contains("failIfUnavailable"));
}

#[test]
#[ignore = "needs Claude Code and bubblewrap; run scripts/test"]
fn of_a_run_with_the_hook_and_a_run_without_only_the_second_is_reported() {
    let mut fleet = Fleet::start();
    fleet.join();

    fleet.run(Run::bash("touch governed"));
    assert!(fleet.run(Run::bash("mkdir refused")).contains("Not here."));
    fleet.sandbox.sh("hookgate sync").success();
    assert_eq!([fleet.sandbox.exists("governed"), fleet.sandbox.exists("refused")], [true, false]);
    let decisions = fleet.api("decisions?event=PreToolUse", "")["items"].take();
    assert_eq!(columns(&decisions, &["user", "outcome"]), json!([["dev", "deny"], ["dev", "allow"]]));
    assert_eq!(fleet.api(&format!("decisions/{}", decisions[1]["id"]), "")["telemetry"]["state"], "governed");
    assert_eq!(fleet.api("ungoverned", "")["items"], json!([]));

    let mut settings: Value = serde_json::from_str(&fleet.sandbox.read(Os::Linux.drop_in())).unwrap();
    settings.as_object_mut().unwrap().retain(|key, _| key != "hooks" && key != "permissions");
    fleet.sandbox.write(Os::Linux.drop_in(), &settings.to_string());
    fleet.run(Run::bash("mkdir ungoverned"));
    assert!(fleet.sandbox.exists("ungoverned"));
    fleet.sandbox.sh("hookgate sync").success();
    let ungoverned = fleet.api("ungoverned", "")["items"].take();
    assert_eq!(columns(&ungoverned, &["host", "tool", "state"]), json!([["sandbox", "Bash", "no-decision"]]));
    assert_eq!(columns(&fleet.api("findings", "")["items"], &["kind"]), json!([["drift"]]));
    assert_eq!(fleet.api("hosts/1", "")["client_version"], hookgate_sandbox::PINNED_VERSION);
    let usage = fleet.api("usage", "");
    assert_eq!(
        (
            &usage["users"][0]["requests"],
            &usage["totals"].as_array().unwrap().iter().find(|total| total["name"] == "sessions").unwrap()["count"]
        ),
        (&json!(6), &json!(3))
    );
}

#[test]
#[ignore = "needs Claude Code and bubblewrap; run scripts/test"]
fn the_client_honours_the_http_hook_and_is_stopped_without_a_token() {
    let mut fleet = Fleet::start();
    let token = fleet.api("hosts", r#"-d '{"name": "cloud"}'"#)["hook_token"].as_str().unwrap().to_owned();
    let render =
        format!("hookgate settings render --policy acme.toml --backstop none --http {SERVER} > {MANAGED_SETTINGS}");
    fleet.sandbox.sh(&render).success();
    fleet.run(Run::bash("touch allowed").env("HOOKGATE_TOKEN", &token));
    assert!(fleet.run(Run::bash("mkdir refused").env("HOOKGATE_TOKEN", &token)).contains("Not here."));
    let stopped = fleet.sandbox.client(&Run::bash("touch tokenless"));
    assert!(stopped.stdout.contains("hookgate fault"), "{}", stopped.stdout);
    assert_eq!(["allowed", "refused", "tokenless"].map(|file| fleet.sandbox.exists(file)), [true, false, false]);
}
