//! `hookgate request` against the server, from the refusal to the one use.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStderr, Command, Stdio};

use hookgate_settings::Os;
use serde_json::{Value, json};

use super::relay::Relay;
use super::{Site, acts, policy};
use crate::machine::{Machine, STATE_DIR, stderr, succeeded};
use crate::receiver::Receiver;
use crate::support::{Caller, Database, Server, columns, eventually};

with_people_on_both!(a_server_that_is_killed_at_each_step_loses_and_repeats_nothing);

struct Laptop(Machine);

impl Laptop {
    fn enrolled(server: &Server, url: &str) -> Self {
        let machine = Machine::new();
        machine.write("token", &server.issue(&json!({ "role": "enroll", "name": "test" })));
        succeeded(machine.enroll(url, &[]));
        server.publish(&machine.sign(1, &policy(server), &[]), "default").ok();
        assert!(machine.sync().0);
        Self(machine)
    }

    fn command(&self, words: &[&str]) -> Command {
        let mut command = self.0.command(words);
        command.arg("--state-dir").arg(self.0.path(STATE_DIR));
        command
    }

    /// `None` if the hook lets `deploy api` through, and otherwise the id that its refusal names.
    fn deploy(&self, call: &str) -> Option<String> {
        let mut hook = self.command(&["hook", "PreToolUse"]);
        hook.arg("--policy").arg(self.0.path(Os::current().managed_policy()));
        let mut hook = hook.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let input = json!({ "command": "deploy api" });
        let event = json!({ "session_id": "s1", "tool_use_id": call, "cwd": "/srv/app", "tool_name": "Bash", "tool_input": input });
        write!(hook.stdin.take().unwrap(), "{event}").unwrap();
        let reply = succeeded(hook.wait_with_output().unwrap());
        reply.contains("\"deny\"").then(|| reply.split_once("hookgate request ").unwrap().1.chars().take(16).collect())
    }

    fn request(&self, id: &str) -> Command {
        self.command(&["request", id, "--reason", "Incident 7"])
    }

    /// The exit code and the JSON of a request that does not wait.
    fn look(&self, id: &str) -> (i32, Value) {
        let output = self.request(id).args(["--wait", "0s", "--json"]).output().unwrap();
        (
            output.status.code().unwrap(),
            serde_json::from_slice(&output.stdout).unwrap_or_else(|_| stderr(&output).into()),
        )
    }

    /// Has a call refused, signs `person` in, and makes the request.
    fn ask(&self, person: &Caller) -> String {
        let id = self.deploy("refused").unwrap();
        person.submit(&page_of(self.look(&id).1["link"].as_str().unwrap()), "");
        assert_eq!(self.look(&id).1["state"], "pending");
        id
    }

    fn story(&self, id: &str) -> Vec<String> {
        let records: Vec<Value> =
            serde_json::from_str(&succeeded(self.command(&["audit", "show", id, "--json"]).output().unwrap())).unwrap();
        let told =
            |record: &Value| record["note"]["message"].as_str().or(record["verdict"].as_str()).unwrap().to_owned();
        records.iter().map(told).collect()
    }
}

pub fn page_of(text: &str) -> String {
    format!("/terminals/{}", text.split_once("/terminals/").unwrap().1.split_whitespace().next().unwrap())
}

/// A `hookgate request` that is running.
struct Waiting(Child, BufReader<ChildStderr>);

impl Waiting {
    fn start(mut command: Command) -> Self {
        let mut child = command.args(["--wait", "2m"]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let remarks = BufReader::new(child.stderr.take().unwrap());
        Self(child, remarks)
    }

    fn says(&mut self, expected: &str) -> String {
        (&mut self.1)
            .lines()
            .map(Result::unwrap)
            .find(|line| line.contains(expected))
            .unwrap_or_else(|| panic!("no `{expected}`"))
    }
}

fn a_server_that_is_killed_at_each_step_loses_and_repeats_nothing(database: &Database) {
    let mut site = Site::start(database);
    let relay = Relay::to(&site.server);
    Receiver::answering(&[]).add_to(&site.server, json!({ "topics": ["request"] }));
    let laptop = Laptop::enrolled(&site.server, &relay.url);
    let [dee, ana] = [site.member("Dee"), site.approver("Ana", "sre")];

    let id = laptop.deploy("refused").unwrap();
    let mut waiting = Waiting::start(laptop.request(&id));
    let page = page_of(&waiting.says("/terminals/"));
    site.restart(database);
    relay.lose_a_reply();
    dee.submit(&page, "");
    waiting.says("request 1 of Dee@example.com is waiting for sre");
    assert!(relay.has_lost_it());
    site.restart(database);
    waiting.0.kill().and_then(|()| waiting.0.wait()).unwrap();

    let mut waiting = Waiting::start(laptop.request(&id));
    waiting.says("request 1 of Dee@example.com is waiting for sre");
    site.kill();
    waiting.says("trying again");
    site.restart(database);
    // The answer is given on another replica, which dies at once.
    let other = site.replica(database);
    relay.lose_a_reply();
    assert_eq!(ana.at(&other.url).submit("/requests/1", "answer=approve&note=Go+ahead").status, 303);
    drop(other);
    assert!(
        succeeded(waiting.0.wait_with_output().unwrap())
            .starts_with("Request 1 was approved by Ana@example.com: Go ahead.")
    );
    site.restart(database);
    assert_eq!(laptop.look(&id).0, 0);

    site.kill();
    assert_eq!(laptop.deploy("approved"), None);
    site.restart(database);
    let (code, progress) = laptop.look(&id);
    assert_eq!((code, &progress["state"]), (1, &json!("used")));
    assert!(laptop.deploy("again").is_some());
    let story = [
        "deny",
        "request 1 made by Dee@example.com; reason: Incident 7",
        "request 1 was approved by Ana@example.com: Go ahead",
        "allow",
    ];
    assert_eq!([laptop.story(&id), laptop.story("approved")], [story, story]);

    assert!(laptop.0.sync().0 && laptop.0.sync().0);
    assert_eq!(acts(&site.server), ["terminal.sign-in", "request.requested", "request.approved", "request.used"]);
    assert_eq!(site.server.list("findings?kind=grant-reused", &["kind"]), json!([]));
    eventually(|| database.number("SELECT COUNT(*) FROM outbox") == 0);
    assert_eq!(database.number("SELECT COUNT(*) FROM deliveries"), 1);
    let steps = site.server.admin().get("/api/v1/requests/1").json()["steps"].take();
    for decision in [&steps[0]["decision"], &steps[2]["decision"]] {
        let story = site.server.admin().get(&format!("/api/v1/decisions/{decision}")).json();
        assert_eq!(columns(&story["requests"][0]["steps"], &["step"]), json!([["requested"], ["approved"], ["used"]]));
        assert!(
            site.server
                .signed_in(&site.server.admin_token)
                .get(&format!("/decisions/{decision}"))
                .text
                .contains("by Ana")
        );
    }
}

#[test]
#[ignore = "needs the provider; run scripts/test"]
fn a_call_that_is_refused_again_joins_its_request_and_a_refusal_is_final() {
    let database = Database::sqlite();
    let site = Site::start(&database);
    let laptop = Laptop::enrolled(&site.server, &site.server.url);
    let (first, ana) = (laptop.ask(&site.member("Dee")), site.approver("Ana", "sre"));
    let second = laptop.deploy("second").unwrap();
    let (code, progress) = laptop.look(&second);
    assert_eq!(json!([code, progress["number"], progress["id"]]), json!([3, 1, first]));
    let long_note = "x".repeat(2000);
    let page = ana.submit("/requests/1", &format!("form_page=/requests/1&answer=refuse&note={long_note}"));
    let wrong = crate::forms::wrong_field(&page);
    assert!(wrong.contains("a note is limited to") && wrong.contains(&long_note));
    ana.submit("/requests/1", "answer=refuse&note=Not+today%1B%5B2J");
    for id in [&first, &second] {
        let output = laptop.request(id).output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        assert!(String::from_utf8(output.stdout).unwrap().contains(r"refused by Ana@example.com: Not today\u{1b}[2J"));
    }
    assert_eq!(laptop.story(&second).len(), 5);

    let third = laptop.deploy("third").unwrap();
    assert_eq!(laptop.look(&third).1["number"], 2);
    let fourth = laptop.deploy("fourth").unwrap();
    laptop.look(&fourth);
    ana.submit("/requests/2", "answer=approve");
    assert_eq!((laptop.look(&fourth).0, laptop.deploy("fifth")), (0, None));
    assert_eq!(laptop.look(&third).1["state"], "used");
}

#[test]
#[ignore = "needs the provider; run scripts/test"]
fn an_agent_is_not_kept_waiting_for_a_sign_in_and_its_request_is_marked() {
    let database = Database::sqlite();
    let site = Site::start(&database);
    let laptop = Laptop::enrolled(&site.server, &site.server.url);
    let id = laptop.deploy("refused").unwrap();
    let output = laptop.request(&id).env("AI_AGENT", "claude-code").output().unwrap();
    assert_eq!(output.status.code(), Some(3));
    site.member("Dee").submit(&page_of(&String::from_utf8(output.stdout).unwrap()), "");

    let secret = ["ghp", &"Zx81Qw3rTy7U".repeat(3)].join("_");
    let mut request = laptop.command(&["request", &id, "--wait", "0s", "--reason", &format!("With {secret}")]);
    request.env("AI_AGENT", "claude-code").output().unwrap();
    assert_eq!(site.server.list("requests", &["by_agent", "reason"]), json!([[true, "With <REDACTED:token>"]]));
}

#[test]
#[ignore = "needs the provider; run scripts/test"]
fn a_user_who_takes_the_first_use_out_of_the_ledger_is_found() {
    let database = Database::sqlite();
    let site = Site::start(&database);
    let laptop = Laptop::enrolled(&site.server, &site.server.url);
    let id = laptop.ask(&site.member("Dee"));
    site.approver("Ana", "sre").submit("/requests/1", "answer=approve");
    assert_eq!(laptop.look(&id).0, 0);
    let file = format!("{STATE_DIR}/grants/{id}.approval.json");
    let copy = laptop.0.read(&file);
    assert_eq!(laptop.deploy("first"), None);
    assert!(laptop.0.sync().0);

    fs::remove_dir_all(laptop.0.path(&format!("{STATE_DIR}/ledger"))).unwrap();
    laptop.0.write(&file, &copy);
    assert_eq!(laptop.deploy("second"), None);
    laptop.0.sync();
    assert_eq!(site.server.list("findings?kind=grant-reused", &["host"]), json!([["laptop"]]));
}

#[test]
#[ignore = "needs the provider; run scripts/test"]
fn an_edited_request_gets_a_grant_that_fits_no_call() {
    let database = Database::sqlite();
    let site = Site::start(&database);
    let laptop = Laptop::enrolled(&site.server, &site.server.url);
    laptop.ask(&site.member("Dee"));
    let id = laptop.deploy("second").unwrap();
    let file = format!("{STATE_DIR}/grants/refusals/{id}.json");
    laptop.0.write(&file, &laptop.0.read(&file).replace("deploy api", "deploy docs"));
    assert_eq!(laptop.look(&id).1["number"], 2);
    site.approver("Ana", "sre").submit("/requests/2", "answer=approve");
    assert_eq!(laptop.look(&id).0, 0);
    assert!(laptop.deploy("third").is_some());
}

#[test]
#[ignore = "needs the provider; run scripts/test"]
fn enrolling_again_ends_the_approvals_and_leaving_removes_the_token() {
    let database = Database::sqlite();
    let site = Site::start(&database);
    let laptop = Laptop::enrolled(&site.server, &site.server.url);
    let id = laptop.ask(&site.member("Dee"));
    site.approver("Ana", "sre").submit("/requests/1", "answer=approve");
    assert_eq!(laptop.look(&id).0, 0);
    laptop.0.write("token", &site.server.issue(&json!({ "role": "enroll", "name": "again" })));
    succeeded(laptop.0.enroll(&site.server.url, &["--force"]));
    let again = laptop.deploy("again").unwrap();
    assert_eq!(
        (laptop.0.sync().1["drift"].take(), laptop.look(&again).1["state"].take()),
        (json!([]), json!("not-signed-in"))
    );
    laptop.0.succeed(&["uninstall", "--scope", "managed", "--root", "."]);
    assert!(!laptop.0.path("etc/hookgate/approval.json").exists());
}
