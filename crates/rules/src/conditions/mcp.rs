//! The `mcp` key of a rule.

use hookgate_actions::{Action, HostMachine};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::lint::{self, LintFinding};
use super::prefilter::{Alternatives, Category, Prefilter, literal_names};
use super::question::Question;
use crate::patterns::Patterns;
use crate::shorthand::short_or_table;

short_or_table! {
    /// A call of an MCP tool. A bare glob or list names servers.
    McpCondition(Patterns | McpTable)
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct McpTable {
    /// The server's name.
    server: Option<Patterns>,
    /// The tool's name, without the server's.
    tool: Option<Patterns>,
}

impl From<Patterns> for McpTable {
    fn from(server: Patterns) -> Self {
        Self { server: Some(server), tool: None }
    }
}

impl McpCondition {
    pub fn is_catch_all(&self) -> bool {
        [&self.0.server, &self.0.tool].into_iter().flatten().all(Patterns::is_catch_all)
    }

    pub fn prefilters(&self) -> Vec<Prefilter> {
        let has_one_spelling = |glob: &&str| !glob.contains('-');
        let alternatives = |key: &Option<Patterns>| {
            Alternatives::of(key.as_ref(), |glob| literal_names([glob].into_iter().filter(has_one_spelling)))
        };
        alternatives(&self.0.server).and(&alternatives(&self.0.tool)).on(Category::Mcp.bit())
    }

    pub fn lint_finding(&self) -> Option<LintFinding> {
        lint::first(self.0.server.as_ref(), |name| lint::in_mcp_name("MCP server", name))
            .or_else(|| lint::first(self.0.tool.as_ref(), |name| lint::in_mcp_name("MCP server's tool", name)))
    }

    pub fn holds(&self, action: &Action, _: &HostMachine, _: Question) -> bool {
        let Action::Mcp { server, tool } = action else { return false };
        self.0.server.as_ref().is_none_or(|wanted| wanted.matches_mcp_name(&server.plain()))
            && self.0.tool.as_ref().is_none_or(|wanted| wanted.matches_mcp_name(&tool.plain()))
    }
}
