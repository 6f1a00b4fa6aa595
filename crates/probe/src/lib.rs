//! Runs Claude Code against a scripted model, to see what it does with a hook's answer. It needs no account.

mod client;
mod model;
mod run;
mod version;

pub use client::{Client, ClientError, Home};
pub use model::{Listening, ScriptedModel, ToolCall};
pub use run::{Report, Run, ToolResult, model_environment};
pub use version::Version;
