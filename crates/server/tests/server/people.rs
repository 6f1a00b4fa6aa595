//! People and sessions, across ledgers and telemetry.

use hookgate_ledger::Entry;
use hookgate_model::Verdict::{self, Allow, Ask, Deny};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::storage::upgraded;
use crate::support::{Chain, Database, Host, Server, columns, decision, event, eventually};

on_both!(
    a_person_is_one_across_ledgers_and_telemetry,
    a_shared_account_is_split_by_session,
    a_timeline_has_records_calls_and_cost,
    an_upgrade_finds_the_sessions_and_people_of_old_records,
    retention_removes_sessions_and_people,
);

fn in_session(session: &str, call: &str, verdict: Verdict) -> Entry {
    Entry { session_id: Some(session.into()), ..decision(call, verdict) }
}

fn request(session: &str, email: &str) -> Value {
    let figures = json!({ "session.id": session, "user.email": email, "input_tokens": 100, "cost_usd": 0.25 });
    event("api_request", &figures)
}

/// Uploads one allowed call for each session.
fn work(host: &Host, account: &str, sessions: &[&str]) {
    let mut chain = Chain::new();
    let lines: Vec<_> = sessions.iter().map(|session| chain.record(&in_session(session, session, Allow))).collect();
    host.upload_as(account, &lines);
}

#[track_caller]
fn assert_finds(server: &Server, query: &str, sessions: &[&str]) {
    for list in ["decisions", "sessions"] {
        let found = server.list(&format!("{list}?{query}"), &["session"]);
        let mut found: Vec<_> = found.as_array().unwrap().iter().map(|row| row[0].as_str().unwrap()).collect();
        found.sort_unstable();
        assert_eq!(found, sessions, "{list}?{query}");
    }
}

fn a_person_is_one_across_ledgers_and_telemetry(database: &Database) {
    let server = Server::start(database, &[]);
    let [laptop, desktop, other, third] =
        ["laptop", "desktop", "other", "third"].map(|name| Host::enroll(&server, name));
    // Either may arrive first.
    work(&laptop, "dev", &["a1", "a2"]);
    let early = server.list("people", &["id", "name"]);
    assert_eq!(early[0][1], "dev on laptop");
    laptop.send_logs(&[request("a1", "Ada@example.com")]);
    desktop.send_logs(&[request("a3", "ada@example.com")]);
    work(&desktop, "ada", &["a3"]);
    work(&other, "dev", &["b1"]);
    other.send_logs(&[request("b1", "bob@example.com")]);
    work(&third, "dev", &["c1"]);
    work(&laptop, "root", &["r1"]);
    work(&other, "root", &["r2"]);

    let names =
        json!([["root on other"], ["root on laptop"], ["dev on third"], ["bob@example.com"], ["ada@example.com"]]);
    assert_eq!(server.list("people", &["name"]), names);
    assert_eq!(server.list("people?name=DESK", &["name"]), json!([["ada@example.com"]]));
    let ada = server.admin().get(&format!("/api/v1/people/{}", early[0][0])).json();
    assert_eq!(columns(&ada["accounts"], &["account", "host"]), json!([["dev", "laptop"], ["ada", "desktop"]]));

    assert_finds(&server, "user=ADA@example.com", &["a1", "a2", "a3"]);
    assert_finds(&server, "user=bob@example.com", &["b1"]);
    assert_finds(&server, "user=dev", &["a1", "a2", "b1", "c1"]);
    assert_finds(&server, "user=root&host=Laptop", &["r1"]);
    let usage =
        |user| columns(&server.admin().get(&format!("/api/v1/usage?user={user}")).json()["models"], &["cost_micros"]);
    assert_eq!(
        [usage("ada"), usage("ada@example.com"), usage("root")],
        [json!([[500_000]]), json!([[500_000]]), json!([])]
    );

    let session = server.signed_in(&server.admin_token);
    let link = "/people?user=ada%40example.com";
    assert!(session.get("/usage").ok().text.contains(link));
    let page = session.get(session.get(link).header("location")).ok().text;
    assert!(page.contains("<h1>ada@example.com</h1>") && page.contains("Sessions<b>3</b>") && page.contains("$0.50"));
    assert!(session.get(&format!("/people/{}?until=2020-01-01", ada["id"])).ok().text.contains("Sessions<b>0</b>"));
}

fn a_shared_account_is_split_by_session(database: &Database) {
    let server = Server::start(database, &[]);
    let host = Host::enroll(&server, "bastion");
    work(&host, "ops", &["a", "b", "nobody"]);
    host.send_logs(&[request("a", "ada@example.com"), request("b", "bob@example.com")]);
    assert_finds(&server, "user=ada@example.com", &["a"]);
    assert_finds(&server, "user=ops", &["a", "b", "nobody"]);
    let people = server.list("people", &["name", "accounts"]);
    assert_eq!((&people[0][0], &people[0][1][0]["shared"]), (&json!("bob@example.com"), &json!(true)));
}

fn a_timeline_has_records_calls_and_cost(database: &Database) {
    let server = Server::start(database, &[]);
    let (host, mut chain) = (Host::enroll(&server, "laptop"), Chain::new());
    let ago = |seconds| Timestamp::now() - SignedDuration::from_secs(seconds);
    let ran = |call: &str, seconds| {
        let mut result = event("tool_result", &json!({ "session.id": "s1", "tool_use_id": call }));
        result["timeUnixNano"] = ago(seconds).as_nanosecond().to_string().into();
        result
    };
    let first =
        [chain.record_at(ago(90), &decision("a", Ask)), chain.record_at(ago(80), &in_session("s2", "x", Allow))];
    host.upload(&first);
    host.upload(&first);
    host.upload(&[chain.record_at(ago(50), &decision("b", Deny))]);
    host.send_logs(&[ran("a", 70), ran("stray", 30), request("s1", "ada@example.com")]);
    host.report(&host.clean_report());

    let figures = ["session", "account", "email", "decisions", "asked", "denied", "tokens", "cost_micros"];
    assert_eq!(server.list("sessions", &figures)[1], json!(["s1", "dev", "ada@example.com", 2, 1, 1, 100, 250_000]));
    let id = server.admin().get("/api/v1/decisions/1").json()["session_id"].clone();
    let (mut seen, mut after) = (Vec::new(), json!(0));
    while !after.is_null() {
        let page = server.admin().get(&format!("/api/v1/sessions/{id}?limit=3&after={after}")).json();
        assert_eq!(page["person"]["name"], "ada@example.com");
        let items = page["items"].as_array().unwrap().iter();
        seen.extend(items.map(|item| json!([item["record"]["outcome"], item["call"]["state"]])));
        after = page["next"].clone();
    }
    assert_eq!(json!(seen), json!([["ask", null], [null, "governed"], ["deny", null], [null, "no-decision"]]));
    let page = server.signed_in(&server.admin_token).get(&format!("/sessions/{id}")).ok().text;
    assert!(page.contains("$0.25") && page.contains("stray"));
}

fn an_upgrade_finds_the_sessions_and_people_of_old_records(database: &Database) {
    let calls = "INSERT INTO calls VALUES (2, 1, 'toolu_1', 's1', 'Bash', 'Ada@example.com', 5, 5, 'governed'),
        (3, 1, 'toolu_7', 's7', 'Bash', 'laptop', 5, 5, 'no-decision')";
    let server = upgraded(database, calls);
    let sessions = server.list("sessions", &["session", "account", "email", "decisions", "denied"]);
    assert_eq!(sessions, json!([["s7", null, null, 0, 0], ["s1", "dev", "ada@example.com", 2, 1]]));
    assert_eq!(server.list("people", &["name"]), json!([["ada@example.com"]]));
    assert_eq!(server.list("decisions?user=ada@example.com", &["id"]), json!([[2], [1]]));
    let id = &server.list("sessions?user=dev", &["id"])[0][0];
    assert_eq!(server.list(&format!("sessions/{id}"), &["time"]).as_array().unwrap().len(), 3);
}

fn retention_removes_sessions_and_people(database: &Database) {
    let server = Server::start(database, &["--retain", "200ms"]);
    work(&Host::enroll(&server, "laptop"), "dev", &["a"]);
    eventually(|| server.list("sessions", &["id"]) == json!([]) && server.list("people", &["id"]) == json!([]));
}
