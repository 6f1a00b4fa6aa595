//! What the server makes of the lines that it is sent.

use hookgate_fleet::wire::{Receipt, Report};
use hookgate_ledger::{Content, Entry, Line};
use hookgate_model::Verdict;
use serde_json::{Value, json};

use crate::support::{Chain, Database, Host, Server, decision};

on_both!(
    an_upload_can_be_repeated_overlapped_and_raced,
    a_fork_is_found_and_both_branches_are_kept,
    a_host_writes_only_as_itself,
    later_drift_does_not_hide_drift_that_nobody_has_seen,
    odd_records_do_not_fail_their_upload,
    the_export_resumes_from_its_cursor_in_each_format,
);

fn an_upload_can_be_repeated_overlapped_and_raced(database: &Database) {
    let server = Server::start(database, &[]);
    let (host, mut chain) = (Host::enroll(&server, "laptop"), Chain::new());
    let lines = chain.records(30);
    let receipt = |stored, repeated| Receipt { stored, repeated, refused: 0 };
    assert_eq!(
        [&lines[..5], &lines[..5], &lines[2..9]].map(|part| host.upload(part)),
        [receipt(5, 0), receipt(0, 5), receipt(4, 3)]
    );
    let stored: u64 = std::thread::scope(|scope| {
        let racers: Vec<_> = (0..4).map(|_| scope.spawn(|| host.upload(&lines[9..]).stored)).collect();
        racers.into_iter().map(|racer| racer.join().unwrap()).sum()
    });
    host.upload(&lines[..3]);
    assert_eq!((stored, host.state().heads, server.export()), (21, vec![chain.as_dev()], lines));
    assert_eq!(server.list("findings", &["kind"]), json!([]));
    let verdicts = server.admin().get("/api/v1/overview").json()["verdicts"].clone();
    assert_eq!(verdicts.as_array().unwrap().iter().map(|day| day["allow"].as_i64().unwrap()).sum::<i64>(), 30);
}

fn a_fork_is_found_and_both_branches_are_kept(database: &Database) {
    let server = Server::start(database, &[]);
    let (host, mut chain) = (Host::enroll(&server, "laptop"), Chain::new());
    host.upload(&chain.records(2));
    let mut branch = chain;
    host.upload(&chain.records(1));
    let forked = branch.records(3);
    assert_eq!([host.upload(&forked[1..]).stored, host.upload(&forked[1..]).stored], [2, 0]);
    let detail = format!("dev's chain {}: record 4 does not follow from the head held here", chain.head.chain);
    assert_eq!(server.list("findings", &["id", "kind", "detail"]), json!([[1, "fork", detail]]));
    assert_eq!((server.export().len(), host.state().heads), (5, vec![branch.as_dev()]));

    server.admin().post("/api/v1/findings/1/acknowledge", "").ok();
    assert_eq!(
        [server.list("findings", &["id"]), server.list("findings?state=acknowledged", &["id"])],
        [json!([]), json!([[1]])]
    );
}

fn a_host_writes_only_as_itself(database: &Database) {
    let server = Server::start(database, &[]);
    let (victim, forger, mut chain) = (Host::enroll(&server, "laptop"), Host::enroll(&server, "forger"), Chain::new());
    victim.upload(&chain.records(1));
    let mut copy = chain;
    forger.upload_as("other", &copy.records(1));

    assert_eq!(victim.state().heads, [chain.as_dev()]);
    assert_eq!(server.list("decisions", &["host", "user"]), json!([["forger", "other"], ["laptop", "dev"]]));
    assert_eq!(server.list("findings", &["host", "kind"]), json!([["forger", "gap"], ["forger", "fork"]]));
    assert!(server.admin().get("/api/v1/export?format=cef&cursor=1").text.contains("=forger"));
}

fn later_drift_does_not_hide_drift_that_nobody_has_seen(database: &Database) {
    let server = Server::start(database, &[]);
    let host = Host::enroll(&server, "laptop");
    let open_after = |drift: &str| {
        host.report(&Report { drift: vec![drift.into()], ..host.clean_report() });
        server.list("findings", &["detail"])
    };
    open_after("grave");
    assert_eq!(open_after("slight"), json!([["slight"], ["grave"]]));
    server.admin().post("/api/v1/findings/1/acknowledge", "").ok();
    // It is quiet while it lasts, and opens again if it ends and comes back.
    assert_eq!([open_after("grave"), open_after("slight")], [json!([["slight"]]), json!([["slight"]])]);
    assert_eq!(open_after("grave"), json!([["grave"], ["slight"]]));
}

fn odd_records_do_not_fail_their_upload(database: &Database) {
    let server = Server::start(database, &[]);
    let (host, mut chain) = (Host::enroll(&server, "laptop"), Chain::new());
    let long: String = (0..400).map(|_| hookgate_ledger::RecordId::random().to_string()).collect();
    let odd = Entry {
        tool: Some("nul\0'; --".into()),
        rules: vec!["\0".into(), "\u{1}".into()],
        ..decision(&long, Verdict::Deny)
    };
    let content = Some(Content { payload: json!({ "tool_input": { "command": "ls" } }).into(), ..Content::default() });
    let edited = chain.record(&Entry { content, ..decision("a", Verdict::Allow) }).replace("\"ls\"", "\"id\"");
    let lines = [edited.clone(), chain.record(&odd) + "\r", "not a record".into(), chain.records(1).concat()];
    assert_eq!(host.upload(&lines), Receipt { stored: 3, repeated: 0, refused: 1 });
    assert_eq!(server.export()[0], Line::parse(edited.as_bytes()).unwrap().without_content());
    assert_eq!(server.list("findings", &["kind", "record_id"]), json!([["rewrite", null], ["rewrite", 1]]));

    let newer =
        host.sync.post("/host/v1/records?account=dev", chain.records(1).concat().replacen("\"v\":1", "\"v\":2", 1));
    assert_eq!(newer.refusal(), (400, "ledger format 2 needs a newer hookgate-server".into()));
}

fn the_export_resumes_from_its_cursor_in_each_format(database: &Database) {
    let server = Server::start(database, &[]);
    let lines = Chain::new().records(5);
    Host::enroll(&server, "laptop").upload(&lines);
    let page = |query: &str| {
        let reply = server.admin().get(&format!("/api/v1/export?limit=3&{query}")).ok();
        (reply.text.lines().map(str::to_owned).collect::<Vec<_>>(), reply.header("hookgate-cursor").to_owned())
    };
    assert_eq!(page(""), (lines[..3].to_vec(), "3".into()));
    assert_eq!(page("cursor=3"), (lines[3..].to_vec(), "5".into()));
    assert_eq!(page("cursor=5"), (vec![], "5".into()));
    let last = hookgate_ledger::Record::parse(lines[4].as_bytes()).unwrap();
    assert_eq!(page("cursor=4&format=cef").0, [hookgate_reports::to_cef(&last)]);
    assert_eq!(page("cursor=4&format=ocsf").0, [hookgate_reports::to_ocsf(&last)]);
    assert!(serde_json::from_str::<Value>(&page("format=ocsf").0[0]).unwrap()["class_uid"].is_number());
}
