//! What the ledger is told of a call.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use hookgate_ledger::{self as ledger, ActionKind, Content, Entry, Trial};
use hookgate_policy::{Decision, Policy};
use hookgate_protocol::{Answer, Event, Stance};
use serde_json::{Value, json};

use crate::scrub::Scrubber;
use crate::{Call, Judgement};

/// Payload fields that the envelope has, or that say nothing of the call.
const NOT_CONTENT: [&str; 6] =
    ["hook_event_name", "session_id", "prompt_id", "tool_use_id", "agent_id", "transcript_path"];

/// The key under which a recorded payload has the home and the project, which a replay needs.
pub(crate) const SURROUNDINGS: &str = "hookgate";

const MOST_ACTIONS: usize = 200;

/// The part of a record that does not depend on the verdict.
pub(crate) fn entry(call: Call<'_>, policy: Option<&Policy>, scrubber: &mut Scrubber) -> Entry {
    let kept = call.payload.fields().iter().filter(|(key, _)| !NOT_CONTENT.contains(&key.as_str()));
    let mut payload = scrubber.fields(kept);
    if *call.event == Event::ElicitationResult {
        // What the user typed may be a short password, which even its hash would give away.
        payload.shift_remove("content");
    }
    let project = call.host.project().map(|project| scrubber.derived_text(project));
    payload.insert(SURROUNDINGS.to_owned(), json!({ "home": call.host.homes().first(), "project": project }));
    let event = scrubber.short_text(call.event.name());
    let mut text = |key| call.payload.text(key).map(|text| scrubber.short_text(text));
    Entry {
        client_version: call.client.map(|version| version.to_string()),
        session_id: text("session_id"),
        prompt_id: text("prompt_id"),
        tool_use_id: text("tool_use_id"),
        agent_id: text("agent_id"),
        agent_type: text("agent_type"),
        tool: text("tool_name"),
        event,
        class: call.event.spec().class.name().to_owned(),
        policy_hash: policy.map(Policy::hash),
        content: Some(Content { payload: Value::Object(payload).into(), ..Content::default() }),
        ..Entry::default()
    }
}

pub(crate) fn add_judgement(
    entry: &mut Entry,
    call: Call<'_>,
    judgement: &Judgement<'_>,
    answer: &Answer,
    scrubber: &Scrubber,
) {
    let decision = &judgement.decision;
    entry.verdict = judgement.verdict;
    entry.enforced = answer.stance != Stance::Neutral && call.event.can_be_stopped(call.payload);
    entry.rules = decision.rule_ids();
    entry.layer = decision.grounds().next().map(|(_, ground)| ground.layer.kind.name().to_owned());
    entry.exceptions = decision.lifted.iter().map(|rule| rule.id.clone()).collect();
    entry.trial = decision.after_trial.as_deref().and_then(trial);
    let content = entry.content.get_or_insert_default();
    if let Stance::Deny(reason) | Stance::Ask(reason) | Stance::Approve(reason) = &answer.stance {
        content.reason = Some(reason.clone());
    }
    // The events that follow a tool call repeat its actions, and the access map would count them twice.
    if call.event.spec().enforceable() || answer.stance != Stance::Neutral {
        content.actions = actions(judgement, scrubber);
    }
    if entry.verdict.is_none() {
        entry.rules = decision.context.iter().map(|rule| rule.id.clone()).collect();
    }
}

fn trial(after: &Decision<'_>) -> Option<Trial> {
    Some(Trial { verdict: after.verdict()?, rules: after.rule_ids() })
}

fn actions(judgement: &Judgement<'_>, scrubber: &Scrubber) -> Vec<ledger::Action> {
    let mut judged: Vec<_> = judgement.actions.iter().zip(&judgement.decision.actions).collect();
    if judged.len() > MOST_ACTIONS {
        judged.sort_by_key(|(_, judged)| Reverse(judged.verdict));
        judged.truncate(MOST_ACTIONS);
    }
    let recorded = judged.into_iter().map(|(action, judged)| {
        let mut target = scrubber.derived_text(&action.target());
        target.truncate(target.floor_char_boundary(1024));
        let rules: BTreeSet<_> = judged.rules().map(|rule| rule.id.clone()).collect();
        let kind = ActionKind::named(action.kind());
        ledger::Action { kind, target, verdict: judged.verdict, rules: rules.into_iter().collect() }
    });
    recorded.collect()
}
