//! The policy that a report on the ledger is set against.

use std::collections::BTreeSet;
use std::path::Path;

use hookgate_local::machine::{Machine, current_project};
use hookgate_policy::Policy;
use hookgate_reports::PolicyRule;

/// The layers that a hook in the current folder would load.
pub(super) fn load_policy(named: Option<&Path>) -> anyhow::Result<Policy> {
    Ok(Machine::new(named.map(Into::into), None).policy(current_project().as_deref())?)
}

pub(super) fn policy_rules(named: Option<&Path>) -> anyhow::Result<Vec<PolicyRule>> {
    let policy = load_policy(named)?;
    // Two layers may include the same pack.
    let mut seen = BTreeSet::new();
    let all = policy.rules()?.into_iter().filter_map(|rule| Some((&rule.id, rule.verdict?)));
    Ok(all.filter(|rule| seen.insert(*rule)).map(|(id, verdict)| PolicyRule { id: id.clone(), verdict }).collect())
}
