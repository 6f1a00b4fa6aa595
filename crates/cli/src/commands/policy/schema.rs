use std::process::ExitCode;

use crate::terminal;

/// Print the policy format's JSON Schema, for editors
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hookgate policy schema > policy.schema.json")]
pub struct Args {
    /// Accepted as on other commands; the schema is always JSON
    #[arg(long, hide = true)]
    json: bool,
}

pub fn run(_: &Args) -> anyhow::Result<ExitCode> {
    terminal::print_json(&hookgate_policy::json_schema())?;
    Ok(ExitCode::SUCCESS)
}
