//! The HTTP hook.

use hookgate_agents::Claude;
use hookgate_fleet::SecretKey;
use hookgate_ledger::{Checkpoint, Line};
use hookgate_model::{Agent, Answer, Delivery, Event};
use serde_json::{Value, json};

use crate::support::{Caller, Database, Server, bundle, logs, tool_result};

on_both!(
    it_decides_by_the_groups_policy_and_records_one_chain_across_replicas,
    a_call_that_cannot_be_recorded_is_denied,
    redacted_output_is_kept_sealed_or_else_withheld
);

fn bash(command: &str) -> Value {
    json!({
        "hook_event_name": "PreToolUse", "session_id": "s1", "tool_use_id": command, "cwd": "/home/dev/app",
        "transcript_path": "/home/dev/.claude/projects/-home-dev-app/s1.jsonl",
        "tool_name": "Bash", "tool_input": { "command": command },
    })
}

fn verdict(caller: &Caller, event: &Value) -> Value {
    caller.post_json("/hook/PreToolUse", event).json()["hookSpecificOutput"]["permissionDecision"].clone()
}

fn it_decides_by_the_groups_policy_and_records_one_chain_across_replicas(database: &Database) {
    let (server, replica) = (Server::start(database, &[]), Server::start(database, &[]));
    let [hook, telemetry] = server.hook_host("cloud");
    let client = server.bearing(&hook);
    assert_eq!(
        [verdict(&client, &bash("ls")), verdict(&client, &bash("rm -rf /home/dev"))],
        [json!(null), json!("deny")]
    );
    server.publish(&bundle(&SecretKey::generate().unwrap(), 1, "default = \"ask\""), "default").ok();
    std::thread::scope(|scope| {
        for caller in [&server, &replica].repeat(4).into_iter().map(|server| server.bearing(&hook)) {
            scope.spawn(move || assert_eq!(verdict(&caller, &bash("pwd")), "ask"));
        }
    });

    let mut head: Option<Checkpoint> = None;
    for line in server.export() {
        let line = Line::parse(line.as_bytes()).unwrap();
        assert_eq!(line.check().and(head.map_or(Ok(()), |head| line.follows(&head))), Ok(()));
        let record = line.record().unwrap();
        assert_eq!((record.entry.host.as_str(), &record.entry.content), ("cloud", &None));
        head = Some(record.checkpoint());
    }
    assert_eq!((head.unwrap().seq, server.list("findings", &["kind"])), (10, json!([])));
    server.bearing(&telemetry).post_json("/v1/logs", &logs(&["ls", "unseen"].map(tool_result))).ok();
    assert_eq!(server.list("ungoverned", &["tool_use_id"]), json!([["unseen"]]));
}

fn redacted_output_is_kept_sealed_or_else_withheld(database: &Database) {
    // The example key in age's own manual.
    const RECIPIENT: &str = "age1ql3z7hjy54pw3hyww5ayyfg7zqgvc7w3j2elw8zmrj2kg5sfn9aqmcac8p";
    let (server, key) = (Server::start(database, &[]), SecretKey::generate().unwrap());
    let (client, mut event) = (server.bearing(&server.hook_host("cloud")[0]), bash("env"));
    let stdout = format!("401 for ghp_{}", "Zx81Qw3rTy7U".repeat(3));
    (event["hook_event_name"], event["tool_response"]) =
        ("PostToolUse".into(), json!({ "stdout": stdout, "stderr": "" }));
    let shown = |version, more: &str| {
        server
            .publish(
                &bundle(&key, version, &format!("default = \"allow\"\n[output]\nredact = true\n{more}")),
                "default",
            )
            .ok();
        client.post_json("/hook/PostToolUse", &event).json()["hookSpecificOutput"]["updatedToolOutput"]["stdout"].take()
    };
    assert_eq!(shown(1, ""), hookgate_gate::WITHHELD);
    assert_eq!(shown(2, &format!("recipient = \"{RECIPIENT}\"")), "401 for <REDACTED:token>");
    let record: Value = serde_json::from_str(&server.export()[1]).unwrap();
    let original = server.admin().get(record["output"]["original"].as_str().unwrap()).ok().text;
    assert!(original.starts_with("age-encryption.org/v1") && !original.contains("ghp_"));
}

fn a_call_that_cannot_be_recorded_is_denied(database: &Database) {
    let server = Server::start(database, &[]);
    let client = server.bearing(&server.hook_host("cloud")[0]);
    database.execute("ALTER TABLE records RENAME TO elsewhere");
    assert_eq!(verdict(&client, &bash("ls")), "deny");
}

#[test]
fn without_a_token_each_event_gets_its_fault_reply_with_status_200() {
    let database = Database::sqlite();
    let server = Server::start(&database, &[]);
    let message = "hookgate fault, not a policy decision: the token is missing, unknown, expired or revoked; try again, or tell whoever runs hookgate-server";
    for event in Event::KNOWN {
        let reply = server.stranger().post(&format!("/hook/{}", event.name()), "{}");
        let tool_output = hookgate_gate::withheld(
            &Claude.decode(&Default::default(), Delivery { registered: Some(event.name()), client: None }),
            None,
        );
        let expected = Claude.encode(event, Answer { tool_output, ..Answer::for_fault(event, message) });
        assert_eq!((reply.status, reply.text), (200, expected.stdout));
    }
    let unknown = server.stranger().post("/hook/Later", "{}").json();
    assert_eq!([&unknown["hookSpecificOutput"]["permissionDecision"], &unknown["decision"]], ["deny", "block"]);
    assert_eq!(server.stranger().post_json("/hook/Later", &json!({ "stop_hook_active": false })).json(), json!({}));
}

#[test]
fn every_fault_is_a_deny_with_status_200() {
    let database = Database::sqlite();
    let server = Server::start(&database, &["--rate-limit", "2"]);
    let [hook, telemetry] = server.hook_host("cloud");
    let (client, harmless) = (server.bearing(&hook), bash("ls").to_string());
    for (caller, path, body) in [
        (&server.bearing(&telemetry), "/hook/PreToolUse", harmless.as_str()),
        (&client, "/hook/PreToolUse", "{not json"),
        (&client, "/hook/PreToolUse", &" ".repeat(17 << 20)),
        (&client.with("Content-Encoding", "gzip"), "/hook/PreToolUse", &harmless),
        (&client, "/hook/PreToolUse", &harmless.replace("PreToolUse", "Stop")),
        (&client, "/hook/Stop", &harmless),
        (&client, "/hook/PreToolUs", &harmless),
        (&client, "/hook", &harmless),
        (&client, "/hook/", &harmless),
        (&client, "/hook/PreToolUse/%ff/more?x=%", &harmless),
    ] {
        let specific = caller.post(path, body).json()["hookSpecificOutput"].clone();
        assert_eq!([&specific["hookEventName"], &specific["permissionDecision"]], ["PreToolUse", "deny"], "{path}");
        assert!(specific["permissionDecisionReason"].as_str().unwrap().starts_with("hookgate fault"));
    }
    for method in ["GET", "DELETE", "OPTIONS"] {
        let reply = client.try_send(method, "/hook/PreToolUse", b"").unwrap().json();
        assert_eq!(reply["hookSpecificOutput"]["permissionDecision"], "deny", "{method}");
    }
    assert!((0..500).any(|_| verdict(&client, &bash("ls")) == "deny"), "the rate limit was never reached");
}

#[test]
fn the_project_is_where_the_session_began_and_not_where_the_agent_went() {
    let database = Database::sqlite();
    let server = Server::start(&database, &[]);
    let policy = "[[rule]]\nid = \"project\"\nverdict = \"allow\"\npath = \"{project}/**\"";
    server.publish(&bundle(&SecretKey::generate().unwrap(), 1, policy), "default").ok();
    let client = server.bearing(&server.hook_host("cloud")[0]);
    let read = |folder: &str, cwd: &str, file: &str| {
        let mut event = bash("");
        event["transcript_path"] = format!("/home/dev/.claude/projects/{folder}/s1.jsonl").into();
        (event["cwd"], event["tool_name"], event["tool_input"]) =
            (cwd.into(), "Read".into(), json!({ "file_path": file }));
        verdict(&client, &event)
    };
    let verdicts = [
        read("-home-dev-app", "/home/dev/app/src", "/home/dev/app/a"),
        read("-home-dev-zo----", "/home/dev/zoë 😀/src", "/home/dev/zoë 😀/a"),
        read("-home-dev-app", "/etc", "/etc/a"),
        read("-home-dev-app", "/home/dev/apple", "/home/dev/apple/a"),
        read("-home-dev-app", "/home/dev", "/home/dev/a"),
    ];
    assert_eq!(json!(verdicts), json!([null, null, "deny", "deny", "deny"]));
}
