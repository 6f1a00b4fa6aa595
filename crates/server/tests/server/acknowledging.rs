//! Acknowledging findings and ungoverned calls, and what is raised afterwards.

use hookgate_fleet::wire::Report;
use hookgate_settings::Os;
use serde_json::json;

use crate::machine::Machine;
use crate::support::{Chain, Database, Host, Server, decision, tool_result};

const ADMIN: &str = "first admin (token 1)";

on_both!(
    findings_are_acknowledged_with_a_note_alone_or_together,
    ungoverned_calls_are_acknowledged_and_stay_findable,
    drift_or_a_gap_that_happens_again_is_a_new_finding,
);

/// Sends a form of the console from the page that has it.
pub fn submit(server: &Server, page: &str, action: &str, fields: &str) -> u16 {
    let admin = server.signed_in(&server.admin_token);
    let html = admin.get(page).ok().text;
    assert!(html.contains(&format!("action=\"{action}\"")), "{page} has no form for {action}");
    let token = html.split("name=\"form_token\" value=\"").nth(1).unwrap().split('"').next().unwrap();
    admin.post(action, format!("form_token={token}&{fields}")).status
}

fn findings_are_acknowledged_with_a_note_alone_or_together(database: &Database) {
    let server = Server::start(database, &[]);
    for name in ["laptop", "desktop"] {
        let host = Host::enroll(&server, name);
        host.report(&Report { drift: ["a", "b", "c", "d"].map(String::from).into(), ..host.clean_report() });
    }
    let post = |path: &str, body| server.admin().post_json(&format!("/api/v1/findings/{path}"), &body);
    post("1/acknowledge", json!({ "note": " <b>planned</b> " })).ok();
    assert_eq!(post("1/acknowledge", json!({ "note": "again" })).status, 404);
    assert_eq!(post("acknowledge", json!({ "ids": [1, 2, 99] })).json(), json!({ "acknowledged": 1 }));
    assert_eq!(post("acknowledge", json!({ "through": 6, "host": 2, "note": "new image" })).json()["acknowledged"], 2);
    for bad in [json!({}), json!({ "ids": [3], "through": 3 }), json!({ "ids": [3], "note": "x".repeat(1001) })] {
        assert_eq!(post("acknowledge", bad).status, 400);
    }
    assert_eq!(submit(&server, "/findings", "/findings/acknowledge", "note=ticked&id=3&id=4"), 303);
    assert_eq!(submit(&server, "/hosts/2", "/findings/acknowledge", "note=&id=8&only=7"), 303);

    assert_eq!(server.list("findings", &["id"]), json!([[8]]));
    let notes = [json!(null), "new image".into(), "new image".into(), "ticked".into(), "ticked".into(), json!(null)];
    let expected: Vec<_> =
        notes.into_iter().chain(["<b>planned</b>".into()]).map(|note| json!([note, ADMIN])).collect();
    assert_eq!(server.list("findings?state=acknowledged", &["note", "acknowledged_by"]), json!(expected));
    let page = server.signed_in(&server.admin_token).get("/findings?state=acknowledged").text;
    assert!(
        page.contains(&format!("Acknowledged by {ADMIN} at 20")) && page.contains("planned") && !page.contains("<b>pl")
    );
    assert!(server.list("admin-ledger", &["detail"]).to_string().contains("findings 3, 4: ticked"));
}

fn ungoverned_calls_are_acknowledged_and_stay_findable(database: &Database) {
    let server = Server::start(database, &[]);
    let (host, mut chain) = (Host::enroll(&server, "laptop"), Chain::new());
    host.send_logs(&["a", "b", "c", "d"].map(tool_result));
    std::thread::sleep(std::time::Duration::from_millis(2));
    host.report(&host.clean_report());
    server.admin().post_json("/api/v1/ungoverned/1/acknowledge", &json!({ "note": "a test" })).ok();
    server.admin().post_json("/api/v1/ungoverned/acknowledge", &json!({ "ids": [2] })).ok();
    assert_eq!(submit(&server, "/ungoverned", "/ungoverned/acknowledge", "note=old&through=3"), 303);

    assert_eq!(server.list("ungoverned", &["tool_use_id"]), json!([["d"]]));
    assert_eq!(server.admin().get("/api/v1/overview").json()["ungoverned_calls"], 1);
    assert_eq!(
        server.list("ungoverned?acknowledged=true", &["state", "acknowledged_by", "note"]),
        json!([["no-decision", ADMIN, "old"], ["no-decision", ADMIN, null], ["no-decision", ADMIN, "a test"]])
    );
    assert!(server.signed_in(&server.admin_token).get("/ungoverned?acknowledged=true").text.contains("<q>a test</q>"));

    // What was acknowledged was a missing decision, and not a deny that was ignored.
    host.upload(&[chain.record(&decision("a", hookgate_model::Verdict::Deny))]);
    assert_eq!(
        server.list("ungoverned", &["tool_use_id", "state"]),
        json!([["d", "no-decision"], ["a", "despite-deny"]])
    );
}

fn drift_or_a_gap_that_happens_again_is_a_new_finding(database: &Database) {
    let server = Server::start(database, &[]);
    let machine = Machine::enrolled(&server, "default");
    server.publish(&machine.sign(1, "default = 'deny'\n", &[]), "default").ok();
    machine.sync();
    machine.hook("ls");
    let newly_open = || {
        assert!(machine.sync().0);
        let open = server.list("findings", &["kind"]);
        server.admin().post_json("/api/v1/findings/acknowledge", &json!({ "through": i64::MAX, "note": "seen" })).ok();
        open
    };
    for _ in 0..2 {
        machine.write(Os::current().managed_policy(), "default = 'allow'\n");
        assert_eq!(newly_open(), json!([["drift"]]));
    }
    assert_eq!(server.list("findings?state=acknowledged", &["note"]), json!([["seen"], ["seen"]]));
    let (home, away) = (machine.path("home/dev/.local"), machine.path("away"));
    for _ in 0..2 {
        std::fs::rename(&home, &away).unwrap();
        assert_eq!([newly_open(), newly_open()], [json!([["gap"]]), json!([])]);
        std::fs::rename(&away, &home).unwrap();
        assert_eq!(newly_open(), json!([]));
    }
}
