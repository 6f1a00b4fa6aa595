//! The client's OpenTelemetry export.

use serde::{Deserialize, Serialize};

use crate::Settings;

/// Content that telemetry can be made to carry off the machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Capture {
    Prompts,
    Responses,
    ToolInput,
    ToolOutput,
    ApiBodies,
}

impl Capture {
    pub const ALL: [Self; 5] = [Self::Prompts, Self::Responses, Self::ToolInput, Self::ToolOutput, Self::ApiBodies];

    pub const fn variable(self) -> &'static str {
        match self {
            Self::Prompts => "OTEL_LOG_USER_PROMPTS",
            Self::Responses => "OTEL_LOG_ASSISTANT_RESPONSES",
            Self::ToolInput => "OTEL_LOG_TOOL_DETAILS",
            Self::ToolOutput => "OTEL_LOG_TOOL_CONTENT",
            Self::ApiBodies => "OTEL_LOG_RAW_API_BODIES",
        }
    }

    /// What leaves the machine.
    pub const fn content(self) -> &'static str {
        match self {
            Self::Prompts => "everything that users type or paste",
            Self::Responses => "the text of the model's answers",
            Self::ToolInput => "commands, file paths and other tool arguments",
            Self::ToolOutput => "file contents and command output, before any redaction",
            Self::ApiBodies => "whole conversations, with every file that the model saw",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Telemetry {
    /// The base URL of an OTLP/HTTP collector.
    pub collector: String,
    /// A program that prints the request headers as JSON, so that no credential is in the settings.
    pub headers_helper: Option<String>,
    pub capture: Vec<Capture>,
}

impl Telemetry {
    pub(crate) fn environment(&self) -> Settings {
        let export = [
            ("CLAUDE_CODE_ENABLE_TELEMETRY", "1"),
            ("OTEL_LOGS_EXPORTER", "otlp"),
            ("OTEL_METRICS_EXPORTER", "otlp"),
            ("OTEL_EXPORTER_OTLP_PROTOCOL", "http/protobuf"),
            ("OTEL_EXPORTER_OTLP_ENDPOINT", self.collector.trim_end_matches('/')),
        ];
        // The client puts tool output into traces only.
        let traces = [("CLAUDE_CODE_ENHANCED_TELEMETRY_BETA", "1"), ("OTEL_TRACES_EXPORTER", "otlp")];
        let traces = traces.into_iter().filter(|_| self.capture.contains(&Capture::ToolOutput));
        // Off is spelt out: otherwise a variable in a user's shell would send content to the collector.
        let capture = Capture::ALL.map(|kind| (kind.variable(), if self.capture.contains(&kind) { "1" } else { "0" }));
        export.into_iter().chain(traces).chain(capture).map(|(name, value)| (name.to_owned(), value.into())).collect()
    }
}
