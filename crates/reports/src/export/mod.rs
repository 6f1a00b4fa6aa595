//! Records in the formats that other programs read. Each is one line, and keeps the chain fields.

mod cef;
mod common;
mod feed;
mod fields;
mod format;
mod json;
mod ocsf;

pub use cef::to_cef;
pub use feed::{Export, Exported};
pub use format::Format;
pub use json::to_json;
pub use ocsf::to_ocsf;
