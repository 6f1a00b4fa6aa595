//! The schema's versions. A released migration never changes: add the next one.

use anyhow::{Context, Result, ensure};

use super::{Conn, Hold, Lock, params};

const MIGRATIONS: &[(i64, &str)] = &[
    (1, include_str!("../../migrations/001.sql")),
    (2, include_str!("../../migrations/002.sql")),
    (3, include_str!("../../migrations/003.sql")),
    (4, include_str!("../../migrations/004.sql")),
    (5, include_str!("../../migrations/005.sql")),
    (6, include_str!("../../migrations/006.sql")),
    (7, include_str!("../../migrations/007.sql")),
    (9, include_str!("../../migrations/009.sql")),
    (10, include_str!("../../migrations/010.sql")),
    (11, include_str!("../../migrations/011.sql")),
];

pub fn apply(conn: &mut Conn) -> Result<()> {
    conn.lock(Lock::Migrations, Hold::Exclusive)?;
    conn.0.script("CREATE TABLE IF NOT EXISTS schema_versions (version BIGINT PRIMARY KEY)")?;
    let current = conn.number("SELECT COALESCE(MAX(version), 0) FROM schema_versions", &[])?;
    ensure!(
        current == 0 || MIGRATIONS.iter().any(|(version, _)| *version == current),
        "the database has schema version {current}, which needs a newer hookgate-server"
    );
    for (version, sql) in MIGRATIONS.iter().filter(|(version, _)| *version > current) {
        let sql = sql.replace("SERIAL_KEY", conn.0.serial_key());
        conn.0.script(&sql).with_context(|| format!("cannot migrate the database to version {version}"))?;
        conn.execute("INSERT INTO schema_versions (version) VALUES ($1)", &params![*version])?;
    }
    Ok(())
}
