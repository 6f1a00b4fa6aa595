//! The key by which the server knows this machine again. It outlasts `uninstall`, and only an administrator reads it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context;
use hookgate_fleet::wire::Past;
use hookgate_fleet::{IdentityProof, PublicKey, SecretKey};
use hookgate_ledger::Digest;
use hookgate_model::parse_json;
use hookgate_platform::{Readers, create_shared_dir, managed_policy_path, write_atomic};
use serde::{Deserialize, Serialize};

use super::apply;
use super::membership::{FleetDir, Membership};
use crate::places::{Root, read_if_there};

#[derive(Serialize, Deserialize)]
struct IdentityFile {
    key: String,
    /// The digest of `/etc/machine-id`. If that has changed, the disk was cloned and this is another machine.
    machine: Option<Digest>,
}

enum Stored {
    Own(Box<SecretKey>),
    Cloned,
    /// A damaged file counts as none, since nothing can be proved with it.
    Absent,
}

fn path(root: &Root) -> anyhow::Result<PathBuf> {
    if cfg!(windows) {
        root.locate(&managed_policy_path().with_file_name("fleet-identity.json"))
    } else {
        root.locate(Path::new("/var/lib/hookgate-fleet/identity.json"))
    }
}

fn machine(root: &Root) -> Option<Digest> {
    let id = fs::read(root.locate(Path::new("/etc/machine-id")).ok()?).ok()?;
    Some(Digest::of(id.trim_ascii()))
}

fn read(root: &Root) -> anyhow::Result<Stored> {
    let parse = |bytes: Vec<u8>| {
        let file: IdentityFile = parse_json(&bytes).and_then(serde_json::from_value).ok()?;
        let is_cloned = file.machine.is_some_and(|first| Some(first) != machine(root));
        Some(if is_cloned { Stored::Cloned } else { Stored::Own(Box::new(file.key.parse().ok()?)) })
    };
    Ok(read_if_there(&path(root)?)?.and_then(parse).unwrap_or(Stored::Absent))
}

fn create(root: &Root) -> anyhow::Result<SecretKey> {
    let (key, path) = (SecretKey::generate()?, path(root)?);
    let bytes = serde_json::to_vec(&IdentityFile { key: key.expose(), machine: machine(root) })?;
    create_shared_dir(path.parent().unwrap_or(&path))
        .and_then(|()| write_atomic(&path, &bytes, Readers::Owner))
        .with_context(|| format!("cannot write {}", path.display()))?;
    Ok(key)
}

/// For a sync's report. A machine that the first release enrolled gets its key here.
pub fn public_key(root: &Root) -> anyhow::Result<Option<PublicKey>> {
    Ok(match read(root)? {
        Stored::Own(key) => Some(key.public()),
        Stored::Cloned => None,
        Stored::Absent => Some(create(root)?.public()),
    })
}

/// What lets the server tell that `applicant`, whose token is an enrolment token, has been its host before.
pub fn past(root: &Root, dir: &FleetDir, applicant: &Membership) -> anyhow::Result<Past> {
    let key = match read(root)? {
        Stored::Own(key) => *key,
        Stored::Absent => create(root)?,
        Stored::Cloned => {
            // Those tokens are the original's. Kept, they would pass for this machine's at a second try.
            dir.forget_membership()?;
            create(root)?
        }
    };
    // Another server must never see this token. A damaged host.json is a usual reason to enrol again.
    let earlier = dir.membership().ok().filter(|earlier| earlier.server == applicant.server);
    let (held, floor) = apply::stored(dir, applicant)?;
    Ok(Past {
        identity: Some(IdentityProof::new(&key, &Digest::of(applicant.token.as_bytes()).to_string())),
        host_token: earlier.map(|earlier| earlier.token),
        bundle_version: held.map(|held| held.version),
        bundle_floor: Some(floor),
    })
}
