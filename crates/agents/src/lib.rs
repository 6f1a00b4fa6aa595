//! The clients that hookgate can stand in front of. Each is an [`Agent`](hookgate_model::Agent) with one table of
//! events and one of tools. [`Claude`] is Claude Code, whose names are the canonical ones. What [`CODEX`], [`COPILOT`]
//! and [`GEMINI`] send is put into those names when it is [`Received`], so that one policy holds for all.
//!
//! ```
//! use hookgate_agents::Claude;
//! use hookgate_model::{Agent, Answer, Delivery, Payload, Stance};
//!
//! let sent = br#"{"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "ls"}}"#;
//! let payload = Payload::parse(sent)?;
//! let request = Claude.decode(&payload, Delivery::default());
//! assert_eq!(request.command(), Some("ls"));
//!
//! let answer = Answer { stance: Stance::Deny("Not today.".into()), ..Answer::default() };
//! assert!(Claude.encode(&request.event, answer).stdout.contains(r#""permissionDecision":"deny""#));
//! # Ok::<(), hookgate_model::PayloadError>(())
//! ```

pub mod claude;
mod codex;
mod copilot;
mod dialect;
mod gemini;
mod received;
mod transcripts;

pub use claude::Claude;
pub use codex::CODEX;
pub use copilot::COPILOT;
pub use dialect::Dialect;
pub use gemini::GEMINI;
use hookgate_model::{Agent, Request};
pub use received::Received;
pub use transcripts::written_by_model;

/// Every agent. The first is the one that is meant where none is named.
pub const ALL: &[&dyn Agent] = &[&Claude, &CODEX, &COPILOT, &GEMINI];

pub fn named(name: &str) -> Option<&'static dyn Agent> {
    ALL.iter().copied().find(|agent| agent.name() == name)
}

/// As [`named`], with an error for whoever typed the name.
pub fn parse(name: &str) -> Result<&'static dyn Agent, String> {
    named(name).ok_or_else(|| {
        let names: Vec<_> = ALL.iter().map(|agent| agent.name()).collect();
        format!("there is no agent `{}`; the agents are {}", name.escape_debug(), names.join(", "))
    })
}

/// The folder that the project is to be looked for from. The model must not move that by running a call elsewhere.
pub fn session_folder<'a>(request: &Request<'a>) -> Option<&'a str> {
    request.payload.fields().get(dialect::SESSION_FOLDER).and_then(|folder| folder.as_str()).or(request.cwd)
}
