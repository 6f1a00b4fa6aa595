//! A justfile's variables and recipes.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::tokens::{self, Token};
use crate::files::{join, parent};
use crate::plan::{Lines, Planner};

pub const FILE_NAMES: [&str; 4] = ["justfile", "Justfile", ".justfile", "JUSTFILE"];

/// A justfile with what it imports.
#[derive(Default)]
pub struct Justfile {
    pub file: String,
    pub assignments: Vec<Assignment>,
    pub recipes: BTreeMap<String, Rc<Recipe>>,
    pub default: Option<String>,
    pub aliases: BTreeMap<String, String>,
    /// Each module's name, and the paths at which it is looked for.
    pub modules: BTreeMap<String, Vec<String>>,
    pub settings: BTreeMap<String, String>,
    read: Vec<String>,
}

pub struct Assignment {
    pub file: String,
    pub line: usize,
    pub name: String,
    pub value: Vec<Token>,
    pub is_exported: bool,
}

#[derive(Default)]
pub struct Recipe {
    pub file: String,
    pub line: usize,
    /// About as many bytes as each run of it goes through.
    pub size: usize,
    /// Each with its first argument.
    pub attributes: BTreeMap<String, String>,
    pub parameters: Vec<Parameter>,
    pub dependencies: Vec<Token>,
    pub body: Vec<(usize, String)>,
}

#[derive(Default)]
pub struct Parameter {
    pub name: String,
    pub default: Vec<Token>,
    pub takes_the_rest: bool,
    pub is_exported: bool,
}

impl Justfile {
    pub fn read(file: &str, planner: &mut Planner<'_>) -> Self {
        let mut justfile = Self { file: file.to_owned(), ..Self::default() };
        justfile.import(file, planner);
        justfile
    }

    fn import(&mut self, file: &str, planner: &mut Planner<'_>) {
        let is_new = !self.read.iter().any(|read| read == file);
        let Some(text) = is_new.then(|| planner.text(file)).flatten().filter(|_| planner.enter()) else { return };
        self.read.push(file.to_owned());
        let lines = Lines::of(&text);
        let line_of = |rest: &str| lines.at(text.len() - rest.len());
        let (mut rest, mut attributes, mut imports) = (text.as_str(), BTreeMap::new(), Vec::new());
        while !rest.is_empty() {
            let (before, line, tokens);
            (before, line, (tokens, rest)) = (rest.len(), line_of(rest), tokens::statement(rest));
            match tokens.as_slice() {
                [] => continue,
                [Token::Sign('['), listed @ ..] => {
                    attributes.extend(listed.split(|token| *token == Token::Sign(',')).filter_map(named_text));
                    continue;
                }
                [word, Token::Name(name), Token::Sign(':'), Token::Sign('='), target @ ..] if word.is("alias") => {
                    self.aliases.insert(name.clone(), path(target));
                }
                [Token::Name(name), Token::Sign(':'), Token::Sign('='), value @ ..]
                | [_, Token::Name(name), Token::Sign(':'), Token::Sign('='), value @ ..]
                    if !matches!(tokens.as_slice(), [word, Token::Name(_), ..] if word.is("set")) =>
                {
                    let is_exported = tokens.first().is_some_and(|word| word.is("export"));
                    let (file, name, value) = (file.to_owned(), name.clone(), value.to_vec());
                    self.assignments.push(Assignment { file, line, name, value, is_exported });
                }
                [word, setting @ ..]
                    if word.is("set")
                        && matches!(setting, [Token::Name(_)] | [_, Token::Sign(':'), Token::Sign('='), ..]) =>
                {
                    self.settings.extend(named_text(setting).filter(|_| !setting.iter().any(|word| word.is("false"))));
                }
                [word, .., Token::Text(path)] if word.is("import") => imports.push(join(parent(file), path)),
                [word, module @ ..] if word.is("mod") && !module.contains(&Token::Sign(':')) => {
                    self.modules.extend(named_text(module).map(|(name, path)| module_paths(file, name, &path)));
                }
                [Token::Sign('@'), Token::Name(name), header @ ..] | [Token::Name(name), header @ ..] => {
                    let mut recipe = Recipe { file: file.to_owned(), line, ..recipe(header) };
                    recipe.attributes = std::mem::take(&mut attributes);
                    while rest.starts_with([' ', '\t', '\n']) {
                        let (code, after) = rest.split_once('\n').unwrap_or((rest, ""));
                        recipe.body.extend((!code.trim().is_empty()).then(|| (line_of(rest), code.to_owned())));
                        rest = after;
                    }
                    recipe.size = before - rest.len() + recipe.attributes.values().map(String::len).sum::<usize>();
                    self.add(name, recipe);
                }
                _ => {}
            }
            attributes.clear();
        }
        // What the importing file defines stays.
        imports.iter().rev().for_each(|file| self.import(file, planner));
        planner.leave();
    }

    fn add(&mut self, name: &str, recipe: Recipe) {
        let has = |name: &str| recipe.attributes.contains_key(name);
        let is_for_here = has(std::env::consts::OS) || has(std::env::consts::FAMILY);
        if !is_for_here && ["linux", "macos", "unix", "windows", "openbsd"].into_iter().any(has) {
            return;
        }
        if self.default.is_none() || has("default") {
            self.default = Some(name.to_owned());
        }
        if self.recipes.get(name).is_none_or(|earlier| earlier.file == recipe.file) {
            self.recipes.insert(name.to_owned(), Rc::new(recipe));
        }
    }
}

/// The first name, and the first string or else nothing.
fn named_text(tokens: &[Token]) -> Option<(String, String)> {
    let name = tokens.iter().find_map(|token| if let Token::Name(name) = token { Some(name) } else { None })?;
    let text = tokens.iter().find_map(|token| if let Token::Text(text) = token { Some(text) } else { None });
    Some((name.clone(), text.cloned().unwrap_or_default()))
}

/// `module::recipe`
pub fn path(tokens: &[Token]) -> String {
    tokens.iter().map(|token| if let Token::Name(name) = token { name } else { ":" }).collect()
}

fn module_paths(file: &str, name: String, given: &str) -> (String, Vec<String>) {
    let place = join(parent(file), if given.is_empty() { &name } else { given });
    let inside = ["mod.just"].iter().chain(&FILE_NAMES).map(|file| join(&place, file));
    let paths = inside.chain([if given.is_empty() { format!("{place}.just") } else { place.clone() }]).collect();
    (name, paths)
}

/// What follows a recipe's name.
fn recipe(mut header: &[Token]) -> Recipe {
    let (mut recipe, mut next) = (Recipe::default(), Parameter::default());
    while let Some(token) = header.split_off_first().filter(|token| **token != Token::Sign(':')) {
        match token {
            Token::Sign('+' | '*') => next.takes_the_rest = true,
            Token::Sign('$') => next.is_exported = true,
            Token::Sign('=') => {
                let default = tokens::value(&mut header, true).to_vec();
                recipe.parameters.last_mut().into_iter().for_each(|last| last.default.clone_from(&default));
            }
            Token::Name(name) => recipe.parameters.push(Parameter { name: name.clone(), ..std::mem::take(&mut next) }),
            _ => {}
        }
    }
    Recipe { dependencies: header.to_vec(), ..recipe }
}
