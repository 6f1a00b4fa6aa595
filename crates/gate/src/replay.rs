//! Decides a recorded request again, under another policy.

use hookgate_actions::{HostMachine, SCRIPT_IS_COMMITTED, Snapshot};
use hookgate_ledger::Entry;
use hookgate_model::{Agent, ClientVersion, Delivery, Event, Payload, Request, Verdict};
use hookgate_policy::Policy;
use hookgate_secrets::{Scanner, contains_placeholder, placeholders};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::allow_list::Place;
use crate::candidate::Candidate;
use crate::decide::{Wanted, decide_for};
use crate::judge::enforceable;
use crate::record::{SNAPSHOT, TOO_MUCH_OBSERVED};
use crate::replayer::{ReplayedSession, Replayer};
use crate::scrub::is_summary;
use crate::{Context, GrantStore, Objection, Outcome, decide, scripts};

/// What became of one record. No verdict at all counts as allow.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Replayed {
    /// Its event stops nothing, so there is no verdict to compare.
    NotAGate,
    /// The record lacks something that the verdict may depend on, for this reason.
    Impossible(&'static str),
    Same(Verdict),
    /// `rules` are the candidate's where it is stricter, and the recorded ones where it is more lenient.
    Changed {
        before: Verdict,
        after: Verdict,
        rules: Vec<String>,
        action: String,
    },
}

/// Replays one record alone. For a series, use a [`Replayer`].
pub fn replay(agents: &[&dyn Agent], entry: &Entry, candidate: &Policy, now: Timestamp) -> Replayed {
    Replayer::new(agents, candidate, now).record(entry)
}

/// The one that the record is of.
pub(crate) fn agent_of<'a>(entry: &Entry, agents: &[&'a dyn Agent]) -> Option<&'a dyn Agent> {
    agents.iter().copied().find(|agent| Some(agent.name()) == entry.agent())
}

pub(crate) fn replay_in(
    agent: &dyn Agent,
    entry: &Entry,
    candidate: &Candidate,
    session: &ReplayedSession,
) -> Replayed {
    if !Event::named(&entry.event).spec().enforceable() {
        return Replayed::NotAGate;
    }
    try_to_replay(agent, entry, candidate, session).unwrap_or_else(Replayed::Impossible)
}

pub(crate) fn try_to_replay(
    agent: &dyn Agent,
    entry: &Entry,
    candidate: &Candidate,
    session: &ReplayedSession,
) -> Result<Replayed, &'static str> {
    let Candidate { policy, now, .. } = *candidate;
    let client = entry.client_version.as_deref().and_then(ClientVersion::find_in);
    let delivery = Delivery { registered: Some(&entry.event), client };
    let (mut fields, snapshot) = recorded_fields(entry)?;
    let mut bodies = Vec::new();
    if fields.values().any(has_summary) {
        let recorded = Payload::from(fields);
        let top = Place::top(&agent.decode(&recorded, delivery));
        fields = recorded.into_fields();
        remove_bodies(top, &mut fields, "", &mut bodies)?;
    }
    fields.values_mut().for_each(replace_placeholders);

    let (payload, host) = (Payload::from(fields), HostMachine::from(snapshot));
    let mut request = agent.decode(&payload, delivery);
    // They tell which events are of one call.
    (request.ids.tool_use, request.ids.subagent) = (entry.tool_use_id.as_deref(), entry.agent_id.as_deref());
    if candidate.reads_one_of(&request.event, &bodies)? {
        return Err("a rule reads a body that was not kept");
    }
    let context = Context { grants: &RecordedGrants(entry), session, ..Context::new(&host, now) };
    let known_scripts = host.answered(SCRIPT_IS_COMMITTED);
    let outcome = decide_for(Wanted::Verdict, &request, policy, &context);
    session.apply(&outcome);
    // The recorded decision had no need to know.
    if host.answered(SCRIPT_IS_COMMITTED) != known_scripts {
        return Err("it is not recorded whether its script was committed");
    }
    let replayed = compare(&request, &outcome, &host, entry.verdict.unwrap_or(Verdict::Allow), &entry.rules);
    if matches!(replayed, Replayed::Changed { .. }) {
        let has_secret = entry.content.as_ref().is_some_and(|content| contains_placeholder(content.payload.as_json()));
        if (has_secret || !bodies.is_empty())
            && rests_on_other_actions(entry, &decide(&request, policy, &context).entry, policy)
        {
            return Err(if has_secret { "a secret that decided it was not kept" } else { DECIDED_BY_A_BODY });
        }
    }
    Ok(replayed)
}

struct RecordedGrants<'a>(&'a Entry);

impl GrantStore for RecordedGrants<'_> {
    fn replayed(&self) -> Option<&Entry> {
        Some(self.0)
    }
}

const DECIDED_BY_A_BODY: &str = "a text that decided it was not kept";

pub(crate) fn compare(
    request: &Request<'_>,
    outcome: &Outcome<'_>,
    host: &HostMachine,
    before: Verdict,
    rules_before: &[String],
) -> Replayed {
    if host.needed_unrecorded_fact() {
        return Replayed::Impossible("a rule needs a fact that was not recorded");
    }
    let Some(judgement) = &outcome.judgement else {
        return Replayed::Impossible(if request.error.is_some() { "it is malformed" } else { "it is past a limit" });
    };
    let decision = judgement.decision.after_trial.as_deref().unwrap_or(&judgement.decision);
    let after = match outcome.objection {
        Some(_) => outcome.entry.verdict,
        None if judgement.decision.after_trial.is_some() => enforceable(request, decision.verdict()),
        None => judgement.verdict,
    };
    let after = after.unwrap_or(Verdict::Allow);
    if after == before {
        return Replayed::Same(after);
    }
    let (rules, action) = match outcome.objection {
        Some(objection) => (outcome.entry.rules.clone(), objection.action.to_owned()),
        None => {
            let decisive = judgement.actions.get(decision.grounds().next().map_or(0, |(action, _)| action));
            (decision.rule_ids(), decisive.map(ToString::to_string).unwrap_or_default())
        }
    };
    let rules = if after < before && before.objects() { rules_before.to_vec() } else { rules };
    Replayed::Changed { before, after, rules, action: Scanner::default().redact(&action).into_owned() }
}

/// Whether the verdict differs because the text that was not kept gave other actions, and not because of the policy.
fn rests_on_other_actions(recorded: &Entry, replayed: &Entry, candidate: &Policy) -> bool {
    let (stricter, other) =
        if recorded.verdict > replayed.verdict { (recorded, replayed) } else { (replayed, recorded) };
    let mut deciding = stricter.actions().iter().filter(|action| action.verdict == stricter.verdict);
    let is_missing = |action: &hookgate_ledger::Action| {
        !other.actions().iter().any(|same| (same.kind, &same.target) == (action.kind, &action.target))
    };
    // An action's target is only its program, so a secret among its arguments shows no difference there.
    let is_same_policy = recorded.policy_hash == Some(candidate.hash()) && recorded.trial.is_none();
    is_same_policy || deciding.any(is_missing)
}

fn recorded_fields(entry: &Entry) -> Result<(Map<String, Value>, Snapshot), &'static str> {
    if entry.fault.is_some() {
        return Err("it ended in a fault");
    }
    if entry.event == Event::ConfigChange.name() {
        return Err("it depended on a settings file as it then was");
    }
    let Some(Ok(Value::Object(mut fields))) = entry.content.as_ref().map(|content| content.payload.to_value()) else {
        return Err("its content was not kept");
    };
    if fields.get("prompt").is_some_and(is_summary) {
        return Err("prompts are not kept");
    }
    if entry.rules.iter().any(|rule| Objection::has_id(rule)) {
        return Err(DECIDED_BY_A_BODY);
    }
    let snapshot = fields.shift_remove(SNAPSHOT).map(Snapshot::deserialize).transpose();
    let snapshot = snapshot.map_err(|_| "its record is damaged")?.unwrap_or_default();
    if snapshot.observed.contains_key(TOO_MUCH_OBSERVED) {
        return Err("it depended on more files than are kept");
    }
    if snapshot.observed.contains_key(scripts::NOT_KEPT) {
        return Err("it ran a script whose text was not kept");
    }
    Ok((fields, snapshot))
}

fn has_summary(value: &Value) -> bool {
    match value {
        Value::Object(fields) => is_summary(value) || fields.values().any(has_summary),
        Value::Array(items) => items.iter().any(has_summary),
        _ => false,
    }
}

/// Takes out each field of which only a hash was kept, and lists their dotted names.
fn remove_bodies(
    place: Place,
    fields: &mut Map<String, Value>,
    parent: &str,
    bodies: &mut Vec<String>,
) -> Result<(), &'static str> {
    let mut with_bodies = fields.iter_mut().filter(|(_, value)| has_summary(value));
    with_bodies.try_for_each(|(key, value)| remove_body(place, key, value, &format!("{parent}{key}"), bodies))
}

fn remove_body(
    place: Place,
    key: &str,
    value: &mut Value,
    name: &str,
    bodies: &mut Vec<String>,
) -> Result<(), &'static str> {
    if is_summary(value) {
        *value = Value::Null;
        bodies.push(name.trim_start_matches("other_calls.").to_owned());
        return if place.always_keeps(key) { Err("it was too long to be kept") } else { Ok(()) };
    }
    let inside = place.inside(key, value).unwrap_or(Place::Arguments);
    match value {
        Value::Object(fields) => remove_bodies(inside, fields, &format!("{name}."), bodies),
        Value::Array(items) => items.iter_mut().try_for_each(|item| remove_body(inside, key, item, name, bodies)),
        _ => Ok(()),
    }
}

/// A shell would read a placeholder's angle brackets as redirections.
fn replace_placeholders(value: &mut Value) {
    match value {
        Value::String(text) => {
            let found: Vec<_> = placeholders(text).collect();
            found.into_iter().rev().for_each(|placeholder| text.replace_range(placeholder, "REDACTED"));
        }
        Value::Array(items) => items.iter_mut().for_each(replace_placeholders),
        Value::Object(fields) => fields.values_mut().for_each(replace_placeholders),
        _ => {}
    }
}
