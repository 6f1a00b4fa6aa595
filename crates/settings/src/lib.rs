//! The clients' settings. Everything here works on text and values; the caller reads and writes the files.
//!
//! - [`Plan`] renders the settings that send every event to an [`Endpoint`], and [`Format`] packs them for delivery.
//! - [`lint()`] gives a [`Finding`] for each thing in a settings file that lets a call past the gate.
//! - [`merge()`] adds hookgate to a user's settings, with a [`Receipt`] that [`unmerge`] takes it out by. [`Document`] keeps
//!   the rest of the file as it was written.
//! - [`sandbox`] translates a policy's paths and hosts for the client's sandbox, and [`lock`] names what the managed lock
//!   turns off.
//! - [`agent`] has the same for Codex, Copilot and Gemini, whose files a [`ConfigDocument`] edits.
//!
//! ```
//! use hookgate_settings::{Endpoint, Os, Plan, Tier, lint};
//!
//! let endpoint = Endpoint::Command { binary: "/usr/bin/hookgate".into(), policy: None, state_dir: None };
//! let rendered = Plan::new(endpoint, Os::Linux).render()?;
//! assert_eq!(rendered.settings["allowManagedHooksOnly"], true);
//!
//! let findings = lint(br#"{"disableAllHooks": true}"#, Tier::Personal);
//! assert!(findings.iter().any(|finding| finding.code == "hooks-disabled"));
//! # Ok::<(), hookgate_settings::RenderError>(())
//! ```

pub mod agent;
mod backstop;
mod client;
mod conditions;
mod config;
mod document;
mod exceptions;
mod format;
mod hook;
mod import;
mod lint;
pub mod lock;
mod merge;
mod render;
pub mod sandbox;
mod telemetry;

pub use backstop::Backstop;
pub use client::{MINIMUM_CLIENT, OLDEST_CLIENT, losses};
pub use config::{ConfigDocument, ConfigError, Syntax};
pub use document::{Document, Position};
pub use format::Format;
pub use hook::{
    Endpoint, HOOK_TIMEOUT_SECONDS, Handler, gate_events, handlers, managed_wrapper, move_binary, replace_texts,
};
pub use hookgate_platform::{Os, is_user_area};
pub use import::{Imported, import_permissions};
pub use lint::{Finding, Severity, Tier, lint};
pub use merge::{MergeError, Receipt, merge, unmerge, unmerge_with};
pub use render::{Plan, RenderError, Rendered};
pub use telemetry::{Capture, Telemetry};

/// The top level of a settings file.
pub type Settings = serde_json::Map<String, serde_json::Value>;
