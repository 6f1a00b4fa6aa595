//! Whether the registered binary is up to date, and will outlast its package.

use std::env;
use std::path::Path;

use hookgate_local::binary_copy::{Origin, OriginState, has_same_bytes};
use hookgate_platform::Os;

use super::Deployed;
use super::report::DoctorReport;
use crate::binary::{belongs_to_package, user_copy};
use crate::fleet::leave::is_enrolled;
use crate::places::Root;

pub(super) fn check(root: &Root, gate: &Deployed<'_>, binary: &Path, report: &mut DoctorReport) -> anyhow::Result<()> {
    let (name, file) = (binary.display(), root.locate(binary)?);
    if belongs_to_package(root, binary) {
        let problem = format!("{name} belongs to a package, and every call is refused once that is removed");
        report.warn("binary", problem, "run `hookgate install` again without --bin, so that it registers a copy");
        return Ok(());
    }
    let origin = Origin::of(&file).filter(|_| root.is_this_machine());
    let is_copy = origin.is_some()
        || user_copy().is_some_and(|copy| copy == binary)
        || binary == Path::new(Os::current().private_binary())
        || (root.is_this_machine() && binary == Path::new(Os::current().binary()));
    if let Some(origin) = origin.filter(|origin| origin.state(&file) == Some(OriginState::Changed)) {
        let problem = format!("{name} is a copy of {}, which has changed since", origin.path.display());
        report.warn("binary", problem, format!("if that was an upgrade, use it to {}", gate.reinstall));
    } else if is_copy && has_same_bytes(&env::current_exe()?, &file).is_ok_and(|same| !same) {
        let fix = if is_enrolled(root) { "have an administrator copy it there" } else { &gate.reinstall };
        let problem = format!("{name} is another build of hookgate than this one");
        report.warn("binary", problem, format!("if this one is newer, {fix}"));
    }
    Ok(())
}
