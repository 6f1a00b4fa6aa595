//! The one path from a request to its answer and its record.
//!
//! [`decide`] takes a [`Request`](hookgate_model::Request), a [`Policy`](hookgate_policy::Policy) and a [`Context`],
//! which is all that comes from outside the request: the clock, the disk and the session's state. It gives an
//! [`Outcome`]: the answer, the record, and the changes to make to the session. The hook, `check`, [`replay`] and the
//! server all call it and add no verdict of their own. The gate does no I/O except through the context.
//!
//! ```
//! use hookgate_actions::HostMachine;
//! use hookgate_agents::claude::{Claude, ToolUse};
//! use hookgate_gate::{Context, decide};
//! use hookgate_model::{Agent, Delivery, Event, Verdict};
//! use hookgate_policy::Policy;
//!
//! let payload = ToolUse::bash("git push --force origin main").payload(&Event::PreToolUse);
//! let request = Claude.decode(&payload, Delivery::default());
//! let (policy, host) = (Policy::built_in("standard")?, HostMachine::example());
//!
//! let outcome = decide(&request, &policy, &Context::new(&host, jiff::Timestamp::now()));
//! assert_eq!(outcome.entry.verdict, Some(Verdict::Deny));
//! assert!(Claude.encode(&request.event, outcome.answer).stdout.contains("shared branch"));
//! # Ok::<(), hookgate_policy::PolicyError>(())
//! ```

mod allow_list;
mod candidate;
mod context;
mod decide;
mod exception_effect;
mod fault;
mod fault_outcome;
mod grants;
mod history;
mod judge;
mod losses;
mod message;
mod outcome;
mod output;
mod record;
mod reminders;
mod repair;
mod replaced;
mod replay;
mod replay_cache;
mod replay_report;
mod replayer;
mod scripts;
mod scrub;
mod session;
mod unattended;

pub use context::Context;
pub use decide::decide;
pub use exception_effect::{ExceptionEffect, try_exception};
pub use fault::{FAULT, Fault};
pub use grants::{Grant, GrantStore, NoGrants, Refusal, Requester, Spender};
pub use history::{HISTORY_DAYS, UnreadableHistory};
pub use losses::{Assessment, NoSaver, Saver};
pub use message::{DENIED, how_to_make_an_exception};
pub use outcome::{Judgement, Objection, Outcome};
pub use output::{
    Excerpt, IsProtected, NoSources, NoStore, OutputStore, OversizedFile, Piece, SecretSources, ShellOutput,
    StreamBuffer, Treatment, WITHHELD, saved_output_path, withheld,
};
pub use repair::is_diagnosis;
pub use replay::{Replayed, replay};
pub use replay_report::{Change, ReplayReport};
pub use replayer::Replayer;
pub use session::{Audience, NoSession, Reminder, Session, SessionChange};
