//! The patch format of the `apply_patch` tool, which also runs as a command.
//!
//! Clients differ in how strictly they read it. This reader takes every line that one of them could take for a file's
//! header, and refuses a patch that could be read in two ways.

/// The first line of a patch.
pub const BEGIN: &str = "*** Begin Patch";

/// What a patch does to one file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FilePatch<'a> {
    pub path: &'a str,
    pub change: Change<'a>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Change<'a> {
    /// The file's whole text. A file that is already there is overwritten.
    Add(String),
    Delete,
    Update {
        moved_to: Option<&'a str>,
        hunks: Vec<Hunk>,
    },
}

/// Whole lines before and after the change, with the unchanged ones around them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Hunk {
    pub old: String,
    pub new: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PatchError {
    #[error("the patch names no file")]
    NoFile,
    #[error("line {0} of the patch starts with `***` and is not a header that can stand there")]
    UnknownHeader(usize),
    #[error("line {0} of the patch could be context or a file's header, so choose other lines of context")]
    IndentedHeader(usize),
    #[error("the path on line {0} of the patch has white space around it")]
    SpaceInPath(usize),
    #[error("line {0} of the patch has another kind of line break inside it")]
    InnerBreak(usize),
}

pub fn parse(patch: &str) -> Result<Vec<FilePatch<'_>>, PatchError> {
    let mut files: Vec<FilePatch<'_>> = Vec::new();
    let mut has_ended = false;
    for (line, number) in patch.lines().zip(1..) {
        if has_inner_break(line) {
            return Err(PatchError::InnerBreak(number));
        }
        let change = files.last_mut().filter(|_| !has_ended).map(|file| &mut file.change);
        let is_context = line.starts_with(is_space) && matches!(change, Some(Change::Update { .. }));
        let marker = line.trim_start_matches(is_space).strip_prefix("***").map(str::trim);
        let header = marker.and_then(|marker| marker.split_once(':'));
        let header = header.map(|(name, path)| (name, path.strip_prefix(' ').unwrap_or(path)));
        match (header, change) {
            (Some(("Add File" | "Delete File" | "Update File" | "Move to", _)), _) if is_context => {
                return Err(PatchError::IndentedHeader(number));
            }
            // One client would trim such a path, and another would not.
            (Some((_, path)), _) if !is_context && path.trim_matches(is_space) != path => {
                return Err(PatchError::SpaceInPath(number));
            }
            (Some((name @ ("Add File" | "Delete File" | "Update File"), path)), _) if !path.is_empty() => {
                let change = match name {
                    "Add File" => Change::Add(String::new()),
                    "Delete File" => Change::Delete,
                    _ => Change::Update { moved_to: None, hunks: Vec::new() },
                };
                files.push(FilePatch { path, change });
                has_ended = false;
            }
            (Some(("Move to", path)), Some(Change::Update { moved_to: moved_to @ None, .. })) if !path.is_empty() => {
                *moved_to = Some(path);
            }
            (Some(("Environment ID", _)), None) => {}
            _ if marker.is_some() && !is_context => match marker {
                Some("End Patch") => has_ended = true,
                Some("Begin Patch" | "End of File") => {}
                _ => return Err(PatchError::UnknownHeader(number)),
            },
            (_, Some(Change::Add(text))) => text.extend([line.strip_prefix('+').unwrap_or(line), "\n"]),
            (_, Some(Change::Update { hunks, .. })) => add_line(hunks, line),
            // A here-document's first and last lines may stand around the patch.
            (_, Some(Change::Delete) | None) => {}
        }
    }
    if files.is_empty() { Err(PatchError::NoFile) } else { Ok(files) }
}

/// Copilot ends a line at a carriage return, and Codex does not. Rarer breaks count only before what may be a header.
fn has_inner_break(line: &str) -> bool {
    let mut rest = line.split(['\u{b}', '\u{c}', '\u{85}', '\u{2028}', '\u{2029}']).skip(1);
    line.contains('\r') || rest.any(|part| part.trim_start_matches(is_space).starts_with("***"))
}

/// JavaScript counts U+FEFF too.
const fn is_space(c: char) -> bool {
    c.is_whitespace() || c == '\u{feff}'
}

fn add_line(hunks: &mut Vec<Hunk>, line: &str) {
    let starts_a_hunk = line.starts_with("@@");
    if hunks.is_empty() || (starts_a_hunk && hunks.last() != Some(&Hunk::default())) {
        hunks.push(Hunk::default());
    }
    let Some(hunk) = hunks.last_mut().filter(|_| !starts_a_hunk) else { return };
    let text = [line.strip_prefix(['+', '-', ' ']).unwrap_or(line), "\n"];
    if !line.starts_with('+') {
        hunk.old.extend(text);
    }
    if !line.starts_with('-') {
        hunk.new.extend(text);
    }
}
