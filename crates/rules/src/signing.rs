//! The `[signing]` table.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The options of `hookgate policy sign`, which writes them here. They decide nothing, and are left out of a bundle.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Signing {
    /// The URL that clients send their telemetry to: the fleet's server.
    pub collector: Option<String>,
    /// A program that prints the collector's request headers as JSON.
    pub headers_helper: Option<String>,
    /// Content that telemetry carries: prompts, responses, tool-input, tool-output or api-bodies.
    pub send_to_collector: Option<Vec<String>>,
    /// How long hosts will take the bundle, such as "30d". 90 days if left out.
    pub expires_in: Option<String>,
    /// Where the binary is on Linux hosts.
    pub bin: Option<String>,
    /// Where the binary is on macOS hosts.
    pub macos_bin: Option<String>,
    /// Where the binary is on Windows hosts.
    pub windows_bin: Option<String>,
    /// The oldest Claude Code in the fleet.
    pub client_version: Option<String>,
    /// A settings file with other hooks that the organisation approves, relative to this file.
    pub approved: Option<String>,
    /// Which denies to repeat as native rules: none, quiet or all.
    pub backstop: Option<String>,
    /// Which denies to enforce with the client's sandbox too: none, quiet or all.
    pub sandbox: Option<String>,
}

impl Signing {
    /// Takes from `other` each option that is not set here.
    #[must_use]
    pub fn or(self, other: Self) -> Self {
        Self {
            collector: self.collector.or(other.collector),
            headers_helper: self.headers_helper.or(other.headers_helper),
            send_to_collector: self.send_to_collector.or(other.send_to_collector),
            expires_in: self.expires_in.or(other.expires_in),
            bin: self.bin.or(other.bin),
            macos_bin: self.macos_bin.or(other.macos_bin),
            windows_bin: self.windows_bin.or(other.windows_bin),
            client_version: self.client_version.or(other.client_version),
            approved: self.approved.or(other.approved),
            backstop: self.backstop.or(other.backstop),
            sandbox: self.sandbox.or(other.sandbox),
        }
    }

    /// The table in a policy's text.
    pub fn in_policy(text: &str) -> Result<Self, toml::de::Error> {
        #[derive(Deserialize)]
        struct File {
            #[serde(default)]
            signing: Signing,
        }
        toml::from_str(text).map(|File { signing }| signing)
    }
}
