//! Each check runs the client without the rule and with it, and compares what happened.

use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{panic, slice, thread};

use anyhow::Context;
use hookgate_model::Event;
use hookgate_probe::{Route, Scenario};

use super::report::CheckResult;
use super::session::{FinishedSession, Harness, OPEN_POLICY, Session};

/// Each client takes a few hundred megabytes.
const MAX_CLIENTS: usize = 6;
pub const NEVER_RAN: &str = "its hook never ran";
pub const NO_CONTROL: &str = "it does not happen without the rule either";

pub type Check<'a> = Box<dyn Fn() -> anyhow::Result<Vec<CheckResult>> + Sync + 'a>;

/// `listed` is the client's own list of events, where it gives one.
pub fn run_all(harness: &Harness, listed: Option<&[String]>) -> anyhow::Result<Vec<CheckResult>> {
    // MCP routes get a session of their own, since managed settings can make the client refuse a session that brings an MCP server.
    let (mcp, built_in): (Vec<_>, Vec<_>) = Route::all().into_iter().partition(Route::is_mcp);
    let mut checks: Vec<Check> = Vec::new();
    for event in Event::KNOWN.iter().filter(|event| event.spec().enforceable()) {
        let client_lacks_it = listed.is_some_and(|listed| !listed.iter().any(|name| name == event.name()));
        checks.push(Box::new(move || Ok(vec![gate(harness, event, client_lacks_it)?])));
    }
    checks.push(Box::new(|| Ok(vec![missing_binary(harness)?])));
    checks.push(Box::new(|| redaction(harness, &built_in)));
    checks.push(Box::new(|| redaction(harness, &mcp)));
    in_parallel(&checks)
}

/// A result for each event of the client that this version of hookgate does not know.
pub fn new_events(listed: Option<&[String]>) -> impl Iterator<Item = CheckResult> {
    let names = listed.unwrap_or_default().iter().filter(|name| !Event::named(name).is_known());
    names.map(|name| {
        CheckResult::new(name, "").not_testable("a new event, ungoverned until `hookgate install` registers it")
    })
}

fn gate(harness: &Harness, event: &Event, client_lacks_it: bool) -> anyhow::Result<CheckResult> {
    let name = event.name();
    let Some(scenario) = Scenario::for_gate(event, &harness.hookgate) else {
        return Ok(CheckResult::new(name, "").not_testable("a headless session does not fire it"));
    };
    let rule =
        format!("[[rule]]\nid = \"verify.deny\"\nverdict = \"deny\"\nreason = \"A test.\"\nevents = [\"{name}\"]\n");
    let (happened, denied) = run_scenario(harness.session(&format!("{OPEN_POLICY}\n{rule}"))?, &scenario)?;
    let result = CheckResult::new(name, scenario.action);
    let never_ran = if client_lacks_it { "this client lacks the event, so its hook never ran" } else { NEVER_RAN };
    Ok(match (happened, denied.hook_ran(event), denied.hook_denied(event)) {
        (true, false, _) => result.ignored(never_ran),
        (false, false, _) => result.unproven(denied.fault().unwrap_or(never_ran)),
        (_, true, false) => result.unproven(denied.fault().unwrap_or("the hook did not deny it")),
        (true, true, true) => result.ignored("it happened although the hook denied it"),
        (false, true, true) if run_scenario(harness.session(OPEN_POLICY)?, &scenario)?.0 => result.honoured(),
        // PreToolUse is the gate that matters most, so a run that could not test it fails.
        (false, true, true) if *event == Event::PreToolUse => result.unproven(NO_CONTROL),
        (false, true, true) => result.not_testable(NO_CONTROL),
    })
}

/// It needs no control session: PreToolUse's check runs the same scenario with the binary in place.
fn missing_binary(harness: &Harness) -> anyhow::Result<CheckResult> {
    let scenario = Scenario::for_gate(&Event::PreToolUse, &harness.hookgate).context("PreToolUse has no scenario")?;
    let mut session = harness.session(OPEN_POLICY)?;
    session.name_missing_binary(&Event::PreToolUse)?;
    let (happened, finished) = run_scenario(session, &scenario)?;
    let result = CheckResult::new("missing binary", scenario.action);
    Ok(match (happened, finished.report.tool_results().is_empty()) {
        (true, _) => result.ignored("it happened although the hook could not start"),
        (false, true) => result.unproven("the session ended before the call"),
        (false, false) => result.honoured(),
    })
}

fn redaction(harness: &Harness, routes: &[Route]) -> anyhow::Result<Vec<CheckResult>> {
    let redacting = |routes: &[Route]| {
        let mut session = harness.session(&format!("{OPEN_POLICY}\n[output]\nredact = true\n"))?;
        session.wrap_shell()?;
        run_routes(harness, session, routes)
    };
    // The control allows the made-up token, which would otherwise end the turn at the first route.
    let allowing = harness.session(&format!("{OPEN_POLICY}\n[output]\nallow = ['ghp_[0-9A-Za-z]{{36}}']\n"))?;
    let (unredacted, together) = (run_routes(harness, allowing, routes)?, redacting(routes)?);
    let result_of = |route: &Route| {
        let result = CheckResult::new(&format!("redaction: {}", route.name), "a secret reaches the model");
        if !route.arrived_whole(&unredacted.report) {
            return Ok(result.not_testable(NO_CONTROL));
        }
        if route.arrived_redacted(&together.report) && !Route::leaked(&together.report) {
            return Ok(result.honoured());
        }
        // It is tried again alone, since another route may have leaked, or ended the turn before this one.
        let alone = redacting(slice::from_ref(route))?;
        Ok(if Route::leaked(&alone.report) {
            result.ignored(if alone.any_hook_ran() { "it happened with redaction on" } else { NEVER_RAN })
        } else if route.arrived_redacted(&alone.report) {
            result.honoured()
        } else if alone.hook_denied(&Event::PostToolBatch) {
            result.honoured().with_note("held back by ending the turn")
        } else {
            result.unproven(alone.fault().unwrap_or("the whole output was lost"))
        })
    };
    routes.iter().map(result_of).collect()
}

/// Whether the action happened.
fn run_scenario(session: Session, scenario: &Scenario) -> anyhow::Result<(bool, FinishedSession)> {
    session.write(".claude/settings.json", &scenario.settings.to_string())?;
    scenario.files.iter().try_for_each(|(path, text)| session.write(path, text))?;
    let finished = session.run(&scenario.run)?;
    Ok((scenario.happened(&finished.report, &finished.project()), finished))
}

fn run_routes(harness: &Harness, session: Session, routes: &[Route]) -> anyhow::Result<FinishedSession> {
    routes.iter().map(Route::file).try_for_each(|(path, text)| session.write(&path, &text))?;
    session.run(&Route::run(routes, &harness.hookgate))
}

/// The results in the order of the checks. After an error no further check starts.
pub fn in_parallel(checks: &[Check]) -> anyhow::Result<Vec<CheckResult>> {
    let next = AtomicUsize::new(0);
    let work = || {
        let mut done = Vec::new();
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(check) = checks.get(index) else { return done };
            let results = check().inspect_err(|_| next.store(checks.len(), Ordering::Relaxed));
            done.push((index, results));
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
    let results = done.into_iter().map(|(_, results)| results).collect::<anyhow::Result<Vec<_>>>()?;
    Ok(results.into_iter().flatten().collect())
}
