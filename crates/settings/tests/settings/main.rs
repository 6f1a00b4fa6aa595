//! Tests of rendering, merging and linting settings.
#![allow(clippy::unwrap_used, clippy::indexing_slicing, clippy::panic, reason = "a test fails by panicking")]

mod backstop;
mod config;
mod format;
mod http_lists;
mod lint;
mod merge;
mod render;
mod sandbox;

use hookgate_settings::{Endpoint, Os, Plan, Settings};
use serde_json::Value;

fn plan() -> Plan {
    let (binary, policy) = (Os::Linux.binary().to_owned(), Some(Os::Linux.managed_policy().to_owned()));
    Plan::new(Endpoint::Command { binary, policy, state_dir: None }, Os::Linux)
}

fn http_plan(base_url: &str, token_variable: &str) -> Plan {
    Plan::new(Endpoint::Http { base_url: base_url.to_owned(), token_variable: token_variable.to_owned() }, Os::Linux)
}

fn rendered(plan: &Plan) -> Value {
    plan.render().unwrap().settings.into()
}

fn object(value: Value) -> Settings {
    serde_json::from_value(value).unwrap()
}

fn deny(conditions: &str) -> String {
    format!("[[rule]]\nid = 'r'\nverdict = 'deny'\nreason = 'No.'\n{conditions}\n")
}
