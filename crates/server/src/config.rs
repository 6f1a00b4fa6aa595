//! The command line.

use std::net::SocketAddr;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::{Args, Parser, Subcommand};

use crate::db::Db;
use crate::moment::parse_duration;
use crate::sign_on::SignOnOptions;
use crate::telemetry::forward::ForwardOptions;

/// The hookgate fleet server: signed policy out, ledgers and telemetry in.
#[derive(Parser)]
#[command(name = "hookgate-server", version, after_help = "Example:\n  hookgate-server serve")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Serve the fleet API, telemetry, the HTTP hook and the console
    #[command(
        after_help = "Example:\n  hookgate-server serve --listen 0.0.0.0:8443 --tls-cert cert.pem --tls-key key.pem"
    )]
    Serve(Box<Options>),
    /// Print a new admin token, for when the last one is lost
    #[command(after_help = "Example:\n  hookgate-server admin-token --name on-call --data /var/lib/hookgate-server")]
    AdminToken {
        /// Whose token it is, for the admin ledger
        #[arg(long)]
        name: String,
        #[command(flatten)]
        storage: Storage,
    },
}

#[derive(Args)]
pub struct Storage {
    /// The folder of the embedded SQLite database [default: hookgate-data]
    #[arg(long, value_name = "DIR", conflicts_with = "database_url")]
    data: Option<PathBuf>,
    /// Use PostgreSQL, which several replicas can share; a URL or keyword=value pairs, as psql takes them
    #[arg(long, value_name = "URL", env = "HOOKGATE_DATABASE_URL", hide_env_values = true)]
    database_url: Option<String>,
}

#[derive(Args)]
pub struct Options {
    /// Any address but loopback needs --tls-cert or --behind-proxy
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8470")]
    pub listen: SocketAddr,
    #[command(flatten)]
    pub storage: Storage,
    /// Serve TLS with this PEM certificate chain
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    pub tls_cert: Option<PathBuf>,
    /// The certificate's PEM private key
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    pub tls_key: Option<PathBuf>,
    /// State that a proxy in front ends TLS and sets X-Forwarded-For
    #[arg(long)]
    pub behind_proxy: bool,
    /// Sign approvals with this key from `hookgate policy keygen` [default: one that is kept in the database]
    #[arg(long, value_name = "FILE")]
    pub grant_key: Option<PathBuf>,
    /// Delete records and telemetry this long after they arrive [default: keep them]
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    pub retain: Option<Duration>,
    /// Keep the prompts and tool arguments in telemetry, redacted, for this long [default: drop them]
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    pub keep_content: Option<Duration>,
    #[command(flatten)]
    pub forward: ForwardOptions,
    /// Raise a finding for a host that has not synced for this long
    #[arg(long, value_name = "TIME", value_parser = parse_duration, default_value = "4d")]
    pub silent_after: Duration,
    /// How long a call in telemetry waits for its record while its host does not sync
    #[arg(long, value_name = "TIME", value_parser = parse_duration, default_value = "24h")]
    pub upload_grace: Duration,
    /// Requests a second for each token, on each replica; ten seconds' worth may come at once
    #[arg(long, value_name = "N", default_value = "100")]
    pub rate_limit: NonZeroU32,
    /// Close a connection that has had no request for this long; keep it above a load balancer's own
    #[arg(long, value_name = "TIME", value_parser = parse_duration, default_value = "11m")]
    pub idle_timeout: Duration,
    /// Drop a peer that stops for this long in the middle of a request or an answer
    #[arg(long, value_name = "TIME", value_parser = parse_duration, default_value = "20s")]
    pub stall_timeout: Duration,
    /// What is logged on stderr: error, warn, or info for every request too
    #[arg(long, value_name = "LEVEL", env = "HOOKGATE_LOG_LEVEL", default_value = "info")]
    pub log_level: tracing::Level,
    /// Alerts that come within this time of each other are sent as one message
    #[arg(long, value_name = "TIME", value_parser = parse_duration, default_value = "5s")]
    pub alert_window: Duration,
    /// Where people's browsers reach this server, for sign-on and for links in alerts
    #[arg(long, value_name = "URL", value_parser = parse_public_url)]
    pub public_url: Option<String>,
    #[command(flatten)]
    pub sign_on: SignOnOptions,
}

/// Without a slash at its end.
fn parse_public_url(text: &str) -> Result<String> {
    let url = url::Url::parse(text)?;
    let origin = url.origin().ascii_serialization();
    ensure!(
        url.as_str() == format!("{origin}/"),
        "expected only a scheme and a host, such as https://hookgate.example.com"
    );
    ensure!(hookgate_platform::is_private_transport(&origin), "it must be an https:// URL, or be on loopback");
    Ok(origin)
}

impl Storage {
    pub fn open(&self) -> Result<Db> {
        match &self.database_url {
            Some(url) => Db::postgres(url),
            None => Db::sqlite(self.folder()),
        }
    }

    /// A mistyped folder would get a new database, and a token that opens nothing.
    pub fn open_existing(&self) -> Result<Db> {
        let folder = self.folder();
        ensure!(
            self.database_url.is_some() || folder.is_dir(),
            "there is no folder {}; give the --data of `serve`",
            folder.display()
        );
        self.open()
    }

    fn folder(&self) -> &Path {
        self.data.as_deref().unwrap_or("hookgate-data".as_ref())
    }
}

impl Options {
    /// Whether browsers reach the console over HTTPS.
    pub fn is_secure(&self) -> bool {
        self.tls_cert.is_some() || self.behind_proxy
    }
}
