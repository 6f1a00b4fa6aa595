//! Follows a shell command without running it.
//!
//! Every command takes the text of its standard input and gives the text of its standard output, with holes where
//! that cannot be known (see `marks`). So `echo ~ | xargs rm -r` and `sh -c "$(curl ...)"` need no special cases.

mod batches;
mod builtins;
mod code;
mod compose;
mod copies;
mod discards;
mod embedded;
mod evaluated;
mod expand;
mod files;
mod find;
mod folders;
mod git;
mod git_push;
mod git_settings;
mod helpers;
mod inherited;
pub mod inline;
mod kills;
mod launch;
mod listings;
mod masking;
mod packages;
mod parallel;
mod printed;
mod remote_deletes;
mod scripts;
mod servers;
mod simple;
mod splatting;
mod streams;
mod switches;
mod targets;
mod test_databases;
mod tracing;
mod variables;

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use hookgate_shell::{Command, Connector, Dialect, Item, Kind, LimitError, List, MAX_DEPTH, Pipeline, Word};

pub use self::printed::{is_short, may_select_secrets};
pub use self::remote_deletes::{deleting_mutation, says_delete};
pub(crate) use self::scripts::{TOO_LARGE, plan_as_text, settings_values};
use self::variables::{CWD, Variables};
use crate::collector::{Collector, ITEM_COST};
use crate::facts::Epoch;
use crate::marked::{Marked, ToMarked};
use crate::programs::{Input, Trait};
use crate::{Action, EffectKind, Origin, ScriptLine, ScriptSource, UnknownKind, marks};

/// The work counted for one command, against the limit on a call's expanded size.
const COMMAND_COST: usize = 64;
/// The work counted for a byte of shell code. Its syntax tree is larger than its text.
const CODE_COST: usize = 8;
/// Commands and words that are being followed at once. Each text may nest them to the reader's limit, and may also
/// evaluate the next text, so that limit alone does not bound the stack.
const MAX_OPEN_NODES: usize = 3 * MAX_DEPTH;

pub struct Interpreter<'c, 'h> {
    pub out: &'c mut Collector<'h>,
    dialect: Dialect,
    variables: Variables,
    /// The names that the command has last put into the environment.
    exported: Vec<Marked>,
    functions: BTreeMap<String, Rc<Command>>,
    aliases: BTreeMap<Marked, Marked>,
    /// The functions and aliases that are being followed.
    active: Vec<Marked>,
    /// What the command has put into files so far.
    written: BTreeMap<Marked, Marked>,
    /// The positions of the file reads whose contents have so far only gone into variables.
    held_reads: Vec<usize>,
    /// Traps that name something not yet known. They are followed when their shell ends.
    traps: Vec<Marked>,
    /// The taints of the current command's input. A `>( )` among its words is likely to get that input.
    piped: Marked,
    /// The secret variable that was last expanded, to name it in a refusal.
    last_secret: Marked,
    listing: listings::Listing,
    /// Which of a variable's possible values the current command is being followed with, and how many there are.
    choice: usize,
    choices: usize,
    /// Inside a pipeline or in the background.
    forked: bool,
    /// The text being followed may be no command at all.
    pub skips_syntax_errors: bool,
    /// The inline code being followed is in a language whose backticks run nothing.
    pub backticks_are_text: bool,
    scripts: scripts::Scripts,
    longest_source: usize,
    depth: usize,
    open_nodes: usize,
}

impl<'c, 'h> Interpreter<'c, 'h> {
    pub fn new(out: &'c mut Collector<'h>, cwd: &Marked) -> Self {
        let mut variables = Variables::new(out.history.clone());
        variables.set(CWD, cwd.clone());
        Self {
            out,
            dialect: Dialect::Bash,
            variables,
            exported: Vec::new(),
            functions: BTreeMap::new(),
            aliases: BTreeMap::new(),
            active: Vec::new(),
            written: BTreeMap::new(),
            held_reads: Vec::new(),
            traps: Vec::new(),
            piped: Marked::default(),
            last_secret: Marked::default(),
            listing: listings::Listing::default(),
            choice: 0,
            choices: 1,
            forked: false,
            skips_syntax_errors: false,
            backticks_are_text: false,
            scripts: scripts::Scripts::default(),
            longest_source: 0,
            depth: 0,
            open_nodes: 0,
        }
    }

    /// Each file that the command has put text into, with that text.
    pub fn into_written(self) -> Vec<(Marked, Marked)> {
        self.written.into_iter().collect()
    }

    /// Text that the model gets to see.
    pub fn show(&mut self, output: &str) {
        let before = self.printed_at(output).map(|origin| std::mem::replace(&mut self.out.origin, origin));
        if output.contains(marks::SECRET) {
            self.out.effect(EffectKind::SecretPrinted, &self.last_secret);
        }
        if output.contains(marks::ENVIRONMENT) {
            self.out.effect(EffectKind::EnvironmentPrinted, "");
        }
        before.into_iter().for_each(|before| self.out.origin = before);
    }

    /// Follows shell code in the current scope.
    pub fn source(&mut self, code: &Marked, dialect: Dialect, input: &Marked) -> Marked {
        if !self.out.spend(CODE_COST * code.len()) {
            return Marked::default();
        }
        self.longest_source = self.longest_source.max(code.len());
        let trimmed = code.trim();
        if !trimmed.is_empty() && trimmed.chars().all(marks::is_hole) {
            if trimmed.contains(marks::DOWNLOADED) {
                self.out.effect(EffectKind::DownloadedCode, "");
            } else if trimmed.chars().any(|c| c != marks::LOADED && c != marks::SECRET) {
                // A file's contents are a script like any other, and a key store's answer sets variables.
                self.out.unknown(UnknownKind::Code, "");
            }
            self.begin_epoch(Epoch::Loaded);
            let language = if dialect == Dialect::PowerShell { Input::Powershell } else { Input::Shell };
            let is_whole = !trimmed.contains(marks::UNKNOWN);
            return Marked::unknown() + &self.loaded_code(if is_whole { trimmed } else { "" }, language, input);
        }
        let outer = std::mem::replace(&mut self.dialect, dialect);
        let output = match hookgate_shell::parse_escaped(code, dialect, marks::escape_byte) {
            Ok(list) => self.list(&list, input),
            Err(limit) => {
                self.out.refuse(limit);
                Marked::default()
            }
        };
        self.dialect = outer;
        output
    }

    /// Follows `body` as a line of `file`, which `command` runs. Its actions get that as their origin.
    pub fn in_script<T>(
        &mut self,
        file: &Marked,
        line: Option<usize>,
        command: &Marked,
        body: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.out.spend(COMMAND_COST + file.len() + command.len());
        let caller = self.out.origin.clone();
        let place = ScriptLine {
            file: file.clone(),
            source: ScriptSource::Caller,
            line,
            command: command.clone(),
            caller: caller.clone(),
        };
        self.out.origin = Origin::Script(Arc::new(place));
        let value = body(self);
        self.out.origin = caller;
        value
    }

    /// Follows `body` as a child process: what it does to variables and the directory ends with it.
    pub fn subshell(&mut self, body: impl FnOnce(&mut Self) -> Marked) -> Marked {
        let (start, outer_traps) = (self.variables.now(), self.traps.len());
        let mut output = body(self);
        for trap in self.traps.split_off(outer_traps) {
            output += &self.source(&trap, Dialect::Bash, Marked::EMPTY);
        }
        self.variables.leave_subshell(start);
        output
    }

    /// `trap 'rm -r "$dir"' EXIT` may stand before `dir` is set.
    fn trap(&mut self, code: &Marked) -> Marked {
        let (start, first_step) = (self.out.actions.len(), self.out.trace.position());
        let output = self.for_later(|this| this.source(code, Dialect::Bash, Marked::EMPTY));
        if self.out.since(start).any(|action| matches!(action, Action::Unknown { .. })) && !code.contains("trap") {
            self.out.actions.truncate(start);
            self.out.trace.rewind(first_step);
            self.out.spend(self.held_reads.len());
            self.held_reads.retain(|&at| at < start);
            self.traps.push(code.clone());
        }
        output
    }

    fn nested(&mut self, body: impl FnOnce(&mut Self) -> Marked) -> Marked {
        // The command itself is one level, and the program at the bottom another.
        if self.depth >= MAX_DEPTH + 2 {
            self.out.refuse(LimitError::TooDeep);
            return Marked::default();
        }
        self.out.spend(ITEM_COST);
        self.depth += 1;
        let output = body(self);
        self.depth -= 1;
        output
    }

    fn open_node(&mut self, body: impl FnOnce(&mut Self) -> Marked) -> Marked {
        if self.open_nodes >= MAX_OPEN_NODES {
            self.out.refuse(LimitError::TooDeep);
            return Marked::default();
        }
        self.open_nodes += 1;
        let output = body(self);
        self.open_nodes -= 1;
        output
    }

    fn list(&mut self, list: &List, input: &Marked) -> Marked {
        self.nested(|this| list.items.iter().map(|item| this.item(item, input)).collect())
    }

    fn fork(&mut self, body: impl FnOnce(&mut Self) -> Marked) -> Marked {
        let outer = std::mem::replace(&mut self.forked, true);
        let output = self.subshell(body);
        self.forked = outer;
        output
    }

    fn item(&mut self, item: &Item, input: &Marked) -> Marked {
        let chain = |this: &mut Self| {
            let switches = this.out.history.switch_count();
            let mut output = this.pipeline(&item.first, input);
            if !item.rest.is_empty() && this.ends_at_its_test(item) {
                return output;
            }
            let start = this.variables.now();
            for (connector, pipeline) in &item.rest {
                let next = |this: &mut Self| this.pipeline(pipeline, input);
                output += &if *connector == Connector::Or { this.after_failure(switches, next) } else { next(this) };
            }
            let has_alternative = item.rest.iter().any(|(connector, _)| *connector == Connector::Or);
            this.out.history.end_chain(switches, has_alternative);
            // After `make && cd out` the `cd` is taken as done. After `[ -d out ] && cd out` it may not be.
            if has_alternative || (!item.rest.is_empty() && is_question(&item.first)) {
                this.doubt(start);
            }
            output
        };
        if item.background { self.perhaps(|this| this.fork(chain)) } else { chain(self) }
    }

    fn pipeline(&mut self, pipeline: &Pipeline, input: &Marked) -> Marked {
        if !self.out.spend(ITEM_COST) {
            return Marked::default();
        }
        let start = self.out.actions.len();
        let before = self.go_to_line(pipeline.line);
        let output = self.stages(pipeline, input);
        self.excuse_masked_reads(pipeline, start);
        before.into_iter().for_each(|before| self.out.origin = before);
        output
    }

    fn stages(&mut self, pipeline: &Pipeline, input: &Marked) -> Marked {
        if let [only] = pipeline.commands.as_slice() {
            return self.command(only, input);
        }
        pipeline.commands.iter().fold(input.clone(), |piped, command| {
            self.fork(|this| {
                if this.dialect == Dialect::PowerShell {
                    this.variables.set("_", piped.trim().to_marked());
                }
                this.command(command, &piped)
            })
        })
    }

    /// Follows a command once for each possible value of the variables that it uses.
    fn command(&mut self, command: &Command, input: &Marked) -> Marked {
        let outer = (self.choice, self.choices);
        (self.choice, self.choices) = (0, 1);
        let mut output = Marked::default();
        while self.choice < self.choices && self.out.spend(COMMAND_COST + input.len() + output.len()) {
            let redirected = self.redirected_input(&command.redirects);
            let printed = self.open_node(|this| this.compound(&command.kind, redirected.as_ref().unwrap_or(input)));
            output += &self.redirected_output(&command.redirects, printed);
            self.choice += 1;
        }
        (self.choice, self.choices) = outer;
        self.out.spend(output.len());
        output
    }

    fn compound(&mut self, kind: &Kind, input: &Marked) -> Marked {
        match kind {
            Kind::Simple(simple) => self.simple(simple, input),
            Kind::Subshell(body) => self.subshell(|this| this.list(body, input)),
            Kind::Group(body) => self.list(body, input),
            Kind::If { branches, otherwise } => {
                let switches = self.out.history.switch_count();
                let tested: Marked = branches.iter().map(|branch| self.list(&branch.condition, input)).collect();
                // PowerShell takes a condition's output as its value.
                let tested = if self.dialect == Dialect::PowerShell { Marked::default() } else { tested };
                let open: Vec<_> = branches.iter().filter(|branch| !self.never_holds(&branch.condition)).collect();
                let bodies = open.into_iter().map(|branch| &branch.body).chain(otherwise);
                tested + &self.after_failure(switches, |this| this.one_of(bodies, input))
            }
            Kind::While { condition, body, .. } => {
                self.list(condition, input) + &self.one_of([body].into_iter(), input)
            }
            Kind::For { variable, words, body } => {
                let mut values = self.fields(words);
                // Counting changes no verdict, and nested counts would multiply.
                if values.len() > 2 && values.iter().all(|value| value.parse::<i64>().is_ok()) {
                    values.drain(1..values.len() - 1);
                }
                if values.is_empty() {
                    values.push(Marked::unknown());
                }
                let pass = |value| {
                    self.out.spend(COMMAND_COST + variable.len()).then(|| {
                        self.variables.set(variable, value);
                        self.list(body, input)
                    })
                };
                values.into_iter().map_while(pass).collect()
            }
            Kind::ArithmeticFor { header, body } => {
                let header = self.text(header);
                self.arithmetic(&header);
                self.one_of([body].into_iter(), input)
            }
            Kind::Case { subject, arms } => {
                for word in arms.iter().flat_map(|arm| &arm.patterns).chain([subject]) {
                    self.text(word);
                }
                let bodies = self.reachable_arms(subject, arms);
                self.one_of(bodies.into_iter(), input)
            }
            Kind::Function { name, body } => {
                self.note_function(name);
                if self.functions.insert(name.clone(), Rc::new((**body).clone())).is_some() {
                    // A definition in a loop is copied each time, and its size is at most the longest text read.
                    self.out.spend(self.longest_source);
                }
                Marked::default()
            }
            Kind::Coproc(command) => self.fork(|this| this.command(command, Marked::EMPTY)),
            Kind::Test(words) => {
                let words: Vec<Marked> = words.iter().map(|word| self.text(word)).collect();
                self.comparison(&words);
                Marked::default()
            }
            Kind::Arithmetic(word) => {
                let expression = self.text(word);
                self.arithmetic(&expression);
                Marked::default()
            }
            Kind::Values(words) => self.fields(words).join("\n").replace(marks::FIELD, "\n").to_marked(),
            Kind::Unknown(unknown) => {
                if !self.skips_syntax_errors {
                    self.out.unknown(UnknownKind::Syntax, &unknown.reason);
                }
                self.list(&unknown.partial, input)
            }
        }
    }

    /// Follows bodies of which any one, or none, runs.
    fn one_of<'b>(&mut self, bodies: impl Iterator<Item = &'b List>, input: &Marked) -> Marked {
        let (mut output, mut changes) = (Marked::default(), Vec::new());
        for body in bodies {
            let start = self.variables.now();
            output += &self.list(body, input);
            changes.extend(self.variables.rewind(start));
        }
        changes.into_iter().for_each(|(name, values)| self.widen(&name, values));
        output
    }
}

fn is_question(pipeline: &Pipeline) -> bool {
    pipeline.negated
        || pipeline.commands.last().is_some_and(|command| match &command.kind {
            Kind::Simple(simple) => {
                simple.words.first().and_then(Word::literal).is_some_and(|name| Trait::Tests.lists(&name))
            }
            other => matches!(other, Kind::Test(_) | Kind::Arithmetic(_)),
        })
}
