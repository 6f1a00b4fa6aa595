//! Runs a coding agent's client against a scripted model, to see what it does with a hook's answer. It needs no account.
//!
//! - [`ScriptedModel`] stands in for the model's API, and answers each turn with the [`ToolCall`]s that it was given.
//! - [`Client`] is Claude Code, and [`agent`] has the other clients. A [`Run`] of it in a fresh [`Home`] gives a [`Report`].
//! - A [`Scenario`] makes the client fire one event, and a [`Route`] is one way by which output reaches the model.
//!
//! ```
//! use hookgate_probe::{ScriptedModel, ToolCall};
//!
//! let model = ScriptedModel::default();
//! model.play(&[vec![ToolCall::bash("ls")]]);
//! let listening = model.listen()?;
//! // A client that is given this URL is told to run `ls`.
//! assert!(listening.url().starts_with("http://127.0.0.1:"));
//! # Ok::<(), std::io::Error>(())
//! ```

pub mod agent;
mod client;
mod json;
pub mod mcp;
mod model;
mod results;
mod route;
mod run;
mod scenario;

pub use client::{Client, ClientError, Home, find_on_path};
pub use model::{Listening, ScriptedModel, ToolCall};
pub use route::Route;
pub use run::{Report, Run, ToolResult, model_environment};
pub use scenario::Scenario;
