//! The installed client: its version, and events that the gate is not on.

use hookgate_local::checked_client;
use hookgate_local::machine::Machine;
use hookgate_model::ClientVersion;
use hookgate_settings::{MINIMUM_CLIENT, losses};

use super::report::DoctorReport;
use super::settings::Registration;
use crate::client::InstalledClient;

pub fn check(
    gate: &Registration,
    client: &anyhow::Result<Option<InstalledClient>>,
    machine: Option<&Machine>,
    report: &mut DoctorReport,
) {
    let client = match client {
        Ok(Some(client)) => client,
        Ok(None) => {
            return report.warn("client", "`claude` is not on PATH, so it was not checked", "name it with --client");
        }
        Err(error) => {
            return report.fail("client", error.to_string(), "repair Claude Code, or name another with --client");
        }
    };
    let (version, name) = (client.version, format!("Claude Code {} at {}", client.version, client.path.display()));
    let required = gate.settings.get("requiredMinimumVersion").and_then(|minimum| minimum.as_str()?.parse().ok());
    let update = "update Claude Code";
    if let Some(required) = required.filter(|required: &ClientVersion| gate.is_managed() && version < *required) {
        return report.fail("client", format!("{name} will not start: the settings require {required}"), update);
    }
    let ungoverned: Vec<&str> = client.new_events().map(String::as_str).filter(|event| !gate.is_on(event)).collect();
    if !ungoverned.is_empty() {
        let detail = format!("{name} has new events that the gate is not registered on: {}", ungoverned.join(", "));
        return report.fail("client", detail, gate.reinstall());
    }
    if !client.is_fully_known() {
        return report.warn(
            "client",
            format!("{name} did not list its events, so a new one may be ungoverned"),
            "upgrade hookgate",
        );
    }
    if version < MINIMUM_CLIENT {
        report.warn("client", format!("on {name}, {}", losses(version).collect::<Vec<_>>().join("; ")), update);
    } else {
        report.ok("client", format!("the gate is on every event of {name}"));
    }
    // A folder that cannot be written has been reported with the ledger.
    drop(machine.map(|machine| checked_client::mark(&machine.state_dir, version)));
}
