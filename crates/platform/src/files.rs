//! Files that only their owner can read, and writes that are all or nothing.

use std::fs::{self, DirBuilder, OpenOptions};
use std::io::{self, Write};
use std::path::Path;

/// Who may read a file that is created.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Readers {
    Owner,
    Everyone,
}

/// Creates a folder and its missing parents, for the owner only. On Windows that holds below the account's home.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Like [`create_private_dir`], for a place that others may read, such as `C:\Program Files`.
#[cfg(unix)]
pub fn create_secret_dir(path: &Path) -> io::Result<()> {
    create_private_dir(path)
}

#[cfg(windows)]
pub fn create_secret_dir(path: &Path) -> io::Result<()> {
    // The system, administrators and the owner, by id since their names are translated.
    let grants = ["S-1-5-18", "S-1-5-32-544", "S-1-3-4"].map(|id| format!("*{id}:(OI)(CI)F"));
    if path.is_dir() {
        return Ok(());
    }
    fs::create_dir_all(path)?;
    let mut icacls = std::process::Command::new(r"C:\Windows\System32\icacls.exe");
    icacls.arg(std::path::absolute(path)?).args(["/inheritance:r", "/grant:r"]).args(grants);
    if icacls.output().is_ok_and(|done| done.status.success()) {
        return Ok(());
    }
    // The next try must not find it there and take it for closed.
    fs::remove_dir(path)?;
    Err(io::Error::other("icacls could not close the folder to other accounts"))
}

/// Options that create a file for the owner only. On Windows it takes its folder's access list.
pub fn private_file() -> OpenOptions {
    #[cfg_attr(windows, expect(unused_mut, reason = "there is no mode to set"))]
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

/// Replaces a file in one step, through a symlink if it is one. An existing file keeps its owner and mode.
pub fn write_atomic(path: &Path, bytes: &[u8], readers: Readers) -> io::Result<()> {
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let mut draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    draft.write_all(bytes)?;
    set_access(draft.as_file(), path.metadata().ok(), readers)?;
    draft.as_file().sync_all()?;
    // Closed first: Linux refuses to start a program that is open for writing.
    draft.into_temp_path().persist(&path)?;
    Ok(())
}

#[cfg(unix)]
fn set_access(file: &fs::File, replaced: Option<fs::Metadata>, readers: Readers) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
    match (replaced, readers) {
        (Some(replaced), _) => {
            if nix::unistd::geteuid().is_root() {
                fchown(file, Some(replaced.uid()), Some(replaced.gid()))?;
            }
            file.set_permissions(replaced.permissions())
        }
        (None, Readers::Everyone) => file.set_permissions(fs::Permissions::from_mode(0o644)),
        (None, Readers::Owner) => Ok(()),
    }
}

/// On Windows a new file takes its folder's access list.
#[cfg(windows)]
fn set_access(_: &fs::File, _: Option<fs::Metadata>, _: Readers) -> io::Result<()> {
    Ok(())
}

/// Puts a folder's list of names on disk, so that a file just created in it survives a power cut.
pub fn sync_dir(path: &Path) -> io::Result<()> {
    // Windows cannot open a folder this way, and NTFS journals names itself.
    if cfg!(unix) { fs::File::open(path)?.sync_all() } else { Ok(()) }
}

/// Takes every permission off a file. Its owner can give them back.
pub fn close_to_everyone(path: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o000));
    #[cfg(not(unix))]
    Err(io::Error::new(io::ErrorKind::Unsupported, format!("{} has no mode to take away", path.display())))
}
