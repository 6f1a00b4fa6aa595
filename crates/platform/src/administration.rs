//! Files that an administrator places for everyone, and whether a user could change them.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

/// Whether this process runs as root. Always false on Windows, where nothing here depends on it.
pub fn is_elevated() -> bool {
    #[cfg(unix)]
    return nix::unistd::geteuid().is_root();
    #[cfg(windows)]
    false
}

/// Creates a folder and its missing parents so that everyone can read them, whatever the umask.
pub fn create_shared_dir(path: &Path) -> io::Result<()> {
    let missing: Vec<&Path> = path.ancestors().take_while(|folder| !folder.exists()).collect();
    fs::create_dir_all(path)?;
    missing.into_iter().try_for_each(let_everyone_run)
}

/// Lets everyone run a program, or enter a folder.
#[cfg(unix)]
pub fn let_everyone_run(path: &Path) -> io::Result<()> {
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755))
}

#[cfg(windows)]
pub fn let_everyone_run(_: &Path) -> io::Result<()> {
    Ok(())
}

/// Whether this account may write a file, or create one in a folder.
#[cfg(unix)]
pub fn is_writable(path: &Path) -> bool {
    nix::unistd::access(path, nix::unistd::AccessFlags::W_OK).is_ok()
}

#[cfg(windows)]
pub fn is_writable(path: &Path) -> bool {
    if path.is_dir() {
        tempfile::tempfile_in(path).is_ok()
    } else {
        fs::OpenOptions::new().append(true).open(path).is_ok()
    }
}

/// The file, or the folder above it or above its link's target, through which an ordinary user could replace it.
pub fn user_writable_part(path: &Path) -> Option<PathBuf> {
    let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    // Anyone may create folders at the top of a Windows drive, but not replace those that are there.
    let depth = if cfg!(windows) { 2 } else { usize::MAX };
    let mut links = real.ancestors().take(depth).chain(path.ancestors().take(depth));
    links.find(|link| user_can_change(link)).map(Path::to_owned)
}

/// The file, or the folder above it, that root does not own or that its group or others can write. On Windows, the
/// one that a user can write.
pub fn part_not_only_roots(path: &Path) -> Option<PathBuf> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        let is_open = |part: &&Path| part.metadata().is_ok_and(|part| part.uid() != 0 || part.mode() & 0o022 != 0);
        path.ancestors().chain(path.canonicalize().ok()?.ancestors()).find(is_open).map(Path::to_owned)
    }
    #[cfg(windows)]
    user_writable_part(path)
}

/// Whether a file's mode keeps other accounts from reading it.
pub fn is_private_file(path: &Path) -> bool {
    cfg!(unix) && path.metadata().is_ok_and(|file| crate::mode_of(&file) & 0o044 == 0)
}

/// Under root, the question is asked for everyone else.
#[cfg(unix)]
fn user_can_change(path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    const STICKY: u32 = 0o1000;
    let Ok(file) = path.metadata() else { return false };
    let guards_entries = file.is_dir() && file.mode() & STICKY != 0;
    if is_elevated() {
        let others_write = file.mode() & 0o002 != 0 || (file.mode() & 0o020 != 0 && file.gid() != 0);
        return file.uid() != 0 || (others_write && !guards_entries);
    }
    let is_own = file.uid() == nix::unistd::geteuid().as_raw();
    match nix::unistd::access(path, nix::unistd::AccessFlags::W_OK) {
        Ok(()) => is_own || !guards_entries,
        Err(nix::errno::Errno::EROFS) => false,
        // An owner can change the mode.
        Err(_) => is_own,
    }
}

#[cfg(windows)]
fn user_can_change(path: &Path) -> bool {
    is_writable(path)
}

/// The client's settings from a configuration profile or the machine's registry: their place, and their JSON.
pub fn device_policy() -> Option<(String, Vec<u8>)> {
    let output = |program: &str, args: &[&str]| std::process::Command::new(program).args(args).output().ok();
    if cfg!(target_os = "macos") {
        let folder = Path::new("/Library/Managed Preferences");
        let folders = [folder.join(crate::Account::current().name), folder.to_owned()];
        let file =
            folders.iter().map(|folder| folder.join("com.anthropic.claudecode.plist")).find(|file| file.exists())?;
        let converted = output("/usr/bin/plutil", &["-convert", "json", "-o", "-", file.to_str()?])?;
        Some((file.display().to_string(), converted.stdout))
    } else if cfg!(windows) {
        let key = r"HKLM\SOFTWARE\Policies\ClaudeCode";
        let listing = output(r"C:\Windows\System32\reg.exe", &["query", key, "/v", "Settings"])?.stdout;
        Some((key.to_owned(), String::from_utf8_lossy(&listing).split_once("_SZ")?.1.trim().into()))
    } else {
        None
    }
}
