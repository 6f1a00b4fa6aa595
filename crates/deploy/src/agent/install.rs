//! `install`, `uninstall` and `settings render` for a client other than Claude Code.

use anyhow::{Context, ensure};
use hookgate_settings::agent::{Addition, AgentSettings, Effect, HookPlan, Role, gate_hooks};
use hookgate_settings::{ConfigDocument, Os, Tier};

use super::configuration::managed_files;
use super::{AgentInstallation, AgentPlaces, doubt_about, find_client};
use crate::fleet::leave::is_enrolled;
use crate::install::{InstallReport, InstallRequest};
use crate::install_record::is_record;
use crate::managed_options::ManagedOptions;
use crate::placement::Placement;
use crate::places::{Root, Scope};
use crate::render::{Delivery, RenderReport, RenderRequest, what_to_deploy};
use crate::uninstall::UninstallReport;
use crate::{advice, lock};

/// Replaces any earlier installation in the same files. With the same request, it changes nothing.
pub fn install(root: &Root, agent: &dyn AgentSettings, request: &InstallRequest) -> anyhow::Result<InstallReport> {
    refuse_options_of_claude(&request.managed)?;
    let (tier, places) = (request.scope.tier(), AgentPlaces::current(root, agent)?);
    let installation = AgentInstallation::open(&places, request.scope)?;
    let placement = Placement::new(root, request, &installation.records)?;
    let mut notes = placement.notes(root, agent.name())?;
    match root.is_this_machine().then(|| find_client(agent, request.client.as_deref())) {
        Some(Ok(Some(client))) => {
            notes.extend(doubt_about(agent, &client).map(|(doubt, fix)| format!("{doubt}: {fix}")))
        }
        Some(Err(error)) if request.client.is_some() => return Err(error),
        Some(Err(error)) => notes.push(error.to_string()),
        Some(Ok(None)) | None => {}
    }
    let plan = HookPlan { endpoint: &placement.endpoint, own_policy: placement.own_policy, os: Os::current(), tier };
    let (addition, settings) = (Addition::new(agent, &plan)?, installation.file());
    let changed = installation.install(&addition, &placement.support_files)?.apply()?;
    placement.write_caches(root, request.scope);

    let (configuration, _) = places.read();
    let is_managed_too =
        configuration.written(Tier::Managed, Role::Hooks).is_some_and(|(_, hooks)| !gate_hooks(hooks).is_empty())
            && !places.obstacles(Tier::Managed, &configuration).iter().any(|obstacle| obstacle.effect == Effect::Off);
    let mut overruled = None;
    for obstacle in places.obstacles(tier, &configuration) {
        match obstacle.effect {
            Effect::Off if is_managed_too => {
                notes.push(format!("these hooks stay idle, since {}; the managed gate runs instead", obstacle.cause));
            }
            Effect::Off => overruled = overruled.or(Some(obstacle.cause)),
            Effect::Weakened | Effect::Doubtful => notes.push(format!("{}: {}", obstacle.cause, obstacle.fix)),
        }
    }
    if tier == Tier::Managed && overruled.is_none() {
        notes.extend(lock::agent_notes(&places));
    }
    if tier == Tier::Managed && agent.client().limits().user_can_remove_managed_hook {
        notes.push(format!("{} lets a user turn even a managed hook off", agent.title()));
    }
    Ok(InstallReport {
        settings,
        changed: changed.iter().any(|file| !is_record(file)),
        events: gate_hooks(&addition.hooks).len(),
        policy: placement.policy_name(),
        placed: placement.paths(),
        client: None,
        new_events: Vec::new(),
        notes,
        findings: Vec::new(),
        overruled,
    })
}

pub fn uninstall(root: &Root, agent: &dyn AgentSettings, scope: Scope) -> anyhow::Result<UninstallReport> {
    let places = AgentPlaces::current(root, agent)?;
    let installation = AgentInstallation::open(&places, scope)?;
    ensure!(
        !installation.records.own.is_of_fleet || !is_enrolled(root),
        "the fleet governs {}, and the next `hookgate sync` would undo this; take it out of the policy's `[fleet] agents`, \
         or leave the fleet with `hookgate uninstall --scope managed`",
        agent.title()
    );
    let (settings, had_record) = (installation.file(), installation.records.file.exists());
    let changed = installation.uninstall()?.apply()?;
    let (configuration, _) = places.read();
    let with_gate = configuration.files.iter().filter(|(_, settings)| !gate_hooks(settings).is_empty());
    let still_registered = with_gate.map(|(file, _)| file.path.display().to_string()).collect();
    let leaves_lock = !had_record && !agent.locks(scope.tier()).is_empty();
    Ok(UninstallReport { settings, changed, still_registered, leaves_lock, ..UninstallReport::default() })
}

/// The text is the file of hooks. What goes into a second file is in a note.
pub fn render(agent: &dyn AgentSettings, request: &RenderRequest) -> anyhow::Result<RenderReport> {
    refuse_options_of_claude(&request.managed)?;
    ensure!(matches!(request.delivery, Delivery::File), "the settings for {} come only as a file", agent.title());
    ensure!(!request.wrapper, "--wrapper is for Claude Code only");
    let (os, policy) = (request.os.unwrap_or_else(Os::current), request.load_policy()?);
    let endpoint = request.endpoint(os)?;
    let addition = Addition::new(agent, &HookPlan { endpoint: &endpoint, own_policy: false, os, tier: Tier::Managed })?;
    let files = managed_files(agent, os);
    let file = |role| files.iter().find(|file| file.role == role).context("the client has no such managed file");
    let hooks = file(Role::Hooks)?;
    let merging = if hooks.is_drop_in { "" } else { ", or merge it into the file that is there" };
    let mut notes = vec![format!("save this as {}{merging}; only root may own and write it", hooks.path.display())];
    if !addition.options.is_empty() {
        let options = serde_json::to_string(&addition.options)?;
        notes.push(format!("also merge {options} into {}", file(Role::Options)?.path.display()));
    }
    notes.push(what_to_deploy(&endpoint, os));
    notes.extend(lock::agent_features(agent));
    notes.extend(endpoint.in_user_area().map(|path| format!("{path} is where users can replace it")));
    notes.extend(advice::on_whole(&policy)?.iter().map(ToString::to_string));
    Ok(RenderReport { text: ConfigDocument::write(&addition.hooks, hooks.syntax)?, notes, findings: Vec::new() })
}

fn refuse_options_of_claude(options: &ManagedOptions) -> anyhow::Result<()> {
    ensure!(
        *options == ManagedOptions::default(),
        "--client-version, --approved, --backstop, --sandbox and --collector are for Claude Code only"
    );
    Ok(())
}
