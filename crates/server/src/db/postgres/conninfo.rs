//! Reads a connection string in the two forms that libpq has: a URL, or `keyword=value` pairs.
//!
//! No error quotes a value, since a password with a stray character can end up in any of them.

use anyhow::{Context, Result, bail};
use percent_encoding::percent_decode_str;

pub type Pairs = Vec<(String, String)>;

/// A text that is in neither form is the name of a database, as it is to `psql`.
pub fn parse(text: &str) -> Result<Pairs> {
    let text = text.trim();
    match ["postgresql://", "postgres://"].iter().find_map(|scheme| text.strip_prefix(scheme)) {
        Some(rest) => parse_url(rest),
        None if text.contains("://") && !text.split("://").next().is_some_and(|start| start.contains('=')) => {
            bail!("a URL must start with postgresql:// or postgres://")
        }
        None if text.is_empty() || text.contains('=') => parse_keywords(text),
        None => Ok(vec![("dbname".to_owned(), text.to_owned())]),
    }
}

/// The `url` crate does not take a list of hosts.
fn parse_url(url: &str) -> Result<Pairs> {
    let (credentials, rest) = url.split_once('@').filter(|(before, _)| !before.contains('/')).unwrap_or(("", url));
    let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
    let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
    let (servers, dbname) = rest.split_once('/').unwrap_or((rest, ""));
    let (hosts, ports): (Vec<_>, Vec<_>) = servers.split(',').map(host_and_port).unzip();
    let (host, port) = (hosts.join(","), ports.join(","));
    let parts = [("user", user), ("password", password), ("host", &host), ("port", &port), ("dbname", dbname)];
    let mut encoded: Vec<_> = parts.into_iter().filter(|(_, value)| !value.is_empty()).collect();
    for parameter in query.split('&').filter(|parameter| !parameter.is_empty()) {
        encoded.push(match parameter.split_once('=').context("a parameter of the URL has no `=`")? {
            ("ssl", "true") => ("sslmode", "require"),
            pair => pair,
        });
    }
    let decode = |text| percent_decode_str(text).decode_utf8().map(String::from).context("a %-escape is not UTF-8");
    encoded.into_iter().map(|(keyword, value)| Ok((decode(keyword)?, decode(value)?))).collect()
}

fn host_and_port(server: &str) -> (&str, &str) {
    match server.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        Some((address, rest)) => (address, rest.strip_prefix(':').unwrap_or(rest)),
        None => server.split_once(':').unwrap_or((server, "")),
    }
}

fn parse_keywords(mut text: &str) -> Result<Pairs> {
    let mut pairs = Vec::new();
    while !text.is_empty() {
        let split = text.split_once('=').map(|(keyword, rest)| (keyword.trim_end(), rest.trim_start()));
        let (keyword, rest) = split
            .filter(|(keyword, _)| !keyword.contains(char::is_whitespace))
            .context("a word has no `=` after it; put a value with spaces in single quotes")?;
        let (value, rest) = match rest.strip_prefix('\'') {
            Some(quoted) => {
                let (value, rest) = unescape_until(quoted, |letter| letter == '\'');
                (value, rest.context("a quote is not closed")?)
            }
            None => {
                let (value, rest) = unescape_until(rest, char::is_whitespace);
                (value, rest.unwrap_or_default())
            }
        };
        pairs.push((keyword.to_owned(), value));
        text = rest.trim_start();
    }
    Ok(pairs)
}

/// The text before the first end that no backslash escapes, and the text after that end, if there is one.
pub fn unescape_until(text: &str, is_end: impl Fn(char) -> bool) -> (String, Option<&str>) {
    let (mut value, mut letters) = (String::new(), text.chars());
    while let Some(letter) = letters.next() {
        match letter {
            '\\' => value.push(letters.next().unwrap_or('\\')),
            _ if is_end(letter) => return (value, Some(letters.as_str())),
            _ => value.push(letter),
        }
    }
    (value, None)
}
