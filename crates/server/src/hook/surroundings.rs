//! The client's home and project, as far as a payload shows them. The server's own disk has no part in a decision.

use hookgate_actions::{EmptyFileSystem, HostMachine};
use hookgate_agents::session_folder;
use hookgate_model::Request;

/// Where in a home the clients keep their transcripts.
const TRANSCRIPT_FOLDERS: [&str; 3] = ["/.claude/projects/", "/.codex/sessions/", "/.gemini/tmp/"];

pub fn of(request: &Request<'_>) -> HostMachine {
    let [cwd, transcript] =
        [session_folder(request), request.transcript].map(|path| path.unwrap_or_default().replace('\\', "/"));
    let by_transcript = TRANSCRIPT_FOLDERS.into_iter().find_map(|folder| Some(transcript.split_once(folder)?.0));
    let folder = transcript.rsplit_once("/projects/").and_then(|(_, rest)| rest.split('/').next());
    let project = folder.map_or(Some(cwd.as_str()), |folder| project_named(folder, &cwd));
    let homes: Vec<_> = by_transcript.into_iter().chain(usual_home(&cwd)).collect();
    // With no home known, `~` must still be something that rules about it protect.
    HostMachine::new(if homes.is_empty() { vec!["/root"] } else { homes }, project.unwrap_or_default(), EmptyFileSystem)
        .elsewhere()
}

/// The transcript's folder is named for the project, which `cwd` leaves when the agent changes directory. The client
/// writes a dash for each UTF-16 unit that is no ASCII letter or digit.
fn project_named<'a>(folder: &str, cwd: &'a str) -> Option<&'a str> {
    let mut unmatched = folder;
    let rest = cwd.trim_start_matches(|letter: char| {
        let own = letter.is_ascii_alphanumeric().then(|| unmatched.strip_prefix(letter));
        let after = own.unwrap_or_else(|| unmatched.strip_prefix(if letter.len_utf16() == 1 { "-" } else { "--" }));
        after.inspect(|after| unmatched = after).is_some()
    });
    cwd.strip_suffix(rest).filter(|_| unmatched.is_empty() && (rest.is_empty() || rest.starts_with('/')))
}

fn usual_home(path: &str) -> Option<&str> {
    let parent = ["/home/", "/Users/", "C:/Users/"].into_iter().find(|parent| path.starts_with(parent))?;
    path.get(..parent.len() + path.strip_prefix(parent)?.split('/').next()?.len())
}
