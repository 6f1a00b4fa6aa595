//! A handler's way to the database, and to whoever is calling.

use std::collections::BTreeSet;
use std::ops::Deref;
use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;

use super::extract::extension;
use super::lanes::Lane;
use crate::app::App;
use crate::credentials::Caller;
use crate::db::{Conn, Hold, Lock, limited_to};
use crate::failure::Failure;

/// Does blocking work in the route's lane. Between two pieces of work, a handler holds no thread and no connection.
#[derive(Clone)]
pub struct Backend {
    pub app: Arc<App>,
    lane: Lane,
    /// The only groups of hosts whose rows its queries see.
    host_groups: Option<BTreeSet<String>>,
}

/// A [`Backend`], and the caller that the route's role has let in.
#[derive(Clone)]
pub struct Context {
    backend: Backend,
    pub caller: Caller,
}

impl Backend {
    pub(super) fn new(app: &Arc<App>, lane: Lane) -> Self {
        Self { app: Arc::clone(app), lane, host_groups: None }
    }

    pub(super) fn limit_to(&mut self, host_groups: Option<BTreeSet<String>>) {
        self.host_groups = host_groups;
    }

    /// For anything that blocks or computes for long. `work` may use one database connection at a time.
    pub async fn run<T>(&self, work: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
        self.app.lanes.queue(self.lane).run(|| limited_to(self.host_groups.as_ref(), work)).await
    }

    pub async fn read<T, E: Into<Failure>>(&self, work: impl FnOnce(&mut Conn) -> Result<T, E>) -> Result<T, Failure> {
        self.run(|| self.app.db.read(|conn| work(conn).map_err(Into::into))).await
    }

    /// Runs `work` in one transaction.
    pub async fn write<T, E: Into<Failure>>(&self, work: impl FnOnce(&mut Conn) -> Result<T, E>) -> Result<T, Failure> {
        self.run(|| self.app.db.write(|conn| work(conn).map_err(Into::into))).await
    }
}

impl Context {
    /// A transaction for an administrative act, which is given the actor's name.
    pub async fn act<T>(&self, work: impl FnOnce(&mut Conn, &str) -> Result<T, Failure>) -> Result<T, Failure> {
        self.write(|conn| {
            // Before any row, so that two transactions cannot each hold what the other needs.
            conn.lock(Lock::Administration, Hold::Exclusive)?;
            work(conn, &self.caller.actor())
        })
        .await
    }
}

impl Deref for Context {
    type Target = Backend;

    fn deref(&self) -> &Backend {
        &self.backend
    }
}

impl<S: Sync> FromRequestParts<S> for Backend {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Failure> {
        extension(&parts.extensions)
    }
}

impl<S: Sync> FromRequestParts<S> for Context {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Failure> {
        let caller = parts.extensions.get().cloned().ok_or_else(Failure::unauthorized)?;
        Ok(Self { backend: extension(&parts.extensions)?, caller })
    }
}
