//! `hookgate man`.

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use clap::CommandFactory;

use super::Cli;

/// Write a man page for each command into a folder
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hookgate man ~/.local/share/man/man1")]
pub struct Args {
    folder: PathBuf,
}

pub fn run(Args { folder }: &Args) -> anyhow::Result<ExitCode> {
    let written = fs::create_dir_all(folder).and_then(|()| clap_mangen::generate_to(Cli::command(), folder));
    written.with_context(|| format!("cannot write into {}", folder.display()))?;
    Ok(ExitCode::SUCCESS)
}
