//! From a word as it is written to its text.

use hookgate_shell::{Dialect, Operator, Parameter, Part, Word};

use super::Interpreter;
use super::variables::{ARGUMENTS, CWD};
use crate::collector::ITEM_COST;
use crate::glob::{self, Case};
use crate::marked::{Marked, ToMarked, marked};
use crate::marks::{self, FIELD};
use crate::paths;

/// So few characters of a secret are the usual way to check which key is set.
pub const HARMLESS_PREFIX: usize = 12;
/// Longer values are not searched for a prefix or suffix, which takes quadratic time.
const MAX_TRIMMED: usize = 512;

pub fn array(elements: &[Marked]) -> Marked {
    elements.iter().map(|element| marked!("{element}{FIELD}")).collect()
}

fn elements(value: &str) -> impl Iterator<Item = &str> {
    value.split_terminator(FIELD)
}

impl Interpreter<'_, '_> {
    /// Words as a program gets them: split, and with their wildcards marked.
    pub(super) fn fields(&mut self, words: &[Word]) -> Vec<Marked> {
        let mut fields = Vec::with_capacity(words.len());
        for word in words {
            let text = self.expand(word, true);
            let is_quoted = |part: &Part| match part {
                Part::Parameter(parameter) => parameter.quoted && parameter.name != ARGUMENTS,
                Part::Command { quoted, .. } => *quoted,
                _ => true,
            };
            if text.contains(FIELD) {
                fields.extend(text.split(FIELD).filter(|field| !field.is_empty()).map(str::to_marked));
            } else if !text.is_empty() || word.parts.iter().any(is_quoted) {
                fields.push(text);
            }
        }
        fields
    }

    /// As `fields`, for `export` and its kind, which leave `NAME=value` whole.
    pub(super) fn declared_fields(&mut self, words: &[Word]) -> Vec<Marked> {
        let is_assignment =
            |word: &Word| matches!(word.parts.first(), Some(Part::Literal { text, .. }) if text.contains('='));
        let expand =
            |word| if is_assignment(word) { vec![self.text(word)] } else { self.fields(std::slice::from_ref(word)) };
        words.iter().flat_map(expand).collect()
    }

    /// A word that is neither split nor a glob.
    pub(super) fn text(&mut self, word: &Word) -> Marked {
        self.expand(word, false)
    }

    fn expand(&mut self, word: &Word, as_fields: bool) -> Marked {
        self.open_node(|this| this.expand_parts(word, as_fields))
    }

    fn expand_parts(&mut self, word: &Word, as_fields: bool) -> Marked {
        let splits = as_fields && self.dialect == Dialect::Bash;
        let unquoted = |value: Marked, quoted: bool| match splits && !quoted {
            true => marks::globbed(&value).replace([' ', '\t', '\n'], FIELD.encode_utf8(&mut [0; 4])).to_marked(),
            false => value,
        };
        let mut expanded = Marked::default();
        for part in &word.parts {
            let value = match part {
                Part::Literal { text, quoted: false } if splits => {
                    self.note_extras(text);
                    marks::globbed(text)
                }
                Part::Literal { text, .. } => text.to_marked(),
                Part::Tilde(user) => self.tilde(user),
                Part::Parameter(parameter) => unquoted(self.parameter(parameter), parameter.quoted),
                Part::Command { body, quoted } => {
                    let output = self.subshell(|this| this.list(body, Marked::EMPTY));
                    unquoted(output.trim_end_matches('\n').to_marked(), *quoted)
                }
                Part::Process { body, writes } => {
                    let input = if *writes { self.piped.clone() } else { Marked::default() };
                    let output = self.subshell(|this| this.list(body, &input));
                    let path = marked!("/dev/fd/{}", 63 + self.written.len());
                    self.written.insert(path.clone(), output);
                    path
                }
                Part::Arithmetic(expression) => {
                    let expression = self.text(expression);
                    self.arithmetic(&expression);
                    // Which number it is changes no verdict.
                    Marked::new("1")
                }
                Part::Array(words) => array(&self.fields(words)),
                Part::Block(body) => marks::derived(&self.list(body, Marked::EMPTY)),
                Part::Table(words) | Part::Unknown(words) => marks::derived(&self.fields(words).concat()),
                Part::Splat(name) => self.splat(name),
            };
            if !self.out.spend(ITEM_COST + value.len()) {
                break;
            }
            expanded += &value;
        }
        expanded
    }

    fn tilde(&mut self, user: &str) -> Marked {
        let home = self.home();
        match user {
            "" => home,
            "+" => self.cwd(),
            "-" => self.variable("OLDPWD").unwrap_or_else(Marked::unknown),
            _ if user == paths::file_name(&home) => home,
            "root" => Marked::new("/root"),
            _ => marked!("/home/{user}"),
        }
    }

    pub(super) fn home(&mut self) -> Marked {
        self.variable("HOME").unwrap_or_else(Marked::unknown)
    }

    pub(super) fn cwd(&mut self) -> Marked {
        self.variable(CWD).unwrap_or_else(Marked::unknown)
    }

    /// The value that the command gave it, or the one that every session has.
    pub(super) fn variable(&mut self, name: &str) -> Option<Marked> {
        self.out.spend(name.len());
        self.admit_inherited(name);
        if let Some(values) = self.variables.get(name) {
            self.choices = self.choices.max(values.len());
            let value = values.get(self.choice).or(values.last())?;
            return Some(if self.out.spend(value.len()) { value.clone() } else { Marked::default() });
        }
        let home = self.out.home();
        let on_windows = self.dialect != Dialect::Bash || paths::drive(&home).is_some();
        Some(match name {
            "HOME" | "USERPROFILE" | "HOMEPATH" => home,
            "PWD" | "CD" => self.cwd(),
            "USER" | "LOGNAME" | "USERNAME" => paths::file_name(&home).to_marked(),
            "CLAUDE_PROJECT_DIR" | "COPILOT_PROJECT_DIR" | "GEMINI_PROJECT_DIR" => self.out.host.project()?.to_marked(),
            "TMPDIR" => Marked::new("/tmp/"),
            "TEMP" | "TMP" if on_windows => Marked::new("/c/Temp"),
            "XDG_CONFIG_HOME" => marked!("{home}/.config"),
            "XDG_CACHE_HOME" => marked!("{home}/.cache"),
            "XDG_DATA_HOME" => marked!("{home}/.local/share"),
            "XDG_STATE_HOME" => marked!("{home}/.local/state"),
            "CLAUDE_CONFIG_DIR" => marked!("{home}/.claude"),
            "CODEX_HOME" => marked!("{home}/.codex"),
            "COPILOT_HOME" => marked!("{home}/.copilot"),
            "GEMINI_CLI_HOME" => home,
            "APPDATA" => marked!("{home}/AppData/Roaming"),
            "LOCALAPPDATA" => marked!("{home}/AppData/Local"),
            "HOMEDRIVE" => Marked::default(),
            "SYSTEMDRIVE" => Marked::new("/c"),
            "SYSTEMROOT" | "WINDIR" => Marked::new("/c/Windows"),
            "PROGRAMFILES" => Marked::new("/c/Program Files"),
            "PROGRAMDATA" => Marked::new("/c/ProgramData"),
            "SHELL" | "BASH" | "0" => Marked::new("/bin/bash"),
            "IFS" => Marked::new(" "),
            // Any number but 1 will do for a process, since `kill -- -1` ends them all.
            "$" | "!" | "PPID" | "BASHPID" => Marked::new("4711"),
            "?" | "#" | "RANDOM" | "UID" => Marked::new("1"),
            "true" | "false" if on_windows => name.to_marked(),
            "null" if on_windows => Marked::new("/dev/null"),
            _ => return None,
        })
    }

    fn lookup(&mut self, parameter: &Parameter) -> Option<Marked> {
        let index = parameter.index.as_ref().map(|index| self.text(index));
        index.iter().for_each(|index| self.arithmetic(index));
        let (name, index) = match parameter.name.parse::<usize>() {
            Ok(position @ 1..) => (ARGUMENTS, Some(marked!("{}", position - 1))),
            _ if parameter.name == "*" => (ARGUMENTS, index),
            _ => (parameter.name.as_str(), index),
        };
        let value = self.variable(name)?;
        Some(match index.as_deref().map(str::parse::<usize>) {
            Some(Ok(at)) if value.contains(FIELD) || value.is_empty() => {
                elements(&value).nth(at).unwrap_or("").to_marked()
            }
            // With an index that cannot be known, any element may be meant.
            _ => value,
        })
    }

    fn parameter(&mut self, parameter: &Parameter) -> Marked {
        let known = self.lookup(parameter);
        let operands: Vec<Marked> = parameter.operands.iter().map(|word| self.text(word)).collect();
        let first = operands.first().map_or("", Marked::as_str);
        let value = known.clone().unwrap_or_else(|| self.inherited(&parameter.name));
        let is_secret = value.contains(marks::SECRET);
        match parameter.operator {
            Some(Operator::Substring) => operands.iter().for_each(|bound| self.arithmetic(bound)),
            Some(Operator::Indirect) => self.arithmetic(&value),
            _ => {}
        }
        match parameter.operator {
            None | Some(Operator::Require { .. }) => value,
            Some(Operator::Default { .. } | Operator::Assign { .. }) => {
                let value = match &known {
                    _ if first.is_empty() => value,
                    None if !is_secret => self.inherited_or(&parameter.name, first),
                    Some(set) if set.is_empty() => first.to_marked(),
                    _ => value,
                };
                if matches!(parameter.operator, Some(Operator::Assign { .. })) {
                    self.assign(&parameter.name, value.clone(), false);
                }
                value
            }
            Some(Operator::Alternative { .. }) => {
                if value.is_empty() {
                    value
                } else {
                    if known.is_none() && self.out.host.plain_variable(&parameter.name).is_none() {
                        self.assume(first);
                    }
                    first.to_marked()
                }
            }
            Some(Operator::Length) => Marked::new("1"),
            Some(Operator::Indirect) => self.variable(&value).unwrap_or_else(|| self.inherited(&value)),
            Some(Operator::Substring) if is_secret => {
                let length = operands.last().and_then(|length| length.trim().parse::<isize>().ok());
                let is_short =
                    length.is_some_and(|n| n.unsigned_abs() <= HARMLESS_PREFIX && (n < 0) == (operands.len() == 1));
                if is_short { Marked::unknown() } else { value }
            }
            Some(operator) => {
                let is_editable =
                    value.len() + first.len() <= MAX_TRIMMED && self.out.spend(value.len().pow(2) * first.len() / 16);
                is_editable
                    .then(|| edited(&value, operator, &operands))
                    .flatten()
                    .unwrap_or_else(|| marks::derived(&value))
            }
        }
    }
}

fn edited(value: &str, operator: Operator, operands: &[Marked]) -> Option<Marked> {
    let first = operands.first().map_or("", Marked::as_str);
    if value.contains(marks::is_hole) || first.contains(marks::is_hole) {
        return None;
    }
    let splits = (0..=value.len()).filter_map(|at| value.split_at_checked(at));
    let splits = splits.filter(|(start, _)| !marks::ends_in_escape(start));
    let pattern = marks::plain(first);
    let fits = |text: &str| glob::matches_marked(&pattern, text, Case::Exact);
    Some(match operator {
        Operator::RemovePrefix { longest } => {
            let mut rests = splits.filter(|(prefix, _)| fits(prefix)).map(|(_, rest)| rest);
            if longest { rests.next_back() } else { rests.next() }.unwrap_or(value).to_marked()
        }
        Operator::RemoveSuffix { longest } => {
            let mut rests = splits.filter(|(_, suffix)| fits(suffix)).map(|(rest, _)| rest);
            if longest { rests.next() } else { rests.next_back() }.unwrap_or(value).to_marked()
        }
        Operator::Replace { all } if glob::is_plain(first) && !first.is_empty() && !first.starts_with(['#', '%']) => {
            let replacement = operands.get(1).filter(|text| text.len() <= MAX_TRIMMED).map_or("", Marked::as_str);
            value.replacen(first, replacement, if all { usize::MAX } else { 1 }).to_marked()
        }
        Operator::Substring if !value.contains(FIELD) => {
            let length = operands.get(1).map_or(Ok(usize::MAX), |length| length.trim().parse()).ok()?;
            marks::from_units(marks::units(value).skip(first.trim().parse().ok()?).take(length))
        }
        Operator::Upper { all: true } => value.to_uppercase().to_marked(),
        Operator::Lower { all: true } => value.to_lowercase().to_marked(),
        _ => return None,
    })
}
