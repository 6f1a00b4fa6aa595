//! Gemini CLI.

mod tools;

use hookgate_model::{ClientFiles, ClientVersion, Event, Limits, Reply, RequestError};
use serde_json::{Value, json};

use crate::claude::prompts;
use crate::dialect::reply::{self, Said};
use crate::dialect::{Dialect, Fields, SESSION_FOLDER, rename};

pub const GEMINI: Dialect = Dialect {
    name: "gemini",
    title: "Gemini CLI",
    measured: ClientVersion(0, 72, 0),
    events: EVENTS,
    fields,
    calls: tools::calls,
    mentions,
    encode,
    shell_call,
    limits: Limits {
        missing_binary_stops_a_call: true,
        timeout_stops_a_call: false,
        user_can_remove_managed_hook: true,
        table: include_str!("limits.txt"),
    },
};

const EVENTS: &str = "
    BeforeTool    PreToolUse
    AfterTool     PostToolUse       context
    BeforeAgent   UserPromptSubmit  context
    SessionStart  SessionStart      context
    AfterAgent    Stop
    SessionEnd    SessionEnd";

/// The client adds the text of mentioned files to a prompt after this line.
const ATTACHED: &str = "--- Content from referenced files ---";
/// Gemini shows a replaced result as an error.
const REPLACED: &str = "[The call did run, and this is its output. It is no error unless it says so.]\n";

fn fields(fields: &mut Fields, _: &dyn ClientFiles) -> Result<(), RequestError> {
    rename(fields, "prompt_response>last_assistant_message");
    fields.shift_remove("timestamp");
    // The model is shown the error if there is one. The rest of a result is for the screen.
    if let Some(result) = fields.get_mut("tool_response") {
        let shown =
            ["/error/message", "/llmContent"].into_iter().find_map(|at| result.pointer_mut(at).map(Value::take));
        shown.into_iter().for_each(|shown| *result = shown);
    }
    let is_shell =
        fields.get("tool_name").is_some_and(|tool| tool == tools::SHELL) && !fields.contains_key("mcp_context");
    match fields.get("tool_input").and_then(|input| input.get("dir_path")).filter(|_| is_shell) {
        None | Some(Value::Null) => {}
        Some(Value::String(folder)) => {
            let folder = tools::resolved(fields.get("cwd").and_then(Value::as_str).unwrap_or_default(), folder);
            let sessions = fields.insert("cwd".to_owned(), folder.into());
            fields.extend(sessions.map(|folder| (SESSION_FOLDER.to_owned(), folder)));
        }
        Some(_) => return Err(RequestError::KeyType { tool: tools::SHELL, key: "dir_path", expected: "text" }),
    }
    Ok(())
}

/// What the user typed, and each file that the client says it has added. A mention can select a whole folder.
fn mentions(prompt: &str) -> Vec<&str> {
    let (typed, attached) = prompt.split_once(ATTACHED).unwrap_or((prompt, ""));
    let named = attached.lines().filter_map(|line| line.strip_prefix("Content from @")?.strip_suffix(':'));
    prompts::mentions(typed).into_iter().chain(named).collect()
}

/// The exit code is always 0, because the client ignores exit 2 beside JSON that does not refuse.
fn encode(_: &Event, said: Said) -> Reply {
    let reason = said.refusal.map(|text| if said.is_result { format!("{REPLACED}{text}") } else { text });
    reply::json([
        ("decision", reason.is_some().then(|| "deny".into())),
        ("reason", reason.map(Value::from)),
        ("hookSpecificOutput", said.context.map(|text| json!({ "additionalContext": text }))),
        ("systemMessage", said.notice.map(Value::from)),
    ])
}

fn shell_call(command: &str, cwd: &str, session: &str) -> Value {
    json!({
        "session_id": session, "cwd": cwd, "hook_event_name": "BeforeTool", "tool_name": tools::SHELL,
        "tool_input": { "command": command },
    })
}
