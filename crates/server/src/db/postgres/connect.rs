//! Finds the host that takes writes, among those that the parameters name.

use std::net::IpAddr;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use hookgate_platform::{Account, is_loopback_address, is_loopback_host};
use tokio_postgres::Config;
use tokio_postgres::config::{ChannelBinding, SslMode, SslNegotiation, TargetSessionAttrs};

use super::parameters::Parameters;
use super::tls::{self, Mode};
use super::{Session, passfile};

const DEFAULT_PORT: u16 = 5432;
const CONNECT_SECONDS: u64 = 5;
/// How long a peer may be silent before it is probed, and may leave data unacknowledged.
const SILENCE: Duration = Duration::from_secs(30);
/// Where packages put PostgreSQL's socket, and where PostgreSQL itself does.
const SOCKET_FOLDERS: [&str; 2] = ["/var/run/postgresql", "/tmp"];

pub struct Connector {
    parameters: Parameters,
    /// All but the host, the password and TLS.
    shared: Config,
    mode: Mode,
    patience: Duration,
    targets: Vec<Target>,
    /// Tried first, so that a dead host costs one wait and not one for each connection.
    last_good: AtomicUsize,
}

struct Target {
    host: String,
    address: Option<IpAddr>,
    port: u16,
}

impl Connector {
    pub fn new(text: &str) -> Result<Self> {
        let parameters = Parameters::resolve(text)?;
        let seconds = parameters.number::<i64>("connect_timeout")?.filter(|seconds| *seconds > 0);
        let patience = Duration::from_secs(seconds.map_or(CONNECT_SECONDS, i64::cast_unsigned));
        let (mut shared, mode, targets) = (shared_config(&parameters)?, Mode::of(&parameters)?, targets(&parameters)?);
        // Half, so that a name's second address gets a turn if its first is dead.
        shared.connect_timeout(patience / 2);
        Ok(Self { parameters, shared, mode, patience, targets, last_good: AtomicUsize::new(0) })
    }

    pub fn connect(&self) -> Result<Session> {
        let (first, mut problems) = (self.last_good.load(Ordering::Relaxed), Vec::new());
        for (index, target) in self.targets.iter().enumerate().cycle().skip(first).take(self.targets.len()) {
            match self.connect_to(target) {
                Ok(session) => {
                    self.last_good.store(index, Ordering::Relaxed);
                    return Ok(session);
                }
                Err(error) => problems.push(format!("{} port {}: {}", target.host, target.port, explained(&error))),
            }
        }
        bail!("cannot connect to PostgreSQL at {}", problems.join("; nor at "))
    }

    fn connect_to(&self, target: &Target) -> Result<Session> {
        let mut config = self.shared.clone();
        config.host(&target.host).port(target.port);
        if let Some(address) = target.address {
            config.hostaddr(address);
        }
        if let Some(password) = self.password(target)? {
            config.password(password);
        }
        let is_loopback = target.address.map_or_else(|| is_loopback_host(&target.host), is_loopback_address);
        let mode = if target.is_socket() { Mode::Disable } else { self.mode };
        let (tls, mut problems) = (tls::connector(&self.parameters, mode, is_loopback)?, Vec::new());
        for &attempt in mode.attempts(is_loopback) {
            match Session::open(config.ssl_mode(attempt), tls.clone(), self.patience) {
                Ok(session) => return Ok(session),
                // The other way would only wait as long again.
                Err(error) if error.is::<tokio::time::error::Elapsed>() => return Err(error),
                Err(error) => problems.push(format!("{error:#}")),
            }
        }
        problems.dedup();
        let then = if mode.attempts(is_loopback).last() == Some(&SslMode::Disable) { "without" } else { "with" };
        Err(anyhow!(problems.join(&format!("; {then} TLS: "))))
    }

    /// The file is read anew, so that a changed password needs no restart.
    fn password(&self, target: &Target) -> Result<Option<String>> {
        let given = self.parameters.get("password").map(str::to_owned);
        let Some(path) = self.parameters.file("passfile", ".pgpass").filter(|_| given.is_none()) else {
            return Ok(given);
        };
        let host = if target.host == default_host() { "localhost" } else { &target.host };
        let [dbname, user] = [self.shared.get_dbname(), self.shared.get_user()].map(Option::unwrap_or_default);
        passfile::find(&path, [host, &target.port.to_string(), dbname, user])
    }
}

impl Target {
    fn is_socket(&self) -> bool {
        self.address.is_none() && self.host.starts_with('/')
    }
}

/// Adds the remedy to the errors that `psql` would not have met.
fn explained(error: &anyhow::Error) -> String {
    let remedies = [
        ("does not support TLS", "a database that is not on loopback needs TLS, or sslmode=disable"),
        ("UnknownIssuer", "name the authority's certificate with sslrootcert"),
        ("CaUsedAsEndEntity", "name the database's own certificate with sslrootcert"),
        ("UnsupportedCertVersion", "the database needs a version 3 certificate, such as one with a subjectAltName"),
    ];
    let text = format!("{error:#}");
    remedies
        .iter()
        .find(|(sign, _)| text.contains(sign))
        .map_or(text.clone(), |(_, remedy)| format!("{text} ({remedy})"))
}

fn default_host() -> &'static str {
    SOCKET_FOLDERS.into_iter().find(|folder| cfg!(unix) && Path::new(folder).is_dir()).unwrap_or("localhost")
}

fn targets(parameters: &Parameters) -> Result<Vec<Target>> {
    let [hosts, addresses, ports] = ["host", "hostaddr", "port"].map(|keyword| parameters.list(keyword));
    let count = hosts.len().max(addresses.len()).max(1);
    let fits = |list: &[&str]| list.is_empty() || list.len() == count;
    ensure!(
        fits(&hosts) && fits(&addresses) && (fits(&ports) || ports.len() == 1),
        "the lists of hosts and ports differ in length"
    );
    let target = |index: usize| {
        let [host, address, port] = [hosts.get(index), addresses.get(index), ports.get(index).or(ports.first())]
            .map(|item| item.copied().filter(|item| !item.is_empty()));
        let host = host.or(address).unwrap_or(default_host());
        // This is what is left of a password whose `@` was not escaped, so it must not be quoted.
        ensure!(!host.contains('@') || host.starts_with('/'), "a host has an `@`; write one in a password as %40");
        Ok(Target {
            host: host.to_owned(),
            address: address.map(str::parse).transpose().context("hostaddr is not an IP address")?,
            port: port.map_or(Ok(DEFAULT_PORT), str::parse).context("a port is not a number")?,
        })
    };
    (0..count).map(target).collect()
}

fn shared_config(parameters: &Parameters) -> Result<Config> {
    let mut config = Config::new();
    let user = parameters.get("user").map_or_else(|| Account::current().name, str::to_owned);
    config.dbname(parameters.get("dbname").unwrap_or(&user)).user(user);
    config.application_name(parameters.get("application_name").unwrap_or("hookgate-server"));
    if let Some(options) = parameters.get("options") {
        config.options(options);
    }
    // The server writes, so a standby is of no use whichever of these is asked for.
    parameters.choice("target_session_attrs", &[("any", ()), ("primary", ()), ("read-write", ())])?;
    config.target_session_attrs(TargetSessionAttrs::ReadWrite);
    parameters.choice("gssencmode", &[("disable", ()), ("prefer", ())])?;
    let bindings = [
        ("disable", ChannelBinding::Disable),
        ("prefer", ChannelBinding::Prefer),
        ("require", ChannelBinding::Require),
    ];
    config.channel_binding(parameters.choice("channel_binding", &bindings)?.unwrap_or(ChannelBinding::Prefer));
    let negotiations = [("postgres", SslNegotiation::Postgres), ("direct", SslNegotiation::Direct)];
    config.ssl_negotiation(parameters.choice("sslnegotiation", &negotiations)?.unwrap_or(SslNegotiation::Postgres));

    let positive = |keyword| Ok::<_, anyhow::Error>(parameters.number::<u32>(keyword)?.filter(|number| *number > 0));
    config.keepalives(parameters.number::<i64>("keepalives")? != Some(0));
    config.keepalives_idle(positive("keepalives_idle")?.map_or(SILENCE, |seconds| Duration::from_secs(seconds.into())));
    config
        .tcp_user_timeout(positive("tcp_user_timeout")?.map_or(SILENCE, |millis| Duration::from_millis(millis.into())));
    if let Some(seconds) = positive("keepalives_interval")? {
        config.keepalives_interval(Duration::from_secs(seconds.into()));
    }
    if let Some(count) = positive("keepalives_count")?.or(positive("keepalives_retries")?) {
        config.keepalives_retries(count);
    }
    Ok(config)
}
