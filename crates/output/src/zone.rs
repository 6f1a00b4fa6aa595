//! Finds, by content, the stretches of a log that quote files or compare values.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Zone {
    Log,
    /// A numbered line of source.
    Source,
    /// An assertion's diff or report: it may lose its colours, and nothing else.
    Assertion,
    /// A patch: every byte stays.
    Patch,
}

#[derive(Debug, Default)]
pub(crate) struct Zones(State);

#[derive(Debug, Default, Clone, Copy)]
enum State {
    #[default]
    Outside,
    /// The lines that the header still promises on each side.
    Hunk {
        old: usize,
        new: usize,
    },
    /// The normal and context formats of `diff`.
    Edits,
    Assertion {
        indent: usize,
        has_body: bool,
    },
}

pub(crate) fn indent(text: &str) -> usize {
    text.len() - text.trim_ascii_start().len()
}

impl Zones {
    pub fn of(&mut self, text: &str, starts_line: bool) -> Zone {
        if !starts_line && matches!(self.0, State::Hunk { .. } | State::Edits) {
            return Zone::Patch;
        }
        let may_quote = matches!(text.as_bytes(), [b'E', b' ', ..] | [b'd', b'i', ..])
            || matches!(text.as_bytes().trim_ascii_start(), [b'@' | b'-' | b'+' | b'*' | b'>' | b'0'..=b'9', ..]);
        if !may_quote && matches!(self.0, State::Outside) {
            return Zone::Log;
        }
        if let Some(state) = opens(text) {
            self.0 = state;
            return if matches!(state, State::Assertion { .. }) { Zone::Assertion } else { Zone::Patch };
        }
        self.0 = self.0.after(text);
        match self.0 {
            State::Hunk { .. } | State::Edits => Zone::Patch,
            State::Assertion { .. } => Zone::Assertion,
            State::Outside if is_patch_header(text) => Zone::Patch,
            State::Outside if text.starts_with("E  ") => Zone::Assertion,
            State::Outside if quotes_source(text) => Zone::Source,
            State::Outside => Zone::Log,
        }
    }
}

impl State {
    fn after(self, text: &str) -> Self {
        match self {
            Self::Outside => self,
            Self::Hunk { old, new } => match text.as_bytes() {
                _ if old + new == 0 && text.starts_with("--- PASS") => Self::Outside,
                // Past the promised count too, as patches written by hand miscount.
                [b'-', ..] => Self::Hunk { old: old.saturating_sub(1), new },
                [b'+', ..] => Self::Hunk { old, new: new.saturating_sub(1) },
                [b'\\', ..] => self,
                _ if old + new == 0 => Self::Outside,
                _ => Self::Hunk { old: old.saturating_sub(1), new: new.saturating_sub(1) },
            },
            Self::Edits => match text.as_bytes() {
                [b'<' | b'>' | b'-' | b'+' | b'!' | b'*' | b'\\', ..] | [b' ', b' ', ..] => self,
                _ => Self::Outside,
            },
            Self::Assertion { indent: margin, has_body } => {
                let body = text.trim_ascii();
                let goes_on = match indent(text) {
                    _ if body.is_empty() => !has_body || text.len() > margin,
                    depth if depth == margin => body.starts_with(['+', '-', '@', '?']),
                    depth => depth > margin && !body.starts_with(['✓', '✔']),
                };
                if goes_on { Self::Assertion { indent: margin, has_body: !body.is_empty() } } else { Self::Outside }
            }
        }
    }
}

fn opens(text: &str) -> Option<State> {
    let body = text.trim_ascii();
    let assertion = State::Assertion { indent: indent(text), has_body: false };
    match body.as_bytes().first()? {
        b'@' if body.starts_with("@@") && body.contains(" -") => Some(hunk(text).unwrap_or(assertion)),
        b'-' | b'+' => {
            let side = body.get(1..)?.strip_prefix(' ')?.split(' ').next()?;
            matches!(side, "Expected" | "Received" | "Snapshot" | "expected" | "actual").then_some(assertion)
        }
        b'*' => (text == "***************").then_some(State::Edits),
        b'0'..=b'9' => {
            let is_range = |range: &str| !range.is_empty() && range.bytes().all(|b| b.is_ascii_digit() || b == b',');
            let (old, new) = text.split_at_checked(text.bytes().position(|b| !b.is_ascii_digit() && b != b',')?)?;
            (is_range(old) && is_range(new.strip_prefix(['a', 'c', 'd'])?)).then_some(State::Edits)
        }
        _ => None,
    }
}

/// Reads `@@ -1,4 +1,5 @@`, and the `@@@` header of a merge.
fn hunk(header: &str) -> Option<State> {
    let length = |sign: char| {
        let range = header.strip_prefix("@@")?.split(' ').find_map(|word| word.strip_prefix(sign))?;
        range.split_once(',').map_or(Some(1), |(_, length)| length.parse::<u32>().ok())
    };
    Some(State::Hunk { old: (length('-')? as usize).min(1 << 30), new: (length('+')? as usize).min(1 << 30) })
}

fn is_patch_header(text: &str) -> bool {
    text.starts_with("diff -")
        || text.starts_with("+++ ")
        || ((text.starts_with("--- ") || text.starts_with("*** ")) && text.contains('\t'))
        || text.starts_with("--- a/")
}

/// A numbered line of source (`12 | code`, `cat -n`), or the line that pytest marks with `>`.
fn quotes_source(text: &str) -> bool {
    let body = text.trim_ascii_start();
    let numbered = body.strip_prefix("> ").unwrap_or(body).trim_ascii_start();
    let code = numbered.trim_start_matches(|c: char| c.is_ascii_digit());
    let has_gutter = code.starts_with(['\t', '|', '→']) || code.starts_with(" |") || code.starts_with(" │");
    (code.len() < numbered.len() && has_gutter) || text.starts_with(">  ")
}
