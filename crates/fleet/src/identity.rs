//! How a machine that enrols shows that it is one that has enrolled before.

use serde::{Deserialize, Serialize};

use crate::{PublicKey, SecretKey};

const DOMAIN: &str = "hookgate enrolment 1\n";

/// The machine's own key, and its signature on the enrolment token. So it is of no use with another server's token.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct IdentityProof {
    key: PublicKey,
    signature: String,
}

/// `token_digest` is the token's SHA-256 in hex, which is all that the server keeps of it.
fn message(token_digest: &str) -> Vec<u8> {
    format!("{DOMAIN}{token_digest}").into_bytes()
}

impl IdentityProof {
    pub fn new(key: &SecretKey, token_digest: &str) -> Self {
        Self { key: key.public(), signature: hex::encode(key.sign(&message(token_digest))) }
    }

    /// The machine's key, if the signature holds.
    pub fn verified(&self, token_digest: &str) -> Option<PublicKey> {
        self.key.verifies(&message(token_digest), &hex::decode(&self.signature).ok()?).then_some(self.key)
    }
}
