//! `hookgate policy`: tools for the authors of policies.

mod compile;
mod init;
mod inspection;
mod keygen;
mod lint;
pub(super) mod replay;
mod schema;
mod show;
mod sign;
mod test;

use std::process::ExitCode;

use self::inspection::Inspection;

/// Write, check and try out policies
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hookgate policy init && hookgate policy test")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Init(init::Args),
    /// Find errors, rules that can never match and expired exceptions. Exits 1 if it finds any
    #[command(after_help = "Example:\n  hookgate policy lint policy.toml")]
    Lint(Inspection),
    /// Try each rule on its `match` and `miss` examples. Exits 1 if one fails
    #[command(after_help = "Example:\n  hookgate policy test policy.toml")]
    Test(Inspection),
    /// Print the merged policy: every rule with its layer, and as JSON also with its conditions
    #[command(after_help = "Example:\n  hookgate policy show --json")]
    Show(Inspection),
    Schema(schema::Args),
    Replay(replay::Args),
    Compile(compile::Args),
    Keygen(keygen::Args),
    Sign(Box<sign::Args>),
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    match &args.command {
        Command::Init(args) => init::run(args),
        Command::Lint(args) => lint::run(args),
        Command::Test(args) => test::run(args),
        Command::Show(args) => show::run(args),
        Command::Schema(args) => schema::run(args),
        Command::Replay(args) => replay::run(args),
        Command::Compile(args) => compile::run(args),
        Command::Keygen(args) => keygen::run(args),
        Command::Sign(args) => sign::run(args),
    }
}
