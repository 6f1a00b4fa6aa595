//! Which values in a file or a variable are worth knowing.

use std::path::Path;

use super::KnownValue;
use crate::alphabet::{ends_with, holds, is_base64, is_url_safe};
use crate::{Finding, Kind, has_generated_word, is_public, is_secret_name, is_trivial, needles_of};

const FILE_RULE: &str = "protected-file-value";
const ENVIRONMENT_RULE: &str = "environment-value";
const PGPASS_FIELDS: usize = 5;
/// A shorter word under a name that says nothing is not taken for a secret.
const SHORTEST_UNNAMED: usize = 16;
/// How the names end whose generated values are no secrets: they identify something, or check it.
const IDENTIFIER_ENDINGS: &str = "id ids sid uuid guid arn url uri host hostname endpoint domain name user username \
    account tenant project org bucket region cluster server context namespace subscription issuer audience path dir \
    file version sha sha1 sha256 sha512 commit rev revision ref tag image digest hash checksum integrity fingerprint \
    thumbprint lineage etag address cert certificate certificate-data authority-data";

/// Finds the secrets in a text.
type Scan<'a> = &'a dyn Fn(&str) -> Vec<Finding>;

pub fn values_in_variable(name: &str, value: &str, scan: Scan<'_>) -> Vec<KnownValue> {
    if is_trivial(value) {
        return Vec::new();
    }
    // The name is judged with the value, since one such as `PWD` or `PASS` tells too little.
    let line = format!("{name}={value}");
    let mut secrets = scan(&line);
    // Unlike a line of text, a variable shows where its value ends.
    if is_secret_name(name) && !value.starts_with(['/', '~', '.', '$']) && !value.contains("://") {
        let is_password = holds(name.as_bytes(), "pass") || holds(name.as_bytes(), "secret");
        let first = secrets.first().map(|finding| finding.kind).or(is_password.then_some(Kind::Password));
        let (range, rule) = (name.len() + 1..line.len(), ENVIRONMENT_RULE.into());
        secrets.extend(first.map(|kind| Finding { range, kind, rule, certain: false }));
    }
    let private = secrets.into_iter().filter(|finding| !is_public(finding, "", &line));
    private.flat_map(|finding| values_of(&finding, &line, ENVIRONMENT_RULE, &format!("${name}"), true)).collect()
}

/// The secrets in a file that the model may not read.
pub fn values_in_file(file: &Path, text: &str, scan: Scan<'_>) -> Vec<KnownValue> {
    let named = with_names(file, text);
    let (text, origin) = (named.as_deref().unwrap_or(text), file.display().to_string());
    let secrets = scan(text).into_iter().map(|finding| (finding, true));
    let all = secrets.chain(generated_values(text).map(|finding| (finding, false)));
    let private = all.filter(|(finding, _)| !is_public(finding, "", text));
    let found = private.flat_map(|(finding, certain)| values_of(&finding, text, FILE_RULE, &origin, certain));
    // Elsewhere a sentence under such a name is a prompt or a message. In this file it is the secret.
    let phrases =
        text.lines().filter_map(quoted_phrase).flat_map(|(name, value)| values_in_variable(name, value, scan));
    found.chain(phrases.map(|value| KnownValue { rule: FILE_RULE, origin: origin.clone(), ..value })).collect()
}

/// The name and the value of a line such as `export NAME="several words"`.
fn quoted_phrase(line: &str) -> Option<(&str, &str)> {
    let (before, after) = line.split_once('=')?;
    let quote = after.chars().next().filter(|c| "\"'".contains(*c))?;
    let (name, value) = (before.rsplit(' ').next()?, after.get(1..)?.split(quote).next()?);
    (value.contains(' ') && is_secret_name(name)).then_some((name, value))
}

fn values_of(finding: &Finding, text: &str, rule: &'static str, origin: &str, certain: bool) -> Vec<KnownValue> {
    let secret = text.get(finding.range.clone()).filter(|_| finding.kind != Kind::PersonalData);
    let parts = secret.into_iter().flat_map(needles_of).flat_map(|part| [percent_decoded(&part), Some(part)]);
    let parts = parts.flatten().filter(|part| !is_trivial(part));
    parts.map(|text| KnownValue { text, kind: finding.kind, rule, origin: origin.to_owned(), certain }).collect()
}

/// A URL has its password escaped, and a program prints it without the escapes.
fn percent_decoded(value: &str) -> Option<String> {
    let decoded = percent_encoding::percent_decode_str(value).decode_utf8().ok()?;
    (decoded != value).then(|| decoded.into_owned())
}

/// In some files only its position marks a secret. This gives each a name, so that the scanner finds it.
fn with_names(file: &Path, text: &str) -> Option<String> {
    let word = text.trim();
    if file.ends_with(".pgpass") {
        let passwords = text.lines().filter_map(|line| line.splitn(PGPASS_FIELDS, ':').nth(PGPASS_FIELDS - 1));
        Some(passwords.map(|password| format!("PASSWORD={password}\n")).collect())
    } else {
        // A file such as `.vault-token` is the secret and nothing else.
        let is_one_word = !word.trim_end_matches('=').contains(|c: char| c.is_whitespace() || "=:{".contains(c));
        is_one_word.then(|| format!("SECRET={word}"))
    }
}

/// The lines of the form `name = value` whose value is one generated word.
fn generated_values(text: &str) -> impl Iterator<Item = Finding> {
    let is_around = |c: char| c.is_whitespace() || "\"',;".contains(c);
    let mut end = 0;
    text.split_inclusive('\n').filter_map(move |line| {
        let start = end;
        end += line.len();
        let (name, after) = line.split_once(['=', ':'])?;
        let unquoted = after.trim_start_matches(is_around);
        let value = unquoted.split(is_around).next()?;
        let name = name.trim_matches(is_around).as_bytes();
        let is_generated = value.len() >= SHORTEST_UNNAMED
            && value.bytes().all(|b| is_base64(b) || is_url_safe(b))
            && !value.starts_with('/')
            && has_generated_word(&value.replace('/', "+"));
        let identifies = || IDENTIFIER_ENDINGS.split(' ').any(|word| ends_with(name, word)) || holds(name, "public");
        let at = start + line.len() - unquoted.len();
        let finding =
            Finding { range: at..at + value.len(), kind: Kind::Token, rule: FILE_RULE.into(), certain: false };
        (is_generated && !identifies()).then_some(finding)
    })
}
