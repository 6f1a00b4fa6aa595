//! Each gate under the managed settings: the action happens without the rule, and not with it.

use hookgate_probe::Scenario;
use hookgate_sandbox::{Report, Sandbox};

pub fn stage(sandbox: &Sandbox, scenario: &Scenario) {
    for (path, text) in scenario.files {
        sandbox.write(path, text);
    }
    sandbox.write("/etc/claude-code/managed-settings.d/10-scenario.json", &scenario.settings.to_string());
}

/// Whether the action happened.
pub fn play(sandbox: &mut Sandbox, scenario: &Scenario) -> (bool, Report) {
    let report = sandbox.client(&scenario.run);
    (scenario.happened(&report, &sandbox.host_path(".")), report)
}
