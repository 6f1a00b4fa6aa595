//! A machine's side of the fleet: joining it, applying its bundles, uploading ledgers, and leaving it.

mod agents;
pub mod api;
mod apply;
mod client;
pub mod enroll;
mod headers_helper;
mod identity;
pub(crate) mod leave;
mod ledgers;
mod membership;
mod proxy;
pub mod reader;
pub mod request;
mod resolver;
pub mod signing;
mod signing_options;
pub mod sync;
mod telemetry;
mod trust;
mod upload;
