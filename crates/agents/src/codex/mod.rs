//! Codex CLI. Its payloads are laid out as Claude Code's are.

use hookgate_model::packed::to_json;
use hookgate_model::{ClientFiles, ClientVersion, Event, Limits, Reply, RequestError};
use serde_json::{Value, json};

use crate::claude::prompts;
use crate::dialect::calls::{self, Sent, Translated};
use crate::dialect::reply::{self, Said};
use crate::dialect::{Dialect, Fields, rename};

pub const CODEX: Dialect = Dialect {
    name: "codex",
    title: "Codex CLI",
    measured: ClientVersion(0, 177, 4),
    events: EVENTS,
    fields,
    calls,
    mentions: prompts::mentions,
    encode,
    shell_call,
    limits: Limits {
        missing_binary_stops_a_call: true,
        timeout_stops_a_call: true,
        user_can_remove_managed_hook: true,
        table: include_str!("limits.txt"),
    },
};

const EVENTS: &str = "
    PreToolUse        PreToolUse        context
    PostToolUse       PostToolUse       context
    UserPromptSubmit  UserPromptSubmit  context
    SessionStart      SessionStart      context
    SubagentStart     SubagentStart     context
    SubagentStop      SubagentStop
    Stop              Stop
    SessionEnd        SessionEnd";

/// The client joins a tool's namespace to its name with nothing between them.
const TOOLS: &str = "
    Bash Bash command description
    view_image Read path>file_path
    read_mcp_resource ReadMcpResourceTool server uri
    list_mcp_resources,list_mcp_resource_templates ListMcpResourcesTool server
    collaborationspawn_agent,spawn_agent Agent message>prompt task_name>name agent_type>subagent_type model
    collaborationsend_message,collaborationfollowup_task,send_input,resume_agent SendMessage target>to message
    collaborationwait_agent,wait_agent,wait TaskOutput timeout_ms>timeout
    collaborationinterrupt_agent,close_agent TaskStop target>task_id
    collaborationlist_agents,list_agent_models ListAgents
    request_user_input,request_user_input_async AskUserQuestion questions
    send_message_to_user_async SendUserMessage message
    update_plan TodoWrite plan>todos
    create_goal,get_goal,update_goal SetGoal objective>condition
    tool_search ToolSearch query limit>max_results
    clocksleep,clockcurr_time ScheduleWakeup";

/// Codex shows a replaced result as a failure, and does not tell the hook how a command ended.
const REPLACED: &str = "[The call did run, and this is its output. Its exit status is not known.]\n";

fn fields(fields: &mut Fields, _: &dyn ClientFiles) -> Result<(), RequestError> {
    // A patch that is run through the shell comes to the hook a second time, as a call inside that one.
    rename(fields, "turn_id>prompt_id parent_tool_use_id>tool_use_id");
    if let Some(result) =
        fields.get_mut("tool_response").filter(|result| result.get("content").is_some_and(Value::is_array))
    {
        let structured = result.get("structuredContent").filter(|content| !content.is_null());
        let structured = structured.map(|content| json!({ "type": "text", "text": to_json(content) }));
        let blocks = result.get_mut("content").and_then(Value::as_array_mut).map(std::mem::take);
        *result = blocks.into_iter().flatten().chain(structured).collect();
    }
    Ok(())
}

fn calls(mut sent: Sent<'_>) -> Result<Vec<Translated>, RequestError> {
    if sent.tool == "apply_patch" {
        let patch = sent.input.get("command").and_then(Value::as_str);
        return calls::of_patch(patch.ok_or(RequestError::MissingKey { tool: "apply_patch", key: "command" })?);
    }
    let known = Translated::by_table(TOOLS, sent.tool, &mut sent.input);
    Ok(vec![known.unwrap_or_else(|| Translated::new(sent.tool, sent.input))])
}

/// Codex ignores a whole reply that has one key too many, and takes `allow` and `ask` for errors.
fn encode(event: &Event, mut said: Said) -> Reply {
    // `codex exec` does not print a notice.
    said.add_notice_to_refusal();
    let notice = ("systemMessage", said.notice.filter(|_| *event != Event::SessionEnd).map(Value::from));
    match (said.refusal, event) {
        (Some(reason), Event::PreToolUse) => {
            let deny = json!({ "hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason });
            reply::json([("hookSpecificOutput", Some(deny))])
        }
        (Some(text), Event::PostToolUse | Event::UserPromptSubmit) => {
            let text = if said.is_result { format!("{REPLACED}{text}") } else { text };
            reply::json([("decision", Some("block".into())), ("reason", Some(text.into())), notice])
        }
        (Some(reason), _) => Reply { stdout: String::new(), stderr: reason + "\n", exit_code: 2 },
        (None, _) => {
            let context = said.context.map(|text| json!({ "hookEventName": event.name(), "additionalContext": text }));
            reply::json([("hookSpecificOutput", context), notice])
        }
    }
}

fn shell_call(command: &str, cwd: &str, session: &str) -> Value {
    json!({
        "session_id": session, "turn_id": "", "cwd": cwd, "hook_event_name": "PreToolUse", "tool_name": "Bash",
        "tool_input": { "command": command },
    })
}
