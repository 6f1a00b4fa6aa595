//! The access map's rows, and adding records up into them.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use hookgate_ledger::{Action, ActionKind, Entry, Record};
use hookgate_model::text::clip;
use hookgate_model::{Class, Verdict};
use jiff::Timestamp;
use serde::Serialize;

use crate::PolicyRule;

/// Past this many rows, further targets are counted together, so that memory is bounded.
const MAX_ROWS: usize = 100_000;
const OTHERS: &str = "(others)";
/// The longest target or actor's name that a row keeps. Every row repeats its actor's names.
const MAX_NAME_BYTES: usize = 512;

/// How finely actors are told apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Grouping {
    User,
    /// By user and type of agent.
    #[default]
    Agent,
    /// By user, session and type of agent.
    Session,
}

/// Adds records up into an [`AccessMap`].
#[derive(Default)]
pub struct AccessMapBuilder {
    grouping: Grouping,
    map: AccessMap,
    rows: HashMap<(ActionKind, String, Actor), (Attempts, Vec<String>)>,
    sessions: BTreeSet<String>,
    rules_fired: BTreeSet<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct AccessMap {
    pub from: Option<Timestamp>,
    pub to: Option<Timestamp>,
    pub sessions: u64,
    pub total: Attempts,
    /// By kind; within one, the most refused and then the most used first.
    pub accesses: Vec<Access>,
    /// The policy's allow and approve rules that no call needed. `None` if no policy was given.
    pub unused_grants: Option<Vec<PolicyRule>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Access {
    #[serde(flatten)]
    pub actor: Actor,
    pub kind: ActionKind,
    /// A path, program, host, MCP server, effect or tool.
    pub target: String,
    #[serde(flatten)]
    pub attempts: Attempts,
    pub rules: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Actor {
    pub user: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    /// The subagent's type, or `main`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Attempts {
    pub allowed: u64,
    pub asked: u64,
    pub refused: u64,
}

impl AccessMapBuilder {
    pub fn new(grouping: Grouping) -> Self {
        Self { grouping, ..Self::default() }
    }

    /// A record without content counts as a use of its tool or MCP server.
    pub fn add(&mut self, Record { time, entry, .. }: &Record) {
        for rule in entry.rules_fired() {
            insert_if_new(&mut self.rules_fired, rule);
        }
        let decided = [Class::Gating, Class::Unknown].iter().any(|class| class.name() == entry.class);
        if !decided || entry.verdict.is_none() || entry.repeats_a_decision() {
            return;
        }
        self.map.from = Some(self.map.from.map_or(*time, |from| from.min(*time)));
        self.map.to = self.map.to.max(Some(*time));
        if let Some(session) = &entry.session_id {
            insert_if_new(&mut self.sessions, session);
        }

        // The harmless parts of a refused call neither happened nor were refused.
        let was_objected_to = |action: &&Action| action.verdict.is_some_and(Verdict::objects);
        let only_objected_to = entry.refused() && entry.actions().iter().any(|action| was_objected_to(&action));
        for action in entry.actions().iter().filter(|action| !only_objected_to || was_objected_to(action)) {
            self.count(entry, action.kind, &action.target, &action.rules);
        }
        if entry.actions().is_empty() {
            let tool = entry.tool.as_ref().unwrap_or(&entry.event);
            let kind = if tool.starts_with("mcp__") { ActionKind::Mcp } else { ActionKind::Call };
            self.count(entry, kind, tool, &entry.rules);
        }
    }

    fn count(&mut self, entry: &Entry, kind: ActionKind, target: &str, rules: &[String]) {
        let name = |text: &str| clip(text, MAX_NAME_BYTES).to_owned();
        let agent = || name(entry.agent_type.as_deref().unwrap_or("main"));
        let actor = Actor {
            user: name(&entry.user),
            session: entry.session_id.as_deref().filter(|_| self.grouping == Grouping::Session).map(name),
            agent: (self.grouping != Grouping::User).then(agent),
        };
        let mut key = (kind, resource(kind, target).to_owned(), actor);
        // Refusals are what a reader looks for, so they keep their names for longer.
        let limit = if entry.refused() { MAX_ROWS * 2 } else { MAX_ROWS };
        if self.rows.len() >= limit && !self.rows.contains_key(&key) {
            key = (kind, OTHERS.into(), Actor { session: None, ..key.2 });
        }
        let attempt = Attempts::of(entry);
        let (attempts, known_rules) = self.rows.entry(key).or_default();
        attempts.add(attempt);
        self.map.total.add(attempt);
        for rule in rules {
            if let Err(position) = known_rules.binary_search(rule) {
                known_rules.insert(position, rule.clone());
            }
        }
    }

    pub fn finish(self, policy: Option<&[PolicyRule]>) -> AccessMap {
        let unused = |rule: &&PolicyRule| !rule.verdict.objects() && !self.rules_fired.contains(&rule.id);
        let unused_grants = policy.map(|rules| rules.iter().filter(unused).cloned().collect());
        let mut accesses = Vec::with_capacity(self.rows.len());
        for ((kind, target, actor), (attempts, rules)) in self.rows {
            accesses.push(Access { actor, kind, target, attempts, rules });
        }
        accesses.sort_unstable_by(|one, other| one.order().cmp(&other.order()));
        AccessMap { sessions: self.sessions.len() as u64, accesses, unused_grants, ..self.map }
    }
}

fn insert_if_new(set: &mut BTreeSet<String>, text: &str) {
    if !set.contains(text) {
        set.insert(text.into());
    }
}

/// An MCP tool counts towards its server.
fn resource(kind: ActionKind, target: &str) -> &str {
    let name = match (kind, target.strip_prefix("mcp__")) {
        (ActionKind::Mcp, Some(tool)) => tool.split("__").next(),
        (ActionKind::Mcp, None) => target.split('/').next(),
        _ => None,
    };
    clip(name.unwrap_or(target), MAX_NAME_BYTES)
}

impl Access {
    fn order(&self) -> impl Ord {
        (self.kind, self.attempts.rank(), &self.target, &self.actor)
    }
}

impl Attempts {
    fn of(entry: &Entry) -> Self {
        let (refused, asked) = (entry.refused(), entry.enforced && entry.verdict == Some(Verdict::Ask));
        Self { allowed: u64::from(!refused && !asked), asked: asked.into(), refused: refused.into() }
    }

    pub(super) fn add(&mut self, other: Self) {
        self.allowed += other.allowed;
        self.asked += other.asked;
        self.refused += other.refused;
    }

    pub fn sum(self) -> u64 {
        self.allowed + self.asked + self.refused
    }

    pub(super) fn rank(self) -> Reverse<(u64, u64, u64)> {
        Reverse((self.refused, self.asked, self.allowed))
    }

    /// Each count with its name, which is also its CSS class.
    pub(super) fn named(self) -> [(&'static str, u64); 3] {
        [("allowed", self.allowed), ("asked", self.asked), ("refused", self.refused)]
    }
}

impl Actor {
    /// Such as `dev / 3f2a9c1e / Explore`.
    pub fn label(&self) -> String {
        let session = self.session.as_ref().map(|id| clip(id, 12));
        [Some(self.user.as_str()), session, self.agent.as_deref()].into_iter().flatten().collect::<Vec<_>>().join(" / ")
    }
}

/// The heading of one kind's part of the map.
pub const fn heading(kind: ActionKind) -> &'static str {
    match kind {
        ActionKind::Run => "Programs run",
        ActionKind::Read => "Files read",
        ActionKind::Write => "Files written",
        ActionKind::Delete => "Files deleted",
        ActionKind::Reach => "Hosts reached",
        ActionKind::Mcp => "MCP servers",
        ActionKind::Package => "Packages",
        ActionKind::Effect => "Effects",
        ActionKind::Call => "Tools and events",
        ActionKind::Unknown => "Could not be known",
    }
}
