//! Signing in through a real OpenID provider, and what a person may do then.

use hookgate_server::route_list;
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use crate::provider::{Provider, Visitor};
use crate::support::{Database, Server};
use crate::webdriver::Browser;

const ROLES: [&str; 5] = ["cn=sec=admin", "audit=viewer", "leads=viewer:canary", "on-call=approver", "staff=member"];

#[test]
#[ignore = "needs the provider and Chromium; run scripts/test"]
fn a_person_signs_in_with_a_browser_and_a_wrong_answer_of_the_provider_is_refused() {
    let (database, mut provider) = (Database::sqlite(), Provider::start());
    let server = provider.server(&database, &ROLES, &[]);
    let browser = Browser::start(&server.url);
    browser.open("/hosts");
    browser.picture("sign-in-sso");
    browser.sign_on("/hosts?name=a%26b", "ada:cn=sec");
    assert_eq!(browser.read("/url"), format!("{}/hosts?name=a%26b", server.url));
    assert!(browser.text("aside form").contains("ada@example.com · admin"));
    browser.open("/sign-on");
    browser.picture("sign-on");
    browser.sign_on("/", "bo:staff");
    assert_eq!(browser.text("h1"), "Your account");
    assert!(!browser.text("aside").contains("Hosts"));
    browser.picture("account");

    let an_hour_ago = Timestamp::now().as_second() - 3600;
    for (settings, cause) in [
        (json!({ "claims": { "aud": "another" } }), "audience"),
        (json!({ "claims": { "exp": an_hour_ago } }), "xpired"),
        (json!({ "claims": { "iss": "https://other.example.com" } }), "issuer"),
        (json!({ "claims": { "nonce": "old" } }), "nonce"),
        (json!({ "forge": true }), "ignature"),
    ] {
        provider.control(&settings);
        browser.sign_on("/hosts", "ada:cn=sec");
        assert!(browser.text(".notice.bad").contains(cause), "{cause}: {}", browser.text(".notice.bad"));
        browser.open("/hosts");
        assert_eq!(browser.text("h1"), "Sign in");
    }

    provider.control(&json!({ "rotate": true }));
    browser.sign_on("/hosts", "ada:cn=sec");
    assert_eq!(browser.text("h1"), "Hosts");

    provider.stop();
    browser.open("/findings");
    assert_eq!(browser.text("h1"), "Findings");
    browser.forget_cookies();
    browser.open("/hosts");
    browser.click("#sso");
    assert!(browser.text(".notice.bad").contains("provider cannot be reached"));
    drop(server);
    provider.server(&database, &ROLES, &[]).stranger().get("/healthz").ok();
}

#[test]
#[ignore = "needs the provider; run scripts/test"]
fn a_code_works_once_and_only_in_the_browser_that_asked_for_it() {
    let (database, provider) = (Database::sqlite(), Provider::start());
    let server = provider.server(&database, &ROLES, &[]);
    let (mut ada, mut other) = (Visitor::default(), Visitor::default());
    let (callback, others_callback) = (ada.callback(&server, "ada:audit"), other.callback(&server, "eve:audit"));
    assert_eq!(other.get(&callback).status, 400);
    // The stolen code with the thief's own state fails on PKCE.
    let code = |url: &str| url.split("code=").nth(1).unwrap().split('&').next().unwrap().to_owned();
    let mut victim = Visitor::default();
    let stolen = code(&victim.callback(&server, "vic:audit"));
    assert_eq!(other.get(&others_callback.replace(&code(&others_callback), &stolen)).status, 403);

    let mut copy = ada.clone();
    assert_eq!([ada.get(&callback).status, ada.get(&callback).status], [303, 400]);
    let reused = copy.get(&callback);
    assert!(reused.status == 403 && reused.text.contains("refused the code"), "{}", reused.text);
    assert_eq!([ada, copy, other].map(|visitor| visitor.at(&server.url).get("/hosts").status), [200, 303, 303]);
}

#[test]
#[ignore = "needs the provider; run scripts/test"]
fn each_page_takes_the_people_who_have_its_role() {
    let (database, provider) = (Database::sqlite(), Provider::start());
    let server = provider.server(&database, &ROLES, &[]);
    let mut stranger = Visitor::default();
    let callback = stranger.callback(&server, "eve:Audit,other");
    assert!(stranger.get(&callback).text.contains("eve@example.com is in no group that has a role here"));
    for (who, roles) in [
        ("a:cn=sec", "admin viewer member"),
        ("b:audit", "viewer member"),
        ("c:on-call", "approver member"),
        ("d:staff", "member"),
        ("e:leads,audit,on-call", "viewer approver member"),
    ] {
        let person = server.signed_on(who);
        for (_, path, role, _) in route_list().filter(|(method, .., is_page)| method == "GET" && *is_page) {
            let Some(role) = role else { continue };
            let status = person.get(&path.replace("{id}", "9").replace("{version}", "9")).status;
            assert_eq!(status == 403, !roles.contains(role), "{who} on {path}: {status}");
        }
    }
}

#[test]
#[ignore = "needs the provider and PostgreSQL; run scripts/test"]
fn sessions_and_tokens_end_with_their_person_or_role() {
    for database in [Database::sqlite(), Database::postgres()] {
        let provider = Provider::start();
        let server = provider.server(&database, &ROLES, &[]);
        let ada = server.signed_on("ada:cn=sec");
        let (admin, viewer) = (server.bearing(&ada.own_token("admin")), server.bearing(&ada.own_token("viewer")));
        let further = admin.post_json("/api/v1/tokens", &json!({ "role": "viewer", "name": "further" })).json();
        assert_eq!(further["expires"], server.list("tokens", &["expires"])[2][0], "it outlives the token that made it");
        let lasting =
            admin.post_json("/api/v1/tokens", &json!({ "role": "admin", "name": "a", "expires_in": "never" }));
        assert_eq!(lasting.status, 400);
        let further = server.bearing(further["token"].as_str().unwrap());
        let statuses = || [&admin, &viewer, &further].map(|token| token.get("/api/v1/hosts").status);
        assert_eq!(statuses(), [200; 3]);
        assert_eq!(
            server.list("admin-ledger?limit=1", &["actor"]),
            json!([["mine (token 2) of ada@example.com (person 1)"]])
        );

        let demoted = server.signed_on("ada:audit");
        assert_eq!((statuses(), ada.get("/sign-on").status), ([401, 200, 200], 403));
        let refused = |fields| demoted.submit("/account/tokens", fields).status;
        assert_eq!(
            ["name=a&role=admin&days=1", "name=a&role=enroll&days=1", "name=a&role=viewer&days=91"].map(refused),
            [403, 403, 400]
        );
        assert_eq!(demoted.submit("/account/tokens/1/revoke", "").status, 404);

        server.admin().post("/api/v1/principals/1/disable", "").ok();
        assert_eq!((statuses(), demoted.get("/hosts").status), ([401; 3], 303));
        let mut again = Visitor::default();
        let callback = again.callback(&server, "ada:audit");
        assert!(again.get(&callback).text.contains("has been disabled"));
        server.admin().post("/api/v1/principals/1/enable", "").ok();
        assert_eq!((statuses(), demoted.get("/hosts").status), ([401; 3], 303));
        server.signed_on("ada:audit").get("/hosts").ok();
        assert_eq!(server.list("principals?name=ADA", &["name", "roles"]), json!([["ada@example.com", ["viewer"]]]));
    }
}

#[test]
fn a_new_token_expires_unless_it_is_told_not_to() {
    let database = Database::sqlite();
    let server = Server::start(&database, &[]);
    let expiry = |token| server.admin().post_json("/api/v1/tokens", &token).json()["expires"].take();
    let usual: Timestamp = expiry(json!({ "role": "viewer", "name": "a" })).as_str().unwrap().parse().unwrap();
    assert!((usual.duration_since(Timestamp::now()) - SignedDuration::from_hours(90 * 24)).abs().as_hours() == 0);
    assert!(expiry(json!({ "role": "admin", "name": "a", "expires_in": "never" })).is_null());
    let refused = server.admin().post_json("/api/v1/tokens", &json!({ "role": "approver", "name": "a" }));
    assert_eq!(refused.status, 400);
}

#[test]
fn signing_in_returns_to_the_link_and_never_to_another_site() {
    let database = Database::sqlite();
    let server = Server::start(&database, &[]);
    assert_eq!(server.stranger().get("/hosts?name=a").header("location"), "/sign-in?next=%2Fhosts%3Fname%3Da");
    for (next, expected) in [
        ("/hosts?name=a", "/hosts?name=a"),
        ("//a.test", "/"),
        ("/\\a.test", "/"),
        ("/\t/a.test", "/"),
        ("https://a.test", "/"),
    ] {
        let form = serde_urlencoded::to_string([("token", server.admin_token.as_str()), ("next", next)]).unwrap();
        assert_eq!(server.stranger().post("/sign-in", form).header("location"), expected);
    }
}
