//! libpq's connection parameters. The connection string outranks the service file, which outranks the environment.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::{env, fs, io};

use anyhow::{Context, Result, anyhow, bail, ensure};
use hookgate_model::text::decode;
use hookgate_platform::Account;

use super::conninfo::{self, Pairs};

/// Each keyword that has an effect, and its environment variable.
const HONOURED: [(&str, Option<&str>); 30] = [
    ("host", Some("PGHOST")),
    ("hostaddr", Some("PGHOSTADDR")),
    ("port", Some("PGPORT")),
    ("dbname", Some("PGDATABASE")),
    ("user", Some("PGUSER")),
    ("password", Some("PGPASSWORD")),
    ("passfile", Some("PGPASSFILE")),
    ("service", Some("PGSERVICE")),
    ("options", Some("PGOPTIONS")),
    ("application_name", Some("PGAPPNAME")),
    ("channel_binding", Some("PGCHANNELBINDING")),
    ("connect_timeout", Some("PGCONNECT_TIMEOUT")),
    ("target_session_attrs", Some("PGTARGETSESSIONATTRS")),
    ("gssencmode", Some("PGGSSENCMODE")),
    ("sslmode", Some("PGSSLMODE")),
    ("requiressl", Some("PGREQUIRESSL")),
    ("sslnegotiation", Some("PGSSLNEGOTIATION")),
    ("sslrootcert", Some("PGSSLROOTCERT")),
    ("sslcrl", Some("PGSSLCRL")),
    ("sslcert", Some("PGSSLCERT")),
    ("sslkey", Some("PGSSLKEY")),
    ("sslsni", Some("PGSSLSNI")),
    ("ssl_min_protocol_version", Some("PGSSLMINPROTOCOLVERSION")),
    ("ssl_max_protocol_version", Some("PGSSLMAXPROTOCOLVERSION")),
    ("keepalives", None),
    ("keepalives_idle", None),
    ("keepalives_interval", None),
    ("keepalives_count", None),
    ("keepalives_retries", None),
    ("tcp_user_timeout", None),
];

/// These change nothing here: text is always UTF-8, there is one host that takes writes, and there is no Kerberos.
const IGNORED: [&str; 7] = [
    "client_encoding",
    "fallback_application_name",
    "load_balance_hosts",
    "sslcompression",
    "krbsrvname",
    "gsslib",
    "gssdelegation",
];

/// Each of these asks for a check or a key that the driver does not have, so to ignore it would be unsafe.
const REFUSED: [(&str, Option<&str>); 5] = [
    ("requirepeer", Some("PGREQUIREPEER")),
    ("require_auth", Some("PGREQUIREAUTH")),
    ("sslcrldir", Some("PGSSLCRLDIR")),
    ("sslcertmode", Some("PGSSLCERTMODE")),
    ("sslpassword", None),
];

pub struct Parameters(BTreeMap<String, String>);

impl Parameters {
    pub fn resolve(text: &str) -> Result<Self> {
        let from_variable =
            |(keyword, variable): (&str, Option<&str>)| Some((keyword.to_owned(), env::var(variable?).ok()?));
        let from_environment: Pairs = HONOURED.into_iter().chain(REFUSED).filter_map(from_variable).collect();
        let given = conninfo::parse(text)?;
        let merged =
            |from_service| Self([from_environment.clone(), from_service, given.clone()].concat().into_iter().collect());
        let parameters = merged(merged(Pairs::new()).get("service").map_or(Ok(Pairs::new()), service)?);
        for keyword in parameters.0.keys().map(String::as_str) {
            if REFUSED.iter().any(|(refused, _)| *refused == keyword) {
                ensure!(parameters.get(keyword).is_none(), "{keyword} is not supported");
            } else if !IGNORED.contains(&keyword) {
                ensure!(HONOURED.iter().any(|(known, _)| *known == keyword), "there is no parameter {keyword:?}");
            }
        }
        Ok(parameters)
    }

    pub fn get(&self, keyword: &str) -> Option<&str> {
        self.0.get(keyword).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub fn list(&self, keyword: &str) -> Vec<&str> {
        self.get(keyword).map_or_else(Vec::new, |list| list.split(',').map(str::trim).collect())
    }

    pub fn number<T: FromStr>(&self, keyword: &str) -> Result<Option<T>> {
        self.get(keyword).map(|text| text.trim().parse().map_err(|_| anyhow!("{keyword} is not a number"))).transpose()
    }

    pub fn choice<T: Copy>(&self, keyword: &str, choices: &[(&str, T)]) -> Result<Option<T>> {
        let names = || choices.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ");
        let find = |given| choices.iter().find(|(name, _)| *name == given).map(|(_, choice)| *choice);
        self.get(keyword)
            .map(|given| find(given).with_context(|| format!("{keyword} must be one of {}", names())))
            .transpose()
    }

    /// The file that a parameter names, else libpq's default under the home folder, if that exists.
    pub fn file(&self, keyword: &str, default: &str) -> Option<PathBuf> {
        self.get(keyword).map(PathBuf::from).or_else(|| in_home(default).filter(|path| path.exists()))
    }
}

fn in_home(path: &str) -> Option<PathBuf> {
    Some(Account::current().homes().first()?.join(path))
}

/// Empty if there is no such file.
pub fn read_text(path: &Path) -> Result<String> {
    match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(String::new()),
        read => Ok(decode(&read.with_context(|| format!("cannot read {}", path.display()))?).text.into_owned()),
    }
}

/// The section of that name, from the user's service file or else the system's.
fn service(name: &str) -> Result<Pairs> {
    let own = env::var_os("PGSERVICEFILE").map(PathBuf::from).or_else(|| in_home(".pg_service.conf"));
    let folder = env::var_os("PGSYSCONFDIR").map_or("/etc/postgresql-common".into(), PathBuf::from);
    for path in own.into_iter().chain([folder.join("pg_service.conf")]) {
        let (text, heading) = (read_text(&path)?, format!("[{name}]"));
        let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
        if lines.any(|line| line == heading) {
            let pair = |line: &str| {
                let (keyword, value) =
                    line.split_once('=').with_context(|| format!("a line of {heading} has no `=`"))?;
                Ok((keyword.to_owned(), value.to_owned()))
            };
            return lines.take_while(|line| !line.starts_with('[')).map(pair).collect();
        }
    }
    bail!("no service file has the service {name:?}")
}
