//! Credentials that a call puts into files that Git would track.

use std::collections::BTreeMap;
use std::rc::Rc;

use hookgate_model::{Want, text, texts_in};

use super::credentials::{self, Credential, MAX_SETTINGS_BYTES};
use super::disk::{Disk, WorkTree};
use super::finding::Finding;
use super::inspection::Inspection;
use super::options::Options;
use super::trace::Step;
use crate::action::Access;
use crate::{Action, EffectKind, Marked, Run, marks, paths};

/// Programs that put parts of their arguments into the files that they write.
const EDITORS: &str =
    "sed sd awk jq jaq gojq yq tomlq ed ex vi vim patch apply_patch set-content add-content out-file new-item";
/// Programs whose inline code may do so.
const INTERPRETERS: &str = "python node perl ruby php bun deno";
/// Files of one call whose work tree is looked at.
const MAX_FILES: usize = 256;

/// What one text holds.
#[derive(Default)]
struct Secrets {
    credentials: Vec<Credential>,
    /// Those whose value is only known when the command runs.
    unseen: Vec<&'static str>,
}

impl Inspection<'_> {
    /// One finding for each kind of credential in each file, with the position of the action that writes it.
    pub(super) fn written_secrets(&self, wants: &[Want<'_>]) -> Vec<(usize, Finding)> {
        let mut found = Vec::new();
        let mut examined = 0;
        for (path, (at, texts)) in self.texts_by_file(wants) {
            // It is asked even if there is no text, since a record keeps the answer and not the body of a file.
            let kinds = self.host.observe("writes-secret", &path, |files| {
                let credentials: Vec<_> = texts.iter().flat_map(|text| &text.credentials).cloned().collect();
                let unseen: Vec<_> = texts.iter().flat_map(|text| &text.unseen).copied().collect();
                examined += usize::from(!credentials.is_empty() || !unseen.is_empty());
                match examined {
                    _ if credentials.is_empty() && unseen.is_empty() => Vec::new(),
                    ..=MAX_FILES => new_to_git(&path, credentials, &unseen, self.disk(files)),
                    _ => Vec::from_iter(files.kind("/").map(|_| "more files than are checked".to_owned())),
                }
            });
            let finding = |kind| Finding::Secret { effect: EffectKind::SecretWritten, kind, path: path.clone() };
            found.extend(kinds.into_iter().map(|kind| (at, finding(kind.plain().into_owned()))));
        }
        found
    }

    fn texts_by_file(&self, wants: &[Want<'_>]) -> BTreeMap<String, (usize, Vec<Rc<Secrets>>)> {
        let mut by_file: BTreeMap<String, (usize, Vec<_>)> = BTreeMap::new();
        let mut add = |path: &Marked, at: usize, secrets: &Rc<Secrets>| {
            if path.is_literal() && path.starts_with('/') && !path.starts_with("/dev/") {
                by_file.entry(path.plain().into_owned()).or_insert((at, Vec::new())).1.push(Rc::clone(secrets));
            }
        };
        // The tool's own texts hold until a program runs. They are scanned when a file is first written.
        let (mut writer, mut secrets, mut last) = (None, None, 0);
        for step in self.steps {
            match (step, step.action(self.actions)) {
                (Step::Wrote { path, text, .. }, _) => add(path, last, &self.secrets_in_marked([text.as_str()])),
                (_, Some(Action::Run(run))) if run.program != "tee" && run.program != "sponge" => {
                    (writer, secrets) = (Some(run), None);
                }
                (Step::Acted { at, .. }, Some(Action::File(file)))
                    if matches!(file.access, Access::Overwrite | Access::Create) =>
                {
                    last = *at;
                    let secrets = secrets.get_or_insert_with(|| match writer {
                        Some(run) => self.secrets_in_marked(written_by(run)),
                        None => self.secrets_in(wants.iter().flat_map(written_by_tool)),
                    });
                    let spellings = if file.also.is_empty() { std::slice::from_ref(&file.path) } else { &file.also };
                    spellings.iter().for_each(|path| add(path, *at, secrets));
                }
                _ => {}
            }
        }
        by_file
    }

    fn secrets_in<'t>(&self, texts: impl IntoIterator<Item = &'t str>) -> Rc<Secrets> {
        let credentials = texts.into_iter().flat_map(|text| self.credentials_in(text, false)).collect();
        Rc::new(Secrets { credentials, unseen: Vec::new() })
    }

    fn secrets_in_marked<'t>(&self, texts: impl IntoIterator<Item = &'t str>) -> Rc<Secrets> {
        let mut secrets = Secrets::default();
        for text in texts {
            secrets.credentials.extend(self.credentials_in(&marks::plain(text), false));
            secrets.unseen.extend(text.contains(marks::SECRET).then_some("secret-value"));
            secrets.unseen.extend(text.contains(marks::ENVIRONMENT).then_some("environment"));
        }
        Rc::new(secrets)
    }
}

fn written_by_tool<'a>(want: &Want<'a>) -> Vec<&'a str> {
    match want {
        Want::Patch { edits, .. } => edits.iter().map(|edit| edit.written()).collect(),
        Want::Mcp { arguments, .. } => texts_in(arguments),
        _ => Vec::new(),
    }
}

fn written_by(run: &Run) -> Vec<&str> {
    let is_among = |list: &str| list.split(' ').any(|program| run.program == program);
    let is_git_editor =
        run.program == "git" && run.words.first().is_some_and(|word| word.text == "apply" || word.text == "config");
    let mut texts: Vec<&str> = match () {
        () if is_among(EDITORS) || is_git_editor => {
            let values = run.options.iter().filter_map(|option| option.value.as_deref());
            run.words.iter().map(|word| word.text.as_str()).chain(values).collect()
        }
        () if is_among(INTERPRETERS) => {
            Options(run).given("-c|-e|-E|-r").filter_map(|(_, option)| option.value.as_deref()).collect()
        }
        () => return Vec::new(),
    };
    texts.push(&run.input);
    texts
}

/// The kinds of those that the file would bring into Git.
pub(super) fn new_to_git(file: &str, mut credentials: Vec<Credential>, unseen: &[&str], disk: Disk<'_>) -> Vec<String> {
    if !WorkTree::around(paths::parent(file), disk).is_some_and(|tree| tree.would_track(file)) {
        return Vec::new();
    }
    // An edit that moves or removes a credential brings nothing new.
    let bytes = disk.files.read(file, MAX_SETTINGS_BYTES).unwrap_or_default();
    let present = text::decode(&bytes).text;
    credentials.retain(|credential| !credential.needles.iter().all(|needle| present.contains(needle)));
    credentials::drop_committed(&mut credentials, file, disk);
    let mut kinds = credentials::kinds(&credentials);
    kinds.extend(unseen.iter().map(|kind| (*kind).to_owned()));
    kinds.into_iter().collect()
}
