//! Putting the gate in force in Codex, Copilot and Gemini. What differs between them is in their [`AgentSettings`].

mod configuration;
mod install;
mod installation;
mod presence;

use std::path::Path;

use anyhow::Context;
use hookgate_probe::agent::{AgentClient, driver};
use hookgate_probe::find_on_path;
pub use hookgate_settings::agent::{AgentSettings, named};

pub(crate) use self::configuration::{AgentPlaces, managed_records};
pub use self::install::{install, render, uninstall};
pub(crate) use self::installation::AgentInstallation;
pub(crate) use self::presence::{registered_binaries, ungoverned, with_managed_gate};

/// The client at `named`, else the one on `PATH`, if there is one.
pub(crate) fn find_client(agent: &dyn AgentSettings, named: Option<&Path>) -> anyhow::Result<Option<AgentClient>> {
    let Some(path) = named.map(Path::to_owned).or_else(|| find_on_path(agent.name())) else { return Ok(None) };
    let driver = driver(agent.name()).with_context(|| format!("{} cannot be run headless", agent.title()))?;
    Ok(Some(AgentClient::at(driver, agent.title(), &path)?))
}

/// The doubt about a release other than the measured one, and how to settle it. A client can change what it does with
/// a hook, and say nothing.
pub(crate) fn doubt_about(agent: &dyn AgentSettings, client: &AgentClient) -> Option<(String, String)> {
    let (title, measured) = (agent.title(), agent.client().measured());
    (client.version != measured).then(|| {
        let doubt = format!("{title} is at {}, and hookgate was measured on {measured}", client.version);
        (doubt, format!("test it with `hookgate verify --agent {}`", agent.name()))
    })
}
