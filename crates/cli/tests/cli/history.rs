//! `mark`, `after` and `over`, through the hook, replay and the policy commands.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::hook::{Answered, hook, records};
use crate::scratch::Scratch;

const OPEN: &str = "default = 'allow'\n";
const RULES: &str = r#"
[[rule]]
id = "acme.customer-data"
reason = "Customer data was read."
path = { glob = "data/customers/**", access = "read" }
mark = "customers"

[[rule]]
id = "acme.nothing-out"
verdict = "deny"
reason = "Nothing leaves after customer data was read."
after = "customers"
host = "*"

[[rule]]
id = "acme.builds"
verdict = "deny"
reason = "That is a lot of builds."
command = "make"
over = 3

[[rule]]
id = "acme.no-nmap"
verdict = "deny"
reason = "No scans."
command = "nmap"
"#;
const READ: &str = "cat data/customers/a.csv";
const SEND: &str = "curl https://example.com";

struct Gate(Scratch);

impl Gate {
    fn under(rules: &str) -> Self {
        let scratch = Scratch::new();
        scratch.write("home/app/managed.toml", [OPEN, rules].concat());
        Self(scratch)
    }

    fn event(&self, session: &str, mut fields: Value) -> Answered {
        (fields["session_id"], fields["cwd"]) = (session.into(), json!(self.0.path("home/app")));
        hook(&self.0, &["--policy", "managed.toml"], fields.to_string())
    }

    fn run(&self, session: &str, command: &str) -> Answered {
        self.event(session, call("PreToolUse", None, command))
    }

    /// Whether each command is refused, in one session.
    fn refuses<const N: usize>(&self, session: &str, commands: [&str; N]) -> [bool; N] {
        commands.map(|command| self.run(session, command).decision() == Some("deny"))
    }

    fn policy(&self, arguments: &[&str]) -> (bool, String) {
        let output = self.0.hookgate().arg("policy").args(arguments).output().unwrap();
        (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    }

    /// Each rule that the candidate changes a verdict by, with the number of calls.
    fn changes(&self, rules: &str, transcripts: &[&str]) -> Value {
        self.0.write("home/app/candidate.toml", [OPEN, rules].concat());
        let arguments = [&["replay", "candidate.toml", "--json", "--state-dir", "../../state"], transcripts].concat();
        let report: Value = serde_json::from_str(&self.policy(&arguments).1).unwrap();
        assert_ne!(report["evaluated"], 0);
        let mut changes: Vec<_> =
            report["changes"].as_array().unwrap().iter().map(|one| json!([one["rule"], one["calls"]])).collect();
        changes.sort_by_key(Value::to_string);
        changes.into()
    }

    fn files(&self) -> Vec<PathBuf> {
        let mut files: Vec<_> =
            fs::read_dir(self.0.path("state/history")).unwrap().map(|file| file.unwrap().path()).collect();
        files.sort();
        files
    }
}

fn call(event: &str, id: Option<&str>, command: &str) -> Value {
    json!({ "hook_event_name": event, "tool_use_id": id, "tool_name": "Bash", "tool_input": { "command": command } })
}

fn mention() -> Value {
    json!({ "hook_event_name": "UserPromptSubmit", "prompt": "Sum up @data/customers/a.csv" })
}

#[test]
fn a_mark_holds_in_its_session_its_subagents_and_its_own_call() {
    let gate = Gate::under(RULES);
    assert_eq!(gate.refuses("a", [SEND, READ, SEND, "ls"]), [false, false, true, false]);
    let mut in_subagent = call("PreToolUse", None, SEND);
    in_subagent["agent_id"] = "a1".into();
    assert_eq!(gate.event("a", in_subagent).decision(), Some("deny"));

    let (both, scanning) = (format!("{READ} | {SEND} -d @-"), format!("{READ}; nmap"));
    assert_eq!(gate.refuses("b", [&both, &scanning, SEND]), [true, true, false]);
    assert_eq!(gate.event("c", mention()).json, json!({}));
    assert_eq!(gate.refuses("c", [SEND]), [true]);
}

#[test]
fn a_call_is_counted_once_across_its_events_and_not_at_all_if_refused() {
    let gate = Gate::under(RULES);
    assert_eq!(gate.refuses("a", ["make; nmap"]), [true]);
    assert_eq!(gate.event("a", call("PreToolUse", Some("0"), "make")).decision(), None);
    assert_eq!(gate.event("a", call("PreToolUse", Some("0"), "make; nmap")).decision(), Some("deny"));
    for id in ["1", "2", "3"].map(Some) {
        for (event, id) in [("PreToolUse", id), ("PreToolUse", id), ("PermissionRequest", None), ("PostToolUse", id)] {
            assert_eq!(gate.event("a", call(event, id, "make && make")).json, json!({}), "{event} {id:?}");
        }
    }
    assert_eq!(gate.event("a", call("PreToolUse", Some("4"), "make && make")).decision(), Some("deny"));
    assert_eq!(gate.changes(RULES, &[]), json!([]));
}

#[test]
fn racing_hooks_do_not_exceed_the_limit() {
    let gate = Gate::under(RULES);
    let passed = std::thread::scope(|scope| {
        let racing = Vec::from_iter((0..12).map(|_| scope.spawn(|| gate.run("a", "make"))));
        racing.into_iter().filter_map(|hook| hook.join().ok()).filter(|answer| answer.decision().is_none()).count()
    });
    assert_eq!((passed, gate.changes(RULES, &[])), (3, json!([])));
}

#[test]
fn layers_do_not_share_marks() {
    let gate = Gate::under(RULES);
    let own = "[[rule]]\nid = 'a'\ncommand = 'ls'\nmark = 'customers'\n[[rule]]\nid = 'b'\nverdict = 'deny'\ncommand = 'pwd'\nafter = 'customers'";
    gate.0.write("home/app/.hookgate/policy.toml", own);
    assert_eq!(gate.refuses("a", ["ls", SEND, "pwd"]), [false, false, true]);
    assert_eq!(gate.refuses("b", [READ, "pwd", SEND]), [false, false, true]);
}

#[test]
fn a_mark_on_trial_is_recorded_and_stops_nothing() {
    let gate = Gate::under(&RULES.replace("mark =", "trial_until = 2999-01-01\nmark ="));
    assert_eq!(gate.refuses("a", [READ, SEND]), [false, false]);
    assert_eq!(records(&gate.0)[1]["trial"], json!({ "verdict": "deny", "rules": ["acme.nothing-out"] }));
}

#[test]
fn a_call_that_was_replaced_marks_once_it_has_run() {
    let gate = Gate::under(RULES);
    gate.event("a", call("PreToolUse", Some("1"), "ls"));
    gate.event("a", call("PostToolUse", Some("1"), READ));
    assert_eq!(gate.refuses("a", [SEND]), [true]);
    assert_eq!(gate.changes(RULES, &[]), json!([]));
}

#[test]
fn a_damaged_history_counts_as_marked_until_the_user_deletes_it() {
    let gate = Gate::under(RULES);
    gate.run("a", "make");
    let file = &gate.files()[0];
    for damage in ["", "{}", "{\"tally\""] {
        fs::write(file, damage).unwrap();
        assert_eq!(gate.refuses("a", ["ls", READ, "make"]), [false, false, true]);
        let refusal = gate.run("a", SEND).reason().lines().next().unwrap().to_owned();
        assert!(refusal.contains("is damaged; start a new session, or have the user delete that file"), "{refusal}");
    }
    let clearing = [format!("rm {}", file.display()), "rm -r ../../state".into(), "mv ../../state/history /tmp".into()];
    assert_eq!(gate.refuses("a", clearing.each_ref().map(String::as_str)), [true; 3]);
    fs::remove_file(file).unwrap();
    assert_eq!(gate.refuses("a", [SEND, "rm -r build"]), [false; 2]);
    assert_eq!(gate.changes(RULES, &[]), json!([]));
}

#[test]
fn a_mark_that_cannot_be_kept_refuses_its_call() {
    let gate = Gate::under(RULES);
    gate.0.write("state/history", "in the way");
    assert_eq!(gate.refuses("a", ["ls", READ, SEND]), [false, true, true]);
    assert_eq!(records(&gate.0)[1]["fault"], "history");
}

#[test]
fn nothing_is_kept_until_a_rule_needs_it_and_idle_histories_go() {
    let gate = Gate::under(RULES);
    gate.run("a", "ls");
    assert!(!gate.0.path("state/history").exists());
    ["a", "b", "c"].into_iter().for_each(|session| drop(gate.run(session, READ)));
    let long_ago = SystemTime::now() - Duration::from_secs(91 * 24 * 60 * 60);
    gate.files()
        .iter()
        .for_each(|file| File::options().write(true).open(file).unwrap().set_modified(long_ago).unwrap());
    gate.run("b", SEND);
    gate.event("a", json!({ "hook_event_name": "SessionStart", "source": "resume" }));
    assert_eq!(gate.files().len(), 4);
    assert_eq!(["a", "b", "c"].map(|session| gate.refuses(session, [SEND])), [[true], [true], [false]]);
}

#[test]
fn a_candidate_is_replayed_over_the_ledger_in_order() {
    let work = |gate: &Gate| {
        gate.refuses("a", [SEND, READ, "make", "make"]);
        gate.refuses("b", [SEND, "make"]);
        gate.refuses("a", [SEND, "make", "make", "make"]);
        gate.event("c", mention());
        gate.run("c", SEND);
    };
    let (open, guarded) = (Gate::under(""), Gate::under(RULES));
    [&open, &guarded].into_iter().for_each(work);
    assert_eq!(open.changes(RULES, &[]), json!([["acme.builds", 2], ["acme.nothing-out", 2]]));
    assert_eq!(guarded.changes(RULES, &[]), json!([]));
    assert_eq!(guarded.changes(&RULES.replace("over = 3", "over = 4"), &[]), json!([["acme.builds", 1]]));
}

#[test]
fn a_session_keeps_its_history_across_a_long_ledger() {
    let gate = Gate::under("");
    // Long enough that the ledger is replayed in many parts, on several threads.
    let filler = format!("echo {}", "word ".repeat(12_000));
    for command in [SEND, "make", READ, "make", "make", SEND, "make", "make"] {
        gate.refuses("a", [command, &filler, &filler, &filler]);
    }
    assert_eq!(gate.changes(RULES, &[]), json!([["acme.builds", 2], ["acme.nothing-out", 1]]));
}

#[test]
fn transcripts_of_one_session_are_replayed_together_in_order() {
    let gate = Gate::under("");
    let line = |session: &str, second: u32, kind: &str, content: Value| {
        let time = format!("2026-01-01T00:00:{second:02}.000Z");
        json!({ "type": kind, "sessionId": session, "timestamp": time, "cwd": "/srv/app", "message": { "content": content } })
            .to_string()
            + "\n"
    };
    let ran = |session, second: u32, command: &str| {
        let call = json!({ "type": "tool_use", "id": format!("t{}", 60 - second), "name": "Bash", "input": { "command": command } });
        line(session, second, "assistant", json!([call]))
    };
    gate.0.write("home/app/a.jsonl", ran("a", 1, SEND) + &ran("a", 3, SEND));
    gate.0.write("home/app/agent.jsonl", ran("a", 2, READ));
    gate.0.write(
        "home/app/b.jsonl",
        ran("b", 4, SEND) + &line("b", 5, "user", mention()["prompt"].take()) + &ran("b", 6, SEND),
    );
    assert_eq!(gate.changes(RULES, &["a.jsonl", "b.jsonl", "agent.jsonl"]), json!([["acme.nothing-out", 2]]));
}

#[test]
fn examples_can_be_sequences() {
    let with = |sending: &str, building: &str| {
        let rules =
            RULES.replace("host =", &format!("{sending}\nhost =")).replace("over =", &format!("{building}\nover ="));
        Gate::under(&rules).policy(&["test", "managed.toml"])
    };
    let sending =
        format!("examples = {{ match = [['{READ}', '{SEND}']], miss = ['{SEND}', ['{READ}; nmap', '{SEND}']] }}");
    let building =
        "examples = { match = [[{ times = 3, call = 'make' }, 'make']], miss = [[{ times = 3, call = 'make' }]] }";
    let (passed, said) = with(&sending, building);
    assert!(passed, "{said}");
    let (passed, said) = with(&format!("examples.match = [['ls', '{SEND}']]"), "");
    assert!(!passed && said.contains("should match `ls`, then `curl"), "{said}");
    assert!(with("examples.match = [[]]", "").1.contains("a sequence has from 1 to 10000 calls"));
}

#[test]
fn the_policy_commands_know_the_keys() {
    let gate = Gate::under(RULES);
    let (is_clean, said) = Gate::under(&format!("include = ['guards']{RULES}")).policy(&["lint", "managed.toml"]);
    assert!(is_clean, "{said}");
    let shown = gate.policy(&["show", "managed.toml"]).1;
    assert!(["marks customers", "after customers", "over 3"].iter().all(|key| shown.contains(key)), "{shown}");
    let said =
        Gate::under(&RULES.replace("after = \"customers", "after = \"customer")).policy(&["lint", "managed.toml"]).1;
    assert!(
        said.contains("no rule of this layer sets the mark `customer`") && said.contains("did you mean `customers`?"),
        "{said}"
    );

    let render = ["settings", "render", "--policy", "managed.toml", "--bin", "/usr/bin/hookgate"];
    let rendered = String::from_utf8(gate.0.hookgate().args(render).output().unwrap().stdout).unwrap();
    assert!(rendered.contains("Bash(nmap *)") && !rendered.contains("Bash(make"), "{rendered}");

    gate.0.write("home/app/top.toml", "include = ['managed.toml']");
    let flat = hookgate_policy::Policy::from_file(&gate.0.path("home/app/top.toml")).unwrap().flatten().unwrap();
    assert_eq!(hookgate_policy::Policy::from_text("flat", &flat).unwrap().history_rules().count(), 3);
}
