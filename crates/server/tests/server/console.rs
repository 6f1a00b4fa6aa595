//! The console, over plain HTTP.

use serde_json::json;

use crate::support::{Caller, Database, Server};

pub fn form_token(session: &Caller) -> String {
    let page = session.get("/").ok().text;
    page.split("name=\"form_token\" value=\"").nth(1).unwrap().split('"').next().unwrap().to_owned()
}

on_both!(every_page_shows_on_an_empty_fleet);

fn every_page_shows_on_an_empty_fleet(database: &Database) {
    let server = Server::start(database, &[]);
    let session = server.signed_in(&server.admin_token);
    for (_, path, ..) in hookgate_server::route_list().filter(|(method, .., is_page)| *is_page && method == "GET") {
        // These need an identity provider.
        if path.starts_with("/sign-in/") || path == "/account" || path.starts_with("/terminals/") {
            continue;
        }
        let reply = session.get(&path.replace("{id}", "1").replace("{version}", "1"));
        assert_eq!(reply.status, if path.contains('{') { 404 } else { 200 }, "{path}");
        assert!(reply.header("content-security-policy").starts_with("default-src 'none'; style-src 'sha256-"));
    }
}

#[test]
fn a_form_needs_its_own_sessions_token_and_origin() {
    let database = Database::sqlite();
    let server = Server::start(&database, &[]);
    let (session, other) = (server.signed_in(&server.admin_token), server.signed_in(&server.admin_token));
    let create = |caller: &Caller, token: &str| {
        caller.post("/admin/tokens", format!("form_token={token}&role=viewer&name=x&uses=")).status
    };
    let (own, from_afar) = (form_token(&session), session.with("Sec-Fetch-Site", "cross-site"));
    assert_eq!([create(&session, ""), create(&session, &form_token(&other)), create(&from_afar, &own)], [403; 3]);
    assert_eq!(from_afar.post("/sign-in", format!("token={}", server.admin_token)).status, 403);
    assert_eq!(server.list("tokens", &["id"]), json!([[1]]));
    assert_eq!(create(&session, &own), 200);
    session.post("/hosts", format!("form_token={own}&name=cloud&group=")).ok();

    session.post("/sign-out", format!("form_token={own}"));
    assert_eq!([session.get("/").status, other.get("/").status], [303, 200]);
}

#[test]
fn an_old_token_can_still_be_revoked() {
    let database = Database::sqlite();
    let server = Server::start(&database, &[]);
    for _ in 0..50 {
        server.issue(&json!({ "role": "enroll", "name": "one host" }));
    }
    let session = server.signed_in(&server.admin_token);
    assert!(session.get("/admin").ok().text.contains("href=\"/admin?tokens_before=2\""));
    assert!(session.get("/admin?tokens_before=2").ok().text.contains("action=\"/admin/tokens/1/revoke\""));
}

#[test]
fn only_people_sign_in_and_the_cookie_is_guarded() {
    let database = Database::sqlite();
    let server = Server::start(&database, &["--behind-proxy"]);
    let sign_in = |token: &str| server.stranger().post("/sign-in", format!("token=+{token}%0D%0A"));
    assert_eq!([sign_in("guess").status, sign_in(&server.hook_host("cloud")[1]).status], [401, 401]);
    let reply = sign_in(&server.admin_token);
    let (cookie, attributes) = reply.header("set-cookie").split_once("; ").unwrap();
    assert!(cookie.starts_with("__Host-hookgate=") && !cookie.contains(&server.admin_token));
    assert_eq!(attributes, "Path=/; Max-Age=43200; HttpOnly; SameSite=Lax; Secure");
}

#[test]
fn the_linter_gives_its_advisories() {
    let database = Database::sqlite();
    let found =
        Server::start(&database, &[]).admin().post("/api/v1/lint", "\u{feff}{\"disableAllHooks\": true}\r\n").json();
    let codes: Vec<_> =
        found["items"].as_array().unwrap().iter().map(|finding| finding["code"].as_str().unwrap()).collect();
    assert!(codes.contains(&"no-hook-lock") && codes.contains(&"hooks-disabled"), "{codes:?}");
}
