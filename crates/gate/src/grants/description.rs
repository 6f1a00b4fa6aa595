//! Describes a call for its approver. The same call on the same machine gives the same text.

use std::collections::BTreeSet;
use std::ops::Range;

use hookgate_actions::{Fact, Marked, ScriptRead, TracedAction};
use hookgate_fleet::approval::{self, Call, Excerpt, Piece};
use hookgate_ledger::Digest;
use hookgate_model::Request;
use hookgate_policy::Policy;
use serde_json::{Value, json};

use super::matches::{Found, bound_facts};
use crate::scrub::Scrubber;
use crate::{Context, Judgement};

/// Keys of a shell call that change nothing of what runs, and that a model words anew on each try.
const INCIDENTAL_KEYS: [&str; 4] = ["description", "justification", "timeout", "timeout_ms"];
/// What a patch does to a file stands beside the input.
const PATCH_KEYS: [&str; 2] = ["patch_action", "hunks"];
const MAX_ACTIONS_LISTED: usize = 200;

/// `objections` are those that have approvers.
pub(super) fn describe(
    request: &Request<'_>,
    policy: &Policy,
    context: &Context<'_>,
    judgement: &Judgement<'_>,
    objections: &[&Found<'_>],
    account: &str,
) -> Call {
    let (input, scripts) = (input(request), context.host.scripts_read());
    let code = request.command().into_iter().chain(scripts.iter().map(|script| script.text.as_str()));
    let variables = context.host.variables_named(code).into_iter();
    let mut facts = facts(context, judgement, objections);
    facts.extend(variables.map(|(name, value)| (format!("${name}"), shown(&[value]))));
    let salt = context.grants.salt().unwrap_or_default();
    let settings =
        context.host.settings_files(&judgement.actions, |bytes| Digest::of(&[&salt, bytes].concat()).to_string());
    facts.extend(settings.iter().map(|(path, _)| ("file of settings, not shown".to_owned(), path.clone())));
    let hashes: Vec<_> = settings.iter().map(|(_, hash)| hash.as_str()).collect();
    let identities: Vec<_> = judgement.actions.iter().map(|action| action.identity()).collect();
    let texts: Vec<_> = scripts.iter().map(|script| (&script.name, &script.text)).collect();
    let with_secrets = json!([salt, request.tool, request.cwd, input, texts, facts, hashes, identities]);

    // A secret that one text gives away by its name may stand bare in an earlier one.
    let mut scrubber = Scrubber::new(Some(policy));
    input.iter().for_each(|(key, text)| _ = scrubber.learn(key, text));
    scripts.iter().for_each(|script| _ = scrubber.learn("", &script.text));
    let input = input.iter().map(|(key, text)| excerpt(&mut scrubber, key, key, text, &[])).collect();
    let script = |ScriptRead { name, text, settings }: &ScriptRead| excerpt(&mut scrubber, name, "", text, settings);
    let scripts = scripts.iter().map(script).collect();

    let words = |action: &TracedAction| scrubber.derived_text(&action.to_string());
    let objection = |found: &&Found<'_>| {
        let (rule, approvers) = (found.ground.rule?, found.ground.approvers()?.to_owned());
        let action = words(judgement.actions.get(found.matched.position)?);
        Some(approval::Objection { rule: rule.id.clone(), approvers, reason: rule.reason.clone(), action })
    };
    let unlisted = judgement.actions.len().saturating_sub(MAX_ACTIONS_LISTED);
    let actions = judgement.actions.iter().take(MAX_ACTIONS_LISTED).map(words);
    let fact = |(name, value): &(String, String)| approval::Fact {
        name: scrubber.derived_text(name),
        value: scrubber.derived_text(value),
    };
    Call {
        account: account.to_owned(),
        policy: policy.hash(),
        tool: scrubber.derived_text(request.tool.unwrap_or(request.event.name())),
        folder: scrubber.derived_text(request.cwd.unwrap_or_default()),
        input,
        objections: objections.iter().filter_map(objection).collect(),
        actions: actions.chain((unlisted > 0).then(|| format!("and {unlisted} more"))).collect(),
        facts: facts.iter().map(fact).collect::<BTreeSet<_>>().into_iter().collect(),
        scripts,
        secrets: Digest::of(with_secrets.to_string().as_bytes()),
    }
}

/// Each field as text, by its name. One call of some clients stands for several, such as a patch of two files.
fn input(request: &Request<'_>) -> Vec<(String, String)> {
    let first = request.payload.fields();
    let others = first.get("other_calls").and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_object);
    let mut all = Vec::new();
    for (number, call) in [first].into_iter().chain(others).take(request.call_count()).enumerate() {
        let (tool, input) = request.call(number);
        let of_patch = PATCH_KEYS.into_iter().filter_map(|key| Some(as_text((key.to_owned(), call.get(key)?.clone()))));
        let part = (request.call_count() > 1).then(|| format!("part {}, {}: ", number + 1, tool.unwrap_or_default()));
        let named = |(key, text): (String, String)| (part.clone().unwrap_or_default() + &key, text);
        all.extend(fields(request, tool, input).chain(of_patch).map(named));
    }
    all
}

/// A value that is no string is written as JSON, and its name says so.
fn as_text((key, value): (String, Value)) -> (String, String) {
    match value {
        Value::String(text) => (key, text),
        other => (format!("JSON of {key}"), format!("{other:#}")),
    }
}

fn fields(request: &Request<'_>, tool: Option<&str>, input: &Value) -> impl Iterator<Item = (String, String)> {
    let mut input = input.clone();
    input.sort_all_objects();
    let fields = match input {
        Value::Object(fields) => fields.into_iter().collect(),
        Value::Null => Vec::from_iter(request.command().map(|command| ("command".to_owned(), command.into()))),
        other => vec![("input".to_owned(), other)],
    };
    // The client fills in the defaults of its own tools between two events of a call.
    let is_built_in = tool.is_some_and(|tool| request.agent.tool(tool).is_some());
    let is_incidental = |(key, value): &(String, Value)| {
        matches!(value, Value::Null | Value::Bool(false))
            || (request.command().is_some() && INCIDENTAL_KEYS.contains(&key.as_str()))
    };
    fields.into_iter().filter(move |field| !(is_built_in && is_incidental(field))).map(as_text)
}

/// Where each program would act, and the facts that the rules asked about.
fn facts(context: &Context<'_>, judgement: &Judgement<'_>, objections: &[&Found<'_>]) -> Vec<(String, String)> {
    let mut facts = Vec::new();
    for (position, action) in judgement.actions.iter().enumerate() {
        let own = objections.iter().filter(|found| found.matched.position == position);
        let of_rules = own.flat_map(|found| bound_facts(action, found.ground.rule).chain([Fact::Folder]));
        let of_git = [Fact::GitBranch, Fact::GitRemote].into_iter().filter(|_| action.runs("git"));
        for fact in of_rules.chain(of_git).chain(bound_facts(action, None)).collect::<BTreeSet<_>>() {
            facts.extend(action.fact(fact, context.host).iter().map(|names| (fact.key().to_owned(), shown(names))));
        }
    }
    facts
}

fn shown(names: &[Marked]) -> String {
    match names.first() {
        Some(name) if name.is_literal() => name.plain().into_owned(),
        Some(_) => "(unknown)".to_owned(),
        None => "(not set)".to_owned(),
    }
}

/// `key` is the name that the scanner is told the text stands under. `settings` are hidden as well.
fn excerpt(scrubber: &mut Scrubber, name: &str, key: &str, text: &str, settings: &[Range<usize>]) -> Excerpt {
    let own = scrubber.learn(key, text).into_iter().map(|finding| (finding.range, finding.kind.name(), false));
    let mut hidden: Vec<_> = own.chain(settings.iter().map(|range| (range.clone(), "setting", false))).collect();
    hidden.extend(scrubber.repeats_in(text).into_iter().map(|(range, kind)| (range, kind.name(), true)));
    // The sort is stable, so a secret comes before the repeat that is the secret itself.
    hidden.sort_by_key(|(range, ..)| range.start);
    hidden.dedup_by(|(later, _, is_repeat), (kept, _, has_repeat)| {
        let overlaps = later.start < kept.end;
        if overlaps && later.end > kept.end {
            (kept.end, *has_repeat) = (later.end, *has_repeat || *is_repeat);
        }
        overlaps
    });
    let part = |range: Range<usize>| text.get(range).unwrap_or_default();
    let (mut pieces, mut copied) = (Vec::new(), 0);
    for (range, kind, is_repeat) in hidden {
        pieces.extend([
            Piece::Text(part(copied..range.start).to_owned()),
            Piece::hiding(kind, part(range.clone()), is_repeat),
        ]);
        copied = range.end;
    }
    pieces.push(Piece::Text(part(copied..text.len()).to_owned()));
    Excerpt { name: scrubber.derived_text(name), text: pieces }
}
