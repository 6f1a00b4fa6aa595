//! A whole policy: which layers there are, and the settings that they give.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use hookgate_platform::{managed_policy_path, project_policy_path, user_policy_path};
use hookgate_rules::{Damaged, Output, PolicyError, Rule, RuleSet, digest};

use crate::load::Loader;
use crate::{Layer, LayerKind, Source, compiled, packs};

/// Where to look for the layers.
#[derive(Clone, Debug, Default)]
pub struct Locations {
    /// `--policy`. It must exist, and it takes the place of the machine's managed policy.
    pub named: Option<PathBuf>,
    /// The first of these that has a policy gives the user's layer.
    pub homes: Vec<PathBuf>,
    pub project: Option<PathBuf>,
}

/// A base layer, and the layers below it, which can only tighten.
#[derive(Debug)]
pub struct Policy {
    base: Layer,
    lower: Vec<Layer>,
    broken: Option<BrokenLayer>,
}

/// A user's or a project's layer that did not load.
#[derive(Debug)]
pub struct BrokenLayer {
    pub kind: LayerKind,
    pub error: PolicyError,
}

impl Policy {
    pub fn load(locations: &Locations) -> Result<Self, PolicyError> {
        let mut policy = Self::load_for_gate(locations)?;
        policy.broken.take().map_or(Ok(policy), |broken| Err(broken.error))
    }

    /// The same policy without its indexes. It decides the same, only more slowly, and tests check that.
    #[must_use]
    pub fn scanning_every_rule(mut self) -> Self {
        let sources = self.lower.iter_mut().chain([&mut self.base]).flat_map(|layer| &mut layer.sources);
        sources.for_each(|source| source.rules.scan_every_rule());
        self
    }

    /// As [`Self::load`], but a user's or a project's layer that does not load is left out and named by
    /// [`Self::broken`]. The gate then lets through only the calls that repair it.
    pub fn load_for_gate(locations: &Locations) -> Result<Self, PolicyError> {
        let user = locations.homes.iter().map(|home| user_policy_path(home)).find(|path| is_there(path));
        let managed = locations.named.as_deref().or_else(|| Some(managed_policy_path()).filter(|path| is_there(path)));
        let without_user = |error| {
            let broken = Some(BrokenLayer { kind: LayerKind::User, error });
            Self::built_in(packs::FALLBACK).map(|policy| Self { broken, ..policy })
        };
        let mut policy = match (managed, &user) {
            // `install` names the user's own file in the hook's arguments.
            (Some(path), Some(user)) if path == user => {
                Self::from_file(path).map(Self::owned_by_user).or_else(without_user)?
            }
            (Some(path), _) => Self::from_file(path)?,
            (None, Some(path)) => Loader::new(LayerKind::User, None).file(path).map(Self::of).or_else(without_user)?,
            (None, None) => Self::built_in(packs::FALLBACK)?,
        };
        if let Some(path) = user {
            policy.add_lower(LayerKind::User, &path, || Loader::new(LayerKind::User, None).file(&path));
        }
        if let Some(project) = &locations.project {
            policy.add_lower(LayerKind::Project, &project_policy_path(project), || Ok(Self::of_project(project)?.base));
        }
        Ok(policy)
    }

    fn add_lower(&mut self, kind: LayerKind, path: &Path, load: impl FnOnce() -> Result<Layer, PolicyError>) {
        if self.broken.is_none() && is_there(path) && !self.has_layer_at(path) {
            match load() {
                Ok(layer) => self.lower.push(layer),
                Err(error) => self.broken = Some(BrokenLayer { kind, error }),
            }
        }
    }

    /// For a base layer that is named like a managed one, and is the user's own file.
    #[must_use]
    pub fn owned_by_user(mut self) -> Self {
        self.base.binds_user = false;
        self
    }

    /// Does `work` on the policy as it would be if the layer of this kind also included `text`.
    pub fn with_added<T>(
        &mut self,
        kind: LayerKind,
        (name, text): (&str, &str),
        work: impl FnOnce(&Self) -> T,
    ) -> Result<T, PolicyError> {
        let added = Source { text: Some(text.to_owned()), ..Source::new(name, RuleSet::compile(name, text)?) };
        self.layer_mut(kind)
            .ok_or_else(|| PolicyError::new(name, format!("there is no {kind} layer")))?
            .sources
            .push(added);
        let result = work(self);
        self.layer_mut(kind).map(|layer| layer.sources.pop());
        Ok(result)
    }

    fn layer_mut(&mut self, kind: LayerKind) -> Option<&mut Layer> {
        std::iter::once(&mut self.base).chain(&mut self.lower).find(|layer| layer.kind == kind)
    }

    pub fn broken(&self) -> Option<&BrokenLayer> {
        self.broken.as_ref()
    }

    /// One file as the managed layer, with nothing below it.
    pub fn from_file(path: &Path) -> Result<Self, PolicyError> {
        Loader::new(LayerKind::Managed, None).file(path).map(Self::of)
    }

    /// As [`Self::from_file`], but a compiled copy that turns out to be damaged is not replaced.
    pub fn from_file_read_only(path: &Path) -> Result<Self, PolicyError> {
        Loader::new(LayerKind::Managed, None).read_only().file(path).map(Self::of)
    }

    /// A project's layer alone, for checking it. The hook never takes it as the base.
    pub fn of_project(project: &Path) -> Result<Self, PolicyError> {
        let path = project_policy_path(project);
        let project = project.canonicalize().map_err(|cause| PolicyError::new(path.display(), cause))?;
        Loader::new(LayerKind::Project, Some(&project)).file(&path).map(Self::of)
    }

    /// One file alone, for checking it. If it is a project's policy, it is held to a project's limits, as in the hook.
    pub fn from_file_or_project(file: &Path) -> Result<Self, PolicyError> {
        let absolute = std::path::absolute(file).unwrap_or_default();
        match absolute.parent().and_then(Path::parent).filter(|project| project_policy_path(project) == absolute) {
            Some(project) => Self::of_project(project),
            None => Self::from_file(file),
        }
    }

    /// A text as the managed layer. It may include packs, but no files.
    pub fn from_text(name: &str, text: &str) -> Result<Self, PolicyError> {
        Loader::new(LayerKind::Managed, None).text(name, text).map(Self::of)
    }

    /// One of the built-in packs alone.
    pub fn built_in(pack: &str) -> Result<Self, PolicyError> {
        Loader::new(LayerKind::BuiltIn, None).pack(pack).map(Self::of)
    }

    fn of(base: Layer) -> Self {
        Self { base, lower: Vec::new(), broken: None }
    }

    fn has_layer_at(&self, path: &Path) -> bool {
        let mut own_files = self.layers().filter_map(|layer| layer.sources.first()?.path.as_ref());
        own_files.any(|own| path.canonicalize().is_ok_and(|real| real == *own))
    }

    pub fn base(&self) -> &Layer {
        &self.base
    }

    /// The base first.
    pub fn layers(&self) -> impl Iterator<Item = &Layer> {
        std::iter::once(&self.base).chain(&self.lower)
    }

    pub fn sources(&self) -> impl Iterator<Item = &Source> {
        self.layers().flat_map(|layer| &layer.sources)
    }

    /// Every rule of every layer.
    pub fn rules(&self) -> Result<Vec<&Rule>, Damaged> {
        self.layers().flat_map(Layer::rules).collect()
    }

    /// Each layer's `[output]`, the base's first. What any of them turns on is on.
    pub fn outputs(&self) -> impl Iterator<Item = &Output> {
        self.layers().map(|layer| &layer.output)
    }

    /// `[audit] retention`, in bytes. A lower layer could use it to erase the ledger, so only the base's counts.
    pub fn retention(&self) -> Option<u64> {
        self.base.retention()
    }

    /// `[undo]`. A lower layer could use it to erase the copies, so only the base's counts.
    pub fn undo(&self) -> hookgate_rules::Undo {
        let tables = || self.base.sources.iter().map(|source| source.rules.head.undo);
        hookgate_rules::Undo {
            enabled: tables().find_map(|table| table.enabled),
            budget: tables().find_map(|table| table.budget),
            days: tables().find_map(|table| table.days),
        }
    }

    pub fn uploads_content(&self) -> bool {
        self.base.kind == LayerKind::Managed && self.base.uploads_content()
    }

    /// The agents that a bundle of this policy governs besides Claude Code.
    pub fn fleet_agents(&self) -> std::collections::BTreeSet<&str> {
        self.base.fleet_agents()
    }

    /// Names the text of every file and pack in use.
    pub fn hash(&self) -> String {
        let layer_bytes = |layer: &Layer| {
            let digests = layer.sources.iter().flat_map(|source| source.rules.head.digest);
            layer.kind.name().bytes().chain(digests).collect::<Vec<u8>>()
        };
        hex::encode(digest(&self.layers().flat_map(layer_bytes).collect::<Vec<u8>>()))
    }

    /// Leaves a compiled copy beside each large file that lacks one, for later calls. The policy works without them.
    pub fn keep_compiled(&self) -> io::Result<()> {
        let write =
            |source: &Source| Some(compiled::write(source.path.as_ref()?, &source.lacks_copy_of?, &source.rules));
        self.sources().filter_map(write).fold(Ok(()), Result::and)
    }
}

/// Only a file that is surely absent is passed over: a dangling link or a closed folder is a broken policy.
fn is_there(path: &Path) -> bool {
    path.symlink_metadata().map_or_else(
        |cause| match cause.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::InvalidInput | ErrorKind::InvalidFilename => {
                false
            }
            // A home or a project that this account cannot enter holds no policy of its own.
            _ => path.parent().is_some_and(|folder| folder.symlink_metadata().is_ok()),
        },
        |_| true,
    )
}
