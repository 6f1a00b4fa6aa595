//! What the ledger is told of a request.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use hookgate_actions::{Origin, Snapshot, TracedAction};
use hookgate_ledger::{self as ledger, Content, Entry, Trial};
use hookgate_model::{Answer, Event, Request, Stance, text};
use hookgate_policy::{Decision, Policy};
use serde_json::{Value, json};

use crate::allow_list::Place;
use crate::scrub::Scrubber;
use crate::{Context, Judgement, scripts};

/// Payload fields that the envelope has, or that say nothing of the call.
const NOT_CONTENT: [&str; 6] =
    ["hook_event_name", "session_id", "prompt_id", "tool_use_id", "agent_id", "transcript_path"];

/// The key under which a recorded payload has the snapshot of the host, which a replay needs.
pub(crate) const SNAPSHOT: &str = "hookgate";
/// Stands in the snapshot in place of observations that were too many to keep.
pub(crate) const TOO_MUCH_OBSERVED: &str = "too much";
const MAX_OBSERVED_BYTES: usize = 64 << 10;

const MAX_ACTIONS: usize = 200;
const MAX_TARGET_BYTES: usize = 1024;

/// The part of a record that does not depend on the verdict. Judge first, so that it has what was read from the disk.
pub(crate) fn entry(
    request: &Request<'_>,
    policy: Option<&Policy>,
    context: &Context<'_>,
    scrubber: &mut Scrubber,
) -> Entry {
    let fields = request.payload.fields().iter().filter(|(key, _)| !NOT_CONTENT.contains(&key.as_str()));
    let mut payload = scrubber.fields(Place::top(request), fields);
    if request.event == Event::ElicitationResult {
        // What the user typed may be a short password, which even its hash would give away.
        payload.shift_remove("content");
    }
    payload.values_mut().for_each(|value| scrubber.finish(value));
    payload.insert(SNAPSHOT.to_owned(), json!(snapshot(request, context, scrubber)));
    let name = |text: Option<&str>| text.map(|text| scrubber.name(text));
    Entry {
        agent: Some(request.agent.name().to_owned()),
        client_version: request.client.map(|version| version.to_string()),
        session_id: name(request.ids.session),
        prompt_id: name(request.ids.prompt),
        tool_use_id: name(request.ids.tool_use),
        agent_id: name(request.ids.subagent),
        agent_type: name(request.agent_type),
        tool: name(request.tool),
        event: scrubber.name(request.event.name()),
        class: request.event.spec().class.name().to_owned(),
        policy_hash: policy.map(Policy::hash),
        content: Some(Content { payload: Value::Object(payload).into(), ..Content::default() }),
        ..Entry::default()
    }
}

fn snapshot(request: &Request<'_>, context: &Context<'_>, scrubber: &Scrubber) -> Snapshot {
    let mut whole = context.host.snapshot();
    let project = whole.project.as_deref().map(|project| scrubber.derived_text(project));
    // Only these are ever replayed.
    if !request.event.spec().enforceable() || (request.wants.is_empty() && whole.observed.is_empty()) {
        return Snapshot { home: whole.home, project, elsewhere: whole.elsewhere, ..Snapshot::default() };
    }
    scripts::drop_bodies(&mut whole.observed, scrubber);
    let texts = whole.observed.iter().flat_map(|(question, answers)| answers.iter().chain([question]));
    let observed = if texts.map(String::len).sum::<usize>() > MAX_OBSERVED_BYTES {
        [(TOO_MUCH_OBSERVED.to_owned(), Vec::new())].into()
    } else {
        let clean = |text: &String| scrubber.derived_text(text);
        whole
            .observed
            .iter()
            .map(|(question, answers)| (clean(question), answers.iter().map(clean).collect()))
            .collect()
    };
    Snapshot { project, observed, ..whole }
}

/// The input of a recorded tool call as it was kept, with the other calls that it stands for.
pub(crate) fn tool_input(entry: &Entry) -> Option<Value> {
    let payload = entry.content.as_ref()?.payload.to_value().ok()?;
    Some(json!([payload.get("tool_input")?, payload.get("other_calls")]))
}

pub(crate) fn add_judgement(entry: &mut Entry, request: &Request<'_>, judgement: &Judgement<'_>, answer: &Answer) {
    let decision = &judgement.decision;
    entry.verdict = judgement.verdict;
    entry.enforced = answer.stance != Stance::Neutral && request.can.stop;
    entry.rules = decision.rule_ids();
    entry.layer = decision.grounds().next().map(|(_, ground)| ground.layer.kind.name().to_owned());
    entry.exceptions = decision.lifted.iter().map(|rule| rule.id.clone()).collect();
    entry.trial = decision.after_trial.as_deref().and_then(trial);
    let content = entry.content.get_or_insert_default();
    if let Stance::Deny(reason) | Stance::Ask(reason) | Stance::Approve(reason) = &answer.stance {
        content.reason = Some(reason.clone());
    }
    if entry.verdict.is_none() {
        entry.rules = decision.context.iter().map(|rule| rule.id.clone()).collect();
    }
}

pub(crate) fn add_actions(
    entry: &mut Entry,
    request: &Request<'_>,
    judgement: &Judgement<'_>,
    answer: &Answer,
    scrubber: &Scrubber,
) {
    // The events that follow a tool call repeat its actions, and the access map would count them twice.
    if request.event.spec().enforceable() || answer.stance != Stance::Neutral {
        entry.content.get_or_insert_default().actions = actions(judgement, scrubber);
    }
}

fn trial(after: &Decision<'_>) -> Option<Trial> {
    Some(Trial { verdict: after.verdict()?, rules: after.rule_ids() })
}

pub(crate) fn actions(judgement: &Judgement<'_>, scrubber: &Scrubber) -> Vec<ledger::Action> {
    let mut judged: Vec<_> = judgement.actions.iter().zip(&judgement.decision.actions).collect();
    // A script may do thousands of things, and its words may be secrets that no scanner knows.
    judged.retain(|(action, judged)| {
        !action.origin.is_stored() || judged.verdict.is_some() || scripts::is_unread(action)
    });
    if judged.len() > MAX_ACTIONS {
        judged.sort_by_key(|(_, judged)| Reverse(judged.verdict));
        judged.truncate(MAX_ACTIONS);
    }
    let recorded = judged.into_iter().map(|(action, judged): (&TracedAction, _)| {
        let target = text::clip(&scrubber.derived_text(&action.target()), MAX_TARGET_BYTES).to_owned();
        let rules: BTreeSet<_> = judged.rules().map(|rule| rule.id.clone()).collect();
        let origin = match &action.origin {
            Origin::Call => None,
            Origin::Script(place) => {
                Some(text::clip(&scrubber.derived_text(&place.to_string()), MAX_TARGET_BYTES).to_owned())
            }
        };
        ledger::Action {
            kind: action.kind(),
            target,
            origin,
            verdict: judged.verdict,
            rules: rules.into_iter().collect(),
        }
    });
    recorded.collect()
}
