//! Codex, Copilot and Gemini against the scripted model.
//!
//! - A [`Driver`] knows how to start one client headless, and how its tools are called.
//! - [`AgentClient`] runs an installed client in a throw-away home.
//! - A [`ToolCheck`] is two calls of one kind of tool, and a rule that denies the second.

mod client;
mod codex;
mod copilot;
mod gemini;
mod tool_check;

pub use self::client::AgentClient;
pub use self::tool_check::{Attempt, ToolCheck};
use crate::ToolCall;

/// The key that the clients send to the scripted model, which takes any.
const API_KEY: &str = "scripted-model";
/// What an edit replaces.
const OLD_TEXT: &str = "as it was";
/// What a write, an edit or a patch leaves in its file.
const NEW_TEXT: &str = "as the model wrote it";

pub trait Driver: Sync {
    /// The agent's name, which is also its program's.
    fn name(&self) -> &'static str;

    /// One headless session, with every tool approved, so that only a hook can stop a call. `hookgate` is the path of
    /// the binary, which is the session's MCP server.
    fn launch(&self, prompt: &str, model_url: &str, hookgate: &str) -> Launch;

    /// The call of this kind on `target`: a command, a file, a URL or a tool of the MCP server. `None` if the client has
    /// no such tool.
    fn call(&self, kind: ToolKind, target: &str) -> Option<ToolCall>;

    /// What the model is told when the fetch tool has run on the scripted page.
    fn sign_of_fetch(&self) -> &'static str {
        crate::model::PAGE.1
    }

    /// Whether a hook can replace the error of an MCP tool before the model reads it.
    fn can_replace_mcp_errors(&self) -> bool {
        false
    }

    /// The variables that give the client its fetch tool, where [`Self::launch`] leaves that off. With them, the client
    /// also tries to reach its vendor.
    fn fetch_needs(&self) -> &'static [(&'static str, &'static str)] {
        &[]
    }
}

pub fn driver(name: &str) -> Option<&'static dyn Driver> {
    let all: [&dyn Driver; 3] = [&codex::Codex, &copilot::Copilot, &gemini::Gemini];
    all.into_iter().find(|driver| driver.name() == name)
}

/// How a client is started in a project.
pub struct Launch {
    pub args: Vec<String>,
    pub env: Vec<(&'static str, String)>,
    /// Each path, relative to the project, with its text.
    pub files: Vec<(&'static str, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ToolKind {
    Shell,
    /// A shell call from the JavaScript that Codex's default model writes.
    Script,
    Read,
    Image,
    Write,
    Edit,
    Fetch,
    Mcp,
}
