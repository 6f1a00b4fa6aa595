//! Scratch databases.

use std::ffi::OsString;
use std::sync::LazyLock;

use tempfile::TempDir;

use super::Cluster;

pub enum Database {
    Sqlite(TempDir),
    Postgres(String),
}

impl Database {
    pub fn sqlite() -> Self {
        Self::Sqlite(TempDir::new().unwrap())
    }

    pub fn postgres() -> Self {
        static SHARED: LazyLock<Cluster> = LazyLock::new(|| Cluster::start("fsync = off\nmax_connections = 400"));
        SHARED.database()
    }

    pub fn arguments(&self) -> [OsString; 2] {
        match self {
            Self::Sqlite(folder) => ["--data".into(), folder.path().into()],
            Self::Postgres(url) => ["--database-url".into(), url.into()],
        }
    }

    /// Runs SQL behind the server's back.
    pub fn execute(&self, sql: &str) {
        match self {
            Self::Sqlite(folder) => sqlite(folder).execute_batch(sql).unwrap(),
            Self::Postgres(url) => postgres(url).batch_execute(sql).unwrap(),
        }
    }

    pub fn number(&self, sql: &str) -> i64 {
        match self {
            Self::Sqlite(folder) => sqlite(folder).query_row(sql, [], |row| row.get(0)).unwrap(),
            Self::Postgres(url) => postgres(url).query_one(sql, &[]).unwrap().get(0),
        }
    }
}

fn sqlite(folder: &TempDir) -> rusqlite::Connection {
    rusqlite::Connection::open(folder.path().join("hookgate.db")).unwrap()
}

pub(super) fn postgres(url: &str) -> postgres::Client {
    postgres::Client::connect(url, postgres::NoTls).unwrap()
}
