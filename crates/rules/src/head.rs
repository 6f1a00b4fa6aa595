//! The settings of a policy file, which every call reads.

use hookgate_model::Verdict;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{Adjustment, Audit, Day, Exception, Fleet, Include, Output};

/// Everything in a file but its rules.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Head {
    /// SHA-256 of the source text.
    pub digest: [u8; 32],
    pub default: Option<Verdict>,
    pub includes: Vec<Include>,
    /// The numbers of the rules with `mark`, `after` or `over`.
    pub history_rules: Vec<usize>,
    pub trial_until: Option<Day>,
    pub default_trial_until: Option<Day>,
    pub exceptions: Vec<Exception>,
    pub adjustments: Vec<Adjustment>,
    pub contact: Option<String>,
    pub output: Output,
    pub audit: Audit,
    pub undo: crate::Undo,
    pub fleet: Fleet,
    pub approval: crate::Approval,
}

pub fn digest(bytes: &[u8]) -> [u8; 32] {
    Sha256::digest(bytes).into()
}
