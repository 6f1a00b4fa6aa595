//! Making groups, moving hosts between them, and following `default`.

use hookgate_fleet::{SecretKey, wire};
use serde_json::{Value, json};

use crate::acknowledging::submit;
use crate::machine::{Machine, stderr, succeeded};
use crate::storage::upgraded;
use crate::support::{Database, Host, Server, bundle, columns};

const LAX: &str = "default = \"allow\"\n";
const STRICT: &str = "default = \"deny\"\n";

on_both!(
    a_misspelt_group_is_refused_everywhere,
    a_rollback_takes_the_canary_along_and_leaves_other_groups_alone,
    a_move_that_the_host_would_not_follow_is_refused,
    a_signed_move_reaches_an_older_bundle_and_the_server_can_lead_nowhere_else,
    the_groups_of_a_released_database_all_exist,
);

fn make(server: &Server, name: &str) {
    server.admin().post_json("/api/v1/groups", &json!({ "name": name })).ok();
}

fn groups(server: &Server) -> Value {
    columns(&server.admin().get("/api/v1/bundles").json()["groups"], &["name", "version", "follows_default"])
}

fn move_to(server: &Server, host: i64, group: &str) -> (u16, String) {
    server.admin().post_json(&format!("/api/v1/hosts/{host}/group"), &json!({ "group": group })).refusal()
}

fn a_misspelt_group_is_refused_everywhere(database: &Database) {
    let (server, key) = (Server::start(database, &[]), SecretKey::generate().unwrap());
    server.publish(&bundle(&key, 1, LAX), "default").ok();
    Host::enroll(&server, "laptop");
    let post = |path: &str, body| server.admin().post_json(&format!("/api/v1/{path}"), &body).refusal();
    let uses = |group: &str| {
        [
            server.publish(&bundle(&key, 2, LAX), group).refusal(),
            post("bundles/2/assign", json!({ "group": group })),
            post("hosts/1/group", json!({ "group": group })),
            post("hosts", json!({ "name": "cloud", "group": group })),
            post("tokens", json!({ "role": "enroll", "name": "rollout", "group": group })),
        ]
    };
    for group in ["canry", "Canary", "finance"] {
        for (status, why) in uses(group) {
            assert!(status == 400 && why.contains(&format!("no group {group}; use one of canary, default")), "{why}");
        }
    }
    assert_eq!(submit(&server, "/policy", "/groups", "name=finance"), 303);
    make(&server, "finance");
    assert_eq!(uses("finance").map(|(status, _)| status), [200; 5]);
    assert_eq!([post("groups", json!({ "name": "Finance" })).0, post("groups/finance/remove", json!({})).0], [409; 2]);
    assert_eq!(submit(&server, "/policy", "/groups/canary/remove", ""), 303);
    assert_eq!(groups(&server), json!([["default", 1, false], ["finance", 2, false]]));
}

fn a_rollback_takes_the_canary_along_and_leaves_other_groups_alone(database: &Database) {
    let server = Server::start(database, &[]);
    let canary = Machine::enrolled(&server, "canary");
    let publish = |version, policy, group| server.publish(&canary.sign(version, policy, &[]), group).json();
    let in_force = || (canary.sync().0, canary.policy());
    make(&server, "finance");
    publish(1, LAX, "default");
    // Once after the bad version was promoted, and once before.
    for (bad, is_promoted) in [(2, true), (4, false)] {
        publish(bad, STRICT, "canary");
        assert_eq!(in_force(), (true, STRICT.into()));
        if is_promoted {
            let assign = |group| server.admin().post_json("/api/v1/bundles/2/assign", &json!({ "group": group })).ok();
            assign("finance");
            assign("default");
        }
        assert_eq!(publish(bad + 1, LAX, "default")["advisories"], json!(["group finance keeps its version 2"]));
        assert_eq!(in_force(), (true, LAX.into()));
    }
    assert_eq!(submit(&server, "/policy", "/groups/finance/follow", ""), 303);
    publish(7, STRICT, "canary");
    publish(6, LAX, "default");
    assert_eq!(server.admin().post("/api/v1/groups/canary/follow", "").status, 409);
    assert_eq!(groups(&server), json!([["canary", 7, false], ["default", 6, false], ["finance", 6, true]]));
}

fn a_move_that_the_host_would_not_follow_is_refused(database: &Database) {
    let server = Server::start(database, &[]);
    let machine = Machine::enrolled(&server, "default");
    make(&server, "strict");
    server.publish(&machine.sign(1, STRICT, &[]), "strict").ok();
    server.publish(&machine.sign(2, LAX, &[]), "default").ok();
    assert!(machine.sync().0);
    let (status, why) = move_to(&server, 1, "strict");
    assert!(status == 409 && why.contains("as version 3 or later"), "{why}");
    machine.write("token", &server.issue(&json!({ "role": "enroll", "name": "again", "group": "strict" })));
    assert!(stderr(&machine.enroll(&server.url, &["--force"])).contains("as version 3 or later"));
    assert_eq!((machine.sync().0, server.list("hosts", &["group"])), (true, json!([["default"]])));

    // A host that has no bundle can go anywhere, until it has fetched one.
    let [fresh, fetching] = ["fresh", "fetching"].map(|name| Host::enroll(&server, name));
    fetching.sync.get(wire::BUNDLE).ok();
    assert_eq!([move_to(&server, fresh.id, "strict").0, move_to(&server, fetching.id, "strict").0], [200, 409]);

    server.publish(&machine.sign(3, STRICT, &[]), "strict").ok();
    assert_eq!((move_to(&server, 1, "strict").0, machine.sync().0, machine.policy()), (200, true, STRICT.into()));
}

fn a_signed_move_reaches_an_older_bundle_and_the_server_can_lead_nowhere_else(database: &Database) {
    let server = Server::start(database, &[]);
    let machine = Machine::enrolled(&server, "default");
    make(&server, "strict");
    server.publish(&machine.sign(1, LAX, &[]), "default").ok();
    server.publish(&machine.sign(2, STRICT, &["--group", "strict"]), "strict").ok();
    server.publish(&machine.sign(3, LAX, &[]), "default").ok();
    server.publish(&machine.sign(4, LAX, &["--group", "default", "--move-to", "2"]), "default").ok();
    assert!(machine.sync().0);
    // The first release reports no floor, and would not follow.
    let older = Host::enroll(&server, "older");
    older.report(&older.clean_report());
    assert_eq!(move_to(&server, older.id, "strict").0, 409);

    assert_eq!((move_to(&server, 1, "strict").0, machine.sync().0, machine.policy()), (200, true, STRICT.into()));
    server.publish(&machine.sign(5, LAX, &["--group", "default"]), "default").ok();
    assert!(
        server.publish(&machine.sign(6, LAX, &["--group", "default"]), "strict").refusal().1.contains("not for strict")
    );
    assert_eq!(move_to(&server, 1, "default").0, 409);

    // As a server that has been taken over would claim a move.
    database.execute("UPDATE hosts SET host_group = 'default'");
    for (version, cause) in [(1, "not newer"), (3, "not newer"), (4, "not newer"), (5, "is signed for default")] {
        database.execute(&format!("UPDATE host_groups SET version = {version} WHERE name = 'default'"));
        let refused = machine.sync().1["bundle_refused"].take();
        assert_eq!((refused.as_str().unwrap().contains(cause), machine.policy()), (true, STRICT.into()), "{refused}");
    }
    // Enrolling again does not lower the floor.
    database.execute("UPDATE host_groups SET version = 3 WHERE name = 'default'");
    machine.write("token", &server.issue(&json!({ "role": "enroll", "name": "again" })));
    succeeded(machine.enroll(&server.url, &["--force"]));
    assert_eq!((machine.sync().0, machine.policy()), (false, STRICT.into()));

    server.publish(&machine.sign(7, LAX, &["--group", "default", "--group", "strict"]), "default").ok();
    assert_eq!((machine.sync().0, machine.policy()), (true, LAX.into()));
}

fn the_groups_of_a_released_database_all_exist(database: &Database) {
    let server = upgraded(
        database,
        "UPDATE hosts SET host_group = 'lab'; UPDATE credentials SET host_group = 'sales' WHERE role = 'enroll'",
    );
    let expected = json!([["canary", 1, true], ["default", 1, false], ["lab", 1, true], ["sales", 1, true]]);
    assert_eq!(groups(&server), expected);
}
