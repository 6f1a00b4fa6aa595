//! Programs that serve a folder, or publish it.

use hookgate_git::IgnoreRules;
use hookgate_model::parse_json;

use super::filter::{Choice, Entry, Filter};
use crate::contents::command::Command;
use crate::contents::disk::{Disk, absolute, ancestors};
use crate::contents::options::known;
use crate::{FileKind, Run};

struct Publisher {
    /// The programs, separated by `|`.
    programs: &'static str,
    /// The words that follow.
    subcommand: &'static str,
    /// It publishes only with one of these options.
    needs: &'static str,
    /// The option that names the folder. If it is empty, the first operand does.
    folder: &'static str,
    /// The folder, if none is named.
    default: Option<&'static str>,
    takes_hidden: bool,
    ignore_files: &'static [&'static str],
    /// What it always leaves out, in the form of an ignore file.
    skips: &'static str,
    advice: &'static str,
}

const SERVER: Publisher = Publisher {
    programs: "",
    subcommand: "",
    needs: "",
    folder: "",
    default: Some("."),
    takes_hidden: true,
    ignore_files: &[],
    skips: "",
    advice: "Everything in the folder would be published. Name a folder without",
};
const NPM: Publisher = Publisher {
    programs: "npm|pnpm|yarn|bun",
    subcommand: "publish",
    ignore_files: &[".npmignore|.gitignore"],
    skips: ".git\n/node_modules\n.npmrc",
    advice: "List what to publish under `files` in package.json. Without that, add to .npmignore, or to .gitignore if there is none:",
    ..SERVER
};
const VERCEL: Publisher = Publisher {
    programs: "vercel",
    subcommand: "deploy",
    ignore_files: &[".vercelignore"],
    skips: ".git\nnode_modules\n.next\n.vercel\n.venv\nvenv\n.cache\n.env.local\n.env.*.local",
    advice: "To leave such files out, add a line to .vercelignore for each of:",
    ..SERVER
};
const GCLOUD: Publisher = Publisher {
    programs: "gcloud",
    folder: "--source",
    ignore_files: &[".gcloudignore|.gitignore"],
    skips: ".git",
    advice: "To leave such files out, add a line to .gcloudignore, or to .gitignore if there is none, for each of:",
    ..SERVER
};

const PUBLISHERS: [Publisher; 22] = [
    Publisher { programs: "http.server", folder: "--directory", ..SERVER },
    Publisher { programs: "http-server|serve|servor|sirv", ..SERVER },
    Publisher { programs: "miniserve|live-server", takes_hidden: false, ..SERVER },
    Publisher { programs: "php", needs: "-S", folder: "-t", ..SERVER },
    Publisher { programs: "httpd", needs: "-p|-h", folder: "-h", ..SERVER },
    Publisher { programs: "ruby", ..SERVER },
    Publisher { programs: "caddy", subcommand: "file-server", folder: "--root|-r", ..SERVER },
    Publisher { programs: "ngrok", subcommand: "http", default: None, ..SERVER },
    Publisher { programs: "rclone", subcommand: "serve http", default: None, ..SERVER },
    Publisher {
        programs: "surge",
        takes_hidden: false,
        ignore_files: &[".surgeignore"],
        skips: "node_modules",
        ..SERVER
    },
    Publisher { programs: "gh-pages", folder: "-d|--dist", default: None, takes_hidden: false, ..SERVER },
    Publisher {
        programs: "netlify|ntl",
        subcommand: "deploy",
        folder: "-d|--dir",
        default: None,
        takes_hidden: false,
        ..SERVER
    },
    Publisher {
        programs: "wrangler",
        subcommand: "pages deploy",
        default: None,
        skips: ".git\nnode_modules",
        ..SERVER
    },
    Publisher {
        programs: "railway",
        subcommand: "up",
        ignore_files: &[".railwayignore", ".gitignore"],
        skips: ".git\nnode_modules",
        advice: "To leave such files out, add a line to .railwayignore for each of:",
        ..SERVER
    },
    NPM,
    Publisher { programs: "yarn", subcommand: "npm publish", ..NPM },
    VERCEL,
    Publisher { subcommand: "", ..VERCEL },
    Publisher { subcommand: "run deploy", default: None, ..GCLOUD },
    Publisher { subcommand: "functions deploy", ..GCLOUD },
    Publisher { subcommand: "app deploy", ignore_files: &[".gcloudignore"], ..GCLOUD },
    Publisher { subcommand: "builds submit", folder: "", ..GCLOUD },
];

impl Publisher {
    fn of(run: &Run) -> Option<&'static Self> {
        PUBLISHERS.iter().find(|publisher| {
            let mut words = run.words.iter().map(|word| word.text.as_str());
            publisher.programs.split(['|']).any(|program| run.program == program)
                && publisher.subcommand.split_terminator(' ').all(|wanted| words.next() == Some(wanted))
                && (run.program != "ruby" || run.options.iter().any(|option| option.value.as_deref() == Some("httpd")))
        })
    }
}

/// Whether the program takes the files of a folder that is none of its reads.
pub fn is_publisher(run: &Run) -> bool {
    let subcommand = run.words.first().map_or("", |word| &word.text);
    (run.program == "git" && matches!(subcommand, "add" | "commit" | "grep" | "archive"))
        || crate::contents::lines::lists_files(run)
        || Publisher::of(run).is_some()
}

pub fn of<'a>(command: &'a Command, disk: Disk<'a>) -> Option<(String, Filter<'a>)> {
    let (publisher, options) = (Publisher::of(&command.run)?, command.options());
    let is_wanted = publisher.needs.is_empty() || options.has(publisher.needs);
    if !is_wanted || options.has("--dry-run|--help|--version|--prebuilt") {
        return None;
    }
    let is_folder = |path: &String| disk.files.kind(path) == Some(FileKind::Folder);
    let place = |word: &str| absolute(&command.cwd, word.trim_start_matches("file://"));
    let operands = command.run.words.iter().skip(publisher.subcommand.split_terminator(' ').count());
    let mut operands = operands.map(|word| (known(&word.text).map(|text| place(&text)), word.maybe_value));
    // A word after an option that the data lacks is the folder if there is one of that name.
    let named = match publisher.folder {
        "" => operands
            .find(|(path, maybe_value)| !maybe_value || path.as_ref().is_some_and(is_folder))
            .map(|(path, _)| path),
        names => options.named_values(names).last().map(|(_, word)| word.map(|word| place(&word))),
    };
    let public = Some(place("public")).filter(|public| command.run.program == "http-server" && is_folder(public));
    let mut root = named.or_else(|| public.or_else(|| publisher.default.map(place)).map(Some))??;

    let mut filter = Filter {
        takes_hidden: publisher.takes_hidden || options.has("--hidden|--dotfiles"),
        follows_links: publisher.ignore_files.is_empty(),
        ignore_files: publisher.ignore_files.to_vec(),
        advice: publisher.advice,
        ..Filter::everything()
    };
    let mut listed = None;
    if publisher.subcommand.ends_with("publish") {
        // Which packages of a workspace are meant is not worked out.
        Some(()).filter(|()| is_folder(&root) && !options.has("--workspace|--workspaces|--recursive|--filter"))?;
        let manifest = |folder: &str| Some((folder.to_owned(), disk.list_file(&format!("{folder}/package.json"))?));
        let (package, manifest) = ancestors(&root).find_map(manifest)?;
        listed = listed_files(&package, &manifest);
        root = package;
    }
    // A list of files outranks the ignore file beside it.
    if listed.is_some() {
        filter.ignore_files.clear();
    }
    let (skipped, top) = (IgnoreRules::default().with(&root, publisher.skips), root.clone());
    let choose = move |entry: &Entry<'_>| {
        let is_listed = |rules: &IgnoreRules| {
            let mut paths = ancestors(entry.path).take_while(|path| path.len() > top.len());
            entry.is_folder || paths.find_map(|path| rules.verdict(path, path != entry.path)) == Some(true)
        };
        Choice::skip_if(
            skipped.verdict(entry.path, entry.is_folder) == Some(true) || !listed.as_ref().is_none_or(is_listed),
        )
    };
    Some((root, filter.choosing(choose)))
}

/// The `files` of a package.json, as rules that fit what is published.
fn listed_files(package: &str, manifest: &str) -> Option<IgnoreRules> {
    let manifest = parse_json(manifest.as_bytes()).ok()?;
    let globs = manifest.get("files")?.as_array()?.iter().filter_map(|glob| glob.as_str());
    let anchored =
        globs.flat_map(|glob| crate::glob::alternatives(glob).unwrap_or_else(|| vec!["*".to_owned()])).map(|glob| {
            match glob.strip_prefix('!') {
                Some(_) => glob,
                None if glob == "." => "*".to_owned(),
                None => format!("/{}", glob.trim_start_matches("./").trim_start_matches('/')),
            }
        });
    Some(IgnoreRules::default().with(package, &anchored.collect::<Vec<_>>().join("\n")))
}
