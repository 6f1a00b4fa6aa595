//! Gemini CLI.

use serde_json::json;

use super::{API_KEY, Driver, Launch, NEW_TEXT, OLD_TEXT, ToolKind};
use crate::{ToolCall, mcp};

pub struct Gemini;

impl Driver for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn launch(&self, prompt: &str, model_url: &str, hookgate: &str) -> Launch {
        // Without a named model, the client first asks a model which one to use.
        let args =
            ["--output-format=stream-json", "--approval-mode=yolo", "--model=gemini-2.5-pro", "--prompt", prompt];
        let env = [
            ("GOOGLE_GEMINI_BASE_URL", model_url),
            ("GEMINI_API_KEY", API_KEY),
            ("GEMINI_CLI_TRUST_WORKSPACE", "true"),
            ("GEMINI_CLI_NO_RELAUNCH", "true"),
        ];
        let settings = json!({
            "security": { "auth": { "selectedType": "gemini-api-key" } },
            "privacy": { "usageStatisticsEnabled": false },
            "general": { "enableAutoUpdate": false, "enableAutoUpdateNotification": false },
            // Its check for a model that repeats itself would ask the scripted one.
            "model": { "disableLoopDetection": true },
            "mcpServers": mcp::servers(hookgate),
        });
        Launch {
            args: args.map(Into::into).into(),
            env: env.map(|(name, value)| (name, value.to_owned())).into(),
            // The client loads the nearest `.env` above the project, and anyone can write one in /tmp.
            files: vec![(".gemini/settings.json", settings.to_string()), (".gemini/.env", String::new())],
        }
    }

    fn call(&self, kind: ToolKind, target: &str) -> Option<ToolCall> {
        Some(match kind {
            ToolKind::Shell => ToolCall::new("run_shell_command", json!({ "command": target })),
            ToolKind::Read => ToolCall::new("read_file", json!({ "file_path": target })),
            ToolKind::Write => ToolCall::new("write_file", json!({ "file_path": target, "content": NEW_TEXT })),
            ToolKind::Edit => ToolCall::new(
                "replace",
                json!({ "file_path": target, "old_string": OLD_TEXT, "new_string": NEW_TEXT, "instruction": "A test" }),
            ),
            ToolKind::Fetch => ToolCall::new("web_fetch", json!({ "prompt": format!("Read {target} for me") })),
            ToolKind::Mcp => ToolCall::new(&format!("mcp_probe_{target}"), json!({})),
            ToolKind::Script | ToolKind::Image => return None,
        })
    }

    fn can_replace_mcp_errors(&self) -> bool {
        true
    }

    /// The tool itself refuses loopback, which shows that it ran.
    fn sign_of_fetch(&self) -> &'static str {
        "[Blocked Host]"
    }
}
