//! `hookgate settings`: render managed settings, and lint anyone's.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use hookgate_deploy::findings::weakens;
use hookgate_deploy::places::{Scope, read_settings, tier_of_file};
use hookgate_deploy::render::{self, Delivery, RenderRequest};
use hookgate_settings::{Endpoint, Os, lint};
use serde_json::json;

use super::options::{AgentArg, ManagedArgs, ScopeName};
use crate::findings::write_findings;
use crate::terminal;

/// Render managed settings for a policy, or check any settings file
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hookgate settings lint /etc/claude-code/managed-settings.json")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Render(Box<Render>),
    Lint(Lint),
}

/// Print the managed settings that put a policy in force. Notes go to stderr
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hookgate settings render --policy acme.toml --bin /usr/bin/hookgate > managed-settings.json
  hookgate settings render --policy acme.toml --sandbox --wrapper > managed-settings.json
  hookgate settings render --policy acme.toml --format profile > hookgate.mobileconfig
  hookgate settings render --policy acme.toml --agent codex > requirements.toml")]
struct Render {
    #[command(flatten)]
    agent: AgentArg,
    /// The policy [default: the machine's managed policy, else `standard`]
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// Where the policy will be on the machines [default: an absolute --policy, else the system's usual place]
    #[arg(long, value_name = "PATH")]
    policy_path: Option<String>,
    /// Where the binary will be [default: where this one is, unless users can write there]
    #[arg(long, value_name = "PATH")]
    bin: Option<String>,
    /// Where the hook keeps its ledger [default: under each account's home]
    #[arg(long, value_name = "DIR")]
    state_dir: Option<String>,
    /// Send events to this hookgate-server instead of a binary
    #[arg(long, value_name = "URL", conflicts_with_all = ["bin", "policy_path", "state_dir"])]
    http: Option<String>,
    /// The environment variable in which the client finds the server's token
    #[arg(long, value_name = "NAME", default_value = "HOOKGATE_TOKEN", requires = "http")]
    token_variable: String,
    #[arg(long, value_enum, default_value = "file")]
    format: DeliveryName,
    /// Name the shell wrapper in the settings; `--format wrapper` prints its script
    #[arg(long, conflicts_with = "http")]
    wrapper: bool,
    /// The system that gets the settings [default: the format's, else this one]
    #[arg(long, value_enum)]
    os: Option<OsName>,
    #[command(flatten)]
    managed: ManagedArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum DeliveryName {
    /// managed-settings.json
    #[value(alias = "json")]
    File,
    /// A file for managed-settings.d
    DropIn,
    /// JSON for server-managed settings in the admin console
    Server,
    /// A macOS configuration profile
    #[value(alias = "mobileconfig")]
    Profile,
    /// A Windows registry file
    #[value(alias = "reg")]
    Registry,
    /// The script that --wrapper names
    Wrapper,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum OsName {
    Linux,
    Macos,
    Windows,
}

/// Report what in a settings file lets a call past the gate; exit 1 if anything does
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hookgate settings lint ~/.claude/settings.json")]
struct Lint {
    /// The settings file, or - for standard input
    file: PathBuf,
    /// Where the file is meant to go. Locks are asked of managed settings only [default: managed, unless it is in a
    /// .claude folder]
    #[arg(long, value_enum)]
    scope: Option<ScopeName>,
    /// Print every problem as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    match &args.command {
        Command::Render(render) => render.run().map(|()| ExitCode::SUCCESS),
        Command::Lint(lint) => lint.run(),
    }
}

impl Render {
    fn run(&self) -> anyhow::Result<()> {
        let rendered = match self.agent.other() {
            Some(agent) => hookgate_deploy::agent::render(agent, &self.request())?,
            None => render::render(&self.request())?,
        };
        write!(terminal::stdout(), "{}", rendered.text)?;
        rendered.notes.iter().for_each(|note| terminal::remark("note", note));
        Ok(write_findings(&mut anstream::stderr(), "settings", &rendered.findings)?)
    }

    fn request(&self) -> RenderRequest {
        RenderRequest {
            policy: self.policy.clone(),
            policy_path: self.policy_path.clone(),
            binary: self.bin.clone(),
            state_dir: self.state_dir.clone(),
            http: self
                .http
                .clone()
                .map(|base_url| Endpoint::Http { base_url, token_variable: self.token_variable.clone() }),
            delivery: match self.format {
                DeliveryName::File => Delivery::File,
                DeliveryName::DropIn => Delivery::DropIn,
                DeliveryName::Server => Delivery::Server,
                DeliveryName::Profile => Delivery::Profile,
                DeliveryName::Registry => Delivery::Registry,
                DeliveryName::Wrapper => Delivery::Wrapper,
            },
            wrapper: self.wrapper,
            os: self.os.map(|name| match name {
                OsName::Linux => Os::Linux,
                OsName::Macos => Os::Macos,
                OsName::Windows => Os::Windows,
            }),
            managed: self.managed.options(),
        }
    }
}

impl Lint {
    fn run(&self) -> anyhow::Result<ExitCode> {
        let name = self.file.display().to_string();
        let bytes =
            if name == "-" { read_settings(io::stdin()) } else { File::open(&self.file).and_then(read_settings) };
        let tier = self.scope.map_or_else(|| tier_of_file(&self.file), |name| Scope::from(name).tier());
        let findings = lint(&bytes.with_context(|| format!("cannot read {name}"))?, tier);
        if self.json {
            terminal::print_json(&json!({ "file": name, "weakened": weakens(&findings), "findings": findings }))?;
        } else if findings.is_empty() {
            writeln!(terminal::stdout(), "{name}: no problems")?;
        } else {
            write_findings(&mut terminal::stdout(), &name, &findings)?;
        }
        Ok(terminal::exit_code(!weakens(&findings)))
    }
}
