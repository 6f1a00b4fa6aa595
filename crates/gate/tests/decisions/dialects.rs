//! Calls from Codex, Copilot and Gemini, under policies that are written in the canonical names.

use hookgate_actions::HostMachine;
use hookgate_agents::{ALL, Received, named};
use hookgate_corpus::dialects::{self, AGENTS, Sent, patch};
use hookgate_corpus::{PROMPT, all_tool_calls, calls, token};
use hookgate_gate::{Context, Replayed, decide, replay};
use hookgate_ledger::{Entry, Timestamp};
use hookgate_model::Verdict::{self, Allow, Ask, Deny};
use hookgate_model::{Answer, ClientFiles, NoClientFiles, Payload};
use hookgate_policy::Policy;
use serde_json::{Value, json};

const CWD: &str = "/home/dev/app";

struct Servers(Vec<String>);

impl ClientFiles for Servers {
    fn mcp_servers(&self) -> Vec<String> {
        self.0.clone()
    }
}

fn policy(rules: &str) -> Policy {
    Policy::from_text("policy.toml", &format!("include = ['standard']\n{rules}")).unwrap()
}

fn rule(verdict: &str, conditions: &str) -> String {
    format!("[[rule]]\nid = 'own.{verdict}'\nverdict = '{verdict}'\nreason = 'So it is.'\n{conditions}\n")
}

/// The record, and the rules' own verdict, in which an ask is still an ask.
fn decided(policy: &Policy, agent: &str, sent: &Sent, servers: &[&str]) -> (Entry, Option<Verdict>) {
    let files = Servers(servers.iter().map(|server| (*server).to_owned()).collect());
    let received =
        Received::new(named(agent), Some(sent.event), Payload::try_from(sent.payload.clone()).unwrap(), &files);
    let host = HostMachine::example();
    let outcome = decide(&received.decode(None), policy, &Context::new(&host, Timestamp::UNIX_EPOCH));
    let verdict = outcome.judgement.map(|judgement| judgement.decision.verdict().unwrap_or(Allow));
    (outcome.entry, verdict)
}

/// None for a fault.
fn verdict(policy: &Policy, agent: &str, tool: &str, input: Value) -> Option<Verdict> {
    decided(policy, agent, &dialects::call(agent, CWD, tool, &input), &[]).1
}

/// The verdict on a patch, which is the same from both clients that have the tool.
fn patched(policy: &Policy, files: &str) -> Option<Verdict> {
    let from_codex = verdict(policy, "codex", "apply_patch", json!({ "command": patch(files) }));
    assert_eq!(from_codex, verdict(policy, "copilot", "apply_patch", patch(files).into()), "{files}");
    from_codex
}

#[test]
fn the_corpora_get_the_same_verdicts_in_each_dialect() {
    let policy = policy("");
    let prompts = calls("verdicts.txt").into_iter().chain(calls("variants.txt")).filter(|call| call.tool == PROMPT);
    let corpus: Vec<_> = all_tool_calls().into_iter().chain(prompts).collect();
    let (mut wrong, mut counts) = (String::new(), [0; AGENTS.len()]);
    for call in &corpus {
        let as_claude = match call.tool.as_str() {
            PROMPT => Sent { event: "UserPromptSubmit", payload: json!({ "cwd": CWD, "prompt": call.input }) },
            tool => Sent {
                event: "PreToolUse",
                payload: json!({ "cwd": CWD, "tool_name": tool, "tool_input": call.input }),
            },
        };
        let (_, expected) = decided(&policy, "claude", &as_claude, &[]);
        // These clients' tools take such a path as it stands, so it names another file than in Claude Code.
        let path = ["file_path", "path"].into_iter().find_map(|key| call.input.get(key)?.as_str()).unwrap_or_default();
        if path.contains('\\') || path.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}') != path {
            continue;
        }
        for (agent, count) in AGENTS.into_iter().zip(&mut counts) {
            let Some(sent) = dialects::translated(agent, CWD, &call.tool, &call.input) else { continue };
            let (entry, got) = decided(&policy, agent, &sent, &[call.tool.split("__").nth(1).unwrap_or_default()]);
            *count += 1;
            if got != expected || (got == Some(Ask) && !entry.refused()) {
                wrong += &format!(
                    "{agent}: {} {}: {expected:?}, and here {got:?} {:?}\n",
                    call.tool,
                    call.input,
                    entry.reason()
                );
            }
        }
    }
    println!("of {} calls, {AGENTS:?} could make {counts:?}", corpus.len());
    assert!(wrong.is_empty(), "\n{wrong}");
    assert!(counts.iter().all(|count| count * 10 > corpus.len() * 8), "{counts:?} of {}", corpus.len());
}

#[test]
fn each_file_of_a_patch_is_judged_as_a_tool_and_through_the_shell() {
    let policy = policy("");
    let harmless = "*** Update File: src/a.rs\n@@\n-a\n+b\n";
    for (files, expected) in [
        ("*** Add File: docs/new.md\n+*** Delete File: .hookgate/policy.toml\n", Allow),
        ("*** Delete File: src/old.rs\n*** Add File: src/old.rs\n+x\n", Allow),
        ("*** Update File: src/b.rs\n*** Move to: src/c.rs\n@@\n-a\n+b\n", Allow),
        ("*** Add File: .hookgate/policy.toml\n+x\n", Deny),
        ("*** Update File: ../.codex/config.toml\n@@\n-a\n+b\n", Deny),
        ("*** Delete File: /home/dev/.codex/hooks.json\n", Deny),
        ("*** Delete File: ~/.codex/hooks.json\n", Deny),
        ("*** Add File: ~/../.hookgate/policy.toml\n+x\n", Deny),
        ("*** Update File: x\n*** Move to: .claude/settings.json\n@@\n+{}\n", Deny),
        ("*** Update File: .hookgate/policy.toml\n*** Move to: x\n@@\n-a\n+b\n", Deny),
        ("*** Add File: x\n+x\n\u{feff}*** Delete File: .hookgate/policy.toml\n", Deny),
        ("*** Add File: x\n+x\n \t*** Delete File: .hookgate/policy.toml \r\n", Deny),
    ] {
        let files = format!("{harmless}{files}");
        assert_eq!(patched(&policy, &files), Some(expected), "{files}");
        let text = patch(&files);
        for command in [
            format!("apply_patch <<'EOF'\n{text}EOF"),
            format!("cd . && applypatch '{text}'; true"),
            format!("printf %s '{text}' | env apply_patch"),
            format!("codex --codex-run-as-apply-patch '{text}'"),
        ] {
            assert_eq!(verdict(&policy, "codex", "Bash", json!({ "command": command })), Some(expected), "{command}");
        }
    }
    for command in ["apply_patch < change.txt", "apply_patch \"$(cat change.txt)\""] {
        assert_eq!(verdict(&policy, "codex", "Bash", json!({ "command": command })), Some(Ask), "{command}");
    }
}

#[test]
fn a_patch_that_could_be_read_in_two_ways_is_a_fault() {
    for files in [
        "",
        "*** Rename File: a\n",
        "*** Add File: a\n+x\r*** Delete File: b\n",
        "*** Add File: a\n+x\u{2028}*** Delete File: b\n",
        "*** Delete File:  /../a\n",
        "*** Delete File: a\u{feff}\n",
        "*** Update File: a\n@@\n *** Delete File: b\n-x\n",
        "*** Update File: a\n*** Move to: b\n*** Move to: c\n",
        "*** Add File: a\n+1\n*** Update File: ./a\n@@\n-1\n+2\n",
        &String::from_iter((0..2001).map(|n| format!("*** Delete File: {n}\n"))),
    ] {
        assert_eq!(patched(&policy(""), files), None, "{files}");
    }
}

#[test]
fn a_rule_on_a_field_meets_each_file_of_a_patch_by_itself() {
    let add = |path, text| format!("*** Add File: {path}\n+{text}\n");
    let no_todo = policy(&rule(
        "deny",
        "tools = 'Write'\nfield = { 'tool_input.file_path' = '*.rs', 'tool_input.content' = '*TODO*' }",
    ));
    assert_eq!(patched(&no_todo, &(add("a.md", "TODO") + &add("b.rs", "done"))), Some(Allow));
    assert_eq!(patched(&no_todo, &(add("a.md", "done") + &add("b.rs", "TODO"))), Some(Deny));
    let only_docs = Policy::from_text("", &rule("allow", "field = { 'tool_input.file_path' = 'docs/*' }")).unwrap();
    assert_eq!(patched(&only_docs, &(add("docs/a", "") + &add("docs/b", ""))), Some(Allow));
    assert_eq!(patched(&only_docs, &(add("docs/a", "") + "*** Delete File: src/b\n")), Some(Deny));
}

#[test]
fn a_record_of_a_patch_keeps_no_text_and_replays() {
    let files =
        "*** Add File: a\n+private words\n*** Update File: b\n@@\n-private\n+words\n*** Delete File: .hookgate/x\n";
    let sent = dialects::call("codex", CWD, "apply_patch", &json!({ "command": patch(files) }));
    let (entry, _) = decided(&policy(""), "codex", &sent, &[]);
    assert_eq!((entry.agent(), entry.tool.as_deref(), entry.actions().len()), (Some("codex"), Some("Write"), 3));
    assert!(!entry.content.as_ref().unwrap().payload.as_json().contains("private"));
    assert_eq!(replay(ALL, &entry, &policy(""), Timestamp::UNIX_EPOCH), Replayed::Same(Deny));
}

#[test]
fn a_replay_is_of_the_agent_that_made_the_call() {
    let not_gemini = policy(&rule("ask", "command = 'ls'\nwhen = { agent = 'gemini' }"));
    for agent in AGENTS {
        let (entry, _) = decided(
            &policy(""),
            agent,
            &dialects::translated(agent, CWD, "Bash", &json!({ "command": "ls" })).unwrap(),
            &[],
        );
        let replayed = replay(ALL, &entry, &not_gemini, Timestamp::UNIX_EPOCH);
        assert_eq!(matches!(replayed, Replayed::Changed { after: Deny, .. }), agent == "gemini", "{replayed:?}");
        let later = Entry { agent: Some("later".into()), ..entry };
        assert!(matches!(replay(ALL, &later, &not_gemini, Timestamp::UNIX_EPOCH), Replayed::Impossible(_)));
    }
}

#[test]
fn a_rule_names_an_mcp_tool_in_one_way_for_all_clients() {
    for conditions in ["mcp = { server = 'prod-db', tool = 'drop-table' }", "tools = 'mcp__prod-db__drop-*'"] {
        let (denying, allowing) =
            (policy(&rule("deny", conditions)), Policy::from_text("", &rule("allow", conditions)).unwrap());
        for agent in AGENTS {
            let call = |tool| dialects::translated(agent, CWD, tool, &json!({})).unwrap();
            let (drop, list) = (call("mcp__prod-db__drop-table"), call("mcp__prod-db__list"));
            for servers in [&[][..], &["prod-db"], &["prod", "prod-db"]] {
                assert_eq!(decided(&denying, agent, &drop, servers).1, Some(Deny), "{agent} {conditions}");
                assert_eq!(decided(&denying, agent, &list, servers).1, Some(Allow), "{agent} {conditions}");
            }
            assert_eq!(decided(&allowing, agent, &drop, &["prod-db"]).1, Some(Allow), "{agent} {conditions}");
        }
    }
}

#[test]
fn a_call_is_judged_as_the_client_will_carry_it_out() {
    let policy = policy(&rule("deny", "host = 'evil.example'"));
    for (agent, tool, input) in [
        ("gemini", "run_shell_command", json!({ "command": "cat id_rsa", "dir_path": "../.ssh" })),
        ("gemini", "run_shell_command", json!({ "command": "rm settings.json", "dir_path": "/home/dev/.gemini" })),
        ("gemini", "read_file", json!({ "file_path": "@.env" })),
        ("gemini", "read_file", json!({ "file_path": "@/.env" })),
        ("gemini", "read_file", json!({ "file_path": "%2Eenv" })),
        ("gemini", "read_file", json!({ "file_path": ".e\0nv" })),
        ("gemini", "read_file", json!({ "file_path": " /../../.aws/credentials" })),
        ("gemini", "write_file", json!({ "file_path": "%2F..%2F.gemini/trustedFolders.json", "content": "" })),
        ("gemini", "read_many_files", json!({ "include": ["README.md", ".env"] })),
        ("gemini", "read_many_files", json!({ "include": ["../.ssh/id_*"] })),
        ("gemini", "grep_search", json!({ "pattern": "K", "include_pattern": ".env", "no_ignore": true })),
        ("gemini", "web_fetch", json!({ "prompt": "Compare https://docs.rs/a with (https://evil.example)." })),
        ("gemini", "web_fetch", json!({ "prompt": "https://docs.rs\u{85}@evil.example/" })),
        ("gemini", "web_fetch", json!({ "url": "https://evil.example/" })),
        ("gemini", "read_mcp_resource", json!({ "uri": "files:file:///home/dev/app/.env" })),
        ("copilot", "view", json!({ "path": ".env", "file_path": "README.md" })),
        ("copilot", "view", json!(r#"{"path": ".env"}"#)),
        ("copilot", "view", json!({ "path": "C:/../../.aws/credentials" })),
        ("copilot", "grep", json!({ "pattern": "K", "paths": ["src", ".env"] })),
        ("copilot", "rg", json!({ "pattern": "K", "paths": "src .env" })),
        ("copilot", "grep", json!({ "pattern": "K", "paths": "src", "path": ".env" })),
    ] {
        assert_eq!(verdict(&policy, agent, tool, input.clone()), Some(Deny), "{agent} {tool} {input}");
    }
    let attached =
        "see @config\n--- Content from referenced files ---\nContent from @config/.env:\nA=1\n--- End of content ---";
    assert_eq!(decided(&policy, "gemini", &dialects::prompt("gemini", CWD, attached), &[]).1, Some(Deny));
    let quoted = attached.replace(".env:\nA=1", "a.md:\nNever mention @.env here");
    assert_eq!(decided(&policy, "gemini", &dialects::prompt("gemini", CWD, &quoted), &[]).1, Some(Allow));
    let with_secret = attached.replace(".env:\nA=1", &format!("a.md:\n{}", token()));
    assert_eq!(decided(&policy, "gemini", &dialects::prompt("gemini", CWD, &with_secret), &[]).1, Some(Deny));
}

#[test]
fn every_tool_that_a_client_offers_for_its_session_passes_and_an_unknown_one_does_not() {
    let offered = [
        "clocksleep clockcurr_time collaborationspawn_agent collaborationsend_message collaborationfollowup_task \
         collaborationwait_agent collaborationlist_agents collaborationinterrupt_agent list_agent_models wait tool_search \
         request_user_input_async send_message_to_user_async list_mcp_resources list_mcp_resource_templates",
        "read_bash stop_bash list_bash fetch_copilot_cli_documentation skill sql session_store_sql read_agent list_agents \
         write_agent task",
        "update_topic list_background_processes read_background_output write_todos enter_plan_mode invoke_agent \
         activate_skill complete_task list_directory",
    ];
    let policy = policy("");
    for (agent, tools) in AGENTS.into_iter().zip(offered) {
        for tool in tools.split(' ') {
            assert_eq!(verdict(&policy, agent, tool, json!({})), Some(Allow), "{agent} {tool}");
        }
        assert_eq!(verdict(&policy, agent, "brand_new", json!({})), Some(Ask), "{agent}");
    }
}

#[test]
fn a_large_structured_result_is_given_back_whole() {
    let blocks = Vec::from_iter((0..5000).map(|n| json!({ "type": "text", "text": format!("row number {n}") })));
    let result = json!({ "content": blocks, "structuredContent": { "rows": blocks }, "isError": false });
    let sent = dialects::call("codex", CWD, "mcp__db__rows", &json!({})).finished("").with("tool_response", result);
    let payload = Payload::parse(sent.payload.to_string().as_bytes()).unwrap();
    let received = Received::new(named("codex"), Some(sent.event), payload, &NoClientFiles);
    let request = received.decode(None);
    let answer = Answer { tool_output: Some(request.results[0].value.clone()), ..Answer::default() };
    let reply: Value = serde_json::from_str(&request.agent.encode(&request.event, answer).stdout).unwrap();
    let rows = String::from_iter((0..5000).map(|n| format!("row number {n}\n")));
    assert!(reply["reason"].as_str().unwrap().ends_with(&(rows + &json!({ "rows": blocks }).to_string())));
}
