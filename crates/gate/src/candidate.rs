//! The policy that a replay tries.

use std::collections::BTreeMap;

use hookgate_model::{Agent, Event};
use hookgate_policy::{Damaged, Policy, Rule};
use jiff::Timestamp;

/// All that is the same for every record of a replay.
pub(crate) struct Candidate<'a> {
    pub agents: &'a [&'a dyn Agent],
    pub policy: &'a Policy,
    pub now: Timestamp,
    /// For each name in a `field` condition, the rules that have it. None stands for an exception.
    fields: Result<BTreeMap<&'a str, Vec<Option<&'a Rule>>>, Damaged>,
}

impl<'a> Candidate<'a> {
    pub fn new(agents: &'a [&'a dyn Agent], policy: &'a Policy, now: Timestamp) -> Self {
        let fields = policy.rules().map(|rules| {
            let of_rule =
                |rule: &'a Rule| rule.unless.iter().chain([&rule.conditions]).map(move |one| (one, Some(rule)));
            let exceptions = policy.layers().flat_map(|layer| layer.exceptions()).map(|one| (&one.conditions, None));
            let mut fields = BTreeMap::<_, Vec<_>>::new();
            for (conditions, rule) in exceptions.chain(rules.into_iter().flat_map(of_rule)) {
                conditions.field.keys().for_each(|name| fields.entry(name.as_str()).or_default().push(rule));
            }
            fields
        });
        Self { agents, policy, now, fields }
    }

    /// Whether a `field` condition on this event reads one of these fields, or a field around or inside one.
    pub fn reads_one_of(&self, event: &Event, bodies: &[String]) -> Result<bool, &'static str> {
        if bodies.is_empty() {
            return Ok(false);
        }
        let fields = self.fields.as_ref().map_err(|_| "the policy is damaged")?;
        Ok(fields.iter().any(|(name, rules)| {
            bodies.iter().any(|body| body.starts_with(name) || name.starts_with(body))
                && rules.iter().any(|rule| rule.is_none_or(|rule| rule.covers(event)))
        }))
    }
}
