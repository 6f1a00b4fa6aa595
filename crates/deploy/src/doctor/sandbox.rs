//! The client's sandbox: whether it is on, can start, is not undercut, and has the policy's paths and hosts.

use std::collections::HashSet;

use hookgate_policy::Policy;
use hookgate_settings::sandbox::{Level, Sandbox, Weakness, weaknesses};
use hookgate_settings::{Os, Plan, Settings, merge};
use serde_json::Value;

use super::report::{DoctorReport, Status};
use super::settings::Registration;
use crate::findings::abridged;
use crate::places::Root;
use crate::sandbox::{Problem, is_on, problem};
use crate::sources::Sources;

const CHECK: &str = "sandbox";
/// Each managed lock, and the list that it takes out of users' hands.
const LOCKED_LISTS: [(&str, &str); 2] = [
    ("/allowManagedExcludedCommandsOnly", "/excludedCommands"),
    ("/filesystem/allowManagedReadPathsOnly", "/filesystem/allowRead"),
];

/// `policy` is `None` if it is on a server, or does not load.
pub fn check(
    root: &Root,
    sources: &Sources,
    gate: &Registration,
    policy: Option<&Policy>,
    report: &mut DoctorReport,
) -> anyhow::Result<()> {
    let (managed, recorded) = (sources.effective(), gate.recorded_plan(root).filter(|plan| plan.sandbox.is_some()));
    let in_force = without_locked_lists(sources.combined(), &managed);
    if !is_on(&in_force, "enabled") {
        match recorded {
            Some(_) => {
                report.fail(CHECK, "`install` turned it on, but `sandbox.enabled` is not true", gate.reinstall())
            }
            None => report.skip(CHECK, "off, so only the hook enforces the policy; --sandbox turns it on"),
        }
        return Ok(());
    }
    let problems_before = report.checks().len();
    if let Some(Problem { cause, fix }) = root.is_this_machine().then(|| problem(&managed, &in_force)).flatten() {
        let is_required = is_on(&in_force, "failIfUnavailable");
        report.problem(failed_if(is_required), CHECK, format!("it cannot start: {cause}"), fix);
    }
    for Weakness { message, fix, .. } in weaknesses(&in_force, gate.scope.tier()) {
        report.warn(CHECK, message, fix);
    }
    match policy {
        Some(policy) => check_lists(gate, recorded, policy, &in_force, report)?,
        None => report.skip(CHECK, "on, but not compared with the policy, which is not at hand"),
    }
    if report.checks().len() == problems_before {
        report.ok(CHECK, "on, with the policy's paths and hosts");
    }
    Ok(())
}

fn check_lists(
    gate: &Registration,
    recorded: Option<Plan>,
    policy: &Policy,
    in_force: &Settings,
    report: &mut DoctorReport,
) -> anyhow::Result<()> {
    let assumed = || Plan {
        sandbox: Sandbox::new(Level::Quiet, gate.scope.sandbox_target()),
        ..Plan::new(gate.endpoint.clone(), Os::current())
    };
    let plan = recorded.clone().unwrap_or_else(assumed).for_policy(policy)?;
    let Ok(Some(sandbox)) = (if gate.is_managed() { plan.render() } else { plan.hooks() })
        .map(|mut rendered| rendered.settings.shift_remove("sandbox"))
    else {
        report.skip(CHECK, "on, but these settings are not of a kind that hookgate writes a sandbox for");
        return Ok(());
    };
    let reopened = not_in(&sandbox, in_force.get("sandbox"), "/filesystem/allowRead");
    if !reopened.is_empty() {
        let detail = format!("`sandbox.filesystem.allowRead` opens {}", abridged(&reopened));
        report.warn(CHECK, detail, "remove the entries that lie in a path which the policy denies");
    }
    // A user's own entries do not count towards a managed sandbox, since the user can take them out.
    let mut present = if gate.is_managed() { gate.settings.clone() } else { in_force.clone() };
    let expected = Settings::from_iter([("sandbox".to_owned(), sandbox)]);
    let mut places =
        merge(&mut present, &expected).map_or_else(|error| vec![error.to_string()], |added| added.places());
    if let Some((now, earlier)) = plan.sandbox.as_ref().zip(recorded.as_ref().and_then(|plan| plan.sandbox.as_ref())) {
        places.extend(now.stale(earlier).iter().map(|entry| format!("{entry}, which the policy no longer has")));
    }
    if !places.is_empty() {
        let detail = format!("not as --sandbox would write it for this policy: {}", abridged(&places));
        // Without `install`'s record, the sandbox may be someone's own.
        let fix = if recorded.is_some() { gate.reinstall() } else { "install, render or sign again with --sandbox" };
        report.problem(failed_if(recorded.is_some()), CHECK, detail, fix);
    }
    Ok(())
}

/// The entries of a list that `present` has and `expected` lacks.
fn not_in(expected: &Value, present: Option<&Value>, list: &str) -> Vec<String> {
    let entries = |sandbox: Option<&Value>| -> Vec<String> {
        let items = sandbox.and_then(|sandbox| sandbox.pointer(list)?.as_array()).into_iter().flatten();
        items.filter_map(Value::as_str).map(str::to_owned).collect()
    };
    let expected: HashSet<String> = entries(Some(expected)).into_iter().collect();
    entries(present).into_iter().filter(|entry| !expected.contains(entry)).collect()
}

/// Under a lock, the client ignores what users add to its list.
fn without_locked_lists(mut settings: Settings, managed: &Settings) -> Settings {
    let in_managed = |pointer| managed.get("sandbox").and_then(|sandbox| sandbox.pointer(pointer));
    for (_, list) in LOCKED_LISTS.iter().filter(|(lock, _)| in_managed(lock).is_some_and(|value| *value == true)) {
        if let Some(entries) = settings.get_mut("sandbox").and_then(|sandbox| sandbox.pointer_mut(list)) {
            *entries = in_managed(list).cloned().unwrap_or_default();
        }
    }
    settings
}

fn failed_if(is_certain: bool) -> Status {
    if is_certain { Status::Failed } else { Status::Warning }
}
