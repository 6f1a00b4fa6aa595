//! The built-in packs, the layers of a policy, and the verdict that they give on a call's actions.
//!
//! - [`Policy`] is a base [`Layer`] and the layers below it, which can only tighten. A layer is a file with all that it
//!   includes, and each of those files and packs is a [`Source`].
//! - [`Policy::judge`] takes a [`Case`], which is a request with its actions, and gives a [`Decision`]: a verdict for
//!   each action, and the rules behind it. The strictest verdict is the call's.
//! - [`Policy::lint`] and [`Policy::run_examples`] check a policy, and [`Policy::flatten`] makes it one text for a bundle.
//!
//! ```
//! use hookgate_actions::{HostMachine, actions_of};
//! use hookgate_agents::claude::{Claude, ToolUse};
//! use hookgate_model::{Agent, Delivery, Event, Verdict};
//! use hookgate_policy::{Case, History, Policy};
//!
//! let text = r#"
//!     default = "allow"
//!
//!     [[rule]]
//!     id = "acme.no-terraform"
//!     verdict = "deny"
//!     reason = "Changes go through the pipeline."
//!     command = { program = "terraform" }
//! "#;
//! let policy = Policy::from_text("policy.toml", text)?;
//!
//! let payload = ToolUse::bash("cd infra && terraform apply").payload(&Event::PreToolUse);
//! let (request, host) = (Claude.decode(&payload, Delivery::default()), HostMachine::example());
//! let actions = actions_of(&request, &host)?;
//! let (now, history) = (jiff::Timestamp::now(), History::EMPTY);
//! let decision = policy.judge(Case { request: &request, actions: &actions, host: &host, now, history })?;
//! assert_eq!(decision.verdict(), Some(Verdict::Deny));
//! assert_eq!(decision.rule_ids(), ["acme.no-terraform"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod compiled;
mod decision;
mod flatten;
mod history;
mod judge;
mod layer;
mod lint;
mod load;
mod only;
mod packs;
mod policy;
mod protections;
mod scripts;
mod self_test;
mod text;
mod tool_lists;
mod trials;

pub use compiled::compiled_path;
pub use decision::{ActionVerdict, Decision, Ground};
pub use history::{History, HistorySource, Step, Tally};
pub use hookgate_rules::{
    Adjustment, Conditions, Damaged, Day, Exception, Output, Override, Patterns, PolicyError, Rule, SecretPattern,
    Signing, Switch, json_schema,
};
pub use judge::Case;
pub use layer::{Layer, LayerKind, Source};
pub use packs::pack_names;
pub use policy::{BrokenLayer, Locations, Policy};
pub use self_test::ExampleResult;
pub use trials::Trial;
