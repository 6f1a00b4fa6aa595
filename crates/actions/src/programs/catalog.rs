//! Finds entries in the compiled data. Only the entries that a command names are decoded.

use hookgate_shell::Dialect;

use super::schema;
use crate::marked::{Marked, ToMarked, marked};

pub type Program = schema::Program<'static>;

static BLOB: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/programs.bin"));
/// Where each name stands in the blob, in the order of the names.
static INDEX: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/programs.index"));

fn decode<T: serde::Deserialize<'static>>(offset: u32) -> Option<T> {
    postcard::from_bytes(BLOB.get(usize::try_from(offset).ok()?..)?).ok()
}

/// `path` is a program and its subcommands, in lower case.
pub(super) fn entry(path: &str) -> Option<Program> {
    if path.starts_with(schema::TRAIT_PREFIX) { None } else { lookup(path) }
}

pub(super) fn lookup<T: serde::Deserialize<'static>>(key: &str) -> Option<T> {
    let (index, _) = INDEX.as_chunks();
    let named = |offset: &[u8; 4]| decode::<(&str, u32)>(u32::from_le_bytes(*offset));
    let at = index.binary_search_by(|offset| named(offset).map(|(name, _)| name).cmp(&Some(key))).ok()?;
    decode(named(index.get(at)?)?.1)
}

/// The name by which a command word is known: `/usr/bin/Git.exe` is `git`. As `npx` and `uvx` take them,
/// `prisma@5` and `prisma-5.0.0.tgz` are `prisma`, and `ruff==1` is `ruff`.
pub fn name_of(word: &str) -> Marked {
    let file = crate::paths::file_name(word).to_ascii_lowercase();
    let name = [".exe", ".cmd", ".bat", ".com"].iter().find_map(|suffix| file.strip_suffix(suffix)).unwrap_or(&file);
    without_version(name).filter(|name| !name.is_empty()).unwrap_or(name).to_marked()
}

fn without_version(name: &str) -> Option<&str> {
    let is_archive = name.ends_with(".tgz") || name.ends_with(".whl");
    let starts_version = |rest: &[u8]| match rest {
        [b'@' | b'<' | b'>', ..] | [b'=' | b'~' | b'!', b'=', ..] => true,
        [b'-', next, ..] => is_archive && next.is_ascii_digit(),
        _ => false,
    };
    name.get(..(0..name.len()).find(|&at| name.as_bytes().get(at..).is_some_and(starts_version))?)
}

pub fn find(name: &str, dialect: Dialect) -> Option<Program> {
    let own = match dialect {
        Dialect::Bash => None,
        Dialect::PowerShell => entry(&marked!("ps:{name}")),
        Dialect::Cmd => entry(&marked!("cmd:{name}")),
    };
    own.or_else(|| entry(name))
        // `python3.12` and `mkfs.ext4`.
        .or_else(|| entry(name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')))
        .or_else(|| name.strip_prefix("mkfs.").and_then(|_| entry("mkfs")))
}

pub fn is_recognisable(word: &str) -> bool {
    !word.contains(char::is_whitespace) && entry(&name_of(word)).is_some_and(|program| program.recognisable)
}
