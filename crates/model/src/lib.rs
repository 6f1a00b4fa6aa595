//! The values that every other crate speaks of.
//!
//! A client sends a [`Payload`]. Its [`Agent`] decodes that into a [`Request`], which names the [`Event`] and what is
//! wanted (a list of [`Want`]s). A policy gives a [`Verdict`], the gate words it as an [`Answer`], and the agent
//! encodes that as the [`Reply`] that its client honours.
//!
//! ```
//! use hookgate_model::{Event, Verdict};
//!
//! assert!(Event::PreToolUse.spec().carries(Verdict::Ask));
//! assert!(!Event::Stop.spec().carries(Verdict::Deny));
//! assert_eq!(Verdict::Allow.max(Verdict::Ask), Verdict::Ask);
//! ```

mod action_kind;
mod agent;
mod answer;
mod as_text;
mod event;
mod json;
mod limits;
mod loss;
pub mod packed;
pub mod patch;
mod payload;
mod request;
pub mod text;
mod tool;
mod verdict;
mod version;
mod want;

pub use action_kind::ActionKind;
pub use agent::{Agent, ClientFiles, Delivery, NoClientFiles, Reply};
pub use answer::{Answer, Stance};
pub use event::{Class, Event, EventSpec, OnFault, Unmatched};
pub use json::{MAX_JSON_DEPTH, MAX_SETTINGS_BYTES, SettingsError, SettingsFile, parse_json, texts_in};
pub use limits::Limits;
pub use loss::{Certainty, GitStep, Loss, Recovery, Segment, Target};
pub use payload::{MAX_EVENT_BYTES, Payload, PayloadError};
pub use request::{Abilities, Call, Ids, Request, RequestError, ToolResult};
pub use tool::{FieldNames, ResultShape, Tool, ToolKind};
pub use verdict::Verdict;
pub use version::{ClientVersion, VersionError};
pub use want::{Edit, FileUse, Language, Message, Search, Sender, SettingsScope, Want};

/// How long the hook may take in all. The timeout that it is registered with must be longer.
pub const DEADLINE_SECONDS: u32 = 5;
