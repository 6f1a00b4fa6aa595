//! Where a client's files are, and what they hold now.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::Context;
use hookgate_platform::{Account, is_private_file, part_not_only_roots};
use hookgate_settings::agent::{ALL, AgentSettings, ConfigFile, Configuration, Effect, Folders, Obstacle, Role};
use hookgate_settings::{ConfigDocument, Os, Settings, Tier};

use crate::install_record::RECORD_NAME;
use crate::places::{Root, read_if_there};

/// One client's files, by their paths on the machine that the root stands for.
pub struct AgentPlaces<'a> {
    pub root: &'a Root,
    pub agent: &'a dyn AgentSettings,
    pub user_folder: PathBuf,
    pub projects: Vec<PathBuf>,
    files: Vec<ConfigFile>,
}

impl<'a> AgentPlaces<'a> {
    /// For this account, in the current folder.
    pub fn current(root: &'a Root, agent: &'a dyn AgentSettings) -> anyhow::Result<Self> {
        let (folder, homes) = (agent.user_folder(), Account::current().homes());
        let user_folder = match env::var_os(folder.variable).filter(|path| !path.is_empty()) {
            Some(path) if folder.variable_is_home => std::path::absolute(path)?.join(folder.name),
            // Codex resolves the links in it, and names the result when it looks up a hook's trust.
            Some(path) => root.resolved(&std::path::absolute(path)?)?,
            None => {
                let home =
                    homes.first().with_context(|| format!("this account has no home: set {}", folder.variable))?;
                std::path::absolute(home)?.join(folder.name)
            }
        };
        let current = env::current_dir()?;
        let depth = current.ancestors().position(|folder| folder.join(".git").exists()).unwrap_or_default();
        let mut projects: Vec<PathBuf> = current.ancestors().take(depth + 1).map(Path::to_owned).collect();
        projects.retain(|project| !homes.contains(project));
        Ok(Self::new(root, agent, user_folder, &projects))
    }

    /// The managed files alone.
    pub fn managed(root: &'a Root, agent: &'a dyn AgentSettings) -> Self {
        Self {
            root,
            agent,
            user_folder: PathBuf::new(),
            projects: Vec::new(),
            files: managed_files(agent, Os::current()),
        }
    }

    pub fn new(root: &'a Root, agent: &'a dyn AgentSettings, user_folder: PathBuf, projects: &[PathBuf]) -> Self {
        let files = agent.files(&Folders { os: Os::current(), user: &user_folder, projects });
        Self { root, agent, user_folder, projects: projects.to_vec(), files }
    }

    pub fn file(&self, tier: Tier, role: Role) -> Option<&ConfigFile> {
        self.files.iter().find(|file| (file.tier, file.role) == (tier, role))
    }

    pub fn record(&self, tier: Tier) -> Option<PathBuf> {
        self.file(tier, Role::Hooks).and_then(record_beside)
    }

    /// What the client would find, and for each file that it cannot read, why not.
    pub fn read(&self) -> (Configuration, Vec<(&ConfigFile, String)>) {
        let (mut files, mut unreadable) = (Vec::new(), Vec::new());
        for file in &self.files {
            let settings = self.settings_in(file).unwrap_or_else(|error| {
                unreadable.push((file, format!("{}: {}", file.path.display(), error.root_cause())));
                Settings::new()
            });
            files.push((file.clone(), settings));
        }
        // The environment here says nothing of another machine's.
        let variable = if self.root.is_this_machine() { |name: &str| env::var(name).ok() } else { |_: &str| None };
        (Configuration { files, current_dir: env::current_dir().unwrap_or_default(), variable }, unreadable)
    }

    fn settings_in(&self, file: &ConfigFile) -> anyhow::Result<Settings> {
        let bytes = read_if_there(&self.root.locate(&file.path)?)?.unwrap_or_default();
        let document = ConfigDocument::parse(&bytes, file.syntax)?;
        anyhow::ensure!(!document.has_unreadable_mark(), "it starts with a byte-order mark");
        Ok(document.settings().clone())
    }

    /// All that keeps the gate of this tier from working as it should.
    pub fn obstacles(&self, tier: Tier, configuration: &Configuration) -> Vec<Obstacle> {
        let mut found = self.agent.obstacles(tier, configuration);
        found.extend(self.agent.locks(tier).iter().filter_map(|lock| lock.obstacle(tier, configuration)));
        // Under `--root`, the files do not yet have the owners that they will have on the machine.
        if tier == Tier::Managed && self.root.is_this_machine() {
            let written = [Role::Hooks, Role::Options].into_iter().filter_map(|role| self.file(tier, role));
            found.extend(written.filter(|file| file.path.exists()).filter_map(|file| self.wrong_access(file)));
        }
        found
    }

    fn wrong_access(&self, file: &ConfigFile) -> Option<Obstacle> {
        let (path, title) = (file.path.display(), self.agent.title());
        let cause = match part_not_only_roots(&file.path).filter(|_| self.agent.needs_root_as_owner()) {
            Some(part) => format!("{title} skips {path}: {} is not root's, or others can write it", part.display()),
            None if is_private_file(&file.path) => format!("users cannot read {path}, so neither can their {title}"),
            None => return None,
        };
        let effect = if file.role == Role::Hooks { Effect::Off } else { Effect::Weakened };
        Some(Obstacle { effect, cause, fix: "let root own it, everyone read it, and no one else write it".to_owned() })
    }
}

pub(super) fn managed_files(agent: &dyn AgentSettings, os: Os) -> Vec<ConfigFile> {
    let mut files = agent.files(&Folders { os, user: Path::new(""), projects: &[] });
    files.retain(|file| file.tier == Tier::Managed);
    files
}

/// Where each client's managed installation has its record.
pub fn managed_records() -> impl Iterator<Item = PathBuf> {
    let files = ALL.into_iter().flat_map(|agent| managed_files(agent, Os::current()));
    files.filter(|file| file.role == Role::Hooks).filter_map(|file| record_beside(&file))
}

/// Not in a folder of drop-ins, where the client would take it for hooks.
fn record_beside(hooks: &ConfigFile) -> Option<PathBuf> {
    let sibling = if hooks.is_drop_in { hooks.path.parent()? } else { &hooks.path };
    Some(sibling.with_file_name(RECORD_NAME))
}
