//! Black-box tests of the server, and of the `hookgate` binary against it. Everything is on loopback.
#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::indexing_slicing,
    clippy::panic,
    reason = "a test fails by panicking"
)]

/// Runs each function, which takes a fresh database, on SQLite and on PostgreSQL.
macro_rules! on_both {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            use crate::support::Database;

            #[test]
            fn sqlite() {
                super::$test(&Database::sqlite());
            }

            #[test]
            #[ignore = "needs PostgreSQL; run scripts/test"]
            fn postgres() {
                super::$test(&Database::postgres());
            }
        }
    )*};
}

mod access;
mod accounts;
mod acknowledging;
mod agents;
mod alerts;
mod approval;
mod browser;
mod collector;
mod command_line;
mod connection;
mod connection_strings;
mod connections;
mod console;
mod distribution;
mod enrolling_again;
mod failover;
mod fleet_commands;
mod forms;
mod groups;
mod health;
mod history;
mod hook;
mod investigating;
mod leaving;
mod logging;
mod looks;
mod machine;
mod memory;
mod openapi;
mod other_agents;
mod other_collectors;
mod otlp;
mod people;
mod provider;
mod real_client;
mod real_telemetry;
mod receiver;
mod reconciliation;
mod rewrites;
mod same_verdict;
mod search;
mod sign_on;
mod signing;
mod storage;
mod support;
mod telemetry;
mod uploaded_records;
mod uploads;
mod visibility;
mod webdriver;
mod witness;
