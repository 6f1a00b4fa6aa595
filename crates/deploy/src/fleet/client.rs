//! Requests to the fleet's server.

use std::io::Write;
use std::time::Duration;
use std::{env, thread};

use anyhow::{Context, anyhow, bail, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;
use hookgate_fleet::wire::{self, Enrolled, Enrolment, Receipt, Refusal, Report, State};
use hookgate_ledger::printable;
use hookgate_platform::is_private_transport;
use ureq::http::{Response, StatusCode, Uri};
use ureq::tls::TlsConfig;
use ureq::unversioned::transport::DefaultConnector;
use ureq::{Agent, Body};

use super::membership::Membership;
use super::resolver::SystemResolver;
use super::{proxy, trust};

/// The waits between tries: enough for another replica to answer, or a database to restart.
const RETRY_DELAYS: [Duration; 3] = [Duration::from_millis(250), Duration::from_secs(1), Duration::from_secs(3)];

const HTTPS_PORT: u16 = 443;

pub struct Client {
    agent: Agent,
    server: String,
    authorization: String,
    /// The URL of the proxy in use.
    pub proxy: Option<String>,
}

impl Client {
    pub fn new(membership: &Membership) -> anyhow::Result<Self> {
        let server = &membership.server;
        let uri = server.parse::<Uri>().ok().filter(|uri| uri.query().is_none() && !server.contains(['@', '#']));
        let Some(host) = uri.as_ref().and_then(|uri| uri.scheme().and(uri.host())) else {
            bail!("the server must be a URL such as https://hookgate.example.com");
        };
        ensure!(
            is_private_transport(server),
            "the server must be an https:// URL; plain HTTP would show the tokens to the network, so it is for loopback only"
        );
        let tls = TlsConfig::builder()
            .unversioned_rustls_crypto_provider(hookgate_fleet::tls_provider())
            .root_certs(trust::roots(membership)?);
        let port = uri.as_ref().and_then(Uri::port_u16).unwrap_or(HTTPS_PORT);
        let proxy = proxy::choose(host, port, membership.proxy.as_deref(), |name| env::var(name).ok());
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .proxy(proxy.as_deref().map(proxy::parse).transpose()?)
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_connect(Some(Duration::from_secs(10)))
            .timeout_global(Some(Duration::from_secs(90)))
            .user_agent(concat!("hookgate/", env!("CARGO_PKG_VERSION")));
        let agent = Agent::with_parts(config.build(), DefaultConnector::default(), SystemResolver);
        let authorization = format!("Bearer {}", membership.token);
        Ok(Self { agent, server: server.clone(), authorization, proxy })
    }

    /// Tried once only, since each success spends the token.
    pub fn enroll(&self, enrolment: &Enrolment) -> anyhow::Result<Enrolled> {
        parsed(&self.body_of(self.post(wire::ENROLL).send(serde_json::to_vec(enrolment)?))?)
    }

    pub fn state(&self) -> anyhow::Result<State> {
        parsed(&self.get(wire::STATE)?)
    }

    pub fn bundle(&self) -> anyhow::Result<String> {
        self.get(wire::BUNDLE)
    }

    /// `path` is [`wire::RECORDS`] or [`wire::CONTENT`].
    pub fn upload(&self, path: &str, account: &str, lines: &[u8]) -> anyhow::Result<Receipt> {
        let mut zipped = GzEncoder::new(Vec::new(), Compression::fast());
        zipped.write_all(lines)?;
        let zipped = zipped.finish()?;
        let request = || self.post(path).query("account", account).header("Content-Encoding", "gzip");
        parsed(&self.with_retries(|| request().send(&zipped))?)
    }

    pub fn report(&self, report: &Report) -> anyhow::Result<()> {
        let body = serde_json::to_vec(report)?;
        self.with_retries(|| self.post(wire::REPORT).send(&body)).map(drop)
    }

    /// Tried once only, since a success ends the token.
    pub fn leave(&self) -> anyhow::Result<()> {
        self.body_of(self.post(wire::LEAVE).send_empty()).map(drop)
    }

    /// Tried once only.
    pub fn send(&self, path: &str, content_type: &str, body: &[u8]) -> anyhow::Result<String> {
        self.body_of(self.post(path).content_type(content_type).send(body))
    }

    /// For a request that changes nothing when it is repeated.
    pub fn send_with_retries(&self, path: &str, content_type: &str, body: &[u8]) -> anyhow::Result<String> {
        self.with_retries(|| self.post(path).content_type(content_type).send(body))
    }

    pub fn get(&self, path: &str) -> anyhow::Result<String> {
        self.with_retries(|| {
            self.agent.get(format!("{}{path}", self.server)).header("Authorization", &self.authorization).call()
        })
    }

    fn post(&self, path: &str) -> ureq::RequestBuilder<ureq::typestate::WithBody> {
        self.agent.post(format!("{}{path}", self.server)).header("Authorization", &self.authorization)
    }

    fn with_retries(&self, send: impl Fn() -> Result<Response<Body>, ureq::Error>) -> anyhow::Result<String> {
        for delay in RETRY_DELAYS {
            match send() {
                Ok(response) if !is_transient(response.status()) => return self.body_of(Ok(response)),
                _ => thread::sleep(delay),
            }
        }
        self.body_of(send())
    }

    fn body_of(&self, sent: Result<Response<Body>, ureq::Error>) -> anyhow::Result<String> {
        // Only the error's text is kept. A broken pipe among its causes would be taken for a closed stdout, and ignored.
        let route = if self.proxy.is_some() { " through the proxy" } else { "" };
        let unreachable =
            |error: ureq::Error| Unavailable(format!("cannot reach {}{route}: {error}{}", self.server, advice(&error)));
        let mut response = sent.map_err(unreachable)?;
        let text = response.body_mut().read_to_string().map_err(unreachable)?;
        if response.status().is_success() {
            return Ok(text);
        }
        let why = serde_json::from_str(&text).map_or_else(|_| response.status().to_string(), |Refusal { error }| error);
        let message = format!("{} refused: {}", self.server, printable(&why));
        Err(if is_transient(response.status()) { Unavailable(message).into() } else { anyhow!(message) })
    }
}

/// A failure that may pass by itself.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unavailable(String);

fn is_transient(status: StatusCode) -> bool {
    status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS
}

pub fn parsed<T: serde::de::DeserializeOwned>(text: &str) -> anyhow::Result<T> {
    serde_json::from_str(text).context("the answer is not hookgate-server's")
}

fn advice(error: &ureq::Error) -> &'static str {
    match error.to_string() {
        text if text.contains("UnknownIssuer") => "; add its authority to the system's store, or enrol with --ca-cert",
        text if text.contains("expired") || text.contains("not valid yet") => "; is this machine's clock right?",
        _ => "",
    }
}
