//! The two lists by which the client limits HTTP hooks. Either can cut it off from the gate.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::Report;
use super::Severity::Error;
use crate::{Handler, Settings};

const URLS: &str = "allowedHttpHookUrls";
const VARIABLES: &str = "httpHookAllowedEnvVars";

pub(super) fn check(settings: &Settings, gates: &[&Handler], report: &mut Report) {
    let list = |key| Some(settings.get(key)?.as_array()?.iter().filter_map(Value::as_str));
    let gates = gates.iter().filter(|gate| gate.text("type") == Some("http"));
    if let Some(patterns) = list(URLS) {
        check_urls(patterns.collect(), gates.clone().copied(), report);
    }
    if let Some(allowed) = list(VARIABLES) {
        let mut seen: HashSet<&str> = allowed.collect();
        for name in gates.flat_map(|gate| header_variables(gate)).filter(|name| seen.insert(name)) {
            let message =
                format!("`{VARIABLES}` omits {name}, so the client sends the gate an empty value in its place");
            report.add(("gate-variable-not-allowed", Error), &[VARIABLES], message, format!("add {name:?}"));
        }
    }
}

fn check_urls<'a>(patterns: Vec<&str>, gates: impl Iterator<Item = &'a Handler<'a>>, report: &mut Report) {
    if patterns.contains(&"*") {
        return;
    }
    // A pattern with a plain host is tried on that host only.
    let mut by_host: HashMap<Option<String>, Vec<Url>> = HashMap::new();
    for pattern in patterns.into_iter().filter_map(Url::parse) {
        by_host.entry(Some(pattern.host.clone()).filter(|host| !host.contains('*'))).or_default().push(pattern);
    }
    let mut reported = HashSet::new();
    for (gate, url) in gates.filter_map(|gate| Some((gate, Url::parse(gate.text("url")?)?))) {
        let mut candidates = [Some(url.host.clone()), None].into_iter().filter_map(|host| by_host.get(&host)).flatten();
        // The rest of the URL is not quoted, since it may hold a credential.
        let origin = url.origin();
        if !candidates.any(|pattern| pattern.matches(&url)) && reported.insert(origin.clone()) {
            let effect = if gate.text("onFailure") == Some("block") { "refuses" } else { "goes ahead with" };
            let message = format!(
                "`{URLS}` omits the gate at {origin}, so the client does not call it on {} and {effect} every such event",
                gate.event
            );
            report.add(("gate-url-not-allowed", Error), &[URLS], message, format!("add \"{origin}/*\""));
        }
    }
}

/// The variables that the hook may use, and that a header names.
fn header_variables<'a>(gate: &Handler<'a>) -> Vec<&'a str> {
    let headers = gate.fields.get("headers").and_then(Value::as_object).into_iter().flat_map(Settings::values);
    let references = headers.filter_map(Value::as_str).flat_map(|value| value.split('$').skip(1));
    let is_outside_name = |letter: char| !letter.is_ascii_alphanumeric() && letter != '_';
    let named: HashSet<&str> =
        references.filter_map(|rest| rest.trim_start_matches('{').split(is_outside_name).next()).collect();
    let allowed = gate.fields.get("allowedEnvVars").and_then(Value::as_array).into_iter().flatten();
    allowed.filter_map(Value::as_str).filter(|name| named.contains(name)).collect()
}

/// A URL or a pattern, in the parts that the client compares one by one. A `*` does not reach from one to the next.
struct Url {
    scheme: String,
    host: String,
    port: Option<String>,
    /// With the query.
    path: String,
}

impl Url {
    fn parse(text: &str) -> Option<Self> {
        let (scheme, rest) = text.split('#').next()?.split_once("://")?;
        let (authority, path) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
        let address = authority.rsplit('@').next()?;
        let (host, port) = match address.rsplit_once(':') {
            Some((host, port)) if !port.contains(']') => (host, Some(port.trim_start_matches('0').to_owned())),
            _ => (address, None),
        };
        let host = host.trim_end_matches('.').to_ascii_lowercase();
        Some(Self { scheme: scheme.to_ascii_lowercase(), host, port, path: path.to_owned() })
    }

    fn origin(&self) -> String {
        let port = self.port.as_ref().map(|port| format!(":{port}")).unwrap_or_default();
        format!("{}://{}{port}", self.scheme, self.host)
    }

    fn matches(&self, url: &Self) -> bool {
        let usual_port = if url.scheme == "https" { "443" } else { "80" };
        let port = url.port.as_deref().unwrap_or(usual_port);
        let fits_port = match self.port.as_deref() {
            Some(given) => given == "*" || given == port,
            None => self.host.contains('*') || port == usual_port,
        };
        let path = if url.path.is_empty() { "/" } else { &url.path };
        (self.scheme == "*" || self.scheme == url.scheme)
            && fits(&self.host, &url.host)
            && fits_port
            && (self.path.is_empty() || fits(&self.path, path))
    }
}

/// `*` is the only wildcard.
fn fits(pattern: &str, text: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = text.strip_prefix(start).and_then(|text| text.strip_suffix(end));
    between.and_then(|text| middle.split('*').try_fold(text, |text, part| Some(text.split_once(part)?.1))).is_some()
}
