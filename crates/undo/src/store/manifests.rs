//! A call's manifest on disk: a line for the header, one for the repositories, and one for each entry.
//!
//! Each line has a checksum, so a damaged one is left out and the others still count. Version 1 had none, and had the
//! whole manifest on its second line.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Write};

use hookgate_ledger::RecordId;
use hookgate_platform::sync_dir;
use serde::Deserialize;

use super::{Store, lines};
use crate::manifest::{Entry, FORMAT_VERSION};
use crate::{Header, Manifest, at, if_present};

const EXTENSION: &str = "manifest";
const VERSION_WITHOUT_CHECKSUMS: u32 = 1;

pub(super) fn file_name(id: RecordId) -> String {
    format!("{id}.{EXTENSION}")
}

impl Store {
    /// Gives the file's length.
    pub(super) fn write_manifest(&self, header: &Header, manifest: &Manifest) -> io::Result<u64> {
        let (name, (draft, file)) = (file_name(header.call.id), self.draft(EXTENSION)?);
        let mut out = BufWriter::new(&file);
        lines::write(&mut out, &name, header)?;
        lines::write(&mut out, &name, &manifest.repositories)?;
        manifest.entries.iter().try_for_each(|entry| lines::write(&mut out, &name, entry))?;
        out.flush()?;
        file.sync_data()?;
        fs::rename(draft, self.folder.join(name))?;
        sync_dir(&self.folder)?;
        Ok(file.metadata()?.len())
    }

    /// The saved calls, newest first, and an error for each manifest that cannot be read.
    pub fn calls(&self) -> io::Result<(Vec<Header>, Vec<io::Error>)> {
        let (mut calls, mut damaged) = (Vec::new(), Vec::new());
        for path in self.files()?.iter().filter(|path| path.extension().is_some_and(|end| end == EXTENSION)) {
            match if_present(self.read_header(&path.file_name().unwrap_or_default().to_string_lossy())) {
                Ok(found) => calls.extend(found.map(|(header, _)| header)),
                Err(cause) => damaged.push(at(path)(cause)),
            }
        }
        calls.sort_by_key(|header| std::cmp::Reverse(header.call.time));
        Ok((calls, damaged))
    }

    /// What can be read of a call's manifest. [`Manifest::damage`] says if that is not all.
    pub fn manifest(&self, id: RecordId) -> io::Result<(Header, Manifest)> {
        let name = file_name(id);
        self.read_manifest(&name).map_err(at(&self.folder.join(name)))
    }

    fn read_manifest(&self, name: &str) -> io::Result<(Header, Manifest)> {
        let (header, mut rest) = self.read_header(name)?;
        if header.version == VERSION_WITHOUT_CHECKSUMS {
            return Ok((header, serde_json::from_reader(rest)?));
        }
        let (mut entries, mut repositories, mut line) = (BTreeMap::new(), None, Vec::new());
        while rest.read_until(b'\n', &mut line)? > 0 {
            if line.starts_with(b"[") {
                repositories = repositories.or_else(|| lines::read(name, &line));
            } else {
                entries.extend(lines::read(name, &line).map(|entry: Entry| (entry.path.clone(), entry)));
            }
            line.clear();
        }
        let lost = header.entries.saturating_sub(entries.len()) + usize::from(repositories.is_none());
        let damage =
            (lost > 0).then(|| format!("{lost} of the lines of {} are damaged", self.folder.join(name).display()));
        let (entries, repositories) = (entries.into_values().collect(), repositories.unwrap_or_default());
        Ok((header, Manifest { entries, repositories, damage }))
    }

    fn read_header(&self, name: &str) -> io::Result<(Header, BufReader<File>)> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let (mut file, mut line) = (BufReader::new(File::open(self.folder.join(name))?), Vec::new());
        file.read_until(b'\n', &mut line)?;
        let header = match serde_json::from_slice(lines::json_of(&line)).map(|Versioned { version }| version) {
            Ok(VERSION_WITHOUT_CHECKSUMS) => serde_json::from_slice(&line).ok(),
            Ok(version) if version > FORMAT_VERSION => return Err(io::Error::other("a later release wrote it")),
            _ => lines::read(name, &line),
        };
        Ok((header.ok_or_else(|| io::Error::other("its first line is damaged"))?, file))
    }
}
