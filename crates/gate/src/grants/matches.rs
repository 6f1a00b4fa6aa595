//! A call's objections, each with the fingerprint by which a grant knows it again.

use std::cell::LazyCell;

use hookgate_actions::{Action, Fact, TracedAction, surroundings};
use hookgate_ledger::{Digest, RuleMatch};
use hookgate_model::{Request, Verdict, Want};
use hookgate_policy::{Ground, Rule};
use serde_json::{Value, json};

use crate::scrub::Scrubber;
use crate::{Context, Judgement};

/// A call with more objections than this takes no grant: nobody would read the list.
const MAX_OBJECTIONS: usize = 200;

/// Programs that take their target from the machine's configuration.
const TARGETS: [(&str, Fact); 6] = [
    ("kubectl oc helm helmfile flux velero", Fact::KubeContext),
    ("aws cdk sam eksctl serverless terraform tofu", Fact::AwsProfile),
    ("gcloud gsutil bq", Fact::GcpProject),
    ("az", Fact::AzureSubscription),
    ("terraform tofu terragrunt", Fact::TerraformWorkspace),
    ("docker docker-compose", Fact::DockerContext),
];

pub(super) struct Found<'p> {
    pub verdict: Verdict,
    pub ground: Ground<'p>,
    pub matched: RuleMatch,
}

/// Every objection to the call, also those behind a stricter one. Empty where the call can have no grant.
pub(super) fn objections<'p>(
    request: &Request<'_>,
    context: &Context<'_>,
    judgement: &Judgement<'p>,
    scrubber: &Scrubber,
) -> Vec<Found<'p>> {
    let judged = judgement.actions.iter().zip(&judgement.decision.actions).enumerate();
    let all =
        judged.flat_map(|(position, (action, judged))| judged.objections().map(move |one| (position, action, one)));
    let all: Vec<_> = all.take(MAX_OBJECTIONS + 1).collect();
    let takes_grants =
        request.event.spec().takes_grants() && request.message().is_none() && all.len() <= MAX_OBJECTIONS;
    let Some(salt) = takes_grants.then(|| context.grants.salt()).flatten() else { return Vec::new() };

    let whole_call = LazyCell::new(|| json!([Digest::of(call_text(request).as_bytes()), request.cwd]));
    let surroundings = LazyCell::new(|| surroundings(&judgement.actions));
    let found = all.into_iter().map(|(position, action, (verdict, ground))| {
        let rule = ground.rule.map(|rule| rule.id.clone());
        // A rule that reads the payload objects to something that the action does not show.
        let reads_payload = ground.rule.is_some_and(|rule| !rule.conditions.field.is_empty());
        let identity = action.identity().filter(|_| !reads_payload).and_then(|identity| match &action.action {
            Action::Run(_) => Some(json!([identity, surroundings.as_ref()?, folder(request, context, action)])),
            // A path on another machine is spelt like one here.
            Action::File(_) if runs_elsewhere(judgement) => None,
            _ => Some(json!(identity)),
        });
        let words = action.action.to_string();
        let identity = identity.unwrap_or_else(|| json!([*whole_call, words, action.identity()]));
        let facts: Vec<_> = bound_facts(action, ground.rule).map(|fact| action.fact(fact, context.host)).collect();
        let fingerprint =
            Digest::of(json!([salt, context.host.project(), rule, identity, facts]).to_string().as_bytes());
        let (action, managed) = (scrubber.derived_text(&words), ground.layer.binds_user);
        let approvers = ground.approvers().map(str::to_owned);
        Found { verdict, ground, matched: RuleMatch { rule, action, position, managed, approvers, fingerprint } }
    });
    found.collect()
}

/// The facts that the rule asks about, and the one that tells the program its target. A grant for a test cluster must
/// not hold once the context has been switched to production.
pub(super) fn bound_facts(action: &TracedAction, rule: Option<&Rule>) -> impl Iterator<Item = Fact> {
    let asked =
        rule.into_iter().flat_map(|rule| &rule.conditions.when).flat_map(|when| when.facts()).map(|(fact, _)| fact);
    let targets = TARGETS.iter().filter(|(programs, _)| programs.split(' ').any(|program| action.runs(program)));
    asked.chain(targets.map(|(_, fact)| *fact))
}

fn runs_elsewhere(judgement: &Judgement<'_>) -> bool {
    judgement.actions.iter().any(|action| action.runs("ssh"))
}

/// The folder that a program acts on. Git acts on the whole repository, from whichever of its folders it is run.
fn folder(request: &Request<'_>, context: &Context<'_>, action: &Action) -> Option<String> {
    let cwd = request.cwd?;
    if !action.runs("git") {
        return Some(cwd.to_owned());
    }
    let project = context.host.project().map(|project| project.plain().into_owned());
    let project = project.filter(|project| std::path::Path::new(cwd).starts_with(project));
    context.host.repository_of(cwd).or(project).or_else(|| Some(cwd.to_owned()))
}

/// The command or the prompt, or else the tool with its input. A command's description changes from one try to the next.
fn call_text(request: &Request<'_>) -> String {
    let prompt =
        request.wants.iter().find_map(|want| if let Want::Prompt { text, .. } = want { Some(*text) } else { None });
    request.command().or(prompt).map(str::to_owned).unwrap_or_else(|| {
        let mut call: Value = json!([request.tool, request.input]);
        if let Some(words) = call.as_array_mut() {
            words.extend(request.other_calls.iter().map(|other| json!([other.tool, other.input])));
        }
        call.sort_all_objects();
        call.to_string()
    })
}
