//! Which settings count, and what they say of the gate.

use std::collections::HashSet;
use std::env;

use hookgate_agents::Claude;
use hookgate_model::Event;
use hookgate_policy::{Layer, Policy};
use hookgate_settings::lock::features;
use hookgate_settings::{
    Endpoint, Handler, OLDEST_CLIENT, Os, Plan, Settings, Severity, Tier, gate_events, lint, merge,
};
use serde_json::Value;

use super::Deployed;
use super::report::{DoctorReport, Status};
use crate::client::InstalledClient;
use crate::findings::{abridged, grouped};
use crate::fleet::leave::is_enrolled;
use crate::install_record::InstallRecord;
use crate::lock;
use crate::places::{Root, Scope};
use crate::sources::{Source, Sources};

pub const SYNC: &str = "run `hookgate sync` as an administrator";
const HTTP_LISTS: [&str; 2] = ["allowedHttpHookUrls", "httpHookAllowedEnvVars"];

/// The registration that the client runs.
pub struct Registration<'a> {
    pub source: &'a Source,
    pub scope: Scope,
    /// The source's settings; for a managed one, merged with the others in force.
    pub settings: Settings,
    pub endpoint: Endpoint,
    /// The hook on PreToolUse, or else on any event.
    pub hook: Handler<'a>,
    is_enrolled: bool,
}

impl Registration<'_> {
    pub fn is_managed(&self) -> bool {
        self.scope == Scope::Managed
    }

    pub fn is_on(&self, event: &str) -> bool {
        gate_events(&self.settings).contains(event)
    }

    pub(super) fn deployed(&self) -> Deployed<'_> {
        let files = if self.source.scope.is_some() { self.source.files.clone() } else { Vec::new() };
        let words = (self.hook.event == Event::PreToolUse.name()).then(|| self.hook.words());
        Deployed { client: &Claude, scope: self.scope, files, words, reinstall: self.reinstall().to_owned() }
    }

    /// What `install` rendered these settings from, if it wrote them.
    pub fn recorded_plan(&self, root: &Root) -> Option<Plan> {
        let scope = self.source.scope?;
        InstallRecord::read(root, &InstallRecord::path(scope).ok()?, scope).ok()?.plan
    }

    pub fn reinstall(&self) -> &'static str {
        match (self.scope, self.source.scope) {
            (Scope::User, _) => "run `hookgate install` again, with the same options",
            (Scope::Project, _) => "run `hookgate install --scope project` again, with the same options",
            (Scope::Managed, _) if self.is_enrolled => SYNC,
            (Scope::Managed, Some(_)) => {
                "run `hookgate install --scope managed` again with the same options, or render again"
            }
            (Scope::Managed, None) => "deploy the output of `hookgate settings render` again",
        }
    }
}

pub fn find_gate<'a>(root: &Root, sources: &'a Sources, report: &mut DoctorReport) -> Option<Registration<'a>> {
    describe_sources(sources, report);
    let is_enrolled = is_enrolled(root);
    let managed = sources.managed.iter().map(|source| (source, Scope::Managed));
    let personal = sources.personal.iter().map(|source| (source, source.scope.unwrap_or(Scope::Project)));
    let mut gates = managed.chain(personal).filter_map(|(source, scope)| Some((source, scope, source.gate()?)));
    let Some((source, scope, (hook, endpoint))) = gates.next() else {
        let fix = if is_enrolled { SYNC } else { "run `hookgate install`" };
        report.fail("gate", "hookgate is in none of the settings that the client uses", fix);
        return None;
    };
    let events = gate_events(&source.settings).len();
    let registered = format!("registered on {events} events in {}", source.name);
    // A managed gate was found in a source that is in force, so only `disableAllHooks` can still stop it.
    match if scope == Scope::Managed { sources.disabled_by_managed() } else { sources.overrules(scope) } {
        Some(cause) => report.fail(
            "gate",
            format!("{registered}, but {cause}"),
            "remove that key, or have the gate put into managed settings",
        ),
        None if scope == Scope::Managed => report.ok("gate", registered),
        None => report.ok("gate", format!("{registered}; not managed, so the user can take it out")),
    }
    let settings = if scope == Scope::Managed { sources.effective() } else { source.settings.clone() };
    Some(Registration { source, scope, settings, endpoint, hook, is_enrolled })
}

fn describe_sources(sources: &Sources, report: &mut DoctorReport) {
    for (cause, is_managed) in &sources.unusable {
        let (status, effect) = if *is_managed {
            (Status::Failed, "the client refuses to start")
        } else {
            (Status::Warning, "the client ignores it")
        };
        report.problem(
            status,
            "sources",
            format!("{cause}; {effect}"),
            "mend the file; `hookgate settings lint` shows where",
        );
    }
    let names: Vec<&str> = sources.managed.iter().map(|source| source.name.as_str()).collect();
    report.ok(
        "sources",
        if names.is_empty() { "no managed settings".to_owned() } else { format!("in force: {}", names.join(" and ")) },
    );
    for source in &sources.displaced {
        let loses_gate = sources.managed_gate().is_none() && source.gate().is_some();
        report.problem(
            if loses_gate { Status::Failed } else { Status::Warning },
            "sources",
            format!("displaced, and not applied: {}{}", source.name, if loses_gate { ", with the gate" } else { "" }),
            r#"move its keys to the source in force, or set "managedSourcesBehavior": "merge" there"#,
        );
    }
    if sources.managed.iter().any(|source| source.settings.contains_key("policyHelper")) {
        let detail = "a `policyHelper` can replace all managed settings, and what it prints was not checked";
        report.warn("sources", detail, "pass its `managedSettings` to `hookgate settings lint`");
    }
}

pub fn check_weaknesses(sources: &Sources, gate: &Registration, report: &mut DoctorReport) {
    let tier = if gate.is_managed() { Tier::Managed } else { Tier::Personal };
    let mut settings = gate.settings.clone();
    // These lists are merged from all files, but bind a managed hook only where a managed file has one.
    let mut lists = sources.combined();
    lists.retain(|key, _| HTTP_LISTS.contains(&key.as_str()) && (!gate.is_managed() || settings.contains_key(key)));
    settings.extend(lists);
    // Without white space, settings within the size limit stay within it.
    let mut findings = lint(Value::Object(settings).to_string().as_bytes(), tier);
    // Other checks cover these: paths are checked on the disk, `find_gate` has reported disabled hooks, and the
    // sandbox is judged with the user's settings.
    findings.retain(|finding| !matches!(finding.code, "replaceable-path" | "hooks-disabled" | "weak-sandbox"));
    // Advisories are about a user's own hooks and variables, which only managed settings need to rule out.
    findings.retain(|finding| gate.is_managed() || finding.severity == Severity::Error);
    if findings.is_empty() {
        report.ok("settings", "nothing in them weakens the gate");
    }
    for (finding, _) in grouped(&findings) {
        let status = if finding.severity == Severity::Error { Status::Failed } else { Status::Warning };
        report.problem(status, "settings", format!("{}: {}", finding.place, finding.message), &finding.fix);
    }
}

pub fn check_lock(root: &Root, sources: &Sources, report: &mut DoctorReport) {
    if sources.lock().is_none() {
        return;
    }
    let managed = sources.effective();
    report.ok("lock", features(&managed));
    for loss in lock::of_this_account(root, sources, &managed) {
        report.warn("lock", loss, lock::REMEDY);
    }
}

pub fn check_token(settings: &Settings, base_url: &str, variable: &str, report: &mut DoctorReport) {
    let in_settings = settings.get("env").is_some_and(|env| env.get(variable).is_some());
    if in_settings || env::var_os(variable).is_some_and(|token| !token.is_empty()) {
        report.ok("token", format!("{variable} is set"));
    } else {
        report.fail(
            "token",
            format!("{variable} is not set, so the server refuses every call"),
            "export it before starting the client",
        );
    }
    report.skip("canary", format!("the policy and the ledger are on {base_url}, which was not contacted"));
}

pub fn check_drift(
    root: &Root,
    gate: &Registration,
    policy: &Policy,
    client: Option<&InstalledClient>,
    report: &mut DoctorReport,
) -> anyhow::Result<()> {
    let recorded = gate.recorded_plan(root).filter(|_| gate.is_managed());
    let mut plan = recorded.clone().unwrap_or_else(|| Plan::new(gate.endpoint.clone(), Os::current()));
    // The sandbox has a check of its own.
    plan.sandbox = None;
    plan.approved.shift_remove("sandbox");
    if let Some(client) = client.filter(|_| !gate.is_managed()) {
        plan.client = client.version.clamp(OLDEST_CLIENT, plan.client);
    }
    plan.own_policy =
        !gate.is_managed() && hookgate_settings::handlers(&gate.settings).iter().any(|hook| hook.has_own_policy());
    let plan = plan.for_policy(policy)?;
    // Paths that cannot be rendered have been reported as weaknesses.
    let Ok(expected) = (if gate.is_managed() { plan.render() } else { plan.hooks() }) else {
        report.skip("drift", "these settings are not of a kind that hookgate writes");
        return Ok(());
    };
    let mut places = match merge(&mut gate.settings.clone(), &expected.settings) {
        Ok(changes) => changes.places(),
        Err(error) => vec![error.to_string()],
    };
    let current: HashSet<&String> = plan.native_denies.iter().collect();
    let stale = recorded.iter().flat_map(|recorded| &recorded.native_denies).filter(|rule| !current.contains(rule));
    places.extend(stale.map(|rule| format!("{rule}, which the policy no longer denies")));
    if places.is_empty() {
        report.ok("drift", "the settings are as hookgate would write them for this policy");
        return Ok(());
    }
    // Without `install`'s record, the options that the settings were rendered with are unknown.
    let is_certain = recorded.is_some() || places.iter().any(|place| place.starts_with("hooks"));
    let status = if is_certain { Status::Failed } else { Status::Warning };
    report.problem(status, "drift", format!("not as hookgate would write it: {}", abridged(&places)), gate.reinstall());
    Ok(())
}

/// A user's or a project's rule can name an event that the installed settings know nothing of.
pub fn check_lower_layers(gate: &Registration, policy: &Policy, report: &mut DoctorReport) {
    let registered = gate_events(&gate.settings);
    for rule in policy.layers().skip(1).flat_map(Layer::rules).flatten() {
        for event in rule.events.iter().filter(|event| !registered.contains(event.as_str())) {
            let detail =
                format!("the rule {} is never applied to {event}, since the gate is not registered on it", rule.id);
            report.warn("drift", detail, "name the event in a rule of the base policy too, and install again");
        }
    }
}
