//! The messages between `hookgate request` and the server.
//!
//! Each is sent with the host's telemetry token, which tells the machine, and holds the terminal's secret, which tells
//! the person. Sending one again changes nothing.

use hookgate_ledger::{Digest, RecordId};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::SignedGrant;
use crate::PublicKey;

/// Takes a [`Terminal`], and gives a [`SignIn`].
pub const TERMINAL: &str = "/host/v1/terminal";
/// Takes a [`NewRequest`], and gives its [`Progress`].
pub const REQUESTS: &str = "/host/v1/requests";
/// Takes a [`Wait`], and gives the [`Progress`] once the request is answered or the time is up.
pub const ANSWER: &str = "/host/v1/requests/answer";

/// The longest that the server holds a question back. It is well within the time that a shutdown gives a request.
pub const MAX_WAIT_SECONDS: u64 = 10;
pub const MAX_REASON_BYTES: usize = 1000;

/// The name of the file beside the managed policy that holds [`Access`].
pub const ACCESS_FILE: &str = "approval.json";

/// How any account of an enrolled machine reaches the server.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Access {
    pub server: String,
    pub token: String,
    /// PEM certificates of a private authority.
    pub authorities: Option<String>,
}

impl Access {
    /// What a grant names the machine by.
    pub fn host(&self) -> Digest {
        Digest::of(self.token.as_bytes())
    }
}

/// One account on one machine, for which a person signs in.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Terminal {
    pub secret: Digest,
    pub account: String,
    /// How long to wait for the person.
    #[serde(default)]
    pub seconds: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SignIn {
    Person(String),
    /// Nobody has signed in. The console's page for doing so has this code.
    Code(String),
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct NewRequest {
    pub secret: Digest,
    /// The id of the refusal's record.
    pub record: RecordId,
    /// The refused call's id, by which the console finds its story.
    pub tool_use: Option<String>,
    /// The JSON of a [`Call`](super::Call), as it was hashed.
    pub call: String,
    pub reason: String,
    /// The keys that the host's policy names, so that nobody is asked for an approval that would not count.
    pub keys: Vec<PublicKey>,
    /// It was sent from an agent's session, so the model may have written the reason.
    pub by_agent: bool,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wait {
    pub secret: Digest,
    pub record: RecordId,
    pub seconds: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Pending,
    Approved,
    Refused,
    /// The requester took it back.
    Withdrawn,
    /// Nobody answered in time.
    Expired,
    /// It was approved, and the server has the record of the call that spent the grant.
    Used,
}

impl State {
    pub const fn name(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::Approved => "approved",
            Self::Refused => "refused",
            Self::Withdrawn => "withdrawn",
            Self::Expired => "expired",
            Self::Used => "used",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Progress {
    /// Its number in the console.
    pub number: i64,
    /// The id of the grant. It is an earlier record's if the same call had been requested and was still pending.
    pub id: RecordId,
    pub state: State,
    pub requester: String,
    pub reason: String,
    /// The groups that have yet to approve.
    pub waiting_for: Vec<String>,
    pub answered_by: Vec<String>,
    pub note: Option<String>,
    /// When the request ends, or else the grant.
    pub expires: Timestamp,
    pub grant: Option<SignedGrant>,
}

impl Progress {
    /// What became of it, as in "was approved by Ana: only today".
    pub fn answer(&self) -> String {
        let by = self.answered_by.join(" and ");
        let what = match self.state {
            State::Pending => format!("is waiting for {}", self.waiting_for.join(" and ")),
            State::Approved | State::Used => format!("was approved by {by}"),
            State::Refused => format!("was refused by {by}"),
            State::Withdrawn => format!("was withdrawn by {by}"),
            State::Expired => "has expired with no answer".to_owned(),
        };
        self.note.iter().fold(what, |what, note| format!("{what}: {note}"))
    }
}
