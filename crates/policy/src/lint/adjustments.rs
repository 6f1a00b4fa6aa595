//! Lists of rule ids that name nothing, and keys about grants that have no effect.

use hookgate_model::{Event, Verdict};
use hookgate_rules::{Adjustment, Override, PolicyError, Rule, RuleIds, RuleSet, RulesById};

use super::spelling::Speller;
use super::{Problem, problem};
use crate::{Layer, LayerKind, Source, packs};

const DENY_INSTEAD: &str = "write `verdict = \"deny\"`, so that the call needs a second person";

pub(super) fn findings(layer: &Layer, source: &Source, speller: &Speller) -> Vec<PolicyError> {
    let mut findings = Vec::new();
    let adjustments = &source.rules.head.adjustments;
    // The layer's own copies have been adjusted already, and a rule that was switched off no longer objects.
    let packs = layer.sources.iter().filter(|source| !adjustments.is_empty() && source.is_pack());
    let packs: Vec<_> = packs.filter_map(|pack| RuleSet::built_in(packs::compiled(&pack.name)?).ok()).collect();
    let guards: Vec<&Rule> = packs.iter().flat_map(RuleSet::rules).flatten().filter(|rule| rule.objects()).collect();
    let guards = RulesById::new(&guards);
    for adjustment in adjustments {
        let fix = "[[adjust]] changes the rules of included packs; change a rule of your own where it is written";
        let found =
            unmatched(&adjustment.rules, &guards, speller, "no pack of this layer denies or asks with a rule", fix);
        let found = found.into_iter().chain(adjusted_approvers(layer, adjustment));
        findings.extend(found.map(|(what, fix)| source.error(&adjustment.span, what).help(fix)));
    }
    if layer.kind == LayerKind::Project && source.rules.head.contact.is_some() {
        let error = PolicyError::new(&source.name, "`contact` has no effect in a project's policy");
        findings.push(error.help("take it out; users can lift a project's rules themselves"));
    }
    findings
}

/// A problem for each entry that takes none of the rules. `what` is followed by the entry.
pub(super) fn unmatched(
    ids: &RuleIds,
    rules: &RulesById<'_>,
    speller: &Speller,
    what: &str,
    fix: &str,
) -> Vec<Problem> {
    let entries = ids.entries().iter().map(|entry| entry.strip_prefix('!').unwrap_or(entry));
    let unmatched = entries.filter(|entry| rules.named_by(entry).is_empty());
    let problems = unmatched.map(|entry| {
        let near =
            speller.closest(entry, rules.all().iter().map(|rule| rule.id.as_str())).filter(|near| *near != entry);
        problem(format!("{what} `{entry}`"), near.map_or_else(|| fix.to_owned(), |id| format!("did you mean `{id}`?")))
    });
    let mut problems: Vec<_> = problems.collect();
    if problems.is_empty() && rules.listed_in(ids).is_empty() {
        problems.push(problem("this list of rules takes none", "name a rule that no `!` entry takes away"));
    }
    problems
}

pub(super) fn needless_override(layer: &Layer, rule: &Rule) -> Option<Problem> {
    let own = rule.r#override.as_ref()?;
    let (takes_it, what): (fn(&Event) -> bool, _) = match own {
        Override::User => (|event| event.spec().takes_grants(), "tool call or prompt"),
        Override::Approvers(_) => (|event| event.spec().tool_gate, "tool call"),
    };
    if rule.objects() && rule.covered_events().iter().any(takes_it) {
        return idle_approvers(layer, own).or_else(|| {
            (own.approvers().is_some() && rule.verdict == Some(Verdict::Ask)).then(|| {
                problem("has `approvers`, but only asks, so the user can confirm the call alone", DENY_INSTEAD)
            })
        });
    }
    Some(problem(format!("has an `override`, and stops no {what} that a grant could let through"), "take it out"))
}

fn adjusted_approvers(layer: &Layer, adjustment: &Adjustment) -> Option<Problem> {
    let own = adjustment.r#override.as_ref().filter(|own| own.approvers().is_some())?;
    idle_approvers(layer, own).or_else(|| {
        let packs = layer.sources.iter().filter(|source| source.is_pack());
        let taken: Vec<_> =
            packs.flat_map(Source::rules).flatten().filter(|rule| rule.is_in(&adjustment.rules)).collect();
        // A glob may take rules that ask, as long as it takes one that denies.
        let denies_none = taken.iter().all(|rule| rule.verdict != Some(Verdict::Deny));
        let is_meant = |rule: &Rule| denies_none || adjustment.rules.spells_out(&rule.id);
        let rule = taken.into_iter().find(|rule| rule.verdict == Some(Verdict::Ask) && is_meant(rule))?;
        let what =
            format!("this gives `approvers` to `{}`, which only asks, so the user can confirm the call alone", rule.id);
        Some(problem(what, DENY_INSTEAD))
    })
}

fn idle_approvers(layer: &Layer, own: &Override) -> Option<Problem> {
    own.approvers()?;
    if layer.kind != LayerKind::Managed {
        return Some(problem(
            "has `approvers`, but the user can lift any rule of this layer",
            "move it to the managed policy",
        ));
    }
    layer.approval_keys().next().is_none().then(|| {
        problem(
            "has `approvers`, but no approval counts, as the policy names no key that may grant",
            "add an `[approval]` table whose `keys` has the line that `hookgate fleet grant-key` prints",
        )
    })
}
