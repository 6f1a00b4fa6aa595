//! A limit on the values in JSON. One takes two bytes of text and about a hundred of memory once it is parsed, so a
//! limit on a body's size does not limit its cost.

use axum::http::StatusCode;
use hookgate_model::text::decode;

use crate::failure::Failure;

pub const MAX_VALUES: usize = 200_000;

pub fn check(json: &[u8]) -> Result<(), Failure> {
    if is_exceeded(json) { Err(exceeded()) } else { Ok(()) }
}

/// The same for TOML, counted more roughly: marks in its strings and comments count too.
pub fn check_toml(toml: &str) -> Result<(), Failure> {
    if toml.matches([',', '=', '{', '[']).count() > MAX_VALUES { Err(exceeded()) } else { Ok(()) }
}

pub fn exceeded() -> Failure {
    Failure::new(StatusCode::PAYLOAD_TOO_LARGE, "the body has over 200,000 values")
}

/// Counts without parsing: every value but the first comes after a bracket or a comma that is not in a string.
pub fn is_exceeded(json: &[u8]) -> bool {
    if json.len() <= MAX_VALUES {
        return false;
    }
    let (text, mut is_in_string, mut values) = (decode(json).text, false, 0);
    let mut bytes = text.bytes();
    while let Some(byte) = bytes.next().filter(|_| values <= MAX_VALUES) {
        match byte {
            b'"' => is_in_string = !is_in_string,
            b'\\' => drop(bytes.next()),
            b'{' | b'[' | b',' if !is_in_string => values += 1,
            _ => {}
        }
    }
    values > MAX_VALUES
}
