//! Follows what npm, make and the other task runners would run.

use std::collections::BTreeMap;

use hookgate_scripts::{Call, Files, MAX_FILE_BYTES, Plan, Runner, UNKNOWN};

use crate::interpreter::Interpreter;
use crate::interpreter::variables::CWD;
use crate::marked::{Marked, ToMarked};
use crate::programs::Input;
use crate::snapshot::RUNNER_PLAN;
use crate::{FileSystem, ScriptSource, marks};

/// Names that are read from one folder.
const MAX_LISTED: usize = 50_000;
/// A runner's own work is this much cheaper than following shell code.
const WORK_DISCOUNT: usize = 16;
/// The texts that stand for one step in an observation.
const FIELDS: usize = 6;
/// Separates a step's variables, and its arguments, there.
const SEPARATOR: &str = "\u{1f}";

/// The disk as it will be when the call has come this far.
struct View<'a> {
    disk: &'a dyn FileSystem,
    written: &'a BTreeMap<Marked, Marked>,
    copies: &'a BTreeMap<Marked, Marked>,
    input: &'a Marked,
}

impl Files for View<'_> {
    fn read(&self, path: &str) -> Option<Vec<u8>> {
        let key = Marked::new(path);
        let added = self.written.get(&key).or((path == "/dev/stdin").then_some(self.input));
        let original = self.copies.get(&key).or(added.is_none().then_some(&key));
        let start = original.and_then(|file| self.disk.read(&file.plain(), MAX_FILE_BYTES + 1));
        let Some(added) = added else { return start };
        Some([start.unwrap_or_default(), for_runner(&added.replace(marks::LOADED, "")).into_bytes()].concat())
    }

    fn exists(&self, path: &str) -> bool {
        let key = Marked::new(path);
        self.written.contains_key(&key) || self.copies.contains_key(&key) || self.disk.kind(path).is_some()
    }

    fn list(&self, folder: &str) -> Vec<String> {
        self.disk.list(folder, MAX_LISTED)
    }
}

impl Interpreter<'_, '_> {
    pub(super) fn run_plan(
        &mut self,
        runner: Runner,
        program: &str,
        command: &Marked,
        arguments: &[Marked],
        input: &Marked,
    ) -> Marked {
        let Some(folder) = self.local_cwd() else { return Marked::default() };
        let plan = self.plan(runner, program, &folder, arguments, input);
        let mut output = Marked::default();
        for [file, line, folder, code, variables, arguments] in plan.as_chunks::<FIELDS>().0 {
            let is_as_stored = self.on_disk(file).as_ref() == Some(file) && !self.written.contains_key(file);
            let source = if is_as_stored { ScriptSource::File(file.clone()) } else { ScriptSource::Unversioned };
            let line = line.parse().ok();
            let arguments: Vec<Marked> = arguments.split_terminator(SEPARATOR).map(from_runner).collect();
            let identity = (Marked::join(&[file, folder, code].map(Marked::as_str), SEPARATOR), arguments.clone());
            output += &self.in_stored_script(self.place(file, source, line, command), identity, |this| {
                let Some(line) = line else {
                    this.unread(&code.plain());
                    return Marked::default();
                };
                this.as_child(|this| {
                    this.variables.set(CWD, from_runner(folder));
                    for (name, value) in variables.split(SEPARATOR).filter_map(|setting| setting.split_once('=')) {
                        this.assign(name, from_runner(value), false);
                        this.export(name);
                    }
                    let language = (!code.starts_with("#!")).then_some(Input::Shell);
                    this.stored_code("", &from_runner(code), language, line, &arguments, Marked::EMPTY)
                })
            });
        }
        output
    }

    fn plan(
        &mut self,
        runner: Runner,
        program: &str,
        folder: &Marked,
        arguments: &[Marked],
        input: &Marked,
    ) -> Vec<Marked> {
        let arguments: Vec<String> = arguments.iter().map(|word| for_runner(word)).collect();
        let environment: Vec<String> = self.exported_settings().iter().map(|setting| for_runner(setting)).collect();
        let folder = folder.plain();
        let invocation = Call { arguments: &arguments, folder: &folder, environment: &environment };
        // The answer depends on all of these. The variables are counted, not named: their values are the call's own.
        let changes =
            self.written.values().chain(self.scripts.copies.values()).map(|text| text.len() + 1).sum::<usize>();
        let subject = format!("{folder} {program} {arguments:?} {:x}", fingerprint(&(&environment, changes, input)));
        let (host, has_budget, mut work) = (self.out.host, self.out.scripts_have_budget(), self.written.len());
        let plan = host.observe(RUNNER_PLAN, &subject, |disk| {
            let view = View { disk, written: &self.written, copies: &self.scripts.copies, input };
            let plan = if has_budget { runner.plan(invocation, &view) } else { runner.plan_nothing(invocation, &view) };
            work += plan.work / WORK_DISCOUNT;
            texts(plan)
        });
        self.out.charge_scripts(work + plan.iter().map(|text| text.len()).sum::<usize>());
        plan
    }
}

fn fingerprint(value: &impl std::hash::Hash) -> u64 {
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

/// A file that was not read in full is a step with no line, whose code says why.
fn texts(plan: Plan) -> Vec<String> {
    let list = |items: Vec<String>| items.into_iter().map(|item| item + SEPARATOR).collect();
    let steps = plan.steps.into_iter().map(|step| -> [String; FIELDS] {
        [step.file, step.line.to_string(), step.folder, step.code, list(step.variables), list(step.arguments)]
    });
    let unread = plan.unread.into_iter().map(|unread| [&unread.file, "", "", unread.why, "", ""].map(str::to_owned));
    steps.chain(unread).flatten().collect()
}

/// An observed plan for people: where each step is written, and its text.
pub(crate) fn plan_as_text(subject: &str, texts: &[String]) -> Vec<(String, String)> {
    if let [_, alias] = texts {
        return vec![(format!("Git's alias in {subject}"), alias.clone())];
    }
    let step = |[file, line, folder, code, variables, arguments]: &[String; FIELDS]| {
        if line.is_empty() {
            return (format!("{file} (not read in full: {code})"), String::new());
        }
        let variables = variables.split_terminator(SEPARATOR).map(|setting| format!("{setting}\n"));
        let arguments = arguments.split_terminator(SEPARATOR).map(|argument| format!("\n# argument: {argument}"));
        let text: String = variables.chain([code.clone()]).chain(arguments).collect();
        (format!("line {line} of {file}, run in {folder}"), from_runner(&text).plain().into_owned())
    };
    texts.as_chunks::<FIELDS>().0.iter().map(step).collect()
}

fn for_runner(text: &str) -> String {
    marks::plain(&text.replace(marks::is_hole, UNKNOWN)).into_owned()
}

fn from_runner(text: &str) -> Marked {
    text.replace(UNKNOWN, &Marked::unknown()).to_marked()
}
