//! The request log.

use std::fs::{self, File};

use serde_json::{Value, json};

use crate::support::{Database, Host, Server};

#[test]
fn each_request_is_one_line_of_json_with_none_of_the_callers_text() {
    let (database, log, mut command) = (Database::sqlite(), tempfile::NamedTempFile::new().unwrap(), Server::command());
    command.env_remove("HOOKGATE_LOG_LEVEL").stderr(File::create(&log).unwrap());
    let server = Server::start_as(command, &database, &[]);
    let (secret, admin) = (&server.admin_token, server.admin());
    let listed =
        admin.with("X-Request-Id", secret).with("User-Agent", secret).get(&format!("/api/v1/hosts?name={secret}"));
    for path in [format!("/{secret}"), format!("/api/v1/hosts/{secret}"), format!("/api/v1/hosts?{secret}=1")] {
        admin.get(&path);
    }
    admin.post(&format!("/hook/{secret}"), secret);
    admin.post_json("/api/v1/tokens", &json!({ "role": secret }));
    server.signed_in(secret).get("/").ok();
    Host::enroll(&server, "laptop");
    database.execute("ALTER TABLE hosts RENAME TO elsewhere");
    let failed = admin.get("/api/v1/hosts");

    let text = fs::read_to_string(&log).unwrap();
    assert!(!text.contains("hookgate_"), "{text}");
    let lines: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(lines.iter().filter(|line| line["message"] == "answered").count(), 11);
    let of = |id: &str| lines.iter().find(|line| line["span"]["id"] == id).unwrap();
    let (id, cause) = (listed.header("x-request-id"), &of(failed.header("x-request-id"))["cause"]);
    let expected = json!({
        "name": "request", "id": id, "method": "GET", "route": "/api/v1/hosts", "address": "127.0.0.1", "credential": "token 1", "role": "admin",
    });
    assert_eq!(
        (&of(id)["span"], &of(id)["status"], of(id)["milliseconds"].is_number()),
        (&expected, &json!(200), true)
    );
    assert!(cause.as_str().unwrap().contains("no such table"));
}
