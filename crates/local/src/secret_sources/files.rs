//! Where credentials may be kept. The policy decides which of these files it protects.

use std::collections::VecDeque;
use std::fs::{self, DirEntry};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::output_files::read_regular;

use hookgate_model::text::decode;

const FILES_IN_HOME: &str = ".aws/credentials .netrc .git-credentials .pgpass .npmrc .pypirc .my.cnf .vault-token .env \
    .docker/config.json .kube/config .config/gh/hosts.yml .config/git/credentials .s3cfg _netrc \
    .config/rclone/rclone.conf .config/gcloud/application_default_credentials.json .cargo/credentials \
    .cargo/credentials.toml .gem/credentials .cache/huggingface/token";
/// The agents look for these in the environment's home only.
const AGENTS_FILES: &str = ".claude/.credentials.json .codex/auth.json .gemini/oauth_creds.json .gemini/.env";
const FOLDERS_IN_HOME: &str = ".ssh .config/sops/age .terraform.d .azure .aws/sso/cache .aws/cli/cache";
const CONTAINER_SECRETS: &str = "/run/secrets";
const CREDENTIAL_NAMES: &str = ".env .dev.vars .secrets .netrc .pgpass secrets. credentials.";
const SETTINGS_EXTENSIONS: &str =
    "json yml yaml toml ini conf cfg cnf properties xml txt pem key p8 tfvars tfstate env secret token csv";
/// Folders of other people's code, and of build products.
const SKIPPED_FOLDERS: &str =
    ".git node_modules target vendor dist build venv .venv __pycache__ .next .cache .terraform";

const MAX_FILE_BYTES: u64 = 256 << 10;
/// How many entries of one folder are looked at.
const MAX_FOLDER_ENTRIES: usize = 1000;
/// How many folders of a project are listed, those nearest the top first.
const MAX_FOLDERS: usize = 200;
/// How many files whose names do not suggest credentials are checked against the policy.
const MAX_SETTINGS_FILES: usize = 256;

/// The places that were searched, and what they held.
#[derive(Default)]
pub(super) struct Candidates {
    /// Those with fixed names are listed whether or not they exist.
    pub files: Vec<PathBuf>,
    /// Each folder that was listed, with when it had last changed before that.
    pub folders: Vec<(PathBuf, Option<SystemTime>)>,
}

impl Candidates {
    /// The first of `homes` is the environment's.
    pub fn find(folders: &[&Path], homes: &[PathBuf]) -> Self {
        let mut found = Self { files: in_homes(homes, FILES_IN_HOME), ..Self::default() };
        found.files.extend(in_homes(homes.get(..1).unwrap_or_default(), AGENTS_FILES));
        let settings = found.search_project(folders);
        for folder in in_homes(homes, FOLDERS_IN_HOME).into_iter().chain([CONTAINER_SECRETS.into()]) {
            let (_, files) = found.list(folder);
            found.files.extend(files.into_iter().take(MAX_SETTINGS_FILES));
        }
        found.files.extend(settings);
        found
    }

    /// Adds the files whose names suggest credentials, and gives those that may hold settings.
    fn search_project(&mut self, folders: &[&Path]) -> Vec<PathBuf> {
        let mut pending: VecDeque<_> = folders.iter().map(|folder| folder.to_path_buf()).collect();
        let mut settings = Vec::new();
        for _ in 0..MAX_FOLDERS {
            let Some(folder) = pending.pop_front() else { break };
            let (subfolders, others) = self.list(folder);
            pending.extend(subfolders.into_iter().filter(|subfolder| !folders.contains(&subfolder.as_path())));
            for file in others {
                if has_credential_name(&file) {
                    self.files.push(file);
                } else if file.extension().is_none_or(|own| SETTINGS_EXTENSIONS.split(' ').any(|listed| own == listed))
                {
                    settings.push(file);
                }
            }
        }
        settings.truncate(MAX_SETTINGS_FILES);
        settings
    }

    fn list(&mut self, folder: PathBuf) -> (Vec<PathBuf>, Vec<PathBuf>) {
        let (changed, entries) = (last_change(&folder), list(&folder));
        self.folders.push((folder, changed));
        entries
    }
}

/// A folder's time changes when a file is added to it, renamed or removed.
pub(super) fn last_change(folder: &Path) -> Option<SystemTime> {
    fs::metadata(folder).and_then(|found| found.modified()).ok()
}

pub(super) fn text_of(file: &Path) -> Option<String> {
    fs::metadata(file).ok().filter(|found| found.len() <= MAX_FILE_BYTES)?;
    Some(decode(&read_regular(file)?).text.into_owned())
}

fn in_homes(homes: &[PathBuf], names: &str) -> Vec<PathBuf> {
    homes.iter().flat_map(|home| names.split_whitespace().map(|name| home.join(name))).collect()
}

fn has_credential_name(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    name.ends_with(".env") || CREDENTIAL_NAMES.split(' ').any(|start| name.starts_with(start))
}

/// A folder's subfolders, without the skipped ones, and its files.
fn list(folder: &Path) -> (Vec<PathBuf>, Vec<PathBuf>) {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten().take(MAX_FOLDER_ENTRIES);
    let (mut subfolders, others): (Vec<_>, Vec<_>) =
        entries.partition(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    subfolders.retain(|entry| {
        let name = entry.file_name();
        !SKIPPED_FOLDERS.split(' ').any(|skipped| name == skipped)
    });
    (subfolders.iter().map(DirEntry::path).collect(), others.iter().map(DirEntry::path).collect())
}
