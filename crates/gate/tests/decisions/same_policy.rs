//! A replay under the policy that decided changes nothing.

use std::fs;

use hookgate_actions::{HostMachine, RealFileSystem};
use hookgate_corpus::Call;
use hookgate_gate::{Context, Replayed, replay};
use hookgate_model::Verdict;
use hookgate_policy::Policy;
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::{bash, decided, outcome, policy, tool, with, with_request};

#[test]
fn over_all_the_corpora() {
    for pack in ["standard", "strict"] {
        let policy = Policy::built_in(pack).unwrap();
        let (calls, mut not_evaluated) = (hookgate_corpus::all_tool_calls(), Vec::new());
        for Call { tool: name, input, .. } in &calls {
            match replay(
                hookgate_agents::ALL,
                &outcome(&policy, tool(name, input.clone())).entry,
                &policy,
                Timestamp::UNIX_EPOCH,
            ) {
                Replayed::Same(_) => {}
                Replayed::Impossible(why) => not_evaluated.push(format!("{input}: {why}")),
                other => unreachable!("{pack}: {input}: {other:?}"),
            }
        }
        // Only a secret or a body that the record lacks may stand in the way.
        assert!(not_evaluated.len() * 100 < calls.len(), "{pack}: {not_evaluated:#?}");
    }
}

#[cfg(unix)]
#[test]
fn where_the_disk_decided_and_has_changed_since() {
    let home = tempfile::tempdir().unwrap();
    let app = home.path().join("app");
    for (file, text) in
        [(".git/HEAD", "ref: refs/heads/main\n"), (".env", "KEY=\"first\nsecond\"\n"), ("tls/site.key", "")]
    {
        fs::create_dir_all(app.join(file).parent().unwrap()).unwrap();
        fs::write(app.join(file), text).unwrap();
    }
    std::os::unix::fs::symlink(".env", app.join("notes.md")).unwrap();
    let (policy, app) = (Policy::built_in("standard").unwrap(), app.to_str().unwrap().to_owned());
    let record = |payload: Value| {
        let host =
            &HostMachine::new([home.path().to_str().unwrap()], &app, RealFileSystem).with_own_paths(["/opt/gate"]);
        let payload = with(payload, "cwd", app.as_str());
        with_request(payload, None, |request, context| decided(request, &policy, &Context { host, ..context }).entry)
    };
    let commands =
        ["git push --force", "cat notes.md", "cat tls/*", "cut -d= -f1 .env", "cp .env.example .env", "rm /opt/gate"];
    let entries = commands.map(|command| record(bash(command)));
    home.close().unwrap();
    for entry in entries {
        assert!(!format!("{entry:?}").contains("second"));
        assert_eq!(
            replay(hookgate_agents::ALL, &entry, &policy, Timestamp::UNIX_EPOCH),
            Replayed::Same(Verdict::Deny),
            "{entry:?}"
        );
    }
}

#[test]
fn a_verdict_on_a_body_is_not_taken_for_a_change() {
    let policy = policy("include = ['standard']\n[output]\nredact = true");
    let entry =
        outcome(&policy, tool("Write", json!({ "file_path": "a.ini", "content": "key=<REDACTED:token>" }))).entry;
    assert_eq!(entry.rules, ["output.placeholder"]);
    let replayed = replay(hookgate_agents::ALL, &entry, &policy, Timestamp::UNIX_EPOCH);
    assert_eq!(replayed, Replayed::Impossible("a text that decided it was not kept"));
}

#[test]
fn where_the_result_of_a_write_to_the_settings_decided() {
    let home = tempfile::tempdir().unwrap();
    let (policy, app) = (Policy::built_in("standard").unwrap(), home.path().to_str().unwrap().to_owned());
    let record = |settings: Value| {
        let host = &HostMachine::new(["/home/dev"], &app, RealFileSystem);
        let call = tool(
            "Write",
            json!({ "file_path": format!("{app}/.claude/settings.json"), "content": settings.to_string() }),
        );
        with_request(call, None, |request, context| decided(request, &policy, &Context { host, ..context }).entry)
    };
    let entries =
        [json!({ "model": "opus" }), json!({ "apiKeyHelper": "x" }), json!({ "disableAllHooks": true })].map(record);
    home.close().unwrap();
    let replayed = entries.map(|entry| replay(hookgate_agents::ALL, &entry, &policy, Timestamp::UNIX_EPOCH));
    assert_eq!(replayed, [Verdict::Allow, Verdict::Ask, Verdict::Deny].map(Replayed::Same));
}
