//! What the gate needs of the client's machine to tell which secrets must not reach the model.

use std::path::{Path, PathBuf};

use hookgate_secrets::Needles;

use crate::Fault;

pub type IsProtected<'a> = &'a dyn Fn(&Path) -> Result<bool, Fault>;

/// The default methods find nothing, for a caller that is not on the client's machine. Credentials in a known format
/// still end the turn then.
pub trait SecretSources {
    /// The names and values of the hook's own environment.
    fn environment(&self) -> Vec<(String, String)> {
        Vec::new()
    }

    /// The files that may hold credentials and that `is_protected` holds for. `policy` is the hash of the policy that it
    /// asks, so that the list can be kept for later calls.
    fn protected_files(&self, _policy: &str, _is_protected: IsProtected<'_>) -> Result<Vec<PathBuf>, Fault> {
        Ok(Vec::new())
    }

    /// The files that Git tracks and that `hints` may name, each with its name in the repository.
    fn tracked_files_named(&self, _hints: &[&str]) -> Vec<(PathBuf, String)> {
        Vec::new()
    }

    /// The text of one of those files.
    fn text_of(&self, _file: &Path) -> Option<String> {
        None
    }

    /// Searches what the model has written in this session.
    fn search_model_text(&self, _needles: &mut Needles) {}

    /// Searches what Git has committed. `hints` are texts that may name the files to try first.
    fn search_committed(&self, _needles: &mut Needles, _hints: &[&str]) {}

    /// Remembers that a subagent's conversation holds a secret.
    fn keep_stopped_subagent(&self, _agent_id: &str) -> Result<(), Fault> {
        Ok(())
    }

    /// Whether a message to this id or name would resume such a subagent.
    fn is_stopped_subagent(&self, _recipient: &str) -> bool {
        false
    }
}

pub struct NoSources;

impl SecretSources for NoSources {}
