//! Whether a machine is in a fleet, and taking it out.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context;
use hookgate_fleet::wire::Unread;
use hookgate_ledger::Ledger;
use hookgate_platform::{OwnedLedger, managed_policy_path};
use hookgate_policy::compiled_path;
use hookgate_settings::Os;
use serde::Serialize;

use super::apply::LAST_GOOD;
use super::client::Client;
use super::membership::FleetDir;
use super::sync::sync;
use super::telemetry::override_path;
use super::trust::CLIENT_AUTHORITIES;
use super::upload;
use crate::places::{Root, Scope};
use crate::wrapper;

/// Looks for the telemetry helper, which is the only file of an enrolment that every account can see.
pub fn is_enrolled(root: &Root) -> bool {
    root.has_file(&Os::current().headers_helper())
}

#[derive(Default)]
pub struct LeaveReport {
    /// Empty if the machine was in no fleet.
    pub removed: Vec<PathBuf>,
    pub warnings: Vec<String>,
    pub last_exchange: Option<LastExchange>,
}

/// How the last exchange with the server went.
#[derive(Serialize)]
pub struct LastExchange {
    pub uploaded: u64,
    pub server_told: bool,
}

/// Removes what `enroll` and `sync` wrote, except for the binary. The server gets a last upload and is told, but a
/// machine can leave without it.
pub fn leave(root: &Root) -> anyhow::Result<LeaveReport> {
    if !is_enrolled(root) {
        return Ok(LeaveReport::default());
    }
    let state_dirs: Vec<_> = FleetDir::open(root)?.state_dirs()?.into_iter().filter(|folder| folder.exists()).collect();
    let (mut warnings, last_sync) = (Vec::new(), sync(root, &state_dirs));
    match &last_sync {
        Ok(synced) => warnings.extend(synced.report.unread.iter().map(|Unread { account, problem }| {
            format!("{account}'s last records are not uploaded, and stay in the ledger here: {problem}")
        })),
        Err(error) => warnings
            .push(format!("the last records are not uploaded, and stay in the ledgers here: {}", error.root_cause())),
    }
    let dir = FleetDir::open(root)?;
    let client = dir.membership().and_then(|membership| Client::new(&membership));
    warnings.extend(remove_upload_marks(root, &dir)?);
    let (of_agents, mut paths) = (super::agents::remove(root)?, Vec::new());
    if dir.read(LAST_GOOD)?.is_some() {
        // The settings go first, so that they never name a file that is gone.
        paths = vec![Os::current().drop_in().into(), wrapper::path(Scope::Managed)?];
        let policy = Some(managed_policy_path()).filter(|_| !super::agents::need_the_policy(root));
        paths.extend(policy.into_iter().flat_map(|policy| [compiled_path(policy), policy.into()]));
    }
    paths.extend([
        override_path(),
        super::request::access_path(),
        CLIENT_AUTHORITIES.into(),
        Os::current().headers_helper().into(),
    ]);
    let mut removed = paths.iter().map(|path| root.locate(path)).collect::<anyhow::Result<Vec<_>>>()?;
    removed.retain(|file| file.exists());
    for file in &removed {
        fs::remove_file(file).with_context(|| format!("cannot remove {}", file.display()))?;
    }
    fs::remove_dir_all(&dir.path).with_context(|| format!("cannot remove {}", dir.path.display()))?;
    removed.extend(of_agents.into_iter().chain([dir.path]));
    // Last, so that a machine that could not leave keeps its tokens.
    let told = client.and_then(|client| client.leave());
    warnings.extend(told.as_ref().err().map(|error| format!("the server was not told: {error:#}")));
    let last_exchange =
        LastExchange { uploaded: last_sync.map_or(0, |synced| synced.uploaded), server_told: told.is_ok() };
    Ok(LeaveReport { removed, warnings, last_exchange: Some(last_exchange) })
}

/// A ledger with a mark keeps every envelope after it for an upload, which will now never come. One user's ledger must
/// not keep the machine in the fleet, so each failure is a warning.
fn remove_upload_marks(root: &Root, dir: &FleetDir) -> anyhow::Result<Vec<String>> {
    let mut ledgers = OwnedLedger::find_all(&root.locate(Path::new("/"))?);
    ledgers.extend(dir.state_dirs()?.iter().filter_map(|folder| OwnedLedger::at(folder).ok()));
    let warning = |ledger: &OwnedLedger| {
        let (cause, mark) =
            (upload::remove_upload_mark(ledger).err()?, Ledger::new(&ledger.state_dir).upload_mark_path());
        Some(format!("{cause:#}; delete {}, or that ledger will grow past its limit", mark.display()))
    };
    Ok(ledgers.iter().filter_map(warning).collect())
}
