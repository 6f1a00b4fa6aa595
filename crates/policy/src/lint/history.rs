//! Marks that are never set.

use std::collections::{BTreeSet, HashMap};

use hookgate_model::Verdict;
use hookgate_rules::Rule;

use super::{Linter, Problem, never, problem};

/// A refused call leaves no mark.
fn is_always_refused(rule: &Rule) -> bool {
    rule.verdict == Some(Verdict::Deny) && rule.covered_events().iter().all(|event| event.spec().enforceable())
}

pub(super) struct Marks<'r> {
    /// Those that a rule sets, each once.
    written: BTreeSet<&'r str>,
    /// The same in the order of the rules, which settles a tie between guesses.
    in_order: Vec<&'r str>,
    /// Those that some series of calls can set.
    reachable: BTreeSet<&'r str>,
}

impl<'r> Marks<'r> {
    fn of(rules: &[&'r Rule]) -> Self {
        let (mut set_after, mut in_order) = (HashMap::<_, Vec<_>>::new(), Vec::new());
        for (history, mark) in rules.iter().filter_map(|rule| Some((&rule.history, rule.history.mark.as_deref()?))) {
            set_after.entry(history.after.as_deref()).or_default().push(mark);
            in_order.push(mark);
        }
        let (mut reachable, mut pending) = (BTreeSet::new(), set_after.remove(&None).unwrap_or_default());
        while let Some(mark) = pending.pop() {
            reachable.insert(mark);
            pending.extend(set_after.remove(&Some(mark)).unwrap_or_default());
        }
        Self { written: in_order.iter().copied().collect(), in_order, reachable }
    }
}

impl Linter<'_> {
    pub(super) fn history_problem(&self, rule: &Rule) -> Option<Problem> {
        if rule.history.mark.is_some() && is_always_refused(rule) {
            return Some(problem("never sets its mark: a refused call leaves none", "take `mark` or `verdict` out"));
        }
        let marks = self.marks.get_or_init(|| Marks::of(self.by_id.all()));
        let wanted = rule.history.after.as_deref().filter(|mark| !marks.reachable.contains(mark))?;
        if marks.written.contains(wanted) {
            let why = format!("each rule that sets the mark `{wanted}` waits for a mark that is never set");
            return Some(never(why, "take `after` out of one of them"));
        }
        let fix = self.speller.closest(wanted, marks.in_order.iter().copied()).map_or_else(
            || format!("add a rule with `mark = {wanted:?}`; the marks of other layers do not count"),
            |mark| format!("did you mean `{mark}`?"),
        );
        Some(never(format!("no rule of this layer sets the mark `{wanted}`"), fix))
    }
}
