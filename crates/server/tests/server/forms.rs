//! The console's forms: wrong values, repeats, files, and revoking.

use hookgate_fleet::SecretKey;
use serde_json::json;

use crate::console::form_token;
use crate::provider::Provider;
use crate::support::{Caller, Database, Host, Reply, Server, bundle};

on_both!(a_form_is_acted_on_once_by_any_replica, the_last_admin_token_stays);

/// Sends a form as a browser does that has just loaded `page`.
fn send(session: &Caller, page: &str, action: &str, fields: &str) -> Reply {
    session.post(action, format!("form_token={}&form_page={page}&{fields}", form_token(session)))
}

/// The markup of the one field that is marked as wrong.
#[track_caller]
pub fn wrong_field(page: &Reply) -> &str {
    let [_, field] = page.text.split(" wrong\">").collect::<Vec<_>>()[..] else { panic!("{}", page.text) };
    field.split("</label>").next().unwrap()
}

#[test]
fn a_wrong_value_keeps_the_form_with_the_message_beside_the_field() {
    let database = Database::sqlite();
    let server = Server::start(&database, &[]);
    let signed = bundle(&SecretKey::generate().unwrap(), 1, "default = 'allow'");
    server.publish(&signed, "default").ok();
    Host::enroll(&server, "laptop");
    let session = server.signed_in(&server.admin_token);
    let publish = serde_urlencoded::to_string([("pasted", signed.as_str()), ("group", "kept")]).unwrap();
    let long_note = format!("id=1&note=kept{}", "x".repeat(1000));
    for (page, action, fields, field, message) in [
        ("/admin", "/admin/tokens", "name=kept&role=enroll&expires_in=soon", "expires_in", "not a length of time"),
        ("/admin", "/admin/tokens", "name=kept&role=enroll&uses=-1", "uses", "uses must be a whole number"),
        ("/admin", "/admin/tokens", "name=kept&role=enroll&uses=99999999999", "uses", "uses is too large"),
        ("/admin", "/admin/tokens", "name=kept&role=boss", "role", "is not known as role"),
        ("/admin", "/admin/tokens", "name=&role=enroll&group=kept", "name", "name needs a value"),
        ("/admin", "/admin/tokens", "name=kept&role=viewer&group=canary", "group", "only an enroll token"),
        ("/hosts", "/hosts", "name=kept&group=stirct", "group", "there is no group stirct"),
        ("/hosts/1", "/hosts/1/group", "group=kept", "group", "there is no group kept"),
        ("/policy", "/groups", "name=kept+apart", "name", "a group is named with"),
        ("/policy", "/policy", "pasted=kept&group=default", "pasted", "pick or paste the whole file"),
        ("/policy", "/policy", &publish, "group", "there is no group kept"),
        ("/policy/1", "/policy/1/assign", "group=kept", "group", "there is no group kept"),
        ("/replay", "/replay", "pasted=kept", "pasted", "policy.toml"),
        ("/replay", "/replay", "pasted=%23kept&since=soon", "since", "is not a time"),
        ("/replay", "/replay", "pasted=&host=kept", "pasted", "paste a policy"),
        ("/alerts", "/alerts", "name=kept&format=json&url=example.com", "url", "must be a whole address"),
        ("/alerts", "/alerts?siem", "name=kept&format=splunk&url=https://example.com", "token", "Splunk needs a token"),
    ] {
        let reply = send(&session, page, action, fields);
        let wrong = wrong_field(&reply);
        assert!(wrong.contains(&format!("name=\"{field}\"")) && wrong.contains(message), "{action} {fields}: {wrong}");
        assert!(
            reply.status == 400 && (reply.text.contains("value=\"kept") || reply.text.contains("kept</textarea>")),
            "{fields}"
        );
    }
    assert!(wrong_field(&send(&session, "/lint", "/lint", "pasted=+")).contains("paste settings"));
    let drift = hookgate_fleet::wire::Report { drift: vec!["edited".into()], ..Default::default() };
    Host::enroll(&server, "desktop").report(&drift);
    let reply = send(&session, "/findings", "/findings/acknowledge", &long_note);
    assert!(wrong_field(&reply).contains("at most 1000") && reply.text.contains("\"Finding 1\" checked"));
    assert_eq!(server.list("findings?host=Desktop", &["kind"]), json!([["drift"]]));
    for (page, back) in
        [("/findings?host=desktop", "/findings?host=desktop"), ("/hosts/2", "/hosts/2"), ("//example.com", "/")]
    {
        assert_eq!(send(&session, page, "/findings/acknowledge", "id=1").header("location"), back);
    }

    for (search, field) in [
        ("/decisions?text=kept&until=soon", "until"),
        ("/decisions?text=kept&user=nobody", "user"),
        ("/sessions?host=kept", "host"),
        ("/map?session=kept&since=soon", "since"),
        ("/findings?kind=kept", "kind"),
        ("/requests?state=kept", "state"),
        ("/hosts?name=kept&health=fine", "health"),
    ] {
        let reply = session.get(search);
        assert!(wrong_field(&reply).contains(&format!("name=\"{field}\"")), "{search}");
        assert!(
            reply.status == 400 && reply.text.contains("value=\"kept\"") && !reply.text.contains("<table"),
            "{search}"
        );
    }
}

#[test]
#[ignore = "needs the provider; run scripts/test"]
fn a_persons_own_form_comes_back_too() {
    let (database, provider) = (Database::sqlite(), Provider::start());
    let server = provider.server(&database, &["audit=viewer"], &[]);
    let reply = server.signed_on("ada:audit").submit("/account/tokens", "name=kept&role=viewer&days=91");
    assert!(wrong_field(&reply).contains("1 to 90 days") && reply.text.contains("value=\"kept\""));
}

#[test]
fn a_form_comes_back_only_on_a_page_that_its_sender_may_open() {
    let database = Database::sqlite();
    let server = Server::start(&database, &[]);
    let viewer = server.signed_in(&server.issue(&json!({ "role": "viewer", "name": "auditor" })));
    for page in ["/alerts", "/api/v1/tokens", "/decisions/export", "%0A"] {
        let reply = send(&viewer, page, "/lint", "pasted=");
        assert!(
            reply.status == 400 && reply.text.contains("paste settings") && !reply.text.contains("<aside"),
            "{page}"
        );
    }
}

fn a_form_is_acted_on_once_by_any_replica(database: &Database) {
    let (server, replica) = (Server::start(database, &[]), Server::start(database, &[]));
    let session = server.signed_in(&server.admin_token);
    let mut elsewhere = session.clone();
    elsewhere.url.clone_from(&replica.url);
    for (action, fields, list, count) in [
        ("/admin/tokens", "name=once&role=viewer", "tokens", 2),
        ("/hosts", "name=once", "hosts", 1),
        ("/alerts", "name=once&format=json&url=http://127.0.0.1:9/&rules=*", "destinations", 1),
    ] {
        let body = format!("form_token={}&{fields}", form_token(&session));
        let click = |caller: &Caller| caller.post(action, &body).ok().text;
        let (first, second) = std::thread::scope(|scope| {
            let second = scope.spawn(|| click(&elsewhere));
            (click(&session), second.join().unwrap())
        });
        assert!(first == second && first == click(&session), "{action}");
        let secret = first.split("<pre>").nth(1).unwrap().split('<').next().unwrap();
        assert_eq!(database.number(&format!("SELECT COUNT(*) FROM submissions WHERE answer LIKE '%{secret}%'")), 0);

        database.execute("UPDATE submissions SET sent = sent - 61000");
        let late = session.post(action, &body);
        assert!(late.status == 409 && late.text.contains("was sent before") && !late.text.contains(secret));
        let table = if list == "tokens" { "credentials" } else { list };
        assert_eq!(database.number(&format!("SELECT COUNT(*) FROM {table}")), count);
    }
    send(&session, "/admin", "/admin/tokens", "name=once&role=viewer").ok();
    assert_eq!(server.list("tokens", &["name"]), json!([["once"], ["once"], ["first admin"]]));
}

fn the_last_admin_token_stays(database: &Database) {
    let server = Server::start(database, &[]);
    server.issue(&json!({ "role": "admin", "name": "brief", "expires_in": "1ms" }));
    server.issue(&json!({ "role": "viewer", "name": "auditor" }));
    std::thread::sleep(std::time::Duration::from_millis(5));
    let (status, message) = server.admin().post("/api/v1/tokens/1/revoke", "").refusal();
    assert!(status == 409 && message.contains("last admin token"));
    let page = send(&server.signed_in(&server.admin_token), "/admin", "/admin/tokens/1/revoke", "");
    assert!(page.status == 409 && page.text.contains("last admin token") && page.text.contains("<summary>Revoke…"));

    let next = server.bearing(&server.issue(&json!({ "role": "admin", "name": "next" })));
    next.post("/api/v1/tokens/1/revoke", "").ok();
    assert_eq!(next.post("/api/v1/tokens/4/revoke", "").status, 409);
}

#[test]
fn the_token_page_shows_the_enrol_command() {
    let page = |options: &[&str], host: &str, role: &str| {
        let database = Database::sqlite();
        let server = Server::start(&database, options);
        let session = server.signed_in(&server.admin_token).with("Host", host);
        send(&session, "/admin", "/admin/tokens", &format!("name=a&role={role}")).ok().text
    };
    let public = page(&["--public-url", "https://gate.example.com", "--behind-proxy"], "other", "enroll");
    assert!(public.contains("hookgate enroll --server https://gate.example.com --public-key fleet.key.pub"));
    assert!(page(&[], "gate:8470", "enroll").contains("--server http://gate:8470 "));
    assert!(page(&[], "a;b$(c)", "enroll").contains("--server &#39;http://a;b$(c)&#39; "));
    assert!(!page(&[], "gate", "viewer").contains("hookgate enroll"));
}

#[test]
fn a_bundle_is_picked_as_a_file() {
    let database = Database::sqlite();
    let server = Server::start(&database, &[]);
    let session = server.signed_in(&server.admin_token);
    // As Windows PowerShell saves what a command prints.
    let text = format!("\u{feff}{}\r\n", bundle(&SecretKey::generate().unwrap(), 4, "default = 'allow'"));
    let file: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let publish = |token: &str, group: &str| {
        let part =
            |name: &str, value: &str| format!("--b\r\nContent-Disposition: form-data; name={name}\r\n\r\n{value}");
        let fields = [
            part("form_token", token),
            part("group", group),
            part("pasted", "stale"),
            part("pasted; filename=b.json", ""),
        ];
        let body = [fields.join("\r\n").as_bytes(), &file, b"\r\n--b--\r\n"].concat();
        session.with("Content-Type", "multipart/form-data; boundary=b").post("/policy", body)
    };
    assert_eq!(publish("forged", "default").status, 403);
    assert!(publish(&form_token(&session), "defualt").text.contains("signature"), "the file's text is kept");
    assert_eq!(publish(&form_token(&session), "default").header("location"), "/policy/4");
}
