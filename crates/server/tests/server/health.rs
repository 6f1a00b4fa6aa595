//! A host is green only while it is governed, on every page alike.

use hookgate_fleet::SecretKey;
use hookgate_fleet::wire::{Report, Unread};
use hookgate_ledger::{CANARY_SESSION, Entry, RAN_DESPITE_THE_GATE};
use hookgate_model::Verdict;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::support::{Chain, Database, Host, Server, bundle, columns, decision, eventually, tool_result};

const POLICY: &str = "include = ['standard']\n";
const HOUR_MS: i64 = 3_600_000;

on_both!(
    a_host_is_green_only_with_its_groups_policy_in_force,
    a_call_past_the_gate_makes_its_host_ungoverned,
    tool_records_without_telemetry_are_not_taken_for_clean,
    telemetry_without_syncs_is_not_green,
    an_acknowledged_finding_counts_while_its_cause_lasts,
    only_a_trial_of_the_whole_policy_counts,
    retired_hosts_can_be_hidden,
    a_wrong_clock_is_reported_and_its_records_are_counted_at_the_true_time,
    an_upgraded_database_has_each_hosts_health,
);

/// The state and the reasons of the only host. Checks that each other view says the same.
#[track_caller]
fn health(server: &Server) -> String {
    let (admin, browser) = (server.admin(), server.signed_in(&server.admin_token));
    let health = admin.get("/api/v1/hosts/1").json()["health"].take();
    let state = health["state"].as_str().unwrap();
    let codes: Vec<_> = health["reasons"].as_array().unwrap().iter().map(|why| why["code"].as_str().unwrap()).collect();

    assert_eq!(server.list(&format!("hosts?health={state}"), &["health"]), json!([[health]]));
    let needs_attention = ["attention", "ungoverned"].contains(&state);
    assert_eq!(server.list("hosts?attention=true", &["id"]) != json!([]), needs_attention);
    let (overview, metrics) = (admin.get("/api/v1/overview").json(), admin.get("/metrics").text);
    assert_eq!(overview["health"][state], 1);
    assert!(metrics.contains(&format!("hookgate_host_health{{state=\"{state}\"}} 1")), "{metrics}");
    for code in &codes {
        assert!(metrics.contains(&format!("hookgate_host_health_reasons{{reason=\"{code}\"}} 1")));
        assert_eq!(server.list(&format!("hosts?reason={code}"), &["id"]), json!([[1]]));
    }
    for (path, green) in [
        ("/hosts", "pill approve"),
        ("/hosts/1", "pill approve"),
        ("/", "<progress value=\"1\""),
        ("/policy", "<progress value=\"1\""),
    ] {
        assert_eq!(browser.get(path).ok().text.contains(green), state == "governed", "{path}");
    }
    format!("{state} {}", codes.join(" ")).trim().to_owned()
}

fn sync(host: &Host) {
    // Times are kept in milliseconds.
    std::thread::sleep(std::time::Duration::from_millis(2));
    host.report(&host.clean_report());
}

fn governed_host(server: &Server) -> (Host, SecretKey) {
    let (host, key) = (Host::enroll(server, "laptop"), SecretKey::generate().unwrap());
    server.publish(&bundle(&key, 1, POLICY), "default").ok();
    sync(&host);
    assert_eq!(health(server), "governed");
    (host, key)
}

fn acknowledge_all(server: &Server) {
    for finding in server.list("findings", &["id"]).as_array().unwrap() {
        server.admin().post(&format!("/api/v1/findings/{}/acknowledge", finding[0]), "").ok();
    }
}

fn a_host_is_green_only_with_its_groups_policy_in_force(database: &Database) {
    let (server, key) = (Server::start(database, &[]), SecretKey::generate().unwrap());
    let host = Host::enroll(&server, "laptop");
    server.publish(&bundle(&key, 1, POLICY), "canary").ok();
    assert_eq!(health(&server), "ungoverned never-synced no-policy");
    sync(&host);
    assert_eq!(health(&server), "ungoverned no-policy");
    server.publish(&bundle(&key, 2, POLICY), "default").ok();
    assert_eq!(health(&server), "ungoverned no-policy");
    sync(&host);
    assert_eq!(health(&server), "governed");
    server.publish(&bundle(&key, 3, POLICY), "default").ok();
    assert_eq!(health(&server), "attention behind");
    sync(&host);
    database.execute("UPDATE bundles SET expires = 1");
    assert_eq!(health(&server), "attention bundle-expired");
}

#[test]
fn the_forms_for_a_bundle_and_a_token_start_with_the_same_group() {
    let database = Database::sqlite();
    let server = Server::start(&database, &[]);
    let page = server.signed_in(&server.admin_token).get("/policy").text;
    let form = page.split("Publish a signed bundle").nth(1).unwrap();
    let at = |group| form.find(group).unwrap_or(usize::MAX);
    assert!(at("default") < at("canary"), "{form}");
    assert_eq!(
        server.admin().get(&format!("/api/v1/hosts/{}", Host::enroll(&server, "a").id)).json()["group"],
        "default"
    );
}

#[test]
fn a_host_of_the_http_hook_needs_a_policy_and_a_call() {
    let database = Database::sqlite();
    let server = Server::start(&database, &[]);
    let [hook, _] = server.hook_host("cloud");
    assert_eq!(health(&server), "ungoverned never-synced no-policy");
    server.publish(&bundle(&SecretKey::generate().unwrap(), 1, POLICY), "default").ok();
    let call = json!({ "session_id": "s1", "cwd": "/srv", "tool_name": "Bash", "tool_input": { "command": "ls" } });
    server.bearing(&hook).post_json("/hook/PreToolUse", &call).ok();
    assert_eq!(health(&server), "attention no-telemetry");
}

fn a_call_past_the_gate_makes_its_host_ungoverned(database: &Database) {
    let server = Server::start(database, &[]);
    let ((host, _), mut chain) = (governed_host(&server), Chain::new());
    host.send_logs(&[tool_result("unseen")]);
    sync(&host);
    assert_eq!(health(&server), "ungoverned no-decision");
    host.upload(&[chain.record(&decision("unseen", Verdict::Deny))]);
    assert_eq!(health(&server), "ungoverned despite-deny");

    database.execute("UPDATE calls SET acknowledged = 1");
    assert_eq!(health(&server), "governed");
    let rules = vec![RAN_DESPITE_THE_GATE.to_owned()];
    host.upload(&[chain.record(&Entry { event: "PostToolUse".into(), rules, ..decision("swapped", Verdict::Deny) })]);
    assert_eq!(health(&server), "ungoverned despite-deny");
}

fn tool_records_without_telemetry_are_not_taken_for_clean(database: &Database) {
    let server = Server::start(database, &["--upload-grace", "100ms"]);
    let ((host, _), mut chain) = (governed_host(&server), Chain::new());
    let warns = || server.signed_in(&server.admin_token).get("/ungoverned").text.contains("cannot be checked");
    let allowed = |id| decision(id, Verdict::Allow);
    let canary = Entry { session_id: Some(CANARY_SESSION.into()), ..allowed("canary") };
    host.upload(&[canary, Entry { agent: Some("codex".into()), ..allowed("other") }].map(|entry| chain.record(&entry)));
    assert_eq!((health(&server).as_str(), warns()), ("governed", false));

    host.upload(&[chain.record(&allowed("a"))]);
    host.telemetry.post_json("/v1/metrics", &json!({})).ok();
    assert_eq!((health(&server).as_str(), warns()), ("attention no-telemetry", true));
    host.send_logs(&[tool_result("a")]);
    assert_eq!((health(&server).as_str(), warns()), ("governed", false));

    database.execute(&format!("UPDATE hosts SET last_telemetry = last_telemetry - {HOUR_MS}"));
    eventually(|| server.list("findings", &["kind"]) == json!([["no-telemetry"]]));
    host.upload(&[chain.record(&allowed("b"))]);
    host.send_logs(&[tool_result("b")]);
    eventually(|| server.list("findings", &["kind"]) == json!([]));
}

fn telemetry_without_syncs_is_not_green(database: &Database) {
    let server = Server::start(database, &[]);
    let (host, _) = governed_host(&server);
    database.execute(&format!("UPDATE hosts SET last_report = last_report - {HOUR_MS}"));
    assert_eq!(health(&server), "governed");
    host.send_logs(&[tool_result("a")]);
    assert_eq!(health(&server), "attention not-syncing");
}

fn an_acknowledged_finding_counts_while_its_cause_lasts(database: &Database) {
    let server = Server::start(database, &[]);
    let (host, _) = governed_host(&server);
    let unread = vec![Unread { account: "dev".into(), problem: "locked".into() }];
    host.report(&Report { drift: vec!["a user can write /etc".into()], unread, ..host.clean_report() });
    assert_eq!(health(&server), "attention drift ledger-unreadable open-findings");
    acknowledge_all(&server);
    assert_eq!(health(&server), "attention drift ledger-unreadable");
    sync(&host);
    assert_eq!(health(&server), "governed");
}

fn only_a_trial_of_the_whole_policy_counts(database: &Database) {
    let server = Server::start(database, &[]);
    let (host, key) = governed_host(&server);
    let rule = "[[rule]]\nid = 'a'\nverdict = 'deny'\nhost = 'a.example'\ntrial_until = 2099-01-01";
    let cases = [
        (format!("trial_until = 2099-01-01\n{POLICY}"), "ungoverned on-trial"),
        (format!("trial_until = 2020-01-01\n{POLICY}"), "governed"),
        ("include = [{ name = 'standard', trial_until = 2099-01-01 }]".to_owned(), "ungoverned on-trial"),
        ("include = ['standard', { name = 'strict', trial_until = 2099-01-01 }]".to_owned(), "governed"),
        (format!("{POLICY}{rule}"), "governed"),
        (format!("default = 'deny'\n{rule}"), "governed"),
        (format!("default = 'allow'\n{rule}"), "ungoverned on-trial"),
        (format!("default_trial_until = 2099-01-01\n{POLICY}{rule}"), "ungoverned on-trial"),
    ];
    for (version, (policy, expected)) in (2..).zip(cases) {
        server.publish(&bundle(&key, version, &policy), "default").ok();
        sync(&host);
        assert_eq!(health(&server), expected, "{policy}");
    }
}

fn retired_hosts_can_be_hidden(database: &Database) {
    let server = Server::start(database, &[]);
    governed_host(&server);
    server.admin().post("/api/v1/hosts/1/revoke", "").ok();
    assert_eq!(health(&server), "retired revoked");
    Host::enroll(&server, "desktop");
    assert_eq!(server.list("hosts?hide_retired=true", &["name"]), json!([["desktop"]]));
}

fn a_wrong_clock_is_reported_and_its_records_are_counted_at_the_true_time(database: &Database) {
    let server = Server::start(database, &[]);
    let ((host, _), mut chain) = (governed_host(&server), Chain::new());
    let off = |days: i64| Timestamp::now() + SignedDuration::from_hours(24 * days);
    let (clean, entry) = (|| host.clean_report(), decision("a", Verdict::Deny));
    let kinds = || server.list("findings", &["kind"]);
    // History from before the enrolment is old by right.
    host.upload(&[chain.record_at(off(-20), &entry)]);
    host.report(&clean());
    assert_eq!(kinds(), json!([]));

    for days in [-3, 3, -4000, 4000] {
        host.upload(&[chain.record_at(off(days), &entry)]);
        assert_eq!(kinds(), json!([["clock"]]), "{days}");
        acknowledge_all(&server);
        host.report(&clean());
    }
    let mut event = tool_result("a");
    event["timeUnixNano"] = off(400).as_nanosecond().to_string().into();
    host.send_logs(&[event]);
    assert_eq!(kinds(), json!([["clock"]]));
    acknowledge_all(&server);

    host.report(&Report { clock: Some(off(-3)), ..clean() });
    host.upload(&[Chain::new().record_at(off(-3), &entry)]);
    assert_eq!(server.list("findings", &["detail"]), json!([["the host's clock is 3 days behind the server's"]]));
    assert!(health(&server).contains(" clock"));
    let is_now =
        |row: &Value| row[0].as_str().unwrap().parse::<Timestamp>().unwrap().duration_until(off(0)).as_hours() == 0;
    let found = server.list("decisions?since=1h", &["time"]);
    assert_eq!(found.as_array().unwrap().iter().filter(|row| is_now(row)).count(), 5, "{found}");
    assert_eq!(server.list("ungoverned", &["time"]).as_array().unwrap().iter().filter(|row| is_now(row)).count(), 1);
    let denies = columns(&server.admin().get("/api/v1/overview?days=2").json()["verdicts"], &["deny"]);
    assert_eq!(denies.as_array().unwrap().iter().map(|row| row[0].as_i64().unwrap()).sum::<i64>(), 5);

    host.report(&Report { clock: Some(off(0)), ..clean() });
    assert!(!health(&server).contains(" clock"));
}

fn an_upgraded_database_has_each_hosts_health(database: &Database) {
    let on_trial = bundle(&SecretKey::generate().unwrap(), 1, &format!("trial_until = 2099-01-01\n{POLICY}"));
    let sql = format!("DELETE FROM calls; UPDATE bundles SET expires = 1, body = '{}'", on_trial.replace('\'', "''"));
    let reasons =
        crate::storage::upgraded(database, &sql).admin().get("/api/v1/hosts/1").json()["health"]["reasons"].take();
    let codes = columns(&reasons, &["code"]);
    assert!(
        ["on-trial", "bundle-expired", "no-telemetry"].iter().all(|code| codes.to_string().contains(code)),
        "{codes}"
    );
}
