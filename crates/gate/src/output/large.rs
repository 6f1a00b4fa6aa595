//! Output that is longer than the client shows. Of a command that succeeds, the client saves it to a file, gives the
//! hook the start and the model a preview. Of one that fails, it keeps a part of the start and loses the end.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::OutputStore;

/// The client counts UTF-16 units, which are never more than bytes.
const CLIENT_LIMIT: usize = 30_000;
/// With its heading, this fits in the client's preview of 2 KB.
const ENDING: usize = 1700;
const PATH: &str = "persistedOutputPath";
const SIZE: &str = "persistedOutputSize";

/// The client's file with the whole of a command's output.
pub(super) struct Persisted {
    pub file: PathBuf,
    pub bytes: Vec<u8>,
}

impl Persisted {
    /// Puts the whole output in `result` in place of its start.
    pub fn expand(result: &mut Value, store: &dyn OutputStore) -> Option<Self> {
        let file = Path::new(result.get(PATH)?.as_str()?).to_owned();
        let bytes = store.read(&file)?;
        *result.get_mut("stdout")? = String::from_utf8_lossy(&bytes).into();
        Some(Self { file, bytes })
    }
}

/// Gives an expanded result the client's form again, with the whole of it in `file`.
pub(super) fn contract(result: &mut Value, file: Option<String>) {
    let (Some(file), Some(Value::String(stdout))) = (file, result.get_mut("stdout")) else { return detach(result) };
    let size = stdout.len();
    stdout.truncate(stdout.floor_char_boundary(CLIENT_LIMIT));
    if let Some(fields) = result.as_object_mut() {
        fields.extend([(PATH.to_owned(), file.into()), (SIZE.to_owned(), size.into())]);
    }
}

/// Makes the client show the result as it is, and not a preview of it.
pub(super) fn detach(result: &mut Value) {
    if let Some(fields) = result.as_object_mut() {
        fields.retain(|key, _| key != PATH && key != SIZE);
    }
}

/// Repeats the end of a text at its start if the client will cut it, since that is where a test runner sums up.
pub(super) fn lead_with_ending(text: &mut String) {
    if text.len() > CLIENT_LIMIT {
        let ending = text.get(text.ceil_char_boundary(text.len() - ENDING)..).unwrap_or_default();
        let ending = ending.split_once('\n').map_or(ending, |(_, lines)| lines).trim_end();
        *text =
            format!("[hookgate: this output is long. It ends with:]\n{ending}\n[hookgate: from its start:]\n{text}");
    }
}
