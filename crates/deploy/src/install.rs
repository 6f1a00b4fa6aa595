//! Registering the hook in the client's settings, along with the files that it needs.

use std::path::PathBuf;

use anyhow::ensure;
use hookgate_agents::Claude;
use hookgate_local::checked_client;
use hookgate_model::{Agent, Event};
use hookgate_platform::{Account, is_elevated};
use hookgate_settings::{Finding, MINIMUM_CLIENT, Os, Plan, Tier, gate_events, lint, merge};
use serde::Serialize;

use crate::client::{InstalledClient, allowing_rule};
use crate::installation::Installation;
use crate::managed_options::ManagedOptions;
use crate::placement::Placement;
use crate::places::{Root, Scope};
use crate::sources::Sources;
use crate::{lock, sandbox, wrapper};

/// Each `None` leaves the choice to `install`.
pub struct InstallRequest {
    pub scope: Scope,
    /// The policy to enforce.
    pub policy: Option<PathBuf>,
    /// The binary to register.
    pub binary: Option<PathBuf>,
    pub state_dir: Option<PathBuf>,
    /// The client to ask for its list of events.
    pub client: Option<PathBuf>,
    pub managed: ManagedOptions,
}

#[derive(Serialize)]
pub struct InstallReport {
    pub settings: PathBuf,
    pub changed: bool,
    pub events: usize,
    pub policy: String,
    pub placed: Vec<PathBuf>,
    pub client: Option<InstalledClient>,
    pub new_events: Vec<NewEvent>,
    pub notes: Vec<String>,
    pub findings: Vec<Finding>,
    /// Why the client will not run what was installed.
    pub overruled: Option<String>,
}

/// An event of the client that hookgate does not know and that no rule covers.
#[derive(Serialize)]
pub struct NewEvent {
    pub name: String,
    pub allowing_rule: String,
}

/// Replaces any earlier installation in the same settings. With the same request, it changes nothing.
pub fn install(root: &Root, request: &InstallRequest) -> anyhow::Result<InstallReport> {
    let is_managed = request.scope == Scope::Managed;
    ensure!(
        is_managed || request.managed == ManagedOptions { sandbox: request.managed.sandbox, ..Default::default() },
        "the options for managed settings need --scope managed"
    );
    let installation = Installation::open(root, request.scope)?;
    let mut placement = Placement::new(root, request, &installation.records)?;
    let (policy, own_policies) = (&placement.policy, root.own_policies(request.scope)?);
    let mut notes = placement.notes(root, Claude.name())?;
    let client = if root.is_this_machine() { ask_client(request, &mut notes)? } else { None };
    let mut plan = request.managed.plan_at(request.scope, placement.endpoint.clone(), Os::current(), policy)?;
    plan.own_policy = placement.own_policy;
    for own in &own_policies {
        plan.extra_events.extend(own.rules()?.into_iter().flat_map(|rule| rule.events.clone()));
    }
    match &client {
        Some(client) => fit_to_client(&mut plan, client, is_managed, &mut notes),
        // What an earlier run learnt from the client must not be forgotten.
        None => plan.extra_events.extend(installation.new_events()),
    }
    let mut rendered = if is_managed { plan.render()? } else { plan.hooks()? };
    if wrapper::is_needed(root, request.scope, policy) {
        let present = installation.without_gate();
        placement.support_files.extend(wrapper::add(
            root,
            request.scope,
            &plan.endpoint,
            &present,
            &mut rendered.settings,
        )?);
    }
    notes.extend(rendered.lost.iter().map(|loss| format!("on Claude Code {}, {loss}", plan.client)));
    if plan.sandbox.is_some() && root.is_this_machine() {
        let present = Sources::read(root)?;
        let (mut managed, mut in_force) = (present.effective(), present.combined());
        // A clash with the present settings is reported when they are written.
        drop(merge(&mut in_force, &rendered.settings));
        drop(is_managed.then(|| merge(&mut managed, &rendered.settings)));
        sandbox::ensure_it_starts(&managed, &in_force)?;
    }
    notes.append(&mut rendered.sandbox_notes);
    let lower_layers = own_policies.iter().filter_map(|own| own.base().file());
    for file in lower_layers.filter(|file| plan.sandbox.is_some() && Some(*file) != policy.base().file()) {
        notes.push(format!("the sandbox has only the base policy's rules, so those in {file} are left to the hook"));
    }
    if request.scope == Scope::Project {
        notes.push(
            "anyone who shares these settings needs hookgate at the same path, or every call is refused; that includes CI \
             and cloud sessions".to_owned(),
        );
    }

    let settings = installation.file.clone();
    let (content, changed) = installation.install(&rendered.settings, plan, &placement.support_files)?;
    placement.write_caches(root, request.scope);
    if let Some(client) = client.as_ref().filter(|client| client.is_fully_known()) {
        mark_checked(request, client, &mut notes);
    }
    let has_no_rule = |name: &&String| !policy.rules().iter().flatten().any(|rule| rule.covers(&Event::named(name)));
    let new_events = client.iter().flat_map(InstalledClient::new_events).filter(has_no_rule);
    // Only managed settings are linted: users may weaken their own, and `doctor` reports an old client.
    let findings = if is_managed { lint(&content, Tier::Managed) } else { Vec::new() };
    let sources = Sources::read(root)?;
    notes.extend(crate::plugin::runs_twice(&sources).map(|(fact, fix)| format!("{fact}: {fix}")));
    let overruled = overruled(&sources, request.scope, &mut notes);
    if is_managed && overruled.is_none() {
        notes.extend(lock::notes(root, &sources));
    }
    Ok(InstallReport {
        settings,
        changed,
        events: gate_events(&rendered.settings).len(),
        policy: placement.policy_name(),
        placed: placement.paths(),
        new_events: new_events
            .map(|name| NewEvent { name: name.clone(), allowing_rule: allowing_rule(name) })
            .collect(),
        client,
        notes,
        findings,
        overruled,
    })
}

/// Why the client will not run the hooks of `scope`. If a managed gate runs in their place, that is only a note.
fn overruled(sources: &Sources, scope: Scope, notes: &mut Vec<String>) -> Option<String> {
    let cause = sources.overrules(scope)?;
    let Some(managed) =
        sources.managed_gate().filter(|_| scope != Scope::Managed && sources.disabled_by_managed().is_none())
    else {
        return Some(cause);
    };
    notes.push(format!("these hooks stay idle: the gate in {} runs instead, and reads your policy too", managed.name));
    None
}

/// A client that does not answer stops the installation only if the request names it.
fn ask_client(request: &InstallRequest, notes: &mut Vec<String>) -> anyhow::Result<Option<InstalledClient>> {
    let consequence = "so events newer than hookgate were not looked for";
    match InstalledClient::ask(request.client.as_deref()) {
        Ok(Some(client)) if client.is_fully_known() => return Ok(Some(client)),
        Ok(Some(client)) => {
            notes.push(format!("Claude Code {} did not list its events, {consequence}", client.version))
        }
        Ok(None) => notes.push(format!("`claude` is not on PATH, {consequence}")),
        Err(error) if request.client.is_some() => return Err(error),
        Err(error) => notes.push(format!("{error}, {consequence}")),
    }
    Ok(None)
}

fn fit_to_client(plan: &mut Plan, client: &InstalledClient, is_managed: bool, notes: &mut Vec<String>) {
    plan.extra_events.extend(client.new_events().cloned());
    if client.version >= plan.client {
        return;
    }
    let version = client.version;
    notes.push(if is_managed {
        format!(
            "Claude Code {version} will not start under these settings: update it, or pass --client-version {version}"
        )
    } else {
        // Events that the client lacks are left out, or it would warn of them each time it starts.
        plan.client = version.max(hookgate_settings::OLDEST_CLIENT);
        format!("Claude Code {version} is older than {MINIMUM_CLIENT}: update it, and run `hookgate install` again")
    });
}

fn mark_checked(request: &InstallRequest, client: &InstalledClient, notes: &mut Vec<String>) {
    // A folder that root made would be closed to the users whose ledger belongs there.
    if is_elevated() && request.scope == Scope::Managed {
        return;
    }
    let state_dir = request.state_dir.clone().unwrap_or_else(|| Account::current().state_dir());
    if let Err(error) = checked_client::mark(&state_dir, client.version) {
        notes.push(format!("cannot write in {} ({error}); the ledger must be writable", state_dir.display()));
    }
}
