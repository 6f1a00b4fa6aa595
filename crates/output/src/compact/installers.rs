//! Routine lines of dependency installers. Their warnings, audits and closing summaries are not among them.

use super::noise::Class::Install;
use super::noise::Noise;
use super::shape::{fits, fits_any};

/// Remembers the heading above a list of packages, since such a list alone could be anything.
#[derive(Debug, Default)]
pub(super) struct Installers {
    list: Option<List>,
    has_seen_uv: bool,
}

#[derive(Debug, Clone, Copy)]
enum List {
    Apt,
    Pnpm,
    Uv,
}

impl Installers {
    /// `line` is trimmed, and `first` is its first word.
    pub fn recognise(&mut self, line: &str, first: &str, indent: usize) -> Option<Noise> {
        let rule = match (self.list, first) {
            (Some(List::Uv), "+" | "-" | "~") if fits(line, "* *") && line.contains("==") => "uv.install",
            (Some(List::Pnpm), "+") if fits_any(line, "+ * #|+ * # (* is available)") => "pnpm.install",
            (Some(List::Apt), _) if indent == 2 && is_package_list(line) => "apt.install",
            (_, "DEBUG") => {
                self.has_seen_uv |= fits(line, "DEBUG uv # ...");
                (self.has_seen_uv && fits_any(line.get(first.len()..)?, UV_DEBUG)).then_some("uv.install")?
            }
            _ => {
                // Another program's line in the middle of a list does not end it; the installer's next step does.
                let step = step(line, first);
                self.list = heading(line, first).unwrap_or(self.list.filter(|_| step.is_none()));
                step?
            }
        };
        Some(Install.by(rule))
    }
}

/// For a heading, the list that it opens, if that is one to fold. What apt removes or holds back is not.
fn heading(line: &str, first: &str) -> Option<Option<List>> {
    match first {
        "Installed" | "Uninstalled" if fits(line, "* # * in *") => Some(Some(List::Uv)),
        "dependencies:" | "devDependencies:" | "optionalDependencies:" => Some(Some(List::Pnpm)),
        "Installing" if line == "Installing dependencies:" => Some(Some(List::Apt)),
        "Suggested" | "Recommended" if fits(line, "* packages:") => Some(Some(List::Apt)),
        "The" if line.ends_with("will be installed:") || line.ends_with("will be upgraded:") => Some(Some(List::Apt)),
        _ => line.ends_with(':').then_some(None),
    }
}

fn is_package_list(line: &str) -> bool {
    line.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b' ' | b'.' | b'+' | b'-' | b'|'))
        && 2 * line
            .split(' ')
            .filter(|name| name.starts_with("lib") || name.contains(|c: char| !c.is_ascii_alphabetic()))
            .count()
            >= line.split(' ').count()
}

const UV_DEBUG: &str = "Found ...|Sending ...|No cache entry for: *|Adding ...|Selecting: ...|Searching for ...|\
    Registry requirement already cached: *|Identified uncached ...|Requirement already installed: *|Acquired ...|\
    Released ...|Using ...|Solving with ...|Unnecessary package: *|Preserving seed package: *";

fn step(line: &str, first: &str) -> Option<&'static str> {
    let is = |shapes| fits_any(line, shapes);
    Some(match first {
        "npm" if is(NPM) => "npm.install",
        "add" if is("add * #") => "npm.install",
        "Progress:" if is("Progress: resolved #, reused #, downloaded #, added #") => "pnpm.install",
        "Downloading" if is("Downloading *: # * *|Downloading *: # * *, done") => "pnpm.install",
        _ if first.contains("node_modules/") && is("* *install: Done") => "pnpm.install",
        "Processing" if is("Processing *.whl|Processing *.whl (from ...") => "pip.install",
        _ if line.len() > 3 && line.bytes().all(|byte| byte == b'+') => "pnpm.install",

        "Downloaded" | "Downloading" | "Adding" | "Unpacking" if is("* * v*|* * v* (available: *)|* * v* (*)") => {
            "cargo.install"
        }
        "Updating" if is("Updating * v* -> v*") => "cargo.install",
        "go:" if is("go: downloading * v*") => "go.install",

        "Downloading" if is("Downloading * (*iB)") => "uv.install",
        "Downloaded" | "Downloading" if is("* *") => "uv.install",
        "Building" | "Built" if is("* *") && line.contains("==") => "uv.install",

        "Collecting" if is("Collecting *|Collecting * (from ...|Collecting * @ *") => "pip.install",
        "Requirement" if is("Requirement already satisfied: * in ...") => "pip.install",
        "Downloading" if is("Downloading * (# *)") => "pip.install",
        "Using" if is("Using cached * (# *)|Using cached *") => "pip.install",
        "Obtaining" if is("Obtaining dependency information for * from *") => "pip.install",
        "Attempting" | "Found" | "Uninstalling" | "Successfully" | "Removing" | "Stored" | "Created" | "changing"
        | "Link" | "Skipping"
            if is(PIP) =>
        {
            "pip.install"
        }
        "Installing" | "Getting" | "Preparing" | "Building" if is_pip_build_step(line) => "pip.install",
        _ if (first.starts_with(['━', '╸', '╺']) || first.starts_with("-----"))
            && is("* # * # */s ...|* # * ? ...") =>
        {
            "pip.install"
        }

        "Selecting"
        | "Preparing"
        | "Unpacking"
        | "Setting"
        | "Processing"
        | "(Reading"
        | "update-alternatives:"
        | "Created"
        | "Creating"
        | "Extracting"
            if is(DPKG) =>
        {
            "apt.install"
        }
        _ if (first.starts_with("Get:") || first.starts_with("Hit:")) && is("Get:# ...|Hit:# ...") => "apt.install",
        _ if first.starts_with("Adding") && is("Adding debian:*.pem") => "apt.install",
        _ => return None,
    })
}

const NPM: &str = "npm http fetch * 200 ...|npm http fetch * 304 ...|npm http cache ...|npm timing * Completed in *|\
    npm silly placeDep ...|npm silly fetch manifest ...|npm silly packumentCache ...|npm silly tarball no local data ...|\
    npm silly ADD ...|npm silly CHANGE ...|npm silly reify ...|npm silly idealTree ...|npm sill ...|\
    npm info run * * * { code: 0, signal: null }";

const PIP: &str = "Attempting uninstall: *|Found existing installation: * *|Uninstalling *:|Successfully uninstalled *|\
    Removing file or directory *|Stored in directory: *|Created wheel for *: filename=* size=# sha256=*|\
    Created temporary directory: *|changing mode of * to #|Found link ...|Skipping link: ...|\
    Link requires a different Python ...";

const DPKG: &str = "Selecting previously unselected package *.|Preparing to unpack *.deb ..*|Unpacking * (*) ..*|\
    Unpacking * (*) over (*) ..*|Setting up * (*) ..*|Processing triggers for * (*) ..*|(Reading database ...|\
    update-alternatives: using * to provide * (*) in auto mode|Created symlink * * *|\
    Creating config file * with new version|Extracting templates from packages: #%";

fn is_pip_build_step(line: &str) -> bool {
    let step =
        [": started", ": finished with status 'done'", " ... done"].iter().find_map(|end| line.strip_suffix(end));
    step.is_some_and(|step| {
        fits_any(
            step,
            "Installing * dependencies|Getting requirements to build *|Preparing metadata (*)|Building wheel for * (*)",
        )
    })
}
