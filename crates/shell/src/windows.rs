//! What the PowerShell and `cmd` readers build alike.

use crate::{Assignment, Kind, Parameter, Part, Redirect, RedirectKind, Simple, Word};

/// A variable. Its value is never split into words.
pub(crate) fn variable(name: String) -> Part {
    Part::Parameter(Box::new(Parameter { name, quoted: true, ..Parameter::default() }))
}

pub(crate) fn assignment(name: String, append: bool, value: Word) -> Kind {
    Kind::Simple(Simple { assignments: vec![Assignment { name, index: None, append, value }], words: Vec::new() })
}

/// An empty word is still an argument.
pub(crate) fn kept(word: Word) -> Word {
    if word.parts.is_empty() { Word::quoted("") } else { word }
}

/// `nul` and `$null` are spelt `/dev/null`, so that the tree has one name for discarded output.
pub(crate) fn output(descriptor: Option<u32>, append: bool, target: Word) -> Redirect {
    let discards = target.literal().is_some_and(|name| ["", "nul", "nul:"].contains(&name.to_lowercase().as_str()));
    let target = if discards { Word::bare("/dev/null") } else { target };
    Redirect { descriptor, kind: if append { RedirectKind::Append(target) } else { RedirectKind::Write(target) } }
}
