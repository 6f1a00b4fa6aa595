//! A server, its database and simulated hosts. The benchmark uses these too.

mod cluster;
mod database;
mod host;
mod server;

use std::time::{Duration, Instant};

pub use cluster::{Cluster, make_certificate};
pub use database::Database;
pub use host::{Chain, Host, decision, event, logs, tool_result};
use serde_json::Value;
pub use server::{Caller, Reply, Server, bundle};

/// Waits for something that the server does in its own time.
#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(60), "it did not happen within a minute");
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// The named fields of each item of a list, as a list of lists.
pub fn columns(items: &Value, names: &[&str]) -> Value {
    let row = |item: &Value| names.iter().map(|name| item[name].clone()).collect::<Value>();
    items.as_array().unwrap().iter().map(row).collect()
}
