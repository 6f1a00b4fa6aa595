//! `hookgate install`: registers the hook in the client's settings.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use hookgate_deploy::findings::weakens;
use hookgate_deploy::install::{InstallReport, InstallRequest, NewEvent, install};
use hookgate_deploy::places::Root;
use hookgate_deploy::redaction::RedactionOffer;

use super::options::{AgentArg, ManagedArgs, ScopeName};
use crate::findings::write_findings;
use crate::terminal::{self, write_remark};

/// Register the gate in a coding agent's settings; everything else in them is kept
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  hookgate install\n  hookgate install --agent codex\n  sudo hookgate install --scope managed --policy acme.toml"
)]
pub struct Args {
    #[command(flatten)]
    agent: AgentArg,
    #[arg(long, value_enum, default_value = "user")]
    scope: ScopeName,
    /// The policy to enforce. For the managed scope, one from outside the system's settings folder is copied there
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// Write below this folder, for an image or a package. No client is run
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// The binary to register [default: a copy of this one, which outlasts its package]
    #[arg(long, value_name = "PATH")]
    bin: Option<PathBuf>,
    /// Where the hook keeps its ledger [default: under each account's home]
    #[arg(long, value_name = "DIR")]
    state_dir: Option<PathBuf>,
    /// The client to ask for its version and events [default: the agent's program on PATH]
    #[arg(long, value_name = "PATH", conflicts_with = "root")]
    client: Option<PathBuf>,
    /// Print the outcome as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    managed: ManagedArgs,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let root = Root::new(args.root.as_deref())?;
    let request = InstallRequest {
        scope: args.scope.into(),
        policy: args.policy.clone(),
        binary: args.bin.clone(),
        state_dir: args.state_dir.clone(),
        client: args.client.clone(),
        managed: args.managed.options(),
    };
    let install = || match args.agent.other() {
        Some(agent) => hookgate_deploy::agent::install(&root, agent, &request),
        None => install(&root, &request),
    };
    let mut report = install()?;
    if !args.json && terminal::is_interactive() && offer_redaction(&root, &request)? {
        // Redaction needs the wrapper, which the first installation left out.
        report = InstallReport { changed: true, ..install()? };
    }
    if args.json { terminal::print_json(&report) } else { print(&report, &args.agent) }?;
    Ok(terminal::exit_code(report.overruled.is_none()))
}

/// Whether the user turned it on.
fn offer_redaction(root: &Root, request: &InstallRequest) -> anyhow::Result<bool> {
    let Some(offer) = RedactionOffer::find(root, request.scope, request.policy.as_deref())? else { return Ok(false) };
    let file = offer.file.display();
    let is_accepted = terminal::confirm(&format!(
        "hookgate can replace secrets in tool output with placeholders before the model reads it.\n\
         Turn on redaction in {file}?"
    ))?;
    if is_accepted {
        offer.accept()?;
        writeln!(terminal::stdout(), "Set `redact = true` under [output] in {file}")?;
    }
    Ok(is_accepted)
}

fn print(report: &InstallReport, agent: &AgentArg) -> anyhow::Result<()> {
    let mut out = terminal::stdout();
    let done = if report.changed { "Registered" } else { "Already registered:" };
    writeln!(out, "{done} hookgate on {} events in {}", report.events, report.settings.display())?;
    writeln!(out, "Policy: {}", report.policy)?;
    for path in &report.placed {
        writeln!(out, "Placed: {}", path.display())?;
    }
    for NewEvent { name, allowing_rule } in &report.new_events {
        writeln!(
            out,
            "\n{name} is new to hookgate, so it takes the policy's default. To allow it:\n{allowing_rule}\n"
        )?;
    }
    report.notes.iter().try_for_each(|note| write_remark(&mut out, "note", note))?;
    write_findings(&mut out, &report.settings.display().to_string(), &report.findings)?;
    match &report.overruled {
        Some(cause) => writeln!(out, "{0}The gate is not in force:{0:#} {cause}", terminal::BAD)?,
        None if weakens(&report.findings) => writeln!(out, "The gate is in force, but users can undercut it.")?,
        None => writeln!(
            out,
            "Restart {} if it is running, and check with `hookgate doctor{}`.",
            agent.title(),
            agent.as_option()
        )?,
    }
    Ok(())
}
