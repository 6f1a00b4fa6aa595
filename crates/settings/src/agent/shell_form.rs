//! A hook as one line for a shell, for the clients that take no list of arguments.

use super::{Configuration, Effect, Obstacle};
use crate::Os;

/// On Windows the clients use PowerShell. Elsewhere the line means the same to sh, bash, zsh and fish.
pub(super) fn join(words: &[&str], os: Os) -> String {
    let line = words.iter().map(|word| quote(word, os)).collect::<Vec<_>>().join(" ");
    if os == Os::Windows { format!("& {line}") } else { line }
}

/// The words of a line's first command. None if its quotes do not match.
pub(super) fn split(line: &str) -> Vec<String> {
    let words = match line.strip_prefix("& ") {
        Some(powershell) => shlex::split(&powershell.replace("''", r"'\''")),
        None => shlex::split(line),
    };
    words.into_iter().flatten().take_while(|word| word != "||" && word != ";").collect()
}

/// bash runs the file that `BASH_ENV` names before the hook, and that file can end it or print over its answer.
pub(super) fn startup_file(configuration: &Configuration) -> Option<Obstacle> {
    let file = (configuration.variable)("BASH_ENV").filter(|file| !file.is_empty())?;
    Some(Obstacle {
        effect: Effect::Doubtful,
        cause: format!("BASH_ENV runs {file} before each hook"),
        fix: "unset it".to_owned(),
    })
}

fn quote(word: &str, os: Os) -> String {
    if !word.is_empty() && word.chars().all(|letter| letter.is_ascii_alphanumeric() || "/._-".contains(letter)) {
        return word.to_owned();
    }
    let mut quoted = String::from("'");
    for letter in word.chars() {
        match (os, letter) {
            // PowerShell takes typographic quotes for quotes too.
            (Os::Windows, '\'' | '\u{2018}'..='\u{201b}') => quoted.extend([letter, letter]),
            // fish reads a backslash within quotes as an escape. Gemini expands `$NAME` before any shell sees it.
            (Os::Linux | Os::Macos, '\'' | '\\' | '$') => quoted.extend(['\'', '\\', letter, '\'']),
            _ => quoted.push(letter),
        }
    }
    quoted + "'"
}
