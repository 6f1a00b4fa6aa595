//! The options that say what goes into managed settings.

use std::path::PathBuf;

use anyhow::Context;
use hookgate_policy::Policy;
use hookgate_protocol::ClientVersion;
use hookgate_settings::{Backstop, Capture, Document, Endpoint, MINIMUM_CLIENT, Os, Plan, Telemetry};

use super::places::read_if_there;

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "Managed settings")]
pub struct ManagedOptions {
    /// The oldest Claude Code in the fleet; what it lacks is left out and listed [default: 2.1.358]
    #[arg(long, value_name = "VERSION")]
    client_version: Option<ClientVersion>,
    /// A settings file with other hooks and status lines that the organisation approves
    #[arg(long, value_name = "FILE")]
    approved: Option<PathBuf>,
    /// Which denies to repeat as native rules; `all` adds reads, and the client then asks before `cd DIR && cat FILE`
    /// [default: quiet]
    #[arg(long, value_enum, value_name = "WHICH")]
    backstop: Option<BackstopName>,
    /// Send the client's telemetry to this OTLP/HTTP collector
    #[arg(long, value_name = "URL")]
    collector: Option<String>,
    /// A program that prints the collector's request headers as JSON, so that no credential is in the settings
    #[arg(long, value_name = "PATH", requires = "collector")]
    headers_helper: Option<String>,
    /// Content that leaves the machine for the collector, unredacted
    #[arg(long, value_enum, value_name = "CONTENT", value_delimiter = ',', requires = "collector")]
    send_to_collector: Vec<Content>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum BackstopName {
    None,
    Quiet,
    All,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Content {
    /// Everything that users type or paste
    Prompts,
    /// The text of the model's answers
    Responses,
    /// Commands, file paths and other tool arguments
    ToolInput,
    /// File contents and command output
    ToolOutput,
    /// Whole conversations, with every file that the model saw
    ApiBodies,
}

impl ManagedOptions {
    pub fn plan(&self, endpoint: Endpoint, os: Os, policy: &Policy) -> anyhow::Result<Plan> {
        let mut plan = Plan::new(endpoint, os);
        plan.client = self.client_version.unwrap_or(MINIMUM_CLIENT);
        plan.backstop = match self.backstop {
            Some(BackstopName::None) => Backstop::None,
            Some(BackstopName::Quiet) | None => Backstop::Quiet,
            Some(BackstopName::All) => Backstop::All,
        };
        if let Some(file) = &self.approved {
            let bytes = read_if_there(file)?.with_context(|| format!("{} does not exist", file.display()))?;
            plan.approved = Document::parse(&bytes).with_context(|| file.display().to_string())?.settings().clone();
        }
        let capture = |content: &Content| match content {
            Content::Prompts => Capture::Prompts,
            Content::Responses => Capture::Responses,
            Content::ToolInput => Capture::ToolInput,
            Content::ToolOutput => Capture::ToolOutput,
            Content::ApiBodies => Capture::ApiBodies,
        };
        plan.telemetry = self.collector.clone().map(|collector| Telemetry {
            collector,
            headers_helper: self.headers_helper.clone(),
            capture: self.send_to_collector.iter().map(capture).collect(),
        });
        Ok(plan.for_policy(policy)?)
    }
}
