//! `hookgate fleet hosts`, `findings` and `requests`.

use std::io::Write;
use std::num::NonZeroUsize;

use hookgate_deploy::fleet::api::{Api, Listing, Query};
use serde_json::Value;

use super::plain;
use crate::terminal::{self, HEADING, remark};

/// List the hosts, newest first
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hookgate fleet hosts --group canary --attention")]
pub struct Hosts {
    /// A part of the name
    #[arg(long, value_name = "TEXT")]
    name: Option<String>,
    /// Only the hosts of this group
    #[arg(long, value_name = "NAME")]
    group: Option<String>,
    /// Only those that need attention
    #[arg(long)]
    attention: bool,
    #[command(flatten)]
    limit: Limit,
}

/// List the findings, newest first
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hookgate fleet findings --kind rewrite")]
pub struct Findings {
    /// A host's id
    #[arg(long, value_name = "ID")]
    host: Option<String>,
    /// Such as drift, gap or rewrite
    #[arg(long)]
    kind: Option<String>,
    /// Which to list
    #[arg(long, value_parser = ["open", "acknowledged", "cleared"], default_value = "open")]
    state: String,
    #[command(flatten)]
    limit: Limit,
}

/// List the requests for approval, newest first. They are answered in the console
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hookgate fleet requests --state pending")]
pub struct Requests {
    /// Only those in this state
    #[arg(long, value_parser = ["pending", "approved", "used", "refused", "withdrawn", "expired"])]
    state: Option<String>,
    #[command(flatten)]
    limit: Limit,
}

#[derive(clap::Args)]
struct Limit {
    /// The most to list [default: all]
    #[arg(long, value_name = "N")]
    limit: Option<NonZeroUsize>,
}

impl Hosts {
    pub fn run(&self, api: &Api, json: bool) -> anyhow::Result<()> {
        let attention = self.attention.then_some("true");
        let query = [("name", self.name.as_deref()), ("group", self.group.as_deref()), ("attention", attention)];
        self.limit.list(
            api,
            "hosts",
            &query,
            "id name group bundle_version assigned_version last_seen open_findings health/state",
            json,
        )
    }
}

impl Findings {
    pub fn run(&self, api: &Api, json: bool) -> anyhow::Result<()> {
        let query = [("host", self.host.as_deref()), ("kind", self.kind.as_deref()), ("state", Some(&self.state))];
        self.limit.list(api, "findings", &query, "id raised host kind detail", json)
    }
}

impl Requests {
    pub fn run(&self, api: &Api, json: bool) -> anyhow::Result<()> {
        let query = [("state", self.state.as_deref())];
        self.limit.list(api, "requests", &query, "id created state requester host rules answered_by reason", json)
    }
}

impl Limit {
    /// `columns` are the fields that the table has, with spaces between them. `a/b` is the field `b` of `a`, under
    /// the heading of `a`.
    fn list(&self, api: &Api, path: &str, query: &Query<'_>, columns: &str, json: bool) -> anyhow::Result<()> {
        let Listing { items, is_cut } = api.list(path, query, self.limit.map_or(usize::MAX, NonZeroUsize::get))?;
        match items.as_slice() {
            _ if json => terminal::print_json(&items)?,
            [] => writeln!(terminal::stdout(), "No {path} match.")?,
            items => print_table(items, columns)?,
        }
        if is_cut {
            remark("note", "there may be more than --limit allows");
        }
        Ok(())
    }
}

fn print_table(items: &[Value], columns: &str) -> anyhow::Result<()> {
    let names = || columns.split(' ');
    let heading: Vec<_> =
        names().filter_map(|name| name.split('/').next()).map(|name| name.replace('_', " ").to_uppercase()).collect();
    let cells =
        |item: &Value| names().map(|name| plain(item.pointer(&format!("/{name}")).unwrap_or(&Value::Null))).collect();
    let rows: Vec<Vec<_>> = items.iter().map(cells).collect();
    let width = |column| {
        rows.iter().chain([&heading]).filter_map(|row| row.get(column)).map(|cell: &String| cell.chars().count()).max()
    };
    let widths: Vec<_> = (0..heading.len()).filter_map(width).collect();
    let line = |row: &[String]| {
        let padded: String = row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
        padded.trim_end().to_owned()
    };
    let mut out = terminal::stdout();
    writeln!(out, "{HEADING}{}{HEADING:#}", line(&heading))?;
    Ok(rows.iter().try_for_each(|row| writeln!(out, "{}", line(row)))?)
}
