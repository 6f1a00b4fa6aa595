//! Which files a client reads, and what they hold.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::get;
use crate::{Os, Settings, Syntax, Tier};

/// Where a client keeps a user's settings.
pub struct UserFolder {
    /// Its name in the home.
    pub name: &'static str,
    /// The variable that moves it.
    pub variable: &'static str,
    /// Whether the variable stands for the home, and not for the folder itself.
    pub variable_is_home: bool,
}

pub struct Folders<'a> {
    pub os: Os,
    /// The client's folder for this account.
    pub user: &'a Path,
    /// The folders whose project settings the client may read, the nearest first.
    pub projects: &'a [PathBuf],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The gate is registered in it.
    Hooks,
    /// hookgate sets options in it.
    Options,
    /// hookgate only reads it.
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConfigFile {
    pub path: PathBuf,
    pub syntax: Syntax,
    pub tier: Tier,
    pub role: Role,
    /// Whether it is hookgate's own file, in a folder of which the client reads every file.
    pub is_drop_in: bool,
}

impl ConfigFile {
    pub(super) fn new(path: impl Into<PathBuf>, syntax: Syntax, tier: Tier, role: Role) -> Self {
        Self { path: path.into(), syntax, tier, role, is_drop_in: false }
    }

    /// The file `name` in each project folder.
    pub(super) fn of_projects(folders: &Folders<'_>, name: &str, syntax: Syntax) -> Vec<Self> {
        let in_project = |project: &PathBuf| Self::new(project.join(name), syntax, Tier::Personal, Role::Other);
        folders.projects.iter().map(in_project).collect()
    }
}

/// What a client would find if it started now.
pub struct Configuration {
    /// In the order of [`AgentSettings::files`](super::AgentSettings::files). A file that is missing or cannot be read
    /// has no settings.
    pub files: Vec<(ConfigFile, Settings)>,
    /// The folder that it would start in.
    pub current_dir: PathBuf,
    /// Looks a variable up in the environment that it would have.
    pub variable: fn(&str) -> Option<String>,
}

impl Configuration {
    pub fn written(&self, tier: Tier, role: Role) -> Option<(&ConfigFile, &Settings)> {
        self.files
            .iter()
            .find(|(file, _)| (file.tier, file.role) == (tier, role))
            .map(|(file, settings)| (file, settings))
    }

    /// Each file that sets this key, with the value. The first is the one in force.
    pub(super) fn values(&self, keys: &[&str]) -> impl Iterator<Item = (&ConfigFile, &Value)> {
        self.files.iter().filter_map(move |(file, settings)| Some((file, get(settings, keys)?)))
    }

    /// The file whose value for this key is in force, if that is `value`.
    pub(super) fn setting(&self, keys: &[&str], value: bool) -> Option<&ConfigFile> {
        self.values(keys).next().filter(|(_, found)| **found == value).map(|(file, _)| file)
    }

    /// The managed file that turns this lock on.
    pub(super) fn locking(&self, key: &str) -> Option<&ConfigFile> {
        let is_on = |(file, value): &(&ConfigFile, &Value)| {
            file.tier == Tier::Managed && file.role != Role::Other && **value == true
        };
        self.values(&[key]).find(is_on).map(|(file, _)| file)
    }
}
