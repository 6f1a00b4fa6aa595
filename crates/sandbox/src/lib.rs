//! For tests: a real client in a bubblewrap box, sealed off from the host.
//!
//! The box has an empty environment, no network but its own loopback, its own `/etc`, and the account `dev`, whose
//! home is [`HOME`] and whose project is [`PROJECT`]. Of the host it sees `/usr` and the mounts, read-only.
//! `claude` is on its `PATH`, and [`Builder::agent`] adds another client. Everything in it ends when the [`Sandbox`] is dropped.
//!
//! ```no_run
//! use hookgate_sandbox::{Run, Sandbox};
//!
//! let mut sandbox = Sandbox::builder().hookgate("target/debug/hookgate").file("notes.txt", "hello").start();
//! sandbox.sh("hookgate install").success();
//! let report = sandbox.client(&Run::bash("cat notes.txt && touch seen"));
//! assert!(report.model_saw("hello"));
//! assert!(sandbox.exists("seen"));
//! ```
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, reason = "test support: it fails by panicking")]

mod builder;
mod files;
mod pinned;
mod running;

pub use builder::Builder;
pub use hookgate_probe::{Report, Run, ToolCall, ToolResult};
pub use pinned::PINNED_VERSION;
pub use running::{MODEL_PORT, Output, Sandbox};

pub const HOME: &str = "/home/dev";
pub const PROJECT: &str = "/home/dev/app";
/// Where [`Builder::hookgate`] puts the binary. Its folder is on the `PATH`.
pub const HOOKGATE: &str = "/opt/bin/hookgate";
pub const CLIENT: &str = "/opt/client/claude";
pub const MANAGED_SETTINGS: &str = "/etc/claude-code/managed-settings.json";
