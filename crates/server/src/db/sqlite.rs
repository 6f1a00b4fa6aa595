//! The embedded database.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, Statement};

use super::conn::{Access, Driver};
use super::row::{Cell, Rows};
use super::{Conn, Hold, Lock, Param};

/// A statement opens every index of its table anew, so rows go in several at a time.
const ROWS_PER_INSERT: usize = 25;

/// Creates the database's file for its owner only; SQLite gives its side files the same mode.
pub fn prepare(folder: &Path) -> Result<PathBuf> {
    let path = folder.join("hookgate.db");
    hookgate_platform::create_secret_dir(folder)
        .and_then(|()| hookgate_platform::private_file().create(true).append(true).open(&path))
        .with_context(|| format!("cannot open {}", path.display()))?;
    Ok(path)
}

pub fn connect(path: &Path) -> Result<Conn> {
    let connection = Connection::open(path)?;
    connection.busy_timeout(Duration::from_secs(20))?;
    connection.set_prepared_statement_cache_capacity(128);
    // FULL, because a host may prune what the server has acknowledged. Fewer checkpoints mean fewer writes of a busy page.
    connection.execute_batch(
        "PRAGMA page_size = 8192; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;
         PRAGMA wal_autocheckpoint = 8000; PRAGMA journal_size_limit = 134217728; PRAGMA cache_size = -8000",
    )?;
    Ok(Conn(Box::new(connection)))
}

fn bind(statement: &mut Statement, params: &[Param]) -> Result<()> {
    for (index, param) in (1usize..).zip(params) {
        match param {
            Param::Int(number) => statement.raw_bind_parameter(index, number)?,
            Param::Text(text) => statement.raw_bind_parameter(index, text.as_deref())?,
        }
    }
    Ok(())
}

/// To SQLite `$2` is a name, numbered by where it first appears; `?2` is the second parameter.
fn numbered(sql: &str) -> String {
    sql.replace('$', "?")
}

impl Driver for Connection {
    fn script(&mut self, sql: &str) -> Result<()> {
        Ok(self.execute_batch(sql)?)
    }

    fn execute(&mut self, sql: &str, params: &[Param]) -> Result<u64> {
        let mut statement = self.prepare_cached(&numbered(sql))?;
        bind(&mut statement, params)?;
        Ok(statement.raw_execute()? as u64)
    }

    fn query(&mut self, sql: &str, params: &[Param]) -> Result<Rows> {
        let mut statement = self.prepare_cached(&numbered(sql))?;
        bind(&mut statement, params)?;
        let columns: Vec<_> = statement.column_names().map(str::to_owned).collect();
        let (mut cursor, mut rows) = (statement.raw_query(), Vec::new());
        while let Some(row) = cursor.next()? {
            let cells = columns.iter().enumerate().map(|(index, column)| match row.get_ref(index)? {
                ValueRef::Null => Ok(Cell::Null),
                ValueRef::Integer(number) => Ok(Cell::Int(number)),
                ValueRef::Text(text) => Ok(Cell::Text(str::from_utf8(text)?.to_owned())),
                other => bail!("unexpected {} in column {column}", other.data_type()),
            });
            rows.push(cells.collect::<Result<_>>()?);
        }
        Ok(Rows { columns, rows })
    }

    fn insert(&mut self, target: &str, width: usize, cells: &[Param], on_conflict: &str) -> Result<()> {
        let row = format!("({})", vec!["?"; width].join(", "));
        let (whole, rest) = cells.split_at(cells.len() - cells.len() % (width * ROWS_PER_INSERT));
        for (cells, rows) in [(whole, ROWS_PER_INSERT), (rest, 1)].into_iter().filter(|(cells, _)| !cells.is_empty()) {
            // An error ends the whole transaction, which spares SQLite a journal for undoing one statement.
            let sql = format!(
                "INSERT OR ROLLBACK INTO {target} VALUES {} {on_conflict}",
                vec![row.as_str(); rows].join(", ")
            );
            let mut statement = self.prepare_cached(&sql)?;
            for cells in cells.chunks(width * rows) {
                bind(&mut statement, cells)?;
                statement.raw_execute()?;
            }
        }
        Ok(())
    }

    /// A read takes no transaction, because one that lasts would keep the write-ahead log from being emptied.
    fn begin(&mut self, access: Access) -> Result<()> {
        if access == Access::Write { self.script("BEGIN IMMEDIATE") } else { Ok(()) }
    }

    fn roll_back(&mut self) -> Result<()> {
        if self.is_autocommit() { Ok(()) } else { self.script("ROLLBACK") }
    }

    /// The one writer already excludes every other.
    fn lock(&mut self, _: Lock, _: Hold) -> Result<()> {
        Ok(())
    }

    fn schema_prefix(&self) -> &'static str {
        "main."
    }

    fn serial_key(&self) -> &'static str {
        "INTEGER PRIMARY KEY AUTOINCREMENT"
    }
}
