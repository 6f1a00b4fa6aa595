//! The help of `hookgate hook`. `main` hands its calls to `hookgate_local::hook` before clap sees them.

use std::path::PathBuf;

/// Answer one event from a coding agent: JSON on stdin, JSON on stdout
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hookgate hook PreToolUse < event.json")]
pub struct Args {
    /// The event to expect. With it, even unreadable input is refused in the way that this event honours
    event: Option<String>,
    /// The agent that starts the hook: claude, codex, copilot or gemini [default: claude]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// The managed policy, in place of the machine's
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// That policy is the user's own file, so `hookgate allow` can lift all its rules
    #[arg(long)]
    own_policy: bool,
    /// The folder of the ledger [default: ~/.local/state/hookgate]
    #[arg(long, value_name = "DIR")]
    state_dir: Option<PathBuf>,
}

pub fn run() -> ! {
    hookgate_local::hook::main(std::env::args_os().skip(2))
}
