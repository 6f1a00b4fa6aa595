//! The text of a file after a tool has edited it.

use hookgate_model::Edit;

/// The most text that one edit may put in. A short replacement, made everywhere, could otherwise fill the memory.
const MAX_INSERTED_BYTES: usize = 1 << 20;

/// None if the edit does not apply as it stands. The client then tries other spellings of quotes and line ends.
pub fn edited(text: &str, edit: Edit<'_>) -> Option<String> {
    match edit {
        Edit::Whole(new) => Some(new.to_owned()),
        Edit::MovedHere(_) => None,
        Edit::Hunk { old, new } => with_hunk(text, old, new),
        Edit::Replace { old: "", new, .. } => text.is_empty().then(|| new.to_owned()),
        Edit::Replace { old, new, everywhere } => {
            let count = text.matches(old).take(if everywhere { usize::MAX } else { 1 }).count();
            (count > 0 && count.saturating_mul(new.len()) <= MAX_INSERTED_BYTES).then(|| text.replacen(old, new, count))
        }
    }
}

/// None unless the old lines stand in the text as they are, and nothing like them stands anywhere else. The client
/// overlooks white space, and takes typographic quotes and dashes for plain ones.
fn with_hunk(text: &str, old: &str, new: &str) -> Option<String> {
    let loosely = |lines: &str| lines.replace(|c: char| c != '\n' && (!c.is_ascii_graphic() || "'\"-".contains(c)), "");
    // With a line break on both sides, only whole lines match.
    let text = format!("\n{text}{}", if text.ends_with('\n') { "" } else { "\n" });
    let (old, new) = (format!("\n{old}"), format!("\n{new}"));
    let (loose_text, loose_old) = (loosely(&text), loosely(&old));
    let is_unique = old != "\n" && loose_text.find(&loose_old) == loose_text.rfind(&loose_old);
    (is_unique && text.contains(&old)).then(|| text.replacen(&old, &new, 1).split_off(1))
}
