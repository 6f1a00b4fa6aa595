//! Copies, found by the SHA-256 of their contents.
//!
//! A large file is `HASH.age`, or `HASH.raw` where it shares its blocks with the original and holds no secret. A call's
//! small files go into one `ID.pack`, since syncing each would take too long. A pack is sealed whole, and ends with a
//! row for each copy (hash, offset, length) and the number of rows.

use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::time::Instant;

use hookgate_ledger::{Digest, LocalKey, RecordId, SealingWriter};
use hookgate_secrets::{CONTEXT_BYTES, Scanner};
use sha2::{Digest as _, Sha256};

use super::{Store, digest_of};
use crate::{at, in_time};

const LARGE_BYTES: u64 = 1 << 20;
const CHUNK_BYTES: usize = 256 << 10;
/// A sync cannot be interrupted, so no more than this waits for one.
const UNSYNCED_BYTES: u64 = 32 << 20;
const ROW_BYTES: u64 = 48;
pub(super) const PACK: &str = ".pack";

/// Passes bytes on, and hashes them.
pub(crate) struct Hashing<W>(W, Sha256);

impl<W: Write> Hashing<W> {
    pub fn new(out: W) -> Self {
        Self(out, Sha256::new())
    }

    pub fn digest(self) -> Digest {
        Digest(self.1.finalize().into())
    }
}

impl<W: Write> Write for Hashing<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write_all(bytes)?;
        self.1.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// A sealed file that is being written.
struct Draft {
    path: std::path::PathBuf,
    file: File,
    out: SealingWriter,
    length: u64,
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write_all(bytes)?;
        let syncs_before = self.length / UNSYNCED_BYTES;
        self.length += bytes.len() as u64;
        if self.length / UNSYNCED_BYTES > syncs_before {
            self.file.sync_data()?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Draft {
    fn keep_as(self, path: &Path) -> io::Result<()> {
        self.out.finish()?.flush()?;
        self.file.sync_data()?;
        fs::rename(self.path, path)
    }
}

/// The store's key, read when it is first needed.
struct Key<'s>(&'s Store, Option<LocalKey>);

impl Key<'_> {
    fn get(&mut self) -> io::Result<&LocalKey> {
        let key = self.1.take().map_or_else(|| self.0.ledger.local_key().map_err(io::Error::other), Ok)?;
        Ok(self.1.insert(key))
    }

    fn draft(&mut self, name: &str) -> io::Result<Draft> {
        let (path, file) = self.0.draft(name)?;
        Ok(Draft { out: self.get()?.seal(file.try_clone()?)?, path, file, length: 0 })
    }

    fn open(&mut self, name: &str) -> io::Result<Box<dyn Source>> {
        let path = self.0.folder.join(name);
        let file = File::open(&path).map_err(at(&path))?;
        if name.ends_with(".raw") {
            Ok(Box::new(file))
        } else {
            Ok(Box::new(self.get()?.open(file).map_err(at(&path))?))
        }
    }

    /// Each copy in a pack, with its offset and length.
    fn rows(&mut self, name: &str) -> io::Result<Vec<(Digest, u64, u64)>> {
        fn next<const N: usize>(from: &mut dyn Source) -> io::Result<[u8; N]> {
            let mut bytes = [0; N];
            from.read_exact(&mut bytes).map(|()| bytes)
        }
        let pack = &mut *self.open(name)?;
        let end = pack.seek(SeekFrom::End(-8))?;
        let count = u64::from_le_bytes(next(pack)?);
        pack.seek(SeekFrom::Start(end.saturating_sub(count.saturating_mul(ROW_BYTES))))?;
        let row = |_| Ok((Digest(next(pack)?), u64::from_le_bytes(next(pack)?), u64::from_le_bytes(next(pack)?)));
        (0..count).map(row).collect()
    }
}

trait Source: Read + Seek {}
impl<T: Read + Seek> Source for T {}

pub(super) struct CopyWriter<'s> {
    key: Key<'s>,
    id: RecordId,
    deadline: Option<Instant>,
    /// Recent packs that have not been read yet.
    unread: Vec<String>,
    /// The recent packs that have been.
    recent: Vec<(String, CopyReader<'s>)>,
    pack: Option<Draft>,
    rows: HashMap<Digest, (u64, u64)>,
    uses: BTreeSet<String>,
    bytes: u64,
}

impl<'s> CopyWriter<'s> {
    pub fn new(store: &'s Store, id: RecordId, recent_packs: &[String], deadline: Option<Instant>) -> Self {
        let (key, unread) = (Key(store, None), recent_packs.to_vec());
        Self {
            key,
            id,
            deadline,
            unread,
            recent: vec![],
            pack: None,
            rows: HashMap::new(),
            uses: BTreeSet::new(),
            bytes: 0,
        }
    }

    /// Gives the copy's hash and length.
    pub fn add_file(&mut self, path: &Path, mut file: File, size: u64) -> io::Result<(Digest, u64)> {
        if size < LARGE_BYTES {
            let mut bytes = Vec::with_capacity(usize::try_from(size).unwrap_or_default() + 1);
            file.read_to_end(&mut bytes)?;
            return Ok((self.add_bytes(&bytes)?, bytes.len() as u64));
        }
        if let Some(shared) = self.share_blocks(path)? {
            return Ok(shared);
        }
        let mut draft = self.key.draft("copy")?;
        let (digest, length) = self.each_chunk(file, |chunk| draft.write_all(chunk))?;
        let name = format!("{digest}.age");
        let kept = self.key.0.folder.join(&name);
        self.bytes += if kept.exists() { 0 } else { length };
        // An earlier copy may have been damaged since, so this one takes its place.
        draft.keep_as(&kept)?;
        self.uses.insert(name);
        Ok((digest, length))
    }

    /// `None` if the file system cannot, or the file holds a secret.
    fn share_blocks(&mut self, path: &Path) -> io::Result<Option<(Digest, u64)>> {
        let draft = self.key.0.draft_path("copy")?;
        if reflink_copy::reflink(path, &draft).is_err() {
            return Ok(None);
        }
        hookgate_platform::set_mode(&draft, 0o600)?;
        let (file, mut search) = (File::open(&draft)?, SecretSearch::default());
        let (digest, length) = self.each_chunk(&file, |chunk| {
            search.feed(chunk);
            Ok(())
        })?;
        if search.has_found {
            return Ok(None);
        }
        let name = format!("{digest}.raw");
        let kept = self.key.0.folder.join(&name);
        self.bytes += if kept.exists() { 0 } else { length };
        file.sync_data()?;
        fs::rename(draft, kept)?;
        self.uses.insert(name);
        Ok(Some((digest, length)))
    }

    fn each_chunk(
        &self,
        mut file: impl Read,
        mut take: impl FnMut(&[u8]) -> io::Result<()>,
    ) -> io::Result<(Digest, u64)> {
        let (mut buffer, mut hasher, mut length) = (vec![0; CHUNK_BYTES], Hashing::new(io::sink()), 0);
        while let read @ 1.. = file.read(&mut buffer)? {
            in_time(self.deadline)?;
            let chunk = buffer.get(..read).unwrap_or_default();
            hasher.write_all(chunk)?;
            take(chunk)?;
            length += read as u64;
        }
        Ok((hasher.digest(), length))
    }

    pub fn add_bytes(&mut self, bytes: &[u8]) -> io::Result<Digest> {
        in_time(self.deadline)?;
        while let Some(name) = self.unread.pop() {
            self.recent.push((name.clone(), CopyReader::new(self.key.0, &BTreeSet::from([name]))));
        }
        let digest = digest_of(bytes);
        // An earlier copy is read before it is relied on. One that is damaged only costs a second copy.
        let holds = |copies: &mut CopyReader<'_>| copies.copy_to(digest, io::sink()).is_ok();
        if let Some(name) = self.recent.iter_mut().find_map(|(name, copies)| holds(copies).then_some(name)) {
            self.uses.insert(name.clone());
        } else if !self.rows.contains_key(&digest) {
            let pack = self.pack.take().map_or_else(|| self.key.draft("pack"), Ok)?;
            let pack = self.pack.insert(pack);
            self.rows.insert(digest, (pack.length, bytes.len() as u64));
            pack.write_all(bytes)?;
        }
        Ok(digest)
    }

    /// Gives the files that hold the copies, and the bytes that are new.
    pub fn finish(&mut self) -> io::Result<(BTreeSet<String>, u64)> {
        if let Some(mut pack) = self.pack.take() {
            for (digest, (offset, length)) in &self.rows {
                pack.write_all(&[digest.0.as_slice(), &offset.to_le_bytes(), &length.to_le_bytes()].concat())?;
            }
            pack.write_all(&(self.rows.len() as u64).to_le_bytes())?;
            self.bytes += pack.length;
            let name = format!("{}{PACK}", self.id);
            pack.keep_as(&self.key.0.folder.join(&name))?;
            self.uses.insert(name);
        }
        Ok((std::mem::take(&mut self.uses), self.bytes))
    }
}

/// Looks for a secret in a file that comes in chunks.
#[derive(Default)]
struct SecretSearch {
    /// The end of the last chunk, in which a secret may have begun.
    window: Vec<u8>,
    has_found: bool,
}

impl SecretSearch {
    fn feed(&mut self, chunk: &[u8]) {
        if !self.has_found {
            self.window.drain(..self.window.len().saturating_sub(CONTEXT_BYTES));
            self.window.extend(chunk);
            self.has_found = !Scanner::default().scan(&hookgate_model::text::decode(&self.window).text).is_empty();
        }
    }
}

/// Reads the copies of one manifest.
pub(crate) struct CopyReader<'s> {
    key: Key<'s>,
    uses: Vec<String>,
    /// Each copy's file, by its place in `uses`, with its offset and length there.
    places: HashMap<Digest, (usize, u64, u64)>,
    /// The file that was read last, and how far.
    open: Option<(usize, u64, Box<dyn Source>)>,
    /// Why a pack could not be read. The copies in the others are still good.
    damage: Option<String>,
}

impl<'s> CopyReader<'s> {
    pub fn new(store: &'s Store, uses: &BTreeSet<String>) -> Self {
        let (mut key, mut places, mut damage) = (Key(store, None), HashMap::new(), None);
        for (number, name) in uses.iter().enumerate() {
            match name.split('.').next().and_then(|stem| stem.parse().ok()) {
                Some(digest) => drop(places.insert(digest, (number, 0, u64::MAX))),
                None => match key.rows(name) {
                    Ok(rows) => {
                        places.extend(rows.into_iter().map(|(digest, at, length)| (digest, (number, at, length))))
                    }
                    Err(cause) => damage = Some(format!("its copy cannot be read: {cause}")),
                },
            }
        }
        Self { key, uses: uses.iter().cloned().collect(), places, open: None, damage }
    }

    /// Fails if what was written is not exactly the copy.
    pub fn copy_to(&mut self, digest: Digest, out: impl Write) -> io::Result<()> {
        let missing = || io::Error::other(self.damage.as_deref().unwrap_or("its copy is missing"));
        let &(number, offset, length) = self.places.get(&digest).ok_or_else(missing)?;
        let (position, mut source) = match self.open.take() {
            Some((open, position, source)) if open == number => (position, source),
            _ => (0, self.key.open(self.uses.get(number).ok_or_else(missing)?)?),
        };
        if position != offset {
            source.seek(SeekFrom::Start(offset))?;
        }
        let mut out = Hashing::new(out);
        let copied = io::copy(&mut (&mut source).take(length), &mut out)?;
        self.open = Some((number, offset + copied, source));
        if out.digest() == digest { Ok(()) } else { Err(io::Error::other("its copy is damaged")) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_found_across_two_chunks() {
        let text = format!("token: ghp_{}\n", "Zx81Qw3rTy7U".repeat(3));
        let (start, end) = text.as_bytes().split_at(14);
        let mut search = SecretSearch::default();
        search.feed(&[b"plain text\n".repeat(5_000).as_slice(), start].concat());
        assert!(!search.has_found);
        search.feed(end);
        assert!(search.has_found);
    }
}
