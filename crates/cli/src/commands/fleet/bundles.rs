//! `hookgate fleet publish` and `promote`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Context;
use hookgate_deploy::fleet::api::Api;
use hookgate_fleet::Bundle;
use hookgate_ledger::printable;
use serde_json::{Value, json};

use super::plain;
use crate::{terminal, text_file};

/// Publish a signed bundle to a group of hosts
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hookgate fleet publish bundle.json --group canary")]
pub struct Publish {
    /// The file from `policy sign`, or - for standard input
    bundle: PathBuf,
    /// The group; one with no bundle of its own follows `default`
    #[arg(long, value_name = "NAME")]
    group: String,
    /// The bundle is signed with another key than the last one, on purpose
    #[arg(long)]
    new_key: bool,
}

/// Give a published bundle to a further group
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hookgate fleet promote 7 --group default")]
pub struct Promote {
    /// The bundle's version
    version: u32,
    /// The group
    #[arg(long, value_name = "NAME")]
    group: String,
}

impl Publish {
    pub fn run(&self, api: &Api, json: bool) -> anyhow::Result<()> {
        let text = text_file::read_argument(&self.bundle)?;
        // So that a wrong file, such as the secret key, is never sent.
        let version = Bundle::open(&text).with_context(|| self.bundle.display().to_string())?.manifest.version;
        let query = [("group", Some(self.group.as_str())), ("new_key", self.new_key.then_some("true"))];
        let published = api.post("bundles", &query, &text)?;
        let advisories = published.get("advisories").and_then(Value::as_array).into_iter().flatten();
        advisories.for_each(|advisory| terminal::remark("advisory", plain(advisory)));
        if json { terminal::print_json(&published) } else { confirm(version, &self.group) }
    }
}

impl Promote {
    pub fn run(&self, api: &Api, json: bool) -> anyhow::Result<()> {
        let Self { version, group } = self;
        api.post(&format!("bundles/{version}/assign"), &[], &json!({ "group": group }).to_string())?;
        if json {
            terminal::print_json(&json!({ "version": version, "group": group }))
        } else {
            confirm(*version, group)
        }
    }
}

fn confirm(version: u32, group: &str) -> anyhow::Result<()> {
    Ok(writeln!(terminal::stdout(), "The hosts of {} get bundle {version} at their next sync.", printable(group))?)
}
