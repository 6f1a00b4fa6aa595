//! Lines of JSON, each followed by a tab and a checksum.
//!
//! A manifest says where to write and what to remove. One wrong bit in a path is still JSON, and names another file.

use std::io::{self, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest as _, Sha256};

/// Enough against accidents. The agent is kept out of the store by the policy.
const CHECKSUM_BYTES: usize = 8;

/// `file` is the name of the line's file, so a line that strays into another does not hold there.
fn ending(file: &str, json: &[u8]) -> String {
    let hash = Sha256::new().chain_update(file).chain_update(json).finalize();
    format!("\t{}\n", hex::encode(hash.split_at(CHECKSUM_BYTES).0))
}

pub(super) fn write(mut out: impl Write, file: &str, value: &impl Serialize) -> io::Result<()> {
    let json = serde_json::to_vec(value)?;
    out.write_all(&json)?;
    out.write_all(ending(file, &json).as_bytes())
}

/// The line without its checksum.
pub(super) fn json_of(line: &[u8]) -> &[u8] {
    line.split(|&byte| byte == b'\t').next().unwrap_or(line)
}

/// `None` if the line is not as it was written.
pub(super) fn read<T: DeserializeOwned>(file: &str, line: &[u8]) -> Option<T> {
    let json = json_of(line);
    (line.split_at(json.len()).1 == ending(file, json).as_bytes()).then(|| serde_json::from_slice(json).ok())?
}
