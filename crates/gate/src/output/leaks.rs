//! Which secrets a text would show the model, and which of those must be kept from it.

use std::collections::BTreeMap;

use hookgate_ledger::Exposure;
use hookgate_model::texts_in;
use hookgate_secrets::{is_public, needles_of};
use serde_json::Value;

use super::known_values;
use super::scope::Scope;
use super::settings::Settings;
use super::spared::{Seen, needles};
use crate::Fault;

/// What a tool was given, and what the model is about to be shown of it.
pub(super) struct Shown<'a> {
    pub tool: &'a str,
    pub input: &'a Value,
    pub output: &'a Value,
}

/// One secret, however often it was printed.
pub(super) struct Leak {
    pub rule: String,
    /// The file or variable that it comes from, if that is how it was recognised.
    pub origin: Option<String>,
    pub severity: Severity,
    needles: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Severity {
    /// Only its surroundings suggest a secret, or Git has it already. It is reported and let through.
    Suspected,
    Credential,
    /// The policy asks for it to be redacted, and it was not.
    Unredacted,
}

impl Leak {
    pub fn must_stop(&self) -> bool {
        self.severity > Severity::Suspected
    }
}

pub(super) fn find(scope: Scope<'_>, results: &[Shown<'_>]) -> Result<Vec<Leak>, Fault> {
    let known = known_values::load(scope, &Settings::new(scope.policy, "").redactor()?)?;
    let (mut leaks, mut seen) = (BTreeMap::new(), Seen::default());
    for result in results {
        let settings = Settings::new(scope.policy, result.tool);
        let redactor = settings.redactor()?.knowing(known.clone());
        redactor.redact_and_visit(&mut result.output.clone(), &mut |finding, key, text| {
            let severity = match finding.certain {
                _ if settings.redact => Severity::Unredacted,
                _ if is_public(finding, key, text) => return,
                true => Severity::Credential,
                false => Severity::Suspected,
            };
            seen.add(finding, text);
            let value = text.get(finding.range.clone()).unwrap_or(text);
            let leak = leaks.entry(value.to_owned()).or_insert_with(|| {
                let origin = known.as_ref().and_then(|known| known.origin_in(value)).map(str::to_owned);
                Leak { rule: finding.rule.to_string(), origin, severity, needles: needles_of(value) }
            });
            leak.severity = leak.severity.max(severity);
        });
    }
    let inputs: Vec<_> = results.iter().flat_map(|result| texts_in(result.input)).collect();
    let spared = seen.spared(scope, &inputs)?;
    let mut leaks: Vec<_> =
        leaks.into_iter().filter(|(value, _)| !spared.contains(value)).map(|(_, leak)| leak).collect();

    let is_credential = |leak: &Leak| leak.severity == Severity::Credential;
    if leaks.iter().any(is_credential) {
        let mut committed = needles(leaks.iter().filter(|leak| is_credential(leak)).flat_map(|leak| &leak.needles))?;
        let outputs = results.iter().flat_map(|result| texts_in(result.output));
        scope.context.secrets.search_committed(&mut committed, &inputs.into_iter().chain(outputs).collect::<Vec<_>>());
        for leak in leaks.iter_mut().filter(|leak| is_credential(leak)) {
            if leak.needles.iter().all(|needle| committed.is_found(needle)) {
                leak.severity = Severity::Suspected;
            }
        }
    }
    Ok(leaks)
}

pub(super) fn exposures(leaks: &[Leak]) -> Vec<Exposure> {
    let mut counts = BTreeMap::new();
    leaks.iter().for_each(|leak| *counts.entry(&leak.rule).or_default() += 1);
    counts.into_iter().map(|(rule, count)| Exposure { rule: rule.clone(), count }).collect()
}
