//! `hookgate policy sign`: a policy and its managed settings as one signed bundle.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use hookgate_deploy::fleet::signing::{SignRequest, SignedBundle, sign};
use hookgate_fleet::{Audience, SecretKey};
use hookgate_policy::Signing;

use crate::commands::options::ManagedArgs;
use crate::{terminal, text_file};

/// Print a signed bundle of a policy and its managed settings, to publish on hookgate-server
///
/// Options are saved in the policy under `[signing]` and apply to later bundles too, except --key, --version, --group
/// and --move-to.
#[derive(clap::Args)]
#[command(after_help = "Example:
  hookgate policy sign acme.toml --key fleet.key --version 7 --collector https://hookgate.example.com > bundle.json")]
pub struct Args {
    /// The policy; the files that it includes go into the bundle
    policy: PathBuf,
    /// The secret key from `policy keygen`
    #[arg(long, value_name = "FILE", default_value = "fleet.key")]
    key: PathBuf,
    /// Higher than every earlier bundle's, also for a rollback
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    version: u32,
    /// How long hosts accept the bundle. A host that has it goes on enforcing it, and raises a finding [default: 90d]
    #[arg(long, value_name = "TIME")]
    expires_in: Option<String>,
    /// Where the binary is on Linux hosts. Given /usr/local/bin or /usr/bin, each host uses whichever has it
    #[arg(long, value_name = "PATH")]
    bin: Option<String>,
    /// Where it is on macOS hosts
    #[arg(long, value_name = "PATH")]
    macos_bin: Option<String>,
    /// Where it is on Windows hosts
    #[arg(long, value_name = "PATH")]
    windows_bin: Option<String>,
    /// Sign the bundle for this group; can be repeated. Its hosts then refuse a bundle that names only other groups
    #[arg(long, value_name = "NAME")]
    group: Vec<String>,
    /// Let hosts move from this bundle to version N, even if that is older or for other groups; can be repeated
    #[arg(long, value_name = "N")]
    move_to: Vec<u32>,
    #[command(flatten)]
    managed: ManagedArgs,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let key = text_file::read(&args.key)
        .with_context(|| format!("cannot read the key {} (`hookgate policy keygen` makes one)", args.key.display()))?;
    let key: SecretKey = key.parse().with_context(|| args.key.display().to_string())?;

    let options = Signing {
        expires_in: args.expires_in.clone(),
        bin: args.bin.clone(),
        macos_bin: args.macos_bin.clone(),
        windows_bin: args.windows_bin.clone(),
        ..Signing::default()
    };
    let request = SignRequest {
        policy: &args.policy,
        version: args.version,
        audience: Audience {
            groups: args.group.iter().cloned().collect(),
            moves_to: args.move_to.iter().copied().collect(),
        },
        options,
        managed: args.managed.options(),
    };
    let SignedBundle { text, advisories, saved } = sign(&request, &key)?;
    write!(terminal::stdout(), "{text}")?;
    if !saved.is_empty() {
        let (keys, file) = (saved.join(", "), args.policy.display());
        terminal::remark("note", format_args!("saved {keys} under [signing] in {file}, for later bundles too"));
    }
    for advisory in advisories {
        terminal::remark("advisory", advisory);
    }
    Ok(ExitCode::SUCCESS)
}
