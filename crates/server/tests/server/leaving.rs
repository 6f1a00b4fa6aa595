//! `uninstall --scope managed` on a machine in a fleet.

use hookgate_settings::Os;
use serde_json::json;

use crate::machine::{Machine, stderr, succeeded};
use crate::support::{Database, Server};

const UNINSTALL: [&str; 5] = ["uninstall", "--scope", "managed", "--root", "."];

on_both!(a_host_that_leaves_uploads_its_last_records_and_tells_the_server);

fn with_a_record_to_upload(server: &Server) -> Machine {
    let machine = Machine::enrolled(server, "default");
    server.publish(&machine.sign(1, "default = 'deny'\n", &[]), "default").ok();
    assert!(machine.sync().0);
    machine.hook("ls");
    machine
}

fn a_host_that_leaves_uploads_its_last_records_and_tells_the_server(database: &Database) {
    let server = Server::start(database, &[]);
    let machine = with_a_record_to_upload(&server);
    let membership = machine.read(&Os::current().managed_policy().replace("policy.toml", "fleet/host.json"));
    let token = membership.parse::<serde_json::Value>().unwrap()["telemetry_token"].take();

    assert!(machine.succeed(&UNINSTALL).contains("Records uploaded: 1. The server has been told."));
    assert_eq!(server.list("decisions", &["outcome"]), json!([["deny"]]));
    assert_eq!(server.list("findings", &["host", "kind"]), json!([["laptop", "left"]]));
    assert_eq!(server.list("admin-ledger?limit=1", &["act"]), json!([["host.leave"]]));
    let health = server.admin().get("/api/v1/hosts/1").json()["health"].take();
    assert_eq!((&health["state"], &health["reasons"][0]["code"]), (&json!("retired"), &json!("left")));
    assert_eq!(server.bearing(token.as_str().unwrap()).post_json("/v1/logs", &json!({})).status, 401);

    machine.write("token", &server.issue(&json!({ "role": "enroll", "name": "again" })));
    succeeded(machine.enroll(&server.url, &[]));
    assert!(machine.sync().0);
    assert_eq!(server.list("findings", &["kind"]), json!([]));
    assert_ne!(server.admin().get("/api/v1/hosts/1").json()["health"]["state"], "retired");
}

#[test]
fn a_host_leaves_offline_too_and_says_what_the_server_lacks() {
    let database = Database::sqlite();
    let machine = with_a_record_to_upload(&Server::start(&database, &[]));
    let output = machine.run(&UNINSTALL);
    let said = stderr(&output);
    assert!(said.contains("the last records are not uploaded") && said.contains("the server was not told"), "{said}");
    assert!(succeeded(output).contains("Revoke this host in the console."));
    assert!(!machine.path(Os::current().drop_in()).exists());
}
