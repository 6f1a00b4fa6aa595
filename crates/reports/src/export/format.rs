//! The choice of format.

use std::str::FromStr;

use hookgate_ledger::{Flaw, Line, printable_json};

use super::cef::to_cef;
use super::ocsf::to_ocsf;
use crate::Error;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    /// The ledger's own lines, which still verify.
    #[default]
    JsonLines,
    Ocsf,
    Cef,
}

impl Format {
    /// A ledger line in this format, without a newline.
    pub fn render(self, line: &[u8]) -> Result<String, Flaw> {
        self.render_line(&Line::parse(line)?)
    }

    pub(super) fn render_line(self, line: &Line) -> Result<String, Flaw> {
        let record = line.record()?;
        Ok(match self {
            Self::JsonLines => printable_json(line.as_str()).into_owned(),
            Self::Ocsf => to_ocsf(&record),
            Self::Cef => to_cef(&record),
        })
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text.to_ascii_lowercase().as_str() {
            "jsonl" | "json" => Ok(Self::JsonLines),
            "ocsf" => Ok(Self::Ocsf),
            "cef" => Ok(Self::Cef),
            _ => Err(Error::UnknownFormat(text.into())),
        }
    }
}
