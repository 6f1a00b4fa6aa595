//! What passing tests printed. It folds when it is a suite's habit, and stays when someone seems to have asked for it.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::console::{is_jest_alarm, origin_length};
use super::line::{Line, Role, is_dispensable, mark};
use super::noise::{Class, Noise};
use super::template::{hash, template};
use crate::trouble::announces_a_start;

pub(super) const OUTPUT: Noise = Noise { rule: "test.output", class: Class::Output };
/// With fewer tests that print, or fewer bytes, the output is likely what the tests were run for.
const MIN_SECTIONS: usize = 5;
const MIN_BYTES: usize = 1024;
/// A line is unusual if fewer than this many are like it.
const USUAL: usize = 3;
/// Unusual lines stay, such as one put in for debugging, unless they come to more than this.
const UNUSUAL_BYTES: usize = 1024;

/// What one passing test printed.
pub(super) struct Section {
    /// The line that names the test. It stays if any of `lines` does.
    pub heading: usize,
    pub lines: Range<usize>,
}

pub(super) fn fold(lines: &mut [Line<'_>], sections: &[Section]) {
    let size = |at: usize| lines.get(at).map_or(0, |line| line.span.end.offset - line.span.start.offset);
    let whole = |section: &Section| (section.heading..section.lines.end).map(size).sum::<usize>();
    if sections.len() < MIN_SECTIONS || sections.iter().map(whole).sum::<usize>() < MIN_BYTES {
        return;
    }
    let is_alarm = |section: &Section| lines.get(section.heading).is_some_and(is_jest_alarm);
    let printed = sections.iter().filter(|section| !is_alarm(section)).flat_map(|section| section.lines.clone());
    let candidates: Vec<(usize, u64)> = printed
        .filter(|&at| is_dispensable(lines, at))
        .filter_map(|at| Some((at, lines.get(at)?.trimmed())))
        .filter(|(_, text)| !(announces_a_start(text) && (text.contains("est ") || text.contains("EST "))))
        .map(|(at, text)| (at, template(0, without_test_name(text))))
        .collect();
    let mut counts: HashMap<u64, usize> = HashMap::new();
    candidates.iter().for_each(|&(_, template)| *counts.entry(template).or_default() += 1);
    let is_unusual = |template: u64| counts.get(&template).is_none_or(|&count| count < USUAL);
    let unusual = candidates.iter().filter(|&&(_, template)| is_unusual(template)).map(|&(at, _)| size(at));
    let keeps_unusual = unusual.sum::<usize>() <= UNUSUAL_BYTES;
    for &(at, _) in candidates.iter().filter(|&&(_, template)| !(keeps_unusual && is_unusual(template))) {
        mark(lines, at, Some(OUTPUT));
    }
    let mut shown = HashSet::new();
    for section in sections {
        fold_echo(lines, section, &mut shown);
        settle_heading(lines, section);
    }
}

/// Folds what is left of a section if earlier sections have shown every line of it.
fn fold_echo(lines: &mut [Line<'_>], section: &Section, shown: &mut HashSet<u64>) {
    let origin = lines.get(section.heading).zip(lines.get(section.lines.clone()));
    let end = section.lines.end - origin.map_or(0, |(heading, printed)| origin_length(heading, printed));
    let Some(printed) = lines.get_mut(section.lines.start..end) else { return };
    let key = |line: &Line<'_>| hash(line.stream, line.body());
    let left = || printed.iter().filter(|line| line.noise.is_none());
    if left().all(|line| line.role != Role::Diff && shown.contains(&key(line))) {
        let left = printed.iter_mut().filter(|line| line.noise.is_none());
        left.for_each(|line| line.noise = Some(Class::Echo.by("test.output-repeat")));
    } else {
        shown.extend(left().map(key));
    }
}

/// pytest, libtest and unittest leave the test's name on the first line that it prints.
fn without_test_name(line: &str) -> &str {
    let after_id = || line.split_once(' ').filter(|(id, _)| id.contains("::"));
    line.split_once(" ...").or_else(after_id).map_or(line, |(_, printed)| printed.trim_ascii_start())
}

fn settle_heading(lines: &mut [Line<'_>], section: &Section) {
    let at = section.heading;
    let Some(heading) = lines.get(at) else { return };
    let printed = lines.get(section.lines.clone()).unwrap_or_default();
    let message_end = section.lines.end - origin_length(heading, printed);
    let is_all_folded = printed.iter().take(message_end - section.lines.start).all(|line| line.noise.is_some());
    let may_fold = heading.role == Role::Test || is_dispensable(lines, at) || heading.noise.is_some();
    if is_all_folded && may_fold {
        let noise = heading.noise.or(Some(OUTPUT));
        mark(lines, at, noise);
        (message_end..section.lines.end).for_each(|frame| mark(lines, frame, Some(OUTPUT)));
    } else {
        mark(lines, at, None);
    }
}
