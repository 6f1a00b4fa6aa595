//! Which rules a list of ids and globs names, found without trying it on each rule.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};

use crate::rule::is_glob;
use crate::{Patterns, Rule, RuleIds};

/// Three bytes that follow each other in an id.
type Trigram = [u8; 3];

/// Gives the answers of [`Rule::is_named_by`] and [`Rule::is_in`] for many rules at once.
pub struct RulesById<'r> {
    rules: &'r [&'r Rule],
    positions: HashMap<&'r str, Vec<usize>>,
    /// Made when the first glob needs it.
    by_trigram: OnceCell<HashMap<Trigram, Vec<usize>>>,
}

fn trigrams(text: &str) -> impl Iterator<Item = Trigram> {
    text.as_bytes().array_windows().copied()
}

impl<'r> RulesById<'r> {
    pub fn new(rules: &'r [&'r Rule]) -> Self {
        let mut positions = HashMap::<_, Vec<_>>::new();
        for (position, rule) in rules.iter().enumerate() {
            rule.ids().for_each(|id| positions.entry(id).or_default().push(position));
        }
        Self { rules, positions, by_trigram: OnceCell::new() }
    }

    pub fn all(&self) -> &'r [&'r Rule] {
        self.rules
    }

    /// The rules that one id or glob names, in their order.
    pub fn named_by(&self, entry: &str) -> Vec<&'r Rule> {
        self.at(self.positions_of(entry))
    }

    /// The rules that the list takes, in their order.
    pub fn listed_in(&self, ids: &RuleIds) -> Vec<&'r Rule> {
        let named = ids.entries().iter().flat_map(|entry| self.positions_of(entry)).collect();
        let excluded: Vec<_> = ids.entries().iter().filter_map(|entry| entry.strip_prefix('!')).collect();
        let mut rules = self.at(named);
        rules.retain(|rule| !excluded.iter().any(|entry| rule.is_named_by(entry)));
        rules
    }

    fn at(&self, positions: BTreeSet<usize>) -> Vec<&'r Rule> {
        positions.into_iter().filter_map(|position| self.rules.get(position).copied()).collect()
    }

    fn positions_of(&self, entry: &str) -> BTreeSet<usize> {
        let by_id = self.positions.get(entry).into_iter().flatten().copied();
        let Some(glob) = is_glob(entry).then(|| Patterns::new([entry]).ok()).flatten() else { return by_id.collect() };
        let takes = |position: &usize| self.rules.get(*position).is_some_and(|rule| rule.is_taken_by(&glob));
        by_id.chain(self.candidates(entry).into_iter().filter(takes)).collect()
    }

    /// The rules whose ids have the rarest trigram of those that every match of the glob has.
    fn candidates(&self, glob: &str) -> Vec<usize> {
        let by_trigram = self.by_trigram.get_or_init(|| {
            let mut positions = HashMap::<_, Vec<_>>::new();
            for (position, rule) in self.rules.iter().enumerate() {
                trigrams(&rule.id).for_each(|trigram| positions.entry(trigram).or_default().push(position));
            }
            positions
        });
        let before_groups = glob.split(['[', '{', '\\']).next().unwrap_or_default();
        let required = before_groups.split(['*', '?']).flat_map(trigrams);
        let lists = required.map(|trigram| by_trigram.get(&trigram).map_or(&[][..], Vec::as_slice));
        lists.min_by_key(|list| list.len()).map_or_else(|| (0..self.rules.len()).collect(), <[_]>::to_vec)
    }
}
