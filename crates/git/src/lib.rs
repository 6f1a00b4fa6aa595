//! Reads what a Git repository has committed. It never runs `git`, which would start programs that the repository's
//! own settings name.
//!
//! [`work_tree_of`] finds the checkout around a path, and [`Head`] is the commit that is checked out there. What is
//! only staged does not count. Whatever cannot be read, such as a repository whose refs are in a reftable, counts as
//! not committed.
//!
//! [`Index`] has the files that are tracked, and [`IgnoreRules`] tell which others are ignored.
//!
//! ```
//! use hookgate_git::{Head, work_tree_of};
//!
//! let folder = tempfile::tempdir()?;
//! let file = folder.path().join("notes.md");
//! std::fs::write(&file, "new")?;
//!
//! let head = work_tree_of(&file).and_then(Head::of);
//! assert!(!head.is_some_and(|head| head.has_unchanged(&file)));
//! # Ok::<(), std::io::Error>(())
//! ```

mod committed;
mod config;
mod head;
mod history;
mod ignore;
mod index;
mod layout;
mod repository;
mod staging;
mod tracked;

pub use committed::search_committed;
pub use config::{Config, config};
pub use gix_hash::ObjectId;
pub use head::{CommittedFile, Head};
pub use history::{CommitFiles, SUBMODULE_MODE, TreeEntry, Unreachable};
pub use ignore::{IgnoreRules, exclude_files, matches_path};
pub use index::Index;
pub use layout::work_tree_of;
pub use repository::{MAX_OBJECT_BYTES, Repository};
pub use staging::{Staged, Staging};
pub use tracked::{TrackedFile, tracked_files_named};
