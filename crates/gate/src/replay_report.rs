//! The changes that a replay found, grouped by rule.

use std::collections::BTreeMap;

use hookgate_model::Verdict;
use serde::{Deserialize, Serialize};

use crate::Replayed;

const EXAMPLES_KEPT: usize = 3;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReplayReport {
    pub evaluated: u64,
    pub changed: u64,
    pub not_evaluated: u64,
    /// Why calls could not be evaluated, and how many for each reason.
    pub reasons: BTreeMap<String, u64>,
    /// The most frequent first. A call that several rules change counts under each.
    pub changes: Vec<Change>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    /// None where the `default` decided.
    pub rule: Option<String>,
    pub before: Verdict,
    pub after: Verdict,
    pub calls: u64,
    pub examples: Vec<String>,
}

impl ReplayReport {
    pub fn add(&mut self, replayed: Replayed) {
        match replayed {
            Replayed::NotAGate => {}
            Replayed::Impossible(reason) => {
                self.not_evaluated += 1;
                *self.reasons.entry(reason.to_owned()).or_default() += 1;
            }
            Replayed::Same(_) => self.evaluated += 1,
            Replayed::Changed { before, after, rules, action } => {
                self.evaluated += 1;
                self.changed += 1;
                let by_default = rules.is_empty().then_some(None);
                for rule in rules.into_iter().map(Some).chain(by_default) {
                    self.count(Change { rule, before, after, calls: 1, examples: vec![action.clone()] });
                }
            }
        }
    }

    /// Adds the report on other records.
    pub fn absorb(&mut self, other: Self) {
        self.evaluated += other.evaluated;
        self.changed += other.changed;
        self.not_evaluated += other.not_evaluated;
        other.reasons.into_iter().for_each(|(reason, calls)| *self.reasons.entry(reason).or_default() += calls);
        other.changes.into_iter().for_each(|change| self.count(change));
    }

    fn count(&mut self, mut one: Change) {
        let alike = |change: &Change| (change.before, change.after, &change.rule) == (one.before, one.after, &one.rule);
        let position = self.changes.iter().position(alike).unwrap_or(self.changes.len());
        let calls = match self.changes.get_mut(position) {
            Some(change) => {
                change.calls += one.calls;
                one.examples.retain(|new| !change.examples.contains(new));
                change.examples.append(&mut one.examples);
                change.examples.truncate(EXAMPLES_KEPT);
                change.calls
            }
            None => self.changes.push_mut(one).calls,
        };
        // It moves up past those that it has overtaken.
        let (up_to_it, _) = self.changes.split_at_mut(position + 1);
        let rank = up_to_it.split_at(position).0.partition_point(|change| change.calls >= calls);
        up_to_it.split_at_mut(rank).1.rotate_right(1);
    }
}
