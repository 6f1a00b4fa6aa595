#![no_main]

use std::sync::LazyLock;

use hookgate_fuzz::project::Project;
use hookgate_packages::{Entry, Format, Source};
use hookgate_policy::Policy;
use serde_json::json;

static POLICY: LazyLock<Policy> = LazyLock::new(|| {
    let rule = "id = 'own.packages'\nverdict = 'deny'\nreason = 'Not approved.'\npackage = { name = '*' }
        unless = [{ package = { name = ['a*', '@a/*'] } }, { package = { registry = 'a.example' } }]";
    Policy::from_text("", &format!("[[rule]]\n{rule}")).unwrap()
});

const SETTINGS: [(&str, Format); 9] = [
    (".npmrc", Format::Npmrc),
    (".yml", Format::NpmYaml),
    ("bunfig.toml", Format::Bunfig),
    ("pip.conf", Format::PipConf),
    ("uv.toml", Format::UvToml),
    ("pdm.toml", Format::PdmToml),
    ("config.toml", Format::CargoConfig),
    ("env", Format::GoEnv),
    (".gemrc", Format::Gemrc),
];
const PASSWORD: &str = "zq7password";
/// How many bytes of a record one byte of a file may become.
const MAX_GROWTH: usize = 300;

fn format_of(path: &str) -> Option<Format> {
    let of_settings = || SETTINGS.iter().find(|(ending, _)| path.ends_with(ending)).map(|(_, format)| *format);
    Format::of_manifest(path).map(|(format, _)| format).or_else(of_settings)
}

fn address(entry: &Entry) -> Option<&str> {
    let source = match entry {
        Entry::Dependency(dependency) => dependency.source.as_ref()?,
        Entry::Registry(source) | Entry::Extra(source) | Entry::Named(_, source) => source,
        Entry::Include(path) => return Some(path),
        Entry::Private(_) => return None,
    };
    if let Source::Registry(location) | Source::Direct(location) = source { Some(location) } else { None }
}

fn check(format: Format, text: &str) {
    let entries = format.read(text);
    for entries in entries.iter().chain([&format.read_fragment(text)]) {
        let recorded = serde_json::to_string(entries).unwrap();
        assert!(recorded.len() <= MAX_GROWTH * (text.len() + 1), "{} bytes became {}", text.len(), recorded.len());
        assert_eq!(&serde_json::from_str::<Vec<Entry>>(&recorded).unwrap(), entries, "a record says something else");
    }
    // Line ends inside a string of several lines are part of its value.
    if !text.contains('\r') && !text.contains("'''") && !text.contains(r#"""""#) {
        assert_eq!(format.read(&text.replace('\n', "\r\n")), entries, "line ends change the entries");
    }
    // An address that is only the path of another one has no password.
    if text.lines().all(|line| line.matches("://").count() <= 1) {
        let with_passwords = format.read(&text.replace("https://", &format!("https://user:{PASSWORD}@")));
        let leak = with_passwords.iter().flatten().filter_map(address).find(|address| address.contains(PASSWORD));
        assert_eq!(leak, None, "an address keeps its password");
        let mut names = with_passwords.iter().flatten().filter_map(Entry::dependency).map(|found| &found.name);
        assert!(!names.any(|name| name == PASSWORD), "a password is taken for a name");
    }
}

hookgate_fuzz::fuzz_text!(|text| {
    let project = Project::parse(text);
    for (path, text) in &project.files {
        format_of(path).into_iter().for_each(|format| check(format, text));
    }
    // The command is either the text that an edit puts in place of the first file's last line, or one for a shell.
    match project.command.strip_prefix("edit ").zip(project.files.iter().next()) {
        Some((new, (path, text))) => {
            let edit = json!({ "file_path": path, "old_string": text.lines().last(), "new_string": new });
            project.decide_and_replay(&POLICY, "Edit", edit);
        }
        None => project.decide_and_replay(&POLICY, "Bash", json!({ "command": project.command })),
    }
});
