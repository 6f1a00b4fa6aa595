//! Approval by a second person.
//!
//! The hook describes a refused call as a [`Call`]. The server shows that text to the approver, and signs [`Terms`] that
//! name its digest. When the call is made again, the hook describes it again and compares. So what the approver saw is
//! what the grant covers, and a request that was altered on its way gets a grant that fits no call.

mod call;
mod grant;
pub mod wire;

pub use call::{Call, Excerpt, Fact, MAX_CALL_BYTES, Objection, Piece};
pub use grant::{SignedGrant, Terms, Unfit};
