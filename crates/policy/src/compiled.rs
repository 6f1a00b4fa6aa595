//! The compiled copy that is kept beside a large policy file, which would take milliseconds to parse at every call.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use hookgate_platform::{open_if_as_protected_as, write_as_protected_as};
use hookgate_rules::{RuleSet, digest};

/// Names this build's encoding. A copy from another build is ignored.
const FINGERPRINT: &[u8; 32] = include_bytes!(concat!(env!("OUT_DIR"), "/fingerprint.bin"));

/// Below this size, parsing costs about as much as looking for a copy.
const SMALLEST_SOURCE: usize = 2048;

pub fn compiled_path(source: &Path) -> PathBuf {
    source.with_added_extension("compiled")
}

pub(crate) fn is_worth_keeping(text: &str) -> bool {
    text.len() >= SMALLEST_SOURCE
}

/// The copy, if it was made from this very text and is as hard to write as the source.
pub(crate) fn read(source: &Path, text: &str) -> Option<RuleSet> {
    let mut bytes = Vec::new();
    open_if_as_protected_as(&compiled_path(source), source)?.read_to_end(&mut bytes).ok()?;
    bytes.truncate(bytes.strip_suffix(FINGERPRINT)?.len());
    RuleSet::from_bytes(bytes.into()).ok().filter(|rules| rules.head.digest == digest(text.as_bytes()))
}

pub(crate) fn write(source: &Path, rules: &RuleSet) -> io::Result<()> {
    write_as_protected_as(&compiled_path(source), &[rules.as_bytes(), FINGERPRINT].concat(), source)
}
