//! The table of built-in tools. It has those of the measured release, and the names that older ones used.

use hookgate_model::Language::{Bash, PowerShell};
use hookgate_model::ToolKind::{
    Edit, ExitWorktree, Fetch, Glob, Grep, Inspect, McpResource, Monitor, Read, Schedule, Send, Session, Shell,
    WebSearch,
};
use hookgate_model::{FieldNames, Tool, ToolKind};
use serde_json::Value;

const SHELL_KEYS: &str = "command timeout description run_in_background dangerouslyDisableSandbox allowed_domains";
const GREP_KEYS: &str =
    "pattern path glob output_mode -B -A -C context -n -i -o type head_limit offset multiline no_ignore";
const AGENT_KEYS: &str =
    "description subagent_type model effort run_in_background name team_name mode isolation resume";
const ARTIFACT_KEYS: &str = "action file_path file_paths files out_dir url title label favicon icon limit page_token \
    search scope force pin asset_id after origin capabilities contract";

/// The most used tools stand first, since a name is looked up in order.
pub(crate) const TOOLS: &[Tool] = &[
    needs("command", tool("Bash", Shell(Bash), SHELL_KEYS, "")),
    reads_file("file_path", tool("Read", Read, "file_path offset limit pages allow_large", "")),
    needs("file_path", tool("Edit", Edit, "file_path replace_all", "old_string new_string")),
    needs("file_path", tool("Write", Edit, "file_path", "content")),
    needs("pattern", tool("Grep", Grep, GREP_KEYS, "")),
    needs("pattern", tool("Glob", Glob, "pattern path", "")),
    needs("command", tool("PowerShell", Shell(PowerShell), SHELL_KEYS, "")),
    tool("Monitor", Monitor, "command ws description timeout_ms persistent allowed_domains", ""),
    needs("file_path", tool("MultiEdit", Edit, "file_path", "edits")),
    needs("notebook_path", tool("NotebookEdit", Edit, "notebook_path cell_id cell_type edit_mode", "new_source")),
    reads_file("notebook_path", tool("NotebookRead", Read, "notebook_path cell_id", "")),
    reads("filePath", tool("LSP", Session, "operation filePath line character query", "")),
    tool("LS", Inspect, "path ignore", ""),
    needs("url", tool("WebFetch", Fetch, "url offset", "prompt")),
    needs("query", tool("WebSearch", WebSearch, "query allowed_domains blocked_domains", "")),
    // MCP servers
    needs("server uri", tool("ReadMcpResourceTool", McpResource, "server uri", "")),
    needs("server uri", tool("ReadMcpResourceDirTool", McpResource, "server uri", "")),
    needs("server uri", tool("ReadMcpResource", McpResource, "server uri", "")),
    needs("server uri", tool("ReadMcpResourceDir", McpResource, "server uri", "")),
    tool("ListMcpResourcesTool", Session, "server", ""),
    tool("ListMcpResources", Session, "server", ""),
    tool("RefreshMcpTools", Session, "server", ""),
    tool("WaitForMcpServers", Session, "servers", ""),
    // Text and files that leave the session
    reads("file_path file_paths files", tool("Artifact", Send, ARTIFACT_KEYS, "description prompt")),
    reads("local_path", tool("Projects", Send, "method path local_path present_to_user query n", "content")),
    reads("file_path file_paths files attachments", tool("SendUserFile", Send, USER_FILE_KEYS, "caption message")),
    reads("file_path file_paths files attachments", tool("SendUserMessage", Send, USER_FILE_KEYS, "message")),
    tool("SendMessage", Send, "to summary type recipient recipient_kind", "message content"),
    tool("RemoteTrigger", Send, "action trigger_id session_id cursor", "body"),
    tool("PushNotification", Send, "status", "message"),
    tool("SendFeedback", Send, "", ""),
    tool("ShareOnboardingGuide", Send, "", ""),
    tool("ClaudeDesign", Send, "", ""),
    // Subagents, skills and plans
    tool("Agent", Session, AGENT_KEYS, "prompt"),
    tool("Task", Session, AGENT_KEYS, "prompt"),
    tool("SubagentHandback", Session, "", ""),
    tool("ListAgents", Session, "channel q cursor", ""),
    tool("TeamCreate", Session, "team_name description agent_type", ""),
    tool("TeamDelete", Session, "", ""),
    reads("scriptPath", tool("Workflow", Session, "name description title scriptPath resumeFromRunId", "script args")),
    tool("Skill", Session, "skill", "args"),
    tool("SlashCommand", Session, "command", ""),
    tool("propose_skills", Session, "", "proposals"),
    tool("ProposeSkills", Session, "", "proposals"),
    tool("SetGoal", Session, "ask_user", "condition"),
    tool("ProposeGoal", Session, "ask_user", "condition"),
    tool("ToolSearch", Session, "query max_results", ""),
    tool("AskUserQuestion", Session, "", "questions answers annotations metadata"),
    tool("EnterPlanMode", Session, "", ""),
    tool("ExitPlanMode", Session, "allowedPrompts planFilePath", "plan"),
    tool("EnterWorktree", Inspect, "name path", ""),
    tool("ExitWorktree", ExitWorktree, "action discard_changes", ""),
    tool("ReportFindings", Session, "level", "findings"),
    tool("StructuredOutput", Session, "", ""),
    tool("EndConversation", Session, "", ""),
    // Tasks and timers
    tool("TodoWrite", Session, "", "todos"),
    tool("TodoRead", Session, "", ""),
    tool("TaskCreate", Session, "subject", "description activeForm metadata"),
    tool(
        "TaskUpdate",
        Session,
        "taskId subject status addBlocks addBlockedBy owner",
        "description activeForm metadata",
    ),
    tool("TaskGet", Session, "taskId", ""),
    tool("TaskList", Session, "", ""),
    tool("TaskStop", Session, "task_id shell_id", ""),
    tool("TaskOutput", Session, "task_id block timeout", ""),
    tool("BashOutput", Session, "bash_id filter", ""),
    tool("KillShell", Session, "shell_id", ""),
    tool("KillBash", Session, "shell_id", ""),
    tool("CronCreate", Schedule, "cron recurring durable", "prompt"),
    tool("CronDelete", Session, "id", ""),
    tool("CronList", Session, "", ""),
    tool("ScheduleWakeup", Schedule, "delaySeconds reason stop noop", "prompt"),
    tool("ReadNotifications", Session, "", ""),
    tool("ShowOnboardingRolePicker", Session, "", ""),
    tool("OfferChromeSetup", Session, "reason", ""),
];

const USER_FILE_KEYS: &str = "file_path file_paths files attachments status";

/// The subagent that a call of this tool sends a message to, or resumes.
pub(super) fn recipient<'a>(tool: &str, input: &'a Value) -> Option<&'a str> {
    let key = match tool {
        "SendMessage" => "to",
        "Agent" | "Task" => "resume",
        _ => return None,
    };
    input.get(key)?.as_str()
}

const fn tool(name: &'static str, kind: ToolKind, kept: &'static str, bodies: &'static str) -> Tool {
    Tool { name, kind, keys: FieldNames::new(kept, bodies), required: "", file_keys: "" }
}

const fn needs(required: &'static str, tool: Tool) -> Tool {
    Tool { required, ..tool }
}

const fn reads(file_keys: &'static str, tool: Tool) -> Tool {
    Tool { file_keys, ..tool }
}

const fn reads_file(key: &'static str, tool: Tool) -> Tool {
    needs(key, reads(key, tool))
}

pub(super) fn named(name: &str) -> Option<&'static Tool> {
    TOOLS.iter().find(|tool| tool.name == name)
}
