//! One exchange with the fleet's server: apply its bundle, upload every ledger, and report.

use std::path::{Path, PathBuf};

use anyhow::Context;
use hookgate_fleet::wire::{Report, Unread};
use hookgate_ledger::Timestamp;
use serde::Serialize;

use super::apply::Deployment;
use super::client::Client;
use super::membership::FleetDir;
use super::{identity, ledgers};
use crate::places::{Root, Scope};
use crate::sources::Sources;

/// The file that lists the drift that was repaired and that the server has not yet been told of.
const UNREPORTED_DRIFT: &str = "drift";

#[derive(Default, Serialize)]
pub struct SyncReport {
    /// What the server was told.
    #[serde(flatten)]
    pub report: Report,
    /// Whether a new bundle was applied.
    pub applied: bool,
    pub uploaded: u64,
    pub uploads_content: bool,
}

/// `state_dirs` are ledgers to upload besides those in the accounts' homes.
pub fn sync(root: &Root, state_dirs: &[PathBuf]) -> anyhow::Result<SyncReport> {
    let dir = FleetDir::open(root)?;
    let membership = dir.membership()?;
    let mut deployment = Deployment::open(root, &dir, &membership)?;
    let mut synced = SyncReport::default();
    synced.report.drift = with_unreported(&dir, deployment.repair_drift()?)?;
    synced.report.drift.extend(crate::binary::renew_private_copy(root).err().map(|error| format!("{error:#}")));
    deployment.route_telemetry(None)?;
    if root.is_this_machine() {
        // Without the list, the hook of an account from a directory is only slower.
        let _ = hookgate_platform::refresh_account_list();
    }

    let client = Client::new(&membership)?;
    let state = client.state().context("the policy here stays in force, and the ledgers wait for the next sync")?;
    synced.report.clock = Some(Timestamp::now());
    deployment.route_telemetry(Some(&state.forwards))?;
    if ![0, deployment.version()].contains(&state.bundle_version) {
        let replaced = client.bundle().and_then(|text| deployment.replace(&text));
        synced.applied = replaced.is_ok();
        synced.report.drift = with_unreported(&dir, deployment.apply_to_agents().problems)?;
        synced.report.bundle_refused = replaced.err().map(|error| format!("{error:#}"));
    }
    state_dirs.iter().try_for_each(|folder| dir.remember_state_dir(folder))?;
    synced.uploads_content = deployment.uploads_content();
    ledgers::upload_all(&dir, (&root.locate(Path::new("/"))?, state_dirs), &client, &state, &mut synced)?;

    let report = &mut synced.report;
    report.telemetry_problem = deployment.telemetry_problem();
    report.drift.extend(
        Sources::read(root).map_or_else(|error| Some(format!("{error:#}")), |all| all.overrules(Scope::Managed)),
    );
    (report.began, report.hookgate_version) = (state.now, env!("CARGO_PKG_VERSION").to_owned());
    // A disk that cannot keep the key must not end the syncs. Enrolling again reports it.
    (report.identity, report.bundle_floor) =
        (identity::public_key(root).ok().flatten(), Some(deployment.standing().floor));
    (report.bundle_version, report.bundle_expires) =
        (deployment.version(), deployment.current.map(|bundle| bundle.expires));
    client.report(report)?;
    if !report.drift.is_empty() {
        dir.write(UNREPORTED_DRIFT, "")?;
    }
    Ok(synced)
}

fn with_unreported(dir: &FleetDir, found: Vec<String>) -> anyhow::Result<Vec<String>> {
    let mut drift: Vec<String> = dir.read(UNREPORTED_DRIFT)?.unwrap_or_default().lines().map(str::to_owned).collect();
    for line in found {
        if !drift.contains(&line) {
            drift.push(line);
            dir.write(UNREPORTED_DRIFT, &drift.join("\n"))?;
        }
    }
    Ok(drift)
}

impl SyncReport {
    /// What makes the command fail, a line for each.
    pub fn problems(&self) -> Vec<String> {
        let Report { bundle_refused, bundle_expires, unread, .. } = &self.report;
        let refused = bundle_refused.iter().map(|why| format!("the new bundle was refused: {why}"));
        let expired = bundle_expires.filter(|time| *time <= Timestamp::now());
        let expired =
            expired.map(|time| format!("the bundle expired at {time:.0}, and stays in force until a newer one comes"));
        let unread =
            unread.iter().map(|Unread { account, problem }| format!("{account}'s ledger is not uploaded: {problem}"));
        refused.chain(expired).chain(unread).chain(self.report.clock_problem()).collect()
    }
}
