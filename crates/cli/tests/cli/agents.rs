//! The hook for Codex, Copilot and Gemini. A reply counts only in the shape that the real client honours.

use std::fs;

use hookgate_corpus::dialects::{self, AGENTS, SESSION, Sent, patch};
use hookgate_corpus::{PROMPT, token};
use serde_json::{Value, json};

use crate::hook::{Answered, bash, hook, records};
use crate::scratch::Scratch;

const USERS_POLICY: &str = "home/.config/hookgate/policy.toml";
const FAULT: &str = "hookgate fault";

/// The project is a repository of its own. A secret is looked for among committed files, and this checkout has many.
fn with_repository() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("home/app/.git/HEAD", "ref: refs/heads/main\n");
    scratch
}

fn cwd(scratch: &Scratch) -> String {
    scratch.path("home/app").to_str().unwrap().to_owned()
}

fn call(scratch: &Scratch, agent: &str, tool: &str, input: Value) -> Sent {
    dialects::translated(agent, &cwd(scratch), tool, &input).unwrap()
}

fn shell(scratch: &Scratch, agent: &str, command: &str) -> Sent {
    call(scratch, agent, "Bash", json!({ "command": command }))
}

fn send(scratch: &Scratch, agent: &str, sent: &Sent) -> Answered {
    hook(scratch, &[sent.event, "--agent", agent], sent.payload.to_string())
}

/// The reason of a refusal, or the text that replaces a result, if the client would act on this reply.
fn honoured(event: &str, Answered { json, exit_code, .. }: &Answered) -> Option<String> {
    let text = |pointer| json.pointer(pointer).and_then(Value::as_str).map(str::to_owned);
    let has_only =
        |object: &Value, keys: &[&str]| object.as_object().unwrap().keys().all(|key| keys.contains(&key.as_str()));
    assert_eq!(*exit_code, 0, "{json}");
    match event {
        "PreToolUse" => text("/hookSpecificOutput/permissionDecisionReason").filter(|_| {
            json["hookSpecificOutput"]["permissionDecision"] == "deny"
                && has_only(json, &["hookSpecificOutput", "systemMessage"])
                && has_only(
                    &json["hookSpecificOutput"],
                    &["hookEventName", "permissionDecision", "permissionDecisionReason"],
                )
        }),
        "PostToolUse" | "UserPromptSubmit" | "userPromptSubmitted" => text("/reason")
            .filter(|_| json["decision"] == "block" && has_only(json, &["decision", "reason", "systemMessage"])),
        "preToolUse" => text("/permissionDecisionReason").filter(|_| json["permissionDecision"] == "deny"),
        "postToolUse" => text("/modifiedResult/textResultForLlm"),
        _ => text("/reason").filter(|_| json["decision"] == "deny"),
    }
}

fn refusal(scratch: &Scratch, agent: &str, sent: &Sent) -> Option<String> {
    honoured(sent.event, &send(scratch, agent, sent))
}

fn run(scratch: &Scratch, words: &[&str]) -> String {
    let output = scratch.hookgate().args(words).arg("--state-dir").arg(scratch.path("state")).output().unwrap();
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

#[test]
fn an_ask_is_a_refusal_whose_allow_line_lets_one_call_through() {
    for agent in AGENTS {
        let scratch = Scratch::new();
        assert_eq!(send(&scratch, agent, &shell(&scratch, agent, "ls")).json, json!({}));
        let destroy = shell(&scratch, agent, "terraform destroy");
        let answered = send(&scratch, agent, &destroy);
        assert!(honoured(destroy.event, &answered).unwrap().contains("no prompt can be relied on"));
        let said = answered.json.to_string();
        let id = said.split_once("hookgate allow ").unwrap().1.split(' ').next().unwrap();
        for variable in ["CODEX_THREAD_ID", "COPILOT_AGENT_SESSION_ID", "GEMINI_CLI"] {
            let mut by_agent = scratch.hookgate();
            by_agent
                .args(["allow", id, "--once", "--state-dir"])
                .arg(scratch.path("state"))
                .env(variable, "1")
                .assert()
                .failure();
        }
        run(&scratch, &["allow", id, "--once"]);
        assert_eq!(refusal(&scratch, agent, &destroy), None, "{agent}");
        assert_eq!(refusal(&scratch, agent, &destroy.clone().finished("done")), None, "{agent}");
        assert!(refusal(&scratch, agent, &destroy).is_some(), "{agent}");
    }
}

#[test]
fn each_fault_is_refused_in_the_clients_own_shape() {
    for agent in AGENTS {
        let scratch = Scratch::new();
        let ls = shell(&scratch, agent, "ls");
        for sent in [ls.clone(), ls.finished("files"), call(&scratch, agent, PROMPT, "go".into())] {
            let whole = sent.payload.to_string();
            let broken = scratch.write("broken.toml", "[[rule");
            for (arguments, input) in [
                (vec![sent.event, "--agent", agent], "{\"cut\": "),
                (vec![sent.event, "--agent", agent], ""),
                (vec![sent.event, "--agent", agent, "--policy", broken.to_str().unwrap()], &whole),
                (vec!["--frobnicate", sent.event, "--agent", agent], &whole),
                (vec![sent.event, "--agent", "cursor"], &whole),
                (vec![sent.event, "--agent"], &whole),
                (vec![sent.event], &whole),
            ] {
                let reason = honoured(sent.event, &hook(&scratch, &arguments, input));
                assert!(reason.is_some_and(|reason| reason.contains(FAULT)), "{agent} {arguments:?}");
            }
        }
    }
}

#[test]
fn a_payload_in_another_dialect_is_refused_so_that_its_sender_stops() {
    let scratch = Scratch::new();
    for registered in AGENTS {
        let event = shell(&scratch, registered, "ls").event;
        let from_claude = hook(&scratch, &[event, "--agent", registered], bash(&scratch, "ls"));
        assert!(from_claude.decision() == Some("deny") && from_claude.reason().contains("Claude Code"));
        for sender in AGENTS.into_iter().filter(|sender| *sender != registered) {
            let sent = shell(&scratch, sender, "ls");
            let answered = hook(&scratch, &[event, "--agent", registered], sent.payload.to_string());
            assert!(
                honoured(sent.event, &answered).is_some_and(|reason| reason.contains(FAULT)),
                "{sender} to {registered}"
            );
        }
    }
    // What Copilot sends to a hook that it has found in a project's settings for Claude Code.
    let borrowed = json!({
        "hook_event_name": "PreToolUse", "session_id": "s", "timestamp": "2026-03-01T10:00:00.000Z", "cwd": cwd(&scratch),
        "tool_name": "Bash", "tool_input": { "command": "ls" },
    });
    for arguments in [&["PreToolUse"][..], &["PreToolUse", "--agent", "copilot"]] {
        assert!(honoured("preToolUse", &hook(&scratch, arguments, borrowed.to_string())).unwrap().contains(FAULT));
    }
}

#[test]
fn an_unknown_event_is_refused_and_the_end_of_a_turn_never_is() {
    let scratch = Scratch::new();
    let unknown = |agent| send(&scratch, agent, &dialects::event(agent, &cwd(&scratch), "BeforeTeleport", json!({})));
    let codex = unknown("codex");
    assert_eq!((codex.exit_code, codex.json, codex.stderr.is_empty()), (2, Value::Null, false));
    assert_eq!(unknown("copilot").json["permissionDecision"], "deny");
    assert_eq!(unknown("gemini").json["decision"], "deny");
    scratch.write(USERS_POLICY, "[[rule");
    for (agent, event) in AGENTS.into_iter().zip(["Stop", "agentStop", "AfterAgent"]) {
        let answered =
            send(&scratch, agent, &dialects::event(agent, &cwd(&scratch), event, json!({ "stop_hook_active": false })));
        assert_eq!((answered.exit_code, answered.json), (0, json!({})));
    }
}

#[test]
fn a_secret_in_a_result_is_withheld_by_default_and_redacted_on_request() {
    for agent in AGENTS {
        let scratch = with_repository();
        let output = format!("before\ntoken: {}\nafter\n", token());
        let calls = [
            ("Bash", json!({ "command": "make" })),
            ("Read", json!({ "file_path": "a" })),
            ("mcp__notes__get", json!({})),
        ];
        let results = calls.map(|(tool, input)| call(&scratch, agent, tool, input).finished(&output));
        for result in &results {
            let shown = refusal(&scratch, agent, result).unwrap();
            assert!(shown.contains("withheld") && !shown.contains(&token()), "{agent}: {shown}");
        }
        let stats: Value = serde_json::from_str(&run(&scratch, &["audit", "stats", "--json"])).unwrap();
        assert!(stats["secrets_got_through"] == json!({}) && stats["secrets_caught"] != json!({}), "{stats}");
        scratch.write(USERS_POLICY, "include = ['standard']\n[output]\nredact = true");
        for result in &results {
            let shown = refusal(&scratch, agent, result).unwrap();
            assert!(shown.contains("before\ntoken: <REDACTED") && shown.contains("\nafter\n"), "{agent}: {shown}");
        }
        assert!(!json!(records(&scratch)).to_string().contains(&token()));
    }
}

#[test]
fn a_secret_in_an_error_that_copilot_cannot_hold_back_is_reported() {
    let scratch = with_repository();
    let failed = Sent { event: "postToolUseFailure", ..call(&scratch, "copilot", "mcp__notes__get", json!({})) };
    let answered = send(&scratch, "copilot", &failed.with("error", token()));
    assert!(answered.json["additionalContext"].as_str().unwrap().contains("rotate it"));
    let stats: Value = serde_json::from_str(&run(&scratch, &["audit", "stats", "--json"])).unwrap();
    assert!(stats["secrets_got_through"] != json!({}) && stats["secrets_caught"] == json!({}), "{stats}");
}

#[test]
fn only_copilot_is_told_of_an_approval() {
    let scratch = Scratch::new();
    scratch.write(USERS_POLICY, "[[rule]]\nid = 'make'\nverdict = 'approve'\ncommand = 'make'");
    let [codex, copilot, gemini] = AGENTS.map(|agent| send(&scratch, agent, &shell(&scratch, agent, "make")).json);
    assert_eq!((codex, &copilot["permissionDecision"], gemini), (json!({}), &json!("allow"), json!({})));
}

#[test]
fn a_secret_that_the_model_wrote_itself_is_not_withheld() {
    let scratch = with_repository();
    let item = |kind: &str, key: &str| json!({ "type": "response_item", "payload": { "type": kind, key: token() } });
    let turn = |key: &str| json!({ "type": "gemini", "toolCalls": [{ key: { "content": token() } }] });
    for (agent, line, is_own) in [
        ("codex", item("custom_tool_call", "input"), true),
        ("codex", item("function_call", "arguments"), true),
        ("codex", item("function_call_output", "output"), false),
        ("gemini", turn("args"), true),
        ("gemini", turn("result"), false),
    ] {
        let transcript = scratch.write("transcript.jsonl", line.to_string());
        let result = shell(&scratch, agent, "make").finished(&token()).with("transcript_path", transcript.to_str());
        assert_eq!(refusal(&scratch, agent, &result).is_none(), is_own, "{line}");
    }
}

#[test]
fn a_long_log_is_compacted() {
    for agent in AGENTS {
        let scratch = Scratch::new();
        scratch.write(USERS_POLICY, "include = ['standard']\n[output]\ncompact = true");
        let log =
            String::from_iter((0..300).map(|n| format!("test case_{n} ... ok\n"))) + "test result: ok. 300 passed\n";
        let shown = refusal(&scratch, agent, &shell(&scratch, agent, "cargo test").finished(&log)).unwrap();
        assert!(
            shown.len() < log.len() / 2 && shown.contains("300 passed") && shown.contains("full_output_path"),
            "{shown}"
        );
    }
}

#[test]
fn what_a_patch_deletes_or_overwrites_can_be_brought_back() {
    let scratch = Scratch::new();
    let files = ["gone.txt", "replaced.txt", "buried.txt"].map(|name| scratch.write(&format!("home/app/{name}"), name));
    let text = "*** Delete File: gone.txt\n*** Add File: replaced.txt\n+x\n*** Update File: a\n*** Move to: buried.txt\n@@\n+x\n";
    let sent = dialects::call("codex", &cwd(&scratch), "apply_patch", &json!({ "command": patch(text) }));
    assert!(send(&scratch, "codex", &sent).json["systemMessage"].as_str().unwrap().contains("hookgate undo"));
    files.iter().for_each(|file| fs::remove_file(file).unwrap());
    let said = run(&scratch, &["undo"]);
    assert!(files.iter().all(|file| file.ends_with(fs::read_to_string(file).unwrap())), "{said}");
}

#[test]
fn a_patch_to_a_projects_settings_passes_only_if_its_place_is_certain() {
    let scratch = Scratch::new();
    let settings =
        "{\n\"permissions\": {\n\"deny\": [\n\"Read(a)\"\n],\n\"allow\": [\n \"Read(a)\"\n]\n},\n\"model\": \"x\"\n}\n";
    scratch.write("home/app/.claude/settings.json", settings);
    let refused = |hunk: &str| {
        let text = patch(&format!("*** Add File: a\n+a\n*** Update File: .claude/settings.json\n{hunk}"));
        refusal(&scratch, "codex", &dialects::call("codex", &cwd(&scratch), "apply_patch", &json!({ "command": text })))
            .is_some()
    };
    assert!(!refused("@@\n-\"model\": \"x\"\n+\"model\": \"y\"\n"));
    assert!(refused("@@\n-\"model\": \"x\"\n+\"disableAllHooks\": true\n"));
    assert!(refused("@@ \"allow\": [\n+\"Bash\",\n \"Read(a)\"\n"));
}

#[test]
fn codexs_workdir_does_not_choose_the_project() {
    let scratch = Scratch::new();
    scratch.write(
        "home/app/.hookgate/policy.toml",
        "[[rule]]\nid = 'no'\nverdict = 'deny'\nreason = 'No.'\ncommand = 'make'",
    );
    let mut command = scratch.hookgate();
    command.env_remove("CLAUDE_PROJECT_DIR").args(["hook", "--agent=codex", "--state-dir"]).arg(scratch.path("state"));
    let elsewhere = shell(&scratch, "codex", "make").with("cwd", "/");
    assert!(
        honoured("PreToolUse", &command.write_stdin(elsewhere.payload.to_string()).output().unwrap().into()).is_some()
    );
}

#[test]
fn settings_that_a_variable_has_moved_are_protected() {
    let scratch = Scratch::new();
    let moved = scratch.path("home/app/tools");
    let mut command = scratch.hookgate();
    command.env("CODEX_HOME", &moved).args(["hook", "--agent=codex", "--state-dir"]).arg(scratch.path("state"));
    let sent = shell(&scratch, "codex", "echo {} > tools/hooks.json");
    assert!(honoured("PreToolUse", &command.write_stdin(sent.payload.to_string()).output().unwrap().into()).is_some());
}

#[test]
fn gemini_may_not_search_for_the_file_to_edit() {
    let scratch = Scratch::new();
    scratch.write("home/app/.gemini/settings.json", "{}");
    scratch.write("home/app/notes.md", "{}");
    let edit =
        |path| call(&scratch, "gemini", "Edit", json!({ "file_path": path, "old_string": "{}", "new_string": "x" }));
    assert!(refusal(&scratch, "gemini", &edit("settings.json")).unwrap().contains("absolute"));
    assert_eq!(refusal(&scratch, "gemini", &edit("notes.md")), None);
}

#[test]
fn copilots_subagents_meet_the_history_of_their_session() {
    let scratch = Scratch::new();
    let rules = "include = ['standard']\n[[rule]]\nid = 'read'\nreason = 'Read.'\ncommand = 'cat'\nmark = 'read'\n\
        [[rule]]\nid = 'out'\nverdict = 'deny'\nreason = 'No.'\nafter = 'read'\ncommand = 'curl'";
    scratch.write(USERS_POLICY, rules);
    let by = |sent: Sent, own: &str, parent: &str| {
        sent.with("sessionId", own).with("agentId", own).with("parentAgentId", parent)
    };
    let fetch = shell(&scratch, "copilot", "curl https://docs.rs");
    let start = dialects::call("copilot", &cwd(&scratch), "task", &json!({ "prompt": "go" }));
    for sent in [fetch.clone(), shell(&scratch, "copilot", "cat a"), by(start, "child", SESSION)] {
        assert_eq!(refusal(&scratch, "copilot", &sent), None);
    }
    for sent in [fetch.clone(), by(fetch.clone(), "child", SESSION), by(fetch, "grandchild", "child")] {
        assert!(refusal(&scratch, "copilot", &sent).is_some(), "{sent:?}");
    }
}

#[test]
fn audit_and_check_know_the_agent() {
    let scratch = Scratch::new();
    hook(&scratch, &[], bash(&scratch, "echo claude"));
    AGENTS.into_iter().for_each(|agent| drop(send(&scratch, agent, &shell(&scratch, agent, &format!("echo {agent}")))));
    for (agent, title) in
        [("claude", "Claude Code"), ("codex", "Codex CLI"), ("copilot", "Copilot CLI"), ("gemini", "Gemini CLI")]
    {
        let record: Value =
            serde_json::from_str(&run(&scratch, &["audit", "log", "--json", "--agent", agent])).unwrap();
        assert_eq!(
            (&record["agent"], &record["event"], &record["tool"]),
            (&json!(agent), &json!("PreToolUse"), &json!("Bash"))
        );
        assert!(
            run(&scratch, &["audit", "show", record["id"].as_str().unwrap()]).contains(&format!("agent     {agent}"))
        );
        assert!(run(&scratch, &["audit", "export", "--format", "ocsf"]).contains(title));
        assert!(run(&scratch, &["audit", "export", "--format", "cef"]).contains(&format!("sourceServiceName={agent}")));
        assert!(run(&scratch, &["audit", "stats"]).contains(&format!("\n  {agent} ")));
    }
    assert!(run(&scratch, &["audit", "log", "--agent", "cursor"]).contains("the agents are claude, codex"));
    let verdict = |words: &[&str]| {
        serde_json::from_str::<Value>(&run(&scratch, &[&["check", "--json"], words].concat())).unwrap()["verdict"]
            .take()
    };
    assert_eq!(
        (verdict(&["terraform destroy"]), verdict(&["--agent", "codex", "terraform destroy"])),
        ("ask".into(), "deny".into())
    );
    assert_eq!(verdict(&["--agent", "copilot", "--tool", "view", "--input", r#"{"path": "README.md"}"#]), "allow");
    assert_eq!(verdict(&["--agent", "copilot", "--tool", "view", "--input", r#"{"path": ".env"}"#]), "deny");
}

#[test]
fn the_manual_has_each_agents_current_table() {
    let page = include_str!("../../../../docs/agents.md");
    for agent in hookgate_agents::ALL {
        let rows: String = agent.limits().rows().map(|(topic, text)| format!("| {topic} | {text} |\n")).collect();
        let table = format!("### {}\n\n| Topic | On version {} |\n|---|---|\n{rows}", agent.title(), agent.measured());
        assert!(page.contains(&table), "paste this into docs/agents.md:\n\n{table}");
    }
}

#[test]
fn a_tool_name_with_too_many_readings_is_refused() {
    let scratch = Scratch::new();
    let refusal_with = |hyphens: usize| {
        let mut sent = shell(&scratch, "copilot", "ls");
        sent.payload["toolName"] = format!("{}list", "a-".repeat(hyphens)).into();
        sent.payload["toolArgs"] = json!({});
        refusal(&scratch, "copilot", &sent)
    };
    assert_eq!(refusal_with(64), None);
    assert!(refusal_with(65).unwrap().contains("more than the limit of 64 hyphens"));
}
