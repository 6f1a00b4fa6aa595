//! What in a settings file lets a call past the gate. Judged from the text alone.

mod environment;
mod gates;
mod http;
mod report;
mod spelling;

use hookgate_model::ClientVersion;
use serde_json::Value;

use self::report::Report;
pub use self::report::{Finding, Severity, Tier};
use crate::client::{self, MINIMUM_CLIENT};
use crate::sandbox::{self, Weakness};
use crate::{Document, Position, Settings};

/// The findings in a settings file, in the order in which they stand there.
pub fn lint(bytes: &[u8], tier: Tier) -> Vec<Finding> {
    let document = match Document::parse(bytes) {
        Ok(document) => document,
        Err(error) => {
            let effect = match tier {
                Tier::Managed => "none of these settings is in effect, and recent clients refuse to start",
                Tier::Personal => "the client treats it as no settings at all",
            };
            return vec![Finding {
                code: "invalid-json",
                severity: Severity::Error,
                place: String::new(),
                position: Position { line: error.line, column: error.column },
                message: format!("the file is {}; {effect}", error.cause),
                fix: "save one JSON object as UTF-8, with no comments and no trailing commas".to_owned(),
            }];
        }
    };
    let mut report = Report::new(&document, tier);
    let settings = document.settings();
    spelling::check(settings, &mut report);
    gates::check(settings, &mut report);
    environment::check(settings, &mut report);
    check_switches(settings, &mut report);
    for Weakness { keys, message, fix } in sandbox::weaknesses(settings, tier) {
        report.add(("weak-sandbox", Severity::Advisory), &keys, message, fix);
    }
    report.finish()
}

fn check_switches(settings: &Settings, report: &mut Report) {
    if settings.get("disableAllHooks") == Some(&Value::Bool(true)) {
        let message = "`disableAllHooks` turns off the hooks in this file, the gate among them";
        report.add(("hooks-disabled", Severity::Error), &["disableAllHooks"], message, "remove the key");
    }
    if report.tier == Tier::Personal {
        return;
    }
    if settings.get("allowManagedHooksOnly") != Some(&Value::Bool(true)) {
        report.add(
            ("no-hook-lock", Severity::Error),
            &["allowManagedHooksOnly"],
            "anti-tamper: without `allowManagedHooksOnly`, a user's, project's or plugin's hook can replace a command \
             after the gate has passed it",
            r#"set "allowManagedHooksOnly": true, in managed settings"#,
        );
    }
    let losses = |version| client::losses(version).collect::<Vec<_>>().join("; ");
    let minimum = settings.get("requiredMinimumVersion");
    let message = match minimum.map(|value| value.as_str()?.parse::<ClientVersion>().ok()) {
        Some(Some(version)) if version >= MINIMUM_CLIENT => return,
        Some(Some(version)) => format!("`requiredMinimumVersion` lets {version} start, where {}", losses(version)),
        Some(None) => "`requiredMinimumVersion` is not a version, so the client drops it".to_owned(),
        None => "without `requiredMinimumVersion`, a user can start an older client that ignores `onFailure` and runs \
                 no hook under --bare"
            .to_owned(),
    };
    let fix = format!(r#"set "requiredMinimumVersion": "{MINIMUM_CLIENT}""#);
    report.add(("minimum-version", Severity::Error), &["requiredMinimumVersion"], message, fix);
}
