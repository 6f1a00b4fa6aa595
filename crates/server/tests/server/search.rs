//! Finding decisions.

use hookgate_ledger::{Content, Entry};
use hookgate_model::Verdict;
use serde_json::{Value, json};

use crate::support::{Chain, Database, Host, Server, columns, decision, tool_result};

on_both!(each_filter_narrows_the_decisions, paging_reaches_every_match_once, a_story_joins_the_events_of_one_call);

pub fn with_command(command: &str, entry: Entry) -> Entry {
    let payload = json!({ "tool_name": "Bash", "tool_input": { "command": command } }).into();
    Entry { content: Some(Content { payload, ..Content::default() }), ..entry }
}

fn each_filter_narrows_the_decisions(database: &Database) {
    let server = Server::start(database, &[]);
    let (laptop, desktop, mut chain) =
        (Host::enroll(&server, "laptop"), Host::enroll(&server, "desktop"), Chain::new());
    laptop.upload(&[
        chain.record_at(
            "2025-06-01T00:00:00Z".parse().unwrap(),
            &with_command("echo \"100%\"", decision("a", Verdict::Allow)),
        ),
        chain.record(&with_command("git PUSH -f\tx", decision("b", Verdict::Deny))),
        chain.record(&Entry { event: "Stop".into(), verdict: None, tool: None, ..decision("", Verdict::Allow) }),
    ]);
    let read = Entry { tool: Some("Read".into()), session_id: Some("s2".into()), ..decision("c", Verdict::Ask) };
    desktop.upload_as("ops", &[Chain::new().record(&read)]);
    for (query, ids) in [
        ("", &[4, 2, 1][..]),
        ("text=&host=&verdict=", &[4, 2, 1]),
        ("everything=true", &[4, 3, 2, 1]),
        ("event=Stop", &[3]),
        ("host=1", &[2, 1]),
        ("user=ops", &[4]),
        ("user=nobody", &[]),
        ("verdict=deny", &[2]),
        ("tool=Read", &[4]),
        ("session=s2", &[4]),
        ("rule=git.force-push", &[4, 2]),
        ("rule=git", &[]),
        ("text=git+push", &[2]),
        ("text=-f%09x", &[2]),
        ("text=%25", &[1]),
        ("text=echo+%22100", &[1]),
        ("text=%27+OR+1=1", &[]),
        ("since=2h", &[4, 2]),
        ("since=2019-12-31", &[4, 2, 1]),
        ("received_before=2021-01-01", &[]),
        ("received_before=2999-01-01", &[4, 2, 1]),
    ] {
        assert_eq!(
            server.list(&format!("decisions?{query}"), &["id"]),
            ids.iter().map(|id| json!([id])).collect::<Value>(),
            "{query}"
        );
    }
    let refusal = server.admin().get("/api/v1/decisions?since=soon").refusal();
    assert!(refusal.0 == 400 && refusal.1.starts_with("\"soon\" is not a time such as 2h, 7d, yesterday"));
    for misspelt in
        ["decisions?verdict=denied", "decisions?verdit=deny", "findings?kind=rewritten", "findings?state=closed"]
    {
        let (status, message) = server.admin().get(&format!("/api/v1/{misspelt}")).refusal();
        assert!(status == 400 && message.contains("expected one of"), "{misspelt}: {message}");
    }
}

fn paging_reaches_every_match_once(database: &Database) {
    let server = Server::start(database, &[]);
    Host::enroll(&server, "laptop").upload(&Chain::new().records(7));
    // Far enough apart that a search needs several strides between them.
    database.execute(
        "INSERT INTO records OVERRIDING SYSTEM VALUE SELECT id * 4999 + 10, host_id, chain_id, seq, time, received, account,
             session, tool_use_id, event, tool, verdict, enforced, rules, decisive, has_content, bytes, line, rewrites, agent
             FROM records"
            .replace(if matches!(database, Database::Sqlite(_)) { "OVERRIDING SYSTEM VALUE" } else { "\0" }, "")
            .as_str(),
    );
    let expected: Vec<i64> = (1..=7).chain((1..=7).map(|id| id * 4999 + 10)).rev().collect();
    for filter in ["tool=Bash", "host=1"] {
        let (mut ids, mut before) = (Vec::new(), json!(i64::MAX));
        while !before.is_null() {
            let page = server.admin().get(&format!("/api/v1/decisions?{filter}&limit=3&before={before}")).json();
            ids.extend(page["items"].as_array().unwrap().iter().map(|item| item["id"].as_i64().unwrap()));
            before = page["next"].clone();
        }
        assert_eq!(ids, expected);
    }
}

fn a_story_joins_the_events_of_one_call(database: &Database) {
    let server = Server::start(database, &[]);
    let (host, mut chain) = (Host::enroll(&server, "laptop"), Chain::new());
    let after = Entry { event: "PostToolUse".into(), ..decision("a", Verdict::Allow) };
    host.upload(&[decision("a", Verdict::Ask), decision("b", Verdict::Allow), after].map(|entry| chain.record(&entry)));
    host.send_logs(&[tool_result("a")]);
    host.report(&host.clean_report());
    let story = server.admin().get("/api/v1/decisions/3").json();
    assert_eq!(
        (columns(&story["steps"], &["id"]), &story["telemetry"]["state"]),
        (json!([[1], [3]]), &json!("governed"))
    );
    assert_eq!(server.admin().get("/api/v1/decisions/9").refusal(), (404, "there is no such record".into()));
}
