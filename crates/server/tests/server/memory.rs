//! A body that is small on the wire stays small in memory.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use hookgate_fleet::wire;
use hookgate_model::Verdict;
use serde_json::json;

use crate::support::{Caller, Chain, Database, Host, Server, decision, event, logs};

const MAX_MEGABYTES: u64 = 200;

fn post_zipped(caller: &Caller, path: &str, body: &[u8]) -> (u16, String) {
    let mut zipped = GzEncoder::new(Vec::new(), Compression::fast());
    zipped.write_all(body).unwrap();
    let caller = caller.with("Content-Encoding", "gzip").with("Content-Type", "application/json");
    let reply = caller.post(path, zipped.finish().unwrap());
    (reply.status, reply.text)
}

fn list(item: &str, bytes: usize) -> String {
    format!("[{}{item}]", format!("{item},").repeat(bytes / (item.len() + 1)))
}

#[test]
#[cfg(target_os = "linux")]
fn json_of_very_many_values_is_refused_unparsed() {
    let database = Database::sqlite();
    let server = Server::start(&database, &["--keep-content", "1d"]);
    let (host, client) = (Host::enroll(&server, "laptop"), server.bearing(&server.hook_host("cloud")[0]));
    let call = |input: &str| {
        format!(
            r#"{{"hook_event_name": "PreToolUse", "cwd": "/app", "∀": 0, "tool_name": "mcp__a__b", "tool_input": {{"content": {input}}}}}"#
        )
    };
    let in_utf16: Vec<u8> =
        format!("\u{feff}{}", call(&list("0", 1 << 20))).encode_utf16().flat_map(u16::to_le_bytes).collect();
    for body in [call(&list("0", 4 << 20)).into_bytes(), in_utf16] {
        let (status, text) = post_zipped(&client, "/hook/PreToolUse", &body);
        assert!(status == 200 && text.contains("\"deny\"") && text.contains("over 200,000 values"), "{text}");
    }
    let in_a_text = call(&json!(list("\"a\"", 1 << 20)).to_string());
    assert!(!post_zipped(&client, "/hook/PreToolUse", in_a_text.as_bytes()).1.contains("200,000"));

    let report = format!(r#"{{"drift": {}}}"#, list("\"\"", 3 << 20));
    assert_eq!(post_zipped(&host.sync, wire::REPORT, report.as_bytes()).0, 413);
    assert_eq!(post_zipped(&host.telemetry, "/v1/logs", list("{}", 7 << 20).as_bytes()).0, 413);
    let captured = logs(&[event("tool_result", &json!({ "tool_input": list("0", 7 << 20) }))]);
    assert_eq!(post_zipped(&host.telemetry, "/v1/logs", captured.to_string().as_bytes()).0, 200);
    assert_eq!(post_zipped(&server.admin(), "/api/v1/lint", list("0", 1_000_000).as_bytes()).0, 413);

    assert_eq!(post_zipped(&server.admin(), "/api/v1/replay", format!("a = {}", list("0", 3 << 20)).as_bytes()).0, 413);

    let (mut chain, mut large) = (Chain::new(), decision("large", Verdict::Deny));
    let content = format!(r#"{{"payload": {}}}"#, call(&list("0", 7 << 20)));
    large.content = Some(serde_json::from_str(&content).unwrap());
    assert_eq!(host.upload(&[chain.record(&large)]).stored, 1);
    let id = &server.list("decisions?verdict=deny", &["id"])[0][0];
    server.signed_in(&server.admin_token).get(&format!("/decisions/{id}")).ok();
    let peak = server.peak_megabytes().unwrap();
    assert!(peak < MAX_MEGABYTES, "{peak} MB");
}

#[test]
fn the_hook_takes_apart_no_more_than_a_command_line_can_hold() {
    let database = Database::sqlite();
    let server = Server::start(&database, &[]);
    let client = server.bearing(&server.hook_host("cloud")[0]);
    let is_refused = |tool: &str, input| {
        let event = json!({ "hook_event_name": "PreToolUse", "cwd": "/app", "tool_name": tool, "tool_input": input });
        post_zipped(&client, "/hook/PreToolUse", event.to_string().as_bytes()).1.contains("limit of 128 KiB")
    };
    let (command, path) = ("a;".repeat(70_000), "/a".repeat(70_000));
    assert!(is_refused("Bash", json!({ "command": command })) && is_refused("Read", json!({ "file_path": path })));
    assert!(is_refused("mcp__a__run", json!({ "steps": [{ "command": command }] })));
    assert!(!is_refused("Write", json!({ "file_path": "/app/a.txt", "content": command })));
    assert!(!is_refused("mcp__files__write", json!({ "path": "a.txt", "content": command })));
}
