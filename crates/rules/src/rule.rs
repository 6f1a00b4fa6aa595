use std::ops::Range;

use hookgate_model::{Event, Verdict};
use serde::{Deserialize, Serialize};

use crate::{Conditions, Day, Override, Patterns, RuleIds};

/// A checked rule.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rule {
    pub id: String,
    /// None for a rule that only adds context or sets a mark, and for one that an adjustment has switched off.
    pub verdict: Option<Verdict>,
    pub reason: String,
    pub context: Option<String>,
    /// Empty for the usual ones: see [`Self::covers`].
    pub events: Vec<String>,
    pub trial_until: Option<Day>,
    pub r#override: Option<Override>,
    /// Whether a value that is only known at run time counts as any value. It always does for allow and approve.
    pub match_unknown: bool,
    pub history: crate::HistoryKeys,
    pub conditions: Conditions,
    pub unless: Vec<Conditions>,
    /// Where its id stands in its file.
    pub span: Range<usize>,
}

/// Rules of the packs that took over part of an older rule, each with that rule's id.
const SPLIT_FROM: [(&str, &str); 2] = [
    ("self-protection.widened-settings", "self-protection.settings"),
    ("strict.project-settings", "self-protection.settings"),
];

/// Whether an entry of a `rules` list is meant as a glob.
pub(crate) fn is_glob(entry: &str) -> bool {
    entry.contains(['*', '?', '[', '{'])
}

impl Rule {
    pub fn is_in(&self, ids: &RuleIds) -> bool {
        let mut excluded = ids.entries().iter().filter_map(|entry| entry.strip_prefix('!'));
        ids.entries().iter().any(|entry| self.is_named_by(entry)) && !excluded.any(|entry| self.is_named_by(entry))
    }

    /// A glob takes only rules that deny or ask. Otherwise `"*"` would also lift the rules that allow.
    pub fn is_named_by(&self, entry: &str) -> bool {
        self.answers_to(entry)
            || (self.objects() && is_glob(entry) && Patterns::new([entry]).is_ok_and(|glob| self.is_taken_by(&glob)))
    }

    pub(crate) fn is_taken_by(&self, glob: &Patterns) -> bool {
        self.objects() && glob.matches(&self.id)
    }

    /// Whether it denies or asks.
    pub fn objects(&self) -> bool {
        self.verdict.is_some_and(Verdict::objects)
    }

    /// Whether an exception that names this id means the rule. Policies that name an older rule keep their effect.
    pub fn answers_to(&self, id: &str) -> bool {
        self.ids().any(|own| own == id)
    }

    /// Its id, and that of an older rule of which it took over a part.
    pub(crate) fn ids(&self) -> impl Iterator<Item = &str> {
        let older = SPLIT_FROM.iter().filter(|(id, _)| *id == self.id).map(|(_, older)| *older);
        [self.id.as_str()].into_iter().chain(older)
    }

    pub fn covers(&self, event: &Event) -> bool {
        if !self.events.is_empty() {
            return self.events.iter().any(|name| name == event.name());
        }
        // A file that no tool may read must not reach the model as an `@file` mention either. An `ask` needs no such
        // reach, since a person typed the mention.
        let guards_a_path = self.verdict == Some(Verdict::Deny) && self.conditions.path.is_some();
        event.spec().tool_gate || (event.spec().mentions_files && guards_a_path && self.conditions.tools.is_none())
    }

    /// Whether its `mark` and `over` apply on the event. An `@file` mention is a read whatever the rule's verdict is.
    pub fn watches(&self, event: &Event) -> bool {
        let is_mention = self.events.is_empty() && event.spec().mentions_files && self.conditions.path.is_some();
        self.covers(event) || (is_mention && !self.history.is_empty())
    }

    pub fn covered_events(&self) -> Vec<Event> {
        if self.events.is_empty() {
            return Event::KNOWN.iter().filter(|event| self.covers(event)).cloned().collect();
        }
        self.events.iter().map(|name| Event::named(name)).collect()
    }
}

/// A checked exception.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Exception {
    pub rules: RuleIds,
    pub reason: String,
    pub expires: Option<Day>,
    pub conditions: Conditions,
    /// Each has one condition on an action, which every such action of the call must meet.
    pub only: Vec<Conditions>,
    /// Where its `rules` stand in its file.
    pub span: Range<usize>,
}
