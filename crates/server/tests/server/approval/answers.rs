//! Who may ask and answer, and what they are shown. The test speaks for the host.

use hookgate_fleet::approval::wire::{self, NewRequest, Progress, State, Terminal, Wait};
use hookgate_fleet::approval::{Call, Excerpt, Fact, Objection, Piece};
use hookgate_fleet::{PublicKey, SecretKey};
use hookgate_ledger::{Digest, Entry, RecordId};
use hookgate_model::Verdict;
use serde_json::{Value, json};

use super::{Site, acts, grant_key};
use crate::support::{Caller, Chain, Database, Host, Reply, Server, decision, eventually};

with_people_on_both!(
    only_another_person_of_the_group_approves,
    each_group_has_to_approve_and_the_grant_names_what_was_shown,
    of_answers_at_once_one_counts,
    a_request_ends_when_it_is_withdrawn_or_too_old,
    each_use_is_noted_once_and_a_second_or_a_forged_one_is_a_finding,
);

/// The account `dev` on a host.
struct Account {
    host: Host,
    secret: Digest,
    key: PublicKey,
}

fn call(groups: &[&str], command: &str) -> Call {
    let objection =
        |group: &&str| Objection { rule: format!("{group}.rule"), approvers: (*group).into(), ..Objection::default() };
    let input = vec![Excerpt { name: "command".into(), text: vec![Piece::Text(command.into())] }];
    Call { account: "dev".into(), input, objections: groups.iter().map(objection).collect(), ..Call::default() }
}

impl Account {
    fn new(server: &Server, host: &str) -> Self {
        Self {
            host: Host::enroll(server, host),
            secret: Digest::of(host.as_bytes()),
            key: grant_key(server).parse().unwrap(),
        }
    }

    fn of(person: &Caller, server: &Server) -> Self {
        let account = Self::new(server, "laptop");
        account.sign_in(person);
        account
    }

    fn terminal(&self) -> Reply {
        self.host
            .telemetry
            .post_json(wire::TERMINAL, &json!(Terminal { secret: self.secret, account: "dev".into(), seconds: 0 }))
    }

    fn sign_in(&self, person: &Caller) -> String {
        let page = format!("/terminals/{}", self.terminal().json()["code"].as_str().unwrap());
        assert_eq!(person.submit(&page, "").status, 303);
        page
    }

    fn new_request(&self, call: &Call) -> NewRequest {
        let (call, record) = (serde_json::to_string(call).unwrap(), RecordId::random());
        NewRequest {
            secret: self.secret,
            record,
            tool_use: None,
            call,
            reason: "Why".into(),
            keys: vec![self.key],
            by_agent: false,
        }
    }

    fn send(&self, new: &NewRequest) -> Reply {
        self.host.telemetry.post_json(wire::REQUESTS, &json!(new))
    }

    fn request(&self, call: &Call) -> RecordId {
        serde_json::from_value::<Progress>(self.send(&self.new_request(call)).json()).unwrap().id
    }

    fn progress(&self, record: RecordId) -> Progress {
        let wait = Wait { secret: self.secret, record, seconds: 0 };
        serde_json::from_value(self.host.telemetry.post_json(wire::ANSWER, &json!(wait)).json()).unwrap()
    }
}

fn only_another_person_of_the_group_approves(database: &Database) {
    let site = Site::start(database);
    let (dee, earlier_owner) = (site.server.signed_on("Dee:admin,approver,sre"), site.approver("Eli", "sre"));
    let account = Account::of(&earlier_owner, &site.server);
    earlier_owner.submit("/requests/terminals/1/sign-out", "");
    account.sign_in(&dee);
    let id = account.request(&call(&["sre"], "deploy api"));

    let viewer = site.server.signed_in(&site.server.issue(&json!({ "role": "viewer", "name": "Ana" })));
    // Who, the status of the page and whether it has the call, and the status of an answer.
    for (who, page, sees_call, answer) in [
        (site.server.signed_in(&dee.own_token("admin")), 200, true, 403),
        (dee, 200, true, 403),
        (earlier_owner, 200, true, 403),
        (site.server.signed_in(&site.server.admin_token), 200, true, 403),
        (viewer, 200, false, 403),
        (site.server.signed_on("Adm:admin,sre"), 200, true, 404),
        (site.server.signed_on("Lim:canary"), 404, false, 404),
        (site.approver("DEE", "sre"), 200, true, 403),
        (site.server.signed_on("Mem:member,sre"), 404, false, 404),
        (site.approver("Oth", "dba,SRE,sre2"), 404, false, 404),
    ] {
        let shown = who.get("/requests/1");
        assert_eq!((shown.status, shown.text.contains("deploy api")), (page, sees_call), "{}", shown.text);
        assert!(!shown.text.contains("value=\"approve\""));
        assert_eq!(who.get("/requests").text.contains("/requests/1"), page == 200);
        assert_eq!(
            ["approve", "refuse"].map(|what| who.submit("/requests/1", &format!("answer={what}")).status),
            [answer; 2]
        );
    }
    let limited = site.server.bearing(&site.server.signed_on("Lim:canary").own_token("viewer"));
    assert_eq!(limited.get("/api/v1/requests").json()["items"], json!([]));
    site.server.admin().post_json("/api/v1/hosts/1/group", &json!({ "group": "canary" })).ok();
    assert_eq!(limited.get("/api/v1/requests").json()["items"][0]["steps"][0]["who"], "Dee@example.com");

    let ana = site.approver("Ana", "sre");
    assert_eq!(
        [ana.post("/requests/1", "answer=approve").status, ana.submit("/requests/1", "answer=withdraw").status],
        [403; 2]
    );
    assert_eq!(account.progress(id).state, State::Pending);
    assert_eq!(ana.submit("/requests/1", "answer=approve").status, 303);
    assert_eq!(account.progress(id).state, State::Approved);
}

fn each_group_has_to_approve_and_the_grant_names_what_was_shown(database: &Database) {
    let site = Site::start(database);
    let account = Account::of(&site.member("Dee"), &site.server);
    let call = call(&["dba", "sre"], "migrate && deploy");
    let (id, ana) = (account.request(&call), site.approver("Ana", "sre"));
    ana.submit("/requests/1", "answer=approve");
    assert_eq!(site.approver("Sam", "sre").submit("/requests/1", "answer=approve").status, 403);
    let partial = account.progress(id);
    assert_eq!((partial.state, partial.waiting_for, partial.grant), (State::Pending, vec!["dba".to_owned()], None));

    site.approver("Bo", "dba").submit("/requests/1", "answer=approve");
    let terms = account.progress(id).grant.unwrap().open(&[account.key]).unwrap();
    assert_eq!((terms.id, terms.host), (id, Digest::of(account.host.telemetry_token.as_bytes())));
    assert_eq!(
        json!([terms.requester, terms.approvers, terms.rules]),
        json!(["Dee@example.com", ["Ana@example.com", "Bo@example.com"], ["dba.rule", "sre.rule"]])
    );
    assert_eq!(terms.call, Digest::of(&serde_json::to_vec(&call).unwrap()));
    assert!(ana.get("/requests/1").text.contains(&terms.call.to_string()));
    assert_eq!(terms.expires.duration_since(terms.issued).as_mins(), 60);
}

fn of_answers_at_once_one_counts(database: &Database) {
    let site = Site::start(database);
    let (account, other) = (Account::of(&site.member("Dee"), &site.server), site.replica(database));
    let new = account.new_request(&call(&["sre"], "deploy"));
    std::thread::scope(|scope| {
        for server in [&site.server, &other, &site.server, &other] {
            scope.spawn(|| account.host.telemetry.at(&server.url).post_json(wire::REQUESTS, &json!(new)).ok());
        }
    });
    let [ana, bo] = ["Ana", "Bo"].map(|name| site.approver(name, "sre"));
    std::thread::scope(|scope| {
        for (who, answer) in [(ana.clone(), "approve"), (ana.at(&other.url), "approve"), (bo.at(&other.url), "refuse")]
        {
            scope.spawn(move || who.submit("/requests/1", &format!("answer={answer}")));
        }
    });
    let progress = account.progress(new.record);
    assert_eq!(
        acts(&site.server),
        ["terminal.sign-in", "request.requested", &format!("request.{}", progress.state.name())]
    );
    assert_eq!(progress.grant.is_some(), progress.state == State::Approved);
}

fn a_request_ends_when_it_is_withdrawn_or_too_old(database: &Database) {
    let site = Site::start_with(database, &["--upload-grace", "200ms"]);
    let (dee, ana) = (site.member("Dee"), site.approver("Ana", "sre"));
    let account = Account::of(&dee, &site.server);
    let ids = ["a", "b"].map(|command| account.request(&call(&["sre"], command)));
    assert_eq!(dee.submit("/requests/1", "answer=withdraw").status, 303);
    database.execute("UPDATE requests SET expires = 1 WHERE id = 2");
    assert_eq!(ids.map(|id| account.progress(id).state), [State::Withdrawn, State::Expired]);
    assert_eq!([1, 2].map(|number| ana.submit(&format!("/requests/{number}"), "answer=approve").status), [409; 2]);
    assert_eq!(site.server.list("requests?state=expired", &["id"]), json!([[2]]));
    eventually(|| acts(&site.server).last().unwrap() == "request.expired");
}

fn each_use_is_noted_once_and_a_second_or_a_forged_one_is_a_finding(database: &Database) {
    let site = Site::start(database);
    let account = Account::of(&site.member("Dee"), &site.server);
    let [approved, pending] = ["a", "b"].map(|command| account.request(&call(&["sre"], command)));
    site.approver("Ana", "sre").submit("/requests/1", "answer=approve");
    let used =
        |call: &str, grant| Entry { approval: Some(grant), grants: vec![grant], ..decision(call, Verdict::Allow) };
    let findings = |kind| site.server.list(&format!("findings?kind={kind}"), &["host"]);

    let (mut chain, prompt) =
        (Chain::new(), Entry { event: "PermissionRequest".into(), tool_use_id: None, ..used("", approved) });
    let lines = [chain.record(&used("one", approved)), chain.record(&prompt)];
    account.host.upload(&lines);
    account.host.upload(&lines);
    assert_eq!((account.progress(approved).state, account.progress(approved).grant), (State::Used, None));
    assert_eq!([findings("grant-reused"), findings("grant-forged")], [json!([]), json!([])]);

    account.host.upload(&[used("two", approved), used("three", pending)].map(|entry| chain.record(&entry)));
    Host::enroll(&site.server, "other").upload(&[Chain::new().record(&used("four", approved))]);
    assert_eq!(
        [findings("grant-reused"), findings("grant-forged")],
        [json!([["laptop"]]), json!([["other"], ["laptop"]])]
    );
}

#[test]
#[ignore = "needs the provider; run scripts/test"]
fn a_terminal_speaks_for_one_person_on_one_account_and_only_while_that_person_does() {
    let database = Database::sqlite();
    let site = Site::start(&database);
    let (dee, ana, deploy) = (site.member("Dee"), site.approver("Ana", "sre"), call(&["sre"], "deploy"));
    let account = Account::new(&site.server, "laptop");
    let status = |account: &Account, call: &Call| account.send(&account.new_request(call)).status;
    assert_eq!(status(&account, &deploy), 409);
    let page = format!("/terminals/{}", account.terminal().json()["code"].as_str().unwrap());
    assert_eq!(site.server.signed_in(&site.server.admin_token).submit(&page, "").status, 403);
    assert!(dee.get(&page).text.contains("laptop") && account.terminal().json()["person"].is_null());
    assert_eq!(account.sign_in(&dee), page);
    assert_eq!(
        (ana.submit(&page, "").status, account.terminal().json()),
        (404, json!({ "person": "Dee@example.com" }))
    );

    let elsewhere = Account { secret: account.secret, ..Account::new(&site.server, "other") };
    assert_eq!(
        [status(&elsewhere, &deploy), status(&account, &Call { account: "root".into(), ..deploy.clone() })],
        [409; 2]
    );
    let record = account.request(&deploy);
    for (host, secret) in [(&elsewhere.host, account.secret), (&account.host, Digest::default())] {
        assert_eq!(host.telemetry.post_json(wire::ANSWER, &json!(Wait { secret, record, seconds: 0 })).status, 404);
    }
    site.server.admin().post("/api/v1/principals/1/disable", "").ok();
    assert_eq!([status(&account, &deploy), ana.submit("/requests/1", "answer=approve").status], [409; 2]);
    assert!(account.terminal().json()["code"].is_string());
}

#[test]
#[ignore = "needs the provider; run scripts/test"]
fn a_request_that_could_not_be_shown_or_honoured_is_refused() {
    let database = Database::sqlite();
    let site = Site::start(&database);
    let account = Account::of(&site.member("Dee"), &site.server);
    let good = || account.new_request(&call(&["sre"], "deploy"));
    let mut newer: Value = serde_json::from_str(&good().call).unwrap();
    newer["attachment"] = "x".into();
    for (new, expected) in [
        (NewRequest { keys: vec![SecretKey::generate().unwrap().public()], ..good() }, "lacks this server's key"),
        (NewRequest { reason: " ".into(), ..good() }, "needs a reason"),
        (NewRequest { call: newer.to_string(), ..good() }, "cannot show all of the call"),
        (account.new_request(&call(&[], "deploy")), "must name the rules"),
        (account.new_request(&call(&["sre"], &"x".repeat(1 << 20))), "larger than the limit"),
    ] {
        assert!(account.send(&new).refusal().1.contains(expected), "{expected}");
    }
    (0..20).for_each(|number| _ = account.request(&call(&["sre"], &"\"".repeat(number * 27_000))));
    assert!(account.send(&good()).refusal().1.contains("20 requests waiting"));

    let plain = Database::sqlite();
    let server = Server::start(&plain, &[]);
    assert!(Account::new(&server, "laptop").terminal().refusal().1.contains("no single sign-on"));
}

#[test]
#[ignore = "needs the provider; run scripts/test"]
fn the_page_marks_all_that_is_hidden_or_could_mislead() {
    let database = Database::sqlite();
    let site = Site::start(&database);
    let mut call =
        call(&["sre"], "echo <mark class=\"withheld\">x</mark>\r\u{202e}\u{2060}\u{3164}\u{a0}\0\u{e0041} pr\u{43e}d ");
    call.input[0].text.extend([
        Piece::hiding("token", "abc123", false),
        Piece::hiding("token", "prod", true),
        Piece::hiding("password", "a; reboot", false),
    ]);
    call.folder = "/srv/<REDACTED:password>".into();
    call.facts.push(Fact { name: "git_branch".into(), value: "dev\nmain".into() });
    Account::of(&site.member("Dee"), &site.server).request(&call);
    let page = site.approver("Ana", "sre").get("/requests/1").ok().text;
    for expected in [
        "<mark class=\"spelt\">U+000DU+202EU+2060U+3164U+00A0U+0000U+E0041</mark>",
        "pr<mark class=\"foreign\">\u{43e}</mark>d",
        "<mark class=\"withheld\">hidden token: 6 characters</mark>",
        "<mark class=\"withheld risky\">hidden password: 9 characters, with spaces or shell syntax</mark>",
        "dev<mark class=\"spelt\">U+000A</mark>main",
        "could be a command that you cannot see",
        "<mark class=\"withheld risky\">hidden token: 4 characters, repeated from elsewhere</mark>",
        "you cannot see where this would run",
    ] {
        assert!(page.contains(expected), "{expected}\n{page}");
    }
    assert!(!page.contains(">x</mark>"));
}

#[test]
fn replicas_share_the_key_unless_a_file_names_one() {
    let (database, folder, key) = (Database::sqlite(), tempfile::tempdir().unwrap(), SecretKey::generate().unwrap());
    let first = Server::start(&database, &[]);
    let key_with = |options: &[&str]| {
        Server::start(&database, options).bearing(&first.admin_token).get("/api/v1/grant-key").json()["key"].take()
    };
    let file = folder.path().join("grant.key");
    std::fs::write(&file, key.expose() + "\r\n").unwrap();
    assert_eq!(
        [key_with(&[]), key_with(&["--grant-key", file.to_str().unwrap()])],
        [json!(grant_key(&first)), json!(key.public())]
    );
}

#[test]
#[ignore = "needs the provider; run scripts/test"]
fn what_a_person_did_stops_counting_when_they_lose_access() {
    let database = Database::sqlite();
    let site = Site::start(&database);
    let account = Account::of(&site.member("Dee"), &site.server);
    let id = account.request(&call(&["dba", "sre"], "deploy"));
    site.approver("Ana", "sre").submit("/requests/1", "answer=approve");
    site.server.admin().post("/api/v1/principals/2/disable", "").ok();
    site.approver("Bo", "dba").submit("/requests/1", "answer=approve");
    assert_eq!(account.progress(id).waiting_for, ["sre"]);
    site.approver("Sam", "sre").submit("/requests/1", "answer=approve");
    assert_eq!(
        account.progress(id).grant.unwrap().open(&[account.key]).unwrap().approvers,
        ["Bo@example.com", "Sam@example.com"]
    );
    assert!(site.server.admin().get("/metrics").text.contains("hookgate_grants_total{event=\"made\"} 1"));

    let without_members = site.provider.server(&database, &["admin=admin"], &["--listen", "127.0.0.1:0"]);
    let new = json!(account.new_request(&call(&["sre"], "deploy")));
    assert_eq!(account.host.telemetry.at(&without_members.url).post_json(wire::REQUESTS, &new).status, 409);
}
