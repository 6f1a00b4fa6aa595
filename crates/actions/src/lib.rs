//! Turns a request into what it does, without running anything. This crate knows programs and tools, and no rules.
//!
//! [`actions_of`] takes a [`Request`](hookgate_model::Request) and a [`HostMachine`], which is the only way to the disk and
//! remembers what it read. It gives each [`Action`], such as running a program or deleting a file, with its [`Origin`]:
//! the call itself, or a line of a script. The text in an action is [`Marked`]: it can hold wildcards, and holes for
//! what is only known when the command runs. How each program reads its arguments is data, in `programs/*.toml`.
//!
//! ```
//! use hookgate_actions::{HostMachine, Origin, actions_of};
//! use hookgate_agents::claude::{Claude, ToolUse};
//! use hookgate_model::{Agent, Delivery, Event};
//!
//! let payload = ToolUse::bash("cd /srv/site && rm -r cache/$NAME").payload(&Event::PreToolUse);
//! let actions = actions_of(&Claude.decode(&payload, Delivery::default()), &HostMachine::example())?;
//!
//! let last = actions.last().unwrap();
//! assert_eq!(last.to_string(), "delete /srv/site/cache/… recursively");
//! assert_eq!(last.origin, Origin::Call);
//! # Ok::<(), hookgate_actions::LimitError>(())
//! ```

mod action;
mod calls;
mod collector;
mod contents;
mod decoding;
mod downloaded_code;
mod downloads;
mod edit;
mod environment;
mod fact;
mod facts;
mod filesystem;
pub mod glob;
mod host;
mod identity;
mod interpreter;
mod losses;
mod mark_chars;
mod marked;
pub mod marks;
mod name;
mod origin;
mod packages;
pub mod paths;
mod programs;
mod repository;
mod scripts_read;
mod settings_edit;
mod snapshot;
mod sql;
pub mod urls;
mod written;

pub use action::{
    Access, Action, EffectKind, Exclusion, FileAccess, GivenOption, Package, Positional, Run, UnknownKind,
};
pub use calls::{actions_and_losses_of, actions_of, actions_with_contents};
pub use contents::{PathRole, Protections, WatchedPaths};
pub use environment::Environment;
pub use fact::Fact;
pub use facts::{Names, Variable};
pub use filesystem::{EmptyFileSystem, FileKind, FileSystem, RealFileSystem};
pub use hookgate_packages::Ecosystem;
pub use host::{HostMachine, Root};
pub use identity::surroundings;
pub use marked::Marked;
pub use name::Name;
pub use origin::{Origin, ScriptLine, ScriptSource, TracedAction};
pub use programs::{Description, Prints, describe};
pub use scripts_read::ScriptRead;
pub use settings_edit::{SettingsChange, SettingsEdit};
pub use snapshot::{Observations, RUNNER_PLAN, SCRIPT_IS_COMMITTED, SCRIPT_TEXT, Snapshot};
pub use written::WrittenFile;

/// The call is too large or too deep to be judged, and has to be refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct LimitError(String);
