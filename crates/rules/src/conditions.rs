//! What a rule, an exception or an `unless` asks of a call and of one of its actions.
//!
//! An action can stand for several things: `cat .env*`, a variable, a link and its target, an option that may have taken the next
//! word. So each condition answers two questions. `matches` says whether the action **may** be what the condition
//! describes, and suits rules that deny or ask. `covers` says whether it **surely** is, and suits whatever lets an
//! action through: allow and approve rules, `unless` and exceptions.

mod command;
mod effect;
mod host;
mod lint;
mod loss;
mod mcp;
mod package;
mod path;
mod path_pattern;
mod prefilter;
mod question;
mod when;

use std::collections::BTreeMap;

use hookgate_actions::{HostMachine, TracedAction};
use hookgate_model::Request;
use serde::Serialize;

pub use self::command::CommandCondition;
pub use self::effect::{EffectCondition, UnknownCondition};
pub use self::host::HostCondition;
pub use self::lint::LintFinding;
pub use self::loss::LossCondition;
pub use self::mcp::McpCondition;
pub use self::package::PackageCondition;
pub use self::path::PathCondition;
pub use self::prefilter::Prefilter;
pub use self::question::Question;
pub use self::when::When;
use crate::field::{FieldCondition, Search};
use crate::patterns::Patterns;
use crate::regexp::Regexp;

macro_rules! questions {
    ($($condition:ty),*) => {$(
        impl $condition {
            /// Whether the action may be what this describes. For rules that deny or ask.
            pub fn matches(&self, action: &TracedAction, host: &HostMachine) -> bool {
                self.holds(action, host, Question::MAY)
            }

            /// Whether the action surely is what this describes. For allow, approve, `unless` and exceptions.
            pub fn covers(&self, action: &TracedAction, host: &HostMachine) -> bool {
                self.holds(action, host, Question::SURELY)
            }
        }
    )*};
}
questions!(CommandCondition, PathCondition, HostCondition, McpCondition, UnknownCondition, EffectCondition);

/// Declares a table that has the condition keys after its own. `serde(flatten)` would lose the check for unknown keys.
///
/// The large ones are boxed, since a rule has few of them and each page of fresh memory costs the hook a fault.
macro_rules! table_with_conditions {
    ($(#[$meta:meta])* $visibility:vis struct $name:ident { $($own:tt)* }) => {
        #[derive(serde::Deserialize, schemars::JsonSchema)]
        #[serde(deny_unknown_fields)]
        $(#[$meta])*
        $visibility struct $name {
            $($own)*
            /// Globs on the tool's name, such as `Bash` or `mcp__github__*`.
            pub tools: Option<Patterns>,
            /// Globs on the session's permission mode.
            pub permission_mode: Option<Patterns>,
            /// Globs on the type of the subagent that makes the call.
            pub agent_type: Option<Patterns>,
            /// What would become of all that the call deletes, overwrites or discards.
            pub loss: Option<LossCondition>,
            /// Payload fields by dotted name; all must match.
            #[serde(default)]
            pub field: BTreeMap<String, Box<FieldCondition>>,
            /// A program that is run.
            pub command: Option<Box<CommandCondition>>,
            /// A file that is read, written or deleted.
            pub path: Option<Box<PathCondition>>,
            /// A host that is reached.
            pub host: Option<HostCondition>,
            /// An MCP tool that is called.
            pub mcp: Option<Box<McpCondition>>,
            /// Something that cannot be known before the call runs.
            pub unknown: Option<UnknownCondition>,
            /// Something that the call brings about as a whole.
            pub effect: Option<Box<EffectCondition>>,
            /// A package that is installed, run or added to a manifest.
            pub package: Option<Box<PackageCondition>>,
            /// Facts about the machine, such as the branch or the kube context.
            pub when: Option<Box<When>>,
        }

        /// Moves the conditions out of the table.
        impl From<&mut $name> for Conditions {
            fn from(table: &mut $name) -> Self {
                Self {
                    tools: table.tools.take(),
                    permission_mode: table.permission_mode.take(),
                    agent_type: table.agent_type.take(),
                    loss: table.loss.take(),
                    field: std::mem::take(&mut table.field),
                    command: table.command.take(),
                    path: table.path.take(),
                    host: table.host.take(),
                    mcp: table.mcp.take(),
                    unknown: table.unknown.take(),
                    effect: table.effect.take(),
                    package: table.package.take(),
                    when: table.when.take(),
                }
            }
        }
    };
}

table_with_conditions! {
    /// Conditions that must all hold.
    #[derive(Clone, Debug, Default, PartialEq, Serialize)]
    pub struct Conditions {}
}

table_with_conditions! {
    /// A verdict, or context for the model, on whatever meets the conditions.
    #[schemars(rename = "Rule")]
    pub(crate) struct RuleTable {
        /// A name for refusals, records and exceptions.
        #[schemars(with = "String")]
        pub id: toml::Spanned<String>,
        #[schemars(with = "Option<crate::verdict_name::VerdictName>")]
        pub verdict: Option<toml::Spanned<hookgate_model::Verdict>>,
        /// Why, and what to do instead. The model and the user read it.
        #[serde(default)]
        pub reason: String,
        /// Text for the model, on events that accept it.
        #[schemars(with = "Option<String>")]
        pub context: Option<toml::Spanned<String>>,
        /// Event names. Left out: the three tool gates.
        #[schemars(with = "Option<Vec<String>>")]
        pub events: Option<toml::Spanned<Vec<String>>>,
        /// Through this day the rule is recorded and not enforced.
        pub trial_until: Option<crate::Day>,
        /// Whether a deny or ask holds where a variable could have a value that matches. True if left out.
        pub match_unknown: Option<bool>,
        /// Who may lift it with `hookgate allow` or `hookgate request`, if the policy is managed. Left out: nobody.
        pub r#override: Option<crate::Override>,
        /// A name that the session gets once a call that meets the conditions has passed. The rule then needs no verdict.
        pub mark: Option<String>,
        /// The rule holds only where the session, or this same call, has this mark.
        pub after: Option<String>,
        /// The rule holds only once this many calls of the session have met the rest of it.
        pub over: Option<u32>,
        /// The rule does not match where one of these does.
        #[serde(default)]
        pub unless: Vec<Conditions>,
        /// Calls that `hookgate policy test` tries the rule on.
        #[serde(default)]
        pub examples: crate::Examples,
    }
}

table_with_conditions! {
    /// Lifts rules of the same layer for whatever meets the conditions.
    #[schemars(rename = "Exception")]
    pub(crate) struct ExceptionTable {
        /// The ids of the rules to lift, or globs on them.
        #[schemars(with = "Vec<String>")]
        pub rules: toml::Spanned<crate::RuleIds>,
        pub reason: String,
        /// The last day on which the exception holds.
        pub expires: Option<crate::Day>,
        /// Limits on the rest of the call. With `[{ host = "localhost" }]`, it must reach that host and no other.
        #[serde(default)]
        pub only: Vec<Conditions>,
    }
}

/// Which of the seven keys about an action a condition has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConditionKey {
    Command,
    Path,
    Host,
    Mcp,
    Unknown,
    Effect,
    Package,
}

impl ConditionKey {
    /// Whether an exception's `only` takes it.
    pub const fn can_limit_a_call(self) -> bool {
        matches!(self, Self::Command | Self::Path | Self::Host)
    }

    pub const fn key(self) -> &'static str {
        match self {
            Self::Command => "command",
            Self::Path => "path",
            Self::Host => "host",
            Self::Mcp => "mcp",
            Self::Unknown => "unknown",
            Self::Effect => "effect",
            Self::Package => "package",
        }
    }
}

impl Conditions {
    /// The kinds of action named. A checked policy has at most one.
    pub fn kinds(&self) -> impl Iterator<Item = ConditionKey> {
        [
            (self.command.is_some(), ConditionKey::Command),
            (self.path.is_some(), ConditionKey::Path),
            (self.host.is_some(), ConditionKey::Host),
            (self.mcp.is_some(), ConditionKey::Mcp),
            (self.unknown.is_some(), ConditionKey::Unknown),
            (self.effect.is_some(), ConditionKey::Effect),
            (self.package.is_some(), ConditionKey::Package),
        ]
        .into_iter()
        .filter_map(|(named, kind)| named.then_some(kind))
    }

    /// An action that meets none of these cannot meet the conditions.
    pub(crate) fn prefilters(&self) -> Vec<Prefilter> {
        None.or(self.command.as_deref().map(CommandCondition::prefilters))
            .or(self.path.as_deref().map(PathCondition::prefilters))
            .or(self.host.as_ref().map(HostCondition::prefilters))
            .or(self.mcp.as_deref().map(McpCondition::prefilters))
            .or(self.unknown.as_ref().map(UnknownCondition::prefilters))
            .or(self.effect.as_deref().map(EffectCondition::prefilters))
            .or(self.package.as_deref().map(PackageCondition::prefilters))
            .unwrap_or_else(|| vec![Prefilter::ANY])
    }

    /// The part that is the same for every action of a call. `call` is its number among the request's calls.
    pub fn hold_for_call(&self, request: &Request<'_>, call: usize) -> bool {
        self.hold_for_call_by(request, call, Regexp::matches)
    }

    /// Whether it may hold for any of the calls. A regular expression passes where only compiling it could tell.
    pub(crate) fn could_hold_for_call(&self, request: &Request<'_>) -> bool {
        (0..request.call_count()).any(|call| self.hold_for_call_by(request, call, Regexp::could_match))
    }

    fn hold_for_call_by(&self, request: &Request<'_>, call: usize, search: Search) -> bool {
        let text_matches = |globs: &Option<Patterns>, text: Option<&str>| {
            globs.as_ref().is_none_or(|globs| text.is_some_and(|text| globs.matches(text)))
        };
        self.tools.as_ref().is_none_or(|globs| request.call(call).0.is_some_and(|tool| globs.matches_tool(tool)))
            && text_matches(&self.permission_mode, request.permission_mode)
            && text_matches(&self.agent_type, request.agent_type)
            && self.field.iter().all(|(path, condition)| condition.matches(path, request, call, search))
    }

    /// The part that is about one action.
    pub fn hold_for(&self, action: &TracedAction, host: &HostMachine, question: Question) -> bool {
        self.command.as_ref().is_none_or(|condition| condition.holds(action, host, question))
            && self.loss.is_none_or(|condition| condition.holds(action, host))
            && self.path.as_ref().is_none_or(|condition| condition.holds(action, host, question))
            && self.host.as_ref().is_none_or(|condition| condition.holds(action, host, question))
            && self.mcp.as_ref().is_none_or(|condition| condition.holds(action, host, question))
            && self.unknown.as_ref().is_none_or(|condition| condition.holds(action, host, question))
            && self.package.as_ref().is_none_or(|condition| condition.holds(action, host, question))
            && self.effect.as_ref().is_none_or(|condition| condition.holds(action, host, question))
    }
}
