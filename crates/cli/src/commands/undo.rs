//! `hookgate undo`: brings back what a call destroyed.

use std::io::Write;
use std::path::{self, Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context as _;
use hookgate_ledger::printable;
use hookgate_local::machine::{Machine, current_project};
use hookgate_local::undo::{find, is_of_project, restore};
use hookgate_undo::{Header, Manifest, Restored, Store};

use crate::terminal::{self, DIM, count, remark};

/// A longer list is cut short, unless one call is asked for.
const PATHS_SHOWN: usize = 10;

/// Bring back the files and Git refs that a call destroyed; what this replaces is saved first
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hookgate undo
  hookgate undo --list
  hookgate undo 9f2c41d0 --file src/app.js")]
pub struct Args {
    /// The record's id or its first digits [default: the project's latest saved call]
    id: Option<String>,
    /// Show the project's saved calls with their files, or all the files of one call
    #[arg(long)]
    list: bool,
    /// With --list, show the calls of every project
    #[arg(long, requires = "list", conflicts_with = "id")]
    all: bool,
    /// Restore only this file or folder; without an id, from the latest call that saved it
    #[arg(long, value_name = "PATH", conflicts_with = "list")]
    file: Vec<PathBuf>,
    /// The state folder, in place of this account's
    #[arg(long, value_name = "DIR")]
    state_dir: Option<PathBuf>,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let machine = Machine::new(None, args.state_dir.clone());
    let store = machine.undo_store(None);
    let (mut calls, damaged) = store.calls()?;
    damaged.iter().for_each(|cause| remark("warning", format_args!("cannot read {cause}")));
    // The call may have deleted the folder that this runs in.
    let here = std::env::current_dir().ok().or_else(|| std::env::var_os("PWD").map(PathBuf::from)).unwrap_or_default();
    if let Some(id) = &args.id {
        calls = vec![find(calls, id)?];
    } else if !args.all {
        let project = current_project().and_then(|project| project.canonicalize().ok()).unwrap_or_else(|| here.clone());
        calls.retain(|header| is_of_project(&header.call, &project, &here));
    }
    if args.list {
        return list(&store, &calls, &here, args.id.is_some()).map(|()| ExitCode::SUCCESS);
    }
    let only = args.file.iter().map(|file| Ok(hookgate_undo::real_path(&path::absolute(file)?, false)));
    let only = only.collect::<anyhow::Result<Vec<_>>>()?;
    let has_files = |header: &&Header| {
        only.is_empty() || manifest(&store, header).is_some_and(|manifest| only.iter().all(|path| manifest.has(path)))
    };
    let what = if only.is_empty() { "nothing is saved for this project" } else { "no such file is saved" };
    let header = calls
        .iter()
        .find(has_files)
        .with_context(|| format!("{what}; `hookgate undo --list --all` shows what is saved for any project"))?;
    let done = restore(&machine, &header.call, &only)?;
    print(header, &done, &here)?;
    Ok(terminal::exit_code(done.failures.is_empty()))
}

/// Warns of what cannot be read.
fn manifest(store: &Store, header: &Header) -> Option<Manifest> {
    let read =
        store.manifest(header.call.id).inspect_err(|cause| remark("warning", format_args!("cannot read {cause}")));
    let (_, manifest) = read.ok()?;
    manifest.damage.iter().for_each(|damage| remark("warning", format_args!("{damage}")));
    Some(manifest)
}

fn heading(out: &mut impl Write, header: &Header) -> std::io::Result<()> {
    let time = header.call.time.strftime("%Y-%m-%d %H:%M:%S UTC");
    writeln!(out, "{}  {DIM}{time}{DIM:#}  {}", header.call.id, printable(&header.call.text))
}

fn paths<'p>(
    out: &mut impl Write,
    label: &str,
    paths: impl Iterator<Item = &'p Path>,
    here: &Path,
    most: usize,
) -> std::io::Result<()> {
    let paths: Vec<_> = paths.collect();
    for path in paths.iter().take(most) {
        let shown = path.strip_prefix(here).ok().filter(|below| !below.as_os_str().is_empty()).unwrap_or(path);
        writeln!(out, "  {label}{}", printable(&shown.to_string_lossy()))?;
    }
    match paths.len().saturating_sub(most) {
        0 => Ok(()),
        more => writeln!(out, "  {label}{DIM}and {more} more{DIM:#}"),
    }
}

fn list(store: &Store, calls: &[Header], here: &Path, is_whole: bool) -> anyhow::Result<()> {
    let mut out = terminal::stdout();
    if calls.is_empty() {
        writeln!(out, "Nothing is saved here.")?;
    }
    for header in calls {
        heading(&mut out, header)?;
        writeln!(out, "  {DIM}{}{DIM:#}", header.totals)?;
        if let Some(manifest) = manifest(store, header) {
            paths(&mut out, "", manifest.files(), here, if is_whole { usize::MAX } else { PATHS_SHOWN })?;
            manifest.refs().try_for_each(|name| writeln!(out, "  {}", printable(name)))?;
        }
    }
    Ok(())
}

fn print(header: &Header, done: &Restored, here: &Path) -> anyhow::Result<()> {
    let mut out = terminal::stdout();
    heading(&mut out, header)?;
    for (label, changed) in [("restored  ", &done.restored), ("removed   ", &done.removed), ("left      ", &done.left)]
    {
        paths(&mut out, label, changed.iter().map(PathBuf::as_path), here, PATHS_SHOWN)?;
    }
    done.refs.iter().try_for_each(|name| writeln!(out, "  restored  {}", printable(name)))?;
    if done.staged > 0 {
        writeln!(out, "  restored  {} in Git's index", count(done.staged as u64, "path"))?;
    }
    if !done.left.is_empty() {
        writeln!(
            out,
            "Files marked `left` seem to have changed after the call. Add --file PATH to restore one anyway."
        )?;
    }
    match done.saved_as {
        Some(id) => writeln!(out, "To reverse this, run `hookgate undo {id}`.")?,
        None if done.refs.is_empty() && done.failures.is_empty() => writeln!(out, "Nothing had to be restored.")?,
        None => {}
    }
    done.failures
        .iter()
        .for_each(|cause| remark("error", format_args!("not restored: {}", printable(&cause.to_string()))));
    Ok(())
}
