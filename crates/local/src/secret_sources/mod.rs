//! What this machine knows of the secrets in an output. No value is ever written down.

mod files;
mod protected;
mod subagents;
mod transcripts;

use std::env;
use std::path::{Path, PathBuf};

use hookgate_gate::{Fault, IsProtected, SecretSources};
use hookgate_model::Request;
use hookgate_secrets::Needles;

use self::subagents::StoppedSubagents;
use crate::machine::Machine;

pub struct LocalSources<'a> {
    machine: &'a Machine,
    project: Option<&'a Path>,
    cwd: Option<&'a Path>,
    session_id: &'a str,
    transcript: Option<&'a Path>,
}

impl<'a> LocalSources<'a> {
    pub fn new(machine: &'a Machine, project: Option<&'a Path>, request: &Request<'a>) -> Self {
        let path = |text: Option<&'a str>| text.map(Path::new).filter(|path| path.is_absolute());
        let session_id = request.ids.session.unwrap_or_default();
        Self { machine, project, cwd: path(request.cwd), session_id, transcript: path(request.transcript) }
    }

    /// The working folder, those above it in the project, and the project.
    fn folders(&self) -> Vec<&'a Path> {
        let is_inside = |folder: &&Path| self.project.is_some_and(|project| folder.starts_with(project));
        let above = self.cwd.into_iter().flat_map(Path::ancestors).take_while(is_inside);
        let mut folders: Vec<_> = self.cwd.into_iter().chain(above).chain(self.project).collect();
        folders.dedup();
        folders
    }

    fn stopped_subagents(&self) -> StoppedSubagents {
        StoppedSubagents::of(&self.machine.state_dir, self.session_id)
    }
}

impl SecretSources for LocalSources<'_> {
    fn environment(&self) -> Vec<(String, String)> {
        env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok())).collect()
    }

    fn protected_files(&self, policy: &str, is_protected: IsProtected<'_>) -> Result<Vec<PathBuf>, Fault> {
        protected::files(
            &self.machine.state_dir,
            (&self.folders(), &self.machine.account.homes()),
            policy,
            is_protected,
        )
    }

    fn tracked_files_named(&self, hints: &[&str]) -> Vec<(PathBuf, String)> {
        let files = self.cwd.or(self.project).map(|folder| hookgate_git::tracked_files_named(folder, hints));
        files.into_iter().flatten().map(|file| (file.path, file.name)).collect()
    }

    fn text_of(&self, file: &Path) -> Option<String> {
        files::text_of(file)
    }

    fn search_model_text(&self, needles: &mut Needles) {
        if let Some(transcript) = self.transcript {
            transcripts::search(transcript, needles);
        }
    }

    fn search_committed(&self, needles: &mut Needles, hints: &[&str]) {
        hookgate_git::search_committed(&self.folders(), needles, hints);
    }

    fn keep_stopped_subagent(&self, agent_id: &str) -> Result<(), Fault> {
        let name = self.transcript.and_then(|transcript| transcripts::subagent_name(transcript, agent_id));
        let kept = self.stopped_subagents().keep(agent_id, name.as_deref());
        kept.map_err(|cause| Fault::Output(format!("a subagent saw a secret, and that could not be noted ({cause})")))
    }

    fn is_stopped_subagent(&self, recipient: &str) -> bool {
        self.stopped_subagents().includes(recipient)
    }
}
