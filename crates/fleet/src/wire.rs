//! The messages between a host and the server. Hosts and servers are upgraded apart, so unknown fields are ignored.
//!
//! One sync is: [`STATE`], [`BUNDLE`] if another is assigned, [`RECORDS`] until every ledger is up, then [`REPORT`].

use hookgate_ledger::Checkpoint;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub const ENROLL: &str = "/host/v1/enroll";
pub const STATE: &str = "/host/v1/state";
pub const BUNDLE: &str = "/host/v1/bundle";
/// Takes lines of one chain, with the `account` that they were read as in the query.
pub const RECORDS: &str = "/host/v1/records";
pub const REPORT: &str = "/host/v1/report";

/// The most that one upload may hold, once unzipped.
pub const MAX_UPLOAD_BYTES: usize = 8 << 20;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Enrolment {
    pub name: String,
    pub os: String,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Enrolled {
    pub host_id: i64,
    pub group: String,
    pub host_token: String,
    pub telemetry_token: String,
}

/// What the server holds for a host.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct State {
    /// By the server's clock.
    pub now: Timestamp,
    /// 0 when none is assigned.
    pub bundle_version: u32,
    /// Where each upload is to go on from.
    pub heads: Vec<AccountHead>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AccountHead {
    pub account: String,
    pub head: Checkpoint,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Receipt {
    pub stored: u64,
    /// Records that the server already held.
    pub repeated: u64,
    /// Lines that are no record, or do not match their own hash.
    pub refused: u64,
}

/// How a sync ended.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    /// [`State::now`] of this sync.
    pub began: Timestamp,
    pub hookgate_version: String,
    /// The bundle in force, or 0.
    pub bundle_version: u32,
    pub bundle_expires: Option<Timestamp>,
    /// Why the assigned bundle is not the one in force.
    pub bundle_refused: Option<String>,
    /// How the managed files differed from the bundle before this sync put them back.
    pub drift: Vec<String>,
    /// Where each ledger ends on the host.
    pub heads: Vec<AccountHead>,
    /// The ledgers that were not uploaded to their end.
    pub unread: Vec<Unread>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unread {
    pub account: String,
    pub problem: String,
}

/// The body of a refusal.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Refusal {
    pub error: String,
}
