//! What a client leaves out of its payloads, read from this machine's files.

use std::path::{Path, PathBuf};
use std::{env, fs};

use hookgate_gate::Fault;
use hookgate_model::{ClientFiles, Request, parse_json};
use hookgate_platform::{Readers, create_private_dir, write_atomic};

use crate::history;
use crate::machine::{Machine, current_project};
use crate::output_files::read_regular;

/// The machine is looked at only if a payload needs it.
pub struct LocalClientFiles<'a>(pub &'a dyn Fn() -> &'a Machine);

impl ClientFiles for LocalClientFiles<'_> {
    fn is_missing(&self, path: &str) -> bool {
        !Path::new(path).exists()
    }

    /// Only Copilot's payloads leave the server's name in doubt.
    fn mcp_servers(&self) -> Vec<String> {
        let homes = self.0().account.homes().into_iter().map(|home| home.join(".copilot"));
        let users =
            homes.chain(env::var_os("COPILOT_HOME").map(PathBuf::from)).map(|home| home.join("mcp-config.json"));
        let projects =
            current_project().into_iter().flat_map(|root| [root.join(".mcp.json"), root.join(".github/mcp.json")]);
        let names_in = |file: PathBuf| {
            let settings = parse_json(&read_regular(&file)?).ok()?;
            Some(Vec::from_iter(settings.get("mcpServers")?.as_object()?.keys().cloned()))
        };
        users.chain(projects).filter_map(names_in).flatten().collect()
    }

    fn session_of(&self, subagent: &str) -> Option<String> {
        fs::read_to_string(session_file(&self.0().state_dir, subagent)).ok()
    }
}

/// Where a subagent starts another, notes its session: the new one's payloads may name only its parent.
pub(crate) fn note_session(state_dir: &Path, request: &Request<'_>) -> Result<(), Fault> {
    let ids = request.ids.subagent.zip(request.ids.session);
    let Some((subagent, session)) = ids.filter(|_| request.tool == Some("Agent")) else { return Ok(()) };
    let file = session_file(state_dir, subagent);
    let written = file.parent().map_or(Ok(()), create_private_dir);
    written
        .and_then(|()| write_atomic(&file, session.as_bytes(), Readers::Owner))
        .map_err(|cause| Fault::History(format!("{} cannot be written ({cause}); make it writable", file.display())))
}

/// It is kept among the histories, and so protected and removed as they are.
fn session_file(state_dir: &Path, subagent: &str) -> PathBuf {
    history::path_of(state_dir, subagent).with_extension("session")
}
