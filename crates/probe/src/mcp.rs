//! A tiny MCP server on standard input and output, for the scenarios that need one.

use std::fs;
use std::io::{self, BufRead, Write};

use serde_json::{Value, json};

use crate::json::text_at;
use crate::{Run, ToolCall};

/// The arguments with which the `hookgate` binary calls [`serve`].
pub(crate) const ARGS: [&str; 2] = ["verify", "--mcp-server"];
const TOOLS: [&str; 5] = ["ask", "show", "fail", "allowed", "denied"];
const QUESTION_ID: &str = "question";

/// Adds the server to a run, with its tools allowed.
pub fn attach(run: Run, hookgate: &str) -> Run {
    let config = json!({ "mcpServers": servers(hookgate) }).to_string();
    run.args(["--mcp-config", &config, "--allowedTools", "mcp__probe"]).env("ENABLE_TOOL_SEARCH", "false")
}

/// The value of `mcpServers` that starts this server.
pub(crate) fn servers(hookgate: &str) -> Value {
    json!({ "probe": { "command": hookgate, "args": ARGS } })
}

/// The value of `allowedMcpServers` that admits this server alone.
pub fn allow_list(hookgate: &str) -> Value {
    let command: Vec<_> = [hookgate].into_iter().chain(ARGS).collect();
    json!([{ "serverCommand": command }])
}

/// `ask` puts a question to the user and returns `answer: ACTION`. The other tools return the project's `TOOL.txt`.
pub fn call(tool: &str) -> ToolCall {
    ToolCall::new(&format!("mcp__probe__{tool}"), json!({}))
}

/// Answers until the input ends.
pub fn serve(input: impl BufRead, mut output: impl Write) -> io::Result<()> {
    let mut asking_call = Value::Null;
    for line in input.lines() {
        let message: Value = serde_json::from_str(&line?)?;
        let Some(id) = message.get("id") else { continue };
        let at = |pointer| message.pointer(pointer).and_then(Value::as_str).unwrap_or_default();
        let reply = match (text_at(&message, "method"), at("/params/name")) {
            ("initialize", _) => {
                let server = json!({ "name": "hookgate-probe", "version": env!("CARGO_PKG_VERSION") });
                let version = at("/params/protocolVersion");
                result(id, json!({ "protocolVersion": version, "capabilities": { "tools": {} }, "serverInfo": server }))
            }
            ("tools/list", _) => {
                let tools = TOOLS.map(|name| json!({ "name": name, "inputSchema": { "type": "object" } }));
                result(id, json!({ "tools": tools }))
            }
            ("tools/call", "ask") => {
                asking_call = id.clone();
                let schema = json!({ "type": "object", "properties": { "name": { "type": "string" } } });
                let params = json!({ "message": "What is your name?", "requestedSchema": schema });
                json!({ "jsonrpc": "2.0", "id": QUESTION_ID, "method": "elicitation/create", "params": params })
            }
            ("tools/call", tool @ ("show" | "fail" | "allowed" | "denied")) => {
                text(id, &fs::read_to_string(format!("{tool}.txt"))?, tool == "fail")
            }
            ("", _) if id == QUESTION_ID => text(&asking_call, &format!("answer: {}", at("/result/action")), false),
            _ => json!({ "jsonrpc": "2.0", "id": id, "error": { "code": -32601, "message": "Method not found" } }),
        };
        writeln!(output, "{reply}")?;
        output.flush()?;
    }
    Ok(())
}

fn result(id: &Value, result: Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": id, "result": result })
}

fn text(id: &Value, text: &str, is_error: bool) -> Value {
    result(id, json!({ "content": [{ "type": "text", "text": text }], "isError": is_error }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_answer_to_the_question_becomes_the_result_of_the_call() {
        let input = r#"{"method":"notifications/initialized"}
            {"id":7,"method":"tools/call","params":{"name":"ask"}}
            {"id":"question","result":{"action":"decline"}}"#;
        let mut output = Vec::new();
        serve(input.as_bytes(), &mut output).unwrap();
        let replies: Vec<Value> = output.lines().map(|line| serde_json::from_str(&line.unwrap()).unwrap()).collect();
        assert_eq!(replies[0]["method"], "elicitation/create");
        assert_eq!(replies[1..], [text(&json!(7), "answer: decline", false)]);
    }
}
