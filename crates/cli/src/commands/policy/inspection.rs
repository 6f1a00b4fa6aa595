//! What the commands that report on a policy have in common.

use std::io::Write;
use std::path::PathBuf;

use annotate_snippets::Level;
use hookgate_local::machine::{Machine, current_project};
use hookgate_policy::{Policy, PolicyError};
use serde::Serialize;

use crate::terminal;

/// Which policy a command is about.
#[derive(clap::Args)]
pub(super) struct Chosen {
    /// A policy file to use by itself [default: every layer in force here]
    #[arg(conflicts_with = "policy")]
    pub file: Option<PathBuf>,
    /// The managed policy, with the user's and the project's layers below it
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
}

// The arguments of a command that reports on a policy.
#[derive(clap::Args)]
pub(super) struct Inspection {
    #[command(flatten)]
    pub chosen: Chosen,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

impl Chosen {
    pub(super) fn load(&self) -> Result<Policy, PolicyError> {
        let Some(file) = &self.file else {
            return Machine::new(self.policy.clone(), None).policy(current_project().as_deref());
        };
        Policy::from_file_or_project(file)
    }
}

/// A finding as JSON.
#[derive(Serialize)]
pub(super) struct Finding<'a> {
    file: &'a str,
    line: Option<usize>,
    message: &'a str,
    help: Option<&'a str>,
}

impl<'a> From<&'a PolicyError> for Finding<'a> {
    fn from(error: &'a PolicyError) -> Self {
        Self { file: &error.file, line: error.line(), message: &error.message, help: error.help.as_deref() }
    }
}

pub(super) fn print_findings(level: &Level<'_>, findings: &[PolicyError]) -> anyhow::Result<()> {
    let mut out = terminal::buffered_stdout();
    findings.iter().try_for_each(|finding| writeln!(out, "{}\n", terminal::annotated(level.clone(), finding)))?;
    Ok(out.flush()?)
}
