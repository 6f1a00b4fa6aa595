//! Compares a rule's path glob with a path that may itself hold wildcards and holes.

use hookgate_actions::glob::{self, Case};
use hookgate_actions::{Access, FileAccess, FileKind, HostMachine, Marked, Root, marks, paths};

use super::question::Question;

const PLACEHOLDERS: [(&str, Root); 4] =
    [("~", Root::Home), ("{project}", Root::Project), ("{temp}", Root::Temp), ("{hookgate}", Root::Own)];

/// `States` has one bit for each segment of a glob and of its root, so a glob cannot be longer than this.
const MAX_SEGMENTS: usize = 48;

/// A wildcard name with fewer fixed characters before its dot, such as `a*`, targets no particular file.
const MIN_AIMED_STEM: usize = 3;

/// Validates a glob as it was written, and gives Windows paths their one spelling.
pub fn checked(written: &str) -> Result<String, String> {
    let (sign, glob) = written.strip_prefix('!').map_or(("", written), |rest| ("!", rest));
    let glob = match paths::from_windows(&Marked::new(glob)) {
        Some(unix) => unix.plain().into_owned(),
        None if glob.starts_with("~\\") => glob.replace('\\', "/"),
        None => glob.to_owned(),
    };
    let rest = without_root(&glob);
    let group = rest.split('{').skip(1).filter_map(|after| after.split_once('}')).find(|(name, _)| !name.contains(','));
    if let Some((name, _)) = group.filter(|_| !rest.contains("\\{")) {
        return Err(format!(
            "`{{{name}}}` has no meaning here; a path may start with ~, {{project}}, {{temp}} or {{hookgate}}"
        ));
    }
    if glob.is_empty() || glob.starts_with('$') || paths::segments(rest).any(|name| name == "..") {
        return Err(format!("`{written}` matches no path; start it with /, ~, {{project}} or **, and leave out `..`"));
    }
    if paths::segments(rest).count() > MAX_SEGMENTS {
        return Err(format!("a path pattern has at most {MAX_SEGMENTS} segments"));
    }
    Ok([sign, &glob].concat())
}

pub fn without_root(glob: &str) -> &str {
    split_root(glob).map_or(glob, |(_, rest)| rest)
}

/// The globs without braces or a placeholder that one stands for. The root is left out where a name follows it.
pub fn spelt_out(glob: &str, host: &HostMachine) -> Vec<String> {
    let all = glob::alternatives(without_root(glob)).unwrap_or_else(|| vec!["**".to_owned()]);
    let with_roots = |rest: String| match split_root(glob) {
        Some((root, _)) if rest.chars().all(|c| "/*".contains(c)) => {
            host.roots(root).iter().map(|folder| marks::as_glob(folder) + &rest).collect()
        }
        _ => vec![rest],
    };
    all.into_iter().flat_map(with_roots).collect()
}

fn split_root(glob: &str) -> Option<(Root, &str)> {
    PLACEHOLDERS.iter().find_map(|&(name, root)| {
        glob.strip_prefix(name).filter(|rest| rest.is_empty() || rest.starts_with('/')).map(|rest| (root, rest))
    })
}

/// What an action on a folder does to the paths below it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    Itself,
    /// It affects them all, unless the folder holds the project or a home: `grep -r x .` targets no one file.
    Nearby,
    Everything,
}

impl Extent {
    pub fn of(file: &FileAccess) -> Self {
        match file.access {
            Access::Move => Self::Everything,
            _ if !file.recursive => Self::Itself,
            Access::Delete => Self::Everything,
            _ => Self::Nearby,
        }
    }
}

/// One segment of a rule's glob.
#[derive(Clone, Copy)]
enum Step<'a> {
    /// Part of a root, which is never a pattern.
    Literal(&'a str),
    Glob(&'a str),
    AnyDepth,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fit {
    No,
    /// It matches only because the path's segment, such as `*.json`, could be many things.
    Loose,
    /// It matches because the rule's segment takes any name.
    Trivial,
    /// The path's segment names what the rule's segment names.
    Aimed,
}

/// The positions in the glob that the path's segments so far can reach, as bit sets. There is one set for each [`Fit`].
#[derive(Clone, Copy, Default)]
struct States {
    plain: u128,
    loose: u128,
    aimed: u128,
}

pub struct Subject<'a> {
    path: &'a str,
    names: Vec<&'a str>,
    literal: bool,
    rooted: bool,
    on_drive: bool,
    takes_tree: bool,
    host: &'a HostMachine,
}

impl<'a> Subject<'a> {
    pub fn new(path: &'a str, extent: Extent, host: &'a HostMachine) -> Self {
        let is_wide = || host.homes().iter().chain(host.project()).any(|root| paths::is_within(root, path));
        Self {
            path,
            names: paths::segments(path).collect(),
            literal: marks::is_literal(path),
            rooted: path.starts_with('/'),
            on_drive: paths::drive(path).is_some(),
            takes_tree: extent == Extent::Everything || (extent == Extent::Nearby && !is_wide()),
            host,
        }
    }

    pub fn fits(&self, glob: &str, question: Question) -> bool {
        if self.literal && !self.takes_tree && self.lacks_a_name_of(without_root(glob)) {
            return false;
        }
        match split_root(glob) {
            Some((root, rest)) => glob::any_alternative(rest, |rest| self.fits_below(root, rest, question)),
            None => glob::any_alternative(glob, |glob| match glob {
                _ if glob.starts_with('/') => self.may_be_rooted(question) && self.walk(Vec::new(), glob, question),
                _ if glob.starts_with("**") || !glob.trim_end_matches('/').contains('/') => {
                    self.walk(vec![Step::AnyDepth], glob.strip_prefix("**/").unwrap_or(glob), question)
                }
                _ => self.fits_below(Root::Project, glob, question),
            }),
        }
    }

    /// Whether the glob has a segment that no name in the path can match, going by the letters that it begins and ends
    /// with. That rules out most globs before their braces are expanded and their roots resolved.
    fn lacks_a_name_of(&self, glob: &str) -> bool {
        let is_fixed = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'-' | b'_');
        for segment in glob.as_bytes().split(|byte| *byte == b'/').filter(|segment| !matches!(*segment, b"" | b".")) {
            // A slash may stand inside braces or brackets, so nothing after them is sure to be a segment.
            let opens_a_group = segment.iter().any(|byte| matches!(byte, b'{' | b'[' | b'\\'));
            let first = segment.iter().take_while(is_fixed).count();
            let last = if opens_a_group { 0 } else { segment.iter().rev().take_while(is_fixed).count() };
            let (start, end) = (segment.split_at(first).0, segment.split_at(segment.len() - last).1);
            let may_match = |name: &&str| {
                let name = name.as_bytes();
                name.len() >= first.max(last)
                    && name.split_at(first).0.eq_ignore_ascii_case(start)
                    && name.split_at(name.len() - last).1.eq_ignore_ascii_case(end)
            };
            // Empty braces can make `.` of a segment, which then stands for no name.
            if (first > 1 || last > 0) && !self.names.iter().any(may_match) {
                return true;
            }
            if opens_a_group {
                break;
            }
        }
        false
    }

    /// A path that starts with a variable can lie anywhere.
    fn may_be_rooted(&self, question: Question) -> bool {
        self.rooted || question.admits_unknown()
    }

    fn fits_below(&self, root: Root, rest: &str, question: Question) -> bool {
        if !self.may_be_rooted(question) || !self.may_end_like(rest) {
            return false;
        }
        // A Windows path names its own home and temp folders, whatever this machine's are.
        let on_windows: &[&str] = match root {
            Root::Home if self.on_drive => &["/?/Users/*"],
            Root::Temp if self.on_drive => &["/?/Users/*/AppData/Local/Temp", "/?/Windows/Temp", "/?/Temp", "/?/tmp"],
            _ => &[],
        };
        let known = self.host.roots(root).iter().filter(|folder| self.counts(root, folder, question));
        // Without this, a path with `**` could match a policy file's name as if it were a folder.
        let may_be_folder = |own: &&Marked| self.host.kind(own) != Some(FileKind::File);
        let known = known.filter(|own| {
            root != Root::Own || rest.is_empty() || !self.path.contains(marks::ANY_DEPTH) || may_be_folder(own)
        });
        let known = known.map(|folder| paths::segments(folder).map(Step::Literal).collect());
        let usual = on_windows.iter().map(|root| paths::segments(root).map(Step::Glob).collect());
        known.chain(usual).any(|steps| self.walk(steps, rest, question))
    }

    /// Whether the placeholder stands for this folder. Rules allow more in `{project}` and `{temp}`, so neither may
    /// include a home.
    fn counts(&self, root: Root, folder: &str, question: Question) -> bool {
        let homes = || self.host.roots(Root::Home).iter();
        match root {
            Root::Project => question.is_may() || !homes().any(|home| paths::is_within(home, folder)),
            Root::Temp => !homes().chain(self.host.roots(Root::Project)).any(|kept| {
                kept.len() > folder.len() && paths::is_within(kept, folder) && paths::is_within(self.path, kept)
            }),
            Root::Home | Root::Own => true,
        }
    }

    /// Compares only the last segments. That rules out most globs before the full walk, which has to resolve links.
    fn may_end_like(&self, glob: &str) -> bool {
        let Some(name) = self.names.last().filter(|_| self.literal && !self.takes_tree) else { return true };
        let last = glob.rsplit(['/']).next().unwrap_or(glob);
        matches!(last, "" | ".") || glob::matches_marked(last, name, Case::Ignored)
    }

    fn walk<'s>(&self, mut steps: Vec<Step<'s>>, glob: &'s str, question: Question) -> bool {
        if !self.may_end_like(glob) {
            return false;
        }
        let floats = matches!(steps.first(), Some(Step::AnyDepth));
        steps.extend(paths::segments(glob).map(|name| if name == "**" { Step::AnyDepth } else { Step::Glob(name) }));
        // `folder/**` and `folder/` are what lies below the folder, not the folder itself.
        if glob.ends_with('/') && glob.len() > 1 {
            steps.push(Step::AnyDepth);
        }
        if matches!(steps.last(), Some(Step::AnyDepth)) && glob != "**" {
            steps.push(Step::Glob("*"));
        }
        let Some(end) = u32::try_from(steps.len()).ok().and_then(|len| 1_u128.checked_shl(len)) else {
            return question.is_may();
        };
        let has_holes = question.match_unknown && !self.literal && self.path.contains(marks::is_hole);
        if has_holes && question.is_may() {
            let reached = self.names.iter().fold(past_empty(1, &steps), |at, name| after_any_value(at, name, &steps));
            // A glob that starts with `**` only counts as inside this tree once the path has matched its first name.
            let below = if floats { reached >> 2 } else { reached };
            return reached & end != 0 || (self.takes_tree && below != 0);
        }
        let mut states = States { plain: 1, ..States::default() }.past_empty(&steps);
        for name in &self.names {
            // A variable can hold slashes, which only `**` surely takes.
            if has_holes && name.contains(marks::is_hole) {
                states = states.across_folders(&steps);
            }
            states = states.after(name, &steps, question);
            if states.plain | states.loose | states.aimed == 0 {
                return false;
            }
        }
        // A glob that starts with `**` needs more than a loose fit, or it would match every `*` and every tree.
        let (at, below) = if floats {
            (states.plain | states.aimed, states.aimed)
        } else {
            (states.plain | states.aimed | states.loose, states.plain | states.aimed | states.loose)
        };
        at & end != 0 || (self.takes_tree && question.is_may() && below != 0)
    }
}

/// Adds the steps that follow a `**`, which can stand for no folder at all.
fn past_empty(set: u128, steps: &[Step]) -> u128 {
    let skippable = steps.iter().enumerate().filter(|(_, step)| matches!(step, Step::AnyDepth));
    skippable.fold(set, |set, (at, _)| set | (set & 1 << at) << 1)
}

/// The steps that `name` can lead to from those in `set`, where a hole is any text, slashes included.
fn after_any_value(set: u128, name: &str, steps: &[Step]) -> u128 {
    let past_segment = |set: u128, segment: &str| {
        let next = steps.iter().enumerate().filter(|(at, _)| set & 1 << at != 0).map(|(at, step)| match step {
            Step::AnyDepth => 1 << at,
            Step::Literal(wanted) if marks::is_literal(segment) => {
                u128::from(wanted.eq_ignore_ascii_case(segment)) << (at + 1)
            }
            Step::Literal(wanted) => u128::from(glob::may_match(&marks::as_glob(wanted), segment)) << (at + 1),
            Step::Glob(wanted) => u128::from(glob::may_match(wanted, segment)) << (at + 1),
        });
        past_empty(next.fold(0, |all, one| all | one), steps)
    };
    // Some folders, or none, lead to every later step.
    let past_folders =
        |set: u128| if set == 0 { 0 } else { u128::MAX << set.trailing_zeros() & u128::MAX >> (127 - steps.len()) };
    if name == marks::ANY_DEPTH {
        return past_folders(set);
    }
    let first = name.find(marks::is_hole).and_then(|at| name.get(..=at));
    let last = name.rfind(marks::is_hole).and_then(|at| name.get(at..));
    let as_several =
        first.zip(last).map_or(0, |(first, last)| past_segment(past_folders(past_segment(set, first)), last));
    past_segment(set, name) | as_several
}

impl States {
    fn past_empty(self, steps: &[Step]) -> Self {
        let [plain, loose, aimed] = [self.plain, self.loose, self.aimed].map(|set| past_empty(set, steps));
        Self { plain, loose, aimed }
    }

    /// What is left after any number of folders with any names.
    fn across_folders(self, steps: &[Step]) -> Self {
        let deep = steps.iter().enumerate().filter(|(_, step)| matches!(step, Step::AnyDepth));
        let deep = deep.fold(0, |all, (at, _)| all | 1 << at);
        Self { plain: self.plain & deep, loose: self.loose & deep, aimed: self.aimed & deep }.past_empty(steps)
    }

    fn after(mut self, name: &str, steps: &[Step], question: Question) -> Self {
        let any_depth = name == marks::ANY_DEPTH && question.is_may();
        let mut next = if any_depth { self } else { Self::default() };
        for (at, &step) in steps.iter().enumerate() {
            let here = Self { plain: self.plain & 1 << at, loose: self.loose & 1 << at, aimed: self.aimed & 1 << at };
            let reached = here.plain | here.loose | here.aimed;
            if reached == 0 {
                continue;
            }
            let (fit, advance) = match step {
                Step::AnyDepth => (Fit::Trivial, 0),
                Step::Literal(wanted) if !name.contains(marks::is_wildcard) || question.is_surely() => {
                    (if wanted.eq_ignore_ascii_case(name) { Fit::Aimed } else { Fit::No }, 1)
                }
                Step::Literal(wanted) => (fit(&marks::plain(wanted), name, question), 1),
                Step::Glob(wanted) => (fit(wanted, name, question), 1),
            };
            match fit {
                Fit::No => {}
                Fit::Aimed => next.aimed |= reached << advance,
                Fit::Loose => {
                    next.loose |= (here.plain | here.loose) << advance;
                    next.aimed |= here.aimed << advance;
                }
                Fit::Trivial => {
                    next.plain |= here.plain << advance;
                    next.loose |= here.loose << advance;
                    next.aimed |= here.aimed << advance;
                }
            }
            if any_depth {
                self = next.past_empty(steps);
            }
        }
        next.past_empty(steps)
    }
}

fn fit(wanted: &str, name: &str, question: Question) -> Fit {
    if wanted == "*" {
        return Fit::Trivial;
    }
    // A mark in the name is matched by the rule's `*` alone, so whatever it turns out to be will match too.
    let matches = match question {
        Question::SURELY => glob::surely_matches(wanted, name),
        _ => glob::matches_marked(wanted, name, Case::Ignored),
    };
    if matches {
        return Fit::Aimed;
    }
    if question.is_surely() || marks::is_literal(name) {
        return Fit::No;
    }
    // The shell's wildcards leave hidden files alone.
    if wanted.starts_with('.') && !name.starts_with('.') {
        return Fit::No;
    }
    let fixed = name.replace(marks::is_mark, "");
    let example = wanted.replace('*', "");
    let stem = fixed.split('.').next().unwrap_or_default();
    let is_broad = fixed.is_empty()
        || marks::is_keyword_search(name)
        || (name.starts_with(marks::is_mark) && fixed.starts_with('.'));
    if glob::matches_marked(wanted, &fixed, Case::Ignored) {
        Fit::Aimed
    } else if !glob::matches(&marks::as_glob(name), &example, Case::Ignored) {
        Fit::No
    } else if is_broad
        || (marks::length(stem) < MIN_AIMED_STEM && !fixed.starts_with('.'))
        || name.starts_with(marks::is_hole)
    {
        Fit::Loose
    } else {
        Fit::Aimed
    }
}
