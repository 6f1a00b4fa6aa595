//! Follows a call into what it runs from disk.
//!
//! Scripts have a budget of their own. Passing it, or any other limit, is never a fault of the call: it gives an
//! [`UnknownKind::Script`], and the rest of the call is followed as before.

mod branches;
mod files;
mod git_aliases;
mod runners;
mod shell_text;

use std::collections::BTreeMap;
use std::sync::Arc;

use hookgate_scripts::{Runner, UNPARSABLE};
use hookgate_secrets::Scanner;

pub(crate) use self::files::{TOO_LARGE, settings_values};
pub(crate) use self::runners::plan_as_text;
use super::Interpreter;
use super::printed::prints_setup;
use crate::collector::{ITEM_COST, SCRIPTS_WORK};
use crate::marked::{Marked, ToMarked};
use crate::programs::{Invocation, Output};
use crate::{Action, Origin, ScriptLine, ScriptSource, UnknownKind, marks, paths};

/// Scripts that run one another.
const MAX_NESTED_SCRIPTS: usize = 16;

/// What is remembered of scripts while a call is followed.
#[derive(Default)]
pub struct Scripts {
    /// The scripts that are being followed, each with its arguments.
    running: Vec<(Marked, Vec<Marked>)>,
    /// The work at which the innermost script has used half of the budget by itself. `None` if it may use it all.
    excessive_work: Option<usize>,
    /// Whether the budget has run out. Every script that is still being followed then meets the limit too.
    has_run_out: bool,
    /// Where the functions that come from scripts are written.
    defined_in: BTreeMap<String, Origin>,
    /// The files whose contents the call has put into streams and words, in order.
    loaded: Vec<Marked>,
    /// For a path that the call has copied or appended to, the file on disk whose text it begins with.
    copies: BTreeMap<Marked, Marked>,
    /// The line that has last put a secret into a script's output.
    printed_at: Option<Origin>,
}

/// A program that may start scripts, as it is named in the way to them.
pub struct Starter {
    runner: Option<Runner>,
    command: Marked,
}

impl Interpreter<'_, '_> {
    /// Called for each program, before it is followed.
    pub(super) fn starter(&mut self, first: &Marked, invocation: &Invocation) -> Option<Starter> {
        if !self.scripts.loaded.is_empty() && (prints_setup(invocation) || invocation.output() == Some(Output::Setup)) {
            // What it prints is marked like a file's contents.
            self.scripts.loaded.clear();
        }
        if !self.out.reads_scripts || self.out.remote {
            return None;
        }
        match Runner::named(&invocation.run.program) {
            Some(runner) => Some(Starter { runner: Some(runner), command: invocation.run.summary() }),
            None if first.contains(['/', '\\', '.']) || self.variables.get("PATH").is_some() => {
                Some(Starter { runner: None, command: first.clone() })
            }
            None => None,
        }
    }

    /// Follows the scripts that a program starts, or the script that it is.
    pub(super) fn start_scripts(&mut self, starter: &Starter, words: &[Marked], input: &Marked) -> Marked {
        let Some((first, arguments)) = words.split_first() else { return Marked::default() };
        let own = self.executable(first, &starter.command, arguments, input);
        match starter.runner {
            Some(runner) => own + &self.run_plan(runner, first, &starter.command, arguments, input),
            None => own,
        }
    }

    /// Follows `body` as the script at `place`. Gives only what its output is tainted with.
    fn in_stored_script(
        &mut self,
        place: ScriptLine,
        identity: (Marked, Vec<Marked>),
        body: impl FnOnce(&mut Self) -> Marked,
    ) -> Marked {
        if self.scripts.running.contains(&identity) {
            return Marked::default();
        }
        let is_too_deep = self.scripts.running.len() >= MAX_NESTED_SCRIPTS;
        self.scripts.running.push(identity);
        // What Autoconf generates is always that large.
        let excessive =
            (paths::file_name(&place.file) != "configure").then(|| self.out.scripts_work() + SCRIPTS_WORK / 2);
        let callers = std::mem::replace(&mut self.scripts.excessive_work, excessive);
        let output = self.written_at(Origin::Script(Arc::new(place)), |this| {
            if is_too_deep {
                this.out.refuse(format_args!("it is more than the limit of {MAX_NESTED_SCRIPTS} scripts deep"));
                return Marked::default();
            }
            let output = body(this);
            this.note_printed(&output);
            output
        });
        self.scripts.running.pop();
        self.scripts.excessive_work = callers;
        marks::taints(&output.replace(marks::LOADED, ""))
    }

    /// Follows `body` on the scripts' budget, with this origin.
    fn written_at(&mut self, origin: Origin, body: impl FnOnce(&mut Self) -> Marked) -> Marked {
        if !self.out.spend(ITEM_COST) {
            return Marked::default();
        }
        let caller = std::mem::replace(&mut self.out.origin, origin);
        let was_on_budget = self.out.use_scripts_budget(true);
        let (traps, choice) = (self.traps.len(), (self.choice, self.choices));
        self.choice = 0;
        let mut output = body(self);
        // A trap that a sourced file leaves is still that file's code.
        for trap in self.traps.split_off(traps.min(self.traps.len())) {
            output += &self.source(&trap, hookgate_shell::Dialect::Bash, Marked::EMPTY);
        }
        self.excuse_limit();
        (self.choice, self.choices) = choice;
        self.out.use_scripts_budget(was_on_budget);
        self.out.origin = caller;
        output
    }

    /// Turns a limit that a script has passed into an action.
    fn excuse_limit(&mut self) {
        if let Some(limit) = self.out.take_limit() {
            self.unread(&limit.to_string());
        }
    }

    fn unread(&mut self, why: &str) {
        self.out.push(Action::Unknown { kind: UnknownKind::Script, detail: Marked::new(why) });
        let is_oversized = if self.out.scripts_have_budget() {
            // A script that does not parse may be for another shell.
            why != UNPARSABLE
        } else {
            // Real build systems use the budget up too, but with many scripts.
            let is_first = !std::mem::replace(&mut self.scripts.has_run_out, true);
            is_first && self.scripts.excessive_work.is_some_and(|work| self.out.scripts_work() > work)
        };
        if is_oversized {
            self.out.push(Action::Unknown { kind: UnknownKind::OversizedScript, detail: Marked::new(why) });
        }
    }

    /// Follows `body` as a program of its own, whose functions and exports end with it.
    fn as_child(&mut self, body: impl FnOnce(&mut Self) -> Marked) -> Marked {
        self.out.spend(4 * ITEM_COST * (self.functions.len() + self.aliases.len()));
        let outer = (self.functions.clone(), self.scripts.defined_in.clone(), self.exported.clone());
        let (active, forked) = (std::mem::take(&mut self.active), std::mem::take(&mut self.forked));
        let held_reads = std::mem::take(&mut self.held_reads);
        let output = self.subshell(body);
        (self.functions, self.scripts.defined_in, self.exported) = outer;
        (self.active, self.forked, self.held_reads) = (active, forked, held_reads);
        output
    }

    fn place(&self, file: &Marked, source: ScriptSource, line: Option<usize>, command: &Marked) -> ScriptLine {
        let project = self.out.host.project();
        let in_project = project.and_then(|project| file.strip_prefix(project.as_str())?.strip_prefix('/'));
        let file = in_project.unwrap_or(file).to_marked();
        ScriptLine { file, source, line, command: command.clone(), caller: self.out.origin.clone() }
    }

    /// Makes a line of the current script the origin, and gives the origin to go back to. Line 0 is no script's.
    pub(in crate::interpreter) fn go_to_line(&mut self, line: usize) -> Option<Origin> {
        let Origin::Script(place) = &self.out.origin else { return None };
        let place =
            (line > 0 && place.line != Some(line)).then(|| ScriptLine { line: Some(line), ..(**place).clone() })?;
        Some(std::mem::replace(&mut self.out.origin, Origin::Script(Arc::new(place))))
    }

    pub(super) fn note_function(&mut self, name: &str) {
        if self.out.origin.is_stored() {
            self.scripts.defined_in.insert(name.to_owned(), self.out.origin.clone());
        } else {
            self.scripts.defined_in.remove(name);
        }
    }

    /// Whether the call's own text names a function that a script has defined.
    pub(super) fn is_function_of_a_script(&self, name: &str) -> bool {
        !self.out.origin.is_stored() && self.scripts.defined_in.contains_key(name)
    }

    /// Follows a function's body in the script that defines it.
    pub(super) fn in_function(&mut self, name: &str, body: impl FnOnce(&mut Self) -> Marked) -> Marked {
        let Some(origin) = self.scripts.defined_in.get(name).cloned() else { return body(self) };
        if self.out.origin.is_stored() {
            return self.written_at(origin, body);
        }
        let output = self.written_at(origin, |this| {
            let output = this.as_child(body);
            this.note_printed(&output);
            output
        });
        marks::taints(&output.replace(marks::LOADED, ""))
    }

    fn note_printed(&mut self, output: &str) {
        if output.contains([marks::SECRET, marks::ENVIRONMENT]) {
            self.scripts.printed_at.get_or_insert_with(|| self.out.origin.clone());
        }
    }

    /// A script's output reaches the model only when the whole call ends, so its line has to be remembered.
    pub(super) fn printed_at(&mut self, output: &str) -> Option<Origin> {
        self.scripts
            .printed_at
            .take_if(|_| !self.out.origin.is_stored() && output.contains([marks::SECRET, marks::ENVIRONMENT]))
    }

    /// A secret that a script assigns becomes a hole, so that no refusal and no record can show it.
    pub(super) fn without_stored_secrets(&self, name: &str, value: Marked) -> Marked {
        if !self.out.origin.is_stored() {
            return value;
        }
        let mut text = value.as_str().to_owned();
        for finding in Scanner::default().scan_under(name, &value).iter().rev() {
            text.replace_range(finding.range.clone(), &Marked::unknown());
        }
        text.to_marked()
    }
}
