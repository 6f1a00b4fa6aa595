//! A policy's paths and hosts as settings for the client's sandbox, in which the operating system holds every process
//! of a Bash call to them. Each rule that the sandbox cannot enforce in full is named in a note.

mod gaps;
mod hosts;
mod paths;
mod switches;

use std::collections::BTreeSet;

use hookgate_model::{ClientVersion, Event, Verdict};
use hookgate_policy::{Conditions, Damaged, Layer, Rule, Source};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use self::gaps::{Gap, Gaps};
use self::hosts::Hosts;
use self::paths::Paths;
pub use self::switches::{Weakness, weaknesses};
use crate::conditions::given_keys;
use crate::exceptions::ExceptionIndex;
use crate::{Endpoint, MINIMUM_CLIENT, Os, Settings, Tier};

/// The keys that tie a rule to one kind of action.
const ACTION_KEYS: [&str; 7] = ["command", "path", "host", "mcp", "package", "unknown", "effect"];

/// Which denies go into the sandbox.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// There is no sandbox.
    #[default]
    None,
    /// All but the packs' rules on files that programs load, such as `.env` and `~/.npmrc`.
    Quiet,
    All,
}

/// The settings file that gets the sandbox. Locks count in a managed one only, and a user's cannot name a project's paths.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Target {
    Managed,
    Project,
    User,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sandbox {
    level: Level,
    target: Target,
    lists: Lists,
    #[serde(skip)]
    gaps: Gaps,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Lists {
    deny_read: BTreeSet<String>,
    allow_read: BTreeSet<String>,
    deny_write: BTreeSet<String>,
    allow_write: BTreeSet<String>,
    denied_domains: BTreeSet<String>,
    allowed_domains: BTreeSet<String>,
    /// Whether the policy denies every other host.
    is_allow_list: bool,
}

/// A rule, with what its file and its layer add to it.
struct LayerRule<'a> {
    rule: &'a Rule,
    source: &'a Source,
    conditions: Value,
}

impl Sandbox {
    /// Empty until [`Plan::for_policy`](crate::Plan::for_policy) fills it. `None` for [`Level::None`].
    pub fn new(level: Level, target: Target) -> Option<Self> {
        (level != Level::None).then(|| Self { level, target, lists: Lists::default(), gaps: Gaps::default() })
    }

    pub(crate) fn translate(&mut self, layer: &Layer, endpoint: &Endpoint, os: Os) -> Result<(), Damaged> {
        let (exceptions, mut gaps) = (ExceptionIndex::new(layer), Gaps::default());
        let (mut paths, mut hosts) = (Paths::new(self.level, self.target, endpoint, os), Hosts::default());
        let mut allows_all = layer.default().is_some_and(|default| !default.objects()) || layer.own_trial().is_some();
        for source in &layer.sources {
            for rule in source.rules() {
                let rule = rule?;
                let Some(verdict) = rule.verdict.filter(|_| rule.covers(&Event::PreToolUse)) else { continue };
                let rule = LayerRule { rule, source, conditions: written(&rule.conditions) };
                if !verdict.objects() {
                    allows_all |= rule.covers_bash() && !ACTION_KEYS.iter().any(|key| rule.has(key));
                    paths.allow(&rule);
                    hosts.allow(&rule, &mut gaps);
                } else if rule.has("path") || rule.has("host") {
                    match rule.obstacle(verdict, &exceptions) {
                        Some(gap) => gaps.add(gap, &rule, None),
                        None if rule.has("path") => paths.deny(&rule, &mut gaps),
                        None => hosts.deny(&rule, &mut gaps),
                    }
                }
            }
        }
        self.lists = paths.finish();
        hosts.finish(allows_all, layer.default().unwrap_or(Verdict::Deny), &mut self.lists, &mut gaps);
        if !allows_all {
            gaps.add_name(Gap::Unmatched, "the policy's `default`".to_owned());
        }
        self.gaps = gaps;
        Ok(())
    }

    /// The top level of a settings file, with only the key `sandbox`.
    pub(crate) fn settings(&self, os: Os) -> Settings {
        if os == Os::Windows {
            return Settings::new();
        }
        let mut sandbox = switches::safe_values(self.tier(), os);
        for (group, key, entries) in self.lists().into_iter().filter(|(_, _, entries)| !entries.is_empty()) {
            crate::agent::set(&mut sandbox, &[group, key], json!(entries));
        }
        if self.lists.is_allow_list {
            let lock = if self.target == Target::Managed { "allowManagedDomainsOnly" } else { "strictAllowlist" };
            crate::agent::set(&mut sandbox, &["network", lock], true.into());
        }
        Settings::from_iter([("sandbox".to_owned(), sandbox.into())])
    }

    pub(crate) fn notes(&self, os: Os, client: ClientVersion) -> Vec<String> {
        if os == Os::Windows {
            return vec!["the settings for Windows have no sandbox, so only the hook enforces the policy there".into()];
        }
        let on_linux = [
            "the sandbox needs bubblewrap and socat, and the client does not start without them",
            "in the sandbox, `git add -A` fails on the client's placeholders, such as .bashrc, unless Git ignores them",
        ];
        let mut notes = vec![
            "sandboxed commands can write only to the project, /tmp and the usual build caches, and cannot use SSH keys, \
             cloud logins or Docker's socket"
                .to_owned(),
        ];
        notes.extend(on_linux.into_iter().filter(|_| os == Os::Linux).map(str::to_owned));
        notes.extend(self.lists.is_allow_list.then(|| {
            "sandboxed commands reach only the hosts that the policy allows; allow your package registries and Git remotes too"
                .to_owned()
        }));
        notes.extend((client < MINIMUM_CLIENT).then(|| {
            format!("the sandbox was tested on Claude Code {MINIMUM_CLIENT}, and {client} may ignore some of its keys")
        }));
        notes.extend(self.gaps.notes());
        notes
    }

    /// The entries of `earlier` that this sandbox no longer has.
    pub fn stale<'a>(&self, earlier: &'a Self) -> Vec<&'a str> {
        let pairs = earlier.lists().into_iter().zip(self.lists());
        let gone = pairs.flat_map(|((_, _, before), (_, _, now))| before.iter().filter(|entry| !now.contains(*entry)));
        let lock = (earlier.lists.is_allow_list && !self.lists.is_allow_list).then_some("the lock on other hosts");
        gone.map(String::as_str).chain(lock).collect()
    }

    fn tier(&self) -> Tier {
        if self.target == Target::Managed { Tier::Managed } else { Tier::Personal }
    }

    fn lists(&self) -> [(&'static str, &'static str, &BTreeSet<String>); 6] {
        let lists = &self.lists;
        [
            ("filesystem", "denyRead", &lists.deny_read),
            ("filesystem", "allowRead", &lists.allow_read),
            ("filesystem", "denyWrite", &lists.deny_write),
            ("filesystem", "allowWrite", &lists.allow_write),
            ("network", "deniedDomains", &lists.denied_domains),
            ("network", "allowedDomains", &lists.allowed_domains),
        ]
    }
}

impl LayerRule<'_> {
    fn has(&self, key: &str) -> bool {
        given_keys(&self.conditions).contains(&key)
    }

    fn covers_bash(&self) -> bool {
        self.rule.conditions.tools.as_ref().is_none_or(|tools| tools.matches("Bash"))
    }

    /// Why the sandbox, which denies always and to every command, cannot stand in for this rule.
    fn obstacle(&self, verdict: Verdict, exceptions: &ExceptionIndex<'_>) -> Option<Gap> {
        let rule = self.rule;
        let is_plain = given_keys(&self.conditions).iter().all(|key| ["path", "host", "tools"].contains(key));
        let is_on_trial = rule.trial_until.or(self.source.trial_until).is_some();
        if verdict != Verdict::Deny {
            Some(Gap::Asks)
        } else if is_on_trial || rule.r#override.is_some() || exceptions.can_lift(rule, self.source) {
            Some(Gap::Liftable)
        } else {
            (!is_plain || !self.covers_bash() || rule.history.restrict()).then_some(Gap::Conditional)
        }
    }
}

fn written(conditions: &Conditions) -> Value {
    json!(conditions)
}
