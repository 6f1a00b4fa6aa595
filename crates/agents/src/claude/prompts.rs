//! The text of UserPromptSubmit: what a person typed, or a message that the client relays in an envelope.

use hookgate_model::{Message, Sender, Want};

/// Envelopes of messages from outside the session.
const OUTSIDE_TAGS: [&str; 3] = ["teammate-message", "cross-session-message", "channel"];

pub(super) fn typed(text: &str) -> Want<'_> {
    Want::Prompt { text, mentions: mentions(text) }
}

/// `source` is the client's word on who wrote the text. The measured release does not send it yet.
pub(super) fn submitted<'a>(text: &'a str, source: Option<&str>) -> Want<'a> {
    match envelope(text.trim()).filter(|_| !matches!(source, Some("user" | "sdk"))) {
        Some((sender, tool)) => Want::Message(Message { text, sender, tool, mentions: mentions(text) }),
        None => typed(text),
    }
}

/// The sender of a relayed message, and the tool whose output it is.
fn envelope(text: &str) -> Option<(Sender<'_>, &'static str)> {
    let tag = text.strip_prefix('<')?.split([' ', '>']).next()?;
    text.strip_suffix('>')?.strip_suffix(tag)?.strip_suffix("</")?;
    match tag {
        "task-notification" => {
            let id = text.split_once("<task-id>").and_then(|(_, rest)| rest.split('<').next()).unwrap_or_default();
            Some((Sender::Task(id), if text.contains("<event>") { "Monitor" } else { "Agent" }))
        }
        "agent-message" => Some((Sender::Subagent, "Agent")),
        _ => OUTSIDE_TAGS.contains(&tag).then_some((Sender::Outside, "Agent")),
    }
}

/// Every path that the client may take from an `@path` or `@"path"` in the text.
pub(crate) fn mentions(text: &str) -> Vec<&str> {
    let mut paths = Vec::new();
    // Where the last word that was taken whole ends, so that a long word is not read again for each `@` in it.
    let mut word_end = 0;
    for (at, _) in text.match_indices('@') {
        let Some((before, after)) = text.get(..at).zip(text.get(at + 1..)) else { continue };
        // Text in other scripts has no spaces, and the client takes its punctuation as one.
        if before.chars().next_back().is_some_and(|c| c.is_ascii() && !is_space(c)) {
            continue;
        }
        if let Some(quoted) = after.strip_prefix('"') {
            paths.extend(quoted.split('"').next().map(|path| without_lines(path).trim_matches(is_space)));
            continue;
        }
        let short = after.split(|c| is_space(c) || c == '@').next().unwrap_or_default();
        let whole = (at >= word_end).then(|| after.split(is_space).next()).flatten().filter(|whole| *whole != short);
        word_end = word_end.max(at + whole.map_or(0, str::len));
        for word in [short].into_iter().chain(whole).map(without_lines) {
            // The client ends a mention at its last ASCII letter or digit. A name that ends in another letter counts too.
            paths.push(word.trim_end_matches(|c: char| !c.is_ascii_alphanumeric() && c != '_'));
            paths.push(word.trim_end_matches(|c: char| !c.is_alphanumeric() && c != '_'));
        }
    }
    paths.retain(|path| !path.is_empty());
    paths.dedup();
    paths
}

/// `file#L10-20` names lines of `file`.
fn without_lines(mention: &str) -> &str {
    mention.split('#').next().unwrap_or(mention)
}

/// White space as JavaScript has it, which includes U+FEFF. The client trims paths after the hook has seen them.
pub(crate) fn is_space(c: char) -> bool {
    c.is_whitespace() || c == '\u{feff}'
}
