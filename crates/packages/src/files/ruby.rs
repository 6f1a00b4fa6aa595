//! A `Gemfile` or gemspec, as far as it is made of plain calls, and `.gemrc`.

use super::{shortened, uncommented, unquoted};
use crate::{Dependency, Entry, Source};

/// What a gem's options, or a block around it, say of where it comes from.
#[derive(Clone)]
enum Origin {
    Settings,
    Folder,
    Source(Source),
}

pub fn gemfile(text: &str) -> Vec<Entry> {
    let lines: Vec<&str> = text.lines().map(|line| uncommented(line, "#")).collect();
    let statements = lines.join("\n").replace(",\n", ", ").replace("(\n", "(");
    let (mut entries, mut blocks) = (Vec::new(), Vec::<Origin>::new());
    for statement in statements.split(['\n', ';']).map(str::trim) {
        let (method, arguments) = statement.split_at(statement.find([' ', '(', '"', '\'']).unwrap_or(statement.len()));
        let outer = blocks.last().cloned().unwrap_or(Origin::Settings);
        let own = first_string(arguments).and_then(|value| origin(method, value));
        let is_gem = method == "gem" || (method.contains(".add_") && method.ends_with("dependency"));
        if statement.ends_with(" do")
            || statement.ends_with('|')
            || matches!(method, "if" | "unless" | "case" | "begin")
        {
            blocks.push(own.map_or(outer, for_block));
        } else if method == "end" {
            blocks.pop();
        } else if let Some(Origin::Source(source)) = own.filter(|_| method == "source") {
            entries.extend([Entry::Registry(source.clone()), Entry::Extra(source)]);
        } else if is_gem && !arguments.trim_start().starts_with('=') {
            // Only Ruby can tell a name that is computed.
            let is_written_out = arguments.trim_start_matches([' ', '(']).starts_with(['"', '\'']);
            let name = &first_string(arguments).filter(|_| is_written_out).unwrap_or("$").replace("#{", "${");
            match arguments.split(',').skip(1).find_map(option).unwrap_or(outer) {
                Origin::Settings => entries.push(Dependency::new(name, None).into()),
                Origin::Source(source) => entries.push(Dependency::new(name, Some(source)).into()),
                Origin::Folder => {}
            }
        }
    }
    entries
}

fn for_block(mut origin: Origin) -> Origin {
    if let Origin::Source(Source::Registry(location) | Source::Direct(location)) = &mut origin {
        *location = shortened(location);
    }
    origin
}

fn first_string(text: &str) -> Option<&str> {
    text.split(['"', '\'']).nth(1)
}

/// `git: "URL"` or `:git => "URL"`.
fn option(text: &str) -> Option<Origin> {
    origin(text.trim_start_matches([' ', ':']).split([':', ' ', '=']).next()?, first_string(text)?)
}

fn origin(key: &str, value: &str) -> Option<Origin> {
    Some(match key {
        "path" => Origin::Folder,
        "source" => Origin::Source(Source::registry(value)),
        "git" => Origin::Source(Source::direct(value)),
        // It also takes the URL of a pull request.
        "github" if value.contains("://") => Origin::Source(Source::direct(value)),
        "github" => Origin::Source(Source::direct(&format!("https://github.com/{value}"))),
        _ => return None,
    })
}

pub fn gemrc(text: &str) -> Vec<Entry> {
    let after = text.lines().skip_while(|line| !line.trim_start_matches(':').starts_with("sources:")).skip(1);
    let urls = after.map_while(|line| line.trim_start().strip_prefix("- ")).map(|url| Source::registry(unquoted(url)));
    urls.flat_map(|source| [Entry::Registry(source.clone()), Entry::Extra(source)]).collect()
}
