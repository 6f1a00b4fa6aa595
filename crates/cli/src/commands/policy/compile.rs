use std::process::ExitCode;

use anyhow::Context;

use super::inspection::Chosen;

/// Write a compiled copy beside each large policy file, so that it loads fast for users who cannot write there
#[derive(clap::Args)]
#[command(after_help = "Example:\n  sudo hookgate policy compile /etc/hookgate/policy.toml")]
pub struct Args {
    #[command(flatten)]
    chosen: Chosen,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let policy = args.chosen.load()?;
    // Reading every rule renews a copy that is damaged.
    policy.rules()?;
    policy.keep_compiled().context("cannot write the compiled copy; run this as the policy's owner")?;
    Ok(ExitCode::SUCCESS)
}
