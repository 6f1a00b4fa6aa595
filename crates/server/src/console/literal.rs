//! Text that a person has to judge character by character.

use askama::Template;
use hookgate_fleet::approval::Piece;

/// Letters and symbols that are drawn as blank space.
const BLANK_LETTERS: [char; 5] = ['\u{115f}', '\u{1160}', '\u{2800}', '\u{3164}', '\u{ffa0}'];

/// Each character that is not plain ASCII is marked, and each that would not be seen is spelt out.
#[derive(Template)]
#[template(
    source = r#"{% for (class, text) in runs %}{% if class.is_empty() %}{{ text }}{% else %}<mark class="{{ class }}">{{ text }}</mark>{% endif %}{% endfor %}"#,
    ext = "html"
)]
pub struct Literal {
    runs: Vec<(&'static str, String)>,
}

impl Literal {
    /// For a value that should be one line. A line break in it is spelt out too.
    pub fn line(text: &str) -> Self {
        let mut literal = Self { runs: Vec::new() };
        literal.push(text, &[]);
        literal
    }

    pub fn block(pieces: &[Piece]) -> Self {
        let mut literal = Self { runs: Vec::new() };
        for piece in pieces {
            match piece {
                Piece::Text(text) => literal.push(text, &['\n', '\t']),
                Piece::Hidden { kind, characters, has_syntax, is_repeat } => {
                    let syntax = if *has_syntax { ", with spaces or shell syntax" } else { "" };
                    let repeat = if *is_repeat { ", repeated from elsewhere" } else { "" };
                    let text = format!("hidden {}: {characters} characters{syntax}{repeat}", kind.escape_default());
                    literal.runs.push((if piece.is_risky() { "withheld risky" } else { "withheld" }, text));
                }
            }
        }
        literal
    }

    /// Whether any character had to be marked.
    pub fn is_unusual(&self) -> bool {
        self.runs.iter().any(|(class, _)| ["foreign", "spelt"].contains(class))
    }

    fn push(&mut self, text: &str, layout: &[char]) {
        for c in text.chars() {
            let (class, shown) = match c {
                _ if matches!(c, ' '..='~') || layout.contains(&c) => ("", c.to_string()),
                _ if c.escape_debug().len() == 1 && !BLANK_LETTERS.contains(&c) => ("foreign", c.to_string()),
                _ => ("spelt", format!("U+{:04X}", u32::from(c))),
            };
            match self.runs.last_mut() {
                Some((last, run)) if *last == class => run.push_str(&shown),
                _ => self.runs.push((class, shown)),
            }
        }
    }
}
