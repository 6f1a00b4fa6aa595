//! What CI, `docker build` and task runners put before each line of the programs that they run.

use crate::log_line::is_level;
use crate::normalize::leading_timestamp;
use crate::trouble::sounds_like_trouble;

/// A timestamp, a build step and a task's name can all be there.
const MAX_PREFIXES: usize = 3;
const LONGEST_LABEL: usize = 80;

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Prefixed<'a> {
    /// Which of several programs printed the line. Empty when nothing says so.
    pub label: &'a str,
    pub stamp: &'a str,
    /// What the program printed, with its indent.
    pub body: &'a str,
}

pub(crate) fn split(line: &str) -> Prefixed<'_> {
    let mut parts = Prefixed { body: line, ..Prefixed::default() };
    for _ in 0..MAX_PREFIXES {
        if let Some((stamp, rest)) = leading_timestamp(parts.body).filter(|_| parts.stamp.is_empty()) {
            (parts.stamp, parts.body) = (stamp, rest);
        } else if let Some((label, rest)) = label(parts.body).filter(|(label, _)| !sounds_like_trouble(label)) {
            (parts.label, parts.body) = (label, rest);
        } else {
            break;
        }
    }
    parts
}

fn label(line: &str) -> Option<(&str, &str)> {
    let first = *line.as_bytes().first()?;
    if !first.is_ascii_alphabetic() && !matches!(first, b'#' | b'[' | b'@') {
        return None;
    }
    let (word, rest) = line.split_at_checked(line.bytes().take(LONGEST_LABEL).position(|byte| byte == b' ')?)?;
    let rest = rest.get(1..)?;
    match first {
        b'#' => docker_step(word, rest),
        b'[' => is_bracketed_name(word).then_some((word, rest)),
        b'A'..=b'Z' => actions_job(line),
        _ if word.ends_with(':') => is_task(word, rest).then_some((word, rest)),
        _ => compose_service(word, rest).or_else(|| workspace_script(word, rest)).or_else(|| actions_job(line)),
    }
}

/// `#12 3.456 `
fn docker_step<'a>(step: &'a str, rest: &'a str) -> Option<(&'a str, &'a str)> {
    let (seconds, rest) = rest.split_once(' ').unwrap_or((rest, ""));
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    (is_number(step.get(1..)?) && is_number(seconds) && seconds != "...").then_some((step, rest))
}

/// `[api] ` or `[0] `, as concurrently and npm-run-all write it. A level, a verdict or a counter is part of the line.
fn is_bracketed_name(word: &str) -> bool {
    word.strip_prefix('[').and_then(|word| word.strip_suffix(']')).is_some_and(|name| {
        let is_counter = name.starts_with(|c: char| c.is_ascii_digit()) && name.contains(['/', '%']);
        name.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '@')
            && !(is_counter || is_level(name.as_bytes()) || name == "PASS" || name.starts_with("gw"))
    })
}

/// Turborepo's `web:test: ` and Nx's `@shop/web: `. A plain `web: ` could be anything, so it needs a verdict after it.
fn is_task(word: &str, rest: &str) -> bool {
    let name = word.trim_end_matches(':');
    let is_verdict = || ["✓ ", "✔ ", "PASS "].iter().any(|verdict| rest.trim_ascii_start().starts_with(verdict));
    !name.contains("::") && (name.contains([':', '/', '@']) || is_verdict())
}

/// `api-1  | `
fn compose_service<'a>(word: &'a str, rest: &'a str) -> Option<(&'a str, &'a str)> {
    let body = rest.trim_ascii_start().strip_prefix('|')?;
    let body = body.strip_prefix(' ').or(body.is_empty().then_some(body))?;
    (!matches!(word, "stdout" | "stderr")).then_some((word, body))
}

/// `packages/web test: `, as pnpm and Bun write it.
fn workspace_script<'a>(package: &'a str, rest: &'a str) -> Option<(&'a str, &'a str)> {
    if !matches!(rest.as_bytes().first_chunk()?, b"test" | b"buil" | b"lint" | b"chec" | b"type" | b"dev:") {
        return None;
    }
    let (script, body) = rest.split_once(' ').unwrap_or((rest, ""));
    (script.ends_with(':') && !matches!(package, "test" | "ok" | "at") && !package.contains("::"))
        .then_some((package, body))
}

/// The job and the step that `gh run view --log` puts before a line's timestamp.
fn actions_job(line: &str) -> Option<(&str, &str)> {
    let second_tab = memchr::memchr_iter(b'\t', line.as_bytes()).nth(1)?;
    let (label, rest) = line.split_at_checked(second_tab + 1)?;
    leading_timestamp(rest).map(|_| (label, rest))
}
