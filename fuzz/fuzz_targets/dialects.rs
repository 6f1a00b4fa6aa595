#![no_main]

use std::sync::LazyLock;

use hookgate_actions::HostMachine;
use hookgate_agents::{ALL, CODEX, COPILOT, Claude, GEMINI, Received};
use hookgate_gate::{Context, decide};
use hookgate_ledger::Timestamp;
use hookgate_model::{Agent, Event, NoClientFiles, Payload, Reply, Stance, Verdict};
use hookgate_policy::Policy;
use serde_json::{Value, json};

static POLICY: LazyLock<Policy> =
    LazyLock::new(|| Policy::from_text("", "include = ['standard']\n[output]\nredact = true").unwrap());

const CWD: &str = "/home/dev/app";

/// The text in each place that a decoder takes apart, with the agent that sends it so.
fn payloads(text: &str) -> Vec<(&'static dyn Agent, Value)> {
    let call = |event: &str, tool: &str, input: Value| json!({ "hook_event_name": event, "tool_name": tool, "tool_input": input });
    let result = |event, tool, response: Value| {
        let mut sent = call(event, tool, json!({ "command": "ls" }));
        sent["tool_response"] = response;
        sent
    };
    let prompt = |event: &str| json!({ "hook_event_name": event, "prompt": text });
    let copilot = |tool: &str, input: Value| json!({ "toolName": tool, "toolArgs": input });
    let blocks = json!([{ "type": "text", "text": text }]);
    let sent: [(&'static dyn Agent, Value); _] = [
        (&Claude, call("PreToolUse", text, json!({}))),
        (&Claude, result("PostToolUse", "Bash", json!({ "stdout": text, "stderr": "" }))),
        (&Claude, prompt("UserPromptSubmit")),
        (&CODEX, call("PreToolUse", "apply_patch", json!({ "command": text }))),
        (&CODEX, result("PostToolUse", "mcp__a__b", json!({ "content": blocks, "structuredContent": { "a": text } }))),
        (&CODEX, prompt("UserPromptSubmit")),
        (&COPILOT, copilot("apply_patch", json!(text))),
        (&COPILOT, copilot("bash", json!({ "command": format!("apply_patch <<EOF\n{text}\nEOF") }))),
        (&COPILOT, copilot("grep", json!({ "pattern": "x", "paths": text, "glob": text }))),
        (&COPILOT, copilot(text, json!({}))),
        (
            &COPILOT,
            json!({ "toolName": "bash", "toolArgs": { "command": "ls" }, "toolResult": { "textResultForLlm": text } }),
        ),
        (&COPILOT, json!({ "prompt": text })),
        (&GEMINI, call("BeforeTool", "read_file", json!({ "file_path": text }))),
        (&GEMINI, call("BeforeTool", "read_many_files", json!({ "include": [text] }))),
        (&GEMINI, call("BeforeTool", "web_fetch", json!({ "prompt": text }))),
        (&GEMINI, call("BeforeTool", "run_shell_command", json!({ "command": "ls", "dir_path": text }))),
        (&GEMINI, result("AfterTool", "run_shell_command", json!({ "llmContent": text }))),
        (&GEMINI, prompt("BeforeAgent")),
    ];
    sent.map(|(agent, mut sent)| {
        sent["cwd"] = CWD.into();
        // Without these signs the sender would count as another agent, whose decoder would then run.
        match agent.name() {
            "codex" => sent["turn_id"] = "t".into(),
            "copilot" => sent["sessionId"] = "s".into(),
            _ => {}
        }
        (agent, sent)
    })
    .into()
}

/// Whether the client would stop a call or a prompt on this reply.
fn refuses(agent: &dyn Agent, event: &Event, reply: &Reply) -> bool {
    let (pointer, refusal) = match (agent.name(), event) {
        ("gemini", _) => ("/decision", "deny"),
        ("copilot", Event::PreToolUse) => ("/permissionDecision", "deny"),
        (_, Event::PreToolUse) => ("/hookSpecificOutput/permissionDecision", "deny"),
        _ => ("/decision", "block"),
    };
    serde_json::from_str::<Value>(&reply.stdout).is_ok_and(|json| json.pointer(pointer) == Some(&refusal.into()))
}

/// Takes a payload to its reply. Gives the agent that answered, and whether the call needs more than the agent's word.
fn answer(registered: &'static dyn Agent, sent: Payload) -> (&'static str, bool) {
    let received = Received::new(Some(registered), None, sent, &NoClientFiles);
    let (request, host) = (received.decode(None), HostMachine::example());
    let (agent, event) = (request.agent, &request.event);
    let outcome = decide(&request, &POLICY, &Context::new(&host, Timestamp::UNIX_EPOCH));
    let is_held = matches!(outcome.answer.stance, Stance::Ask(_) | Stance::Deny(_));
    let must_refuse = match outcome.entry.verdict {
        Some(Verdict::Deny) => true,
        Some(Verdict::Ask) => !request.can.ask,
        _ => false,
    };
    let reply = agent.encode(event, outcome.answer);
    assert!(reply.stdout.is_empty() || serde_json::from_str::<Value>(&reply.stdout).is_ok_and(|json| json.is_object()));
    if matches!(event, Event::PreToolUse | Event::UserPromptSubmit) {
        assert!(!must_refuse || refuses(agent, event, &reply), "{} was not told of a deny: {reply:?}", agent.name());
        assert!(is_held || !refuses(agent, event, &reply), "{} was told of a deny that is none", agent.name());
    }
    (agent.name(), is_held)
}

// JSON is a whole event. Text after `$` is a shell command. Any other first character picks a place for the text.
hookgate_fuzz::fuzz_text!(|text| {
    if Payload::parse(text.as_bytes()).is_ok() {
        for agent in ALL {
            answer(*agent, Payload::parse(text.as_bytes()).unwrap());
        }
    } else if let Some(command) = text.strip_prefix('$') {
        let answers = ALL.iter().map(|agent| answer(*agent, agent.shell_call(command, CWD, "s")));
        let (names, held): (Vec<_>, Vec<_>) = answers.unzip();
        assert!(ALL.iter().map(|agent| agent.name()).eq(names));
        // The other clients may take a patch out of a command, and so find more to refuse.
        assert!(!held[0] || !held.contains(&false), "only some agents are stopped: {held:?}");
    } else if let Some((place, text)) = text.split_at_checked(1) {
        let mut payloads = payloads(text);
        let (agent, sent) = payloads.swap_remove(usize::from(place.as_bytes()[0]) % payloads.len());
        assert_eq!(answer(agent, Payload::try_from(sent).unwrap()).0, agent.name());
    }
});
