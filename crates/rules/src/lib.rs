//! The policy format: reading, checking and compiling one file. The built-in packs pass through it at build time.
//!
//! A [`RuleSet`] is one compiled file. Each [`Rule`] in it has [`Conditions`], some about the call as a whole and at most
//! one about an [`Action`](hookgate_actions::Action). An action can stand for several things, so a condition is asked a
//! [`Question`]: whether the action *may* meet it, or *surely* does. [`RuleSet::for_call`] and each condition's
//! [`Prefilter`] skip the rules that cannot match, without decoding them. Layers and verdicts are the `policy` crate's job.
//!
//! ```
//! use hookgate_actions::{HostMachine, actions_of};
//! use hookgate_agents::claude::{Claude, ToolUse};
//! use hookgate_model::{Agent, Delivery, Event};
//! use hookgate_rules::{Question, RuleSet};
//!
//! let text = r#"
//!     [[rule]]
//!     id = "acme.no-publish"
//!     verdict = "deny"
//!     reason = "Releases go through the pipeline."
//!     command = { program = "npm", subcommand = "publish" }
//! "#;
//! let rules = RuleSet::compile("policy.toml", text)?;
//!
//! let (payload, host) = (ToolUse::bash("npm $STEP").payload(&Event::PreToolUse), HostMachine::example());
//! let request = Claude.decode(&payload, Delivery::default());
//! let action = &actions_of(&request, &host)?[0];
//!
//! let rule = rules.for_call(&request)?.candidates(&request.event, action).next().unwrap()?;
//! assert!(rule.conditions.hold_for(action, &host, Question::MAY));
//! assert!(!rule.conditions.hold_for(action, &host, Question::SURELY));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod adjustment;
mod conditions;
mod copy;
mod day;
mod error;
mod example;
mod field;
mod file;
mod head;
mod history;
mod include;
mod index;
mod layout;
mod options;
mod overrides;
mod parts;
mod patterns;
mod recipient;
mod regexp;
mod rule;
mod rule_ids;
mod rule_set;
mod rules_by_id;
mod screen;
mod sequence;
mod shorthand;
mod signing;
mod source_text;
mod verdict_name;

pub use adjustment::Adjustment;
pub use conditions::{
    CommandCondition, ConditionKey, Conditions, EffectCondition, HostCondition, LintFinding, McpCondition,
    PathCondition, Prefilter, Question, UnknownCondition, When,
};
pub use day::Day;
pub use error::{PolicyError, closest, conflict_marker};
pub use example::{Example, Examples};
pub use field::FieldCondition;
pub use file::{FORMAT_VERSION, json_schema};
pub use head::{Head, digest};
pub use history::HistoryKeys;
pub use include::Include;
pub use layout::Damaged;
pub use options::{Audit, Fleet, Output, SecretPattern, Switch, Undo};
pub use overrides::{Approval, Override};
pub use patterns::Patterns;
pub use regexp::Regexp;
pub use rule::{Exception, Rule};
pub use rule_ids::RuleIds;
pub use rule_set::{Recompile, RuleSet, RulesForCall};
pub use rules_by_id::RulesById;
pub use signing::Signing;
pub use source_text::{Excerpt, SourceText};
