//! Claude Code's settings file with hookgate in it.

use std::path::PathBuf;

use anyhow::{Context, ensure};
use hookgate_agents::Claude;
use hookgate_model::{Agent, Event, MAX_SETTINGS_BYTES};
use hookgate_settings::{Document, Plan, RenderError, Settings, gate_events, merge, unmerge};

use crate::file_changes::{FileChanges, FileKind};
use crate::install_record::{InstallRecord, Records, is_record};
use crate::places::{Root, Scope, read_if_there};
use crate::support_file::SupportFile;

pub struct Installation<'a> {
    scope: Scope,
    pub file: PathBuf,
    is_linked: bool,
    bytes: Option<Vec<u8>>,
    document: Document,
    pub records: Records<'a>,
}

impl<'a> Installation<'a> {
    /// Reads everything, and refuses a file that it cannot parse.
    pub fn open(root: &'a Root, scope: Scope) -> anyhow::Result<Self> {
        let path = scope.settings_file()?;
        let file = root.locate(&path)?;
        let bytes = read_if_there(&file)?;
        let document = Document::parse(bytes.as_deref().unwrap_or_default())
            .with_context(|| format!("{} was left as it is", file.display()))?;
        let records = Records::open(root, &InstallRecord::path(scope)?, scope)?;
        Ok(Self { scope, file, is_linked: root.is_link(&path)?, bytes, document, records })
    }

    /// The settings as they would be without hookgate.
    pub fn without_gate(&self) -> Settings {
        let mut settings = self.document.settings().clone();
        unmerge(&mut settings, &self.records.own.hooks.changes);
        settings
    }

    /// The events that the gate is registered on and that this version of hookgate does not know.
    pub fn new_events(&self) -> Vec<String> {
        let events = gate_events(self.document.settings()).into_iter();
        events.filter(|event| !Event::named(event).is_known()).map(str::to_owned).collect()
    }

    /// Replaces any earlier installation. Gives the new content, and whether anything changed.
    pub fn install(
        mut self,
        addition: &Settings,
        plan: Plan,
        support_files: &[SupportFile],
    ) -> anyhow::Result<(Vec<u8>, bool)> {
        let (mut settings, left_alone) = (self.without_gate(), format!("{} was left as it is", self.file.display()));
        let receipt = merge(&mut settings, addition).context(left_alone.clone())?;
        let (content, mut changes) = (self.document.rewritten(&settings), FileChanges::new(self.scope));
        ensure!(content.len() <= MAX_SETTINGS_BYTES, "{left_alone}: {}", RenderError::TooLarge);
        let record = &mut self.records.own;
        record.hooks.changes = receipt;
        if self.document.settings().is_empty() {
            record.hooks.blank = self.bytes;
        }
        record.plan = (self.scope == Scope::Managed || plan.sandbox.is_some()).then_some(plan);

        self.records.install(support_files, &mut changes)?;
        // The settings come last, so that they never name a file that is not there yet.
        changes.set(&self.file, FileKind::Settings, Some(content.clone()));
        Ok((content, changes.apply()?.iter().any(|file| !is_record(file))))
    }

    /// Gives the files that changed.
    pub fn uninstall(self) -> anyhow::Result<Vec<PathBuf>> {
        let (settings, mut changes) = (self.without_gate(), FileChanges::new(self.scope));
        if settings != *self.document.settings() {
            let blank = self.records.own.hooks.blank.clone().filter(|bytes| {
                settings.is_empty() && Document::parse(bytes).is_ok_and(|blank| blank.settings().is_empty())
            });
            let stays = !settings.is_empty() || self.is_linked;
            changes.set(
                &self.file,
                FileKind::Settings,
                blank.or_else(|| stays.then(|| self.document.rewritten(&settings))),
            );
        }
        self.records.uninstall(Claude.name(), &mut changes)?;
        changes.apply()
    }

    /// Whether `allowManagedHooksOnly` would stay on after uninstalling, because `install` did not write it.
    pub fn leaves_lock(&self) -> bool {
        self.records.own.plan.is_none() && self.document.settings().get("allowManagedHooksOnly") == Some(&true.into())
    }
}
