//! GitHub Copilot CLI.

use serde_json::json;

use super::{API_KEY, Driver, Launch, NEW_TEXT, OLD_TEXT, ToolKind};
use crate::{ToolCall, mcp};

pub struct Copilot;

impl Driver for Copilot {
    fn name(&self) -> &'static str {
        "copilot"
    }

    fn launch(&self, prompt: &str, model_url: &str, hookgate: &str) -> Launch {
        let servers = json!({ "mcpServers": mcp::servers(hookgate) }).to_string();
        let args = ["--output-format=json", "--allow-all", "--additional-mcp-config", &servers, "--prompt", prompt];
        let env = [
            ("COPILOT_PROVIDER_BASE_URL", &*format!("{model_url}/v1")),
            ("COPILOT_PROVIDER_API_KEY", API_KEY),
            ("COPILOT_MODEL", "scripted"),
            ("COPILOT_OFFLINE", "true"),
            ("COPILOT_AUTO_UPDATE", "false"),
        ]
        .map(|(name, value)| (name, value.to_owned()));
        Launch { args: args.map(Into::into).into(), env: env.into(), files: Vec::new() }
    }

    fn call(&self, kind: ToolKind, target: &str) -> Option<ToolCall> {
        Some(match kind {
            ToolKind::Shell => ToolCall::new("bash", json!({ "command": target, "description": "A test" })),
            ToolKind::Read => ToolCall::new("view", json!({ "path": target })),
            ToolKind::Write => ToolCall::new("create", json!({ "path": target, "file_text": NEW_TEXT })),
            ToolKind::Edit => {
                ToolCall::new("edit", json!({ "path": target, "old_str": OLD_TEXT, "new_str": NEW_TEXT }))
            }
            ToolKind::Fetch => ToolCall::new("web_fetch", json!({ "url": target })),
            ToolKind::Mcp => ToolCall::new(&format!("probe-{target}"), json!({})),
            ToolKind::Script | ToolKind::Image => return None,
        })
    }

    fn fetch_needs(&self) -> &'static [(&'static str, &'static str)] {
        &[("COPILOT_OFFLINE", "false"), ("COPILOT_WEB_FETCH_ALLOW_LOCALHOST", "1")]
    }
}
