//! Finds the tracked files that a call or its output names.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::Index;
use crate::committed::words_of;
use crate::layout::work_tree_of;

const MAX_FILES: usize = 64;

/// A file in the index.
pub struct TrackedFile {
    pub path: PathBuf,
    /// From the top of the work tree, with forward slashes.
    pub name: String,
}

/// The files, in the repository of `folder`, whose names are among the words of `hints`. Those whose whole path is there
/// come first.
pub fn tracked_files_named(folder: &Path, hints: &[&str]) -> Vec<TrackedFile> {
    let Some((work_tree, index)) = work_tree_of(folder).and_then(|tree| Some((tree, Index::of(tree)?))) else {
        return Vec::new();
    };
    let words = words_of(hints);
    let names: HashSet<_> = words.iter().filter_map(|word| word.file_name()).collect();
    let paths: HashSet<_> = words.iter().map(|word| folder.join(word)).collect();
    let named = index.paths().filter(|path| Path::new(path).file_name().is_some_and(|name| names.contains(name)));
    let mut files: Vec<_> =
        named.map(|name| TrackedFile { path: work_tree.join(name), name: name.to_owned() }).collect();
    files.sort_by_key(|file| !paths.contains(&file.path));
    files.truncate(MAX_FILES);
    files
}
