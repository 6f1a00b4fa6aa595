//! Output that is longer than the client shows. Of a command that succeeds, the client saves it to a file, gives the
//! hook the start and the model a preview. Of one that fails, it keeps a part of the start and loses the end.

use std::path::{Path, PathBuf};

use hookgate_model::text::clip;
use serde_json::Value;

use super::lossless;
use super::store::OutputStore;

/// The client counts UTF-16 units, which are never more than bytes.
pub(super) const CLIENT_LIMIT: usize = 30_000;
/// With its heading, this fits in the client's preview of 2 KB.
const ENDING: usize = 1700;
const ENDS_WITH: &str = "[hookgate: this output is long. It ends with:]\n";
const FROM_START: &str = "\n[hookgate: from its start:]\n";
const PATH: &str = "persistedOutputPath";
const SIZE: &str = "persistedOutputSize";

/// The file in which the client has saved the whole of this result.
pub fn saved_output_path(result: &Value) -> Option<&Path> {
    result.get(PATH)?.as_str().map(Path::new)
}

/// The client's file with the whole of a command's output.
pub(super) struct Persisted {
    pub file: PathBuf,
    pub bytes: Vec<u8>,
}

impl Persisted {
    /// Puts the whole output in `result` in place of its start, as [`lossless`] text.
    pub fn expand(result: &mut Value, store: &dyn OutputStore) -> Option<Self> {
        let file = saved_output_path(result)?.to_owned();
        let bytes = store.read(&file)?;
        *result.get_mut("stdout")? = lossless::decode(&bytes).into();
        Some(Self { file, bytes })
    }
}

/// Gives `result` the client's form for an output of `size` bytes that starts with `text` and is saved in `file`.
pub(super) fn attach(result: &mut Value, text: &str, file: &str, size: u64) {
    let start = clip(text, CLIENT_LIMIT);
    if let Some(fields) = result.as_object_mut() {
        fields.extend(
            [("stdout", start.into()), (PATH, file.into()), (SIZE, size.into())]
                .map(|(key, value)| (key.to_owned(), value)),
        );
    }
}

/// Gives an expanded result the client's form again. With no `file` that has the whole of it, it is shown whole.
pub(super) fn contract(result: &mut Value, file: Option<&str>) {
    let bytes = lossless::encode(result.get("stdout").and_then(Value::as_str).unwrap_or_default());
    let text = String::from_utf8_lossy(&bytes);
    match (file, result.get_mut("stdout")) {
        (Some(file), _) => attach(result, &text, file, bytes.len() as u64),
        (None, Some(stdout)) => {
            *stdout = text.into();
            detach(result);
        }
        (None, None) => {}
    }
}

/// Makes the client show the result as it is, and not a preview of it.
fn detach(result: &mut Value) {
    if let Some(fields) = result.as_object_mut() {
        fields.retain(|key, _| key != PATH && key != SIZE);
    }
}

/// The most that [`lead_with_ending`] adds to a text of this length.
pub(super) fn lead_length(text_length: usize) -> usize {
    if text_length > CLIENT_LIMIT { ENDS_WITH.len() + ENDING + FROM_START.len() } else { 0 }
}

/// Repeats the end of a text at its start if the client will cut it, since that is where a test runner sums up.
pub(super) fn lead_with_ending(text: &mut String) {
    if text.len() > CLIENT_LIMIT {
        let ending = text.get(text.ceil_char_boundary(text.len() - ENDING)..).unwrap_or_default();
        let ending = ending.split_once('\n').map_or(ending, |(_, lines)| lines).trim_end();
        *text = format!("{ENDS_WITH}{ending}{FROM_START}{text}");
    }
}
