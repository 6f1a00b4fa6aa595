//! A machine that enrols a second time, and one that comes back after it was revoked.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use hookgate_fleet::{IdentityProof, SecretKey, wire};
use hookgate_ledger::{Digest, Ledger};
use hookgate_settings::Os;
use serde_json::{Value, json};

use crate::machine::{Machine, STATE_DIR, succeeded};
use crate::support::{Database, Host, Server};
use crate::uploads::append;

const IDENTITY: &str = "var/lib/hookgate-fleet/identity.json";

on_both!(
    a_machine_keeps_its_row_and_its_history_however_it_enrols_again,
    an_enrolment_token_cannot_take_over_another_host,
    a_revoked_host_that_comes_back_is_noticed,
);

fn membership() -> String {
    Os::current().managed_policy().replace("policy.toml", "fleet/host.json")
}

fn host_token(machine: &Machine) -> String {
    machine.read(&membership()).parse::<Value>().unwrap()["token"].as_str().unwrap().to_owned()
}

fn enrol_again(server: &Server, machine: &Machine) {
    machine.write("token", &server.issue(&json!({ "role": "enroll", "name": "again" })));
    succeeded(machine.enroll(&server.url, &["--force"]));
}

fn a_machine_keeps_its_row_and_its_history_however_it_enrols_again(database: &Database) {
    let server = Server::start(database, &[]);
    let machine = Machine::enrolled(&server, "default");
    server.publish(&machine.sign(1, "default = 'deny'\n", &[]), "default").ok();
    assert_eq!(machine.path(IDENTITY).metadata().unwrap().permissions().mode() & 0o777, 0o600);
    let forget_key = || {
        fs::remove_file(machine.path(IDENTITY)).unwrap();
        database.execute("UPDATE hosts SET identity_key = NULL");
    };
    let ways: [&dyn Fn(); 6] = [
        &|| (),
        &|| fs::remove_file(machine.path(&membership())).unwrap(),
        &|| machine.write(&membership(), "damaged"),
        &|| drop(machine.succeed(&["uninstall", "--scope", "managed", "--root", "."])),
        // As the first release left it, and then the same after one sync of this one.
        &forget_key,
        &|| {
            forget_key();
            assert!(machine.sync().0);
            fs::remove_file(machine.path(&membership())).unwrap();
        },
    ];
    for (records, way) in (1..).zip(ways) {
        append(&Ledger::new(machine.path(STATE_DIR)), 1);
        assert!(machine.sync().0);
        way();
        enrol_again(&server, &machine);
        assert!(machine.sync().0);
        assert_eq!(server.list("hosts", &["id", "revoked", "bundle_version"]), json!([[1, null, 1]]), "{records}");
        assert_eq!(server.export().len(), records);
        assert_eq!(
            ["fork", "revoked"].map(|kind| server.list(&format!("findings?kind={kind}"), &[])),
            [json!([]), json!([])]
        );
    }

    let earlier = host_token(&machine);
    enrol_again(&server, &machine);
    assert_eq!(server.bearing(&earlier).get(wire::STATE).status, 401);
    assert_eq!(server.list("findings?kind=revoked", &["host_id"]), json!([[1]]));
}

fn an_enrolment_token_cannot_take_over_another_host(database: &Database) {
    let server = Server::start(database, &[]);
    let machine = Machine::enrolled(&server, "default");
    let replaced = host_token(&machine);
    enrol_again(&server, &machine);
    let victims_key = machine.sync().1["identity"].take();
    let public_token = machine.read(&membership()).parse::<Value>().unwrap()["telemetry_token"].take();

    let token = server.issue(&json!({ "role": "enroll", "name": "stolen", "uses": 9 }));
    let enrol = |past| {
        server.bearing(&token).post_json(wire::ENROLL, &json!({ "name": "laptop", "os": "linux", "past": past }))
    };
    let mut forged =
        json!(IdentityProof::new(&SecretKey::generate().unwrap(), &Digest::of(token.as_bytes()).to_string()));
    forged["key"] = victims_key.clone();
    assert_eq!(enrol(json!({ "identity": forged })).status, 400);
    for past in [json!({}), json!({ "host_token": public_token }), json!({ "host_token": replaced })] {
        assert_ne!(enrol(past).json()["host_id"], 1);
    }
    // Nor can it claim the victim's key, to catch the victim's next enrolment.
    Host::enroll(&server, "other").sync.post_json(wire::REPORT, &json!({ "identity": victims_key })).ok();
    assert!(machine.sync().0);
    fs::remove_file(machine.path(&membership())).unwrap();
    enrol_again(&server, &machine);
    assert_eq!(database.number("SELECT host_id FROM credentials ORDER BY id DESC LIMIT 1"), 1);
}

#[test]
fn a_clone_of_an_enrolled_disk_becomes_a_host_of_its_own() {
    let database = Database::sqlite();
    let (server, machine) = (Server::start(&database, &[]), Machine::new());
    machine.write("etc/machine-id", "original\n");
    enrol_again(&server, &machine);
    let originals = host_token(&machine);
    machine.write("etc/machine-id", "clone\n");
    enrol_again(&server, &machine);
    assert_eq!(server.list("hosts", &["id"]), json!([[2], [1]]));
    server.bearing(&originals).get(wire::STATE).ok();
}

fn a_revoked_host_that_comes_back_is_noticed(database: &Database) {
    let server = Server::start(database, &[]);
    let machine = Machine::enrolled(&server, "default");
    let noticed = || {
        let open = server.list("findings?kind=revoked", &["host_id", "detail"]);
        server.admin().post_json("/api/v1/findings/acknowledge", &json!({ "through": i64::MAX })).ok();
        open.to_string()
    };
    let revoke = || drop(server.admin().post("/api/v1/hosts/1/revoke", "").ok());
    revoke();
    assert!(!machine.sync().0 && noticed().starts_with(r#"[[1,"its host token is still in use"#));
    assert!(!machine.sync().0 && noticed() == "[]");

    for _ in 0..2 {
        enrol_again(&server, &machine);
        assert!(machine.sync().0 && noticed().contains("and has enrolled again"));
        assert_eq!(server.list("hosts", &["id", "revoked"]), json!([[1, null]]));
        revoke();
    }
    [IDENTITY, &membership()].iter().for_each(|file| fs::remove_file(machine.path(file)).unwrap());
    enrol_again(&server, &machine);
    assert!(noticed().starts_with(r#"[[2,"it enrolled with the name or a token of host 1"#));
}
