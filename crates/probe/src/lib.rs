//! Runs Claude Code against a scripted model, to see what it does with a hook's answer. It needs no account.

mod client;
mod model;
mod run;

pub use client::{Client, ClientError, Home};
pub use hookgate_protocol::ClientVersion as Version;
pub use model::{Listening, ScriptedModel, ToolCall};
pub use run::{Report, Run, ToolResult, model_environment};
