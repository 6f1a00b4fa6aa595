//! The events that say that a tool ran, and that have the id which the hook was given. Copilot and Gemini give their
//! hooks none, so their calls cannot be matched with records.

use super::otlp::Event;

/// The keys of the call's id and of its session's, if the event shows that the call ran.
pub fn id_keys(Event { name, attributes, .. }: &Event) -> Option<[&'static str; 2]> {
    const CLAUDE: [&str; 2] = ["tool_use_id", "session.id"];
    const CODEX: [&str; 2] = ["call_id", "conversation.id"];
    match name.as_str() {
        // An accepted call counts even with no result, since it may have ended the client.
        "tool_decision" => (attributes.text("decision") == "accept").then_some(CLAUDE),
        "tool_result" => {
            ["decision", "decision_type"].iter().all(|key| attributes.text(key) != "reject").then_some(CLAUDE)
        }
        "codex.tool_decision" => attributes.text("decision").starts_with("approved").then_some(CODEX),
        // Codex also reports what fires no hook: its `exec` and `write_stdin` tools, and calls that are malformed.
        "codex.tool_result" => {
            let is_gated = !attributes.text("mcp_server").is_empty()
                || matches!(attributes.text("tool_name"), "exec_command" | "apply_patch" | "view_image");
            (is_gated && attributes.text("success") == "true").then_some(CODEX)
        }
        _ => None,
    }
}
