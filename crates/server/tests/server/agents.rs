//! Codex, Copilot and Gemini on the server.

use hookgate_corpus::dialects::{self, AGENTS, SESSION};
use serde_json::{Value, json};

use crate::support::{Database, Server, event, logs};

on_both!(each_agent_is_answered_in_its_shape_and_found_by_name, codexs_calls_are_matched_by_their_ids);

fn shell(agent: &str, command: &str) -> dialects::Sent {
    dialects::translated(agent, "/home/dev/app", "Bash", &json!({ "command": command })).unwrap()
}

fn each_agent_is_answered_in_its_shape_and_found_by_name(database: &Database) {
    let server = Server::start(database, &[]);
    let [hook, _] = server.hook_host("cloud");
    let refusals = ["/hookSpecificOutput/permissionDecision", "/permissionDecision", "/decision"];
    for (agent, refusal) in AGENTS.into_iter().zip(refusals) {
        let answer = |token: &str, query: &str, command| {
            let sent = shell(agent, command);
            server.bearing(token).post_json(&format!("/hook/{}{query}", sent.event), &sent.payload).json()
        };
        let own = format!("?agent={agent}");
        assert_eq!(answer(&hook, &own, "ls"), json!({}));
        assert_eq!(answer(&hook, &own, "terraform destroy").pointer(refusal), Some(&json!("deny")));
        assert_eq!(
            server.list(&format!("decisions?agent={agent}"), &["agent", "outcome"]),
            json!([[agent, "deny"], [agent, "allow"]])
        );
        for (token, query) in [
            (&*hook, ""),
            (&hook, "?agent=cursor"),
            (&hook, "?agnet=x"),
            (&hook, &format!("{own}&agent=claude")),
            ("wrong", &own),
        ] {
            assert_eq!(answer(token, query, "ls").pointer(refusal), Some(&json!("deny")), "{agent} {query}");
        }
    }
    assert_eq!(server.list("decisions?agent=claude", &["id"]), json!([]));
    assert_eq!(server.admin().get("/api/v1/decisions?agent=cursor").status, 400);
    // As the upgrade leaves the records that were there before it.
    database.execute("UPDATE records SET agent = NULL WHERE agent = 'gemini' AND verdict = 'allow'");
    assert_eq!(server.list("decisions?agent=claude", &["outcome"]), json!([["allow"]]));
}

fn codexs_calls_are_matched_by_their_ids(database: &Database) {
    let server = Server::start(database, &[]);
    let [hook, telemetry] = server.hook_host("cloud");
    let call = |id: &str, command| shell("codex", command).with("tool_use_id", id);
    for sent in
        [call("ran", "ls"), call("defied", "terraform destroy"), call("in-subagent", "ls").with("agent_id", "child")]
    {
        server.bearing(&hook).post_json("/hook/PreToolUse?agent=codex", &sent.payload).ok();
    }
    let decided = |id, session| {
        event("codex.tool_decision", &json!({ "call_id": id, "conversation.id": session, "decision": "approved" }))
    };
    let ended = |id, tool, server, success| -> Value {
        let attributes = json!({ "call_id": id, "conversation.id": SESSION, "tool_name": tool, "mcp_server": server, "success": success });
        event("codex.tool_result", &attributes)
    };
    let events = [
        decided("ran", SESSION),
        decided("in-subagent", "child"),
        decided("defied", SESSION),
        decided("unseen", SESSION),
        ended("unseen-mcp", "note", "demo", "true"),
        ended("script", "exec", "", "true"),
        ended("typing", "write_stdin", "", "true"),
        ended("malformed", "exec_command", "", "false"),
        event(
            "gemini_cli.tool_call",
            &json!({ "session.id": "g", "function_name": "run_shell_command", "decision": "accept" }),
        ),
    ];
    server.bearing(&telemetry).post_json("/v1/logs", &logs(&events)).ok();
    let listed = json!([["unseen-mcp", "no-decision"], ["unseen", "no-decision"], ["defied", "despite-deny"]]);
    assert_eq!(server.list("ungoverned", &["tool_use_id", "state"]), listed);
}
