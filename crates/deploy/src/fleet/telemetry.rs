//! Fitting a bundle's telemetry settings to a machine whose other managed settings may name a collector too.
//!
//! The client exports to one place. An organisation's own collector keeps that place until the server forwards to it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use hookgate_fleet::wire::{Forward, Signal};
use hookgate_settings::{Capture, Os, Settings};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use ureq::http::Uri;

use super::membership::FleetDir;
use crate::places::Root;
use crate::sources::managed_settings_except;

pub(super) const GENERAL_ENDPOINT: &str = "OTEL_EXPORTER_OTLP_ENDPOINT";
const HELPER: &str = "otelHeadersHelper";
const OTLP_PREFIX: &str = "OTEL_EXPORTER_OTLP_";
/// Takes logs and traces away from every other endpoint.
const BETA_ENDPOINT: &str = "BETA_TRACING_ENDPOINT";
/// The endings of the variables that say where an export goes and how it signs in there.
const DESTINATION_ENDINGS: [&str; 3] = ["_ENDPOINT", "_PROTOCOL", "_HEADERS"];
const STORED: &str = "telemetry.json";

/// What decides where telemetry goes, besides the bundle. It is stored, so that a change in it is not taken for drift.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Routing {
    /// The telemetry variables in the machine's other managed settings.
    others: BTreeMap<String, String>,
    forwards: Vec<Forward>,
}

#[derive(Default)]
pub struct Fitted {
    /// For [`override_path`], when the server's settings must take the place of another collector's.
    pub overrides: Option<Settings>,
    /// Why the server will get no telemetry.
    pub problem: Option<String>,
}

/// The client merges drop-ins in the order of their names, and a later one wins.
pub fn override_path() -> PathBuf {
    Path::new(&Os::current().drop_in()).with_file_name("zz-hookgate-telemetry.json")
}

pub(super) fn endpoint_variable(signal: Signal) -> String {
    format!("{OTLP_PREFIX}{}_ENDPOINT", signal.name().to_ascii_uppercase())
}

fn exporter_variable(signal: Signal) -> String {
    format!("OTEL_{}_EXPORTER", signal.name().to_ascii_uppercase())
}

impl Routing {
    pub fn stored(dir: &FleetDir) -> anyhow::Result<Self> {
        // Each sync reads all of it anew, so nothing is lost with a damaged file.
        Ok(dir.read(STORED)?.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default())
    }

    pub fn store(&self, dir: &FleetDir) -> anyhow::Result<()> {
        dir.write(STORED, &serde_json::to_string(self)?)
    }

    /// As the machine is now. Without `forwards`, the server's last word stands.
    pub fn refreshed(&self, root: &Root, forwards: Option<&[Forward]>) -> anyhow::Result<Self> {
        let others = managed_settings_except(root, &[Os::current().drop_in().into(), override_path()])?;
        Ok(Self { others: variables(&others), forwards: forwards.unwrap_or(&self.forwards).to_vec() })
    }

    /// Changes a bundle's `settings` so that they displace no collector, and give the token to `server` alone.
    pub fn fit(&self, server: &str, settings: &mut Settings) -> Fitted {
        let mut ours = variables(settings);
        let Some(collector) = ours.get(GENERAL_ENDPOINT).cloned() else {
            return Fitted::problem("the bundle names no collector; sign it with --collector".to_owned());
        };
        let is_server = is_same_url(&collector, server);
        let theirs: Vec<_> = destinations(&self.others).filter(|(_, url)| !is_endpoint_of(url, &collector)).collect();
        if let Some(obstacle) = self.obstacle(&theirs, &ours, is_server) {
            remove_telemetry(settings);
            return Fitted::problem(obstacle);
        }
        if !is_server {
            if settings.get(HELPER).and_then(Value::as_str).is_some_and(is_our_helper) {
                settings.shift_remove(HELPER);
            }
            return Fitted::problem(format!("the bundle sends telemetry to {collector}, and not to {server}"));
        }
        // The helper knows the server by this spelling.
        if let Some(endpoint) = settings.get_mut("env").and_then(|env| env.get_mut(GENERAL_ENDPOINT)) {
            *endpoint = server.into();
        }
        ours.insert(GENERAL_ENDPOINT.to_owned(), server.to_owned());
        Fitted { overrides: (!theirs.is_empty()).then(|| self.overrides(ours, settings.get(HELPER))), problem: None }
    }

    /// What the other collector would lose if the bundle's settings took its place.
    fn obstacle(&self, theirs: &[(Signal, &str)], ours: &BTreeMap<String, String>, is_server: bool) -> Option<String> {
        let is_forwarded = |(signal, url): &(Signal, &str)| {
            let is_match = |to: &Forward| to.signal == *signal && to.host.eq_ignore_ascii_case(&host_of(url));
            is_server && self.forwards.iter().any(is_match)
        };
        let kept =
            |url| format!("this machine's managed settings send telemetry to {}, and stay in force", host_of(url));
        if let Some((signal, url)) = theirs.iter().find(|destination| !is_forwarded(destination)) {
            let signal = signal.name();
            return Some(format!("{}; have the server forward {signal} there, with --forward-telemetry", kept(url)));
        }
        // Content goes to the server only if the signed bundle says so.
        let is_lost = |kind: &Capture| is_on(self.others.get(kind.variable())) && !is_on(ours.get(kind.variable()));
        let lost = Capture::ALL.into_iter().filter(is_lost).filter_map(|kind| Some(json!(kind).as_str()?.to_owned()));
        let (lost, (_, url)) = (lost.collect::<Vec<_>>().join(","), theirs.first()?);
        (!lost.is_empty())
            .then(|| format!("{}; to forward all that they send, sign with --send-to-collector {lost}", kept(url)))
    }

    fn overrides(&self, mut env: BTreeMap<String, String>, helper: Option<&Value>) -> Settings {
        // The client takes an empty variable for one that is not set.
        for name in self.others.keys().filter(|name| is_destination(name)) {
            env.entry(name.clone()).or_default();
        }
        // An exporter such as `prometheus` goes on beside ours.
        for name in Signal::ALL.map(exporter_variable) {
            if let (Some(ours), Some(theirs)) = (env.get_mut(&name), self.others.get(&name)) {
                let both = ours.split(',').chain(theirs.split(',')).map(str::trim);
                let both: BTreeSet<_> = both.filter(|exporter| !["", "none"].contains(exporter)).collect();
                *ours = Vec::from_iter(both).join(",");
            }
        }
        let helper = helper.map(|helper| (HELPER.to_owned(), helper.clone()));
        [("env".to_owned(), json!(env))].into_iter().chain(helper).collect()
    }

    /// The hosts, other than the server, that the other managed settings send telemetry to.
    pub fn other_collectors(&self, server: &str) -> BTreeSet<String> {
        collectors(&self.others, server)
    }
}

impl Fitted {
    fn problem(problem: String) -> Self {
        Self { overrides: None, problem: Some(problem) }
    }
}

/// The hosts, other than the server, that these variables send telemetry to.
pub(super) fn collectors(variables: &BTreeMap<String, String>, server: &str) -> BTreeSet<String> {
    destinations(variables).filter(|(_, url)| !is_endpoint_of(url, server)).map(|(_, url)| host_of(url)).collect()
}

/// The telemetry variables in `settings`. Headers hold credentials, so only their variables' names are taken.
pub(super) fn variables(settings: &Settings) -> BTreeMap<String, String> {
    let env = settings.get("env").and_then(Value::as_object).into_iter().flatten();
    let text = |name: &str, value: &Value| match value {
        _ if name.ends_with("_HEADERS") => String::new(),
        Value::String(text) => text.trim().to_owned(),
        Value::Null => String::new(),
        other => other.to_string(),
    };
    env.filter(|(name, _)| is_telemetry(name)).map(|(name, value)| (name.clone(), text(name, value))).collect()
}

/// Where each signal goes. An endpoint counts for logs and metrics even with no exporter beside it, since users may
/// turn that on themselves.
fn destinations(variables: &BTreeMap<String, String>) -> impl Iterator<Item = (Signal, &str)> {
    let given = move |name: &str| variables.get(name).map(String::as_str).filter(|value| !value.is_empty());
    Signal::ALL.into_iter().filter_map(move |signal| {
        let is_exported =
            given(&exporter_variable(signal)).map_or(signal != Signal::Traces, |all| all.contains("otlp"));
        let beta = given(BETA_ENDPOINT).filter(|_| signal != Signal::Metrics);
        let general = given(GENERAL_ENDPOINT).filter(|_| is_exported);
        // With an exporter and no endpoint, the client sends to a collector on this machine.
        let local = given(&exporter_variable(signal)).filter(|_| is_exported).map(|_| "http://localhost");
        Some((signal, beta.or(given(&endpoint_variable(signal))).or(general).or(local)?))
    })
}

fn remove_telemetry(settings: &mut Settings) {
    settings.shift_remove(HELPER);
    if let Some(env) = settings.get_mut("env").and_then(Value::as_object_mut) {
        env.retain(|name, _| !is_telemetry(name));
    }
}

fn is_telemetry(name: &str) -> bool {
    name.starts_with("OTEL_") || name.contains("_TELEMETRY") || name == BETA_ENDPOINT
}

fn is_destination(name: &str) -> bool {
    name == BETA_ENDPOINT
        || (name.starts_with(OTLP_PREFIX) && DESTINATION_ENDINGS.iter().any(|end| name.ends_with(end)))
}

fn is_on(value: Option<&String>) -> bool {
    value.is_some_and(|value| !["", "0", "false", "no", "off"].contains(&value.to_ascii_lowercase().as_str()))
}

fn is_our_helper(command: &str) -> bool {
    command.trim_matches('"') == Os::current().headers_helper()
}

fn is_endpoint_of(url: &str, collector: &str) -> bool {
    is_same_url(Signal::ALL.iter().find_map(|signal| url.strip_suffix(signal.path())).unwrap_or(url), collector)
}

fn is_same_url(one: &str, other: &str) -> bool {
    let parts = |url: &str| {
        let uri = url.parse::<Uri>().ok()?;
        let scheme = uri.scheme_str()?.to_ascii_lowercase();
        let port = uri.port_u16().unwrap_or(if scheme == "https" { 443 } else { 80 });
        Some((scheme, uri.host()?.to_ascii_lowercase(), port, uri.path().trim_end_matches('/').to_owned()))
    };
    parts(one).is_some_and(|one| Some(one) == parts(other))
}

/// Only the host is compared and shown: a collector takes gRPC and HTTP on different ports, and a URL may hold a key.
fn host_of(url: &str) -> String {
    url.parse::<Uri>().ok().and_then(|uri| Some(uri.host()?.to_owned())).unwrap_or_else(|| "a collector".to_owned())
}
