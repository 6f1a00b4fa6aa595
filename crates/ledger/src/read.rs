//! Reading lines in order, in constant memory, while hooks go on appending.
//!
//! After a power cut, blocks that never reached the disk can read as zeros. No record holds a zero byte, so a run of
//! zeros ends a line as a newline does. The whole records beside it are read, and the fragments are passed over.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom, Take};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use crate::error::{Doing, if_present};
use crate::head::{Head, HeadFile};
use crate::layout::Segment;
use crate::line::is_whole_record;
use crate::{Checkpoint, Error, Ledger, Line};

const LOCK_WAIT: Duration = Duration::from_secs(10);
const BUFFER_BYTES: usize = 128 << 10;

/// The ledger's lines as they stood when reading began.
pub struct Lines {
    pub(crate) head: Option<Head>,
    /// What was passed over just before the current line, or at the very end once that has been reached.
    pub(crate) skipped: Skipped,
    waiting: VecDeque<Segment>,
    reader: Option<BufReader<Take<File>>>,
    line: Vec<u8>,
    place: Place,
    /// The open segment's name, and the offset in it of the next byte to read.
    position: (u64, u64),
    /// Where the last whole line ends, in the same terms. A later reading goes on from there.
    pub(crate) resume: (u64, u64),
    /// The last record of an earlier reading, while the lines up to it are being passed over.
    already_read: Option<Checkpoint>,
    total_bytes: u64,
    bytes_read: u64,
}

/// Bytes that make no line: zeros with the fragments beside them, or a torn line at the very end.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Skipped {
    pub bytes: u64,
    pub has_zeros: bool,
}

/// Where a line is.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Place {
    pub file: PathBuf,
    pub line: u64,
}

impl Ledger {
    /// Every line. An absent ledger has none.
    pub fn lines(&self) -> Result<Lines, Error> {
        // Under the lock no append is half done, so the lengths end at the end of a line.
        let mut lock = HeadFile::lock_for_reading(self, Instant::now() + LOCK_WAIT)?;
        let head = lock.as_mut().map(HeadFile::read).transpose()?.flatten();
        Ok(Lines::of(self.segments()?, head))
    }

    /// Fails if there is no ledger, so that a mistyped folder does not read as one in which nothing happened.
    pub fn ensure_exists(&self) -> Result<(), Error> {
        let lines = self.lines()?;
        if lines.total_bytes() == 0 && lines.head().is_none() {
            Err(Error::Absent(self.state_dir().into()))
        } else {
            Ok(())
        }
    }

    /// The lines from the start of the segment that holds the record after `cursor`, or all of them if the cursor is of
    /// another chain.
    pub fn lines_near(&self, cursor: Option<&Checkpoint>) -> Result<Lines, Error> {
        let mut lines = self.lines()?;
        if let Some(cursor) = cursor.filter(|cursor| lines.head().is_some_and(|head| head.chain == cursor.chain)) {
            lines.skip_segments_before(cursor.seq.saturating_add(1));
        }
        Ok(lines)
    }

    /// The lines from the start of the first segment that was written to at or after `time`.
    pub fn lines_written_since(&self, time: SystemTime) -> Result<Lines, Error> {
        let mut lines = self.lines()?;
        let is_recent = |segment: &&Segment| segment.modified.is_none_or(|modified| modified >= time);
        lines.skip_segments_before(lines.waiting.iter().find(is_recent).map_or(u64::MAX, |segment| segment.first));
        Ok(lines)
    }

    /// The lines that were appended after `earlier` began, which has been read to its end.
    pub fn lines_since(&self, earlier: &Lines) -> Result<Lines, Error> {
        let mut lines = self.lines()?;
        if lines.head().map(|head| head.chain) == earlier.head().map(|head| head.chain) {
            let (name, offset) = earlier.resume;
            lines.skip_segments_before(name);
            // Retention may have rewritten a segment that has closed since, so an offset holds only in the open one.
            if lines.waiting.back().is_some_and(|open| open.first == name && open.length >= offset) {
                lines.resume = earlier.resume;
            } else {
                lines.already_read = earlier.head();
            }
        }
        Ok(lines)
    }

    /// Whether the chain has this record, or has gone past it and no longer holds a record of that number.
    ///
    /// It has not after an older backup has replaced the ledger: later records then take the same numbers again.
    pub fn passes_through(&self, point: &Checkpoint) -> Result<bool, Error> {
        self.lines()?.passes_through(point)
    }

    /// Where the chain ends, according to the head file.
    pub fn head(&self) -> Result<Option<Checkpoint>, Error> {
        Ok(self.lines()?.head())
    }
}

impl Line<'_> {
    /// Whether a reader that stopped at `cursor` has yet to see this line.
    pub fn is_after(&self, cursor: Option<&Checkpoint>) -> bool {
        cursor.is_none_or(|cursor| cursor.chain != self.chain || cursor.seq < self.seq)
    }
}

impl Lines {
    pub(crate) fn of(segments: Vec<Segment>, head: Option<Head>) -> Self {
        Self {
            head,
            skipped: Skipped::default(),
            total_bytes: segments.iter().map(|segment| segment.length).sum(),
            waiting: segments.into(),
            reader: None,
            line: Vec::new(),
            place: Place::default(),
            position: (0, 0),
            resume: (0, 0),
            already_read: None,
            bytes_read: 0,
        }
    }

    /// The segments that have yet to be read.
    pub(crate) fn into_segments(self) -> Vec<Segment> {
        self.waiting.into()
    }

    fn skip_segments_before(&mut self, seq: u64) {
        while self.waiting.get(1).is_some_and(|next| next.first <= seq) {
            self.total_bytes -= self.waiting.pop_front().map_or(0, |segment| segment.length);
        }
    }

    /// The record that a segment's first record links to.
    pub(crate) fn link_before(segment: &Segment) -> Result<Option<Checkpoint>, Error> {
        let mut lines = Self::of(vec![segment.clone()], None);
        Ok(lines.next_line()?.and_then(|line| Line::parse(line).ok()).map(|line| line.previous()))
    }

    pub(crate) fn passes_through(mut self, point: &Checkpoint) -> Result<bool, Error> {
        self.skip_segments_before(point.seq);
        while let Some(bytes) = self.next_line()? {
            if let Some(line) =
                Line::parse(bytes).ok().filter(|line| line.chain == point.chain && line.seq >= point.seq)
            {
                return Ok(line.checkpoint() == *point || line.previous() == *point || line.seq - point.seq > 1);
            }
        }
        Ok(self.head().is_some_and(|head| head.chain == point.chain && head.seq >= point.seq))
    }

    /// The next line that is not blank, without its line ending. A torn line at the very end is not given.
    pub fn next_line(&mut self) -> Result<Option<&[u8]>, Error> {
        Ok(self.advance()?.then(|| self.current()))
    }

    pub(crate) fn current(&self) -> &[u8] {
        let line = self.line.trim_ascii_end();
        line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line)
    }

    /// Moves to the next line, and says whether there is one.
    pub(crate) fn advance(&mut self) -> Result<bool, Error> {
        self.skipped = Skipped::default();
        let mut follows_zeros = false;
        loop {
            // A line that was ended by zeros has not ended the line of the file.
            self.place.line += u64::from(self.place.line == 0 || self.line.ends_with(b"\n"));
            self.line.clear();
            let piece = self.reader.as_mut().map_or(Ok(Piece::End), |reader| read_piece(reader, &mut self.line));
            let (length, is_suspect) = match piece.doing("read", &self.place.file)? {
                Piece::End => {
                    let Some(segment) = self.waiting.pop_front() else { return Ok(false) };
                    self.open(segment)?;
                    follows_zeros = false;
                    continue;
                }
                Piece::Zeros(length) => {
                    (self.skipped.has_zeros, follows_zeros) = (true, true);
                    self.skipped.bytes += length;
                    self.count(length);
                    continue;
                }
                Piece::BeforeZeros => (self.line.len() as u64, true),
                Piece::Text => {
                    let is_torn = self.waiting.is_empty() && !self.line.ends_with(b"\n");
                    (self.line.len() as u64, follows_zeros || is_torn)
                }
            };
            self.count(length);
            follows_zeros = false;
            let is_blank = self.current().is_empty();
            if (is_suspect && !is_whole_record(&self.line)) || (is_blank && self.skipped.has_zeros) {
                self.skipped.bytes += length;
                continue;
            }
            self.resume = self.position;
            if !is_blank && !self.was_already_read() {
                return Ok(true);
            }
        }
    }

    fn count(&mut self, bytes: u64) {
        self.bytes_read += bytes;
        self.position.1 += bytes;
    }

    fn was_already_read(&mut self) -> bool {
        let Some(last) = self.already_read else { return false };
        let is_new = Line::parse(&self.line).is_ok_and(|line| line.is_after(Some(&last)));
        self.already_read = (!is_new).then_some(last);
        !is_new
    }

    fn open(&mut self, segment: Segment) -> Result<(), Error> {
        let start = if segment.first == self.resume.0 { self.resume.1 } else { 0 };
        // A segment that has vanished was pruned meanwhile.
        self.reader = if_present(open_part(&segment.path, start, segment.length)).doing("read", &segment.path)?;
        (self.position, self.resume) = ((segment.first, start), (segment.first, start));
        self.place = Place { file: segment.path, line: 0 };
        Ok(())
    }

    /// Whether zeros came just before the last line given.
    pub(crate) fn follows_zeros(&self) -> bool {
        self.skipped.has_zeros
    }

    /// Whether the last line given ends in a newline.
    pub(crate) fn is_terminated(&self) -> bool {
        self.line.ends_with(b"\n")
    }

    /// Where the last line given is.
    pub fn place(&self) -> &Place {
        &self.place
    }

    /// Where the chain ended when reading began, according to the head file.
    pub fn head(&self) -> Option<Checkpoint> {
        self.head.map(|head| head.last)
    }

    pub fn total_bytes(&self) -> u64 {
        self.total_bytes
    }

    pub fn bytes_read(&self) -> u64 {
        self.bytes_read
    }
}

fn open_part(path: &Path, start: u64, end: u64) -> std::io::Result<BufReader<Take<File>>> {
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(start))?;
    Ok(BufReader::with_capacity(BUFFER_BYTES, file.take(end.saturating_sub(start))))
}

enum Piece {
    /// Up to and including a newline, or up to the end of the file.
    Text,
    BeforeZeros,
    /// A run of zeros of this length, which is not put in the buffer.
    Zeros(u64),
    End,
}

fn read_piece(reader: &mut impl BufRead, text: &mut Vec<u8>) -> std::io::Result<Piece> {
    loop {
        let buffer = reader.fill_buf()?;
        if buffer.is_empty() {
            return Ok(if text.is_empty() { Piece::End } else { Piece::Text });
        }
        let (taken, piece) = match memchr::memchr2(b'\n', 0, buffer) {
            None => (buffer.len(), None),
            Some(newline) if buffer.get(newline) == Some(&b'\n') => (newline + 1, Some(Piece::Text)),
            Some(0) if text.is_empty() => {
                let zeros = buffer.iter().take_while(|&&byte| byte == 0).count();
                reader.consume(zeros);
                return Ok(Piece::Zeros(zeros as u64));
            }
            Some(zero) => (zero, Some(Piece::BeforeZeros)),
        };
        text.extend_from_slice(buffer.get(..taken).unwrap_or(buffer));
        reader.consume(taken);
        if let Some(piece) = piece {
            return Ok(piece);
        }
    }
}
