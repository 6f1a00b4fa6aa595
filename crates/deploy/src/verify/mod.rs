//! Tests that a client honours every deny, by running it against a scripted model with this binary as its hook.

mod agent;
mod canary;
mod checks;
mod report;
mod session;

use std::path::Path;

use anyhow::Context;
use hookgate_local::checked_client;
use hookgate_platform::Account;
use hookgate_probe::Client;

pub use self::agent::verify_agent;
use self::canary::Canary;
pub use self::report::{CheckResult, Status, VerifyReport};
use self::session::Harness;

/// Tests the client at `named`, or else the one on `PATH`.
pub fn verify(named: Option<&Path>) -> anyhow::Result<VerifyReport> {
    let path = named.map(Path::to_owned).or_else(Client::find_on_path);
    let harness = Harness::new(Client::at(&path.context("`claude` is not on the PATH; name it with --client")?)?)?;
    let events = harness.client.events()?;
    let canary = Canary::send(&harness)?;
    let lock = canary.lock()?;
    let mut results = match lock {
        Some(_) => canary.results(),
        None => checks::run_all(&harness, events.as_deref())?,
    };
    results.extend(checks::new_events(events.as_deref()));
    let report = VerifyReport::new(harness.client.path(), harness.client.version(), lock, results);
    // A client with a new event is not marked as checked: only `install` and `doctor` see whether the gate is on it.
    if report.ok && events.is_some() && checks::new_events(events.as_deref()).next().is_none() {
        // If the mark cannot be written, SessionStart goes on reminding the user, which does no harm.
        drop(checked_client::mark(&Account::current().state_dir(), harness.client.version()));
    }
    Ok(report)
}
