//! Where the client's settings and hookgate's files are, on this machine or in a tree for another.

use std::io::{self, ErrorKind, Read};
use std::path::{Component, Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, bail};
use hookgate_model::MAX_SETTINGS_BYTES;
use hookgate_platform::{Account, managed_policy_path, project_policy_path, user_policy_path};
use hookgate_policy::Policy;
use hookgate_settings::sandbox::Target;
use hookgate_settings::{Os, Tier};
use serde::Serialize;

const MAX_LINKS: usize = 40;

/// Whose settings hookgate is registered in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    User,
    /// The project in the current folder.
    Project,
    /// Everyone on the machine, with locks that users cannot lift.
    Managed,
}

impl Scope {
    pub fn settings_file(self) -> anyhow::Result<PathBuf> {
        Ok(match self {
            Self::User => client_config_dir()?.join("settings.json"),
            Self::Project => env::current_dir()?.join(".claude").join("settings.json"),
            Self::Managed => Os::current().managed_settings().into(),
        })
    }

    pub(crate) fn sandbox_target(self) -> Target {
        match self {
            Self::User => Target::User,
            Self::Project => Target::Project,
            Self::Managed => Target::Managed,
        }
    }

    pub fn tier(self) -> Tier {
        if self == Self::Managed { Tier::Managed } else { Tier::Personal }
    }
}

/// What a settings file is meant to be, going by its path: managed, unless it lies in a `.claude` folder.
pub fn tier_of_file(file: &Path) -> Tier {
    let file = std::path::absolute(file).unwrap_or_default();
    let is_personal =
        ["settings.json", "settings.local.json"].iter().any(|name| file.ends_with(Path::new(".claude").join(name)));
    if is_personal { Tier::Personal } else { Tier::Managed }
}

pub fn client_config_dir() -> anyhow::Result<PathBuf> {
    let folder = hookgate_platform::client_config_dir();
    Ok(std::path::absolute(folder.context("this account has no home: set HOME or CLAUDE_CONFIG_DIR")?)?)
}

/// This machine's file system, or a folder that stands for another's.
pub struct Root(Option<PathBuf>);

impl Root {
    pub fn new(folder: Option<&Path>) -> anyhow::Result<Self> {
        Ok(Self(folder.map(|folder| resolve(Path::new("/"), &std::path::absolute(folder)?)).transpose()?))
    }

    pub fn is_this_machine(&self) -> bool {
        self.0.is_none()
    }

    /// Where the machine's `path` is on this disk. Links are followed, and none can lead out of the root.
    pub fn locate(&self, path: &Path) -> anyhow::Result<PathBuf> {
        resolve(self.0.as_deref().unwrap_or(Path::new("/")), path)
    }

    /// The machine's `path` with its links followed.
    pub fn resolved(&self, path: &Path) -> anyhow::Result<PathBuf> {
        let located = self.locate(path)?;
        Ok(self.name_of(&located).unwrap_or(located))
    }

    /// Whether the last part of the machine's `path` is a symbolic link.
    pub fn is_link(&self, path: &Path) -> anyhow::Result<bool> {
        let (folder, file) = (self.locate(path.parent().unwrap_or(path))?, self.locate(path)?);
        Ok(path.file_name().is_some_and(|name| folder.join(name) != file))
    }

    pub fn has_file(&self, path: &str) -> bool {
        self.locate(path.as_ref()).is_ok_and(|file| file.is_file())
    }

    pub fn remove_if_there(&self, path: &Path) -> anyhow::Result<()> {
        let file = self.locate(path)?;
        if file.exists() {
            fs::remove_file(&file).with_context(|| format!("cannot remove {}", file.display()))?;
        }
        Ok(())
    }

    /// Whether there is a binary at `path` that no package manager will take away from under the gate.
    pub fn has_lasting(&self, path: &str) -> bool {
        self.has_file(path) && !crate::binary::belongs_to_package(self, path.as_ref())
    }

    /// The first of an administrator's places for the binary that has a lasting one.
    pub fn system_binary(&self) -> Option<&'static str> {
        let os = Os::current();
        os.binaries().into_iter().chain([os.private_binary()]).find(|place| self.has_lasting(place))
    }

    /// The path that `file` will have on the machine that the root stands for. `None` if it lies outside the root.
    pub fn name_of(&self, file: &Path) -> Option<PathBuf> {
        let Some(root) = &self.0 else { return Some(file.to_owned()) };
        Some(Path::new("/").join(resolve(Path::new("/"), file).ok()?.strip_prefix(root).ok()?))
    }

    /// The policies that the hook reads below the base: the user's, and at project scope the project's too.
    pub fn own_policies(&self, scope: Scope) -> anyhow::Result<Vec<Policy>> {
        let user =
            Account::current().homes().first().filter(|_| scope != Scope::Managed).map(|home| user_policy_path(home));
        let project = Some(project_policy_path(&env::current_dir()?)).filter(|_| scope == Scope::Project);
        let files: Vec<PathBuf> =
            user.iter().chain(&project).map(|path| self.locate(path)).collect::<Result<_, _>>()?;
        Ok(files
            .iter()
            .filter(|file| file.exists())
            .map(|file| Policy::from_file_read_only(file))
            .collect::<Result<_, _>>()?)
    }

    /// The base policy of a hook that is given `named` as `--policy`.
    pub fn base_policy(&self, named: Option<&Path>, tier: Tier) -> anyhow::Result<Policy> {
        named.map_or_else(|| self.default_policy(tier), |file| Ok(Policy::from_file_read_only(file)?))
    }

    /// The base policy that a hook without `--policy` finds. A user's own file counts for personal settings only.
    pub fn default_policy(&self, tier: Tier) -> anyhow::Result<Policy> {
        let homes = if tier == Tier::Personal { Account::current().homes() } else { Vec::new() };
        for path in
            [managed_policy_path().to_owned()].into_iter().chain(homes.iter().map(|home| user_policy_path(home)))
        {
            let file = self.locate(&path)?;
            if file.exists() {
                return Ok(Policy::from_file_read_only(&file)?);
            }
        }
        Ok(Policy::built_in("standard")?)
    }
}

/// Like `canonicalize`, but below `root`, and for files that are not there yet.
fn resolve(root: &Path, path: &Path) -> anyhow::Result<PathBuf> {
    let (mut real, mut rest, mut links) = (root.to_owned(), path.to_owned(), 0);
    loop {
        let mut components = rest.components();
        let Some(first) = components.next() else { return Ok(real) };
        let mut next = components.as_path().to_owned();
        match first {
            Component::Prefix(_) | Component::RootDir if root.parent().is_none() => real.push(first),
            Component::Prefix(_) | Component::RootDir => real = root.to_owned(),
            Component::ParentDir if real != root => drop(real.pop()),
            Component::ParentDir | Component::CurDir => {}
            Component::Normal(name) => match fs::read_link(real.join(name)) {
                Ok(_) if links == MAX_LINKS => bail!("{} is a loop of symbolic links", path.display()),
                Ok(target) => (next, links) = (target.join(next), links + 1),
                Err(_) => real.push(name),
            },
        }
        rest = next;
    }
}

/// Reads one byte more than the limit at most, which is enough for the parser to refuse the file.
pub fn read_settings(source: impl Read) -> io::Result<Vec<u8>> {
    read_past(source, MAX_SETTINGS_BYTES)
}

fn read_past(source: impl Read, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub fn read_if_there(file: &Path) -> anyhow::Result<Option<Vec<u8>>> {
    read_up_to(file, MAX_SETTINGS_BYTES)
}

pub(crate) fn read_up_to(file: &Path, limit: usize) -> anyhow::Result<Option<Vec<u8>>> {
    match fs::File::open(file).and_then(|source| read_past(source, limit)) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error).with_context(|| format!("cannot read {}", file.display())),
    }
}

/// This binary, by its name on `PATH` if it has one: a package manager keeps that name across upgrades.
pub fn own_binary() -> anyhow::Result<PathBuf> {
    let running = env::current_exe().context("cannot tell where this binary is; name it with --bin")?;
    let name = format!("hookgate{}", env::consts::EXE_SUFFIX);
    let path = env::var_os("PATH").unwrap_or_default();
    let mut on_path = env::split_paths(&path).filter(|folder| folder.is_absolute()).map(|folder| folder.join(&name));
    Ok(on_path.find(|file| is_same_file(file, &running)).unwrap_or(running))
}

pub fn is_same_file(one: &Path, other: &Path) -> bool {
    one.canonicalize().is_ok_and(|one| other.canonicalize().is_ok_and(|other| one == other))
}

/// A path as it goes into settings.
pub fn absolute_text(path: &Path) -> anyhow::Result<String> {
    let text = std::path::absolute(path)?.into_os_string().into_string();
    text.ok().with_context(|| format!("{} is not UTF-8, so it cannot go into settings", path.display()))
}
