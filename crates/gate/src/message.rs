//! The words of a refusal. The user sees its first line; the model gets all of it.

use std::collections::{BTreeMap, BTreeSet};

use hookgate_actions::{Action, FileAccess, HostMachine};
use hookgate_ledger::printable;
use hookgate_model::{Event, Request, Unmatched, Verdict};
use hookgate_policy::Ground;

use crate::Judgement;

/// How every deny begins.
pub const DENIED: &str = "hookgate denied this.";

/// A long command can meet a rule many times over; a few are enough to act on.
const MATCHES_SHOWN: usize = 5;
const EXCLUSIONS_SHOWN: usize = 40;

/// Rules come before defaults, and then by id, so that the order of rules never changes the words.
fn grounds<'p>(judgement: &Judgement<'p>) -> Vec<(usize, Ground<'p>)> {
    let mut grounds: Vec<_> = judgement.decision.grounds().collect();
    grounds.sort_by_key(|(action, ground)| (ground.rule.is_none(), *action, ground.rule.map(|rule| &rule.id)));
    grounds.truncate(MATCHES_SHOWN);
    grounds
}

fn why(event: &Event, ground: Ground<'_>, action: &str) -> String {
    match ground.rule {
        Some(rule) if rule.reason.is_empty() => format!("The rule {} applies.", rule.id),
        Some(rule) => rule.reason.split_whitespace().collect::<Vec<_>>().join(" "),
        None if !event.is_known() => format!("No rule allows the unknown event {}.", event.name().escape_debug()),
        None if event.spec().unmatched == Unmatched::Deny => "No rule allows this change.".to_owned(),
        None => format!("No rule allows this: {action}."),
    }
}

fn matched(action: &str, ground: Ground<'_>) -> String {
    let by = ground.rule.map_or_else(|| "the default".to_owned(), |rule| format!("rule {}", rule.id));
    format!("\nMatched: {action} ({by}, {} policy)", ground.layer.kind)
}

/// A line for each action that decided, with its rule.
pub(crate) fn matches(judgement: &Judgement<'_>) -> String {
    let line = |(index, ground)| Some(matched(&judgement.actions.get::<usize>(index)?.to_string(), ground));
    grounds(judgement).into_iter().filter_map(line).collect()
}

/// A line for each program that takes files to which a rule objects, with what leaves them all out.
fn exclusions(judgement: &Judgement<'_>) -> String {
    let judged = judgement.actions.iter().zip(&judgement.decision.actions);
    let objected: Vec<_> = judged.filter(|(_, judged)| judged.verdict.is_some_and(Verdict::objects)).collect();
    let mut lines: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for traced in &judgement.actions {
        let Action::File(FileAccess { path, exclusion: Some(exclusion), .. }) = &traced.action else { continue };
        let is_about_it = |other: &Action| match other {
            Action::Effect { detail, .. } => detail.ends_with(path.as_str()),
            other => *other == traced.action,
        };
        if objected.iter().any(|(other, _)| is_about_it(other)) {
            lines.entry(&exclusion.advice).or_default().insert(&exclusion.text);
        }
    }
    let line = |(advice, texts): (_, BTreeSet<_>)| {
        format!("\n{advice} {}", Vec::from_iter(texts.into_iter().take(EXCLUSIONS_SHOWN)).join(" "))
    };
    lines.into_iter().map(line).collect()
}

pub(crate) fn reason(request: &Request<'_>, judgement: &Judgement<'_>, host: &HostMachine) -> String {
    let event = &request.event;
    let mut text = String::from(match judgement.verdict {
        Some(Verdict::Deny) => DENIED,
        Some(Verdict::Ask) => "hookgate asks for confirmation.",
        _ => "hookgate approved this.",
    });
    let mut said = Vec::new();
    for (index, ground) in grounds(judgement) {
        let action = judgement.actions.get(index).map(ToString::to_string).unwrap_or_default();
        let why = why(event, ground, &action);
        if !said.contains(&why) {
            text.extend([if said.is_empty() { " " } else { "\nAlso: " }, &why]);
            said.push(why);
        }
        text.push_str(&matched(&action, ground));
        if let Some((when, action)) =
            ground.rule.and_then(|rule| rule.conditions.when.as_ref()).zip(judgement.actions.get(index))
        {
            text.extend(["\nWhen: ", &when.describe(action, request, host)]);
        }
    }
    text.push_str(&exclusions(judgement));
    if judgement.verdict != judgement.decision.verdict() {
        text.push_str("\nThe policy wants a person to confirm this, and no prompt can be relied on here.");
    }
    if judgement.verdict == Some(Verdict::Deny) && event.spec().tool_gate {
        text.push_str("\nDo not try another route to the same effect. Do what the reason suggests, or ask the user.");
    }
    text
}

/// For the user alone: the model is not coached on how to lift the rule that stopped it.
pub fn how_to_make_an_exception(judgement: &Judgement<'_>) -> Option<String> {
    let ground = first_ground(judgement)?;
    let by_approval =
        |group| format!("Another person, in {}, can approve such a call once it is refused.", printable(group));
    Some(ground.approvers().map_or_else(|| how_to_lift(ground), by_approval))
}

pub(crate) fn first_ground<'p>(judgement: &Judgement<'p>) -> Option<Ground<'p>> {
    grounds(judgement).into_iter().next().map(|(_, ground)| ground)
}

pub(crate) fn how_to_lift(ground: Ground<'_>) -> String {
    if let Some(contact) = ground.layer.contact().filter(|_| ground.layer.binds_user) {
        return format!("Only the owner of the policy can allow this. Contact: {}", printable(contact.trim()));
    }
    let what = match ground.rule {
        // An exception is tried on the action that the rule matched, so it needs a condition of the same kind.
        Some(rule) => {
            let key = match rule.conditions.kinds().next().map(|kind| kind.key()) {
                Some("effect") => "`effect`, with its `detail` or an `only`".to_owned(),
                Some("unknown") => "`field` or `only`".to_owned(),
                Some(key) => format!("`{key}`"),
                None => "condition".to_owned(),
            };
            format!("an [[exception]] with rules = [{:?}], a reason and a narrow {key}", rule.id)
        }
        None if ground.layer.allows_nothing() => "include = [\"standard\"] or a first `allow` rule".to_owned(),
        None => "a [[rule]] with verdict = \"allow\"".to_owned(),
    };
    match (ground.layer.binds_user, ground.layer.file()) {
        (true, Some(file)) => format!("To allow it, the owner of {file} can add {what}."),
        (true, None) => format!("To allow it, your administrator can add {what}."),
        (_, Some(file)) => format!("To allow it, edit {file} and add {what}."),
        (_, None) => format!("To allow it, run `hookgate policy init` and add {what}."),
    }
}
