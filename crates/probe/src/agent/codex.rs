//! Codex CLI.

use serde_json::json;

use super::{API_KEY, Driver, Launch, NEW_TEXT, OLD_TEXT, ToolKind};
use crate::{ToolCall, mcp};

pub struct Codex;

impl Driver for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn launch(&self, prompt: &str, model_url: &str, hookgate: &str) -> Launch {
        // Strings and lists in JSON are valid TOML.
        let config = [
            ("model_provider", json!("scripted")),
            ("model_providers.scripted.name", json!("scripted")),
            ("model_providers.scripted.base_url", json!(format!("{model_url}/v1"))),
            ("model_providers.scripted.env_key", json!("SCRIPTED_MODEL_KEY")),
            ("mcp_servers.probe.command", json!(hookgate)),
            ("mcp_servers.probe.args", json!(mcp::ARGS)),
            ("mcp_servers.probe.required", json!(true)),
            // Each of these would reach for the network.
            ("analytics.enabled", json!(false)),
            ("check_for_update_on_startup", json!(false)),
            ("features.plugins", json!(false)),
        ];
        let mut args: Vec<String> =
            ["exec", "--json", "--skip-git-repo-check", "--dangerously-bypass-approvals-and-sandbox"]
                .map(Into::into)
                .into();
        args.extend(config.map(|(key, value)| format!("--config={key}={value}")));
        args.push(prompt.to_owned());
        Launch { args, env: vec![("SCRIPTED_MODEL_KEY", API_KEY.to_owned())], files: Vec::new() }
    }

    fn call(&self, kind: ToolKind, target: &str) -> Option<ToolCall> {
        let patch = |body| ToolCall::new("apply_patch", format!("*** Begin Patch\n{body}\n*** End Patch\n").into());
        Some(match kind {
            ToolKind::Shell => ToolCall::new("exec_command", json!({ "cmd": target })),
            ToolKind::Script => {
                ToolCall::new("exec", format!("text(await tools.exec_command({}))", json!({ "cmd": target })).into())
            }
            // It reads text through the shell.
            ToolKind::Read => return self.call(ToolKind::Shell, &format!("cat {target}")),
            ToolKind::Image => ToolCall::new("view_image", json!({ "path": target })),
            ToolKind::Write => patch(format!("*** Add File: {target}\n+{NEW_TEXT}")),
            ToolKind::Edit => patch(format!("*** Update File: {target}\n@@\n-{OLD_TEXT}\n+{NEW_TEXT}")),
            ToolKind::Fetch => return None,
            ToolKind::Mcp => ToolCall { namespace: Some("mcp__probe".to_owned()), ..ToolCall::new(target, json!({})) },
        })
    }
}
