//! A model's API, as far as the clients need it: plays the given turns, then says that it is done.

mod gemini;
mod messages;
mod openai;

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{mem, thread};

use serde_json::{Value, json};

use crate::json::list_at;

const MAX_REQUEST_BYTES: u64 = 64 << 20;
const JSON: &str = "application/json";
const EVENT_STREAM: &str = "text/event-stream";
/// A page for fetch tools, and its text.
pub const PAGE: (&str, &str) = ("/page", "the scripted page");

/// A tool that the model calls.
#[derive(Clone, Debug, PartialEq)]
pub struct ToolCall {
    pub name: String,
    /// For Codex, a string is the input of a free-form tool.
    pub input: Value,
    /// The group of tools that it is in. Only Codex has these.
    pub namespace: Option<String>,
}

impl ToolCall {
    pub fn new(name: &str, input: Value) -> Self {
        Self { name: name.to_owned(), input, namespace: None }
    }

    pub fn bash(command: &str) -> Self {
        Self::new("Bash", json!({ "command": command }))
    }

    pub fn read(path: &str) -> Self {
        Self::new("Read", json!({ "file_path": path }))
    }
}

/// A handle on one model; clones share its script and its requests.
#[derive(Clone, Default)]
pub struct ScriptedModel {
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    turns: VecDeque<Vec<ToolCall>>,
    requests: Vec<Value>,
    /// Never reset, so that ids stay unique in a session that is continued.
    serial: u64,
}

/// A model on a loopback port, until this is dropped.
pub struct Listening {
    address: SocketAddr,
    closed: Arc<AtomicBool>,
}

impl Listening {
    pub fn port(&self) -> u16 {
        self.address.port()
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }
}

impl Drop for Listening {
    fn drop(&mut self) {
        self.closed.store(true, Ordering::SeqCst);
        // Wakes the thread that is waiting to accept.
        let _ = TcpStream::connect(self.address);
    }
}

impl ScriptedModel {
    /// Replaces the script: one list of tool calls for each turn.
    pub fn play(&self, turns: &[Vec<ToolCall>]) {
        self.state().turns = turns.iter().cloned().collect();
    }

    /// The bodies received since the last call.
    pub fn take_requests(&self) -> Vec<Value> {
        mem::take(&mut self.state().requests)
    }

    pub fn listen(&self) -> io::Result<Listening> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let listening = Listening { address: listener.local_addr()?, closed: Arc::default() };
        let (model, closed) = (self.clone(), Arc::clone(&listening.closed));
        thread::spawn(move || {
            let connections = listener.incoming().take_while(|_| !closed.load(Ordering::SeqCst));
            connections.flatten().for_each(|connection| model.serve(connection));
        });
        Ok(listening)
    }

    /// Answers the one request on a connection, in a thread of its own.
    pub fn serve(&self, connection: impl Read + Write + Send + 'static) {
        let model = self.clone();
        // A broken exchange is for the client to report.
        thread::spawn(move || model.exchange(connection));
    }

    fn exchange(&self, mut connection: impl Read + Write) -> io::Result<()> {
        let (target, body) = read_request(&mut connection)?;
        let (status, (content_type, text)) =
            self.respond(&target, &body).map_or(("404 Not Found", (JSON, String::new())), |found| ("200 OK", found));
        let head = format!("Content-Type: {content_type}\r\nContent-Length: {}\r\nConnection: close", text.len());
        connection.write_all(format!("HTTP/1.1 {status}\r\n{head}\r\n\r\n{text}").as_bytes())
    }

    /// The content type and the body. The end of the path says which API is meant.
    fn respond(&self, target: &str, body: &[u8]) -> Option<(&'static str, String)> {
        if target == PAGE.0 {
            return Some(("text/plain", PAGE.1.to_owned()));
        }
        let request: Value = serde_json::from_slice(body).ok()?;
        let is_streamed = request.get("stream") == Some(&Value::Bool(true));
        Some(match target.rsplit(['/', ':']).next()? {
            "messages" if is_streamed => (EVENT_STREAM, self.answer(request).as_message_stream()),
            "messages" => (JSON, self.answer(request).as_message().to_string()),
            "responses" => (EVENT_STREAM, event_stream(&self.answer(request).as_response_events())),
            "completions" => (EVENT_STREAM, event_stream(&self.answer(request).as_chat_chunks())),
            "streamGenerateContent" => (EVENT_STREAM, event_stream(&[self.answer(request).as_candidates()])),
            "generateContent" => (JSON, self.answer(request).as_candidates().to_string()),
            "count_tokens" => (JSON, json!({ "input_tokens": 1 }).to_string()),
            "countTokens" => (JSON, json!({ "totalTokens": 1 }).to_string()),
            _ => return None,
        })
    }

    fn answer(&self, request: Value) -> Turn {
        let mut state = self.state();
        state.serial += 1;
        // Side requests, such as for a session's title, offer no tools and must not use up a turn.
        // Codex lists its tools in an item of the input.
        let has_tools = |place: &Value| !list_at(place, "tools").is_empty();
        let offers_tools = has_tools(&request) || list_at(&request, "input").iter().any(has_tools);
        let calls = if offers_tools { state.turns.pop_front().unwrap_or_default() } else { Vec::new() };
        let model = request.get("model").cloned().unwrap_or_default();
        state.requests.push(request);
        Turn { serial: state.serial, model, calls }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The path, without its query, and the body.
fn read_request(connection: impl Read) -> io::Result<(String, Vec<u8>)> {
    let mut reader = BufReader::new(connection.take(MAX_REQUEST_BYTES));
    let lines = reader.by_ref().lines().take_while(|line| !line.as_ref().is_ok_and(String::is_empty));
    let head = lines.collect::<io::Result<Vec<_>>>()?;
    let target = head.first().and_then(|line| line.split([' ', '?']).nth(1)).unwrap_or_default().to_owned();
    let mut headers = head.iter().filter_map(|line| line.split_once(':'));
    let length = headers.find(|(name, _)| name.eq_ignore_ascii_case("content-length"));
    let mut body = Vec::new();
    reader.take(length.and_then(|(_, value)| value.trim().parse().ok()).unwrap_or(0)).read_to_end(&mut body)?;
    Ok((target, body))
}

/// One answer of the model: these calls, or with none, [`Turn::TEXT`].
struct Turn {
    serial: u64,
    model: Value,
    calls: Vec<ToolCall>,
}

impl Turn {
    const TEXT: &str = "done";

    fn calls_with_ids(&self) -> impl Iterator<Item = (String, &ToolCall)> {
        self.calls.iter().enumerate().map(|(index, call)| (format!("call_{}_{index}", self.serial), call))
    }
}

fn event_stream(events: &[Value]) -> String {
    events.iter().map(|event| format!("data: {event}\n\n")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn post(listening: &Listening, body: &Value) -> Value {
        let mut connection = TcpStream::connect(listening.address).unwrap();
        let body = body.to_string();
        write!(connection, "POST /v1/messages?beta=true HTTP/1.1\r\ncontent-length: {}\r\n\r\n{body}", body.len())
            .unwrap();
        let response = io::read_to_string(connection).unwrap();
        serde_json::from_str::<Value>(response.split_once("\r\n\r\n").unwrap().1).unwrap()["content"].take()
    }

    #[test]
    fn only_a_request_that_offers_tools_uses_up_a_turn() {
        let model = ScriptedModel::default();
        model.play(&[vec![ToolCall::bash("ls")]]);
        let listening = model.listen().unwrap();
        let requests = [json!({ "tools": [] }), json!({ "tools": [{}] }), json!({ "tools": [{}] })];
        let done = json!([{ "type": "text", "text": "done" }]);
        let call = json!([{ "type": "tool_use", "id": "toolu_2_0", "name": "Bash", "input": { "command": "ls" } }]);
        assert_eq!(requests.each_ref().map(|request| post(&listening, request)), [done.clone(), call, done]);
        assert_eq!(model.take_requests(), requests);
    }
}
