//! What a machine keeps of its enrolment, and the folder that it keeps it in.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use hookgate_fleet::PublicKey;
use hookgate_model::parse_json;
use hookgate_model::text::decode;
use hookgate_platform::{
    Readers, create_secret_dir, create_shared_dir, managed_policy_path, private_file, write_atomic,
};
use serde::{Deserialize, Serialize};

use super::{headers_helper, trust};
use crate::places::Root;
use crate::support_file::SupportFile;

const MEMBERSHIP_FORMAT: u32 = 1;

/// This host's credentials, and the server and keys that it trusts. `enroll` writes it and `sync` reads it.
#[derive(Serialize, Deserialize)]
pub struct Membership {
    pub format: u32,
    pub server: String,
    pub token: String,
    pub telemetry_token: String,
    pub public_keys: Vec<PublicKey>,
    /// PEM certificates to trust in place of the system's authorities.
    pub authorities: Option<String>,
    /// PEM certificates to trust besides the system's authorities.
    pub extra_authorities: Option<String>,
    /// The URL of the proxy that the machine enrolled through, with its password.
    pub proxy: Option<String>,
}

/// The folder beside the managed policy that only an administrator can read. It is locked until this is dropped.
pub struct FleetDir {
    pub(super) path: PathBuf,
    _lock: File,
}

impl Membership {
    /// For a machine that has only an enrolment token so far.
    pub fn new(server: &str, token: &str, public_keys: Vec<PublicKey>, authorities: Option<String>) -> Self {
        let server = server.trim().trim_end_matches('/').to_owned();
        let (token, telemetry_token) = (token.to_owned(), String::new());
        Self {
            format: MEMBERSHIP_FORMAT,
            server,
            token,
            telemetry_token,
            public_keys,
            authorities,
            extra_authorities: None,
            proxy: None,
        }
    }

    /// The authorities for the server that the system's store lacks, as PEM.
    pub fn private_authorities(&self) -> Option<&str> {
        self.authorities.as_deref().or(self.extra_authorities.as_deref())
    }

    /// What the client needs to reach the server: its token, and a private authority.
    pub fn client_files(&self) -> anyhow::Result<Vec<SupportFile>> {
        Ok([headers_helper::file(self)].into_iter().chain(trust::client_file(self)?).collect())
    }
}

impl FleetDir {
    const MEMBERSHIP: &str = "host.json";
    const STATE_DIRS: &str = "state-dirs";

    pub fn open(root: &Root) -> anyhow::Result<Self> {
        let path = root.locate(&managed_policy_path().with_file_name("fleet"))?;
        let lock = create_shared_dir(path.parent().unwrap_or(&path))
            .and_then(|()| create_secret_dir(&path))
            // Windows will not lock a file that is open only for appending.
            .and_then(|()| private_file().create(true).write(true).truncate(false).open(path.join("lock")))
            .with_context(|| format!("cannot write in {}; run this as an administrator", path.display()))?;
        lock.try_lock().context("another `hookgate sync` or `enroll` is running")?;
        Ok(Self { path, _lock: lock })
    }

    pub fn read(&self, name: &str) -> anyhow::Result<Option<String>> {
        let file = self.path.join(name);
        match fs::read(&file).map(|bytes| decode(&bytes).text.into_owned()) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            read => read.map(Some).with_context(|| format!("cannot read {}", file.display())),
        }
    }

    pub fn write(&self, name: &str, text: &str) -> anyhow::Result<()> {
        let file = self.path.join(name);
        write_atomic(&file, text.as_bytes(), Readers::Owner).with_context(|| format!("cannot write {}", file.display()))
    }

    /// The folders that `sync --state-dir` has named, whose ledgers are in none of the usual places.
    pub fn state_dirs(&self) -> anyhow::Result<BTreeSet<PathBuf>> {
        Ok(self.read(Self::STATE_DIRS)?.unwrap_or_default().lines().map(PathBuf::from).collect())
    }

    pub fn remember_state_dir(&self, folder: &Path) -> anyhow::Result<()> {
        let mut all = self.state_dirs()?;
        if all.insert(std::path::absolute(folder)?) {
            let lines: String = all.iter().map(|folder| format!("{}\n", folder.display())).collect();
            self.write(Self::STATE_DIRS, &lines)?;
        }
        Ok(())
    }

    pub fn is_enrolled(&self) -> bool {
        self.path.join(Self::MEMBERSHIP).exists()
    }

    pub fn membership(&self) -> anyhow::Result<Membership> {
        let text = self.read(Self::MEMBERSHIP)?.context("this machine is not enrolled; run `hookgate enroll` first")?;
        let file = self.path.join(Self::MEMBERSHIP);
        let membership = parse_json(text.as_bytes()).and_then(serde_json::from_value::<Membership>);
        let membership =
            membership.with_context(|| format!("{} is damaged; mend it, or enrol again", file.display()))?;
        ensure!(membership.format <= MEMBERSHIP_FORMAT, "{} was written by a newer hookgate", file.display());
        Ok(membership)
    }

    pub fn forget_membership(&self) -> anyhow::Result<()> {
        let file = self.path.join(Self::MEMBERSHIP);
        let removed = if file.exists() { fs::remove_file(&file) } else { Ok(()) };
        removed.with_context(|| format!("cannot remove {}", file.display()))
    }

    pub fn save_membership(&self, membership: &Membership) -> anyhow::Result<()> {
        self.write(Self::MEMBERSHIP, &(serde_json::to_string_pretty(membership)? + "\n"))
    }
}
