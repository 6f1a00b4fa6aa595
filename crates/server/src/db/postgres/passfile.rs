//! libpq's password file, `.pgpass`.

use std::path::Path;

use anyhow::Result;

use super::conninfo::unescape_until;
use super::parameters::read_text;

/// The password of the first line that matches a host, a port, a database and a user.
pub fn find(path: &Path, wanted: [&str; 4]) -> Result<Option<String>> {
    if is_open_to_others(path) {
        tracing::warn!(file = %path.display(), "the password file is ignored, because others can open it; chmod 600 it");
        return Ok(None);
    }
    let password = |mut line: &str| {
        for wanted in wanted {
            let (field, rest) = unescape_until(line, |letter| letter == ':');
            line = rest.filter(|_| line.starts_with("*:") || field == wanted)?;
        }
        Some(unescape_until(line, |letter| letter == ':').0)
    };
    Ok(read_text(path)?.lines().filter(|line| !line.starts_with('#')).find_map(password))
}

#[cfg(unix)]
fn is_open_to_others(path: &Path) -> bool {
    use std::os::unix::fs::PermissionsExt;
    path.metadata().is_ok_and(|file| file.permissions().mode() & 0o077 != 0)
}

#[cfg(not(unix))]
fn is_open_to_others(_: &Path) -> bool {
    false
}
