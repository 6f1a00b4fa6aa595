//! Runs the same SQL on SQLite and on PostgreSQL. Everything here blocks, and runs on the blocking threads.

mod checkpoints;
mod conn;
mod migrations;
mod param;
mod pool;
mod postgres;
mod row;
mod sql;
mod sqlite;
mod visibility;

use std::path::Path;

pub use self::conn::{Conn, Hold, Lock};
pub use self::param::Param;
pub(crate) use self::param::params;
use anyhow::{Context, Result};
use hookgate_model::text::clip;

use self::checkpoints::Checkpointer;
use self::conn::Access;
use self::pool::Pool;
pub use self::sql::{Conditions, add_to, id_list, like_literal, total};
pub use self::visibility::{limited_to, tables_with_visibility};

/// The most connections that one replica opens.
pub const CONNECTIONS: usize = 12;
const MAX_CELL_BYTES: usize = 256;

pub struct Db {
    readers: Pool,
    /// SQLite takes one writer at a time; queueing here is fairer than its own polling.
    sole_writer: Option<Pool>,
    /// Last, so that it is dropped last.
    checkpointer: Option<Checkpointer>,
}

impl Db {
    pub fn sqlite(folder: &Path) -> Result<Self> {
        let path = sqlite::prepare(folder)?;
        let pool = |size| {
            let path = path.clone();
            Pool::new(size, move || sqlite::connect(&path))
        };
        Self {
            readers: pool(CONNECTIONS - 1),
            sole_writer: Some(pool(1)),
            checkpointer: Some(Checkpointer::start(&path)?),
        }
        .migrated()
    }

    pub fn postgres(url: &str) -> Result<Self> {
        let connector = postgres::Connector::new(url).context("cannot use --database-url")?;
        Self {
            readers: Pool::new(CONNECTIONS, move || Ok(Conn(Box::new(connector.connect()?)))),
            sole_writer: None,
            checkpointer: None,
        }
        .migrated()
    }

    fn migrated(self) -> Result<Self> {
        self.write(migrations::apply)?;
        Ok(self)
    }

    pub fn read<T, E: From<anyhow::Error>>(&self, work: impl FnOnce(&mut Conn) -> Result<T, E>) -> Result<T, E> {
        self.readers.lease()?.with(Access::Read, work)
    }

    /// Runs `work` in one transaction, which is durable when this returns.
    pub fn write<T, E: From<anyhow::Error>>(&self, work: impl FnOnce(&mut Conn) -> Result<T, E>) -> Result<T, E> {
        let done = self.sole_writer.as_ref().unwrap_or(&self.readers).lease()?.with(Access::Write, work)?;
        self.checkpointer.iter().for_each(Checkpointer::note_commit);
        Ok(done)
    }
}

/// Text from a host, cut to a length that an index and a table cell can take.
pub fn clip_cell(text: &str) -> &str {
    clip(text, MAX_CELL_BYTES)
}

/// The same for text that may be missing, as it is when it is empty.
pub fn optional_cell(text: &str) -> Option<&str> {
    Some(clip_cell(text)).filter(|text| !text.is_empty())
}
