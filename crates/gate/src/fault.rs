//! The ways in which hookgate itself can fail.

use hookgate_actions::LimitError;
use hookgate_model::{DEADLINE_SECONDS, PayloadError, RequestError};
use hookgate_policy::{Damaged, PolicyError};

/// How every fault's message begins.
pub const FAULT: &str = "hookgate fault, not a policy decision: ";
const CHECK_THE_ENTRY: &str = "the hook must get one JSON event on stdin, so check its entry with `hookgate doctor`";
const CORRECT_THE_ENTRY: &str = "correct the hook's entry in the settings, or run `hookgate install` again";

/// Each message is a cause and then its repair.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("{0}; send a smaller call")]
    TooLarge(PayloadError),
    #[error(
        "{0}; send the data flatter or as a string, and if a tool's result is the cause, run /rewind to go back to before it"
    )]
    TooDeep(PayloadError),
    #[error("{0}; {repair}", repair = repair_of(.0))]
    Request(RequestError),
    #[error("{0}; {CHECK_THE_ENTRY}")]
    Input(String),
    #[error("{0}; {CORRECT_THE_ENTRY}")]
    Argument(String),
    #[error("{0} (fix the policy, and check it with `hookgate policy lint`)")]
    Policy(#[from] PolicyError),
    #[error("{0}")]
    Damaged(#[from] Damaged),
    #[error("{0}; split the call into smaller ones")]
    Limit(#[from] LimitError),
    #[error("the record could not be written: {0}")]
    Ledger(#[from] hookgate_ledger::Error),
    #[error(
        "a grant for one call could not be marked as spent: {0}; make the state folder writable, or free some space"
    )]
    Grant(std::io::Error),
    #[error("the call could not be added to the session's history: {0}")]
    History(String),
    #[error("the output could not be governed: {0}")]
    Output(String),
    #[error("the deadline of {DEADLINE_SECONDS} s passed while {0}; try again, and run `hookgate doctor` if it recurs")]
    Deadline(&'static str),
    #[error("an internal error occurred ({0}); upgrade hookgate, or report this as a bug")]
    Internal(String),
}

const fn repair_of(error: &RequestError) -> &'static str {
    match error {
        RequestError::Misregistered { .. } | RequestError::OtherAgent { .. } => CORRECT_THE_ENTRY,
        RequestError::MissingField(_) | RequestError::FieldType { .. } => CHECK_THE_ENTRY,
        RequestError::MissingKey { .. } | RequestError::KeyType { .. } | RequestError::Unclear(_) => {
            "correct the call and make it again"
        }
    }
}

impl From<PayloadError> for Fault {
    fn from(error: PayloadError) -> Self {
        match error {
            PayloadError::TooLarge => Self::TooLarge(error),
            PayloadError::TooDeep => Self::TooDeep(error),
            PayloadError::NotJson(_) | PayloadError::NotAnObject => Self::Input(error.to_string()),
        }
    }
}

impl Fault {
    /// Its name in the ledger.
    pub const fn kind(&self) -> &'static str {
        match self {
            Self::Argument(_) | Self::Request(RequestError::Misregistered { .. } | RequestError::OtherAgent { .. }) => {
                "argument"
            }
            Self::Input(_) | Self::Request(_) => "input",
            Self::Policy(_) | Self::Damaged(_) => "policy",
            Self::TooLarge(_) | Self::TooDeep(_) | Self::Limit(_) => "limit",
            Self::Ledger(_) | Self::Grant(_) => "ledger",
            Self::History(_) => "history",
            Self::Output(_) => "output",
            Self::Deadline(_) => "deadline",
            Self::Internal(_) => "panic",
        }
    }

    /// One line, because the user sees only the first.
    pub fn message(&self) -> String {
        format!("{FAULT}{self}").replace(char::is_control, " ")
    }
}
