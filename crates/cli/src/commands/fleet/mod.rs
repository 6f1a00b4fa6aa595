//! `hookgate fleet`: the server's API from a terminal or CI.

mod bundles;
mod lists;
mod replay;
mod token;

use std::env;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, ensure};
use hookgate_deploy::fleet::api::Api;
use hookgate_deploy::fleet::enroll::is_token;
use hookgate_ledger::printable;
use serde_json::{Value, json};

use crate::{terminal, text_file};

const SERVER_VARIABLE: &str = "HOOKGATE_SERVER";
const TOKEN_VARIABLE: &str = "HOOKGATE_API_TOKEN";
const AUTHORITY_VARIABLE: &str = "HOOKGATE_CA_CERT";

/// Publish policy, make tokens, and list hosts, findings and requests on hookgate-server
#[derive(clap::Args)]
#[command(after_help = "Examples:
  export HOOKGATE_SERVER=https://hookgate.example.com
  hookgate fleet publish bundle.json --group canary --token-file admin.token
  hookgate fleet hosts --attention")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    /// The server's address [default: $HOOKGATE_SERVER]
    #[arg(long, global = true, value_name = "URL")]
    server: Option<String>,
    /// A file that holds your token, or - for standard input [default: the token in $HOOKGATE_API_TOKEN]
    #[arg(long, global = true, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// The PEM certificate of a private authority [default: $HOOKGATE_CA_CERT]
    #[arg(long, global = true, value_name = "FILE")]
    ca_cert: Option<PathBuf>,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    Publish(bundles::Publish),
    Promote(bundles::Promote),
    /// Print the version to give the next bundle
    #[command(after_help = "Example:\n  hookgate fleet next-version")]
    NextVersion,
    Replay(replay::Args),
    Token(token::Args),
    Hosts(lists::Hosts),
    Findings(lists::Findings),
    Requests(lists::Requests),
    /// Print the public key with which the server signs approvals, for `keys` under [approval] in the policy
    #[command(after_help = "Example:\n  hookgate fleet grant-key")]
    GrantKey,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let (api, json) = (&connect(args)?, args.json);
    match &args.command {
        Command::Publish(publish) => publish.run(api, json),
        Command::Promote(promote) => promote.run(api, json),
        Command::NextVersion => print_field(&json!({ "version": api.next_version()? }), "version", json),
        Command::Replay(replay) => return replay.run(api, json),
        Command::Token(token) => token.run(api, json),
        Command::Hosts(hosts) => hosts.run(api, json),
        Command::Findings(findings) => findings.run(api, json),
        Command::Requests(requests) => requests.run(api, json),
        Command::GrantKey => print_field(&api.get("grant-key")?, "key", json),
    }?;
    Ok(ExitCode::SUCCESS)
}

/// No option takes the token itself: other users of the machine can read a command line.
fn connect(args: &Args) -> anyhow::Result<Api> {
    let variable = |name| env::var(name).ok().filter(|value| !value.trim().is_empty());
    let server = args.server.clone().or_else(|| variable(SERVER_VARIABLE));
    let server = server.with_context(|| format!("name the server with --server or {SERVER_VARIABLE}"))?;
    let (token, source) = match &args.token_file {
        Some(file) => (text_file::read_argument(file)?, file.display().to_string()),
        None => {
            let token = variable(TOKEN_VARIABLE);
            (
                token.with_context(|| format!("give a token with --token-file or {TOKEN_VARIABLE}"))?,
                TOKEN_VARIABLE.into(),
            )
        }
    };
    ensure!(is_token(token.trim()), "{source} does not hold a token");
    let authority = args.ca_cert.clone().or_else(|| variable(AUTHORITY_VARIABLE).map(PathBuf::from));
    Api::new(&server, token.trim(), authority.as_deref().map(text_file::read_argument).transpose()?)
}

/// The one field alone, for a script to capture, or with `json` the whole answer.
fn print_field(answer: &Value, name: &str, json: bool) -> anyhow::Result<()> {
    let field = answer.get(name).with_context(|| format!("the server's answer has no `{name}`"))?;
    if json { terminal::print_json(answer) } else { Ok(writeln!(terminal::stdout(), "{}", plain(field))?) }
}

/// A value of an answer as one printable line.
fn plain(value: &Value) -> String {
    match value {
        Value::Null => "-".to_owned(),
        Value::String(text) => printable(text).into_owned(),
        Value::Array(items) => Vec::from_iter(items.iter().map(plain)).join(", "),
        other => printable(&other.to_string()).into_owned(),
    }
}
