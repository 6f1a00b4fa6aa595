//! The routes to time.

use std::collections::HashMap;
use std::time::Instant;

use hookgate_ledger::RecordId;
use hookgate_sandbox::PROJECT;
use serde_json::{Value, json};

use crate::calls::Calls;
use crate::ledgers::Sessions;
use crate::server::{Server, logs, metrics, report};
use crate::table::{Table, median, milliseconds};

/// Parts of paths, with the reason that the routes which have one are left out.
const NOT_TIMED: [(&[&str], &str); 5] = [
    (
        &["/host/v1/terminal", "/requests/", "/host/v1/requests", "/principals/", "/account"],
        "they need a sign-on provider",
    ),
    (&["/v1/traces", "/destinations/", "/deliveries/"], "they need another server to send to"),
    (&["/originals/", "/versions"], "they read one stored output, or the versions of one rewritten record"),
    (&["/acknowledge", "/revoke", "/groups", "/group", "/leave", "/destinations"], "as POST, they change a few rows"),
    (
        &["/api/v1/bundles", "/assign", "/host/v1/content"],
        "as POST, they are behind `fleet publish`, `fleet promote` and `sync`",
    ),
];

/// Each is in the API and has a page. A number stands for any id.
const VIEWS: [&str; 20] = [
    "usage",
    "hosts",
    "hosts?attention=true",
    "hosts/1",
    "decisions",
    "decisions?verdict=deny",
    "decisions?text=nowhere",
    "decisions?rule=git.*",
    "decisions/1001",
    "decisions/export?format=csv",
    "decisions/export?format=ocsf",
    "map",
    "people",
    "people/1",
    "sessions",
    "sessions/1",
    "findings",
    "ungoverned",
    "requests",
    "people?name=user17",
];
const API_ONLY: [&str; 15] = [
    "overview",
    "export",
    "export?format=ocsf",
    "ungoverned/hosts",
    "bundles",
    "bundles/1",
    "bundles/2",
    "grant-key",
    "admin-ledger",
    "admin-ledger/verify",
    "captures?host=1",
    "destinations",
    "deliveries",
    "principals",
    "tokens",
];
const PAGES_ONLY: [&str; 9] = ["", "policy", "policy/1", "policy/2", "replay", "lint", "alerts", "admin", "sign-on"];

pub struct Routes<'a> {
    servers: &'a [Server<'a>; 2],
    filter: &'a str,
    table: Table,
    timed: Vec<String>,
}

impl<'a> Routes<'a> {
    pub fn new(servers: &'a [Server<'a>; 2], filter: &'a str) -> Self {
        Self { servers, filter, table: Table::default(), timed: Vec::new() }
    }

    pub fn run(mut self) {
        self.for_people();
        self.for_machines();
        self.check_coverage();
    }

    fn begin(&mut self, title: &str) {
        self.table = Table::new(title, &["Route", "Small, ms", "Large, ms", "Growth"]);
    }

    /// `request` gives the credential and the body of each request.
    fn time(&mut self, route: &str, remark: &str, mut request: impl FnMut(&Server) -> (String, String)) {
        self.timed.push(route.to_owned());
        if !route.contains(self.filter) {
            return;
        }
        let [small, large] = self.servers.each_ref().map(|server| {
            let run = || {
                let ((credential, body), started) = (request(server), Instant::now());
                let reply = server.send(route, &credential, &body);
                let seconds = started.elapsed().as_secs_f64();
                // The hook's status is always 200.
                assert!(!route.contains("/hook/") || !reply.text.contains(hookgate_gate::FAULT), "{}", reply.text);
                (seconds, ())
            };
            median(run).0
        });
        let name = format!("`{route}` {remark}").trim_end().to_owned();
        self.table.row(&[name, milliseconds(small), milliseconds(large), format!("{:.1}", large / small)]);
    }

    fn for_people(&mut self) {
        self.begin("The API of those fleets");
        let admin = |body: fn(&Server) -> String| move |server: &Server| (server.admin_token.clone(), body(server));
        let paths = VIEWS.iter().chain(&API_ONLY).chain(&["openapi.json"]).map(|path| format!("/api/v1/{path}"));
        for path in paths.chain(["/metrics".into(), "/healthz".into()]) {
            self.time(&format!("GET {path}"), "", admin(|_| String::new()));
        }
        self.time("POST /api/v1/replay", "", admin(|server| server.inputs.read("strict.toml")));
        self.time("POST /api/v1/lint", "", admin(|server| server.inputs.read("settings.json")));
        self.time("POST /api/v1/tokens", "", admin(|_| json!({ "role": "viewer", "name": "bench" }).to_string()));
        self.time("POST /api/v1/hosts", "", admin(|_| json!({ "name": RecordId::random() }).to_string()));

        self.begin("Their console");
        let sign_in = |server: &Server| (String::new(), format!("token={}", server.admin_token));
        self.time("POST /sign-in", "", sign_in);
        // The server limits sign-ins, so all pages share one.
        let cookies = HashMap::from(self.servers.each_ref().map(|server| {
            let reply = server.send("POST /sign-in", "", &sign_in(server).1);
            (&server.url, reply.headers["set-cookie"].to_str().unwrap().split(';').next().unwrap().to_owned())
        }));
        for page in PAGES_ONLY.iter().chain(VIEWS.iter().filter(|path| !path.contains("/export"))) {
            self.time(&format!("GET /{page}"), "", |server| (cookies[&server.url].clone(), String::new()));
        }
    }

    fn for_machines(&mut self) {
        self.begin("Their routes for machines");
        self.time("POST /host/v1/enroll", "", |server| {
            let body = json!({ "name": RecordId::random(), "os": "linux" });
            (server.inputs.read("enroll.token").trim().to_owned(), body.to_string())
        });
        for route in ["GET /host/v1/state", "GET /host/v1/bundle"] {
            self.time(route, "", |server| (server.enroll().token, String::new()));
        }
        self.time("POST /host/v1/report", "", |server| (server.enroll().token, report(&[])));
        let mut entries = Sessions::new().all_events();
        self.time("POST /host/v1/records?account=dev", "of 250 and 2,500 records", |server| {
            let mut host = server.enroll();
            let lines = host.lines(entries.by_ref().take(250 * server.inputs.scale));
            (host.token, lines)
        });
        self.time("POST /v1/logs", "of 200 and 2,000 events", |server| {
            (server.enroll().telemetry_token, logs(0, 200 * server.inputs.scale))
        });
        self.time("POST /v1/metrics", "of 200 and 2,000 points", |server| {
            (server.enroll().telemetry_token, metrics(200 * server.inputs.scale))
        });

        let mut calls = Calls::new();
        self.time("POST /hook/PreToolUse", "", |server| hook_event(server, "PreToolUse", calls.next(), Value::Null));
        self.time("POST /hook/PostToolBatch", "with 100 kB and 1 MB of output", |server| {
            let output: String = server.inputs.read("output.txt").chars().take(100_000 * server.inputs.scale).collect();
            let result = json!({ "tool_name": "Bash", "tool_input": { "command": "make" }, "tool_response": output });
            hook_event(server, "PostToolBatch", ("Bash", json!({ "command": "make" })), json!([result]))
        });
    }

    /// Fails if a route of the API's own description has neither a row nor a reason.
    fn check_coverage(&self) {
        let description = self.servers[0].as_admin("GET /api/v1/openapi.json", &Value::Null);
        let fits = |route: &str, timed: &str| {
            let (wanted, given) = (route.split('/'), timed.split('?').next().unwrap().split('/'));
            wanted.clone().count() == given.clone().count()
                && wanted.zip(given).all(|(wanted, given)| wanted == given || wanted.starts_with('{'))
        };
        let mut missing = Vec::new();
        for (path, methods) in description["paths"].as_object().unwrap() {
            let has_reason = NOT_TIMED.iter().flat_map(|(parts, _)| *parts).any(|part| path.contains(part));
            let routes = methods.as_object().unwrap().keys().map(|method| format!("{} {path}", method.to_uppercase()));
            missing.extend(routes.filter(|route| !has_reason && !self.timed.iter().any(|timed| fits(route, timed))));
        }
        assert!(missing.is_empty(), "these routes have no row: {missing:?}");
        if self.filter.is_empty() {
            println!("\nNot timed here are the console's forms, which do as the API does, and the routes with:\n");
            NOT_TIMED.iter().for_each(|(parts, reason)| println!("- `{}`: {reason}.", parts.join("`, `")));
        }
    }
}

/// The token of a new host of the HTTP hook, and an event.
fn hook_event(server: &Server, event: &str, (tool, input): (&str, Value), results: Value) -> (String, String) {
    let host = server.as_admin("POST /api/v1/hosts", &json!({ "name": RecordId::random() }));
    let body = json!({
        "hook_event_name": event, "session_id": "s", "cwd": PROJECT, "tool_use_id": RecordId::random(),
        "tool_name": tool, "tool_input": input, "tool_calls": results,
    });
    (host["hook_token"].as_str().unwrap().to_owned(), body.to_string())
}
