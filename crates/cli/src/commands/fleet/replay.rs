//! `hookgate fleet replay`.

use std::path::PathBuf;
use std::process::ExitCode;

use hookgate_deploy::fleet::api::{Api, FleetReplay};
use hookgate_policy::Policy;

use crate::commands::policy::replay::print;
use crate::terminal::{self, remark};

/// Show which of the fleet's past verdicts a policy would change
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hookgate fleet replay acme.toml --since 30d --max-changes 50")]
pub struct Args {
    /// The policy; the files that it includes are sent with it
    policy: PathBuf,
    /// Replay the records made since a date, a time, or a length of time ago
    #[arg(long, value_name = "TIME", default_value = "7d")]
    since: String,
    /// Exit with 1 if more verdicts than this would change
    #[arg(long, value_name = "N")]
    max_changes: Option<u64>,
}

impl Args {
    pub fn run(&self, api: &Api, json: bool) -> anyhow::Result<ExitCode> {
        let policy = Policy::from_file(&self.policy)?.flatten()?;
        let FleetReplay { report, advisories } = api.replay(&policy, &[("since", Some(&self.since))])?;
        if json { terminal::print_json(&report) } else { print(&report) }?;
        advisories.iter().for_each(|advisory| remark("advisory", advisory));
        if report.evaluated == 0 {
            remark(
                "warning",
                "no call was replayed; hosts send what that needs only with `upload_content` under [fleet]",
            );
        }
        let exceeded = self.max_changes.filter(|limit| report.changed > *limit);
        exceeded.inspect(|limit| remark("failed", format_args!("--max-changes allows {limit}")));
        Ok(terminal::exit_code(exceeded.is_none()))
    }
}
