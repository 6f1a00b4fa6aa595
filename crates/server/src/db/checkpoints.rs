//! Copies SQLite's write-ahead log into the database on a thread of its own.
//!
//! SQLite does that inside the commit that fills the log, while every other write waits. It still does, since only
//! then can the log start again, but it finds nearly all of the work done.

use std::fs::File;
use std::path::Path;
use std::sync::mpsc::{self, SyncSender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::Result;

use super::sqlite;

/// Lets some commits gather, and gives the writer's own checkpoint its turn.
const PAUSE: Duration = Duration::from_millis(50);

/// Drop this after every connection: closing a file ends all of the process's locks on it.
pub struct Checkpointer(Option<(SyncSender<()>, JoinHandle<()>)>);

impl Checkpointer {
    pub fn start(path: &Path) -> Result<Self> {
        let (file, mut conn) = (File::options().write(true).open(path)?, sqlite::connect(path)?);
        let (wake, commits) = mpsc::sync_channel(1);
        let thread = thread::Builder::new().name("checkpoints".into()).spawn(move || {
            for () in commits {
                thread::sleep(PAUSE);
                // SQLite syncs the file only if no commit came in between, which would leave it all to the writer.
                let copied = conn.0.script("PRAGMA wal_checkpoint(PASSIVE)").and_then(|()| Ok(file.sync_data()?));
                if let Err(error) = copied {
                    tracing::error!(cause = format!("{error:#}"), "a checkpoint failed");
                }
            }
            drop(conn);
        })?;
        Ok(Self(Some((wake, thread))))
    }

    pub fn note_commit(&self) {
        if let Some((wake, _)) = &self.0 {
            // It is full if a checkpoint is already due.
            let _ = wake.try_send(());
        }
    }
}

impl Drop for Checkpointer {
    /// Closing the last connection leaves the whole database in its one file, so that is waited for.
    fn drop(&mut self) {
        if let Some((wake, thread)) = self.0.take() {
            drop(wake);
            let _ = thread.join();
        }
    }
}
