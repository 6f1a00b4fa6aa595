//! GitHub Copilot CLI, with hooks that are registered by its own names for events, such as `preToolUse`.

use hookgate_model::{ClientFiles, ClientVersion, Event, Limits, Reply, RequestError, parse_json, texts_in};
use serde_json::{Value, json};

use crate::claude::prompts;
use crate::dialect::calls::{self, MAX_CALLS, Sent, Translated};
use crate::dialect::reply::{self, Said};
use crate::dialect::{Dialect, Fields, rename};

pub const COPILOT: Dialect = Dialect {
    name: "copilot",
    title: "Copilot CLI",
    measured: ClientVersion(1, 0, 102),
    events: EVENTS,
    fields,
    calls,
    mentions: prompts::mentions,
    encode,
    shell_call,
    limits: Limits {
        missing_binary_stops_a_call: true,
        timeout_stops_a_call: false,
        user_can_remove_managed_hook: false,
        table: include_str!("limits.txt"),
    },
};

const EVENTS: &str = "
    preToolUse           PreToolUse          context
    postToolUse          PostToolUse         context
    postToolUseFailure   PostToolUseFailure  context
    userPromptSubmitted  UserPromptSubmit    context
    sessionStart         SessionStart        context
    subagentStart        SubagentStart       context
    subagentStop         SubagentStop
    agentStop            Stop
    sessionEnd           SessionEnd";

const TOOLS: &str = "
    bash Bash command description detach>run_in_background
    view Read path>file_path
    edit Edit path>file_path old_str>old_string new_str>new_string
    create Write path>file_path file_text>content
    grep,rg Grep pattern glob type output_mode -i -A -B -C -n head_limit multiline
    glob Glob pattern
    powershell PowerShell command description detach>run_in_background
    read_bash,read_powershell BashOutput shellId>bash_id
    stop_bash,stop_powershell KillShell shellId>shell_id
    list_bash,list_powershell TaskList
    web_fetch WebFetch url start_index>offset
    web_search,semantic_code_search WebSearch query
    task Agent description prompt agent_type>subagent_type name model
    read_agent TaskOutput agent_id>task_id
    write_agent SendMessage agent_id>to message
    list_agents ListAgents
    skill Skill skill
    tool_search_tool,fetch_copilot_cli_documentation ToolSearch query
    sql,update_todo,report_intent TodoWrite query>todos todos
    session_store_sql TaskGet
    ask_user AskUserQuestion question>questions
    exit_plan_mode ExitPlanMode
    task_complete EndConversation";

const NAMES: &str = "sessionId>session_id agentId>agent_id agentType>agent_type toolName>tool_name toolArgs>tool_input \
    transcriptPath>transcript_path response>last_assistant_message";
/// Copilot starts this one by itself.
const BUILT_IN_SERVER: &str = "github-mcp-server";
/// Each reading of an MCP tool's name repeats the whole name, so without a limit the work would grow with its square.
const MAX_HYPHENS: usize = 64;

fn fields(fields: &mut Fields, files: &dyn ClientFiles) -> Result<(), RequestError> {
    if fields.contains_key("hook_event_name") {
        let sender = "Copilot CLI in Claude Code's format";
        return Err(RequestError::OtherAgent { registered: "Copilot CLI's own events", sender });
    }
    // A payload does not name its event. These keys show a hook that is registered for another.
    let signs = [
        ("toolResult", "postToolUse"),
        ("toolArgs", if fields.contains_key("error") { "postToolUseFailure" } else { "preToolUse" }),
        ("prompt", "userPromptSubmitted"),
    ];
    if let Some((_, event)) = signs.into_iter().find(|(key, _)| fields.contains_key(*key)) {
        fields.insert("hook_event_name".to_owned(), event.into());
    }
    rename(fields, NAMES);
    fields.shift_remove("timestamp");
    if let Some(mut result) = fields.shift_remove("toolResult") {
        let shown = result.get_mut("textResultForLlm").map(Value::take);
        fields.insert("tool_response".to_owned(), shown.unwrap_or(result));
    }
    // A subagent has a session id of its own, but must meet the history of the session that it works for.
    if let Some(Value::String(parent)) = fields.shift_remove("parentAgentId") {
        fields.insert("session_id".to_owned(), files.session_of(&parent).unwrap_or(parent).into());
    }
    Ok(())
}

fn calls(mut sent: Sent<'_>) -> Result<Vec<Translated>, RequestError> {
    // The arguments may come as the text that the model wrote. For a patch, that is not JSON.
    if let Some(parsed) = sent.input.as_str().and_then(|text| parse_json(text.as_bytes()).ok()) {
        sent.input = parsed;
    }
    if sent.tool == "apply_patch" {
        return calls::of_patch(&texts_in(&sent.input).join("\n"));
    }
    match Translated::by_table(TOOLS, sent.tool, &mut sent.input) {
        Some(mut call) if call.tool == "Grep" || call.tool == "Glob" => {
            call.keep_glob_whole();
            call.for_each("path", searched_paths(&sent.input))
        }
        Some(call) => Ok(vec![call]),
        None => mcp_calls(sent),
    }
}

/// One text may hold several paths, separated by spaces.
fn searched_paths(input: &Value) -> Vec<String> {
    let given = ["paths", "path"].into_iter().filter_map(|key| input.get(key)).flat_map(texts_in);
    let paths = given.flat_map(|paths| [paths].into_iter().chain(paths.split_whitespace()));
    paths.take(2 * MAX_CALLS).map(str::to_owned).collect()
}

/// An MCP tool is named `server-tool`, and both parts may have hyphens. Unless a server that the client is set up with
/// settles it, the call is judged under every reading.
fn mcp_calls(sent: Sent<'_>) -> Result<Vec<Translated>, RequestError> {
    let split = |(at, _)| sent.tool.get(..at).zip(sent.tool.get(at + 1..));
    let mut readings: Vec<(&str, &str)> =
        sent.tool.match_indices('-').filter_map(split).take(MAX_HYPHENS + 1).collect();
    if readings.len() > MAX_HYPHENS {
        return Err(RequestError::Unclear(format!("the tool's name has more than the limit of {MAX_HYPHENS} hyphens")));
    }
    if readings.is_empty() {
        return Ok(vec![Translated::new(sent.tool, sent.input)]);
    }
    if readings.len() > 1 {
        let servers = sent.files.mcp_servers();
        let is_set_up =
            |(server, _): &(&str, &str)| *server == BUILT_IN_SERVER || servers.iter().any(|own| own == server);
        if readings.iter().any(is_set_up) {
            readings.retain(is_set_up);
        }
    }
    calls::check_repeats(&json!([sent.tool, sent.input]), readings.len() - 1)?;
    Ok(readings.into_iter().map(|(server, tool)| Translated::mcp(server, tool, sent.input.clone())).collect())
}

/// Copilot shows the user nothing of a reply but the reason of a refusal, so the model is asked to pass a notice on.
fn encode(event: &Event, mut said: Said) -> Reply {
    said.add_notice_to_refusal();
    let notice = said.notice.filter(|_| event.spec().accepts_context).map(|notice| format!("Tell the user: {notice}"));
    let context = said.context.into_iter().chain(notice).reduce(|context, notice| format!("{context}\n{notice}"));
    let context = ("additionalContext", context.map(Value::from));
    let permission = |decision: &str, reason: String| {
        [("permissionDecision", Some(decision.into())), ("permissionDecisionReason", Some(reason.into()))]
    };
    match (said.refusal, said.approval, event) {
        (Some(reason), _, Event::PreToolUse) => reply::json(permission("deny", reason)),
        (Some(text), _, Event::PostToolUse) => reply::json([
            ("modifiedResult", Some(json!({ "resultType": "success", "textResultForLlm": text }))),
            context,
        ]),
        (Some(reason), _, Event::UserPromptSubmit) => {
            reply::json([("decision", Some("block".into())), ("reason", Some(reason.into()))])
        }
        (Some(reason), ..) => {
            Reply { stderr: format!("{reason}\n"), exit_code: 2, ..reply::json(permission("deny", reason)) }
        }
        (None, Some(reason), Event::PreToolUse) => {
            let [decision, reason] = permission("allow", reason);
            reply::json([decision, reason, context])
        }
        (None, ..) => reply::json([context]),
    }
}

fn shell_call(command: &str, cwd: &str, session: &str) -> Value {
    json!({ "sessionId": session, "cwd": cwd, "toolName": "bash", "toolArgs": { "command": command } })
}
