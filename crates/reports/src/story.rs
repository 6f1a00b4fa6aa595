//! Finding one record, and the other records of the same tool call.

use std::collections::{HashMap, HashSet};

use hookgate_ledger::{Digest, Entry, Ledger, Record};
use hookgate_model::{Event, Verdict};
use memchr::memmem::Finder;

use crate::{Error, Filter, Matcher, Summary};

/// Fewer digits than this are more likely a typing mistake than the start of an id.
const SHORTEST_ID: usize = 4;

/// The record with this id or start of one, or else the first record of the call with this tool-use id.
pub fn find(ledger: &Ledger, id: &str) -> Result<Record, Error> {
    ledger.ensure_exists()?;
    let id = id.trim();
    let (mut lines, literal, mut found) = (ledger.lines()?, Finder::new(&format!("id\":\"{id}")).into_owned(), None);
    while let Some(line) = lines.next_line()? {
        let Some(record) = literal.find(line).and_then(|_| Record::parse(line).ok()) else { continue };
        let own_id = record.id.to_string();
        if own_id == id || record.entry.tool_use_id.as_deref() == Some(id) {
            return Ok(record);
        }
        if id.len() >= SHORTEST_ID && own_id.starts_with(id) && found.replace(record).is_some() {
            return Err(Error::AmbiguousId(id.into()));
        }
    }
    found.ok_or_else(|| Error::NoRecord(id.into()))
}

/// Every record of the call that `anchor` belongs to, in order. If an approval was requested, the story has the refusal,
/// each step, and the call that was let through.
pub fn story(ledger: &Ledger, anchor: Record) -> Result<Vec<Record>, Error> {
    let mut story = of_one_call(ledger, anchor)?;
    for step in approval_steps(ledger, &story)? {
        if !story.iter().any(|known| known.id == step.id) {
            story.extend(of_one_call(ledger, step)?);
        }
    }
    story.sort_by_key(|record| record.seq);
    Ok(story)
}

/// The records of the approvals that these records have a part in, with the refusals that they were requested for.
fn approval_steps(ledger: &Ledger, call: &[Record]) -> Result<Vec<Record>, Error> {
    if !call.iter().any(|record| record.entry.approval.is_some() || record.entry.verdict.is_some_and(Verdict::objects))
    {
        return Ok(Vec::new());
    }
    let (mut lines, literal, mut steps) = (ledger.lines()?, Finder::new(r#""approval":""#), Vec::new());
    while let Some(line) = lines.next_line()? {
        steps.extend(literal.find(line).and_then(|_| Record::parse(line).ok()));
    }
    let is_own = |step: &&Record| call.iter().any(|own| own.id == step.id || step.entry.grants.contains(&own.id));
    let approvals: HashSet<_> = steps.iter().filter(is_own).filter_map(|step| step.entry.approval).collect();
    steps.retain(|step| step.entry.approval.is_some_and(|id| approvals.contains(&id)));
    let notes = steps.iter().filter(|step| step.entry.note.is_some());
    let refusals: HashSet<_> = notes.flat_map(|note| note.entry.grants.clone()).collect();
    // A refusal may have been pruned.
    steps.extend(refusals.iter().filter_map(|id| find(ledger, &id.to_string()).ok()));
    Ok(steps)
}

fn of_one_call(ledger: &Ledger, anchor: Record) -> Result<Vec<Record>, Error> {
    let mut call = anchor.entry.tool_use_id.clone();
    if call.is_none() && is_event(&anchor.entry, &Event::PermissionRequest) {
        each_in_session(ledger, &anchor.entry, |record, its_call| {
            if record.id == anchor.id {
                call = its_call;
            }
        })?;
    }
    let Some(call) = call else { return Ok(vec![anchor]) };
    let (quoted, mut story) = (serde_json::Value::from(call.as_str()).to_string(), Vec::new());
    each_in_session(ledger, &anchor.entry, |record, its_call| {
        let payload = record.entry.content.as_ref().map_or("", |content| content.payload.as_json());
        if its_call.as_ref() == Some(&call)
            || (is_event(&record.entry, &Event::PostToolBatch) && payload.contains(&quoted))
        {
            story.push(record);
        }
    })?;
    Ok(story)
}

/// Visits a session's records, each with its tool-use id. The client gives a `PermissionRequest` none, so it takes
/// that of the latest `PreToolUse` with the same input.
fn each_in_session(ledger: &Ledger, of: &Entry, mut visit: impl FnMut(Record, Option<String>)) -> Result<(), Error> {
    let mut matcher = Matcher::new(Filter { session: of.session_id.clone(), ..Filter::default() });
    let (mut lines, mut latest) = (ledger.lines()?, HashMap::new());
    while let Some(line) = lines.next_line()? {
        let record = matcher.select(line).ok().flatten().filter(|record| record.entry.session_id == of.session_id);
        let Some(record) = record else { continue };
        let mut call = record.entry.tool_use_id.clone();
        if record.entry.tool == of.tool {
            if is_event(&record.entry, &Event::PreToolUse) {
                latest.insert(input_key(&record.entry), call.clone());
            } else if call.is_none() && is_event(&record.entry, &Event::PermissionRequest) {
                call = latest.get(&input_key(&record.entry)).cloned().flatten();
            }
        }
        visit(record, call);
    }
    Ok(())
}

fn is_event(entry: &Entry, event: &Event) -> bool {
    entry.event == event.name()
}

/// Identifies a call by its agent and subject. Its whole input would not do: the client may add defaults between events.
fn input_key(entry: &Entry) -> Digest {
    Digest::of(format!("{:?}", (&entry.agent_id, entry.subject())).as_bytes())
}
