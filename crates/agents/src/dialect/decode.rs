//! From a translated payload to a request.

use hookgate_model::{Agent, Call, Delivery, Edit, FileUse, Payload, Request, Want};
use serde_json::Value;

use super::calls::{DELETE, MOVE, MOVED_HERE, UPDATE};
use super::{Dialect, Fields};
use crate::claude::{Claude, decode};

pub(super) fn request<'a>(dialect: &Dialect, payload: &'a Payload, delivery: Delivery<'_>) -> Request<'a> {
    let registered = delivery.registered.map(|name| dialect.canonical_event(name));
    let agent = crate::named(dialect.name()).unwrap_or(&Claude);
    let mut request = decode::request(agent, payload, Delivery { registered, ..delivery });
    // No client here is sure to put a question to a person, and two of them run the call instead.
    request.can.ask = false;
    request.can.add_context = dialect.takes_context(&request.event);
    // Only Claude Code relays messages as prompts.
    if let [want @ (Want::Prompt { .. } | Want::Message(_))] = request.wants.as_mut_slice()
        && let Some(text) = payload.fields().get("prompt").and_then(Value::as_str)
    {
        *want = Want::Prompt { text, mentions: (dialect.mentions)(text) };
    }
    follow_patch(payload.fields(), &mut request.wants);
    let others = payload.fields().get("other_calls").and_then(Value::as_array).into_iter().flatten();
    for call in others.filter_map(Value::as_object) {
        let tool = call.get("tool_name").and_then(Value::as_str).unwrap_or_default();
        let input = call.get("tool_input").unwrap_or(&Value::Null);
        let (mut wants, error) = decode::wants_of(tool, input);
        follow_patch(call, &mut wants);
        request.error = request.error.or(error.filter(|_| request.event.spec().tool_gate));
        request.other_calls.push(Call { tool, input, wants });
    }
    request
}

/// A file of a patch is an Edit or a Write to rules about tools, and its `patch_action` says what really becomes of it.
fn follow_patch<'a>(call: &'a Fields, wants: &mut [Want<'a>]) {
    let [want] = wants else { return };
    let Want::Patch { path, edits } = want else { return };
    match call.get("patch_action").and_then(Value::as_str) {
        Some(DELETE) => *want = Want::File { path, usage: FileUse::Delete },
        Some(MOVE) => *want = Want::File { path, usage: FileUse::Move },
        Some(MOVED_HERE) => *edits = vec![Edit::MovedHere(edits.first().map_or("", |edit| edit.written()))],
        Some(UPDATE) => {
            let hunk = |hunk: &'a Value| Some(Edit::Hunk { old: hunk.get(0)?.as_str()?, new: hunk.get(1)?.as_str()? });
            *edits = call.get("hunks").and_then(Value::as_array).into_iter().flatten().filter_map(hunk).collect();
        }
        _ => {}
    }
}
