//! Whether the gate is in force in Codex, Copilot or Gemini.

use std::path::Path;

use hookgate_settings::agent::{Addition, AgentSettings, Configuration, Effect, GateHook, HookPlan, Role, gate_hooks};
use hookgate_settings::{Endpoint, Os, Settings, Tier, merge};

use super::report::DoctorReport;
use super::settings::{SYNC, check_token};
use super::{Deployed, NOTHING_IS_RUN, mention_others};
use crate::agent::{AgentPlaces, doubt_about, find_client};
use crate::findings::abridged;
use crate::fleet::leave::is_enrolled;
use crate::lock;
use crate::places::{Root, Scope};

/// Checks the gate that the client would run in the current folder. `client` is the one to ask, in place of the one on
/// `PATH`.
pub fn doctor_of(root: &Root, agent: &dyn AgentSettings, client: Option<&Path>) -> anyhow::Result<DoctorReport> {
    let (places, mut report) = (AgentPlaces::current(root, agent)?, DoctorReport::default());
    let (configuration, unreadable) = places.read();
    for (file, cause) in unreadable {
        let (detail, fix) =
            (format!("{} cannot use {cause}", agent.title()), "mend the file, and save it as plain UTF-8");
        if file.role == Role::Other { report.warn("sources", detail, fix) } else { report.fail("sources", detail, fix) }
    }
    let has_gate = |scope: &Scope| {
        configuration.written(scope.tier(), Role::Hooks).is_some_and(|(_, hooks)| !gate_hooks(hooks).is_empty())
    };
    match [Scope::Managed, Scope::User].into_iter().find(has_gate) {
        Some(scope) => examine(&places, &configuration, scope, &mut report)?,
        None => {
            let fix = format!("run `hookgate install --agent {}`", agent.name());
            report.fail("gate", format!("hookgate is in none of the settings that {} uses", agent.title()), fix);
        }
    }
    check_client(root, agent, client, &mut report);
    for (topic, text) in agent.client().limits().rows() {
        report.skip("limits", format!("{topic}: {text}"));
    }
    mention_others(root, agent.name(), &mut report);
    Ok(report)
}

fn examine(
    places: &AgentPlaces<'_>,
    configuration: &Configuration,
    scope: Scope,
    report: &mut DoctorReport,
) -> anyhow::Result<()> {
    let (agent, tier) = (places.agent, scope.tier());
    let Some((file, hooks)) = configuration.written(tier, Role::Hooks) else { return Ok(()) };
    let gates = gate_hooks(hooks);
    let before_tools = gates.iter().find(|gate| Some(gate.event) == agent.tool_event());
    let Some(gate) = before_tools.or(gates.first()) else { return Ok(()) };
    let deployed = Deployed {
        client: agent.client(),
        scope,
        files: [Role::Hooks, Role::Options]
            .iter()
            .filter_map(|role| Some(places.file(tier, *role)?.path.clone()))
            .collect(),
        words: before_tools.map(|gate| gate.words.iter().map(String::as_str).collect()),
        reinstall: match scope {
            Scope::Managed if is_enrolled(places.root) => SYNC.to_owned(),
            Scope::Managed => {
                format!("run `hookgate install --agent {} --scope managed` again, or render again", agent.name())
            }
            _ => format!("run `hookgate install --agent {}` again, with the same options", agent.name()),
        },
    };

    let registered = format!("registered on {} events in {}", gates.len(), file.path.display());
    let obstacles = places.obstacles(tier, configuration);
    if obstacles.iter().all(|obstacle| obstacle.effect != Effect::Off) {
        let unmanaged = if tier == Tier::Managed { "" } else { "; not managed, so the user can take it out" };
        report.ok("gate", format!("{registered}{unmanaged}"));
    }
    for obstacle in obstacles {
        match obstacle.effect {
            Effect::Off => report.fail("gate", format!("{registered}, but {}", obstacle.cause), obstacle.fix),
            Effect::Weakened => report.fail("lock", obstacle.cause, obstacle.fix),
            Effect::Doubtful => {
                report.warn("gate", format!("{}, which may turn the gate off", obstacle.cause), obstacle.fix)
            }
        }
    }
    if tier == Tier::Managed {
        for loss in lock::of_agent(places, &places.user_folder, &places.projects) {
            report.warn("lock", loss, "an administrator can put them into the managed hooks");
        }
    }
    match &gate.endpoint {
        Endpoint::Command { binary, policy, state_dir } => {
            deployed.check_files(places.root, binary, [policy.as_deref(), state_dir.as_deref()], report)?;
        }
        Endpoint::Http { base_url, token_variable } => check_token(hooks, base_url, token_variable, report),
    }
    match drift(agent, tier, gate, hooks) {
        Ok(places) if places.is_empty() => report.ok("drift", "the hooks are as hookgate would write them"),
        Ok(places) => {
            report.fail("drift", format!("not as hookgate would write it: {}", abridged(&places)), deployed.reinstall)
        }
        Err(error) => report.fail("drift", error.to_string(), deployed.reinstall),
    }
    Ok(())
}

/// The places where the hooks lack what `install` writes. A matcher, or a lost fail-closed switch, shows here.
fn drift(agent: &dyn AgentSettings, tier: Tier, gate: &GateHook<'_>, hooks: &Settings) -> anyhow::Result<Vec<String>> {
    let plan = HookPlan { endpoint: &gate.endpoint, own_policy: gate.has_own_policy(), os: Os::current(), tier };
    let mut expected = Addition::new(agent, &plan)?.hooks;
    // The locks have a check of their own.
    expected.retain(|key, _| !agent.locks(tier).iter().any(|lock| lock.keys.first() == Some(&key.as_str())));
    Ok(merge(&mut hooks.clone(), &expected)?.places())
}

fn check_client(root: &Root, agent: &dyn AgentSettings, named: Option<&Path>, report: &mut DoctorReport) {
    if !root.is_this_machine() {
        return report.skip("client", NOTHING_IS_RUN);
    }
    match find_client(agent, named) {
        Ok(Some(client)) => match doubt_about(agent, &client) {
            Some((doubt, fix)) => report.warn("client", doubt, fix),
            None => report.ok("client", format!("{} {} at {}", agent.title(), client.version, client.path.display())),
        },
        Ok(None) => {
            report.warn(
                "client",
                format!("`{}` is not on PATH, so it was not checked", agent.name()),
                "name it with --client",
            );
        }
        Err(error) => report.fail("client", error.to_string(), "repair it, or name another with --client"),
    }
}
