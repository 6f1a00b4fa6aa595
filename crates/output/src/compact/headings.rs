//! Lines of a test report that have no mark of their own: the names of groups, and RSpec's examples.

use super::line::{Line, Role, is_dispensable, mark};
use super::noise::{Class, Noise};
use super::shape::{first_word, fits_any};
use crate::trouble::sounds_like_trouble;

const GROUP: Noise = Noise { rule: "test.group", class: Class::TestDetail };
/// With fewer, a line that looks like a heading may as well be something that a test printed.
const MIN_GROUPS: usize = 5;
/// How much deeper each level of a report is indented.
const STEP: usize = 2;

pub(super) fn fold(lines: &mut [Line<'_>]) {
    rspec_examples(lines);
    let groups = passing_groups(lines);
    if groups.len() >= MIN_GROUPS {
        groups.into_iter().for_each(|at| mark(lines, at, Some(GROUP)));
    }
}

/// The headings below which every test passed. It reads upwards, so that it has seen a group before its heading.
fn passing_groups(lines: &[Line<'_>]) -> Vec<usize> {
    let mut groups = Vec::new();
    // The indents of lines that stay and whose heading is still to come, deepest last.
    let mut kept: Vec<usize> = Vec::new();
    let (mut below, mut is_all_passing) = (None::<(usize, bool)>, true);
    for (at, line) in lines.iter().enumerate().rev() {
        let (indent, text) = (line.indent(), line.trimmed());
        let has_kept_child = kept.last().is_some_and(|&child| child > indent);
        kept.truncate(kept.partition_point(|&child| child <= indent));
        // tape and Bun write a heading at the margin, above lines that are not indented.
        let is_flat = text.starts_with("# ") || (text.ends_with(':') && !text.contains(' ') && text.contains(".test."));
        let is_heading = match below {
            Some((depth, true)) if is_flat => depth == indent && is_all_passing,
            Some((depth, true)) => indent >= STEP && depth == indent + STEP && !has_kept_child,
            _ => false,
        };
        let folds = is_heading && is_dispensable(lines, at);
        if folds {
            groups.push(at);
        } else if line.noise.is_none() && kept.last() != Some(&indent) {
            kept.push(indent);
        }
        is_all_passing = is_flat || (is_all_passing && line.noise.is_some());
        below = Some((indent, folds || line.is(Class::Passed)));
    }
    groups
}

/// In RSpec's documentation format, an example that passed is a line with nothing below it and no verdict after it.
fn rspec_examples(lines: &mut [Line<'_>]) {
    let is_rspecs = |line: &Line<'_>| {
        let text = line.trimmed();
        (text.starts_with("Finished in ") && text.contains("(files took "))
            || (text.ends_with(')') && text.contains(" (FAILED - "))
    };
    let Some(last_sign) = lines.iter().rposition(is_rspecs) else { return };
    let opens_report =
        |line: &Line<'_>| fits_any(line.body(), "Failures:|Pending: ...|Finished in ...|Top # slowest ...");
    let end = lines.iter().position(opens_report).unwrap_or(last_sign);
    for at in 1..end {
        let Some([above, line, next, ..]) = lines.get(at - 1..) else { continue };
        let (indent, text) = (line.indent(), line.trimmed());
        let is_in_tree = indent >= STEP && indent % STEP == 0 && indent <= above.indent() + STEP && !line.follows_blank;
        let is_example = text.starts_with(|c: char| c.is_ascii_lowercase()) && !text.contains(['(', ':', '=']);
        let is_leaf = is_in_tree && is_example && next.indent() <= indent;
        if is_leaf
            && ((line.role == Role::Plain && opens_with_verb(text)) || is_dispensable(lines, at))
            && let Some(line) = lines.get_mut(at)
        {
            (line.noise, line.role) = (Some(Class::Passed.by("rspec.passed")), Role::Test);
        }
    }
}

/// "raises an error" is a test's name, where "connection refused" may be something that a test printed.
fn opens_with_verb(text: &str) -> bool {
    let first = first_word(text);
    matches!(first, "should" | "can" | "will")
        || (first.ends_with('s') && !first.ends_with("ss") && !sounds_like_trouble(first) && first != "status")
}
