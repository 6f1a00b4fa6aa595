//! A client's own search tool, which is ripgrep with other defaults.

use hookgate_model::Search;
use hookgate_shell::Dialect;

use crate::action::Access;
use crate::collector::Collector;
use crate::contents::{Command, SEARCH_TOOL};
use crate::marked::Marked;
use crate::programs::{self, Invocation};

/// Counts as a read in every output mode: which files match a pattern spells out their contents, a guess at a time.
pub fn add(out: &mut Collector, cwd: &Marked, search: &Search<'_>) {
    let (first_step, path) = (out.trace.position(), Marked::new(search.path));
    let selecting: Vec<_> = search.globs.iter().filter(|glob| !glob.starts_with('!')).collect();
    out.tool_file(cwd, &path, Access::Read, selecting.is_empty());
    for glob in selecting {
        let selected = out.selection(&path, &Marked::new(glob));
        selected.iter().for_each(|selected| out.tool_file(cwd, selected, Access::Read, false));
    }
    out.trace.attribute(first_step, &out.actions, false, |steps| {
        let words = ripgrep_words(search);
        let call = Invocation::read("rg", programs::find("rg", Dialect::Bash), &words);
        Command { name: SEARCH_TOOL.to_owned(), ..Command::new(&call, &words, cwd.clone(), steps) }
    });
}

fn ripgrep_words(search: &Search<'_>) -> Vec<Marked> {
    let mut words = vec!["--regexp", search.pattern];
    words.extend(search.globs.iter().flat_map(|glob| ["--glob", glob]));
    words.extend(search.file_type.into_iter().flat_map(|kind| ["--type", kind]));
    let context = search.context.to_string();
    words.extend(["--context", &context]);
    let switches = [
        (!search.shows_lines, "--files-with-matches"),
        (search.ignores_case, "--ignore-case"),
        (search.takes_ignored, "--no-ignore"),
        (search.spans_lines, "--multiline"),
        (search.spans_lines, "--multiline-dotall"),
    ];
    words.extend(switches.into_iter().filter(|(is_on, _)| *is_on).map(|(_, name)| name));
    words.into_iter().map(Marked::new).collect()
}
