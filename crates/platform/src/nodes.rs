//! What it takes to put a file back as it was: its mode, its links and its exact name.

use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};

/// The permission bits.
pub fn mode_of(file: &Metadata) -> u32 {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::mode(file) & 0o7777;
    #[cfg(not(unix))]
    if file.permissions().readonly() { 0o444 } else { 0o644 }
}

pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    #[cfg(unix)]
    let permissions = std::os::unix::fs::PermissionsExt::from_mode(mode);
    #[cfg(not(unix))]
    let permissions = {
        let mut permissions = fs::metadata(path)?.permissions();
        permissions.set_readonly(mode & 0o200 == 0);
        permissions
    };
    fs::set_permissions(path, permissions)
}

pub fn create_link(target: &Path, link: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(target, link);
    #[cfg(windows)]
    std::os::windows::fs::symlink_file(target, link)
}

/// When the file was created, in nanoseconds, which tells it from a later one of the same name.
pub fn birth_of(file: &Metadata) -> Option<u64> {
    file.created().ok()?.duration_since(std::time::UNIX_EPOCH).ok()?.as_nanos().try_into().ok()
}

/// A name on Unix need not be UTF-8.
pub fn path_from_bytes(bytes: &[u8]) -> PathBuf {
    #[cfg(unix)]
    return <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into();
    #[cfg(not(unix))]
    String::from_utf8_lossy(bytes).into_owned().into()
}

/// The bytes that this account can still write on the folder's file system, where the system tells.
#[cfg(unix)]
pub fn free_bytes(folder: &Path) -> Option<u64> {
    let found = nix::sys::statvfs::statvfs(folder).ok()?;
    u64::try_from(u128::from(found.blocks_available()) * u128::from(found.fragment_size())).ok()
}

#[cfg(not(unix))]
pub fn free_bytes(_: &Path) -> Option<u64> {
    None
}

/// False on a file system that is mounted `noexec`.
#[cfg(target_os = "linux")]
pub fn runs_programs(folder: &Path) -> bool {
    use nix::sys::statvfs::{FsFlags, statvfs};
    !statvfs(folder).is_ok_and(|found| found.flags().contains(FsFlags::ST_NOEXEC))
}

#[cfg(not(target_os = "linux"))]
pub fn runs_programs(_: &Path) -> bool {
    true
}
