//! A record that is uploaded a second time in another form: it is shown, marked, and never counted.

use hookgate_ledger::{Checkpoint, Content, Entry, Record, seal};
use hookgate_model::Verdict;
use serde_json::{Value, json};

use crate::storage::upgraded;
use crate::support::{Chain, Database, Host, Server, columns, decision, tool_result};

on_both!(
    a_rewritten_record_is_shown_beside_the_first_and_counts_for_nothing,
    each_new_rewrite_is_raised_after_an_acknowledgement,
    a_record_put_in_between_does_not_count_the_last_one_twice,
    rewrites_in_a_released_database_are_marked_and_taken_out_of_the_counts,
);

/// The chain built anew from the same ids and times, after `change`.
pub fn rebuilt(lines: &[String], change: impl FnOnce(&mut Vec<Record>)) -> Vec<String> {
    let mut records: Vec<_> = lines.iter().map(|line| Record::parse(line.as_bytes()).unwrap()).collect();
    let mut head = Checkpoint::start(records[0].chain);
    let before = records.clone();
    change(&mut records);
    let unchanged = before.iter().zip(&records).take_while(|(old, new)| old == new).count();
    head = before[..unchanged].last().map_or(head, Record::checkpoint);
    let resealed = records[unchanged..].iter().map(|record| {
        let line;
        (line, head) = seal(&head, record.id, record.time, &record.entry).unwrap();
        line
    });
    lines[..unchanged].iter().cloned().chain(resealed).collect()
}

pub fn allow(record: &mut Record) {
    (record.entry.verdict, record.entry.enforced) = (Some(Verdict::Allow), false);
}

fn counted(server: &Server) -> [i64; 2] {
    let overview = server.admin().get("/api/v1/overview?days=366").json();
    let periods = overview["verdicts"].as_array().unwrap();
    ["allow", "deny"].map(|verdict| periods.iter().map(|period| period[verdict].as_i64().unwrap()).sum())
}

fn differences(comparison: &Value) -> Value {
    let fields = comparison["fields"].as_array().unwrap().iter().filter(|field| field["differs"] == true);
    fields
        .filter(|field| !field["name"].as_str().unwrap().contains("hash"))
        .map(|field| field["name"].clone())
        .collect()
}

fn five_calls(chain: &mut Chain) -> Vec<String> {
    let verdicts = [Verdict::Allow, Verdict::Deny, Verdict::Allow, Verdict::Deny, Verdict::Allow];
    (1..).zip(verdicts).map(|(call, verdict)| chain.record(&decision(&format!("toolu_{call}"), verdict))).collect()
}

fn a_rewritten_record_is_shown_beside_the_first_and_counts_for_nothing(database: &Database) {
    let server = Server::start(database, &[]);
    let (host, mut chain) = (Host::enroll(&server, "laptop"), Chain::new());
    let mut lines = five_calls(&mut chain);
    let payload = json!({ "cwd": "/srv", "tool_name": "Bash", "tool_input": { "command": "ls" } });
    let content = Some(Content { payload: payload.into(), ..Content::default() });
    lines.push(chain.record(&Entry { content, ..decision("toolu_6", Verdict::Allow) }));
    host.upload(&lines);
    let replayed = || {
        let replay = server.admin().post("/api/v1/replay", "default = 'deny'").json();
        (replay["evaluated"].clone(), replay["reasons"].clone())
    };
    let before = replayed();
    host.upload(&rebuilt(&lines, |records| {
        allow(&mut records[1]);
        records[3].entry.tool_use_id = Some("<unrecorded>".into());
    }));

    assert_eq!((counted(&server), replayed()), ([4, 2], before));
    assert_eq!(server.admin().get("/api/v1/map").json()["decisions"], 6);
    assert_eq!(server.admin().get("/api/v1/overview").json()["objecting_rules"][0]["count"], 2);
    host.send_logs(&[tool_result("<unrecorded>"), tool_result("toolu_2")]);
    std::thread::sleep(std::time::Duration::from_millis(2));
    host.report(&host.clean_report());
    assert_eq!(server.list("ungoverned", &["state"]), json!([["despite-deny"], ["no-decision"]]));

    assert_eq!(server.list("findings?kind=rewrite", &["record_id"]), json!([[2]]));
    let comparison = server.admin().get("/api/v1/decisions/2/versions").json();
    assert_eq!(columns(&comparison["versions"], &["id", "is_first"]), json!([[2, true], [7, false]]));
    assert_eq!((differences(&comparison), &comparison["next_changed"]), (json!(["verdict", "enforced"]), &json!(4)));
    assert_eq!(server.admin().get("/api/v1/decisions/7/versions").json(), comparison);

    assert_eq!(server.list("decisions?limit=6", &["rewrites"]), json!([[6], [5], [4], [3], [2], [null]]));
    let story = server.admin().get("/api/v1/decisions/2").json();
    assert_eq!(columns(&story["steps"], &["id", "rewrites"]), json!([[2, null], [7, 2]]));
    let exported = |format| server.admin().get(&format!("/api/v1/export?cursor=6&limit=1&format={format}")).text;
    assert_eq!(exported("jsonl").parse::<Value>().unwrap()["rewrites"], 2);
    assert_eq!(exported("ocsf").parse::<Value>().unwrap()["unmapped"]["rewrites"], 2);
    assert!(exported("cef").ends_with(" flexNumber1=2 flexNumber1Label=rewrites\n"));
    assert_eq!(server.export()[..6], lines);

    let page = |path| server.signed_in(&server.admin_token).get(path).ok().text;
    assert!(page("/findings").contains(r#"href="/decisions/2/versions""#));
    let versions = page("/decisions/2/versions");
    assert!(versions.contains("<del><code>deny</code></del>") && versions.contains("<ins><code>allow</code></ins>"));
    assert!(!page("/decisions/4/versions").contains("<unrecorded>"));
    assert_eq!(page("/decisions").matches(">later version<").count(), 5);
    assert_eq!(page("/decisions/2").matches("This is a later version").count(), 1);
}

fn each_new_rewrite_is_raised_after_an_acknowledgement(database: &Database) {
    let server = Server::start(database, &[]);
    let (host, mut chain) = (Host::enroll(&server, "laptop"), Chain::new());
    let first = five_calls(&mut chain);
    let second = rebuilt(&first, |records| allow(&mut records[1]));
    let third = rebuilt(&first, |records| records[1].entry.rules.clear());
    let newly_open_after = |lines: &[String]| {
        host.upload(lines);
        let mut report = host.clean_report();
        report.heads[0].head = Record::parse(lines.last().unwrap().as_bytes()).unwrap().checkpoint();
        host.report(&report);
        let all = json!({ "through": i64::MAX });
        server.admin().post_json("/api/v1/findings/acknowledge", &all).json()["acknowledged"].as_i64().unwrap()
    };
    let (same, cut) = (&third[..], &first[..3]);
    let rounds = [&first[..], &second, &third, same, &first, &second, &first, cut, cut, &first, cut];
    assert_eq!(rounds.map(newly_open_after), [0, 1, 1, 0, 1, 1, 1, 1, 0, 0, 1]);
    assert_eq!(counted(&server), [3, 2]);
}

fn a_record_put_in_between_does_not_count_the_last_one_twice(database: &Database) {
    let server = Server::start(database, &[]);
    let (host, lines) = (Host::enroll(&server, "laptop"), five_calls(&mut Chain::new()));
    // Both versions of the first four in one upload, as a ledger with repeated lines gives them.
    host.upload(&[&lines[..], &rebuilt(&lines[..4], |records| allow(&mut records[1]))].concat());
    host.upload(&rebuilt(&lines, |records| records.insert(0, Record { id: Default::default(), ..records[1].clone() })));
    assert_eq!(counted(&server), [3, 2]);
}

fn rewrites_in_a_released_database_are_marked_and_taken_out_of_the_counts(database: &Database) {
    let server = upgraded(
        database,
        "INSERT INTO records SELECT 3, host_id, chain_id, seq, time, received + 1, account, session, 'toolu_9', event, tool,
             verdict, enforced, rules, decisive, has_content, bytes, line FROM records WHERE id = 2;
         UPDATE tallies SET count = 2 WHERE name IN ('deny', 'git.force-main');
         UPDATE calls SET state = 'despite-deny';
         INSERT INTO findings VALUES (1, 1, 'rewrite', '1 2', 'record 2 differs', 5, 'acknowledged');
         INSERT INTO admin_acts VALUES (5, 7, 'ann (token 1)', 'finding.acknowledge', 'finding 1, rewrite on host 1', '', '')",
    );
    assert_eq!(server.list("decisions", &["id", "rewrites"]), json!([[3, 2], [2, null], [1, null]]));
    assert_eq!(database.number("SELECT COUNT(*) FROM tallies WHERE count = 1"), 3);
    assert_eq!(server.list("ungoverned", &["state"]), json!([["no-decision"]]));
    assert_eq!(
        server.list("findings?state=acknowledged", &["record_id", "acknowledged_by", "acknowledged"]),
        json!([[2, "ann (token 1)", "1970-01-01T00:00:00.007Z"]])
    );
}
