//! One connection, and what a database must provide for it.

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;

use super::param::Param;
use super::row::Rows;
use super::visibility;

/// What replicas must take turns at.
#[derive(Clone, Copy)]
pub enum Lock {
    Migrations = 1,
    /// The admin ledger, and with it every administrative act.
    Administration,
    /// Shared by all who add records. See `decisions::export`.
    Records,
    Upkeep,
    /// Making deliveries, so that nothing is put into two.
    Deliveries,
}

#[derive(Clone, Copy)]
pub enum Hold {
    Shared,
    Exclusive,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    Read,
    Write,
}

pub(super) trait Driver: Send {
    fn script(&mut self, sql: &str) -> Result<()>;
    fn execute(&mut self, sql: &str, params: &[Param]) -> Result<u64>;
    fn query(&mut self, sql: &str, params: &[Param]) -> Result<Rows>;
    fn insert(&mut self, target: &str, width: usize, cells: &[Param], on_conflict: &str) -> Result<()>;
    /// A connection that fails at either of these two is closed.
    fn begin(&mut self, access: Access) -> Result<()>;
    fn roll_back(&mut self) -> Result<()>;
    fn lock(&mut self, lock: Lock, hold: Hold) -> Result<()>;
    fn serial_key(&self) -> &'static str;
    /// What a table's name needs before it to mean the table, inside a `WITH` entry of the same name.
    fn schema_prefix(&self) -> &'static str {
        ""
    }
}

pub struct Conn(pub(super) Box<dyn Driver>);

impl Conn {
    /// Returns how many rows changed.
    pub fn execute(&mut self, sql: &str, params: &[Param]) -> Result<u64> {
        self.0.execute(sql, params)
    }

    /// Reads each row into a struct by column name, or a lone column into a plain value.
    pub fn all<T: DeserializeOwned>(&mut self, sql: &str, params: &[Param]) -> Result<Vec<T>> {
        let visible = visibility::apply(sql, self.0.schema_prefix());
        self.0.query(&visible, params)?.read().with_context(|| format!("cannot read a row of `{sql}`"))
    }

    pub fn first<T: DeserializeOwned>(&mut self, sql: &str, params: &[Param]) -> Result<Option<T>> {
        Ok(self.all(sql, params)?.into_iter().next())
    }

    /// The row of a query that always gives one.
    pub fn one<T: DeserializeOwned>(&mut self, sql: &str, params: &[Param]) -> Result<T> {
        self.first(sql, params)?.with_context(|| format!("`{sql}` gave no row"))
    }

    /// A count or a new id.
    pub fn number(&mut self, sql: &str, params: &[Param]) -> Result<i64> {
        self.one(sql, params)
    }

    /// Inserts many rows at once into `target`, which is written `table (column, ...)`.
    pub fn insert<const N: usize>(&mut self, target: &str, rows: &[[Param; N]], on_conflict: &str) -> Result<()> {
        if rows.is_empty() { Ok(()) } else { self.0.insert(target, N, rows.as_flattened(), on_conflict) }
    }

    /// Holds `lock` until the transaction ends.
    pub fn lock(&mut self, lock: Lock, hold: Hold) -> Result<()> {
        self.0.lock(lock, hold)
    }
}
