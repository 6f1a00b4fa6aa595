//! The ways in which a tool's output reaches the model, each carrying a made-up secret.

use serde_json::json;

use crate::{Report, Run, ToolCall, mcp};

/// A call that shows the model the file `STEM.txt`.
#[derive(Clone, Debug)]
pub struct Route {
    pub name: &'static str,
    stem: &'static str,
    call: ToolCall,
}

impl Route {
    pub fn all() -> Vec<Self> {
        let route = |name, stem, call| Self { name, stem, call };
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
        (format!("{}.txt", self.stem), self.line(&secret()) + "\n")
    }

    /// Whether the model got this route's line as it was.
    pub fn arrived_whole(&self, report: &Report) -> bool {
        report.model_saw(&self.line(&secret()))
    }

    /// Whether the model got this route's line with a placeholder in it.
    pub fn arrived_redacted(&self, report: &Report) -> bool {
        report.model_saw(&self.line("<REDACTED"))
    }

    /// Whether the model got the secret in any way.
    pub fn leaked(report: &Report) -> bool {
        report.model_saw(&secret())
    }

    fn line(&self, value: &str) -> String {
        format!("from {} comes {value}", self.stem)
    }
}

/// In the shape of a GitHub token. It is put together here so that no scanner finds one in the source or the binary.
fn secret() -> String {
    let alphabet = ('a'..='z').chain('0'..='9').chain('A'..='Z');
    "ghp_".chars().chain(alphabet.cycle().step_by(23).take(36)).collect()
}
