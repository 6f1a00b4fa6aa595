//! Trying an exception on a recorded call, before it is suggested.

use hookgate_actions::HostMachine;
use hookgate_ledger::Entry;
use hookgate_model::Agent;
use hookgate_policy::{Damaged, Policy};
use jiff::Timestamp;

use crate::{Replayed, replay};

const NAME: &str = "the suggested exception";

#[derive(Debug, PartialEq, Eq)]
pub enum ExceptionEffect {
    /// It lets the call through, with no lint finding, in the layer that has this file. A built-in layer has none.
    Lifts { file: Option<String> },
    /// The call passes without it.
    Needless,
    /// No layer takes it, or another rule or a default still objects.
    Fails,
}

/// `exception` is TOML. The policy is as it was when this returns.
pub fn try_exception(
    agents: &[&dyn Agent],
    policy: &mut Policy,
    exception: &str,
    call: &Entry,
    now: Timestamp,
) -> Result<ExceptionEffect, Damaged> {
    let Some(agent) = crate::replay::agent_of(call, agents) else { return Ok(ExceptionEffect::Fails) };
    let passes = |policy: &Policy| match replay(agents, call, policy, now) {
        Replayed::Same(verdict) | Replayed::Changed { after: verdict, .. } => !verdict.objects(),
        Replayed::NotAGate | Replayed::Impossible(_) => false,
    };
    if passes(policy) {
        return Ok(ExceptionEffect::Needless);
    }
    let works = |policy: &Policy| {
        Ok(passes(policy) && policy.lint_files(agent, now, &HostMachine::example(), |file| file == NAME)?.is_empty())
    };
    let layers: Vec<_> = policy.layers().map(|layer| (layer.kind, layer.file().map(str::to_owned))).collect();
    for (kind, file) in layers {
        if policy.with_added(kind, (NAME, exception), works).unwrap_or(Ok(false))? {
            return Ok(ExceptionEffect::Lifts { file });
        }
    }
    Ok(ExceptionEffect::Fails)
}
