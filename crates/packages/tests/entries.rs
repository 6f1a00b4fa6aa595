//! What no entry may hold. How each format is read is tested with the rules on packages.
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

use hookgate_packages::{Dependency, Ecosystem, Format, Source};

#[test]
fn a_password_is_not_taken_for_a_name() {
    let expected = Dependency::new("x.example", Some(Source::Direct("x.example".into())));
    for url in ["https://user:unseen@x.example", "git+https://user:unseen@x.example/", "https://unseen@x.example?a"] {
        for ecosystem in [Ecosystem::Npm, Ecosystem::Pypi] {
            assert_eq!(ecosystem.dependency(url).as_ref(), Some(&expected), "{url}");
        }
    }
}

#[test]
fn an_address_inside_another_loses_its_password() {
    let through_proxy = Source::registry("https://proxy.example/https://user:unseen@x.example/all");
    assert_eq!(through_proxy, Source::Registry("proxy.example/https:/x.example/all".into()));
    let entries = Format::Gemfile.read("gem 'a', github: 'https://user:unseen@github.com/o/a/pull/1'").unwrap();
    assert_eq!(entries, [Dependency::new("a", Some(Source::Direct("github.com/o/a/pull/1".into()))).into()]);
}

#[test]
fn a_long_text_is_not_copied_into_many_entries() {
    let many = |piece: &str| (0..1_000).map(|n| piece.replace('#', &n.to_string())).collect::<String>();
    let long = "x".repeat(10_000);
    for (format, text) in [
        (Format::Gemfile, format!("source 'https://{long}' do\n{}end\n", many("gem 'g#'\n"))),
        (Format::Gemfile, format!("git 'https://{long}' do\n{}end\n", many("gem 'g#'\n"))),
        (Format::NpmYaml, format!("npmScopes:\n  {long}:\n{}", many("    npmRegistryServer: https://#\n"))),
        (Format::Pipfile, format!("[packages]\n{long} = [{}]\n", many("{index = 'i#'},"))),
    ] {
        let entries = format.read(&text).unwrap();
        assert_eq!(entries.len(), 1_000);
        // What is cut off counts as unknown, so no rule takes the start for the whole.
        let is_cut = |shown: String| shown.len() < 400 && shown.contains("xx$");
        assert!(entries.iter().map(|entry| format!("{entry:?}")).all(is_cut), "{format:?}");
    }
}
