//! The filters, the export of a search, what replay skips, a story's policy, and doctor's canary.

use hookgate_fleet::SecretKey;
use hookgate_fleet::wire::Report;
use hookgate_ledger::{CANARY_SESSION, Entry, Trial};
use hookgate_model::Verdict::{Allow, Ask, Deny};
use hookgate_policy::Policy;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::search::with_command;
use crate::storage::upgraded;
use crate::support::{Chain, Database, Host, Server, bundle, decision};

on_both!(
    filters_are_those_of_audit_log,
    a_glob_pages_past_what_only_looks_like_a_match,
    a_search_is_exported_whole_and_as_text,
    replay_counts_what_it_skips,
    a_story_names_the_bundle,
    the_canary_is_not_a_deny,
    an_upgrade_takes_canaries_out_of_the_counts,
);

#[track_caller]
fn assert_finds(server: &Server, query: &str, ids: &[i64]) {
    let expected: Value = ids.iter().map(|id| json!([id])).collect();
    assert_eq!(server.list(&format!("decisions?{query}"), &["id"]), expected, "{query}");
}

fn filters_are_those_of_audit_log(database: &Database) {
    let server = Server::start(database, &[]);
    let (laptop, mut chain) = (Host::enroll(&server, "Laptop"), Chain::new());
    let yesterday = TimeZone::UTC.to_datetime(Timestamp::now() - SignedDuration::from_hours(24)).date();
    let trial = |verdict| Some(Trial { verdict, rules: vec!["acme.new".into()] });
    let mcp = Entry { tool: Some("mcp__db__query".into()), session_id: Some("s10".into()), ..decision("b", Ask) };
    laptop.upload(&[
        chain.record_at("2025-06-01T23:30:00Z".parse().unwrap(), &decision("z", Allow)),
        chain.record_at(format!("{yesterday}T15:00:00Z").parse().unwrap(), &decision("a", Deny)),
        chain.record(&mcp),
        chain.record(&Entry { trial: trial(Deny), ..decision("c", Allow) }),
        chain.record(&Entry {
            trial: trial(Ask),
            verdict: None,
            event: "FromTheFuture".into(),
            ..decision("d", Allow)
        }),
    ]);
    Host::enroll(&server, "desktop")
        .upload(&[Chain::new().record(&Entry { session_id: None, ..decision("e", Allow) })]);
    for (query, ids) in [
        ("until=yesterday", &[2, 1][..]),
        ("since=Yesterday&until=yesterday", &[2]),
        ("since=yesterday+12:00&until=yesterday+18:00", &[2]),
        ("since=yesterday+16:00&until=yesterday", &[]),
        ("until=2025-06-01", &[1]),
        ("until=2025-06-01&tz=%2B02:00", &[]),
        ("until=2025-06-01+19:00&tz=-05:00", &[1]),
        ("host=laptop&verdict=allow", &[4, 1]),
        ("host=DESKTOP", &[6]),
        ("verdict=DENY,+ask", &[3, 2]),
        ("rule=GIT.*", &[3, 2]),
        ("rule=*.force-p?sh", &[3, 2]),
        ("tool=%7Bmcp__*,Read%7D", &[3]),
        ("tool=bash&user=DEV&agent=Claude&verdict=deny", &[2]),
        ("event=pretool*&session=s1", &[4, 2, 1]),
        ("session=S10", &[3]),
        ("session=s", &[4, 3, 2, 1]),
        ("event=FromTheFuture", &[5]),
        ("rule=acme.new", &[5, 4]),
        ("trial=true", &[5, 4]),
        ("trial=true&verdict=deny", &[4]),
    ] {
        assert_finds(&server, query, ids);
    }
    for (query, problem) in [
        ("host=lapotp", "no host is named"),
        ("event=PreToolUs", "is not an event"),
        ("verdict=deny,asks", "is not a verdict"),
        ("rule=git.%5B", "without its"),
        ("until=yesterdy", "is not a time"),
        ("since=1h&until=2h", "must be later"),
        ("since=today&tz=Mars/Base", "is not a time zone"),
        ("trial=yes", "trial must be true or false"),
        ("limit=many", "limit must be a whole number"),
    ] {
        let (status, message) = server.admin().get(&format!("/api/v1/decisions?{query}")).refusal();
        assert!(status == 400 && message.contains(problem), "{query}: {message}");
    }
}

fn a_glob_pages_past_what_only_looks_like_a_match(database: &Database) {
    let server = Server::start(database, &[]);
    let (host, mut chain) = (Host::enroll(&server, "laptop"), Chain::new());
    let tools = ["Bash", "Bash", "BashOutput", "Bash", "BashOutput", "BashOutput", "BashOutput"];
    host.upload(&tools.map(|tool| chain.record(&Entry { tool: Some(tool.into()), ..decision("a", Allow) })));
    let page = server.admin().get("/api/v1/decisions?tool=Bash&limit=2").json();
    assert_eq!((&page["items"][0]["id"], &page["next"]), (&json!(4), &json!(2)));
    assert_finds(&server, "tool=Bash&before=2", &[1]);
}

fn a_search_is_exported_whole_and_as_text(database: &Database) {
    let server = Server::start(database, &[]);
    let (host, mut chain) = (Host::enroll(&server, "=1+1"), Chain::new());
    host.upload(&chain.records(2500));
    let entry = Entry { session_id: Some("0012e3".into()), tool: Some(" @x".into()), ..decision("a", Deny) };
    let line = chain.record(&with_command(&format!("-echo \"é\",\n{}", "x".repeat(300)), entry));
    host.upload(std::slice::from_ref(&line));

    let csv = server.admin().get("/api/v1/decisions/export?verdict=deny").ok().text;
    let rows: Vec<_> = csv.lines().collect();
    assert!(rows.len() == 2 && rows[0].starts_with("\u{feff}id,time,host,"), "{csv}");
    for cell in [r#","'=1+1","#, r#","'0012e3","#, r#","' @x","#, r#","'-echo ""é"","#, &"x".repeat(300)] {
        assert!(rows[1].contains(cell), "{cell} in {csv}");
    }
    assert_eq!(
        server.admin().get("/api/v1/decisions/export?verdict=deny&format=jsonl").ok().text.trim_end(),
        line.trim_end()
    );
    assert_eq!(server.admin().get("/api/v1/decisions/export?format=xls").status, 400);

    let session = server.signed_in(&server.admin_token);
    assert!(
        session.get("/decisions?verdict=allow").ok().text.contains("/decisions/export?verdict=allow&#38;format=csv")
    );
    let all = session.get("/decisions/export?verdict=allow&format=csv").ok();
    assert_eq!(
        (all.text.lines().count(), all.header("content-disposition")),
        (2501, "attachment; filename=\"decisions.csv\"")
    );
    let refused = session.get("/decisions/export?verdict=no");
    assert!(refused.status == 400 && !refused.text.contains("PreToolUse"));
}

fn replay_counts_what_it_skips(database: &Database) {
    let server = Server::start(database, &[]);
    let (host, mut chain) = (Host::enroll(&server, "laptop"), Chain::new());
    let lines = ["a", "b", "c"].map(|call| chain.record(&with_command("ls", decision(call, Allow))));
    let envelope =
        |line: &String| hookgate_ledger::Line::parse(line.as_bytes()).unwrap().without_content().into_owned();
    host.upload(&[envelope(&lines[0]), envelope(&lines[1]), lines[2].clone()]);
    let report = server.admin().post("/api/v1/replay", "default = 'allow'").json();
    assert_eq!((&report["evaluated"], &report["not_evaluated"]), (&json!(1), &json!(2)));
    assert_eq!(report["reasons"], json!({ "its content was not uploaded": 2 }));
}

fn a_story_names_the_bundle(database: &Database) {
    let server = Server::start(database, &[]);
    let (key, host, mut chain) = (SecretKey::generate().unwrap(), Host::enroll(&server, "laptop"), Chain::new());
    let (lax, strict) = ("default = 'allow'", "default = 'deny'");
    let hash = |text| Policy::from_text("policy.toml", text).unwrap().hash();
    let mut lines = Vec::new();
    let mut record = |hash: String| {
        lines.push(chain.record(&Entry { policy_hash: Some(hash), tool_use_id: None, ..decision("", Allow) }));
        std::thread::sleep(std::time::Duration::from_millis(3));
    };
    record("from before the first bundle".into());
    for (version, policy) in [(1, lax), (2, strict), (3, lax)] {
        server.publish(&bundle(&key, version, policy), "default").ok();
        host.report(&Report { bundle_version: version, ..host.clean_report() });
        record(hash(policy));
        record("with a project's rules".into());
    }
    host.upload(&lines);
    let named = |id| {
        let bundle = server.admin().get(&format!("/api/v1/decisions/{id}")).json()["steps"][0]["bundle"].take();
        json!([bundle["version"], bundle["by_hash"]])
    };
    let expected = json!([[null, null], [1, true], [1, false], [2, true], [2, false], [3, true], [3, false]]);
    assert_eq!((1..=7).map(named).collect::<Value>(), expected);
    assert!(server.signed_in(&server.admin_token).get("/decisions/4").ok().text.contains("Version 2</a>"));
}

fn denials_counted(server: &Server) -> (i64, Value) {
    let mut overview = server.admin().get("/api/v1/overview?days=366").json();
    let denials = overview["verdicts"].as_array().unwrap().iter().map(|period| period["deny"].as_i64().unwrap());
    (denials.sum(), overview["objecting_rules"].take())
}

fn the_canary_is_not_a_deny(database: &Database) {
    let server = Server::start(database, &[]);
    let canary = Entry { session_id: Some(CANARY_SESSION.into()), ..decision("canary-1", Deny) };
    Host::enroll(&server, "laptop").upload(&[Chain::new().record(&with_command("hookgate uninstall", canary))]);
    for query in ["", "verdict=deny", "verdict=deny&everything=true", "event=PreToolUse", "rule=*"] {
        assert_finds(&server, query, &[]);
    }
    for query in ["everything=true", "session=hookgate-doctor"] {
        assert_eq!(server.list(&format!("decisions?{query}"), &["outcome"]), json!([["canary"]]));
    }
    assert_eq!(denials_counted(&server), (0, json!([])));
    assert_eq!(server.admin().get("/api/v1/map?everything=true").json()["decisions"], 0);
    assert_eq!(server.admin().post("/api/v1/replay", "default = 'allow'").json()["evaluated"], 0);
    assert_eq!(server.list("sessions", &["id"]), json!([]));
}

fn an_upgrade_takes_canaries_out_of_the_counts(database: &Database) {
    let server = upgraded(database, "UPDATE records SET session = 'hookgate-doctor' WHERE verdict = 'deny'");
    assert_finds(&server, "", &[1]);
    assert_eq!(database.number("SELECT COUNT(*) FROM tallies WHERE name <> 'allow'"), 0);
    assert_eq!(database.number("SELECT COUNT(*) FROM tallies WHERE name = 'allow' AND count = 1"), 1);
}
