//! The HTTP hook, for clients that can run no binary. The client takes any status but 200 for "no decision".

mod history;
mod limits;
mod policies;
mod reminders;
mod session;
mod surroundings;

use std::cell::OnceCell;
use std::time::{Duration, Instant};

use anyhow::Result;
use axum::Extension;
use axum::body::Bytes;
use axum::http::Uri;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use hookgate_agents::{Claude, Received};
use hookgate_gate::{Context, FAULT, Fault, decide, withheld};
use hookgate_ledger::{ChainId, Checkpoint, Entry, Line, RecordId, Timestamp, seal};
use hookgate_model::{Agent, Answer, NoClientFiles, Payload, Reply, parse_json};
use serde_json::Value;

pub use self::policies::Policies;
pub use self::reminders::Reminders;
use self::session::HttpSession;
use crate::app::App;
use crate::credentials::Caller;
use crate::db::Conn;
use crate::failure::Failure;
use crate::http::{self, Arrived};
use crate::witness::{self, Upload};
use crate::{hosts, json_limit, originals};

pub const DEADLINE: Duration = Duration::from_secs(hookgate_model::DEADLINE_SECONDS as u64);
/// Early enough that no record is committed for an answer which the deadline has replaced.
const WRITE_DEADLINE: Duration = Duration::from_secs(4);

/// One request to the hook.
struct Call<'a> {
    app: &'a App,
    caller: &'a Caller,
    arrived: Instant,
    uri: &'a Uri,
    body: &'a [u8],
}

/// Decides one event. The status is always 200: a failure is the event's fault reply.
#[utoipa::path(
    post,
    path = "/hook/{event}",
    params(
        ("event" = String, Path, description = "The event that the hook is registered for, by the client's name for it"),
        ("agent" = Option<String>, Query, description = "claude, codex, copilot or gemini. Left out, it is claude"),
    ),
    request_body = Object,
    responses((status = OK, body = Object))
)]
pub async fn answer(
    cx: http::Context,
    Extension(Arrived(arrived)): Extension<Arrived>,
    uri: Uri,
    body: Bytes,
) -> Result<Response, Failure> {
    let call = Call { app: &cx.app, caller: &cx.caller, arrived, uri: &uri, body: &body };
    // A fault is answered here, where the payload is at hand to say which event it is.
    cx.run(|| Ok(decide_and_record(&call).unwrap_or_else(|failure| fault(&cx.app, &uri, &body, &failure.message))))
        .await
}

/// Of two racing calls that read one history, only the first is stored. The other is decided again.
fn decide_and_record(call: &Call) -> Result<Response, Failure> {
    json_limit::check(call.body)?;
    while call.arrived.elapsed() <= WRITE_DEADLINE {
        if let Some(response) = attempt(call)? {
            return Ok(response);
        }
    }
    Err(Failure::busy())
}

/// None, with nothing stored, if the session's history changed in the meantime.
fn attempt(call: &Call) -> Result<Option<Response>, Failure> {
    let Call { app, caller, .. } = *call;
    let policy = app.db.read(|conn| app.policies.of_host(conn, caller.host()?))?;
    let (payload, unreadable) = match Payload::parse(call.body) {
        Ok(payload) => (payload, None),
        Err(error) => (Payload::default(), Some(Fault::from(error))),
    };
    let unreadable = agent_in(call.uri).err().map(Fault::Argument).or(unreadable);
    let received = receive(call.uri, payload);
    let request = &received.decode(None);
    limits::check(request)?;
    let (host, id, original) = (surroundings::of(request), RecordId::random(), originals::Pending::default());
    let session = HttpSession {
        app,
        host_id: caller.host()?,
        id: request.ids.session.unwrap_or_default(),
        history: OnceCell::new(),
    };
    let context = &Context { id, session: &session, store: &original, ..Context::new(&host, Timestamp::now()) };
    let outcome = match unreadable {
        Some(fault) => fault.outcome(request, Some(&policy), context),
        None => decide(request, &policy, context),
    };
    let entry = Entry { host: caller.name.clone(), user: caller.name.clone(), ..outcome.entry };
    let is_stored = app.db.write(|conn| {
        if !session.store_history(conn, &outcome.changes)? {
            return Ok(false);
        }
        append(conn, caller, id, &entry, policy.uploads_content())?;
        original.store(conn)?;
        if call.arrived.elapsed() > WRITE_DEADLINE { Err(Failure::busy()) } else { Ok(true) }
    })?;
    Ok(is_stored.then(|| {
        session.apply(outcome.changes);
        response(request.agent.encode(&request.event, outcome.answer))
    }))
}

/// Adds to the host's chain, whose head is in the database so that every replica goes on from the same one.
fn append(conn: &mut Conn, caller: &Caller, id: RecordId, entry: &Entry, keep_content: bool) -> Result<(), Failure> {
    hosts::hold(conn, caller.host()?)?;
    let head = witness::chains(conn, caller.host()?)?.first().map(witness::Chain::head);
    let sealed = || -> Result<String> {
        let head = head.map_or_else(|| ChainId::random().map(Checkpoint::start), Ok)?;
        let (line, _) = seal(&head, id, Timestamp::now(), entry)?;
        Ok(if keep_content { line } else { Line::parse(line.as_bytes())?.without_content().into_owned() })
    };
    Upload::parse(sealed()?.as_bytes())?.store(conn, caller.host()?, &caller.name).map(drop)
}

/// The event's fault reply, for a request that got no decision.
pub fn fault(app: &App, uri: &Uri, body: &[u8], message: &str) -> Response {
    app.metrics.hook_faults.inc();
    let payload = json_limit::check(body).ok().and_then(|()| Payload::parse(body).ok());
    let received = receive(uri, payload.unwrap_or_default());
    let request = received.decode(None);
    let message = format!("{FAULT}{message}; try again, or tell whoever runs hookgate-server");
    let answer = Answer { tool_output: withheld(&request, None), ..Answer::for_fault(&request.event, &message) };
    response(request.agent.encode(&request.event, answer))
}

/// The URL's path ends in the name of the event that the hook is registered for.
fn receive(uri: &Uri, payload: Payload) -> Received {
    let named = uri.path().strip_prefix("/hook").unwrap_or_default().trim_matches('/');
    let registered = if named.is_empty() { "no event" } else { named };
    Received::new(agent_in(uri).ok(), Some(registered), payload, &NoClientFiles)
}

fn agent_in(uri: &Uri) -> Result<&'static dyn Agent, String> {
    let mut parameters: Vec<(String, String)> =
        serde_urlencoded::from_str(uri.query().unwrap_or_default()).map_err(|error| error.to_string())?;
    parameters.retain(|(name, _)| name == "agent");
    match parameters.as_slice() {
        [] => Ok(&Claude),
        [(_, agent)] => hookgate_agents::parse(agent),
        _ => Err("the hook's URL has `agent` twice".to_owned()),
    }
}

/// HTTP has no exit code. An unknown event is refused by exit code, so here it gets `decision: block`.
fn response(Reply { stdout, stderr, exit_code }: Reply) -> Response {
    let body = match (exit_code != 0).then(|| parse_json(if stdout.is_empty() { b"{}" } else { stdout.as_bytes() })) {
        Some(Ok(Value::Object(mut reply))) => {
            reply.extend([("decision".to_owned(), "block".into()), ("reason".to_owned(), stderr.trim_end().into())]);
            Value::Object(reply).to_string()
        }
        _ => stdout,
    };
    ([(CONTENT_TYPE, "application/json")], body).into_response()
}
