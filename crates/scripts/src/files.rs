//! The files that a runner reads, and their paths.

use std::collections::{BTreeMap, BTreeSet};

use hookgate_model::text;

use crate::UNKNOWN;

/// A larger file is not read.
pub const MAX_FILE_BYTES: usize = 16 << 20;

/// The system opens no longer path.
const MAX_PATH_BYTES: usize = 4096;

/// Paths are absolute, with forward slashes.
pub trait Files {
    /// A regular file. Of one that is longer than [`MAX_FILE_BYTES`], one more byte than that is enough.
    fn read(&self, path: &str) -> Option<Vec<u8>>;
    fn exists(&self, path: &str) -> bool;
    /// The names in a folder.
    fn list(&self, folder: &str) -> Vec<String>;
}

/// Files in memory, by their paths.
impl<T: AsRef<[u8]>> Files for BTreeMap<&str, T> {
    fn read(&self, path: &str) -> Option<Vec<u8>> {
        self.get(path).map(|bytes| bytes.as_ref().to_vec())
    }

    fn exists(&self, path: &str) -> bool {
        self.contains_key(path) || !self.list(path).is_empty()
    }

    fn list(&self, folder: &str) -> Vec<String> {
        let below = self.keys().filter_map(|path| path.strip_prefix(folder)?.strip_prefix('/')?.split('/').next());
        below.collect::<BTreeSet<_>>().into_iter().map(str::to_owned).collect()
    }
}

/// A script's text, whichever line ends it was saved with.
///
/// Shells read bytes and skip each NUL, and so does this, which also leaves the commands of a UTF-16 file readable.
/// Obeying a byte-order mark would let two bytes turn the commands after them into nonsense that no rule matches.
pub fn text_of(bytes: &[u8]) -> String {
    let mark = text::Encoding::for_bom(bytes).map_or(0, |(_, length)| length);
    let text = text::UTF_8.decode_without_bom_handling(bytes.split_at(mark).1).0;
    text.replace('\0', "").replace("\r\n", "\n")
}

/// Whether the name is that of a file of variables, such as `.env`. Any of its values may be a secret.
pub fn holds_settings(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path).to_ascii_lowercase();
    let is_code = name.ends_with(".sh") || name.ends_with(".mk");
    let is_env_file = name.starts_with('.') || name.split('.').any(|part| part == "env");
    (is_env_file && !is_code) || name.contains("secret") || name.contains("credential")
}

pub(crate) fn join(folder: &str, path: &str) -> String {
    if path.contains(UNKNOWN) || path.contains('$') || folder == UNKNOWN {
        return UNKNOWN.to_owned();
    }
    let start = if path.starts_with('/') { "" } else { folder };
    let mut names = Vec::new();
    for name in start.split('/').chain(path.split('/')) {
        match name {
            "" | "." => {}
            ".." => _ = names.pop(),
            _ => names.push(name),
        }
    }
    Some(format!("/{}", names.join("/")))
        .filter(|path| path.len() <= MAX_PATH_BYTES)
        .unwrap_or_else(|| UNKNOWN.to_owned())
}

pub(crate) fn parent(path: &str) -> &str {
    path.rsplit_once('/').map(|(parent, _)| parent).filter(|parent| !parent.is_empty()).unwrap_or("/")
}

/// The folder and those above it.
pub(crate) fn ancestors(folder: &str) -> impl Iterator<Item = &str> {
    let first = Some(folder).filter(|folder| folder.starts_with('/'));
    std::iter::successors(first, |folder| (*folder != "/").then(|| parent(folder)))
}
