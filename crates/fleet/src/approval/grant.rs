//! The server's signed answer to a request that was approved.

use hookgate_ledger::{Digest, RecordId};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::{PublicKey, SecretKey};

/// Signed with the terms, so that no bundle's signature passes for a grant's.
const DOMAIN: &str = "hookgate grant 1\n";
/// How far a host's clock may be behind the server's.
const CLOCK_TOLERANCE: SignedDuration = SignedDuration::from_hours(1);

/// What is signed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Terms {
    /// The id of the refusal's record.
    pub id: RecordId,
    /// The digest of the token with which the host sent the request.
    pub host: Digest,
    pub account: String,
    pub policy: String,
    pub rules: Vec<String>,
    /// The digest of the [`Call`](super::Call)'s text.
    pub call: Digest,
    pub issued: Timestamp,
    pub expires: Timestamp,
    pub requester: String,
    pub approvers: Vec<String>,
}

/// The terms travel as a string, so that the signed bytes survive any reformatting.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SignedGrant {
    key: PublicKey,
    signature: String,
    terms: String,
}

/// Why a grant does not let a call through. Each goes on from "the approval".
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unfit {
    #[error("was altered after it was signed")]
    Altered,
    #[error("is signed by a key that the policy does not name")]
    UnknownKey,
    #[error("is for another machine or account")]
    OtherRequester,
    #[error("was given under another policy")]
    OtherPolicy,
    #[error("is for another call, or a script, the folder or a fact has changed since")]
    OtherCall,
    #[error("has expired")]
    Expired,
    #[error("was given later than this machine's clock says that it is")]
    FromTheFuture,
    #[error("has been used")]
    Used,
    #[error("may have been used: the ledger cannot be read")]
    UseUnknown,
}

impl Terms {
    pub fn sign(&self, key: &SecretKey) -> serde_json::Result<SignedGrant> {
        let terms = serde_json::to_string(self)?;
        let signature = hex::encode(key.sign(format!("{DOMAIN}{terms}").as_bytes()));
        Ok(SignedGrant { key: key.public(), signature, terms })
    }

    /// The first moment at which a host's clock could let the grant be used.
    pub fn start(&self) -> Timestamp {
        self.issued.checked_sub(CLOCK_TOLERANCE).unwrap_or(Timestamp::MIN)
    }

    pub fn check_time(&self, now: Timestamp) -> Result<(), Unfit> {
        match now {
            _ if now >= self.expires => Err(Unfit::Expired),
            _ if now < self.start() => Err(Unfit::FromTheFuture),
            _ => Ok(()),
        }
    }
}

impl SignedGrant {
    /// Checks the signature, and that its key is one of `trusted`.
    pub fn open(&self, trusted: &[PublicKey]) -> Result<Terms, Unfit> {
        let signature = hex::decode(&self.signature).map_err(|_| Unfit::Altered)?;
        if !self.key.verifies(format!("{DOMAIN}{}", self.terms).as_bytes(), &signature) {
            return Err(Unfit::Altered);
        }
        if !trusted.contains(&self.key) {
            return Err(Unfit::UnknownKey);
        }
        serde_json::from_str(&self.terms).map_err(|_| Unfit::Altered)
    }
}
