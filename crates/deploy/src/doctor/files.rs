//! The binary and the policy, as they are on the disk.

use std::env;
use std::path::{Path, PathBuf};

use hookgate_local::machine::{Machine, current_project};
use hookgate_platform::{Os, managed_policy_path, user_writable_part};
use hookgate_policy::{LayerKind, Policy, PolicyError};

use super::report::DoctorReport;
use super::{Deployed, binary_copy, linking};
use crate::advice;
use crate::binary::user_copy;
use crate::places::{Root, Scope, is_same_file};

/// Whether the binary is there and safe to run.
pub(super) fn check_binary(
    root: &Root,
    gate: &Deployed<'_>,
    binary: &str,
    report: &mut DoctorReport,
) -> anyhow::Result<bool> {
    let path = Path::new(binary);
    if !path.is_absolute() || !root.has_file(binary) {
        report.fail(
            "binary",
            format!("{binary} is not there, so the gate cannot answer"),
            format!("put it back, or {}", gate.reinstall),
        );
        return Ok(false);
    }
    // A repository can name any program in its settings.
    let is_trusted = is_same_file(path, &env::current_exe()?) || user_copy().is_some_and(|copy| copy == path);
    if gate.scope == Scope::Project && root.is_this_machine() && !is_trusted {
        let fix = "if you trust it, run that binary's own `doctor`";
        report.warn("binary", format!("the project names {binary}, which is not this binary and was not run"), fix);
        return Ok(false);
    }
    check_not_user_writable(root, gate, "binary", &[path.to_owned()], binary, report);
    binary_copy::check(root, gate, path, report)?;
    if gate.is_managed() && Os::current() == Os::Linux {
        linking::check(binary, &root.locate(path)?, report);
    }
    Ok(true)
}

pub(super) fn check_policy(
    root: &Root,
    gate: &Deployed<'_>,
    machine: &Machine,
    named: Option<&str>,
    report: &mut DoctorReport,
) -> anyhow::Result<Option<Policy>> {
    let loaded = match named {
        _ if root.is_this_machine() => machine.policy(current_project().as_deref()).map_err(Into::into),
        Some(named) => Policy::from_file_read_only(&root.locate(Path::new(named))?).map_err(Into::into),
        None => root.default_policy(gate.scope.tier()),
    };
    let policy = match loaded {
        Ok(policy) => policy,
        Err(error) => {
            report.fail(
                "policy",
                format!("every call is refused: {error}"),
                "mend it, and check it with `hookgate policy lint`",
            );
            return Ok(None);
        }
    };
    if gate.is_managed() && policy.base().kind != LayerKind::Managed {
        let fix = format!("put a policy at {}", managed_policy_path().display());
        report.fail("policy", "there is no managed policy, so each user can set their own", fix);
        return Ok(Some(policy));
    }
    let mut layers: Vec<String> = policy
        .layers()
        .map(|layer| format!("{} ({})", layer.file().unwrap_or("standard"), layer.kind.name()))
        .collect();
    let mut files: Vec<PathBuf> = policy.base().sources.iter().filter_map(|source| source.path.clone()).collect();
    files.extend(named.map(PathBuf::from));
    // The user may write the layers below a managed one.
    let lower = if gate.is_managed() { layers.split_off(1) } else { Vec::new() };
    check_not_user_writable(root, gate, "policy", &files, &layers.join(", "), report);
    if !lower.is_empty() {
        report.ok("policy", format!("tightened by {}", lower.join(", ")));
    }
    for finding in advice::on_whole(&policy)? {
        let fix = finding.help.clone().unwrap_or_default();
        report.warn("policy", PolicyError { help: None, ..finding }.to_string(), fix);
    }
    if gate.is_managed() && root.is_this_machine() && !gate.files.is_empty() {
        check_not_user_writable(root, gate, "settings", &gate.files, "the managed files", report);
    }
    Ok(Some(policy))
}

pub(super) fn check_not_user_writable(
    root: &Root,
    gate: &Deployed<'_>,
    check: &'static str,
    files: &[PathBuf],
    name: &str,
    report: &mut DoctorReport,
) {
    // Under `--root`, the files do not yet have the owners that they will have on the machine.
    if !gate.is_managed() || !root.is_this_machine() {
        return report.ok(check, name);
    }
    match files.iter().find_map(|file| user_writable_part(file)) {
        Some(link) => report.fail(
            check,
            format!("{name}: a user can write {}, and so undercut the gate", link.display()),
            "let only an administrator own and write it",
        ),
        None => report.ok(check, format!("{name}: not writable by the user")),
    }
}
