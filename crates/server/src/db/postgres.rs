//! The database that replicas share.

use std::time::Duration;

use anyhow::{Context, Result};
use hookgate_platform::{is_loopback_address, is_loopback_host};
use postgres::config::{Host, SslMode};
use postgres::types::{ToSql, Type};
use postgres::{Client, Config};
use rustls::{ClientConfig, RootCertStore};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::conn::Driver;
use super::row::{Cell, Rows};
use super::{Conn, Hold, Lock, Param, params};

/// Keeps these locks apart from those of other programs that use the same database.
const LOCK_SPACE: i64 = 0x686f_6f6b << 32;

pub fn connector(url: &str) -> Result<impl Fn() -> Result<Conn> + Send + Sync + 'static> {
    // The certificate is checked in full whenever TLS is used, and the driver knows that mode by one name only.
    let url = url.replace("sslmode=verify-full", "sslmode=require");
    let mut config: Config = url.parse().context("--database-url is not a PostgreSQL URL")?;
    // The driver's default lets anyone on the path talk it out of TLS, and a stock local PostgreSQL offers a
    // certificate that nobody signed.
    if config.get_ssl_mode() == SslMode::Prefer {
        config.ssl_mode(if is_local(&config) { SslMode::Disable } else { SslMode::Require });
    }
    config.application_name("hookgate-server").connect_timeout(Duration::from_secs(5));
    config.tcp_user_timeout(Duration::from_secs(30)).keepalives_idle(Duration::from_secs(30));
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    let tls = ClientConfig::builder_with_provider(hookgate_fleet::tls_provider())
        .with_safe_default_protocol_versions()?
        .with_root_certificates(roots)
        .with_no_client_auth();
    let tls = MakeRustlsConnect::new(tls);
    Ok(move || {
        let mut client = config.connect(tls.clone()).context("cannot connect to PostgreSQL")?;
        // A replica that vanishes must not keep its locks. Compiling a query costs more than any here takes to run.
        client.batch_execute("SET idle_in_transaction_session_timeout = '60s'; SET jit = off")?;
        Ok(Conn(Box::new(client)))
    })
}

fn is_local(config: &Config) -> bool {
    config.get_hostaddrs().iter().copied().all(is_loopback_address)
        && !config.get_hosts().iter().any(|host| matches!(host, Host::Tcp(name) if !is_loopback_host(name)))
}

fn typed<'a>(params: &'a [Param]) -> Vec<(&'a (dyn ToSql + Sync), Type)> {
    let pair = |param: &'a Param| -> (&(dyn ToSql + Sync), Type) {
        match param {
            Param::Int(number) => (number, Type::INT8),
            Param::Text(text) => (text, Type::TEXT),
        }
    };
    params.iter().map(pair).collect()
}

/// One column of a many-row insert, as an array.
fn column<'a>(cells: impl Iterator<Item = &'a Param<'a>>) -> (Box<dyn ToSql + Sync + 'a>, Type) {
    let (mut numbers, mut texts) = (Vec::new(), Vec::new());
    for cell in cells {
        match cell {
            Param::Int(number) => numbers.push(*number),
            Param::Text(text) => texts.push(text.as_deref()),
        }
    }
    if texts.is_empty() { (Box::new(numbers), Type::INT8_ARRAY) } else { (Box::new(texts), Type::TEXT_ARRAY) }
}

fn cells(row: &postgres::Row) -> Result<Vec<Cell>> {
    let cell = |(index, column): (usize, &postgres::Column)| {
        let cell = match *column.type_() {
            Type::INT8 => row.try_get::<_, Option<i64>>(index)?.map(Cell::Int),
            Type::INT4 => row.try_get::<_, Option<i32>>(index)?.map(|number| Cell::Int(number.into())),
            Type::BOOL => row.try_get::<_, Option<bool>>(index)?.map(|flag| Cell::Int(flag.into())),
            _ => row.try_get::<_, Option<String>>(index)?.map(Cell::Text),
        };
        Ok(cell.unwrap_or(Cell::Null))
    };
    row.columns().iter().enumerate().map(cell).collect()
}

impl Driver for Client {
    fn script(&mut self, sql: &str) -> Result<()> {
        Ok(self.batch_execute(sql)?)
    }

    fn execute(&mut self, sql: &str, params: &[Param]) -> Result<u64> {
        Ok(self.execute_typed(sql, &typed(params))?)
    }

    fn query(&mut self, sql: &str, params: &[Param]) -> Result<Rows> {
        let rows = self.query_typed(sql, &typed(params))?;
        let Some(first) = rows.first() else { return Ok(Rows::default()) };
        Ok(Rows {
            columns: first.columns().iter().map(|column| column.name().to_owned()).collect(),
            rows: rows.iter().map(cells).collect::<Result<_>>()?,
        })
    }

    fn insert(&mut self, target: &str, width: usize, cells: &[Param], on_conflict: &str) -> Result<()> {
        let columns: Vec<_> = (0..width).map(|index| column(cells.iter().skip(index).step_by(width))).collect();
        let arrays: Vec<_> = columns.iter().map(|(array, kind)| (array.as_ref(), kind.clone())).collect();
        let marks = (1..=width).map(|number| format!("${number}")).collect::<Vec<_>>().join(", ");
        self.execute_typed(&format!("INSERT INTO {target} SELECT * FROM unnest({marks}) {on_conflict}"), &arrays)?;
        Ok(())
    }

    fn begin(&mut self) -> Result<()> {
        self.script("BEGIN ISOLATION LEVEL READ COMMITTED")
    }

    fn lock(&mut self, lock: Lock, hold: Hold) -> Result<()> {
        let sql = match hold {
            Hold::Shared => "SELECT pg_advisory_xact_lock_shared($1)",
            Hold::Exclusive => "SELECT pg_advisory_xact_lock($1)",
        };
        Driver::execute(self, sql, &params![LOCK_SPACE | lock as i64]).map(drop)
    }

    fn serial_key(&self) -> &'static str {
        "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY"
    }

    /// One round trip, so that a connection cut by a database restart fails no request.
    fn is_usable(&mut self) -> bool {
        self.is_valid(Duration::from_secs(2)).is_ok()
    }
}
