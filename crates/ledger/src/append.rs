//! Appending. The usual case opens two files, reads 256 bytes and writes twice, however long the ledger is.

use std::fs::File;
use std::io::{Seek, SeekFrom, Write};
use std::time::Instant;

use hookgate_platform::{private_file, sync_dir};
use hookgate_protocol::Verdict;
use jiff::Timestamp;

use crate::error::Doing;
use crate::head::{Head, HeadFile};
use crate::recover::{self, Recovery};
use crate::{Checkpoint, Entry, Error, Ledger, Prune, RecordId, seal};

impl Ledger {
    /// Records `entry` under `id`, waiting for the lock until `deadline`, and returns the chain's new head.
    ///
    /// A denial, a stored original and a note are on disk when this returns; other records are with the kernel.
    pub fn append(&self, id: RecordId, entry: &Entry, deadline: Instant) -> Result<Checkpoint, Error> {
        let mut writer = Writer::open(self, entry, deadline)?;
        if writer.head.is_full(self) {
            writer.roll()?;
            // Housekeeping must not refuse a call. It is tried again at the next roll, and `audit prune` shows why it fails.
            let _ = writer.prune(&Prune { keep_bytes: Some(self.retention), ..Prune::default() }, Some(deadline));
        }
        let head = writer.push(id, entry)?;
        if entry.verdict == Some(Verdict::Deny) || entry.output.is_some() || entry.note.is_some() {
            writer.unlock_and_sync()?;
        }
        Ok(head)
    }
}

/// Holds the lock and the open segment.
pub(crate) struct Writer<'a> {
    pub ledger: &'a Ledger,
    pub head: Head,
    /// Whose host and user go on the ledger's own notes.
    author: &'a Entry,
    head_file: HeadFile,
    segment: File,
    /// Bytes of a torn line after `head.length`, which the next record overwrites.
    torn: u64,
}

impl<'a> Writer<'a> {
    pub fn open(ledger: &'a Ledger, author: &'a Entry, deadline: Instant) -> Result<Self, Error> {
        let mut head_file = HeadFile::lock_for_writing(ledger, deadline)?;
        let known = head_file.read()?;
        // An empty or full segment is checked against the folder: a crash in mid-roll may have left a later one.
        if let Some(head) = known.filter(|head| head.length > 0 && !head.is_full(ledger))
            && let Ok(mut segment) = File::options().write(true).open(ledger.segment_path(head.segment))
            && segment.seek(SeekFrom::End(0)).is_ok_and(|length| length == head.length)
        {
            return Ok(Self { ledger, head, author, head_file, segment, torn: 0 });
        }
        let Recovery { head, torn, note } = recover::examine(ledger, known)?;
        if known.is_none() && note.is_none() {
            head_file.write(&head)?;
        }
        let segment = open_segment(ledger, &head)?;
        let mut writer = Self { ledger, head, author, head_file, segment, torn };
        if let Some(note) = note {
            writer.push_note(note)?;
        }
        Ok(writer)
    }

    /// Closes the open segment and starts the next.
    pub fn roll(&mut self) -> Result<(), Error> {
        self.sync()?;
        let head = Head::after(self.head.last);
        self.segment = open_segment(self.ledger, &head)?;
        self.head = head;
        self.head_file.write(&head)
    }

    pub fn push(&mut self, id: RecordId, entry: &Entry) -> Result<Checkpoint, Error> {
        let (mut line, last) = seal(&self.head.last, id, Timestamp::now(), entry)?;
        line.push('\n');
        if let Err(cause) = self.segment.write_all(line.as_bytes()) {
            // If this fails too, the next append finds a torn line and mends it.
            let _ = self.segment.set_len(self.head.length + self.torn);
            let _ = self.segment.seek(SeekFrom::Start(self.head.length));
            return Err(cause).doing("write", &self.ledger.segment_path(self.head.segment));
        }
        self.head.last = last;
        self.head.length += line.len() as u64;
        if entry.output.is_some() {
            self.head.stored = self.head.stored.saturating_add(self.ledger.stored_bytes(id));
        }
        if std::mem::take(&mut self.torn) > 0 {
            self.segment.set_len(self.head.length).doing("write", &self.ledger.segment_path(self.head.segment))?;
        }
        self.head_file.write(&self.head)?;
        Ok(last)
    }

    pub fn push_note(&mut self, note: Entry) -> Result<(), Error> {
        let note = Entry { host: self.author.host.clone(), user: self.author.user.clone(), ..note };
        self.push(RecordId::random(), &note)?;
        self.sync()
    }

    fn sync(&self) -> Result<(), Error> {
        self.segment.sync_data().doing("sync", &self.ledger.segment_path(self.head.segment))
    }

    /// Other hooks need not wait for the disk.
    fn unlock_and_sync(self) -> Result<(), Error> {
        drop(self.head_file);
        self.segment.sync_data().doing("sync", &self.ledger.segment_path(self.head.segment))
    }
}

fn open_segment(ledger: &Ledger, head: &Head) -> Result<File, Error> {
    let path = ledger.segment_path(head.segment);
    let mut segment = private_file().write(true).create(true).truncate(false).open(&path).doing("write", &path)?;
    segment.seek(SeekFrom::Start(head.length)).doing("write", &path)?;
    if head.length == 0 {
        sync_dir(&ledger.dir()).doing("sync", &ledger.dir())?;
    }
    Ok(segment)
}
