//! Which files the policy protects. Finding them takes many times as long as a hook should, so their paths are kept
//! until the policy or one of the searched folders changes. No value is kept.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use hookgate_gate::{Fault, IsProtected};
use hookgate_ledger::Digest;
use hookgate_platform::create_private_dir;

use super::files::{Candidates, last_change};

const FOLDER: &str = "protected-files";
/// A list's file is named by this many digits of its key, so there are never more than 256 of them.
const NAME_DIGITS: usize = 2;
/// A file system's clock ticks coarsely, so a folder that changed just now may change again and keep its time.
const SETTLED_AFTER: Duration = Duration::from_millis(50);

/// The key, the folders with their times, and the files.
type List = (String, Vec<(PathBuf, Option<SystemTime>)>, Vec<PathBuf>);

pub(super) fn files(
    state_dir: &Path,
    (folders, homes): (&[&Path], &[PathBuf]),
    policy: &str,
    is_protected: IsProtected<'_>,
) -> Result<Vec<PathBuf>, Fault> {
    let key =
        Digest::of(format!("{} {policy} {folders:?} {homes:?}", env!("CARGO_PKG_VERSION")).as_bytes()).to_string();
    let path = state_dir.join(FOLDER).join(format!("{key:.NAME_DIGITS$}"));
    if let Some((_, _, files)) = read(&path).filter(|list| is_current(list, &key)) {
        return Ok(files);
    }
    let started = SystemTime::now();
    let (candidates, mut files) = (Candidates::find(folders, homes), Vec::new());
    for file in candidates.files {
        if !files.contains(&file) && is_protected(&file)? {
            files.push(file);
        }
    }
    let is_settled =
        candidates.folders.iter().filter_map(|(_, changed)| *changed).all(|changed| changed + SETTLED_AFTER < started);
    let list = (key, candidates.folders, files);
    if is_settled {
        // A list that cannot be kept only makes the next call slower.
        let _ = keep(&path, &list);
    }
    Ok(list.2)
}

fn read(path: &Path) -> Option<List> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

fn is_current((own_key, folders, _): &List, key: &str) -> bool {
    own_key == key && folders.iter().all(|(folder, changed)| last_change(folder) == *changed)
}

fn keep(path: &Path, list: &List) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    create_private_dir(folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(&serde_json::to_vec(list)?)?;
    draft.persist(path)?;
    Ok(())
}
