//! A client's files with hookgate in them.

use std::path::PathBuf;

use anyhow::Context;
use hookgate_settings::agent::{Addition, AgentSettings, ConfigFile, Role, remove_gate};
use hookgate_settings::{ConfigDocument, Settings, Tier, merge, unmerge_with};
use serde_json::Value;

use super::AgentPlaces;
use crate::file_changes::{FileChanges, FileKind};
use crate::install_record::{FileEdit, Records};
use crate::places::{Root, Scope, read_if_there};
use crate::support_file::SupportFile;

pub struct AgentInstallation<'a> {
    agent: &'a dyn AgentSettings,
    scope: Scope,
    hooks: OpenFile,
    options: Option<OpenFile>,
    pub records: Records<'a>,
}

struct OpenFile {
    config: ConfigFile,
    /// Where it is on this disk.
    located: PathBuf,
    is_linked: bool,
    bytes: Option<Vec<u8>>,
    document: ConfigDocument,
}

impl<'a> AgentInstallation<'a> {
    /// Reads everything, and refuses a file that it cannot parse.
    pub fn open(places: &AgentPlaces<'a>, scope: Scope) -> anyhow::Result<Self> {
        let AgentPlaces { root, agent, .. } = *places;
        let unsupported =
            || format!("the gate goes into {} for a user or with --scope managed, not for a project", agent.title());
        let tier = Some(scope.tier()).filter(|_| scope != Scope::Project).with_context(unsupported)?;
        let (hooks, record) = places.file(tier, Role::Hooks).zip(places.record(tier)).with_context(unsupported)?;
        Ok(Self {
            agent,
            scope,
            hooks: OpenFile::read(root, hooks)?,
            options: places.file(tier, Role::Options).map(|file| OpenFile::read(root, file)).transpose()?,
            records: Records::open(root, &record, scope)?,
        })
    }

    /// Where the file of hooks is on this disk.
    pub fn file(&self) -> PathBuf {
        self.hooks.located.clone()
    }

    /// The options that hookgate did not write.
    pub fn options_of_others(&self) -> Settings {
        let edit = self.records.own.options.clone().unwrap_or_default();
        self.options.as_ref().map(|file| file.without(file.present().clone(), &edit)).unwrap_or_default()
    }

    /// The changes that replace any earlier installation.
    pub fn install(mut self, addition: &Addition, support_files: &[SupportFile]) -> anyhow::Result<FileChanges> {
        let record = &mut self.records.own;
        let hooks = self.hooks.with(self.hooks.present().clone(), &addition.hooks, &mut record.hooks)?;
        let mut options = None;
        if let Some(file) = &self.options {
            let (mut present, mut addition) = (file.present().clone(), addition.options.clone());
            if self.scope.tier() == Tier::Personal {
                self.agent.follow_moves(&self.hooks.config, self.hooks.present(), &hooks, &mut present);
                addition.extend(self.agent.trust(&self.hooks.config, &hooks));
            }
            options = Some((file, file.with(present, &addition, record.options.get_or_insert_default())?));
        }
        let mut changes = FileChanges::new(self.scope);
        self.records.install(support_files, &mut changes)?;
        // The hooks come last, so that they never name a file that is not there yet.
        if let Some(((file, settings), edit)) = options.zip(self.records.own.options.as_ref()) {
            file.save(&settings, edit, &mut changes)?;
        }
        self.hooks.save(&hooks, &self.records.own.hooks, &mut changes)?;
        Ok(changes)
    }

    /// The changes that take the gate out.
    pub fn uninstall(self) -> anyhow::Result<FileChanges> {
        let (record, mut changes) = (&self.records.own, FileChanges::new(self.scope));
        let hooks = self.hooks.without(self.hooks.present().clone(), &record.hooks);
        self.hooks.save(&hooks, &record.hooks, &mut changes)?;
        if let Some(file) = &self.options {
            let (mut present, edit) = (file.present().clone(), record.options.clone().unwrap_or_default());
            self.agent.follow_moves(&self.hooks.config, self.hooks.present(), &hooks, &mut present);
            file.save(&file.without(present, &edit), &edit, &mut changes)?;
        }
        self.records.uninstall(self.agent.name(), &mut changes)?;
        Ok(changes)
    }
}

impl OpenFile {
    fn read(root: &Root, config: &ConfigFile) -> anyhow::Result<Self> {
        let located = root.locate(&config.path)?;
        let bytes = read_if_there(&located)?;
        // A drop-in is hookgate's own file, so whatever it holds is replaced.
        let kept = bytes.as_deref().filter(|_| !config.is_drop_in).unwrap_or_default();
        let document = ConfigDocument::parse(kept, config.syntax).with_context(|| left_alone(&located))?;
        Ok(Self { config: config.clone(), is_linked: root.is_link(&config.path)?, located, bytes, document })
    }

    fn present(&self) -> &Settings {
        self.document.settings()
    }

    fn without(&self, mut settings: Settings, edit: &FileEdit) -> Settings {
        // A hook of hookgate's in the second file is one that somebody put there, and is theirs.
        unmerge_with(&mut settings, &edit.changes, if self.config.role == Role::Hooks { remove_gate } else { |_| () });
        settings
    }

    /// `settings` with `addition` in place of the earlier one. `edit` then says how to undo that.
    fn with(&self, settings: Settings, addition: &Settings, edit: &mut FileEdit) -> anyhow::Result<Settings> {
        if self.present().is_empty() && !self.config.is_drop_in {
            edit.blank.clone_from(&self.bytes);
        }
        let mut settings = self.without(settings, edit);
        edit.changes = merge(&mut settings, addition).with_context(|| left_alone(&self.located))?;
        // The gate keeps its place when someone has since added a hook after it.
        Ok(if is_same_in_any_order(&settings, self.present()) { self.present().clone() } else { settings })
    }

    /// A file that hookgate made goes when nothing is left in it.
    fn save(&self, settings: &Settings, edit: &FileEdit, changes: &mut FileChanges) -> anyhow::Result<()> {
        let is_unchanged = settings == self.present() && !self.config.is_drop_in;
        if is_unchanged && (settings.is_empty() || !self.document.has_unreadable_mark()) {
            return Ok(());
        }
        let text = self.document.rewritten(settings).with_context(|| left_alone(&self.located))?;
        let content = match &edit.blank {
            // Comments count too.
            _ if !matches!(text.trim(), "" | "{}") => Some(text.into_bytes()),
            Some(blank)
                if ConfigDocument::parse(blank, self.config.syntax).is_ok_and(|old| old.settings().is_empty()) =>
            {
                Some(blank.clone())
            }
            _ => self.is_linked.then(|| text.into_bytes()),
        };
        changes.set(&self.located, FileKind::Settings, content);
        Ok(())
    }
}

fn left_alone(file: &std::path::Path) -> String {
    format!("{} was left as it is", file.display())
}

/// Whether they differ in nothing but the order within lists.
fn is_same_in_any_order(one: &Settings, other: &Settings) -> bool {
    let sorted = |items: &[Value]| {
        let mut items = items.to_vec();
        items.iter_mut().for_each(Value::sort_all_objects);
        items.sort_by_cached_key(Value::to_string);
        items
    };
    one.len() == other.len()
        && one.iter().all(|(key, value)| match (value, other.get(key)) {
            (Value::Object(one), Some(Value::Object(other))) => is_same_in_any_order(one, other),
            (Value::Array(one), Some(Value::Array(other))) => sorted(one) == sorted(other),
            (value, other) => Some(value) == other,
        })
}
