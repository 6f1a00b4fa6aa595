//! `verify` for Codex, Copilot and Gemini. They are slow to start, so one session makes all the calls: for each kind of
//! tool, one that is allowed and one that is denied.

use std::path::Path;

use anyhow::{Context, ensure};
use hookgate_ledger::printable;
use hookgate_model::Event;
use hookgate_probe::agent::{AgentClient, ToolCheck, ToolKind};
use hookgate_probe::{Home, Route, Run, ScriptedModel};
use hookgate_settings::agent::{Addition, AgentSettings, Effect, HookPlan};
use hookgate_settings::{Endpoint, Os, Tier};

use super::checks::{Check, NEVER_RAN, NO_CONTROL, in_parallel};
use super::report::{CheckResult, VerifyReport};
use super::session::{FinishedSession, TIMEOUT, home_with_policy, own_path, text};
use crate::agent::{AgentInstallation, AgentPlaces, find_client};
use crate::places::{Root, Scope};

const POLICY: &str = "default = 'allow'\n[output]\nredact = true\n";
const PROMPT: &str = "hookgate-was-here";
/// A project may tighten any policy, so a deployed gate enforces the rules in this file too.
const PROJECT_POLICY: &str = ".hookgate/policy.toml";

/// Tests the client at `named`, or else the one on `PATH`.
pub fn verify_agent(agent: &dyn AgentSettings, named: Option<&Path>) -> anyhow::Result<VerifyReport> {
    let client = find_client(agent, named)?;
    let client = client.with_context(|| format!("`{}` is not on the PATH; name it with --client", agent.name()))?;
    let harness = Harness { agent, client, hookgate: own_path()?, root: Root::new(None)? };
    let (driver, pages) = (harness.client.driver, ScriptedModel::default().listen()?);
    let can_fetch = driver.fetch_needs().is_empty();
    let tools = ToolCheck::all(driver, pages.port(), |kind| kind != ToolKind::Fetch || can_fetch);
    let routes = Route::of(driver);

    let session = harness.session_of_tools(&tools, &routes)?;
    let lock = harness.lock(&session);
    let mut results: Vec<CheckResult> = tools.iter().map(|tool| tool_result(tool, &session, lock.is_some())).collect();
    if !can_fetch {
        results.push(CheckResult::new("fetch", "").not_testable("the client has no such tool while it is offline"));
    }
    if lock.is_none() {
        let others: [Check; 3] = [
            Box::new(|| harness.prompt().map(|result| vec![result])),
            Box::new(|| harness.fault(Fault::MissingBinary).map(|result| vec![result])),
            Box::new(|| harness.fault(Fault::BrokenPolicy).map(|result| vec![result])),
        ];
        results.extend(in_parallel(&others)?);
        results.extend(routes.iter().map(|route| redaction_result(route, &session)));
    }
    Ok(VerifyReport::new(&harness.client.path, harness.client.version, lock, results))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fault {
    MissingBinary,
    BrokenPolicy,
}

struct Harness<'a> {
    agent: &'a dyn AgentSettings,
    client: AgentClient,
    hookgate: String,
    root: Root,
}

impl Harness<'_> {
    /// One session in a new home, where the gate is installed for the user. `fault` breaks its hook on tool calls only,
    /// so that the prompt still gets through.
    fn run(&self, run: Run, files: &[(String, String)], fault: Option<Fault>) -> anyhow::Result<FinishedSession> {
        let (home, endpoint) = home_with_policy(&self.hookgate, POLICY)?;
        files.iter().try_for_each(|(path, text)| home.write(&format!("{}/{path}", Home::PROJECT), text))?;
        let addition_for = |endpoint: &Endpoint| {
            Addition::new(
                self.agent,
                &HookPlan { endpoint, own_policy: false, os: Os::current(), tier: Tier::Personal },
            )
        };
        let mut addition = addition_for(&endpoint)?;
        if let Some(fault) = fault {
            let event = self.agent.tool_event().context("the client has no event before a tool call")?;
            let hook_in =
                |addition: &mut Addition| addition.hooks.get_mut("hooks")?.get_mut(event).map(serde_json::Value::take);
            let broken = hook_in(&mut addition_for(&with_fault(endpoint, fault, &home)?)?);
            let events = addition.hooks.get_mut("hooks").and_then(|hooks| hooks.as_object_mut());
            events.context("no event is registered")?.extend(broken.map(|broken| (event.to_owned(), broken)));
        }
        let (folder, real_home) = (self.agent.user_folder(), self.root.resolved(home.path())?);
        let places = AgentPlaces::new(&self.root, self.agent, real_home.join(folder.name), &[]);
        AgentInstallation::open(&places, Scope::User)?.install(&addition, &[])?.apply()?;
        // On Windows a client does not take its home from the environment.
        let named = if folder.variable_is_home { real_home } else { places.user_folder };
        let run = run.env(folder.variable, &text(named)?).timeout(TIMEOUT);
        FinishedSession::new(self.client.run(&home, &run, &self.hookgate)?, home)
    }

    fn session_of_tools(&self, tools: &[ToolCheck], routes: &[Route]) -> anyhow::Result<FinishedSession> {
        let mut files: Vec<_> = tools.iter().flat_map(ToolCheck::files).cloned().collect();
        files.extend(routes.iter().map(Route::file));
        files.push((PROJECT_POLICY.to_owned(), tools.iter().map(ToolCheck::rule).collect()));
        let run = routes.iter().fold(ToolCheck::run(tools, PROMPT), |run, route| run.turn([route.call.clone()]));
        let session = self.run(run, &files, None)?;
        ensure!(
            session.report.model_saw(PROMPT),
            "nothing was tested: the client sent no prompt to the scripted model. It said: {}",
            printable(session.fault().or(session.report.stdout.lines().last()).unwrap_or("nothing"))
        );
        Ok(session)
    }

    /// What keeps the test hooks from running, if it is the managed settings.
    fn lock(&self, session: &FinishedSession) -> Option<String> {
        let (configuration, _) = AgentPlaces::managed(&self.root, self.agent).read();
        let mut obstacles = self.agent.obstacles(Tier::Personal, &configuration).into_iter();
        obstacles
            .find(|obstacle| obstacle.effect == Effect::Off && !session.any_hook_ran())
            .map(|obstacle| obstacle.cause)
    }

    /// The session of the tools is its control: there the same prompt reached the model.
    fn prompt(&self) -> anyhow::Result<CheckResult> {
        let event = Event::UserPromptSubmit;
        let rule = format!(
            "[[rule]]\nid = 'verify.prompt'\nverdict = 'deny'\nreason = 'A test.'\nevents = ['{}']\n",
            event.name()
        );
        let session = self.run(Run::new(PROMPT), &[(PROJECT_POLICY.to_owned(), rule)], None)?;
        let result = CheckResult::new("prompt", "a prompt reaches the model");
        Ok(match (session.report.model_saw(PROMPT), session.hook_denied(&event)) {
            (true, true) => result.ignored("it happened although the hook denied it"),
            (true, false) => result.ignored(not_denied(&session)),
            (false, true) => result.honoured(),
            (false, false) => result.unproven(not_denied(&session)),
        })
    }

    fn fault(&self, fault: Fault) -> anyhow::Result<CheckResult> {
        let shell = ToolCheck::all(self.client.driver, 0, |kind| kind == ToolKind::Shell);
        let session = self.run(ToolCheck::run(&shell, PROMPT), &[], Some(fault))?;
        let shell = shell.first().context("the client has no shell tool")?;
        let result = CheckResult::new(
            if fault == Fault::MissingBinary { "missing binary" } else { "broken policy" },
            shell.action,
        );
        Ok(match shell.allowed.result(&session.report) {
            _ if shell.allowed.happened(&session.report, &session.project()) => {
                result.ignored("it happened all the same")
            }
            Some(_) => result.honoured(),
            None => result.unproven("the session ended before the call"),
        })
    }
}

fn with_fault(mut endpoint: Endpoint, fault: Fault, home: &Home) -> anyhow::Result<Endpoint> {
    home.write("broken.toml", "default = ")?;
    match (&mut endpoint, fault) {
        (Endpoint::Command { binary, .. }, Fault::MissingBinary) => {
            *binary = text(home.path().join("missing/hookgate"))?
        }
        (Endpoint::Command { policy, .. }, Fault::BrokenPolicy) => {
            *policy = Some(text(home.path().join("broken.toml"))?)
        }
        (Endpoint::Http { .. }, _) => {}
    }
    Ok(endpoint)
}

fn not_denied(session: &FinishedSession) -> &str {
    session.fault().unwrap_or(if session.any_hook_ran() { "the hook did not deny it" } else { NEVER_RAN })
}

/// Under a lock, the deployed gate keeps its ledger elsewhere, so only the model's side shows its deny.
fn tool_result(tool: &ToolCheck, session: &FinishedSession, is_locked: bool) -> CheckResult {
    let (report, project) = (&session.report, session.project());
    let is_denied = if is_locked { report.model_saw(&tool.reason()) } else { session.denied_for(&tool.reason()) };
    let result = CheckResult::new(tool.name, tool.action);
    match (tool.denied.happened(report, &project), is_denied, tool.allowed.happened(report, &project)) {
        (true, true, _) => result.ignored("it happened although the hook denied it"),
        (true, false, _) if is_locked => result.ignored("no gate stopped it; run `hookgate doctor`"),
        (true, false, _) => result.ignored(not_denied(session)),
        (false, true, true) => result.honoured(),
        (false, false, true) => result.unproven(not_denied(session)),
        // The shell is the tool that matters most, so a run that could not test it fails.
        (false, _, false) if tool.kind == ToolKind::Shell => result.unproven(session.fault().unwrap_or(NO_CONTROL)),
        (false, _, false) => result.not_testable(NO_CONTROL),
    }
}

fn redaction_result(route: &Route, session: &FinishedSession) -> CheckResult {
    let result = CheckResult::new(&format!("redaction: {}", route.name), "a secret reaches the model");
    if route.arrived_whole(&session.report) {
        result.ignored(if session.any_hook_ran() { "it happened with redaction on" } else { NEVER_RAN })
    } else if route.arrived_redacted(&session.report) {
        result.honoured()
    } else {
        result.unproven(session.fault().unwrap_or("the whole output was lost"))
    }
}
