//! The shell wrapper: whether it is there where the policy needs it, and runs the gate's binary with the gate's policy.

use std::fs;
use std::path::Path;

use hookgate_model::text::decode;
use hookgate_platform::mode_of;
use hookgate_policy::Policy;

use super::files::check_not_user_writable;
use super::report::DoctorReport;
use super::settings::Registration;
use crate::places::{Root, Scope};
use crate::wrapper;

const ANY_EXECUTE_BIT: u32 = 0o111;

pub fn check(root: &Root, gate: &Registration, policy: &Policy, report: &mut DoctorReport) {
    let prefix = gate.settings.get("env").and_then(|env| env.get(wrapper::VARIABLE)?.as_str());
    match prefix.filter(|prefix| wrapper::is_ours(prefix)) {
        Some(script) => match defect(root, gate, script) {
            Some(defect) => report.fail("wrapper", format!("{script} {defect}"), gate.reinstall()),
            None => check_not_user_writable(root, &gate.deployed(), "wrapper", &[script.into()], script, report),
        },
        // `[output]` can be turned on after the settings were written.
        None if wrapper::is_needed(root, Scope::Managed, policy) => report.warn(
            "wrapper",
            "[output] covers Bash, but no shell-prefix wrapper is set up, so some of its output is not rewritten",
            "run `hookgate install` on this machine with the same scope and options, or render with --wrapper",
        ),
        None => {}
    }
}

fn defect(root: &Root, gate: &Registration, script: &str) -> Option<&'static str> {
    let Some(file) = root.locate(Path::new(script)).ok().filter(|file| file.is_file()) else {
        return Some("is missing, so no Bash call runs");
    };
    if file.metadata().is_ok_and(|file| mode_of(&file) & ANY_EXECUTE_BIT == 0) {
        return Some("is not executable, so no Bash call runs");
    }
    let Ok(bytes) = fs::read(&file) else { return Some("cannot be read, so no Bash call runs") };
    (!wrapper::is_script_of(&decode(&bytes).text, &gate.endpoint))
        .then_some("does not run the gate's binary with the gate's policy and state folder")
}
