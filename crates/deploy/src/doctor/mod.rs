//! Checks whether the gate is in force on this machine.

mod canary;
mod client;
mod files;
mod ledger;
mod linking;
mod report;
mod settings;

use std::path::{Path, PathBuf};

use hookgate_local::machine::Machine;
use hookgate_settings::Endpoint;

pub use self::report::{Check, DoctorReport, Status};
use self::settings::Registration;
use crate::client::InstalledClient;
use crate::places::Root;
use crate::sources::Sources;

/// Checks the gate that the client would run in the current folder. `client` is the one to ask, in place of `claude`
/// on `PATH`.
pub fn doctor(root: &Root, client: Option<&Path>) -> anyhow::Result<DoctorReport> {
    let sources = Sources::read(root)?;
    let mut report = DoctorReport::default();
    if let Some(gate) = settings::find_gate(root, &sources, &mut report) {
        examine(root, client, &sources, &gate, &mut report)?;
    }
    Ok(report)
}

fn examine(
    root: &Root,
    client: Option<&Path>,
    sources: &Sources,
    gate: &Registration,
    report: &mut DoctorReport,
) -> anyhow::Result<()> {
    let client = root.is_this_machine().then(|| InstalledClient::ask(client));
    settings::check_weaknesses(gate, report);
    settings::check_lock(sources, report);
    let (machine, policy) = match &gate.endpoint {
        Endpoint::Command { binary, policy, state_dir } => {
            let machine = Machine::new(policy.as_ref().map(PathBuf::from), state_dir.as_ref().map(PathBuf::from));
            let may_run = files::check_binary(root, gate, binary, report)?;
            let policy = files::check_policy(root, gate, &machine, policy.as_deref(), report)?;
            match &policy {
                _ if !root.is_this_machine() => {}
                Some(policy) if may_run => canary::check(gate, &machine, policy, report),
                _ => report.skip("canary", "not sent"),
            }
            if root.is_this_machine() {
                ledger::check(&machine, report);
            }
            (Some(machine), policy)
        }
        Endpoint::Http { base_url, token_variable } => {
            settings::check_token(gate, base_url, token_variable, report);
            (None, None)
        }
    };
    let installed = client.as_ref().and_then(|client| client.as_ref().ok()?.as_ref());
    if let Some(policy) = &policy {
        settings::check_drift(root, gate, policy, installed, report)?;
        settings::check_lower_layers(gate, policy, report);
        settings::check_wrapper(root, gate, policy, report);
    }
    match &client {
        Some(client) => client::check(gate, client, machine.as_ref(), report),
        None => report.skip("client", "with --root, no client is asked, no canary is sent and no ledger is read"),
    }
    Ok(())
}
