//! Lines of a log that differ only in numbers or ids. The first, the last and those that stand out stay.

use std::collections::HashMap;

use super::line::{Line, Role, is_dispensable, mark};
use super::noise::Class;
use super::template::{fields, template};
use crate::log_line::is_row;
use crate::trouble::announces_a_start;

const MIN_LINES: usize = 8;
/// A line with more numbers than this is data.
const MAX_FIELDS: usize = 16;
/// A number that changes on at most one line in this many is a state, such as a status code, and each change stays.
const STEADY: usize = 4;
/// A number that gains or loses this many digits stands out.
const JUMP_DIGITS: usize = 2;

/// The lines that have one template.
#[derive(Default)]
struct Group {
    count: usize,
    last: usize,
    /// How often each field differs from the line before.
    changes: [usize; MAX_FIELDS],
}

/// How a line differs from the one before it in its group.
#[derive(Default)]
struct Difference {
    /// One bit for each field.
    fields: u16,
    stands_out: bool,
}

/// In the answer of a command that prints data, only a line with a stamp can be a log's.
pub(super) fn fold(lines: &mut [Line<'_>], is_data: bool) {
    let mut candidates = candidates(lines);
    candidates.retain(|&at| !is_data || lines.get(at).is_some_and(|line| !line.stamp().is_empty()));
    if candidates.len() < MIN_LINES {
        return;
    }
    let (mut numbers, mut groups, mut members) = (HashMap::new(), Vec::<Group>::new(), Vec::new());
    for (at, line) in candidates.into_iter().filter_map(|at| Some((at, lines.get(at)?))) {
        let number = *numbers.entry(template(line.stream, line.body())).or_insert(groups.len());
        if number == groups.len() {
            groups.push(Group { count: 1, last: at, ..Group::default() });
        } else if let Some(group) = groups.get_mut(number) {
            let difference = compare(lines.get(group.last).map_or("", Line::body), line.body());
            for (field, changes) in group.changes.iter_mut().enumerate() {
                *changes += usize::from(difference.fields >> field & 1);
            }
            (group.count, group.last) = (group.count + 1, at);
            members.push((at, number, difference));
        }
    }
    let is_routine = |(at, number, difference): &(usize, usize, Difference)| {
        groups.get(*number).is_some_and(|group| {
            let mut changed = group.changes.iter().enumerate().filter(|(field, _)| difference.fields >> field & 1 == 1);
            // Lines that are all the same are left to fold as repeats, which says more.
            let varies = group.changes.iter().any(|&changes| changes > 0);
            let is_run = |line: &Line<'_>| lines.get(at - 1).is_some_and(|above| above.body() == line.body());
            group.count >= MIN_LINES
                && (varies || !lines.get(*at).is_some_and(is_run))
                && *at != group.last
                && !difference.stands_out
                && changed.all(|(_, &changes)| changes * STEADY > group.count)
        })
    };
    // The line before a failure says what was being done.
    let is_context = |at: usize| lines.get(at + 1).is_some_and(Line::is_trouble);
    let routine = members.iter().filter(|member| is_routine(member)).map(|member| member.0);
    let noise: Vec<usize> = routine
        .filter(|&at| is_dispensable(lines, at) && !is_context(at))
        .filter(|&at| lines.get(at).is_some_and(|line| !announces_a_start(line.body())))
        .collect();
    noise.into_iter().for_each(|at| mark(lines, at, Some(Class::Similar.by("similar"))));
}

/// Lines that are plainly a log's, and prose that has a passing test before it and after it.
fn candidates(lines: &[Line<'_>]) -> Vec<usize> {
    let mut found = Vec::new();
    let (mut start, mut follows_pass) = (0, false);
    for stretch in lines.split_inclusive(|line| line.role == Role::Test) {
        let ends_in_pass = stretch.last().is_some_and(|line| line.is(Class::Passed));
        let is_among_passes = follows_pass && ends_in_pass && !stretch.iter().any(is_failed_test);
        let is_prose = |line: &Line<'_>| line.trimmed().starts_with(char::is_alphabetic) && !is_row(line.body());
        let is_candidate = |line: &Line<'_>| {
            line.role == Role::Plain
                && line.noise.is_none()
                && (line.is_logged() || (is_among_passes && is_prose(line)))
        };
        found.extend((start..).zip(stretch).filter(|(_, line)| is_candidate(line)).map(|(at, _)| at));
        (start, follows_pass) = (start + stretch.len(), ends_in_pass);
    }
    found
}

fn is_failed_test(line: &Line<'_>) -> bool {
    let text = line.trimmed();
    let is_numbered = text.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with(") ");
    text.starts_with(['✗', '✘', '✕', '✖', '×', '●'])
        || text.starts_with("(fail)")
        || text.starts_with("not ok")
        || text.contains("FAIL")
        || is_numbered
}

fn compare(before: &str, line: &str) -> Difference {
    let mut difference = Difference::default();
    let digits = |field: &str| {
        let is_number = field.bytes().all(|byte| !byte.is_ascii_alphabetic());
        is_number.then(|| field.bytes().take_while(u8::is_ascii_digit).count())
    };
    for (number, (old, new)) in fields(before).zip(fields(line)).enumerate() {
        let (old, new) = (before.get(old).unwrap_or_default(), line.get(new).unwrap_or_default());
        if number == MAX_FIELDS {
            return Difference { stands_out: true, ..difference };
        }
        if old != new {
            difference.fields |= 1 << number;
            difference.stands_out |=
                digits(old).zip(digits(new)).is_some_and(|(old, new)| old.abs_diff(new) >= JUMP_DIGITS);
        }
    }
    difference
}
