//! The rules that the sandbox does not enforce in full, by reason.

use std::collections::{BTreeMap, BTreeSet};

use super::LayerRule;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Gap {
    Asks,
    Liftable,
    Conditional,
    Access,
    Pattern,
    Exclusion,
    WriteWildcard,
    Needed,
    ProjectPath,
    Loaded,
    AnyFolder,
    AllowedHost,
    Unmatched,
}

impl Gap {
    fn explanation(self) -> &'static str {
        match self {
            Self::Asks => "the sandbox leaves out rules that ask",
            Self::Liftable => "the sandbox leaves out rules with an exception, an override or a trial",
            Self::Conditional => "the sandbox leaves out rules with further conditions",
            Self::Access => "the sandbox can only hide a path or make it read-only, so it leaves out narrower denies",
            Self::Pattern => "the sandbox has no form for these patterns",
            Self::Exclusion => "the sandbox leaves out patterns whose `!` entries or `unless` it cannot express",
            Self::WriteWildcard => "on Linux the sandbox cannot deny writes by wildcard",
            Self::Needed => "the sandbox leaves out paths without which no command runs",
            Self::ProjectPath => "a user's sandbox cannot name paths in a project; the other scopes can",
            Self::Loaded => "the sandbox leaves out files that programs load, unless you pass --sandbox all",
            Self::AnyFolder => "the sandbox looks for these only in the project and at the top of the home",
            Self::AllowedHost => "the sandbox has no form for these allowed hosts, so commands may not reach them",
            Self::Unmatched => {
                "sandboxed commands can read every path that no rule denies, so this is left to the hook"
            }
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Gaps(BTreeMap<Gap, BTreeSet<String>>);

impl Gaps {
    /// A pack's rule is named without the pattern, since it can have dozens.
    pub fn add(&mut self, gap: Gap, rule: &LayerRule<'_>, pattern: Option<&str>) {
        let id = &rule.rule.id;
        let name = pattern.filter(|_| !rule.source.is_pack()).map_or(id.clone(), |pattern| format!("{id} ({pattern})"));
        self.add_name(gap, name);
    }

    pub fn add_name(&mut self, gap: Gap, name: String) {
        self.0.entry(gap).or_default().insert(name);
    }

    pub fn forget(&mut self, gap: Gap) {
        self.0.remove(&gap);
    }

    pub fn notes(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|(gap, rules)| {
            format!("{}: {}", gap.explanation(), rules.iter().map(String::as_str).collect::<Vec<_>>().join(", "))
        })
    }
}
