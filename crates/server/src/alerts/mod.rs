//! Alerts to webhooks, and records to a SIEM.
//!
//! An [`Alert`] goes into the outbox in the transaction of what it tells of. `grouping` makes one delivery of the alerts
//! that wait for a destination, and `batches` makes one of the next records. `sender` tries each delivery until it
//! arrives. Every replica does all three, and they take turns through the database.

mod alert;
mod batches;
pub mod deliveries;
pub mod destinations;
mod grouping;
mod messages;
mod outbox;
mod sender;

pub use self::alert::{Alert, Topic};
pub use self::grouping::send_test;
pub use self::outbox::raise;
pub use self::sender::run;
