//! `hookgate uninstall`: undoes `install`.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use serde_json::json;

use crate::deploy::installation::Installation;
use crate::deploy::places::{Root, Scope};
use crate::deploy::report::write_note;
use crate::terminal;

/// Take the gate out of Claude Code's settings, and give back what was there. The ledger stays
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hookgate uninstall --scope project")]
pub struct Args {
    #[arg(long, value_enum, default_value = "user")]
    scope: Scope,
    /// Work below this folder, as `install --root` did
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// Not needed, but accepted so that the line that installed can be reused
    #[arg(long, value_name = "FILE", hide = true)]
    policy: Option<PathBuf>,
    /// Print the outcome as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let root = Root::new(args.root.as_deref())?;
    let installation = Installation::open(&root, args.scope)?;
    let (settings, leaves_lock) = (installation.file.clone(), installation.leaves_lock());
    let changed = installation.uninstall()?;
    let mut out = terminal::stdout();
    if args.json {
        terminal::print_json(&json!({ "settings": settings, "changed": changed }))?;
    } else if !changed.contains(&settings) {
        writeln!(out, "hookgate is not registered in {}", settings.display())?;
    } else {
        writeln!(out, "Removed hookgate from {}", settings.display())?;
        for file in changed.iter().filter(|file| **file != settings) {
            writeln!(out, "{}: {}", if file.exists() { "Restored" } else { "Removed" }, file.display())?;
        }
        if leaves_lock {
            write_note(&mut out, "`install` did not write these settings, so their locks and deny rules were left")?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
