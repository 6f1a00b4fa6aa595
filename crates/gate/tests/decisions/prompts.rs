//! Mentioned files and relayed messages, which reach the model with no tool event.

use hookgate_gate::{Audience, Context, Outcome, Reminder, Session, SessionChange};
use hookgate_model::{Sender, Stance};
use hookgate_policy::Policy;
use serde_json::{Value, json};

use crate::store::Memory;
use crate::{HIDDEN, decided, fake_token, outcome, policy, with_request};

fn standard(output: &str) -> Policy {
    policy(&format!("include = ['standard']\n[output]\n{output}"))
}

fn prompt(text: &str) -> Value {
    json!({ "hook_event_name": "UserPromptSubmit", "cwd": "/home/dev/app", "prompt": text })
}

fn monitored(line: &str) -> Value {
    prompt(&format!("<task-notification>\n<task-id>b1</task-id>\n<event>{line}</event>\n</task-notification>"))
}

#[derive(Default)]
struct Remembering {
    reminders: Vec<Reminder>,
    has_no_tasks: bool,
}

impl Session for Remembering {
    fn reminders(&self) -> Vec<(String, Reminder)> {
        self.reminders.iter().enumerate().map(|(key, reminder)| (key.to_string(), reminder.clone())).collect()
    }

    fn lacks(&self, _: Sender<'_>) -> bool {
        self.has_no_tasks
    }
}

fn in_session(session: &Remembering, payload: Value) -> Outcome<'static> {
    with_request(payload, None, |request, context| decided(request, &standard(""), &Context { session, ..context }))
}

fn kept(outcome: &Outcome<'_>) -> Reminder {
    let [SessionChange::Keep(reminder)] = outcome.changes.as_slice() else { unreachable!("{outcome:?}") };
    assert!(matches!(outcome.answer.stance, Stance::Deny(_)) && reminder.audience == Audience::Model);
    reminder.clone()
}

#[test]
fn a_mentioned_file_with_a_secret_refuses_the_prompt() {
    let rules = |settings, file: &[u8]| {
        let store = &Memory { file: Some(file.into()), ..Memory::default() };
        let outcome = with_request(prompt("see @config.yml"), None, |request, context| {
            decided(request, &standard(settings), &Context { store, ..context })
        });
        assert!(!format!("{outcome:?}").contains(&fake_token()));
        outcome.entry.rules
    };
    let (token, password) = (format!("key: {}", fake_token()), b"password = \"c0rrect-h0rse-battery\"");
    let utf16: Vec<u8> = format!("\u{feff}{token}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (settings, file) in
        [("", token.as_bytes()), ("", &utf16), ("redact = true", token.as_bytes()), ("redact = true", password)]
    {
        assert_eq!(rules(settings, file), ["output.mention"]);
    }
    assert_eq!([rules("", b"port: 80"), rules("", password)], [[""; 0]; 2]);
}

#[test]
fn a_mention_in_a_relayed_message_is_no_read_unless_a_person_typed_it() {
    assert_eq!(in_session(&Remembering::default(), monitored("see @.env now")).answer.stance, Stance::Neutral);
    let typed = in_session(&Remembering { has_no_tasks: true, ..Remembering::default() }, monitored("see @.env now"));
    assert!(matches!(typed.answer.stance, Stance::Deny(_)) && typed.changes.is_empty());
}

#[test]
fn a_withheld_message_is_told_to_the_model_with_its_text_only_if_redaction_is_on() {
    let told = |settings, line: &str| kept(&outcome(&standard(settings), monitored(line))).text;
    let plain = told("", &format!("got {}", fake_token()));
    assert!(
        plain.starts_with("hookgate withheld a message to you from the background task b1.") && !plain.contains("got")
    );
    assert!(told("redact = true", &format!("got {}", fake_token())).contains(&format!("<event>got {HIDDEN}</event>")));
    assert!(
        told("redact = ['Bash']", "DB_PASSWORD=c0rrect-h0rse-battery ok")
            .contains("DB_PASSWORD=<REDACTED:password> ok")
    );
}

#[test]
fn the_model_is_told_at_the_next_event_that_reaches_it() {
    let reminder = kept(&outcome(&standard(""), monitored(&fake_token())));
    let (text, dropped) = (vec![reminder.text.clone()], vec![SessionChange::Drop("0".into())]);
    let session = Remembering { reminders: vec![reminder], ..Remembering::default() };
    for payload in [prompt("go on"), json!({ "hook_event_name": "PostToolBatch" })] {
        let next = in_session(&session, payload);
        assert_eq!((&next.answer.context, &next.changes), (&text, &dropped));
    }
    let stop = in_session(&session, json!({ "hook_event_name": "Stop" }));
    assert_eq!((&stop.answer.before_stopping, &stop.changes), (&text, &dropped));
    for payload in [prompt(&fake_token()), json!({ "hook_event_name": "PostToolBatch", "agent_id": "a1" })] {
        assert_eq!(in_session(&session, payload).changes, []);
    }
}

#[test]
fn after_a_secret_has_ended_the_turn_only_a_person_starts_the_next() {
    let batch = json!({ "hook_event_name": "PostToolBatch", "tool_calls": [{ "tool_response": fake_token() }] });
    let stopped = outcome(&standard(""), batch);
    let [SessionChange::Keep(reminder)] = stopped.changes.as_slice() else { unreachable!("{stopped:?}") };
    let session = Remembering { reminders: vec![reminder.clone()], ..Remembering::default() };
    assert!(kept(&in_session(&session, monitored("build done"))).text.contains("The last turn was stopped"));
    let typed = in_session(&session, prompt("go on"));
    assert_eq!((typed.answer.stance, typed.changes), (Stance::Neutral, vec![SessionChange::Drop("0".into())]));
}

#[test]
fn a_message_that_a_rule_refuses_is_not_relayed_with_its_secret_redacted() {
    let rule = crate::rule("a", "deny", "events = ['UserPromptSubmit']\nfield = { prompt = '*merger*' }");
    let policy = policy(&format!("include = ['standard']\noutput = {{ redact = true }}\n{rule}"));
    let told = kept(&outcome(&policy, monitored(&format!("merger {}", fake_token())))).text;
    assert!(!told.contains("merger"), "{told}");
}
