//! A bounded set of connections, opened on demand and replaced when they break.

use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Result, ensure};

use super::Conn;
use super::conn::Access;

const LEASE_TIMEOUT: Duration = Duration::from_secs(20);

pub struct Pool {
    connect: Box<dyn Fn() -> Result<Conn> + Send + Sync>,
    /// One slot for each connection that is not leased; an empty slot has yet to be connected.
    slots: Mutex<Vec<Option<Conn>>>,
    returned: Condvar,
}

pub struct Lease<'a> {
    pool: &'a Pool,
    conn: Option<Conn>,
}

impl Pool {
    pub fn new(size: usize, connect: impl Fn() -> Result<Conn> + Send + Sync + 'static) -> Self {
        let slots = Mutex::new((0..size).map(|_| None).collect());
        Self { connect: Box::new(connect), slots, returned: Condvar::new() }
    }

    pub fn lease(&self) -> Result<Lease<'_>> {
        let slots = self.slots.lock().unwrap_or_else(PoisonError::into_inner);
        let waited = self.returned.wait_timeout_while(slots, LEASE_TIMEOUT, |slots| slots.is_empty());
        let (mut slots, _) = waited.unwrap_or_else(PoisonError::into_inner);
        ensure!(!slots.is_empty(), "every database connection stayed busy for {LEASE_TIMEOUT:?}");
        Ok(Lease { pool: self, conn: slots.pop().flatten() })
    }
}

impl Lease<'_> {
    /// If `work` panics, the connection is closed, which ends its transaction.
    pub fn with<T, E: From<anyhow::Error>>(
        mut self,
        access: Access,
        work: impl FnOnce(&mut Conn) -> Result<T, E>,
    ) -> Result<T, E> {
        let begin = |mut conn: Conn| conn.0.begin(access).map(|()| conn);
        // A connection that a restart or a failover has spoilt fails no request.
        let mut conn = match self.conn.take().map(begin) {
            Some(Ok(conn)) => conn,
            _ => begin((self.pool.connect)()?)?,
        };
        let outcome = work(&mut conn);
        if access == Access::Write && outcome.is_ok() {
            conn.0.script("COMMIT")?;
        } else if conn.0.roll_back().is_err() {
            return outcome;
        }
        self.conn = Some(conn);
        outcome
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        self.pool.slots.lock().unwrap_or_else(PoisonError::into_inner).push(self.conn.take());
        self.pool.returned.notify_one();
    }
}
