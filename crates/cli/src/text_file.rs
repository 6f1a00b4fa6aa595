//! Small files that an argument names: keys, tokens, checkpoints.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::Context;
use hookgate_model::text::decode;

pub fn read(file: &Path) -> io::Result<String> {
    read_from(File::open(file)?)
}

/// A file that an argument names, where `-` is standard input, without the space around its text.
pub fn read_argument(file: &Path) -> anyhow::Result<String> {
    let text = if file == "-" { read_from(io::stdin()) } else { read(file) };
    Ok(text.with_context(|| format!("cannot read {}", file.display()))?.trim().to_owned())
}

pub fn read_from(mut source: impl Read) -> io::Result<String> {
    let mut bytes = Vec::new();
    source.read_to_end(&mut bytes)?;
    Ok(decode(&bytes).text.into_owned())
}
