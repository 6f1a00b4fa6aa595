//! The policy and the binary that an installation names, and the copies of them that it puts in place.

use std::path::PathBuf;

use anyhow::ensure;
use hookgate_local::binary_copy::Origin;
use hookgate_platform::{managed_policy_path, refresh_account_list};
use hookgate_policy::Policy;
use hookgate_settings::Endpoint;

use crate::binary::RegisteredBinary;
use crate::fleet::leave::is_enrolled;
use crate::install::InstallRequest;
use crate::install_record::Records;
use crate::places::{Root, Scope, absolute_text};
use crate::support_file::SupportFile;
use crate::{advice, agent};

pub struct Placement {
    pub policy: Policy,
    policy_path: Option<PathBuf>,
    pub endpoint: Endpoint,
    /// Whether the policy is the user's own choice.
    pub own_policy: bool,
    pub support_files: Vec<SupportFile>,
    note_on_binary: Option<String>,
}

impl Placement {
    /// Writes nothing.
    pub fn new(root: &Root, request: &InstallRequest, records: &Records<'_>) -> anyhow::Result<Self> {
        let is_managed = request.scope == Scope::Managed;
        ensure!(
            !is_managed || !is_enrolled(root),
            "this machine gets its policy and settings from a fleet, and the next `hookgate sync` would undo this; publish \
             a bundle, or leave the fleet with `hookgate uninstall --scope managed`"
        );
        let policy = root.base_policy(request.policy.as_deref(), request.scope.tier())?;
        let mut support_files = Vec::new();
        let policy_path = place_policy(request, root, &policy, &mut support_files)?;
        let binary = RegisteredBinary::choose(root, request, records)?;
        support_files.extend(binary.files);
        let endpoint = Endpoint::Command {
            binary: absolute_text(&binary.path)?,
            policy: policy_path.as_deref().map(absolute_text).transpose()?,
            state_dir: request.state_dir.as_deref().map(absolute_text).transpose()?,
        };
        let own_policy = !is_managed && policy_path.as_deref().is_some_and(|path| path != managed_policy_path());
        Ok(Self { policy, policy_path, endpoint, own_policy, support_files, note_on_binary: binary.note })
    }

    /// Advice on the policy, and what the installation for the agent `name` means for the other clients.
    pub fn notes(&self, root: &Root, name: &str) -> anyhow::Result<Vec<String>> {
        let mut notes: Vec<String> = advice::on_whole(&self.policy)?.iter().map(ToString::to_string).collect();
        if let Some(policy) = self.support_files.iter().find(|file| file.path == managed_policy_path()) {
            let is_new = std::fs::read(root.locate(&policy.path)?).is_ok_and(|present| present != policy.bytes);
            let others = agent::with_managed_gate(root).filter(|other| is_new && *other != name);
            notes.extend(others.map(|other| format!("the new managed policy also holds for {other}")));
        }
        notes.extend(self.note_on_binary.clone());
        notes.extend(agent::ungoverned(root, name).into_iter().map(|(fact, fix)| format!("{fact}: {fix}")));
        Ok(notes)
    }

    /// Writes what makes a managed hook quick and what users cannot write themselves: the compiled policy, and the list of
    /// the directory's accounts. Without them the hook is only slower.
    pub fn write_caches(&self, root: &Root, scope: Scope) {
        if scope == Scope::Managed && root.is_this_machine() {
            let policy = self.policy_path.as_deref().and_then(|path| Policy::from_file(path).ok());
            drop(policy.map(|policy| policy.keep_compiled()));
            drop(refresh_account_list());
        }
    }

    pub fn policy_name(&self) -> String {
        let named = self.policy_path.as_ref().map(|path| path.display().to_string());
        named.or(self.policy.base().file().map(str::to_owned)).unwrap_or("standard (built in)".to_owned())
    }

    pub fn paths(&self) -> Vec<PathBuf> {
        let paths = self.support_files.iter().map(|file| file.path.clone());
        // The file that names a copy's origin is a detail of that copy.
        paths.filter(|path| *path != Origin::file_of(path)).collect()
    }
}

/// The path that the hook gets as `--policy`.
fn place_policy(
    request: &InstallRequest,
    root: &Root,
    policy: &Policy,
    support_files: &mut Vec<SupportFile>,
) -> anyhow::Result<Option<PathBuf>> {
    let given = request.policy.as_deref().map(std::path::absolute).transpose()?;
    let on_machine = given.as_deref().and_then(|file| root.name_of(file));
    if request.scope != Scope::Managed {
        return Ok(on_machine.or(given));
    }
    let usual = managed_policy_path();
    let system_folder = usual.ancestors().nth(2).unwrap_or(usual);
    if let Some(path) = on_machine.filter(|path| path.starts_with(system_folder)) {
        return Ok(Some(path));
    }
    if given.is_some() || !root.locate(usual)?.exists() {
        support_files.push(SupportFile {
            path: usual.to_owned(),
            bytes: policy.flatten()?.into_bytes(),
            is_program: false,
        });
    }
    Ok(Some(usual.to_owned()))
}
