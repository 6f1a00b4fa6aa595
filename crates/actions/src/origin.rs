//! Where an action is written: in the call itself, or in a script that the call runs.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use crate::facts::Scopes;
use crate::snapshot::SCRIPT_IS_COMMITTED;
use crate::{Action, HostMachine, Marked, paths};

/// What a shell reads when it starts.
const START_UP_FILES: [&str; 7] =
    [".profile", ".bashrc", ".bash_profile", ".bash_aliases", ".zshrc", ".zshenv", ".zprofile"];

/// An action with its origin.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TracedAction {
    pub action: Action,
    pub origin: Origin,
    /// Which of the request's calls it belongs to, counted from 0.
    pub call: usize,
    pub(crate) scopes: Scopes,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Origin {
    #[default]
    Call,
    Script(Arc<ScriptLine>),
}

/// A line of a script, and the way there.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ScriptLine {
    pub file: Marked,
    pub source: ScriptSource,
    /// Counted from 1. `None` if only the file is known.
    pub line: Option<usize>,
    /// The command that runs the file, such as `npm run release`. It is shown, so it holds no value of an option.
    pub command: Marked,
    /// Where that command is written.
    pub caller: Origin,
}

/// Where a script's text comes from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ScriptSource {
    /// Whatever runs the script has just written it.
    Caller,
    /// The file at this absolute path.
    File(Marked),
    /// Something that no commit holds, such as Git's configuration.
    Unversioned,
}

impl Origin {
    fn stored_source(&self) -> Option<&ScriptSource> {
        let Self::Script(place) = self else { return None };
        if place.source == ScriptSource::Caller { place.caller.stored_source() } else { Some(&place.source) }
    }

    /// Whether the text comes from the disk, and not from the call.
    pub fn is_stored(&self) -> bool {
        self.stored_source().is_some()
    }

    /// Whether the text is in a file that Git tracks unchanged, or in one of the user's start-up files.
    pub fn is_settled(&self, host: &HostMachine) -> bool {
        let Some(ScriptSource::File(path)) = self.stored_source() else { return false };
        if host.homes().iter().any(|home| home == paths::parent(path))
            && START_UP_FILES.contains(&paths::file_name(path))
        {
            return true;
        }
        // Both answers are recorded, so that a replay can tell "no" from a question that was never asked.
        let path = path.plain();
        host.observe(SCRIPT_IS_COMMITTED, &path, |disk| vec![disk.is_committed(&path).to_string()]) == ["true"]
    }
}

impl Deref for TracedAction {
    type Target = Action;

    fn deref(&self) -> &Action {
        &self.action
    }
}

impl fmt::Display for TracedAction {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match &self.origin {
            Origin::Call => self.action.fmt(formatter),
            Origin::Script(place) => write!(formatter, "{}, in {place}", self.action),
        }
    }
}

/// ``line 12 of deploy.sh, from `npm run release` ``, and then where that command is written if it is in a script too.
impl fmt::Display for ScriptLine {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if let Some(line) = self.line {
            write!(formatter, "line {line} of ")?;
        }
        write!(formatter, "{}, from `{}`", crate::action::shown(&self.file), crate::action::shown(&self.command))?;
        match &self.caller {
            Origin::Call => Ok(()),
            Origin::Script(caller) => write!(formatter, " in {caller}"),
        }
    }
}
