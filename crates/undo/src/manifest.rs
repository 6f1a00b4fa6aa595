//! What was saved for one call.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fmt, io};

use hookgate_git::{ObjectId, Staged};
use hookgate_ledger::{Digest, RecordId};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub(crate) const FORMAT_VERSION: u32 = 2;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Call {
    /// The id of its record in the ledger.
    pub id: RecordId,
    pub time: Timestamp,
    pub project: Option<String>,
    /// Its command, with no secret in it.
    pub text: String,
}

impl Call {
    pub fn new(id: RecordId, project: Option<&Path>, text: &str) -> Self {
        let real = project.map(|project| project.canonicalize().unwrap_or_else(|_| project.to_owned()));
        let project = real.map(|project| project.to_string_lossy().into_owned());
        Self { id, time: Timestamp::now(), project, text: text.to_owned() }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Header {
    pub(crate) version: u32,
    #[serde(flatten)]
    pub call: Call,
    pub totals: Totals,
    /// The store's files that hold its copies.
    pub(crate) uses: BTreeSet<String>,
    /// How many the manifest has, so that a lost one is noticed.
    #[serde(default)]
    pub(crate) entries: usize,
}

/// How much a call would destroy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Totals {
    pub files: u64,
    /// How many of the files Git has unchanged.
    pub in_git: u64,
    /// The size of what has to be copied.
    pub bytes: u64,
    /// Refs and stashes.
    pub refs: u64,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Manifest {
    /// In the order of their paths, so a folder comes before what is in it.
    pub(crate) entries: Vec<Entry>,
    pub(crate) repositories: Vec<SavedRepository>,
    /// Set if a part of it could not be read.
    #[serde(skip)]
    pub damage: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Entry {
    #[serde(with = "exact_path")]
    pub path: PathBuf,
    pub node: Node,
    pub when: When,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Node {
    Absent,
    Folder { mode: u32 },
    Link(#[serde(with = "exact_path")] PathBuf),
    File { mode: u32, size: u64, content: Content },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Content {
    /// It is still only in the file itself.
    Planned,
    Copy(Digest),
    /// A blob in the manifest's repository of this number.
    Git(usize, #[serde(with = "hex_id")] ObjectId),
}

/// When a path that differs is put back. More may have been saved than the call went on to destroy, and a later edit
/// of such a file is not the call's doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum When {
    Missing,
    /// It is missing, or Git has since staged something else for it.
    Restaged,
    /// It is no longer the file that was created at this time.
    Replaced(Option<u64>),
    Always,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct SavedRepository {
    #[serde(with = "exact_path")]
    pub work_tree: PathBuf,
    /// The checkout that has its objects once a linked work tree is gone.
    #[serde(with = "exact_path")]
    pub main_work_tree: PathBuf,
    pub refs: Vec<SavedRef>,
    /// The lines of the stash's log.
    pub stashes: Vec<String>,
    pub staged: Vec<StagedPath>,
    /// `staged` is the whole index, so a path that it lacks was not staged.
    pub is_whole_index: bool,
    pub objects: Vec<SavedObject>,
    /// Commits that the objects build on, and that other refs kept.
    pub bases: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SavedRef {
    pub name: String,
    pub value: Option<String>,
    /// Its log, where that goes with it.
    pub log: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct StagedPath(#[serde(with = "exact_path")] pub PathBuf, pub Vec<Version>);

/// A mode, a blob and flags, as the index has them.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Version(u32, #[serde(with = "hex_id")] ObjectId, u32);

impl StagedPath {
    pub fn new(path: &[u8], versions: &[Staged]) -> Self {
        let versions = versions.iter().map(|staged| Version(staged.mode, staged.id, staged.flags));
        Self(hookgate_platform::path_from_bytes(path), versions.collect())
    }

    pub fn versions(&self) -> Vec<Staged> {
        self.1.iter().map(|&Version(mode, id, flags)| Staged { mode, id, flags }).collect()
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct SavedObject {
    #[serde(with = "hex_id")]
    pub id: ObjectId,
    pub kind: String,
    pub copy: Digest,
}

impl Manifest {
    /// The saved files and links.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        let files = self.entries.iter().filter(|entry| matches!(entry.node, Node::File { .. } | Node::Link(_)));
        files.map(|entry| entry.path.as_path())
    }

    /// Whether anything at or below the path is saved.
    pub fn has(&self, path: &Path) -> bool {
        self.entries.iter().any(|entry| entry.path.starts_with(path))
    }

    /// The saved refs, by name.
    pub fn refs(&self) -> impl Iterator<Item = &str> {
        self.repositories.iter().flat_map(|saved| {
            let names = saved.refs.iter().filter(|saved| saved.value.is_some()).map(|saved| saved.name.as_str());
            names.chain(saved.stashes.first().map(|_| STASH))
        })
    }

    pub(crate) fn repository(&self, number: usize) -> io::Result<&SavedRepository> {
        self.repositories.get(number).ok_or_else(|| io::Error::other("the manifest is damaged"))
    }
}

pub(crate) const STASH: &str = "refs/stash";

/// The commit that a line of a ref's log moved it to.
pub(crate) fn logged_commit(line: &str) -> Option<ObjectId> {
    ObjectId::from_hex(line.split(' ').nth(1)?.as_bytes()).ok()
}

/// As in "4 files, 80 GB, not committed".
impl fmt::Display for Totals {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counted = |number, noun| format!("{number} {noun}{}", if number == 1 { "" } else { "s" });
        let size = Size(self.bytes);
        match (self.files, self.refs) {
            (0, 0) if self.bytes == 0 => out.write_str("no file's contents"),
            (0, 0) => write!(out, "staged changes, {size}"),
            (0, refs) => write!(out, "{}, {size}", counted(refs, "Git ref")),
            (files, refs) => {
                let in_git = match self.in_git {
                    0 => "not committed".to_owned(),
                    unchanged => format!("{unchanged} unchanged in Git"),
                };
                let refs = if refs == 0 { String::new() } else { format!(" and {}", counted(refs, "Git ref")) };
                write!(out, "{}{refs}, {size}, {in_git}", counted(files, "file"))
            }
        }
    }
}

pub(crate) struct Size(pub u64);

impl fmt::Display for Size {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let units = [(1_000_000_000_000, "TB"), (1_000_000_000, "GB"), (1_000_000, "MB"), (1_000, "kB")];
        let (unit, name) = units.into_iter().find(|(unit, _)| self.0 >= 2 * unit).unwrap_or((1, "B"));
        write!(out, "{} {name}", self.0.saturating_add(unit / 2) / unit)
    }
}

/// A string, or a list of bytes for a name that is not UTF-8.
mod exact_path {
    use std::path::{Path, PathBuf};

    use serde::{Deserialize, Deserializer, Serializer};

    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Written {
        Text(String),
        Bytes(Vec<u8>),
    }

    pub fn serialize<S: Serializer>(path: &Path, out: S) -> Result<S::Ok, S::Error> {
        match path.to_str() {
            Some(text) => out.serialize_str(text),
            None => out.collect_seq(crate::bytes_of(path)),
        }
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<PathBuf, D::Error> {
        Ok(match Written::deserialize(from)? {
            Written::Text(text) => text.into(),
            Written::Bytes(bytes) => hookgate_platform::path_from_bytes(&bytes),
        })
    }
}

mod hex_id {
    use hookgate_git::ObjectId;
    use serde::{Deserialize, Deserializer, Serializer, de};

    pub fn serialize<S: Serializer>(id: &ObjectId, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(id)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<ObjectId, D::Error> {
        ObjectId::from_hex(String::deserialize(from)?.as_bytes()).map_err(|_| de::Error::custom("not an object id"))
    }
}
