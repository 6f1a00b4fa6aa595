use hookgate_gate::decide;
use hookgate_ledger::{Action, ActionKind, Digest, Entry, Trial};
use hookgate_model::Verdict;
use serde_json::{Value, json};

use crate::{allowing, bash, fake_token, outcome, policy, rule, tool, with, with_request};

fn payload_of(entry: &Entry) -> Value {
    entry.content.as_ref().unwrap().payload.to_value().unwrap()
}

fn summary(text: &str) -> Value {
    json!({ "sha256": Digest::of(text.as_bytes()).to_string(), "bytes": text.len() })
}

#[test]
fn the_envelope_says_who_what_and_why() {
    let policy = allowing(&rule("a", "deny", "command = 'deploy'"));
    let ids = ["session_id", "prompt_id", "tool_use_id", "agent_id", "agent_type"];
    let payload = ids.into_iter().fold(bash("deploy; uptime"), |payload, id| with(payload, id, id));
    let entry = with_request(payload, Some("claude-code_2-1-358_harness"), |request, context| {
        decide(request, &policy, &context).entry
    });
    assert_eq!(
        serde_json::to_value(&entry).unwrap(),
        json!({
            "host": "", "user": "", "agent": "claude", "client_version": "2.1.358", "session_id": "session_id", "prompt_id": "prompt_id",
            "tool_use_id": "tool_use_id", "agent_id": "agent_id", "agent_type": "agent_type", "event": "PreToolUse",
            "class": "gating", "tool": "Bash", "verdict": "deny", "enforced": true, "rules": ["a"], "layer": "managed",
            "policy_hash": policy.hash(),
        })
    );
    let ran = |target: &str, verdict, rules: &[&str]| Action {
        kind: ActionKind::Run,
        origin: None,
        target: target.into(),
        verdict: Some(verdict),
        rules: rules.iter().map(ToString::to_string).collect(),
    };
    assert_eq!(entry.actions(), [ran("deploy", Verdict::Deny, &["a"]), ran("uptime", Verdict::Allow, &[])]);
    assert_eq!(payload_of(&entry)["hookgate"], json!({ "home": "/home/dev", "project": "/home/dev/app" }));
}

#[test]
fn what_stops_nothing_is_recorded_as_not_enforced() {
    let config = |source| json!({ "hook_event_name": "ConfigChange", "source": source });
    for (payload, expected) in [
        (config("user_settings"), (Some(Verdict::Deny), true)),
        (config("policy_settings"), (Some(Verdict::Deny), false)),
        (with(bash("uptime"), "hook_event_name", "PostToolUse"), (Some(Verdict::Deny), false)),
        (json!({ "hook_event_name": "TeamStop", "stop_hook_active": true }), (None, false)),
        (json!({ "hook_event_name": "Notification" }), (None, false)),
    ] {
        let entry = outcome(&policy(""), payload).entry;
        assert_eq!((entry.verdict, entry.enforced), expected, "{}", entry.event);
    }
    let after = outcome(&allowing(""), with(bash("uptime"), "hook_event_name", "PostToolUse")).entry;
    assert_eq!(after.actions(), []);
}

#[test]
fn trials_and_exceptions_are_recorded() {
    let lift = "[[exception]]\nrules = ['b']\nreason = 'x'\ntools = 'Bash'";
    let policy = allowing(&(rule("a", "ask", "trial_until = 2099-01-01") + &rule("b", "deny", "") + lift));
    let entry = outcome(&policy, bash("uptime")).entry;
    let trial = Trial { verdict: Verdict::Ask, rules: vec!["a".into()] };
    assert_eq!((entry.verdict, entry.trial, entry.exceptions), (Some(Verdict::Allow), Some(trial), vec!["b".into()]));
}

#[test]
fn bodies_and_prompts_are_kept_as_a_hash_and_a_length() {
    let kept = |payload| payload_of(&outcome(&allowing(""), payload).entry);
    let written = kept(tool("Write", json!({ "file_path": "a.txt", "content": "dear diary" })));
    assert_eq!(written["tool_input"], json!({ "file_path": "a.txt", "content": summary("dear diary") }));
    assert_eq!(kept(json!({ "hook_event_name": "UserPromptSubmit", "prompt": "hi" }))["prompt"], summary("hi"));
    assert_eq!(kept(json!({ "hook_event_name": "ElicitationResult", "content": { "pin": 1 } })).get("content"), None);
    let (longest, too_long) = (format!(": {}", "a".repeat(65534)), format!(": {}", "a".repeat(65535)));
    assert_eq!(kept(bash(&longest))["tool_input"]["command"], json!(longest));
    assert_eq!(kept(bash(&too_long))["tool_input"]["command"], summary(&too_long));
}

#[test]
fn a_record_stays_small_however_large_the_call() {
    let many: Vec<_> = (0..40).map(|_| json!({ "text": " ".repeat(20_000) })).collect();
    let entry = outcome(&allowing(""), tool("mcp__a__b", json!({ "many": many }))).entry;
    assert!(entry.content.unwrap().payload.as_json().len() < 270_000);

    let programs: String = (0..500).map(|n| format!("p{n};")).collect();
    let entry = outcome(&allowing(&rule("a", "deny", "command = 'p499'")), bash(&programs)).entry;
    assert_eq!((entry.actions().len(), entry.actions()[0].target.as_str()), (200, "p499"));
}

#[test]
fn no_secret_reaches_a_record_or_a_reply() {
    let (token, password) = (fake_token(), "c0rrect-h0rse-battery");
    let start = token.get(4..12).unwrap();
    let policy = policy("[output]\npatterns = [{ name = 'own', regex = 'acme-[0-9]{6}' }]\nallow = ['ghp_.*']");
    for (payload, secret) in [
        (bash(&format!("deploy {token}")), start),
        (bash(&format!("deploy {} {token}", "a".repeat(130))), start),
        (bash(&format!("deploy --password {password} && login {password}")), password),
        (bash(&format!("cat https://bob:{password}@example.invalid/")), password),
        (bash("deploy acme-123456"), "123456"),
        (tool("mcp__a__b", json!({ "list": [{ "password": password }], &token: 1 })), password),
        (with(tool(&token, json!({ &token: 1 })), "session_id", token.clone()), start),
    ] {
        let written = format!("{:?}", outcome(&policy, payload));
        assert!(!written.contains(secret), "{written}");
    }
}

#[test]
fn actions_keep_their_order_while_all_of_them_fit() {
    let programs: Vec<_> = (0..200).map(|n| format!("p{n}")).collect();
    let entry = outcome(&allowing(&rule("a", "deny", "command = 'p199'")), bash(&programs.join(";"))).entry;
    assert_eq!(entry.actions().iter().map(|action| action.target.clone()).collect::<Vec<_>>(), programs);
}

#[test]
fn a_list_or_a_table_is_kept_up_to_a_limit() {
    let list = |length| json!(vec![0; length]);
    let table = |length| Value::Object((0..length).map(|n| (format!("{n:016}"), json!(0))).collect());
    for (fits, too_large) in [(list(4096), list(4097)), (table(2048), table(2049))] {
        let payload = tool("mcp__a__b", json!({ "a": fits, "b": too_large }));
        let kept = payload_of(&outcome(&allowing(""), payload).entry)["tool_input"].take();
        assert_eq!((&kept["a"], &kept["b"]), (&fits, &summary(&too_large.to_string())));
    }
}

#[test]
fn a_secret_is_replaced_wherever_it_recurs_even_cut_short() {
    let command = "deploy --password c0rrect-h0rse-battery; echo c0rrect-h0rse-battery c0rrect-h0 done";
    let entry = outcome(&allowing(""), bash(command)).entry;
    let clean = "deploy --password @; echo @ @ done".replace('@', "<REDACTED:password>");
    assert_eq!(payload_of(&entry)["tool_input"]["command"], json!(clean));
}

#[test]
fn actions_are_recorded_at_a_gate_and_later_only_with_a_refusal() {
    let recorded = |policy, event| outcome(&policy, with(bash("uptime"), "hook_event_name", event)).entry;
    let entries = [recorded(allowing(""), "PreToolUse"), recorded(policy(""), "PostToolUse")];
    let ran =
        |verdict| vec![Action { kind: ActionKind::Run, origin: None, target: "uptime".into(), verdict, rules: vec![] }];
    assert_eq!(entries.map(|entry| entry.actions().to_vec()), [Some(Verdict::Allow), Some(Verdict::Deny)].map(ran));
}

#[test]
fn only_listed_fields_are_kept_in_the_clear() {
    let kept = |payload| payload_of(&outcome(&allowing(""), payload).entry);
    let sent = kept(tool("SendMessage", json!({ "to": "main", "message": "dear diary", "new_key": "hi", "n": 1 })));
    assert_eq!(
        sent["tool_input"],
        json!({ "to": "main", "message": summary("dear diary"), "new_key": summary("hi"), "n": 1 })
    );
    assert_eq!(kept(with(bash("ls"), "new_field", "dear diary"))["new_field"], summary("dear diary"));
    let input = json!({ "repo": "app", "sql": "select 1", "new_path": "a b", "body": "word", "note": "dear diary" });
    let expected = json!({ "repo": "app", "sql": "select 1", "new_path": "a b", "body": summary("word"), "note": summary("dear diary") });
    assert_eq!(kept(tool("mcp__a__b", input))["tool_input"], expected);
}

#[test]
fn a_password_reaches_no_record_through_a_variable() {
    let many: String = (0..100).map(|n| format!("A{n}_PASSWORD=other-{n:03}-Xk29vQ; ")).collect();
    let padding = format!(" # {}", "x".repeat(70_000));
    for (password, before, usage, after) in [
        ("c0rrect-h0rse-battery", "", "git reset --hard $DB_PASSWORD", &*padding),
        ("C0rrect-H0rse-Battery", "", "curl https://$DB_PASSWORD.example.invalid/", ""),
        ("c0rrect-h0rse-battery", &many, "cat $DB_PASSWORD", ""),
        ("hunt3r2", "", "git reset --hard $DB_PASSWORD", &padding),
    ] {
        let command = format!("{before}DB_PASSWORD={password}; {usage}{after}");
        for payload in [bash(&command), tool("mcp__shell__run", json!({ "script": command }))] {
            let written = format!("{:?}", outcome(&policy(""), payload)).to_lowercase();
            assert!(written.contains("no rule allows") && !written.contains(&password.to_lowercase()), "{usage}");
        }
    }
}
