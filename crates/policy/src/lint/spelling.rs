//! Guessing which of a policy's own names was meant.

use std::cell::Cell;

use hookgate_rules::closest;

/// Each guess compares a name with all the others. A policy with thousands of rules and of wrong names gets a guess for
/// the first of them only, so that the time stays in proportion.
const MAX_COMPARISONS: usize = 500_000;

#[derive(Default)]
pub(super) struct Speller {
    comparisons: Cell<usize>,
}

impl Speller {
    pub fn closest<'a>(&self, name: &str, names: impl ExactSizeIterator<Item = &'a str>) -> Option<&'a str> {
        let so_far = self.comparisons.replace(self.comparisons.get().saturating_add(names.len()));
        (so_far < MAX_COMPARISONS).then(|| closest(name, names)).flatten()
    }
}
