//! Signed policy, from `policy sign` through the server to a machine's files.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use hookgate_fleet::{Bundle, Manifest, SecretKey};
use hookgate_settings::Os;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::machine::{Machine, stderr, succeeded};
use crate::support::{Database, Server, bundle, columns, eventually};

const OPEN: &str = "default = \"allow\"\n";
const CLOSED: &str = "default = \"deny\"\n";

on_both!(
    a_canary_gets_a_bundle_first_and_a_rollback_is_a_newer_version,
    the_server_publishes_only_what_hosts_would_take,
    a_host_refuses_a_bad_bundle_from_its_server_and_keeps_the_last_good_one,
);

fn resigned(text: &str, key: &SecretKey, change: impl FnOnce(&mut Manifest)) -> String {
    let mut manifest = Bundle::open(text).unwrap().manifest;
    change(&mut manifest);
    manifest.sign(key).unwrap()
}

fn a_canary_gets_a_bundle_first_and_a_rollback_is_a_newer_version(database: &Database) {
    let server = Server::start(database, &[]);
    let (canary, other) = (Machine::enrolled(&server, "canary"), Machine::new());
    other.write("fleet.key.pub", &format!("\u{feff}{}\r\n", canary.key().public()));
    other.write("token", &format!("\u{feff}{}\r\n", server.issue(&json!({ "role": "enroll", "name": "test" }))));
    succeeded(other.enroll(&server.url, &[]));
    let policies = || [&canary, &other].map(|machine| (machine.sync().0, machine.policy()));

    server.publish(&canary.sign(1, OPEN, &[]), "default").ok();
    assert_eq!(policies(), [(true, OPEN.into()), (true, OPEN.into())]);
    server.publish(&canary.sign(2, CLOSED, &[]), "canary").ok();
    assert_eq!(policies(), [(true, CLOSED.into()), (true, OPEN.into())]);
    assert!(canary.hook("ls").contains("\"deny\"") && other.hook("ls") == "{}\n");
    server.admin().post_json("/api/v1/bundles/2/assign", &json!({ "group": "default" })).ok();
    let groups = server.admin().get("/api/v1/bundles").json()["groups"].clone();
    assert_eq!(
        columns(&groups, &["name", "version", "hosts", "current"]),
        json!([["canary", 2, 1, 1], ["default", 2, 1, 0]])
    );
    assert_eq!(policies(), [(true, CLOSED.into()), (true, CLOSED.into())]);

    server.publish(&canary.sign(3, OPEN, &[]), "canary").ok();
    assert_eq!(policies(), [(true, OPEN.into()), (true, CLOSED.into())]);
    let diff = "--- policy.toml\n+++ policy.toml\n@@ -1 +1 @@\n-default = \"deny\"\n+default = \"allow\"\n";
    assert_eq!(server.admin().get("/api/v1/bundles/3").json()["diff"], diff);
    let hosts = server.list("hosts", &["group", "bundle_version", "hookgate_version", "drift", "open_findings"]);
    let version = env!("CARGO_PKG_VERSION");
    assert_eq!(hosts, json!([["default", 2, version, "", 0], ["canary", 3, version, "", 0]]));
}

fn the_server_publishes_only_what_hosts_would_take(database: &Database) {
    let (server, key) = (Server::start(database, &[]), SecretKey::generate().unwrap());
    let good = bundle(&key, 5, OPEN);
    server.publish(&good, "default").ok();
    server.publish(&good, "default").ok();
    let other_key = bundle(&SecretKey::generate().unwrap(), 9, OPEN);
    let expired = resigned(&bundle(&key, 6, OPEN), &key, |manifest| manifest.expires = Timestamp::UNIX_EPOCH);
    for (text, status, cause) in [
        (good.replace("allow", "ask"), 400, "altered"),
        (OPEN.to_owned(), 400, "not a bundle"),
        (bundle(&key, 6, "include = [\"/etc/passwd\"]"), 400, "policy.toml:1"),
        (bundle(&key, 5, CLOSED), 409, "a different bundle"),
        (bundle(&key, 4, CLOSED), 409, "not newer"),
        (expired, 409, "expired"),
        (other_key.clone(), 409, "another key"),
    ] {
        let refusal = server.publish(&text, "default").refusal();
        assert!(refusal.0 == status && refusal.1.contains(cause), "{cause}: {refusal:?}");
    }
    assert_eq!(columns(&server.admin().get("/api/v1/bundles").json()["bundles"], &["version"]), json!([[5]]));
    server.publish(&other_key, "default&new_key=true").ok();
}

fn a_host_refuses_a_bad_bundle_from_its_server_and_keeps_the_last_good_one(database: &Database) {
    let server = Server::start(database, &[]);
    let machine = Machine::enrolled(&server, "default");
    let (key, next) = (machine.key(), machine.sign(6, OPEN, &[]));
    server.publish(&machine.sign(5, CLOSED, &[]), "default").ok();
    assert!(machine.sync().0);
    let settings = machine.read(Os::current().drop_in());
    let mut unsigned: Value = serde_json::from_str(&next).unwrap();
    unsigned["signature"] = "".into();

    // As a server that has been taken over would offer them.
    database.execute("UPDATE bundles SET version = 6; UPDATE host_groups SET version = 6");
    let offer = |text: &str| database.execute(&format!("UPDATE bundles SET body = '{}'", text.replace('\'', "''")));
    for (text, cause) in [
        (unsigned.to_string(), "not signed"),
        (next.replace("allow", "ask"), "altered"),
        (resigned(&next, &SecretKey::generate().unwrap(), |_| ()), "not a pinned key"),
        (resigned(&next, &key, |manifest| manifest.version = 4), "not newer"),
        (resigned(&next, &key, |manifest| manifest.expires = Timestamp::UNIX_EPOCH), "expired"),
        (resigned(&next, &key, |manifest| manifest.policy = "version = 99".into()), "cannot load"),
        (resigned(&next, &key, |manifest| manifest.settings.clear()), "no settings"),
        (machine.sign(6, OPEN, &["--bin", "/opt/hookgate", "--macos-bin", "/opt/hookgate"]), "which is not here"),
    ] {
        offer(&text);
        let (succeeded, outcome) = machine.sync();
        assert!(!succeeded && outcome["bundle_refused"].as_str().unwrap().contains(cause), "{cause}: {outcome}");
        assert_eq!((machine.policy(), machine.read(Os::current().drop_in())), (CLOSED.into(), settings.clone()));
        assert_eq!(
            server.list("findings", &["kind", "detail"]),
            json!([["bundle-refused", outcome["bundle_refused"]]])
        );
    }
    offer(&next);
    assert_eq!(
        (machine.sync().0, machine.policy(), server.list("findings", &["kind"])),
        (true, OPEN.into(), json!([]))
    );
}

#[test]
fn a_bundle_that_cannot_be_written_whole_changes_nothing() {
    let database = Database::sqlite();
    let server = Server::start(&database, &[]);
    let machine = Machine::enrolled(&server, "default");
    machine.write(Os::current().managed_policy(), CLOSED);
    fs::create_dir_all(machine.path(Os::current().drop_in())).unwrap();
    server.publish(&machine.sign(1, OPEN, &[]), "default").ok();
    let (succeeded, outcome) = machine.sync();
    assert_eq!((succeeded, &outcome["bundle_version"], machine.policy()), (false, &json!(0), CLOSED.into()));
}

#[test]
fn a_policy_that_redacts_brings_the_shell_wrapper_and_keeps_the_machines_own_prefix() {
    let database = Database::sqlite();
    let server = Server::start(&database, &[]);
    let machine = Machine::enrolled(&server, "default");
    machine.write(Os::current().managed_settings(), r#"{"env": {"CLAUDE_CODE_SHELL_PREFIX": "/opt/audit"}}"#);
    server.publish(&machine.sign(1, &format!("{OPEN}[output]\nredact = true\n"), &[]), "default").ok();
    assert_eq!([machine.sync().1["drift"].take(), machine.sync().1["drift"].take()], [json!([]), json!([])]);
    let settings: Value = serde_json::from_str(&machine.read(Os::current().drop_in())).unwrap();
    let script = settings["env"]["CLAUDE_CODE_SHELL_PREFIX"].as_str().unwrap();
    assert!(machine.read(script).ends_with(" --inner='/opt/audit' -- \"$@\"\n"));
    assert_eq!(machine.path(script).metadata().unwrap().permissions().mode() & 0o777, 0o755);
}

#[test]
fn a_bundle_that_expires_stays_enforced_and_raises_a_finding() {
    let database = Database::sqlite();
    let server = Server::start(&database, &[]);
    let machine = Machine::enrolled(&server, "default");
    let text = machine.sign(1, CLOSED, &[]);
    server.publish(&text, "default").ok();
    assert!(machine.sync().0);
    let yesterday = Timestamp::now() - SignedDuration::from_hours(24);
    let held = Os::current().managed_policy().replace("policy.toml", "fleet/bundle.json");
    machine.write(&held, &resigned(&text, &machine.key(), |manifest| manifest.expires = yesterday));

    assert!(!machine.sync().0 && machine.hook("ls").contains("\"deny\""));
    assert_eq!(server.list("findings", &["kind"]), json!([["bundle-expired"]]));
    server.publish(&machine.sign(2, CLOSED, &[]), "default").ok();
    assert_eq!((machine.sync().0, server.list("findings", &["kind"])), (true, json!([])));
}

#[test]
fn drift_is_mended_even_offline_and_reported_later() {
    let database = Database::sqlite();
    let server = Server::start(&database, &[]);
    let machine = Machine::enrolled(&server, "default");
    server.publish(&machine.sign(1, CLOSED, &[]), "default").ok();
    assert!(machine.sync().0);

    machine.write(Os::current().managed_policy(), OPEN);
    database.execute("UPDATE credentials SET expires = 1 WHERE role = 'host'");
    assert_eq!((machine.sync().0, machine.policy()), (false, CLOSED.into()));
    database.execute("UPDATE credentials SET expires = NULL");
    assert!(machine.sync().0 && machine.sync().0);
    let drift = format!("{} had been edited: put back", Os::current().managed_policy());
    assert_eq!(server.list("findings", &["kind", "detail"]), json!([["drift", drift]]));
}

#[test]
fn the_telemetry_helper_is_put_back_too() {
    let database = Database::sqlite();
    let server = Server::start(&database, &[]);
    let machine = Machine::enrolled(&server, "default");
    let helper = Os::current().managed_policy().replace("policy.toml", "telemetry-headers");
    let enrolled = machine.read(&helper);
    fs::remove_file(machine.path(&helper)).unwrap();
    assert_eq!(machine.sync().1["drift"], json!([format!("{helper} was missing: put back")]));
    let mode = machine.path(&helper).metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!((machine.read(&helper), mode), (enrolled, 0o755));
}

#[test]
fn the_host_token_is_private_and_the_public_one_only_sends_telemetry() {
    let database = Database::sqlite();
    let server = Server::start(&database, &[]);
    let machine = Machine::enrolled(&server, "default");
    let beside_policy = |name| machine.path(&Os::current().managed_policy().replace("policy.toml", name));
    let files = [
        machine.path("fleet.key"),
        beside_policy("fleet"),
        beside_policy("fleet/host.json"),
        beside_policy("telemetry-headers"),
    ];
    assert_eq!(files.map(|file| file.metadata().unwrap().permissions().mode() & 0o777), [0o600, 0o700, 0o600, 0o755]);

    let headers = succeeded(Command::new("sh").arg(beside_policy("telemetry-headers")).output().unwrap());
    let headers: Value = serde_json::from_str(&headers).unwrap();
    let user = server.stranger().with("Authorization", headers["Authorization"].as_str().unwrap());
    assert_eq!([user.post_json("/v1/logs", &json!({})).status, user.get("/host/v1/bundle").status], [200, 403]);
    assert!(stderr(&machine.enroll(&server.url, &[])).contains("already enrolled"));
    assert!(stderr(&machine.run(&["policy", "keygen"])).contains("cannot create fleet.key"));
}

#[test]
fn a_host_that_stops_syncing_is_found_and_cleared_when_it_returns() {
    let database = Database::sqlite();
    let impatient = Server::start(&database, &["--silent-after", "200ms"]);
    let mut server = Server::start(&database, &[]);
    server.admin_token.clone_from(&impatient.admin_token);
    let machine = Machine::enrolled(&server, "default");
    server.hook_host("never syncs");
    eventually(|| server.list("findings", &["host", "kind"]) == json!([["laptop", "silent"]]));
    drop(impatient);
    assert_eq!((machine.sync().0, server.list("findings", &["kind"])), (true, json!([])));
}

#[cfg(target_os = "linux")]
#[test]
fn a_bundle_runs_the_binary_from_whichever_usual_place_has_it() {
    const PLACES: [&str; 2] = ["/usr/local/bin/hookgate", "/usr/bin/hookgate"];
    let database = Database::sqlite();
    let server = Server::start(&database, &[]);
    let machine = Machine::enrolled(&server, "default");
    for (version, named, present) in [(1, PLACES[0], PLACES[1]), (2, PLACES[1], PLACES[0])] {
        fs::remove_file(machine.path(named)).unwrap();
        machine.write(present, "");
        server.publish(&machine.sign(version, "include = ['standard']", &["--bin", named]), "default").ok();
        let (succeeded, outcome) = machine.sync();
        assert!(succeeded && outcome["applied"] == true, "{outcome}");
        let settings = machine.read(Os::current().drop_in());
        assert!(settings.contains(&format!("\"{present}\"")) && !settings.contains(named), "{settings}");
        assert_eq!(machine.sync().1["drift"], json!([]));
    }
}

#[test]
fn enrolling_a_machine_with_no_binary_in_a_usual_place_copies_it_there() {
    let database = Database::sqlite();
    let (server, machine) = (Server::start(&database, &[]), Machine::new());
    fs::remove_file(machine.path(Os::current().binary())).unwrap();
    machine.write("token", &server.issue(&json!({ "role": "enroll", "name": "test" })));
    succeeded(machine.enroll(&server.url, &[]));
    assert!(Command::new(machine.path(Os::current().binary())).arg("--version").output().unwrap().status.success());
}

#[test]
fn a_managed_install_is_refused_in_a_fleet_and_uninstall_leaves_it() {
    let database = Database::sqlite();
    let server = Server::start(&database, &[]);
    let machine = Machine::enrolled(&server, "default");
    server.publish(&machine.sign(1, "default = 'allow'\n[output]\nredact = true", &[]), "default").ok();
    assert!(machine.sync().0);
    let managed = |command| machine.run(&[command, "--scope", "managed", "--root", "."]);
    assert!(stderr(&managed("install")).contains("gets its policy and settings from a fleet"));

    assert!(succeeded(managed("uninstall")).starts_with("Left the fleet."));
    for file in [Os::current().managed_policy(), Os::current().drop_in()] {
        let left = fs::read_dir(machine.path(file).parent().unwrap()).unwrap().map(|entry| entry.unwrap().file_name());
        assert_eq!(left.collect::<Vec<_>>(), [""; 0]);
    }
    assert!(machine.sync().1.as_str().unwrap().contains("not enrolled"));
}
