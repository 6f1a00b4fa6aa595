//! Rules with `approvers` in the hook. The test signs the grants, as the server would.

use std::fs;
use std::ops::Deref;
use std::path::{Path, PathBuf};

use hookgate_fleet::SecretKey;
use hookgate_fleet::approval::{Call, Terms};
use hookgate_gate::{Grant, Refusal};
use hookgate_ledger::Digest;
use hookgate_policy::Policy;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::{PUSH, Session, as_event, notice, rule, standard_with, stderr};

const HOST_TOKEN: &str = "this_host";
pub const NEEDS_OPS: &str = "override = { approvers = 'ops' }";

/// An enrolled machine on which `deploy` needs an approval.
pub(super) struct Enrolled {
    session: Session,
    key: SecretKey,
}

impl Deref for Enrolled {
    type Target = Session;

    fn deref(&self) -> &Session {
        &self.session
    }
}

impl Enrolled {
    pub fn new(more_rules: &str) -> Self {
        let machine = Self { session: Session::managed(""), key: SecretKey::generate().unwrap() };
        machine
            .set_policy(&standard_with(&(rule("a", "deny", &format!("command = 'deploy'\n{NEEDS_OPS}")) + more_rules)));
        machine.enrol(HOST_TOKEN);
        machine
    }

    fn set_policy(&self, text: &str) {
        self.scratch.write("managed.toml", format!("{text}\n[approval]\nkeys = ['{}']", self.key.public()));
    }

    fn enrol(&self, token: &str) {
        self.scratch.write("approval.json", json!({ "server": "http://127.0.0.1:1", "token": token }).to_string());
    }

    pub fn refusal_of(&self, call: &Value) -> Refusal {
        assert_eq!(self.verdict(call), "deny", "{call}");
        self.last_refusal()
    }

    pub fn last_refusal(&self) -> Refusal {
        let kept = fs::read(self.scratch.path(&format!("state/grants/refusals/{}.json", self.last_id()))).unwrap();
        serde_json::from_value(serde_json::from_slice::<Value>(&kept).unwrap()["refusal"].take()).unwrap()
    }

    /// Has the call refused, and saves a grant for it. Gives the grant's file.
    fn approve_with(&self, call: &Value, key: &SecretKey, change: impl FnOnce(&mut Terms)) -> PathBuf {
        let Refusal { id, call, matches, .. } = self.refusal_of(call);
        let (described, now) = (serde_json::from_str::<Call>(&call).unwrap(), Timestamp::now());
        let mut terms = Terms {
            id,
            host: Digest::of(HOST_TOKEN.as_bytes()),
            rules: described.rules().into_iter().map(str::to_owned).collect(),
            account: described.account,
            policy: described.policy,
            call: Digest::of(call.as_bytes()),
            issued: now,
            expires: now + SignedDuration::from_hours(1),
            requester: "Dee".into(),
            approvers: vec!["Ana".into()],
        };
        change(&mut terms);
        let approval = Some(terms.sign(key).unwrap());
        let grant = Grant {
            id,
            made: now,
            once: true,
            expires: None,
            project: None,
            reason: None,
            matches,
            spent_by: None,
            approval,
        };
        self.scratch.write(&format!("state/grants/{id}.approval.json"), serde_json::to_vec(&grant).unwrap())
    }

    pub fn approve(&self, command: &str) -> PathBuf {
        self.approve_with(&self.bash(command), &self.key, |_| ())
    }

    /// What the model is told of a call that has to be refused.
    fn refused_with(&self, command: &str) -> String {
        assert_eq!(self.verdict_on(command), "deny", "{command}");
        self.last_record()["content"]["reason"].as_str().unwrap().to_owned()
    }
}

fn edit(file: &Path, change: impl FnOnce(&mut Value)) {
    let mut grant = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
    change(&mut grant);
    fs::write(file, grant.to_string()).unwrap();
}

#[test]
fn the_refusal_names_request_to_the_model_and_the_user_and_allow_cannot_lift_it() {
    let machine = Enrolled::new("");
    let answered = machine.send(&machine.bash("deploy"));
    let (command, record) = (format!("`hookgate request {} --reason", machine.last_id()), machine.last_record());
    for text in [notice(&answered), record["content"]["reason"].as_str().unwrap()] {
        assert!(text.contains(&command) && text.contains("in ops") && !text.contains("hookgate allow"), "{text}");
    }
    assert!(stderr(&machine.allow_last(&["--once", "--reason", "x"]).failure()).contains("hookgate request"));

    // A grant that the user writes by hand, with the right fingerprints.
    let file = machine.approve("deploy");
    edit(&file, |grant| (grant["approval"], grant["reason"]) = (Value::Null, "x".into()));
    fs::rename(&file, file.with_extension("").with_extension("json")).unwrap();
    assert_eq!(machine.json(&["allow", "--list"]).as_array().unwrap().len(), 1);
    assert_eq!(machine.verdict_on("deploy"), "deny");
}

#[test]
fn an_approval_lets_its_call_through_once_across_all_of_its_events() {
    let machine = Enrolled::new("");
    machine.approve("deploy api");
    let id = machine.last_id();
    for other in ["deploy web", "deploy api; ls", "deploy  api", "cd .. && deploy api"] {
        assert!(machine.refused_with(other).contains(&format!("The approval {id} is for another call")));
    }
    let outside = machine.call("Bash", json!({ "command": "deploy api", "dangerouslyDisableSandbox": true }));
    let mut elsewhere = machine.bash("deploy api");
    elsewhere["cwd"] = json!(machine.scratch.path("home"));
    assert_eq!([machine.verdict(&outside), machine.verdict(&elsewhere)], ["deny", "deny"]);
    let mut check = machine.hookgate(&["check", "deploy api"]);
    check.args(&machine.policy).assert().success();

    let call =
        machine.call("Bash", json!({ "command": "deploy api", "description": "Again", "run_in_background": false }));
    assert!(notice(&machine.send(&call)).contains("which Ana approved"));
    let record = machine.last_record();
    assert_eq!(json!([record["verdict"], record["approval"], record["grants"]]), json!(["allow", id, [id]]));
    assert_eq!(machine.verdict(&as_event(&call, "PermissionRequest")), "allow");
    assert!(machine.send(&as_event(&call, "PostToolUse")).json["continue"].is_null());
    assert_eq!(machine.verdict(&call), "deny");
    assert!(machine.refused_with("deploy api").contains(&format!("The approval {id} has been used")));
}

#[test]
fn of_parallel_calls_one_gets_it() {
    let machine = Enrolled::new("");
    machine.approve("deploy");
    let hooks: Vec<_> = (0..8).map(|_| machine.hook(&machine.bash("deploy"))).collect();
    std::thread::scope(|scope| hooks.into_iter().for_each(|mut hook| _ = scope.spawn(move || hook.output().unwrap())));
    let records = crate::hook::records(&machine.scratch);
    assert_eq!(records.iter().filter(|record| record["verdict"] == "allow").count(), 1);
}

#[test]
fn a_copy_that_is_put_back_or_renamed_or_made_lasting_gives_no_second_use() {
    let machine = Enrolled::new("");
    let file = machine.approve("deploy");
    edit(&file, |grant| grant["once"] = false.into());
    let copy = fs::read(&file).unwrap();
    assert_eq!(machine.verdict_on("deploy"), "allow");
    assert!(machine.refused_with("deploy").contains("has been used"));

    fs::write(&file, &copy).unwrap();
    assert!(machine.refused_with("deploy").contains("has been used"));
    let next = machine.bash("deploy");
    edit(&file, |grant| {
        grant["spent_by"] = json!({ "session": "s", "call": next["tool_use_id"], "is_under_way": true })
    });
    assert_eq!(machine.verdict(&next), "deny");

    let renamed = machine.scratch.write("state/grants/0123456789abcdef.approval.json", &copy);
    edit(&renamed, |grant| grant["id"] = "0123456789abcdef".into());
    assert!(machine.refused_with("deploy").contains("0123456789abcdef was altered"));
}

#[test]
fn each_term_of_a_grant_binds_it() {
    type Change = fn(&mut Terms);
    let cases: [(Change, &str); 7] = [
        (|terms| terms.host = Digest::of(b"another"), "another machine"),
        (|terms| terms.account.push('x'), "another machine or account"),
        (|terms| terms.policy.clear(), "another policy"),
        (|terms| terms.rules = vec!["b".into()], "another call"),
        (|terms| terms.call = Digest::default(), "another call"),
        (|terms| terms.expires = terms.issued, "has expired"),
        (|terms| terms.issued += SignedDuration::from_hours(2), "this machine's clock"),
    ];
    for (change, expected) in cases {
        let machine = Enrolled::new("");
        machine.approve_with(&machine.bash("deploy"), &machine.key, change);
        assert!(machine.refused_with("deploy").contains(expected), "{expected}");
    }
    let machine = Enrolled::new("");
    machine.approve_with(&machine.bash("deploy"), &SecretKey::generate().unwrap(), |_| ());
    assert!(machine.refused_with("deploy").contains("a key that the policy does not name"));
    let file = machine.approve("deploy");
    fs::write(&file, fs::read_to_string(&file).unwrap().replace("Ana", "Eve")).unwrap();
    assert!(machine.refused_with("deploy").contains("was altered"));

    machine.approve("deploy");
    machine.enrol("another_host");
    assert!(machine.refused_with("deploy").contains("another machine"));
    machine.enrol(HOST_TOKEN);
    assert_eq!(machine.verdict_on("deploy"), "allow");
}

#[test]
fn an_approval_lifts_no_other_rule_and_is_kept_while_one_stands() {
    let others = rule("b", "deny", "command = 'wipe'") + &rule("c", "deny", "command = 'tag'\noverride = 'self'");
    let machine = Enrolled::new(&others);
    assert!(!machine.refused_with("deploy; wipe").contains("hookgate request"));

    machine.approve("deploy; tag");
    let id = machine.last_id();
    let answered = machine.send(&machine.bash("deploy; tag"));
    assert!(notice(&answered).contains("hookgate allow") && !notice(&answered).contains("hookgate request"));
    machine.stdout(&["allow", &id, "--once", "--reason", "x"]);
    assert_eq!([machine.verdict_on("deploy; tag"), machine.verdict_on("deploy; tag")], ["allow", "deny"]);
    machine.stdout(&["allow", "--revoke", &id]);
    assert!(!machine.scratch.path(&format!("state/grants/{id}.approval.json")).exists());
}

#[test]
fn the_user_is_told_why_nobody_can_be_asked() {
    let why = |machine: &Enrolled, call: &Value| {
        let answered = machine.send(call);
        assert!(!answered.json.to_string().contains("hookgate request"));
        notice(&answered).to_owned()
    };
    let machine = Enrolled::new(&rule("w", "deny", &format!("tools = ['Write']\n{NEEDS_OPS}")));
    let large = machine.call("Write", json!({ "file_path": "a.txt", "content": "word ".repeat(220_000) }));
    assert!(why(&machine, &large).contains("larger than the limit"));
    fs::remove_file(machine.scratch.path("approval.json")).unwrap();
    assert!(why(&machine, &machine.bash("deploy")).contains("not in a fleet"));
    machine
        .scratch
        .write("managed.toml", standard_with(&rule("a", "deny", &format!("command = 'deploy'\n{NEEDS_OPS}"))));
    assert!(why(&machine, &machine.bash("deploy")).contains("names no key"));
}

#[test]
fn the_agent_may_request_and_may_not_read_the_key_or_write_what_is_sent() {
    for pack in ["standard", "strict"] {
        let machine = Enrolled::new("");
        machine.set_policy(&format!("include = ['{pack}']\n[[adjust]]\nrules = ['git.force-main']\n{NEEDS_OPS}"));
        let told = machine.refused_with(PUSH);
        let command = told.split('`').find(|part| part.starts_with("hookgate request")).unwrap();
        assert_eq!(machine.verdict_on(&command.replace("WHY", "Roll back ~/app, see .env")), "allow", "{pack}");
        let state = machine.scratch.path("state").display().to_string();
        for command in [
            format!("cat {state}/keys/requests.key"),
            format!("echo x > {state}/grants/refusals/a.json"),
            "hookgate fleet publish b.json --group default".to_owned(),
            "hookgate fleet --server https://a.example --json token admin --name x".to_owned(),
        ] {
            assert_eq!(machine.verdict_on(&command), "deny", "{pack}: {command}");
        }
    }
}

#[test]
fn a_replay_counts_the_approval_only_while_the_same_group_may_give_it() {
    let machine = Enrolled::new("");
    machine.approve("deploy");
    assert_eq!(machine.verdict_on("deploy"), "allow");
    for (who, changed) in [(NEEDS_OPS, 0), ("override = 'self'", 0), ("override = { approvers = 'dba' }", 1), ("", 1)] {
        let text = standard_with(&rule("a", "deny", &format!("command = 'deploy'\n{who}")));
        let candidate = machine.scratch.write("candidate.toml", text);
        let report = machine.json(&["policy", "replay", candidate.to_str().unwrap()]);
        assert_eq!(json!([report["evaluated"], report["changed"]]), json!([2, changed]), "{who}");
    }
}

#[test]
fn the_stricter_override_of_two_adjustments_wins_in_either_order_and_keys_survive_flattening() {
    let [by_user, by_ops] =
        ["override = 'self'", NEEDS_OPS].map(|who| format!("[[adjust]]\nrules = ['git.*']\n{who}\n"));
    for adjustments in [format!("{by_user}{by_ops}"), format!("{by_ops}{by_user}")] {
        let machine = Enrolled::new("");
        machine.scratch.write("adjustments.toml", adjustments);
        machine.set_policy("include = ['standard', 'adjustments.toml']");
        let file = machine.scratch.path("managed.toml");
        fs::write(&file, Policy::from_file(&file).unwrap().flatten().unwrap()).unwrap();
        machine.approve(PUSH);
        assert_eq!(machine.verdict_on(PUSH), "allow");
    }
}

#[test]
fn mistakes_in_the_keys_about_approval_are_named() {
    let with = |rest: &str| rule("a", "deny", &format!("command = 'x'\n{rest}"));
    let cases = [
        (with(NEEDS_OPS), "names no key that may grant"),
        (format!("[[adjust]]\nrules = ['git.*']\n{NEEDS_OPS}"), "names no key that may grant"),
        (with("override = { approvers = ['a', 'b'] }"), "with one group"),
        (with("override = { approver = 'a' }"), "approvers = "),
        (with("override = { approvers = '' }"), "a group's name"),
        (rule("a", "deny", &format!("events = ['UserPromptSubmit']\n{NEEDS_OPS}")), "stops no tool call that"),
        ("[approval]\nkeys = ['abc']".to_owned(), "not a public key"),
    ];
    for (text, expected) in cases {
        let session = Session::managed(&standard_with(&text));
        let output = session.scratch.hookgate().args(["policy", "lint"]).arg(&session.policy[1]).output().unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(!output.status.success() && printed.contains(expected), "{text}: {printed}");
    }
    let machine = Enrolled::new("");
    machine.scratch.write("home/app/fleet.key", machine.key.expose());
    let mut sign = machine.scratch.hookgate();
    let signed = sign.args(["policy", "sign", "--version", "1"]).arg(&machine.policy[1]).assert().failure();
    assert!(stderr(&signed).contains("names the key that signs bundles"));
}
