//! `hookgate fleet token`.

use hookgate_deploy::fleet::api::Api;
use serde_json::json;

use super::{plain, print_field};
use crate::terminal;

/// Make a token and print it. The server shows it only this once
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hookgate fleet token enroll --name rollout --uses 500 > enroll.token
  hookgate fleet token viewer --name siem --expires-in 90d")]
pub struct Args {
    /// What it may do
    #[arg(value_parser = ["admin", "viewer", "enroll"])]
    role: String,
    /// What the console and the admin ledger call it
    #[arg(long)]
    name: String,
    /// How long it lasts, such as 12h or 90d [default: 24h for enroll, otherwise 90d]
    #[arg(long, value_name = "TIME")]
    expires_in: Option<String>,
    /// For enroll: the group of its hosts [default: default]
    #[arg(long, value_name = "NAME")]
    group: Option<String>,
    /// For enroll: how many machines it may enrol [default: 1]
    #[arg(long, value_name = "N")]
    uses: Option<u32>,
}

impl Args {
    pub fn run(&self, api: &Api, json: bool) -> anyhow::Result<()> {
        let Self { role, name, expires_in, group, uses } = self;
        let wanted = json!({ "role": role, "name": name, "expires_in": expires_in, "group": group, "uses": uses });
        let issued = api.post("tokens", &[], &wanted.to_string())?;
        if let Some(end) = issued.get("expires").filter(|end| !json && !end.is_null()) {
            terminal::remark("note", format_args!("the token expires at {}", plain(end)));
        }
        print_field(&issued, "token", json)
    }
}
