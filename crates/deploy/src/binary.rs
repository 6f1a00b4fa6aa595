//! Which binary the settings name. Removing a package must neither break the gate nor switch it off, so that is a copy
//! which no package manager knows of. The `.deb` and the `.rpm` are the exception: their scripts look after their binary.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, ensure};
use hookgate_local::binary_copy::{Origin, has_same_bytes};
use hookgate_platform::{Account, Os, is_elevated, is_writable, runs_programs, user_binary_path, user_writable_part};

use crate::agent;
use crate::install::InstallRequest;
use crate::install_record::Records;
use crate::places::{Root, Scope, is_same_file, own_binary};
use crate::support_file::SupportFile;

/// The binary to register, and what has to be written for it.
pub(crate) struct RegisteredBinary {
    pub path: PathBuf,
    pub files: Vec<SupportFile>,
    pub note: Option<String>,
}

impl RegisteredBinary {
    /// Writes nothing.
    pub fn choose(root: &Root, request: &InstallRequest, records: &Records<'_>) -> anyhow::Result<Self> {
        if let Some(named) = &request.binary {
            ensure!(
                !root.is_this_machine() || named.is_file(),
                "{} is no file, so every call would be refused",
                named.display()
            );
            return Ok(Self::as_it_is(named.clone()));
        }
        let own = own_binary()?;
        let is_systems = root.is_this_machine()
            && Os::current().binaries().into_iter().any(|usual| own == Path::new(usual) && root.has_lasting(usual));
        match request.scope {
            Scope::Managed => Self::for_everyone(root, own, is_systems, records),
            // A project's settings are shared, and only a path outside the home can be the same for everyone.
            Scope::Project if is_systems => Ok(Self::as_it_is(own)),
            Scope::User | Scope::Project => {
                let copy = user_copy().context("this account has no home: set HOME, or name a binary with --bin")?;
                if root.is_this_machine() && !nearest_folder(&copy).is_some_and(runs_programs) {
                    return Ok(Self::without_copy(own, &copy));
                }
                Self::copied(root, &own, copy)
            }
        }
    }

    fn for_everyone(root: &Root, own: PathBuf, is_systems: bool, records: &Records<'_>) -> anyhow::Result<Self> {
        let copy = managed_copy(root);
        let is_replaceable = is_elevated() && user_writable_part(&own).is_some();
        let must_copy =
            !root.is_this_machine() || records.has_placed(&copy) || is_replaceable || Os::current() == Os::Windows;
        if !must_copy && is_systems {
            Ok(Self::as_it_is(own))
        } else if must_copy || (is_elevated() && nearest_folder(&copy).is_some_and(is_writable)) {
            Self::copied(root, &own, copy)
        } else {
            Ok(Self::without_copy(own, &copy))
        }
    }

    fn as_it_is(path: PathBuf) -> Self {
        Self { path, files: Vec::new(), note: None }
    }

    fn without_copy(own: PathBuf, copy: &Path) -> Self {
        let note = format!(
            "hookgate cannot keep a copy at {}, so run `hookgate uninstall` before you remove {}, or every call is refused",
            copy.display(),
            own.display()
        );
        Self { note: Some(note), ..Self::as_it_is(own) }
    }

    fn copied(root: &Root, own: &Path, copy: PathBuf) -> anyhow::Result<Self> {
        if root.is_this_machine() && is_same_file(own, &copy) {
            return Ok(Self::as_it_is(copy));
        }
        let mut files = vec![SupportFile::own_binary(copy.clone())?];
        // The machine that an image is for does not have this binary.
        if root.is_this_machine() {
            let bytes = serde_json::to_vec(&Origin::at(own)?)?;
            files.push(SupportFile { path: Origin::file_of(&copy), bytes, is_program: false });
        }
        Ok(Self { files, ..Self::as_it_is(copy) })
    }
}

/// The copy that all of this account's own installations share.
pub fn user_copy() -> Option<PathBuf> {
    std::path::absolute(user_binary_path(Account::current().homes().first()?)).ok()
}

/// The place for a copy that everyone runs. On `PATH` it would overwrite or hide a package's own `hookgate`.
pub(crate) fn managed_copy(root: &Root) -> PathBuf {
    let os = Os::current();
    let is_taken = os.binaries().into_iter().any(|usual| belongs_to_package(root, Path::new(usual)));
    Path::new(if is_taken || root.has_file(os.private_binary()) { os.private_binary() } else { os.binary() }).into()
}

/// Whether npm, pip, pipx, uv or Cargo put this program there, and so may take it away.
pub(crate) fn belongs_to_package(root: &Root, program: &Path) -> bool {
    let entries = |folder: PathBuf, start: &'static str| {
        let found = fs::read_dir(folder).into_iter().flatten().flatten();
        found.filter(move |entry| entry.file_name().to_string_lossy().starts_with(start)).map(|entry| entry.path())
    };
    let Ok(file) = root.locate(program) else { return false };
    let Some(prefix) = file.ancestors().nth(2).filter(|_| file.is_file()) else { return false };
    let of_npm = file.iter().any(|folder| folder == "node_modules");
    let of_cargo = fs::read_to_string(prefix.join(".crates.toml")).is_ok_and(|crates| crates.contains("\"hookgate "));
    let of_python = entries(prefix.to_owned(), "lib")
        .flat_map(|libraries| entries(libraries, "python"))
        .flat_map(|python| ["site-packages", "dist-packages"].map(|name| python.join(name)))
        .any(|packages| entries(packages, "hookgate-").next().is_some());
    of_npm || of_cargo || of_python
}

/// Makes the copy that stands in for a package's binary the same as this one, if only root can have changed this one.
pub(crate) fn renew_private_copy(root: &Root) -> anyhow::Result<()> {
    let (own, copy) = (own_binary()?, Path::new(Os::current().private_binary()));
    let is_trusted = root.is_this_machine() && is_elevated() && user_writable_part(&own).is_none();
    if is_trusted && copy != Path::new(Os::current().binary()) && has_same_bytes(&own, copy).is_ok_and(|same| !same) {
        SupportFile::own_binary(copy.to_owned())?.write_shared(root)?;
    }
    Ok(())
}

/// A note for a user who runs another hookgate than their gate does. An upgrade to a new folder, as under nvm, leaves
/// the copy's origin unchanged, so the hook cannot notice it.
pub fn stale_copy_note() -> Option<String> {
    let copy = user_copy()?;
    let is_stale = !has_same_bytes(&env::current_exe().ok()?, &copy).ok()?;
    (is_stale && agent::registered_binaries(&Root::new(None).ok()?).contains(&copy))
        .then(|| format!("the gate runs another build of hookgate, {}; `hookgate install` renews it", copy.display()))
}

/// The account's copy, if it is there and no settings in sight name it.
pub fn unused_copy(root: &Root) -> Option<PathBuf> {
    let copy = user_copy().filter(|copy| !agent::registered_binaries(root).contains(copy))?;
    root.locate(&copy).ok().filter(|file| file.exists())
}

fn nearest_folder(file: &Path) -> Option<&Path> {
    file.ancestors().skip(1).find(|folder| folder.exists())
}
