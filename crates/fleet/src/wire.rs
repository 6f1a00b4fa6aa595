//! The messages between a host and the server. Hosts and servers are upgraded apart, so unknown fields are ignored.
//!
//! One sync is: [`STATE`], [`BUNDLE`] if another is assigned, [`RECORDS`] until every ledger is up, then [`REPORT`].

use hookgate_ledger::{ChainId, Checkpoint, Damage};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::{IdentityProof, PublicKey};

pub const ENROLL: &str = "/host/v1/enroll";
pub const STATE: &str = "/host/v1/state";
pub const BUNDLE: &str = "/host/v1/bundle";
/// Takes lines of one chain, with the `account` that they were read as in the query.
pub const RECORDS: &str = "/host/v1/records";
/// Takes lines with their content, in the same way, for records that were uploaded without it.
pub const CONTENT: &str = "/host/v1/content";
pub const REPORT: &str = "/host/v1/report";
/// Says that the host has left the fleet, and ends its tokens.
pub const LEAVE: &str = "/host/v1/leave";

/// How far a host's clock may be from the server's.
pub const CLOCK_TOLERANCE: SignedDuration = SignedDuration::from_hours(1);

/// The most that one upload may hold, once unzipped.
pub const MAX_UPLOAD_BYTES: usize = 8 << 20;
/// How a line of [`Report::drift`] ends if the sync mended it. The same line in a later report is then a new change.
pub const DRIFT_MENDED: &str = "put back";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Enrolment {
    pub name: String,
    pub os: String,
    #[serde(default)]
    pub past: Past,
}

/// What a machine has left of earlier enrolments.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Past {
    pub identity: Option<IdentityProof>,
    /// The host token of its last enrolment, if that was with the same server.
    pub host_token: Option<String>,
    /// The bundle that is still in force.
    pub bundle_version: Option<u32>,
    pub bundle_floor: Option<u32>,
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
    /// Where the server passes telemetry on to.
    #[serde(default)]
    pub forwards: Vec<Forward>,
    #[serde(default)]
    pub without_content: Vec<WithoutContent>,
}

/// The part of a chain in which the server has records whose content the host may still hold.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WithoutContent {
    pub account: String,
    pub chain: ChainId,
    pub from: u64,
    pub to: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Forward {
    pub signal: Signal,
    /// The collector's host name.
    pub host: String,
}

/// A kind of OpenTelemetry data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Signal {
    Logs,
    Metrics,
    Traces,
}

impl Signal {
    pub const ALL: [Self; 3] = [Self::Logs, Self::Metrics, Self::Traces];

    /// Where OTLP/HTTP sends it, below a collector's URL.
    pub const fn path(self) -> &'static str {
        match self {
            Self::Logs => "/v1/logs",
            Self::Metrics => "/v1/metrics",
            Self::Traces => "/v1/traces",
        }
    }

    pub fn name(self) -> &'static str {
        self.path().trim_start_matches("/v1/")
    }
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
    /// The host's own clock when it was told `began`.
    pub clock: Option<Timestamp>,
    /// Why the host's settings send the server no telemetry.
    pub telemetry_problem: Option<String>,
    pub checked: Vec<CheckedLedger>,
    /// The highest version ever applied. The first release sent none, and knows nothing of a bundle's `audience`.
    pub bundle_floor: Option<u32>,
    /// The key with which this machine will show who it is if it enrols again.
    pub identity: Option<PublicKey>,
}

/// What a sync found among the records of one ledger that had been uploaded before.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CheckedLedger {
    pub account: String,
    pub chain: ChainId,
    pub damage: Vec<Damage>,
    /// The host has sent all the content that it holds of what [`State::without_content`] named.
    pub content_sent: bool,
}

impl Report {
    /// How far the host's clock is ahead of the server's, if it is off by more than [`CLOCK_TOLERANCE`].
    pub fn clock_skew(&self) -> Option<SignedDuration> {
        self.clock.map(|clock| clock.duration_since(self.began)).filter(|skew| skew.abs() > CLOCK_TOLERANCE)
    }

    pub fn clock_problem(&self) -> Option<String> {
        self.clock_skew().map(|skew| format!("the host's clock is {}", describe_skew(skew)))
    }
}

/// Rounded, so that the text stays the same from one sync to the next.
pub fn describe_skew(skew: SignedDuration) -> String {
    let hours = (skew.abs().as_secs_f64() / 3600.0).round();
    let amount = if hours < 48.0 { format!("{hours} h") } else { format!("{} days", (hours / 24.0).round()) };
    format!("{amount} {} the server's", if skew.is_positive() { "ahead of" } else { "behind" })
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
