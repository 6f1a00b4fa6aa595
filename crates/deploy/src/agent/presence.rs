//! Which clients are on a machine, and which of them have the gate.

use std::path::PathBuf;

use hookgate_agents::Claude;
use hookgate_model::Agent;
use hookgate_probe::find_on_path;
use hookgate_settings::Endpoint;
use hookgate_settings::agent::{ALL, Role, gate_hooks};

use super::AgentPlaces;
use crate::places::{Root, client_config_dir};
use crate::sources::Sources;

/// The names of the agents whose managed settings have the gate.
pub fn with_managed_gate(root: &Root) -> impl Iterator<Item = &'static str> {
    let claude = Sources::of_device(root).is_ok_and(|sources| sources.managed_gate().is_some());
    let others = ALL.into_iter().filter(|agent| has_gate(&AgentPlaces::managed(root, *agent)));
    claude.then(|| Claude.name()).into_iter().chain(others.map(|agent| agent.name()))
}

/// For each client other than `agent` that is here and has no gate: that fact, and what to do.
pub fn ungoverned(root: &Root, agent: &str) -> Vec<(String, String)> {
    let is_here = |name: &str, folder: &std::path::Path| {
        (root.is_this_machine() && find_on_path(name).is_some())
            || root.locate(folder).is_ok_and(|folder| folder.is_dir())
    };
    let mut found: Vec<&dyn Agent> = Vec::new();
    if agent != Claude.name() && client_config_dir().is_ok_and(|folder| is_here(Claude.name(), &folder)) {
        let has_gate =
            |sources: Sources| sources.managed.iter().chain(&sources.personal).any(|source| source.gate().is_some());
        found.extend((!Sources::read(root).is_ok_and(has_gate)).then_some(&Claude as &dyn Agent));
    }
    let others = ALL.into_iter().filter(|other| other.name() != agent);
    for places in others.filter_map(|other| AgentPlaces::current(root, other).ok()) {
        if is_here(places.agent.name(), &places.user_folder) && !has_gate(&places) {
            found.push(places.agent.client());
        }
    }
    let advice = |client: &dyn Agent| {
        (
            format!("{} is here too, and has no gate", client.title()),
            format!("run `hookgate install --agent {}`", client.name()),
        )
    };
    found.into_iter().map(advice).collect()
}

/// The binary of each gate in the settings that the clients would read in the current folder.
pub fn registered_binaries(root: &Root) -> Vec<PathBuf> {
    let claude = Sources::read(root).unwrap_or_default();
    let mut endpoints: Vec<_> =
        claude.managed.iter().chain(&claude.personal).filter_map(|source| Some(source.gate()?.1)).collect();
    for places in ALL.into_iter().filter_map(|agent| AgentPlaces::current(root, agent).ok()) {
        let (configuration, _) = places.read();
        let hooks = configuration.files.iter().flat_map(|(_, settings)| gate_hooks(settings));
        endpoints.extend(hooks.map(|hook| hook.endpoint));
    }
    let binary = |endpoint| match endpoint {
        Endpoint::Command { binary, .. } => Some(binary.into()),
        Endpoint::Http { .. } => None,
    };
    endpoints.into_iter().filter_map(binary).collect()
}

fn has_gate(places: &AgentPlaces<'_>) -> bool {
    places.read().0.files.iter().any(|(file, settings)| file.role == Role::Hooks && !gate_hooks(settings).is_empty())
}
