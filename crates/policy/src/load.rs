//! Reading a layer: its file, and the files and packs that it includes.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use hookgate_rules::{Audit, Day, Fleet, Include, Output, PolicyError, RuleSet, closest};

use crate::{Layer, LayerKind, Source, compiled, pack_names, packs};

const MAX_FILE_BYTES: u64 = 8 << 20;
const MAX_SOURCES: usize = 256;

pub(crate) struct Loader<'a> {
    kind: LayerKind,
    /// For a project's layer: the real path of the folder that it must stay in.
    project: Option<&'a Path>,
    sources: Vec<Source>,
    /// The sources whose includes are being read.
    open: Vec<usize>,
}

impl<'a> Loader<'a> {
    pub fn new(kind: LayerKind, project: Option<&'a Path>) -> Self {
        Self { kind, project, sources: Vec::new(), open: Vec::new() }
    }

    pub fn file(mut self, path: &Path) -> Result<Layer, PolicyError> {
        let unreadable = |cause| {
            PolicyError::new(path.display(), format!("cannot be read ({cause})"))
                .help("restore the file, or correct the path that names it")
        };
        let real = self.real_path(path).map_err(unreadable)?;
        self.add_file(path, &real, read_text(&real).map_err(unreadable)?, None)?;
        Ok(self.finish())
    }

    pub fn text(mut self, name: &str, text: &str) -> Result<Layer, PolicyError> {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let rules = RuleSet::compile(name, &text)?;
        let name = name.to_owned();
        self.add(Source { name, path: None, text: Some(text), trial_until: None, rules, lacks_compiled_copy: false })?;
        Ok(self.finish())
    }

    pub fn pack(mut self, name: &str) -> Result<Layer, PolicyError> {
        self.add_pack(name, None)?;
        Ok(self.finish())
    }

    fn finish(self) -> Layer {
        Layer::new(self.kind, self.sources)
    }

    fn real_path(&self, path: &Path) -> io::Result<std::path::PathBuf> {
        let real = fs::canonicalize(path)?;
        match self.project {
            Some(project) if !real.starts_with(project) => Err(io::Error::other("it is outside the project")),
            // An error quotes keys and values, so a repository must not get its `.env` parsed.
            Some(_) if real.extension().is_none_or(|extension| extension != "toml") => {
                Err(io::Error::other("a project's policy files must end in .toml"))
            }
            _ => Ok(real),
        }
    }

    fn add_pack(&mut self, name: &str, trial_until: Option<Day>) -> Result<(), PolicyError> {
        if self.sources.iter().any(|source| source.text.is_none() && source.name == name) {
            return Ok(());
        }
        let rules = RuleSet::from_bytes(packs::compiled(name).unwrap_or_default().into())
            .map_err(|_| PolicyError::new(name, "this built-in pack is damaged").help("reinstall hookgate"))?;
        self.add(Source {
            name: name.to_owned(),
            path: None,
            text: None,
            trial_until,
            rules,
            lacks_compiled_copy: false,
        })
    }

    fn add_file(
        &mut self,
        path: &Path,
        real: &Path,
        text: String,
        trial_until: Option<Day>,
    ) -> Result<(), PolicyError> {
        let name = path.display().to_string();
        // A repository could ship a compiled copy that says something other than its source.
        let may_have_copy = self.project.is_none() && compiled::is_worth_keeping(&text);
        let copy = may_have_copy.then(|| compiled::read(real, &text)).flatten();
        let lacks_compiled_copy = may_have_copy && copy.is_none();
        let rules = copy.map_or_else(|| RuleSet::compile(&name, &text), Ok)?;
        self.add(Source {
            name,
            path: Some(real.to_owned()),
            text: Some(text),
            trial_until,
            rules,
            lacks_compiled_copy,
        })
    }

    fn add(&mut self, mut source: Source) -> Result<(), PolicyError> {
        if self.project.is_some() && source.text.is_some() {
            check_only_tightens(&source)?;
        }
        source.trial_until = source.trial_until.max(source.rules.head.trial_until);
        let includes = source.rules.head.includes.clone();
        let at = self.sources.len();
        self.sources.push(source);
        self.open.push(at);
        includes.iter().try_for_each(|include| self.include(at, include))?;
        self.open.pop();
        Ok(())
    }

    fn include(&mut self, parent: usize, include: &Include) -> Result<(), PolicyError> {
        let Some(parent) = self.sources.get(parent) else { return Ok(()) };
        let (name, trial_until) = (&include.name, parent.trial_until);
        if packs::compiled(name).is_some() {
            return self.add_pack(name, trial_until);
        }
        let failed = |cause: io::Error| {
            let help = match closest(name, pack_names()) {
                Some(pack) => format!("did you mean the built-in pack `{pack}`?"),
                None => format!("name a file, or one of {}", pack_names().collect::<Vec<_>>().join(", ")),
            };
            parent.error(&include.span, format!("cannot include `{name}` ({cause})")).help(help)
        };
        let folder = parent.path.as_deref().and_then(Path::parent);
        let path = folder.ok_or_else(|| failed(io::Error::other("a policy given as text has no folder")))?.join(name);
        let real = self.real_path(&path).map_err(failed)?;
        match self.sources.iter().position(|source| source.path.as_ref() == Some(&real)) {
            Some(seen) if self.open.contains(&seen) => {
                Err(parent.error(&include.span, format!("`{name}` includes itself")).help("break the cycle"))
            }
            Some(_) => Ok(()),
            None if self.sources.len() >= MAX_SOURCES => Err(parent
                .error(&include.span, format!("a layer is limited to {MAX_SOURCES} files"))
                .help("merge some")),
            None => {
                let text = read_text(&real).map_err(failed)?;
                self.add_file(&path, &real, text, trial_until)
            }
        }
    }
}

fn read_text(path: &Path) -> io::Result<String> {
    // Checked before opening, which would wait for ever on a pipe.
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.len() > MAX_FILE_BYTES {
        return Err(io::Error::other("it is larger than the limit of 8 MiB"));
    }
    let mut bytes = Vec::new();
    File::open(path)?.read_to_end(&mut bytes)?;
    match encoding_rs::UTF_8.decode(&bytes) {
        (_, _, true) => Err(io::Error::other("it is not Unicode text; save it as UTF-8")),
        (text, ..) if text.contains('\r') => Ok(text.replace("\r\n", "\n")),
        (text, ..) => Ok(text.into_owned()),
    }
}

/// Whoever can open a pull request writes a project's file, so it gets no voice in the model's context or the audit.
fn check_only_tightens(source: &Source) -> Result<(), PolicyError> {
    let help = "move it to the user's or the managed policy";
    let head = &source.rules.head;
    let tables = [
        ("output", head.output != Output::default()),
        ("audit", head.audit != Audit::default()),
        ("fleet", head.fleet != Fleet::default()),
    ];
    if let Some((table, _)) = tables.into_iter().find(|(_, set)| *set) {
        let text = source.text.as_deref().unwrap_or_default();
        let at = text.find(&format!("[{table}")).or_else(|| text.find(table)).unwrap_or_default();
        return Err(source
            .error(&(at..at + table.len()), format!("a project's policy cannot set [{table}]"))
            .help(help));
    }
    match source.rules().flatten().find(|rule| rule.context.is_some()) {
        Some(rule) => Err(source.error(&rule.span, "a project's policy cannot add `context`").help(help)),
        None => Ok(()),
    }
}
