//! The code or the command that a program is given to run.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hookgate_shell::Dialect;

use super::inline;
use super::printed::pass_download;
use super::variables::ARGUMENTS;
use super::{Interpreter, expand};
use crate::action::Access;
use crate::marked::{Marked, ToMarked, marked};
use crate::programs::{Input, Invocation, Output, Role};
use crate::{EffectKind, decoding, marks, paths, urls};

impl Interpreter<'_, '_> {
    /// Follows whatever code the program is given. `None` if there is none.
    pub(super) fn run_code(&mut self, invocation: &Invocation, input: &Marked) -> Option<Marked> {
        if invocation.run.program == "parallel" && !invocation.has("--dry-run|--help|--version") {
            return Some(self.parallel(invocation, invocation.tail.as_ref().map_or(&[], |(_, words)| words), input));
        }
        let mut output: Option<Marked> = None;
        for (role, value) in &invocation.arguments {
            if *role == Role::Code
                && !self.out.spend(input.len() + invocation.operands.first().map_or(0, |first| first.len()))
            {
                break;
            }
            let printed = match role {
                Role::Shell => self.script(Input::Shell, value, &[], input),
                Role::Sql if self.is_scratch_database(invocation, value) => Marked::unknown(),
                Role::Sql => self.script(Input::Sql, value, &[], input),
                Role::ApplyPatch => self.script(Input::ApplyPatch, value, &[], input),
                // A file of SQL that the command itself has written.
                Role::Inspect if invocation.input() == Some(Input::Sql) => {
                    self.contents(value).into_iter().for_each(|sql| self.out.sql(&marks::unglobbed(&sql)));
                    continue;
                }
                Role::Code if invocation.has("--print") => {
                    inline::follow_expression(self, value, &invocation.operands, input)
                }
                Role::Code => self.script(Input::Code, value, &invocation.operands, input),
                Role::PowershellBase64 => self.script(Input::Powershell, &decoded_utf16(value), &[], input),
                _ => continue,
            };
            output.get_or_insert_default().push_str(&printed);
        }
        let language = invocation.input().filter(|&language| match language {
            Input::Operands => false,
            Input::Sql => !self.is_scratch_database(invocation, input),
            // `bun -` runs its input, and `bun tool.ts` does not.
            _ => invocation.with_role(Role::KnownCommand).all(|word| word == "-"),
        });
        let Some((role, words)) = &invocation.tail else {
            // A filter such as awk prints its input, whatever its code says.
            let filters = invocation.output() == Some(Output::Filter);
            let output = output.or_else(|| Some(self.script(language?, input, &invocation.operands, Marked::EMPTY)))?;
            if filters {
                self.show(&output);
            }
            return Some(output).filter(|_| !filters);
        };
        let (first, rest) = words.split_first()?;
        Some(match role {
            Role::Shell => {
                rest.first().into_iter().for_each(|name| self.name_script(name));
                self.script(Input::Shell, first, rest.get(1..).unwrap_or_default(), input)
            }
            Role::ShellWords => self.source(&Marked::join(words, " "), Dialect::Bash, input),
            Role::PowershellWords if first == "-" => self.source(input, Dialect::PowerShell, Marked::EMPTY),
            Role::PowershellWords => self.source(&marks::unglobbed(&words.join(" ")), Dialect::PowerShell, input),
            Role::CmdWords => self.source(&cmd_line(words), Dialect::Cmd, input),
            Role::Script if paths::file_name(first) == "manage.py" => {
                self.launch(&[&[Marked::new("django-admin")], rest].concat(), input)
            }
            Role::Command if first == "-" && invocation.path() == "uv run" => {
                self.script(Input::Code, input, rest, Marked::EMPTY)
            }
            Role::Script => self.script_file(invocation, language.unwrap_or(Input::Code), first, rest, input),
            _ if invocation.run.program == "xargs" => self.xargs_with_files(invocation, words, input),
            _ if invocation.run.program == "fd" => self.fd(invocation, words),
            // Their `ruff==1.0` is a package and its version, not a variable.
            _ if matches!(invocation.path(), "uvx" | "uv tool run" | "pipx run") => self.launch_words(words, input),
            _ => self.with_assignments(invocation, words, input),
        })
    }

    /// `env` and `sudo` take `NAME=value` before the command.
    fn with_assignments(&mut self, invocation: &Invocation, mut words: &[Marked], input: &Marked) -> Marked {
        while let Some((first, rest)) = words.split_first() {
            match first.split_once('=') {
                Some((name, value)) if !name.contains('/') => {
                    self.variables.set(name, value.to_marked());
                    self.export(name);
                }
                _ if invocation.run.program == "env" && (first.contains(marks::LOADED) || first == "-") => {}
                _ => return self.launch_words(words, input),
            }
            words = rest;
        }
        self.output(invocation, input)
    }

    /// Some wrappers take a whole command line as their one word.
    pub(super) fn launch_words(&mut self, words: &[Marked], input: &Marked) -> Marked {
        match words {
            [line] if line.contains(' ') && !line.starts_with(['/', '.']) => self.source(line, Dialect::Bash, input),
            _ => self.launch(words, input),
        }
    }

    pub(super) fn script_file(
        &mut self,
        invocation: &Invocation,
        language: Input,
        path: &Marked,
        arguments: &[Marked],
        input: &Marked,
    ) -> Marked {
        if matches!(path.as_str(), "-" | "/dev/stdin" | "/dev/fd/0") {
            return self.script(language, input, arguments, Marked::EMPTY);
        }
        if urls::is_url(path) {
            self.out.reach(path);
            self.out.effect(EffectKind::DownloadedCode, "");
        } else {
            self.touch(path, Access::Inspect, false);
        }
        let is_pipe = path.starts_with("/dev/fd/");
        let start = self.out.history.now();
        let stored = self.given_file(invocation, language, path, arguments, input);
        let output = match self.contents(path).filter(|code| is_pipe || is_visible(code)) {
            Some(code) => {
                self.name_script(path);
                let follow = |this: &mut Self| this.script(language, &code, arguments, input);
                if is_pipe { follow(self) } else { self.in_script(path, None, &invocation.run.summary(), follow) }
            }
            None => {
                if invocation.path() == "source" {
                    self.note_sourced(path, start);
                }
                pass_download(input)
            }
        };
        output + &stored
    }

    pub(super) fn name_script(&mut self, path: &str) {
        ["0", "BASH_SOURCE"].into_iter().for_each(|name| self.variables.set(name, path.to_marked()));
    }

    pub(super) fn script(&mut self, language: Input, code: &Marked, arguments: &[Marked], input: &Marked) -> Marked {
        match language {
            Input::Shell if code.starts_with("#!") && !code.lines().next().is_some_and(|line| line.contains("sh")) => {
                inline::follow(self, code, arguments, input)
            }
            Input::Shell => {
                self.variables.set(ARGUMENTS, expand::array(arguments));
                self.source(code, Dialect::Bash, input)
            }
            Input::Powershell => self.source(code, Dialect::PowerShell, input),
            Input::Code if code.trim().chars().all(|c| c == marks::LOADED) => {
                Marked::unknown() + &self.loaded_code(code, language, input)
            }
            Input::Code => inline::follow(self, code, arguments, input),
            Input::Patch => {
                self.patch(code);
                Marked::default()
            }
            Input::ApplyPatch => {
                self.apply_patch(code);
                Marked::default()
            }
            Input::Sql | Input::Operands => {
                self.out.sql(&marks::unglobbed(code));
                Marked::unknown()
            }
        }
    }
}

/// A file that some program generated is a script like any other, which no hook sees into.
pub fn is_visible(code: &Marked) -> bool {
    code.contains(|c| c == marks::DOWNLOADED || !marks::is_hole(c))
}

fn cmd_line(words: &[Marked]) -> Marked {
    // `cmd /c` takes the quotes off a first word that is a command line, and not the path of a program.
    let is_command_line = |word: &str| word.split_once(' ').is_some_and(|(start, _)| !start.contains(['/', '\\']));
    let quoted = |(at, word): (usize, &Marked)| {
        let keeps_quotes = words.len() > 1 && word.contains(' ') && !(at == 0 && is_command_line(word));
        if keeps_quotes { marked!("\"{word}\"") } else { word.clone() }
    };
    marks::unglobbed(&words.iter().enumerate().map(quoted).collect::<Vec<_>>().join(" "))
}

fn decoded_utf16(encoded: &str) -> Marked {
    let Ok(bytes) = BASE64_STANDARD.decode(encoded) else { return marks::derived(encoded) };
    Marked::new(&decoding::utf16(&bytes))
}
