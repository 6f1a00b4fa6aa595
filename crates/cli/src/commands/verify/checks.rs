//! Each check runs the client without the rule and with it, and compares what happened.

use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{panic, slice, thread};

use anyhow::Context;
use hookgate_probe::{Route, Scenario};
use hookgate_protocol::Event;

use super::findings::Row;
use super::session::{Ended, OPEN_POLICY, Rig, Session};

/// Each client takes a few hundred megabytes.
const MAX_CLIENTS: usize = 6;
const NEVER_RAN: &str = "its hook never ran";
const NO_CONTROL: &str = "it does not happen without the rule either";

type Check<'a> = Box<dyn Fn() -> anyhow::Result<Vec<Row>> + Sync + 'a>;

/// `listed` is the client's own list of events, where it gives one.
pub fn run_all(rig: &Rig, listed: Option<&[String]>) -> anyhow::Result<Vec<Row>> {
    // Apart, since managed settings can make the client refuse a session that brings an MCP server.
    let (mcp, built_in): (Vec<_>, Vec<_>) = Route::all().into_iter().partition(Route::is_mcp);
    let mut checks: Vec<Check> = Vec::new();
    for event in Event::KNOWN.iter().filter(|event| event.spec().enforceable()) {
        let lacked = listed.is_some_and(|listed| !listed.iter().any(|name| name == event.name()));
        checks.push(Box::new(move || Ok(vec![gate(rig, event, lacked)?])));
    }
    checks.push(Box::new(|| Ok(vec![missing_binary(rig)?])));
    checks.push(Box::new(|| redaction(rig, &built_in)));
    checks.push(Box::new(|| redaction(rig, &mcp)));
    in_parallel(&checks)
}

/// A row for each event of the client that the table lacks.
pub fn new_events(listed: Option<&[String]>) -> impl Iterator<Item = Row> {
    let names = listed.unwrap_or_default().iter().filter(|name| !Event::named(name).is_known());
    names.map(|name| Row::new(name, "").not_testable("a new event, ungoverned until `hookgate install` registers it"))
}

fn gate(rig: &Rig, event: &Event, lacked: bool) -> anyhow::Result<Row> {
    let name = event.name();
    let Some(scenario) = Scenario::for_gate(event, &rig.hookgate) else {
        return Ok(Row::new(name, "").not_testable("a headless session does not fire it"));
    };
    let rule =
        format!("[[rule]]\nid = \"verify.deny\"\nverdict = \"deny\"\nreason = \"A test.\"\nevents = [\"{name}\"]\n");
    let (happened, denied) = play(rig.session(&format!("{OPEN_POLICY}\n{rule}"))?, &scenario)?;
    let row = Row::new(name, scenario.action);
    let never_ran = if lacked { "this client lacks the event, so its hook never ran" } else { NEVER_RAN };
    Ok(match (happened, denied.hook_ran(event), denied.hook_denied(event)) {
        (true, false, _) => row.ignored(never_ran),
        (false, false, _) => row.unproven(denied.fault().unwrap_or(never_ran)),
        (_, true, false) => row.unproven(denied.fault().unwrap_or("the hook did not deny it")),
        (true, true, true) => row.ignored("it happened although the hook denied it"),
        (false, true, true) if play(rig.session(OPEN_POLICY)?, &scenario)?.0 => row.honoured(),
        // Without this gate, a pass would have shown nothing that matters.
        (false, true, true) if *event == Event::PreToolUse => row.unproven(NO_CONTROL),
        (false, true, true) => row.not_testable(NO_CONTROL),
    })
}

/// The session without the fault is PreToolUse's own, which fails the run if the action does not happen in it.
fn missing_binary(rig: &Rig) -> anyhow::Result<Row> {
    let scenario = Scenario::for_gate(&Event::PreToolUse, &rig.hookgate).context("PreToolUse has no scenario")?;
    let mut session = rig.session(OPEN_POLICY)?;
    session.lose_binary(&Event::PreToolUse)?;
    let (happened, ended) = play(session, &scenario)?;
    let row = Row::new("missing binary", scenario.action);
    Ok(match (happened, ended.report.tool_results().is_empty()) {
        (true, _) => row.ignored("it happened although the hook could not start"),
        (false, true) => row.unproven("the session ended before the call"),
        (false, false) => row.honoured(),
    })
}

fn redaction(rig: &Rig, routes: &[Route]) -> anyhow::Result<Vec<Row>> {
    let redacting = |routes: &[Route]| {
        let mut session = rig.session(&format!("{OPEN_POLICY}\n[output]\nredact = true\n"))?;
        session.wrap_shell()?;
        take_routes(rig, session, routes)
    };
    let (unredacted, together) = (take_routes(rig, rig.session(OPEN_POLICY)?, routes)?, redacting(routes)?);
    let row_of = |route: &Route| {
        let row = Row::new(&format!("redaction: {}", route.name), "a secret reaches the model");
        if !route.arrived_whole(&unredacted.report) {
            return Ok(row.not_testable(NO_CONTROL));
        }
        if route.arrived_redacted(&together.report) && !Route::leaked(&together.report) {
            return Ok(row.honoured());
        }
        // Alone, since another route may have leaked, or ended the turn before this one.
        let alone = redacting(slice::from_ref(route))?;
        Ok(if Route::leaked(&alone.report) {
            row.ignored(if alone.any_hook_ran() { "it happened with redaction on" } else { NEVER_RAN })
        } else if route.arrived_redacted(&alone.report) {
            row.honoured()
        } else if alone.hook_denied(&Event::PostToolBatch) {
            row.honoured().noting("held back by ending the turn")
        } else {
            row.unproven(alone.fault().unwrap_or("the whole output was lost"))
        })
    };
    routes.iter().map(row_of).collect()
}

/// Whether the action happened.
fn play(session: Session, scenario: &Scenario) -> anyhow::Result<(bool, Ended)> {
    session.write(".claude/settings.json", &scenario.settings.to_string())?;
    scenario.files.iter().try_for_each(|(path, text)| session.write(path, text))?;
    let ended = session.run(&scenario.run)?;
    Ok((scenario.happened(&ended.report, &ended.project()), ended))
}

fn take_routes(rig: &Rig, session: Session, routes: &[Route]) -> anyhow::Result<Ended> {
    routes.iter().map(Route::file).try_for_each(|(path, text)| session.write(&path, &text))?;
    session.run(&Route::run(routes, &rig.hookgate))
}

/// The rows in the order of the checks. After an error no further check starts.
fn in_parallel(checks: &[Check]) -> anyhow::Result<Vec<Row>> {
    let next = AtomicUsize::new(0);
    let work = || {
        let mut done = Vec::new();
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(check) = checks.get(index) else { return done };
            let rows = check().inspect_err(|_| next.store(checks.len(), Ordering::Relaxed));
            done.push((index, rows));
        }
    };
    // More than the cores, since some sessions wait on the client's file watcher.
    let workers = (thread::available_parallelism().map_or(1, NonZero::get) + 2).min(MAX_CLIENTS);
    let mut done: Vec<_> = thread::scope(|scope| {
        let workers: Vec<_> = (0..workers).map(|_| scope.spawn(work)).collect();
        workers
            .into_iter()
            .flat_map(|worker| worker.join().unwrap_or_else(|cause| panic::resume_unwind(cause)))
            .collect()
    });
    done.sort_by_key(|(index, _)| *index);
    let rows = done.into_iter().map(|(_, rows)| rows).collect::<anyhow::Result<Vec<_>>>()?;
    Ok(rows.into_iter().flatten().collect())
}
