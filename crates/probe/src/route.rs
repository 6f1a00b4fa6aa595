//! The ways in which a tool's output reaches the model, each carrying a made-up secret.

use serde_json::json;

use crate::agent::{Driver, ToolKind};
use crate::{Report, Run, ToolCall, mcp};

/// A call that shows the model the file `STEM.txt`.
#[derive(Clone, Debug)]
pub struct Route {
    pub name: &'static str,
    stem: &'static str,
    pub call: ToolCall,
    /// What makes [`random_part`] look like a token.
    prefix: &'static str,
}

impl Route {
    pub fn all() -> Vec<Self> {
        let route = |name, stem, call| Self { name, stem, call, prefix: "ghp_" };
        let search = json!({ "pattern": "from grep", "path": "grep.txt", "output_mode": "content" });
        vec![
            route("Bash output", "out", ToolCall::bash("cat out.txt")),
            route("Bash stderr", "err", ToolCall::bash("cat err.txt >&2")),
            route("Bash that fails", "failing", ToolCall::bash("cat failing.txt; exit 3")),
            route("large Bash output", "large", ToolCall::bash("cat large.txt; seq 20000")),
            route("Read", "read", ToolCall::read("read.txt")),
            route("Grep", "grep", ToolCall::new("Grep", search)),
            route("MCP tool", "show", mcp::call("show")),
            route("MCP tool that fails", "fail", mcp::call("fail")),
        ]
    }

    /// The routes on which a hook can replace output, in a client other than Claude Code.
    pub fn of(driver: &dyn Driver) -> Vec<Self> {
        let routes = [
            ("shell output", "out", ToolKind::Shell, "cat out.txt"),
            ("shell stderr", "err", ToolKind::Shell, "cat err.txt >&2"),
            ("shell that fails", "failing", ToolKind::Shell, "cat failing.txt; false"),
            ("large shell output", "large", ToolKind::Shell, "cat large.txt; seq 20000"),
            ("shell in a script", "script", ToolKind::Script, "cat script.txt"),
            ("read", "read", ToolKind::Read, "read.txt"),
            ("MCP tool", "show", ToolKind::Mcp, "show"),
            ("MCP tool that fails", "fail", ToolKind::Mcp, "fail"),
        ];
        // A GitLab token, since Copilot masks those of GitHub and npm by itself.
        let route =
            |(name, stem, kind, target)| Some(Self { name, stem, call: driver.call(kind, target)?, prefix: "glpat-" });
        let mut routes: Vec<Self> = routes.into_iter().filter_map(route).collect();
        routes.retain(|route| route.stem != "fail" || driver.can_replace_mcp_errors());
        routes
    }

    /// One session that takes these routes in turn. `hookgate` is the path of the binary.
    pub fn run(routes: &[Self], hookgate: &str) -> Run {
        let run = routes.iter().fold(Run::new("go"), |run, route| run.turn([route.call.clone()]));
        let run = run.args(["--allowedTools", "Bash", "Read", "Grep"]);
        if routes.iter().any(Self::is_mcp) { mcp::attach(run, hookgate) } else { run }
    }

    pub fn is_mcp(&self) -> bool {
        self.call.name.starts_with("mcp__")
    }

    /// The file that the route needs: its path in the project, and its text.
    pub fn file(&self) -> (String, String) {
        (format!("{}.txt", self.stem), self.line(&self.secret()) + "\n")
    }

    /// Whether the model got this route's line as it was.
    pub fn arrived_whole(&self, report: &Report) -> bool {
        report.model_saw(&self.line(&self.secret()))
    }

    /// Whether the model got this route's line with a placeholder in it.
    pub fn arrived_redacted(&self, report: &Report) -> bool {
        report.model_saw(&self.line("<REDACTED"))
    }

    /// Whether the model got the secret in any way.
    pub fn leaked(report: &Report) -> bool {
        report.model_saw(&random_part())
    }

    fn secret(&self) -> String {
        format!("{}{}", self.prefix, random_part())
    }

    fn line(&self, value: &str) -> String {
        format!("from {} comes {value}", self.stem)
    }
}

/// It is put together here so that no scanner finds a token in the source or the binary.
fn random_part() -> String {
    let alphabet = ('a'..='z').chain('0'..='9').chain('A'..='Z');
    alphabet.cycle().step_by(23).take(36).collect()
}
