//! The database that replicas share.
//!
//! Nothing here outlives a transaction: settings and locks are local to it, and statements are unnamed. A pooler such
//! as PgBouncer may therefore give each transaction another session.

mod connect;
mod conninfo;
mod parameters;
mod passfile;
mod tls;
mod verifier;

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tokio::runtime::{Builder, Runtime};
use tokio::time::timeout;
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, Column, Config, Row, SimpleQueryMessage};
use tokio_postgres_rustls::MakeRustlsConnect;

pub use self::connect::Connector;
use super::conn::{Access, Driver};
use super::row::{Cell, Rows};
use super::{Hold, Lock, Param, params};

/// Keeps these locks apart from those of other programs that use the same database.
const LOCK_SPACE: i64 = 0x686f_6f6b << 32;
/// A database that has frozen keeps its connections open, so every wait has a limit.
const STATEMENT_TIME: Duration = Duration::from_secs(60);
const MIGRATION_TIME: Duration = Duration::from_secs(7 * 86_400);
/// A replica that vanishes must not keep its locks. Compiling a query costs more than any here takes to run.
const BEGIN: &str = "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '60s';
    SET LOCAL jit = off; SHOW transaction_read_only";

/// One connection. Its runtime runs only while a statement is waited for.
pub struct Session {
    client: Client,
    runtime: Runtime,
    connect_time: Duration,
    /// For each statement of this transaction.
    patience: Duration,
    /// After any error the transaction is lost, though PostgreSQL would answer its COMMIT with no error.
    has_failed: bool,
}

impl Session {
    fn open(config: &Config, tls: MakeRustlsConnect, connect_time: Duration) -> Result<Self> {
        let runtime = Builder::new_current_thread().enable_all().build()?;
        let connected = runtime.block_on(async { timeout(connect_time, config.connect(tls)).await });
        let (client, connection) = connected.context("no answer")??;
        runtime.spawn(connection);
        Ok(Self { client, runtime, connect_time, patience: STATEMENT_TIME, has_failed: false })
    }

    fn wait<T>(&mut self, statement: impl AsyncFnOnce(&Client) -> Result<T, tokio_postgres::Error>) -> Result<T> {
        ensure!(!self.has_failed, "an earlier statement of the transaction failed");
        let answer = self.runtime.block_on(async { timeout(self.patience, statement(&self.client)).await });
        self.has_failed = !matches!(answer, Ok(Ok(_)));
        Ok(answer.context("PostgreSQL did not answer")??)
    }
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

fn cells(row: &Row) -> Result<Vec<Cell>> {
    let cell = |(index, column): (usize, &Column)| {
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

impl Driver for Session {
    fn script(&mut self, sql: &str) -> Result<()> {
        self.wait(async |client| client.batch_execute(sql).await)
    }

    fn execute(&mut self, sql: &str, params: &[Param]) -> Result<u64> {
        self.wait(async |client| client.execute_typed(sql, &typed(params)).await)
    }

    fn query(&mut self, sql: &str, params: &[Param]) -> Result<Rows> {
        let rows = self.wait(async |client| client.query_typed(sql, &typed(params)).await)?;
        let Some(first) = rows.first() else { return Ok(Rows::default()) };
        Ok(Rows {
            columns: first.columns().iter().map(|column| column.name().to_owned()).collect(),
            rows: rows.iter().map(cells).collect::<Result<_>>()?,
        })
    }

    fn insert(&mut self, target: &str, width: usize, cells: &[Param], on_conflict: &str) -> Result<()> {
        let columns: Vec<_> = (0..width).map(|index| column(cells.iter().skip(index).step_by(width))).collect();
        let arrays: Vec<_> = columns.iter().map(|(array, kind)| (array.as_ref(), kind.clone())).collect();
        // In the select list, the arrays are read in step. After FROM, each would first be copied into a table.
        let marks = (1..=width).map(|number| format!("unnest(${number})")).collect::<Vec<_>>().join(", ");
        let sql = format!("INSERT INTO {target} SELECT {marks} {on_conflict}");
        self.wait(async |client| client.execute_typed(&sql, &arrays).await).map(drop)
    }

    /// A read checks for writes too: a primary that was demoted still answers, with data that no longer changes.
    fn begin(&mut self, _: Access) -> Result<()> {
        self.patience = self.connect_time;
        let answers = self.wait(async |client| client.simple_query(BEGIN).await)?;
        self.patience = STATEMENT_TIME;
        let is_off = |answer: &_| matches!(answer, SimpleQueryMessage::Row(row) if row.get(0) == Some("off"));
        ensure!(answers.iter().any(is_off), "the database does not allow writes");
        Ok(())
    }

    fn roll_back(&mut self) -> Result<()> {
        self.script("ROLLBACK")
    }

    fn lock(&mut self, lock: Lock, hold: Hold) -> Result<()> {
        if matches!(lock, Lock::Migrations) {
            self.patience = MIGRATION_TIME;
        }
        let sql = match hold {
            Hold::Shared => "SELECT pg_advisory_xact_lock_shared($1)",
            Hold::Exclusive => "SELECT pg_advisory_xact_lock($1)",
        };
        Driver::execute(self, sql, &params![LOCK_SPACE | lock as i64]).map(drop)
    }

    fn serial_key(&self) -> &'static str {
        "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY"
    }
}
