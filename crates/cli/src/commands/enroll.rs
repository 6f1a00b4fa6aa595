//! `hookgate enroll`: trades an enrolment token for this machine's own credentials.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, ensure};
use hookgate_deploy::fleet::enroll::{EnrollReport, EnrollRequest, enroll, is_token};
use hookgate_deploy::places::Root;
use hookgate_fleet::PublicKey;
use hookgate_ledger::printable;
use serde_json::json;

use crate::terminal;
use crate::text_file::read_argument;

/// Join a fleet, and pin the key that its bundles are signed with. Run as an administrator
#[derive(clap::Args)]
#[command(after_help = "Example:
  hookgate enroll --server https://hookgate.example.com --public-key fleet.key.pub --token-file enroll.token")]
pub struct Args {
    /// The fleet's hookgate-server; plain HTTP is for loopback only
    #[arg(long, value_name = "URL")]
    server: String,
    /// The public key from `policy keygen`, or its file. Repeat it to pin a successor too
    #[arg(long, value_name = "KEY", required = true)]
    public_key: Vec<String>,
    /// A file that holds the enrolment token, or - for standard input
    #[arg(long, value_name = "FILE")]
    token_file: PathBuf,
    /// Trust these PEM certificates for the server, in place of the system's authorities
    #[arg(long, value_name = "FILE")]
    ca_cert: Option<PathBuf>,
    /// The name shown in the console [default: the host name]
    #[arg(long)]
    name: Option<String>,
    /// Replace an earlier enrolment
    #[arg(long)]
    force: bool,
    /// Work on the tree in this folder, not on this machine
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// Print the outcome as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let public_keys = args.public_key.iter().map(|key| public_key(key)).collect::<anyhow::Result<_>>()?;
    let authorities = args.ca_cert.as_deref().map(read_argument).transpose()?;
    let token = read_argument(&args.token_file)?;
    ensure!(is_token(&token), "{} does not hold a token", args.token_file.display());
    let (server, name) = (args.server.clone(), args.name.clone());
    let request = EnrollRequest { server, token, public_keys, authorities, name, force: args.force };
    let EnrollReport { enrolled, notes } = enroll(&Root::new(args.root.as_deref())?, request, |copied| match copied {
        Ok(path) => terminal::remark("note", format_args!("copied this binary to {}", path.display())),
        Err(cause) => {
            terminal::remark("warning", format_args!("{cause:#}; sign bundles with --bin, to say where it is"))
        }
    })?;
    notes.iter().for_each(|note| terminal::remark("note", note));

    let (id, group) = (enrolled.host_id, printable(&enrolled.group));
    if args.json {
        terminal::print_json(&json!({ "host_id": id, "group": group }))?;
    } else {
        writeln!(terminal::stdout(), "Enrolled as host {id} in group {group}. Run `hookgate sync` to get its policy.")?;
    }
    Ok(ExitCode::SUCCESS)
}

fn public_key(given: &str) -> anyhow::Result<PublicKey> {
    let file = Path::new(given);
    if file.is_file() {
        return read_argument(file)?.parse().context("--public-key");
    }
    given.parse().context("--public-key names no file")
}
