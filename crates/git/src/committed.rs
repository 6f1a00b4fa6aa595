//! Searches the commit that is checked out for values, within limits that keep it far below the hook's deadline.

use std::collections::HashSet;
use std::path::Path;

use hookgate_secrets::Needles;

use crate::head::{CommittedFile, Head};
use crate::layout::work_tree_of;

/// How many words of the hints are tried as the path of a file.
const MAX_PATHS: usize = 64;
const MAX_REPOSITORIES: usize = 4;
const MAX_TREE_ENTRIES: usize = 100_000;
const MAX_FILES: usize = 5000;
const MAX_TOTAL_BYTES: u64 = 32 << 20;
/// A larger file is read only if the hints have its name.
const MAX_UNNAMED_BYTES: u64 = 256 << 10;

/// `folders` begin with the working folder. `hints` are texts that may name the files to try first.
pub fn search_committed(folders: &[&Path], needles: &mut Needles, hints: &[&str]) {
    let words = words_of(hints);
    let names: HashSet<_> = words.iter().filter_map(|word| word.file_name()).collect();
    let paths = words.iter().take(MAX_PATHS).filter_map(|word| folders.first()?.join(word).canonicalize().ok());
    let paths: Vec<_> = paths.collect();

    let mut seen = HashSet::new();
    let work_trees = folders.iter().copied().chain(paths.iter().map(AsRef::as_ref)).filter_map(work_tree_of);
    let heads: Vec<_> =
        work_trees.filter(|tree| seen.insert(*tree)).take(MAX_REPOSITORIES).filter_map(Head::of).collect();

    let mut search = Search { needles, bytes_left: MAX_TOTAL_BYTES, files_left: MAX_FILES };
    for head in &heads {
        search.files(head, paths.iter().filter_map(|path| head.file(path)), MAX_TOTAL_BYTES);
    }
    for head in &heads {
        if search.is_over() {
            break;
        }
        let is_named =
            |file: &CommittedFile| Path::new(&file.path).file_name().is_some_and(|name| names.contains(name));
        let (named, others): (Vec<_>, Vec<_>) = head.files(MAX_TREE_ENTRIES).into_iter().partition(is_named);
        search.files(head, named, MAX_TOTAL_BYTES);
        search.files(head, others, MAX_UNNAMED_BYTES);
    }
}

/// What may be paths in the hints.
pub(crate) fn words_of<'h>(hints: &[&'h str]) -> Vec<&'h Path> {
    let is_separator = |c: char| c.is_whitespace() || "\"'`:;,=()<>|&".contains(c);
    // A file tool's path is a whole hint, and may have spaces in it.
    let whole = hints.iter().copied().filter(|hint| !hint.contains('\n'));
    whole.chain(hints.iter().flat_map(|hint| hint.split(is_separator))).map(Path::new).collect()
}

struct Search<'n> {
    needles: &'n mut Needles,
    bytes_left: u64,
    files_left: usize,
}

impl Search<'_> {
    fn is_over(&self) -> bool {
        self.needles.are_all_found() || self.files_left == 0
    }

    fn files(&mut self, head: &Head, files: impl IntoIterator<Item = CommittedFile>, max_bytes: u64) {
        for file in files {
            if self.is_over() {
                return;
            }
            self.files_left -= 1;
            if let Some(bytes) = head.read(&file, max_bytes.min(self.bytes_left)) {
                self.bytes_left = self.bytes_left.saturating_sub(bytes.len() as u64);
                self.needles.search(&bytes);
            }
        }
    }
}
