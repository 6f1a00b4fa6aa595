//! Undoing `install`, and at managed scope `enroll` too.

use std::path::PathBuf;

use serde::Serialize;

pub use crate::fleet::leave::LastExchange;
use crate::fleet::leave::{LeaveReport, leave};
use crate::installation::Installation;
use crate::places::{Root, Scope};
use crate::sources::Sources;

#[derive(Default, Serialize)]
pub struct UninstallReport {
    pub settings: PathBuf,
    /// The files that were restored or removed.
    pub changed: Vec<PathBuf>,
    /// The names of the other settings that have the gate in them.
    pub still_registered: Vec<String>,
    /// Set if the machine left a fleet.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub left_fleet: Option<LastExchange>,
    /// Whether the settings keep a lock that `install` did not write.
    #[serde(skip)]
    pub leaves_lock: bool,
    #[serde(skip)]
    pub warnings: Vec<String>,
}

pub fn uninstall(root: &Root, scope: Scope) -> anyhow::Result<UninstallReport> {
    let installation = Installation::open(root, scope)?;
    let (settings, leaves_lock) = (installation.file.clone(), installation.leaves_lock());
    // The fleet goes first, since its last sync would report the other changes as drift.
    let LeaveReport { removed, warnings, last_exchange } =
        if scope == Scope::Managed { leave(root)? } else { LeaveReport::default() };
    let mut changed = installation.uninstall()?;
    changed.extend(removed);
    let sources = Sources::read(root)?;
    let all = sources.managed.into_iter().chain(sources.displaced).chain(sources.personal);
    let still_registered = all.filter(|source| source.gate().is_some()).map(|source| source.name).collect();
    Ok(UninstallReport { settings, changed, still_registered, left_fleet: last_exchange, leaves_lock, warnings })
}
