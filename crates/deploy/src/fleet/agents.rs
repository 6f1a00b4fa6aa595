//! The managed settings of Codex, Copilot and Gemini in a bundle. They stand beside Claude Code's, under keys such as
//! `codex/linux`, and a host merges them into the clients' own files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Context, bail};
use hookgate_agents::Claude;
use hookgate_fleet::Manifest;
use hookgate_fleet::wire::Signal;
use hookgate_model::Agent;
use hookgate_policy::Policy;
use hookgate_settings::agent::{ALL, Addition, AgentSettings, HookPlan, TOKEN_PLACEHOLDER, move_binary, named};
use hookgate_settings::{Os, Plan, Settings, Tier, replace_texts};
use serde_json::{Value, json};

use super::membership::Membership;
use crate::agent::{AgentInstallation, AgentPlaces, with_managed_gate};
use crate::file_changes::FileChanges;
use crate::install_record::{InstallRecord, is_record};
use crate::places::{Root, Scope};

/// Adds the settings of each agent that the policy names. `plan` is Claude Code's for the system called `system`.
pub(super) fn add_to_bundle(
    policy: &Policy,
    plan: &Plan,
    system: &str,
    settings: &mut BTreeMap<String, Value>,
    advisories: &mut BTreeSet<String>,
) -> anyhow::Result<()> {
    for name in policy.fleet_agents().into_iter().filter(|name| *name != Claude.name()) {
        let Some(agent) = named(name) else {
            let known = ALL.map(|agent| agent.name()).join(", ");
            bail!("`[fleet] agents` names {name:?}, and the agents are {}, {known}", Claude.name());
        };
        let hook = HookPlan { endpoint: &plan.endpoint, own_policy: false, os: plan.os, tier: Tier::Managed };
        let mut addition = Addition::new(agent, &hook)?;
        match plan.telemetry.as_ref().map(|telemetry| agent.telemetry(telemetry)) {
            Some(Ok(options)) => addition.options.extend(options),
            Some(Err(cause)) => {
                advisories.insert(format!("the server cannot tell when {} skips the gate: {cause}", agent.title()));
            }
            None => {}
        }
        if agent.client().limits().user_can_remove_managed_hook {
            advisories.insert(format!("{} lets a user turn even a managed hook off", agent.title()));
        }
        settings.insert(format!("{name}/{system}"), serde_json::to_value(addition)?);
    }
    Ok(())
}

/// The clients' side of a bundle on this host.
pub(super) struct Agents<'a> {
    pub root: &'a Root,
    pub manifest: &'a Manifest,
    pub membership: &'a Membership,
}

#[derive(Default)]
pub struct Applied {
    /// A line about each file that had to be changed.
    pub changed: Vec<String>,
    /// A line about each thing that still keeps a gate from working.
    pub problems: Vec<String>,
}

impl Agents<'_> {
    /// Makes each client's files agree with the bundle. One client's broken file does not hold up the others.
    pub fn apply(&self) -> Applied {
        let mut applied = Applied::default();
        for agent in ALL {
            let places = AgentPlaces::managed(self.root, agent);
            let changed = match self.apply_to(&places) {
                Ok(changed) => changed,
                Err(error) => {
                    applied.problems.push(format!("the settings of {} cannot be applied: {error:#}", agent.title()));
                    continue;
                }
            };
            let files = changed.iter().filter(|file| !is_record(file)).filter_map(|file| self.root.name_of(file));
            applied.changed.extend(files.map(|file| format!("{} differed from the bundle: put back", file.display())));
            if self.manifest.settings.contains_key(&key(agent)) {
                let obstacles = places.obstacles(Tier::Managed, &places.read().0);
                applied.problems.extend(obstacles.into_iter().map(|obstacle| obstacle.cause));
            }
        }
        applied
    }

    fn apply_to(&self, places: &AgentPlaces<'_>) -> anyhow::Result<Vec<PathBuf>> {
        let Some(settings) = self.manifest.settings.get(&key(places.agent)) else {
            return removal(places)?.map_or(Ok(Vec::new()), FileChanges::apply);
        };
        let mut addition: Addition = serde_json::from_value(settings.clone()).context("the bundle's are damaged")?;
        if let Some(present) = self.root.system_binary() {
            for absent in Os::current().binaries().into_iter().filter(|usual| !self.root.has_lasting(usual)) {
                move_binary(&mut addition.hooks, absent, present, Os::current());
            }
        }
        let mut installation = AgentInstallation::open(places, Scope::Managed)?;
        self.fit_telemetry(&mut addition.options, &installation.options_of_others());
        installation.records.own.is_of_fleet = true;
        installation.install(&addition, &[])?.apply()
    }

    /// Fills in the host's telemetry token, which every account can read already. The export is left out if it is to
    /// another collector than the fleet's server, or if the administrator has set up one of their own in `present`.
    fn fit_telemetry(&self, options: &mut Settings, present: &Settings) {
        let Membership { server, telemetry_token, .. } = self.membership;
        let [token, endpoint] =
            [TOKEN_PLACEHOLDER, &format!("{server}{}", Signal::Logs.path())].map(|text| json!(text).to_string());
        options.retain(|key, value| {
            let text = value.to_string();
            !text.contains(&token) || (text.contains(&endpoint) && !present.contains_key(key))
        });
        replace_texts(options, |text| (text == TOKEN_PLACEHOLDER).then(|| format!("Bearer {telemetry_token}")));
    }
}

/// Takes out what `sync` put into the clients' files, and gives the files that changed.
pub(super) fn remove(root: &Root) -> anyhow::Result<Vec<PathBuf>> {
    let mut changed = Vec::new();
    for agent in ALL {
        changed.extend(
            removal(&AgentPlaces::managed(root, agent))?.map(FileChanges::apply).transpose()?.into_iter().flatten(),
        );
    }
    Ok(changed)
}

/// Whether an administrator has installed the gate for one of these agents, apart from the fleet.
pub(super) fn need_the_policy(root: &Root) -> bool {
    with_managed_gate(root).any(|agent| agent != Claude.name())
}

/// `None` for a client that `sync` has not set up. An administrator's own installation stays.
fn removal(places: &AgentPlaces<'_>) -> anyhow::Result<Option<FileChanges>> {
    let record = places.record(Tier::Managed).map(|path| InstallRecord::read(places.root, &path, Scope::Managed));
    if !record.transpose()?.is_some_and(|record| record.is_of_fleet) {
        return Ok(None);
    }
    AgentInstallation::open(places, Scope::Managed)?.uninstall().map(Some)
}

fn key(agent: &dyn AgentSettings) -> String {
    format!("{}/{}", agent.name(), std::env::consts::OS)
}
