//! Files derived from another file, which may be trusted only as far as that one is.

use std::fs::File;
use std::io;
use std::path::Path;

/// Opens `derived` if nobody can have written it who could not also write `source`.
#[cfg(unix)]
pub fn open_if_as_protected_as(derived: &Path, source: &Path) -> Option<File> {
    use std::os::unix::fs::{MetadataExt, OpenOptionsExt};

    use nix::fcntl::OFlag;
    use nix::unistd::{AccessFlags, access, geteuid};

    let flags = OFlag::O_NOFOLLOW | OFlag::O_NONBLOCK;
    let file = File::options().read(true).custom_flags(flags.bits()).open(derived).ok()?;
    let (copy, original) = (file.metadata().ok()?, source.metadata().ok()?);
    let for_the_owner_only = copy.is_file() && copy.nlink() == 1 && copy.mode() & 0o022 == 0;
    // The source may be ours and still be out of our reach, on a read-only mount.
    let no_easier = copy.uid() != geteuid().as_raw() || access(source, AccessFlags::W_OK).is_ok();
    (for_the_owner_only && copy.uid() == original.uid() && no_easier).then_some(file)
}

/// Writes `derived` in one step with the owner and the readers of `source`. Fails for whoever cannot write `source`.
#[cfg(unix)]
pub fn write_as_protected_as(derived: &Path, bytes: &[u8], source: &Path) -> io::Result<()> {
    use std::io::Write;
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};

    nix::unistd::access(source, nix::unistd::AccessFlags::W_OK)?;
    let original = source.metadata()?;
    let mut draft = tempfile::NamedTempFile::new_in(derived.parent().unwrap_or(derived))?;
    fchown(draft.as_file(), Some(original.uid()), Some(original.gid()))?;
    draft.as_file().set_permissions(PermissionsExt::from_mode(original.mode() & 0o644))?;
    draft.write_all(bytes)?;
    draft.as_file().sync_all()?;
    draft.persist(derived)?;
    Ok(())
}

/// Access lists are not compared, so no derived file is trusted on Windows.
#[cfg(windows)]
pub fn open_if_as_protected_as(_: &Path, _: &Path) -> Option<File> {
    None
}

#[cfg(windows)]
pub fn write_as_protected_as(_: &Path, _: &[u8], _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
