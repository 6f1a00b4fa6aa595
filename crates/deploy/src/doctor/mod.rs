//! Checks whether the gate is in force on this machine.

mod agent;
mod binary_copy;
mod canary;
mod client;
mod files;
mod ledger;
mod linking;
mod report;
mod sandbox;
mod settings;
mod wrapper;

use std::path::{Path, PathBuf};

use hookgate_local::machine::Machine;
use hookgate_model::Agent;
use hookgate_policy::Policy;
use hookgate_settings::Endpoint;

pub use self::agent::doctor_of;
pub use self::report::{Check, DoctorReport, Status};
use self::settings::Registration;
use crate::client::InstalledClient;
use crate::places::{Root, Scope};
use crate::sources::Sources;

const NOTHING_IS_RUN: &str = "with --root, no client is asked, no canary is sent and no ledger is read";

/// Checks the gate that the client would run in the current folder. `client` is the one to ask, in place of `claude`
/// on `PATH`.
pub fn doctor(root: &Root, client: Option<&Path>) -> anyhow::Result<DoctorReport> {
    let sources = Sources::read(root)?;
    let mut report = DoctorReport::default();
    if let Some(gate) = settings::find_gate(root, &sources, &mut report) {
        examine(root, client, &sources, &gate, &mut report)?;
    }
    if let Some((fact, fix)) = crate::plugin::runs_twice(&sources) {
        report.warn("gate", fact, fix);
    }
    mention_others(root, hookgate_agents::Claude.name(), &mut report);
    Ok(report)
}

/// A registered gate, as the checks that are the same for every client see it.
struct Deployed<'a> {
    client: &'static dyn Agent,
    scope: Scope,
    /// The settings files that it depends on.
    files: Vec<PathBuf>,
    /// The program and arguments of the hook that comes before a tool call, if there is one.
    words: Option<Vec<&'a str>>,
    /// How to put it back as it should be.
    reinstall: String,
}

impl Deployed<'_> {
    fn is_managed(&self) -> bool {
        self.scope == Scope::Managed
    }

    /// Checks the binary, the policy and the ledger, and sends the canary. Gives the policy, if it loads.
    fn check_files(
        &self,
        root: &Root,
        binary: &str,
        [policy, state_dir]: [Option<&str>; 2],
        report: &mut DoctorReport,
    ) -> anyhow::Result<(Machine, Option<Policy>)> {
        let machine = Machine::new(policy.map(PathBuf::from), state_dir.map(PathBuf::from));
        let may_run = files::check_binary(root, self, binary, report)?;
        let policy = files::check_policy(root, self, &machine, policy, report)?;
        if root.is_this_machine() {
            match &policy {
                Some(policy) if may_run => canary::check(self, &machine, policy, report),
                _ => report.skip("canary", "not sent"),
            }
            ledger::check(&machine, report);
        }
        Ok((machine, policy))
    }
}

fn mention_others(root: &Root, agent: &str, report: &mut DoctorReport) {
    crate::agent::ungoverned(root, agent).into_iter().for_each(|(fact, fix)| report.warn("agents", fact, fix));
}

fn examine(
    root: &Root,
    client: Option<&Path>,
    sources: &Sources,
    gate: &Registration,
    report: &mut DoctorReport,
) -> anyhow::Result<()> {
    let client = root.is_this_machine().then(|| InstalledClient::ask(client));
    settings::check_weaknesses(sources, gate, report);
    settings::check_lock(root, sources, report);
    let (machine, policy) = match &gate.endpoint {
        Endpoint::Command { binary, policy, state_dir } => {
            let paths = [policy.as_deref(), state_dir.as_deref()];
            let (machine, policy) = gate.deployed().check_files(root, binary, paths, report)?;
            (Some(machine), policy)
        }
        Endpoint::Http { base_url, token_variable } => {
            settings::check_token(&gate.settings, base_url, token_variable, report);
            (None, None)
        }
    };
    let installed = client.as_ref().and_then(|client| client.as_ref().ok()?.as_ref());
    if let Some(policy) = &policy {
        settings::check_drift(root, gate, policy, installed, report)?;
        settings::check_lower_layers(gate, policy, report);
        wrapper::check(root, gate, policy, report);
    }
    sandbox::check(root, sources, gate, policy.as_ref(), report)?;
    match &client {
        Some(client) => client::check(gate, client, machine.as_ref(), report),
        None => report.skip("client", NOTHING_IS_RUN),
    }
    Ok(())
}
