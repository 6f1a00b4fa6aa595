//! Finding the rules whose conditions hold wherever another's do, without comparing each pair of rules.

use std::collections::HashMap;

use hookgate_rules::{Conditions, Rule};
use serde_json::Value;

/// A rule can name any number of fields, and the trie is walked by recursion.
const MAX_DEPTH: usize = 32;

/// Whether `wide` holds wherever `narrow` does, as far as comparing them key by key shows.
pub(super) fn implies(narrow: &Conditions, wide: &Conditions) -> bool {
    fn same_or_absent<T: PartialEq>(narrow: &Option<T>, wide: &Option<T>) -> bool {
        wide.is_none() || wide == narrow
    }
    same_or_absent(&narrow.tools, &wide.tools)
        && same_or_absent(&narrow.permission_mode, &wide.permission_mode)
        && same_or_absent(&narrow.agent_type, &wide.agent_type)
        && wide.field.iter().all(|(name, condition)| narrow.field.get(name) == Some(condition))
        && same_or_absent(&narrow.loss, &wide.loss)
        && same_or_absent(&narrow.command, &wide.command)
        && same_or_absent(&narrow.path, &wide.path)
        && same_or_absent(&narrow.host, &wide.host)
        && same_or_absent(&narrow.mcp, &wide.mcp)
        && same_or_absent(&narrow.unknown, &wide.unknown)
        && same_or_absent(&narrow.effect, &wide.effect)
        && same_or_absent(&narrow.package, &wide.package)
        && wide.when.as_ref().is_none_or(|wide| narrow.when.as_ref().is_some_and(|narrow| narrow.implies(wide)))
}

/// Each key with its value, as sorted text. Where [`implies`] holds, `narrow` has every term of `wide`.
fn terms(conditions: &Conditions) -> Vec<String> {
    fn add(name: &str, value: &Value, terms: &mut Vec<String>) {
        match value {
            Value::Null => {}
            Value::Object(keys) if ["", ".field", ".when", ".when.env"].contains(&name) => {
                keys.iter()
                    .filter(|(_, value)| !value.is_null())
                    .for_each(|(key, value)| add(&format!("{name}.{key}"), value, terms));
            }
            _ => terms.push(format!("{name}={value}")),
        }
    }
    let mut terms = Vec::new();
    add("", &serde_json::json!(conditions), &mut terms);
    terms.sort();
    terms
}

/// A trie of rules by their terms. A search follows only the terms that the narrower conditions have.
#[derive(Default)]
pub(super) struct WiderRules<'r> {
    /// Those whose terms end here, each with its position.
    rules: Vec<(usize, &'r Rule)>,
    longer: HashMap<String, Self>,
}

impl<'r> WiderRules<'r> {
    /// Add the rules in their order. Of those that differ in nothing that makes one cover another, the first is kept.
    pub fn add(&mut self, position: usize, rule: &'r Rule, conditions: &Conditions) {
        let terms = terms(conditions);
        let is_cut_short = terms.len() >= MAX_DEPTH;
        let node = terms.into_iter().take(MAX_DEPTH).fold(self, |node, term| node.longer.entry(term).or_default());
        let is_alike = |(_, other): &(usize, &Rule)| {
            !is_cut_short
                && other.verdict == rule.verdict
                && other.conditions.kinds().eq(rule.conditions.kinds())
                && other.covered_events() == rule.covered_events()
        };
        if !node.rules.iter().any(is_alike) {
            node.rules.push((position, rule));
        }
    }

    /// The first rule that passes the test, among those whose conditions may hold wherever `narrow` does.
    pub fn first(&self, narrow: &Conditions, test: impl Fn(&Rule) -> bool) -> Option<&'r Rule> {
        let mut found = Vec::new();
        self.collect(&terms(narrow), &mut found);
        found.sort_by_key(|(position, _)| *position);
        found.into_iter().map(|(_, rule)| rule).find(|rule| test(rule))
    }

    fn collect(&self, mut terms: &[String], found: &mut Vec<(usize, &'r Rule)>) {
        found.extend(&self.rules);
        while let Some((term, later)) = terms.split_first() {
            self.longer.get(term).into_iter().for_each(|node| node.collect(later, found));
            terms = later;
        }
    }
}
