//! Exceptions that have expired, can lift nothing, or lift more than they seem to.

use std::collections::HashMap;

use hookgate_model::Event;
use hookgate_rules::{ConditionKey, Conditions, Exception, Rule, RuleIds};

use super::wider::implies;
use super::{Linter, Problem, adjustments, exemption_problem, facts, problem};

/// What the checks need of the rules that a list names. Many exceptions can share one list that names thousands.
struct Lifted<'r> {
    unmatched: Vec<Problem>,
    /// The first rule with each kind of condition, and the first with none.
    of_each_kind: Vec<&'r Rule>,
    spelt_out: Vec<&'r Rule>,
    /// Those that match by `effect` or `unknown`.
    by_kind: Vec<&'r Rule>,
    events: Vec<Event>,
}

fn is_by_kind(conditions: &Conditions) -> bool {
    conditions.kinds().any(|key| matches!(key, ConditionKey::Effect | ConditionKey::Unknown))
}

impl<'a> Linter<'a> {
    pub(super) fn exception_problems<'e>(&self, exceptions: &'e [Exception]) -> Vec<(&'e Exception, Problem)> {
        let (mut lists, mut found) = (HashMap::new(), Vec::new());
        for exception in exceptions {
            let lifted = lists.entry(exception.rules.entries()).or_insert_with(|| self.lifted(&exception.rules));
            found.extend(self.problems_of(exception, lifted).map(|problem| (exception, problem)));
        }
        found
    }

    fn lifted(&self, ids: &RuleIds) -> Lifted<'a> {
        let fix = "an exception lifts rules of its own layer only";
        let unmatched = adjustments::unmatched(ids, &self.by_id, &self.speller, "this layer has no rule", fix);
        let mut lifted = Lifted { unmatched, of_each_kind: vec![], spelt_out: vec![], by_kind: vec![], events: vec![] };
        let kind = |rule: &Rule| rule.conditions.kinds().next();
        for rule in self.by_id.listed_in(ids) {
            let is_new_kind = !lifted.of_each_kind.iter().any(|earlier| kind(earlier) == kind(rule));
            lifted.of_each_kind.extend(is_new_kind.then_some(rule));
            lifted.spelt_out.extend(ids.spells_out(&rule.id).then_some(rule));
            lifted.by_kind.extend(is_by_kind(&rule.conditions).then_some(rule));
            for event in rule.covered_events() {
                let is_new = !lifted.events.contains(&event);
                lifted.events.extend(is_new.then_some(event));
            }
        }
        lifted
    }

    fn problems_of(&self, exception: &Exception, lifted: &Lifted<'_>) -> impl Iterator<Item = Problem> + use<> {
        let expired = exception.expires.filter(|day| day.is_over(self.now));
        let expired = expired.map(|day| problem(format!("this exception expired on {day}"), "remove it, or renew it"));
        let mismatch = |rule: &&Rule| {
            let (wanted, given) = (rule.conditions.kinds().next()?, exception.conditions.kinds().next()?);
            let what = format!("this exception can never lift `{}`, which matches by `{}`", rule.id, wanted.key());
            // A rule also matches what cannot be known, and `unknown` lifts it there.
            (wanted != given && given != ConditionKey::Unknown)
                .then(|| problem(what, format!("narrow it with `{}`, not `{}`", wanted.key(), given.key())))
        };
        // A glob may take rules of several kinds, as long as the exception can lift one of them.
        let lifts_none = lifted.of_each_kind.iter().all(|rule| mismatch(rule).is_some());
        let mut of_rules: Vec<_> = lifted.spelt_out.iter().filter_map(mismatch).collect();
        if of_rules.is_empty() && lifts_none {
            of_rules.extend(lifted.of_each_kind.iter().find_map(mismatch));
        }
        of_rules.extend(too_wide(exception, &lifted.by_kind));
        let mistaken = exemption_problem(self.agent, &exception.conditions, &lifted.events, &Conditions::default())
            .filter(|_| !lifted.events.is_empty());
        let mistaken = mistaken.map(|(what, fix)| problem(format!("this exception {what}"), fix));
        let of_facts =
            facts::problem_in(&exception.conditions).or_else(|| facts::lifted_by_the_agent(&exception.conditions));
        let of_facts = of_facts.map(|(what, fix)| problem(format!("this exception {what}"), fix));
        expired.into_iter().chain(mistaken).chain(lifted.unmatched.clone()).chain(of_facts).chain(of_rules)
    }
}

/// An `effect` or an `unknown` looks narrow, though by its kind alone it may be all that a rule matches.
fn too_wide(exception: &Exception, lifted: &[&Rule]) -> Option<Problem> {
    (is_by_kind(&exception.conditions) && exception.only.is_empty()).then_some(())?;
    let rule = lifted.iter().find(|rule| implies(&rule.conditions, &exception.conditions))?;
    let fix = "narrow it with a `detail`, an `only` or a `field`, or switch the rule off with [[adjust]]";
    Some(problem(format!("this exception lifts `{}` wherever it matches", rule.id), fix))
}
