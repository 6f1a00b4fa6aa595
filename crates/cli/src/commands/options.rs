//! The options that several commands share: the agent, the scope, and what goes into managed settings.

use std::path::PathBuf;

use hookgate_deploy::agent::{self, AgentSettings};
use hookgate_deploy::managed_options::ManagedOptions;
use hookgate_deploy::places::Scope;
use hookgate_model::{Agent, ClientVersion};
use hookgate_settings::sandbox::Level;
use hookgate_settings::{Backstop, Capture, Telemetry};

#[derive(clap::Args)]
pub struct AgentArg {
    /// The coding agent: claude, codex, copilot or gemini
    #[arg(long, value_name = "NAME", default_value = "claude", value_parser = hookgate_agents::parse)]
    agent: &'static dyn Agent,
}

impl AgentArg {
    /// `None` for Claude Code.
    pub fn other(&self) -> Option<&'static dyn AgentSettings> {
        agent::named(self.agent.name())
    }

    pub fn title(&self) -> &'static str {
        self.agent.title()
    }

    /// What to add to another command so that it means the same agent.
    pub fn as_option(&self) -> String {
        self.other().map(|agent| format!(" --agent {}", agent.name())).unwrap_or_default()
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum ScopeName {
    /// Your own settings, such as those in ~/.claude or CLAUDE_CONFIG_DIR
    User,
    /// .claude/settings.json in the current folder; for Claude Code only
    Project,
    /// Everyone on the machine, with locks that users cannot lift
    Managed,
}

impl From<ScopeName> for Scope {
    fn from(name: ScopeName) -> Self {
        match name {
            ScopeName::User => Self::User,
            ScopeName::Project => Self::Project,
            ScopeName::Managed => Self::Managed,
        }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Managed settings")]
pub struct ManagedArgs {
    /// The oldest Claude Code in the fleet; what it lacks is left out and listed [default: 2.1.358]
    #[arg(long, value_name = "VERSION")]
    client_version: Option<ClientVersion>,
    /// A settings file with other hooks, status lines and sandbox settings that the organisation approves
    #[arg(long, value_name = "FILE")]
    approved: Option<PathBuf>,
    /// Which denies to repeat as native rules; `all` adds reads, and the client then asks before `cd DIR && cat FILE`
    /// [default: quiet]
    #[arg(long, value_enum, value_name = "WHICH")]
    backstop: Option<WhichDenies>,
    /// Turn on the client's sandbox with the policy's paths and hosts, at any scope; `all` also hides files that programs
    /// load, such as .env
    #[arg(long, value_enum, value_name = "WHICH", num_args = 0..=1, default_missing_value = "quiet")]
    sandbox: Option<WhichDenies>,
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

#[derive(Clone, Copy, clap::ValueEnum)]
enum WhichDenies {
    None,
    Quiet,
    All,
}

#[derive(Clone, Copy, clap::ValueEnum)]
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

impl ManagedArgs {
    pub fn options(&self) -> ManagedOptions {
        let backstop = self.backstop.map(|name| match name {
            WhichDenies::None => Backstop::None,
            WhichDenies::Quiet => Backstop::Quiet,
            WhichDenies::All => Backstop::All,
        });
        let sandbox = self.sandbox.map(|name| match name {
            WhichDenies::None => Level::None,
            WhichDenies::Quiet => Level::Quiet,
            WhichDenies::All => Level::All,
        });
        let capture = self.send_to_collector.iter().map(|content| match content {
            Content::Prompts => Capture::Prompts,
            Content::Responses => Capture::Responses,
            Content::ToolInput => Capture::ToolInput,
            Content::ToolOutput => Capture::ToolOutput,
            Content::ApiBodies => Capture::ApiBodies,
        });
        let telemetry = self.collector.clone().map(|collector| Telemetry {
            collector,
            headers_helper: self.headers_helper.clone(),
            capture: capture.collect(),
        });
        ManagedOptions {
            client_version: self.client_version,
            approved: self.approved.clone(),
            backstop,
            sandbox,
            telemetry,
        }
    }
}
