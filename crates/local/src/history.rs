//! Sessions' histories on this machine: for each, one file and the lock that guards it.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use hookgate_gate::{HISTORY_DAYS, UnreadableHistory};
use hookgate_ledger::Digest;
use hookgate_platform::{Readers, create_private_dir, private_file, write_atomic};
use hookgate_policy::History;

const FOLDER: &str = "history";
const LOCK_EXTENSION: &str = "lock";
const LOCK_POLL: Duration = Duration::from_micros(500);
const MAX_IDLE: Duration = Duration::from_secs(HISTORY_DAYS * 24 * 60 * 60);

/// One session's history. No other hook can read it until this is dropped.
pub(crate) struct HistoryFile {
    path: PathBuf,
    _lock: Option<File>,
    pub history: Result<History, UnreadableHistory>,
}

impl HistoryFile {
    /// Waits for the lock until `deadline`.
    pub fn open(state_dir: &Path, session_id: &str, deadline: Instant) -> Self {
        let path = path_of(state_dir, session_id);
        let lock_path = path.with_extension(LOCK_EXTENSION);
        match create_private_dir(&state_dir.join(FOLDER)).and_then(|()| lock(&lock_path, deadline)) {
            Ok(lock) => Self { history: read(&path), _lock: Some(lock), path },
            Err(cause) => {
                let repair = match cause.kind() {
                    ErrorKind::TimedOut => "try again, and if it recurs end the process that holds that file",
                    _ => "the user can make that folder writable again",
                };
                let message = format!("{} cannot be locked ({cause}); {repair}", lock_path.display());
                Self { history: Err(UnreadableHistory { message, is_damaged: false }), _lock: None, path }
            }
        }
    }

    /// The error is a cause and then its repair.
    pub fn write(&self, history: &History) -> Result<(), String> {
        let write = || write_atomic(&self.path, &serde_json::to_vec(history)?, Readers::Owner);
        write().map_err(|cause| {
            format!("{} cannot be written ({cause}); free space there, or make it writable", self.path.display())
        })
    }
}

/// Named by a hash, because the session's id comes from the payload.
pub(crate) fn path_of(state_dir: &Path, session_id: &str) -> PathBuf {
    state_dir.join(FOLDER).join(format!("{}.json", Digest::of(session_id.as_bytes())))
}

/// Polls, because a blocking lock cannot be given a deadline. The lock file's time says when the session was last active.
fn lock(path: &Path, deadline: Instant) -> io::Result<File> {
    let file = private_file().write(true).create(true).truncate(false).open(path)?;
    loop {
        match file.try_lock() {
            Ok(()) => return file.set_modified(SystemTime::now()).map(|()| file),
            Err(TryLockError::Error(cause)) => return Err(cause),
            Err(TryLockError::WouldBlock) if Instant::now() >= deadline => return Err(ErrorKind::TimedOut.into()),
            Err(TryLockError::WouldBlock) => thread::sleep(LOCK_POLL),
        }
    }
}

fn read(path: &Path) -> Result<History, UnreadableHistory> {
    let unreadable = |cause: &dyn std::fmt::Display, is_damaged| {
        let repair = "start a new session, or have the user delete that file";
        UnreadableHistory { message: format!("{} {cause}; {repair}", path.display()), is_damaged }
    };
    match fs::read(path) {
        Ok(bytes) => serde_json::from_slice(&bytes).map_err(|_| unreadable(&"is damaged", true)),
        Err(cause) if cause.kind() == ErrorKind::NotFound && !path.is_symlink() => Ok(History::default()),
        Err(cause) => Err(unreadable(&format_args!("cannot be opened ({cause})"), false)),
    }
}

/// Removes the histories that have not been used for [`HISTORY_DAYS`], but for that of the session which is starting.
/// What cannot be removed is tried again at the next start.
pub(crate) fn remove_idle(state_dir: &Path, session_id: &str) {
    let own = path_of(state_dir, session_id);
    let is_recent = |path: &Path| {
        let changed = path.symlink_metadata().and_then(|file| file.modified());
        changed.is_ok_and(|time| time.elapsed().ok().is_none_or(|idle| idle < MAX_IDLE))
    };
    for file in fs::read_dir(state_dir.join(FOLDER)).into_iter().flatten().flatten().map(|file| file.path()) {
        let session_files = [file.clone(), file.with_extension("json"), file.with_extension(LOCK_EXTENSION)];
        if !session_files.iter().any(|path| *path == own || is_recent(path)) {
            let _ = fs::remove_file(file);
        }
    }
}
