//! One layer of a policy: a file and all that it includes.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::{fmt, fs};

use hookgate_model::Verdict;
use hookgate_rules::{Adjustment, Damaged, Day, Exception, Output, PolicyError, Rule, RuleSet, SourceText, digest};
use serde::Serialize;

use crate::{packs, text};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum LayerKind {
    Managed,
    User,
    /// `standard`, standing in where there is neither a managed nor a user policy.
    BuiltIn,
    Project,
}

impl LayerKind {
    pub const fn name(self) -> &'static str {
        match self {
            Self::Managed => "managed",
            Self::User => "user",
            Self::BuiltIn => "built-in",
            Self::Project => "project",
        }
    }
}

impl fmt::Display for LayerKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A file or a built-in pack.
#[derive(Debug)]
pub struct Source {
    /// The pack's name, or the file's path as it was given.
    pub name: String,
    /// The real path of a file.
    pub path: Option<PathBuf>,
    /// The later of its own `trial_until` and that of the includes that lead to it.
    pub trial_until: Option<Day>,
    pub(crate) is_included: bool,
    /// The last day on which every chain of includes that leads to it is on trial.
    pub(crate) included_on_trial: Option<Day>,
    /// For `standard` beside a `strict` that is on trial: the last day on which its rules count.
    pub(crate) replaced_after: Option<Day>,
    pub(crate) rules: RuleSet,
    /// None for a pack, and for a file whose compiled copy made reading it needless.
    pub(crate) text: Option<String>,
    /// The text for errors to point into, once one has needed it.
    pub(crate) shown_text: OnceLock<Option<SourceText>>,
    /// The digest of a file that had to be parsed, though it is large enough for a compiled copy.
    pub(crate) lacks_copy_of: Option<[u8; 32]>,
}

impl Source {
    pub(crate) fn new(name: &str, rules: RuleSet) -> Self {
        Self {
            name: name.to_owned(),
            path: None,
            trial_until: None,
            is_included: false,
            included_on_trial: None,
            replaced_after: None,
            rules,
            text: None,
            shown_text: OnceLock::new(),
            lacks_copy_of: None,
        }
    }

    pub fn is_pack(&self) -> bool {
        self.path.is_none() && self.text.is_none()
    }

    /// None for a pack, and for a file that has changed since it was loaded.
    pub(crate) fn text(&self) -> Option<String> {
        self.text.clone().or_else(|| {
            let text = text::decoded(&fs::read(self.path.as_ref()?).ok()?).ok()?;
            (digest(text.as_bytes()) == self.rules.head.digest).then_some(text)
        })
    }

    /// As [`Self::text`], read only once.
    pub(crate) fn shown_text(&self) -> Option<&SourceText> {
        self.shown_text.get_or_init(|| self.text().map(|text| text.as_str().into())).as_ref()
    }

    pub fn rules(&self) -> impl Iterator<Item = Result<&Rule, Damaged>> {
        self.rules.rules()
    }

    pub fn exceptions(&self) -> &[Exception] {
        &self.rules.head.exceptions
    }

    pub(crate) fn error(&self, span: &Range<usize>, message: impl fmt::Display) -> PolicyError {
        let error = PolicyError::new(&self.name, message);
        match self.shown_text() {
            Some(text) => error.at(text.clone(), span.clone()),
            None => error,
        }
    }
}

#[derive(Debug)]
pub struct Layer {
    pub kind: LayerKind,
    /// Whether someone other than the user owns it. A managed layer does not if `--policy` names the user's own file.
    pub binds_user: bool,
    /// The layer's own file first.
    pub sources: Vec<Source>,
    /// The `[output]` tables of all the sources together.
    pub output: Output,
}

impl Layer {
    pub(crate) fn new(kind: LayerKind, mut sources: Vec<Source>) -> Self {
        let adjustments: Vec<_> = sources.iter().flat_map(|source| &source.rules.head.adjustments).cloned().collect();
        for pack in sources.iter_mut().filter(|source| !adjustments.is_empty() && source.is_pack()) {
            pack.rules.adjust(adjustments.clone());
        }
        let mut output = Output::default();
        sources.iter().for_each(|source| output.absorb(&source.rules.head.output));
        Self { kind, binds_user: kind == LayerKind::Managed, sources, output }
    }

    /// The layer's own file, unless it is built in.
    pub fn file(&self) -> Option<&str> {
        self.sources.first().filter(|source| source.path.is_some()).map(|source| source.name.as_str())
    }

    /// The own file's `default`, else the strictest among the included ones.
    pub fn default(&self) -> Option<Verdict> {
        let mut defaults = self.sources.iter().map(|source| source.rules.head.default);
        defaults.next().flatten().or_else(|| defaults.flatten().max())
    }

    /// Whether, as the base, it would deny every tool call.
    pub fn allows_nothing(&self) -> bool {
        let lets_through = |verdict: Option<Verdict>| verdict.is_some_and(|verdict| !verdict.objects());
        self.default().is_none_or(|default| default == Verdict::Deny)
            && !self.rules().flatten().any(|rule| lets_through(rule.verdict))
    }

    /// Whether it includes any of the packs that deny and ask.
    pub fn has_guards(&self) -> bool {
        self.sources.iter().any(|source| source.is_pack() && packs::is_guard(&source.name))
    }

    pub(crate) fn pack(&self, name: &str) -> Option<&Source> {
        self.sources.iter().find(|source| source.is_pack() && source.name == name)
    }

    /// The `trial_until` at the top of the layer's own file. It does not cover what the file includes.
    pub fn own_trial(&self) -> Option<Day> {
        self.sources.first()?.trial_until
    }

    pub fn rules(&self) -> impl Iterator<Item = Result<&Rule, Damaged>> {
        self.sources.iter().flat_map(Source::rules)
    }

    pub fn exceptions(&self) -> impl Iterator<Item = &Exception> {
        self.sources.iter().flat_map(Source::exceptions)
    }

    pub fn adjustments(&self) -> impl Iterator<Item = &Adjustment> {
        self.sources.iter().flat_map(|source| &source.rules.head.adjustments)
    }

    /// Whom to contact about its refusals: the own file's line, else that of the first included file that has one.
    pub fn contact(&self) -> Option<&str> {
        self.sources.iter().find_map(|source| source.rules.head.contact.as_deref())
    }

    /// The public keys whose grants lift its rules that have `approvers`.
    pub fn approval_keys(&self) -> impl Iterator<Item = &str> {
        self.sources.iter().flat_map(|source| &source.rules.head.approval.keys).map(String::as_str)
    }

    pub(crate) fn retention(&self) -> Option<u64> {
        self.sources.iter().find_map(|source| source.rules.head.audit.retention)
    }

    pub(crate) fn fleet_agents(&self) -> std::collections::BTreeSet<&str> {
        self.sources.iter().flat_map(|source| &source.rules.head.fleet.agents).map(String::as_str).collect()
    }

    pub(crate) fn uploads_content(&self) -> bool {
        self.sources.iter().any(|source| source.rules.head.fleet.upload_content)
    }
}
