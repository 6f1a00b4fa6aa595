//! Script files: which are read, and in what language.

use std::ops::Range;

use hookgate_model::text;
use hookgate_scripts::{MAX_FILE_BYTES, holds_settings, text_of};
use hookgate_shell::Dialect;

use crate::environment::is_secret_variable;
use crate::facts::Epoch;
use crate::interpreter::Interpreter;
use crate::interpreter::expand;
use crate::interpreter::inline;
use crate::interpreter::variables::{ARGUMENTS, CWD};
use crate::marked::{Marked, ToMarked, marked};
use crate::programs::{self, Input, Invocation, Role};
use crate::snapshot::SCRIPT_TEXT;
use crate::{FileSystem, ScriptSource, marks, paths};

/// Enough of a file to tell a script from a compiled program.
const HEAD_BYTES: usize = 128;
/// Stands in an observation for the text of a file that is too large. A text has no NUL.
pub(crate) const TOO_LARGE: &str = "\0";
/// Where package managers put programs.
const SYSTEM_FOLDERS: &str = "/bin /sbin /usr/bin /usr/sbin /usr/lib /usr/libexec /usr/share /usr/local/bin /usr/local/lib \
    /usr/local/Cellar /etc/profile /etc/profile.d /opt/homebrew /opt/conda /home/linuxbrew /nix/store /snap /dev /proc";
/// The same in a home folder.
const TOOL_FOLDERS: &str = ".nvm .sdkman .rvm .pyenv .rbenv .asdf .cargo .rustup .volta .bun .deno .oh-my-zsh miniconda3 \
    anaconda3 miniforge3 google-cloud-sdk";

/// How a file comes to be run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Start {
    /// By its path, so its first line names its language.
    Executable,
    /// By an interpreter of this language.
    Interpreted(Input),
    /// In the shell that names it.
    Sourced,
}

impl Interpreter<'_, '_> {
    /// Follows the program that a command names, if it is a script.
    pub(super) fn executable(
        &mut self,
        word: &Marked,
        command: &Marked,
        arguments: &[Marked],
        input: &Marked,
    ) -> Marked {
        // `uv run tool.py`, and `cmd`, need no `./`.
        let is_here = word.contains(['/', '\\']) || [".py", ".bat", ".cmd"].iter().any(|end| word.ends_with(end));
        if is_here {
            return self.stored_file(word, Start::Executable, command, arguments, input);
        }
        let search_path = self.variables.get("PATH").and_then(|values| values.last()).cloned().unwrap_or_default();
        let folders = search_path.split(':').filter(|folder| !folder.is_empty() && marks::is_literal(folder));
        folders
            .map(|folder| self.stored_file(&marked!("{folder}/{word}"), Start::Executable, command, arguments, input))
            .collect()
    }

    /// Follows the file that an interpreter or `source` is given.
    pub(in crate::interpreter) fn given_file(
        &mut self,
        invocation: &Invocation,
        language: Input,
        path: &str,
        arguments: &[Marked],
        input: &Marked,
    ) -> Marked {
        let start = match invocation.path() {
            "source" => Start::Sourced,
            // It runs no code: its data only uses the role to take all the words that follow.
            _ if invocation.input().is_none() && invocation.path() != "awk" => return Marked::default(),
            "node" | "perl" | "ruby" if invocation.has("-c") => return Marked::default(),
            "php" if invocation.has("-l") => return Marked::default(),
            _ => Start::Interpreted(language),
        };
        self.stored_file(path, start, &invocation.run.summary(), arguments, input)
    }

    /// Follows a file that is named in another way than as a script: `python -m tool`, `bun tool.ts`, `awk -f tool.awk`.
    pub(in crate::interpreter) fn implied_files(&mut self, invocation: &Invocation, input: &Marked) -> Marked {
        let files = match (invocation.path(), &invocation.tail) {
            ("python", Some((Role::Command, words))) => {
                let module = words.first().map(|name| name.replace('.', "/")).unwrap_or_default();
                vec![marked!("{module}.py"), marked!("{module}/__main__.py")]
            }
            ("bun" | "bun run", None) => {
                let is_code = |word: &&Marked| {
                    [".ts", ".js", ".mjs", ".cjs", ".tsx", ".sh"].iter().any(|end| word.ends_with(end))
                };
                invocation.operands.first().filter(is_code).into_iter().cloned().collect()
            }
            ("awk", _) => invocation.values("--file").map(str::to_marked).collect(),
            _ => return Marked::default(),
        };
        let language = |file: &str| if file.ends_with(".sh") { Input::Shell } else { Input::Code };
        files.iter().map(|file| self.given_file(invocation, language(file), file, &[], input)).collect()
    }

    /// Notes a file whose contents go into a stream or a word, from where they may reach an interpreter.
    pub(in crate::interpreter) fn note_loaded(&mut self, path: &str) {
        if self.out.reads_scripts {
            let path = if self.out.remote { Marked::unknown() } else { self.absolute(path) };
            self.scripts.loaded.push(path);
        }
    }

    /// Notes that a path now holds a copy of a file on disk.
    pub(in crate::interpreter) fn note_copy(&mut self, path: &str, original: &str) {
        let (path, original) = (self.absolute(path), self.absolute(original));
        let original = self.scripts.copies.get(&original).cloned().unwrap_or(original);
        self.written.remove(&path);
        self.scripts.copies.insert(path, original);
    }

    /// Called before text is put into the file at this absolute path.
    pub(in crate::interpreter) fn note_write(&mut self, path: &Marked, contents: &str, append: bool) {
        let original = match self.scripts.loaded.last() {
            _ if append => self.on_disk(path),
            Some(loaded) if contents.chars().eq([marks::LOADED]) => self.on_disk(loaded),
            _ => None,
        };
        self.scripts.copies.remove(path);
        self.scripts.copies.extend(original.map(|original| (path.clone(), original)));
    }

    /// The file on disk whose text is at this path when the call has come this far.
    pub(super) fn on_disk(&self, path: &Marked) -> Option<Marked> {
        self.scripts.copies.get(path).or((!self.written.contains_key(path)).then_some(path)).cloned()
    }

    /// Follows the files that code consists of, as in `cat setup.sh | sh`.
    pub(in crate::interpreter) fn loaded_code(&mut self, code: &str, language: Input, input: &Marked) -> Marked {
        let first = self.scripts.loaded.len().saturating_sub(code.matches(marks::LOADED).count());
        let files = self.scripts.loaded.get(first..).unwrap_or_default().to_vec();
        let arguments = self.variable(ARGUMENTS).unwrap_or_default();
        let arguments: Vec<Marked> = arguments.split_terminator(marks::FIELD).map(str::to_marked).collect();
        // The files are this machine's, even where another one runs them.
        let follow = |file: &Marked| {
            let command = marked!("< {}", paths::file_name(file));
            self.follow_file(file, file, Start::Interpreted(language), &command, &arguments, input)
        };
        files.iter().map(follow).collect()
    }

    /// Follows `body` with the text of a file of items, such as `xargs -a` reads.
    pub(in crate::interpreter) fn listed_items(
        &mut self,
        path: &str,
        command: &Marked,
        body: impl FnOnce(&mut Self, &Marked) -> Marked,
    ) {
        let path = self.absolute(path);
        let Some(file) = self.on_disk(&path).filter(|file| !self.out.remote && !holds_settings(file)) else { return };
        if let Some((real, text)) = self.stored_text(&file) {
            let place = self.place(&file, ScriptSource::File(real), None, command);
            self.in_stored_script(place, (file, Vec::new()), |this| this.if_whole(&text, |this| body(this, &text)));
        }
    }

    fn stored_file(
        &mut self,
        word: &str,
        start: Start,
        command: &Marked,
        arguments: &[Marked],
        input: &Marked,
    ) -> Marked {
        if self.out.remote || !self.out.reads_scripts {
            return Marked::default();
        }
        let path = self.absolute(word);
        self.follow_file(word, &path, start, command, arguments, input)
    }

    fn follow_file(
        &mut self,
        word: &str,
        path: &Marked,
        start: Start,
        command: &Marked,
        arguments: &[Marked],
        input: &Marked,
    ) -> Marked {
        let Some(file) = self.on_disk(path) else { return Marked::default() };
        let Some((real, text)) = self.stored_text(&file) else { return Marked::default() };
        let is_settings = holds_settings(&file) || holds_settings(&real);
        let place = self.place(&file, ScriptSource::File(real), None, command);
        self.in_stored_script(place, (file, arguments.to_vec()), |this| {
            this.if_whole(&text, |this| match start {
                Start::Sourced => this.sourced(word, &text, arguments, is_settings, input),
                _ => this.as_child(|this| {
                    this.name_script(word);
                    let language = if let Start::Interpreted(language) = start { Some(language) } else { None };
                    this.stored_code(word, &text, language, 1, arguments, input)
                }),
            })
        })
    }

    fn if_whole(&mut self, text: &Marked, body: impl FnOnce(&mut Self) -> Marked) -> Marked {
        if text == TOO_LARGE {
            self.out.refuse(format_args!("it is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20));
        }
        if self.out.spend(text.len() / 4) { body(self) } else { Marked::default() }
    }

    /// Where the file's links lead, and its text. `None` for a compiled program and for an installed tool.
    fn stored_text(&mut self, file: &Marked) -> Option<(Marked, Marked)> {
        if !self.out.reads_scripts || !file.starts_with('/') || !file.is_literal() || self.is_installed(file) {
            return None;
        }
        let has_budget = self.out.scripts_have_budget();
        let (host, plain) = (self.out.host, file.plain());
        // Once the budget is spent, it only matters that there is a script.
        let text = match has_budget {
            true => host.observe(SCRIPT_TEXT, &plain, |disk| Vec::from_iter(script_text(disk, &plain))).pop()?,
            false => host.kind(file).map(|_| Marked::default())?,
        };
        let real = host.real_path(file, true);
        (!self.is_installed(&real)).then_some((real, text))
    }

    fn is_installed(&self, path: &str) -> bool {
        let host = self.out.host;
        let in_project = host.project().filter(|project| paths::is_within(path, project) && project.len() > 1);
        let below = in_project.and_then(|project| path.get(project.len()..)).unwrap_or(path);
        let in_home = |home: &Marked| {
            TOOL_FOLDERS.split_whitespace().any(|name| paths::is_within(path, &format!("{home}/{name}")))
        };
        let is_elsewhere = || {
            SYSTEM_FOLDERS.split_whitespace().any(|folder| paths::is_within(path, folder))
                || host.homes().iter().any(in_home)
        };
        let folder = paths::parent(path);
        let is_in_environment = || {
            matches!(paths::file_name(folder), "bin" | "Scripts")
                && host.kind(&marked!("{}/pyvenv.cfg", paths::parent(folder))).is_some()
        };
        paths::segments(below).any(|name| matches!(name, "node_modules" | "site-packages" | "dist-packages"))
            || (in_project.is_none() && is_elsewhere())
            || is_in_environment()
    }

    /// Follows a script's text in its language, or else in the one that its first line or its name gives.
    pub(super) fn stored_code(
        &mut self,
        name: &str,
        text: &Marked,
        language: Option<Input>,
        first_line: usize,
        arguments: &[Marked],
        input: &Marked,
    ) -> Marked {
        let shebang = shebang(text);
        let by_name = match name.rsplit_once('.').map_or("", |(_, extension)| extension) {
            "py" => "python",
            "ps1" => "pwsh",
            "bat" | "cmd" => "cmd",
            _ => "sh",
        };
        let interpreter = programs::name_of(shebang.first().map_or(by_name, Marked::as_str));
        let described = || Invocation::read(&interpreter, programs::find(&interpreter, Dialect::Bash), &[]).input();
        self.variables.set(ARGUMENTS, expand::array(arguments));
        match language.or_else(described) {
            _ if language.is_none() && interpreter == "cmd" => self.source(text, Dialect::Cmd, input),
            Some(Input::Shell) => self.shell_text(text, first_line, input),
            Some(Input::Powershell) => self.source(text, Dialect::PowerShell, input),
            Some(Input::Code) => self.other_code(&interpreter, language.is_some(), text, first_line, arguments, input),
            _ if interpreter == "uv" || interpreter == "uvx" => {
                self.other_code("python", false, text, first_line, arguments, input)
            }
            // `#!/usr/bin/make -f`
            _ if name.is_empty() => Marked::default(),
            _ => self.launch(&[&shebang, [name.to_marked()].as_slice(), arguments].concat(), input),
        }
    }

    /// An interpreter that the call names has already said what backticks mean.
    fn other_code(
        &mut self,
        interpreter: &str,
        is_named: bool,
        text: &Marked,
        first_line: usize,
        arguments: &[Marked],
        input: &Marked,
    ) -> Marked {
        let outer = self.backticks_are_text;
        if !is_named {
            self.backticks_are_text = !matches!(interpreter, "perl" | "ruby" | "php");
        }
        let output = inline::follow_file(self, text, first_line, arguments, input);
        self.backticks_are_text = outer;
        output
    }

    /// Its functions, variables and folder stay, but no value that may be a secret.
    fn sourced(
        &mut self,
        word: &str,
        text: &Marked,
        arguments: &[Marked],
        is_settings: bool,
        input: &Marked,
    ) -> Marked {
        let (start, exported) = (self.variables.now(), self.exported.clone());
        self.variables.set("BASH_SOURCE", word.to_marked());
        if !arguments.is_empty() {
            self.variables.set(ARGUMENTS, expand::array(arguments));
        }
        let output = self.shell_text(text, 1, input);
        for (name, values) in self.variables.rewind(start) {
            let is_own = name == "BASH_SOURCE" || (name == ARGUMENTS && !arguments.is_empty());
            let is_lost = (name == CWD || name == "HOME") && !values.iter().all(Marked::is_literal);
            if !(is_settings || is_own || is_lost || is_secret_variable(&name)) {
                self.variables.set_any_of(&name, values);
            }
        }
        if is_settings {
            self.exported = exported;
            self.begin_epoch(Epoch::Loaded);
        }
        output
    }
}

fn script_text(disk: &dyn FileSystem, path: &str) -> Option<String> {
    let mut bytes = disk.read(path, HEAD_BYTES)?;
    // A shell, too, takes a NUL in the first line for the sign of a compiled program.
    if text::Encoding::for_bom(&bytes).is_none() && bytes.split(|byte| *byte == b'\n').next()?.contains(&0) {
        return None;
    }
    if bytes.len() == HEAD_BYTES {
        bytes = disk.read(path, MAX_FILE_BYTES + 1)?;
    }
    let text = if bytes.len() > MAX_FILE_BYTES { TOO_LARGE.to_owned() } else { text_of(&bytes) };
    // The values in a file such as `.env` are not used, so one that runs nothing is as good as none.
    (!holds_settings(path) || !text.lines().all(runs_nothing)).then_some(text)
}

/// Where a file such as `.env` has comments and plain values. The lines that run something are left out.
pub(crate) fn settings_values(text: &str) -> Vec<Range<usize>> {
    let (mut values, mut start) = (Vec::new(), 0);
    for line in text.split_inclusive('\n') {
        let value = line.find(['=', '#']).map(|sign| start + sign + 1..start + line.trim_end().len());
        values.extend(value.filter(|value| !value.is_empty() && runs_nothing(line)));
        start += line.len();
    }
    values
}

/// Whether the line is blank, a comment, or an assignment of one plain word.
fn runs_nothing(line: &str) -> bool {
    let line = line.trim();
    let Some((name, value)) = line.trim_start_matches("export ").trim_start_matches("alias ").split_once('=') else {
        return line.is_empty() || line.starts_with('#');
    };
    let is_quoted_by = |quote: char| {
        let inside = value.strip_prefix(quote).and_then(|rest| rest.strip_suffix(quote));
        inside.is_some_and(|inside| !inside.contains([quote, '`', '(', '\\']))
    };
    let is_one_word = !value.contains(|c: char| c.is_whitespace() || "'\"`\\;&|<>(".contains(c));
    let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    line.starts_with('#') || (is_name && (is_one_word || is_quoted_by('"') || is_quoted_by('\'')))
}

/// The interpreter that the first line names and its arguments, without `env`.
fn shebang(text: &str) -> Vec<Marked> {
    let line = text.strip_prefix("#!").and_then(|rest| rest.lines().next()).unwrap_or_default();
    let is_wrapper = |word: &&str| {
        matches!(paths::file_name(word), "env" | "busybox") || word.starts_with('-') || word.contains('=')
    };
    line.split_whitespace().skip_while(is_wrapper).map(str::to_marked).collect()
}
