//! Timing whole processes.

use std::collections::BTreeSet;
use std::env;
use std::process::{Command, Stdio};
use std::time::Instant;

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use serde::{Deserialize, Serialize};

use crate::inputs::Inputs;
use crate::server::Server;
use crate::table::{Table, median, milliseconds};

#[derive(Serialize, Deserialize)]
struct Usage {
    exit: Option<i32>,
    seconds: f64,
    cpu_seconds: f64,
    peak_kibibytes: i64,
}

/// Runs in a fresh copy of this program, because a child's peak memory starts from its parent's.
pub fn measure_here(script: &str) {
    let started = Instant::now();
    let status = Command::new("sh").args(["-c", &format!("exec {script}")]).stdout(Stdio::null()).status().unwrap();
    let (seconds, used) = (started.elapsed().as_secs_f64(), getrusage(UsageWho::RUSAGE_CHILDREN).unwrap());
    let cpu_seconds = (used.user_time() + used.system_time()).num_microseconds() as f64 / 1e6;
    let usage = Usage { exit: status.code(), seconds, cpu_seconds, peak_kibibytes: used.max_rss() };
    println!("{}", serde_json::to_string(&usage).unwrap());
}

/// One command to time.
#[derive(Default)]
pub struct Row<'a> {
    /// The row's name. It begins with the subcommand in backquotes.
    pub name: &'a str,
    /// Shell text, run in the folder of the inputs.
    pub script: &'a str,
    /// Runs before each run, and is not timed.
    pub prepare: &'a str,
    /// A failure is quick too, so the figures count only with this exit code.
    pub exit: i32,
    /// It cannot be repeated, and later rows need it to have run.
    pub once: bool,
}

pub struct Commands<'a> {
    sizes: [(&'a Inputs, &'a Server<'a>); 2],
    filter: &'a str,
    table: Table,
    names: Vec<String>,
}

impl<'a> Commands<'a> {
    pub fn new(inputs: &'a [Inputs; 2], servers: &'a [Server<'a>; 2], filter: &'a str) -> Self {
        Self {
            sizes: [0, 1].map(|size| (&inputs[size], &servers[size])),
            filter,
            table: Table::default(),
            names: vec![],
        }
    }

    pub fn begin(&mut self, title: &str) {
        let columns = ["Command", "Small, ms", "Large, ms", "Large, ms of CPU", "Growth", "Large, MB"];
        self.table = Table::new(title, &columns);
    }

    fn command(program: impl AsRef<std::ffi::OsStr>, (inputs, server): (&Inputs, &Server)) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&inputs.folder).env("SCALE", inputs.scale.to_string());
        command.env("HOOKGATE_SERVER", &server.url).env("HOOKGATE_API_TOKEN", &server.admin_token);
        command
    }

    fn shell(script: &str, size: (&Inputs, &Server)) {
        let output = Self::command("sh", size).args(["-ec", script]).output().unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    }

    /// Runs shell text for each size, and does not time it.
    pub fn set_up(&self, script: &str) {
        self.sizes.into_iter().for_each(|size| Self::shell(script, size));
    }

    /// Times `hookgate` with these arguments, and then those in `more`, which the row's name leaves out.
    pub fn hookgate(&mut self, arguments: &str, more: &str) {
        let (name, script) = (&format!("`{arguments}`"), &format!("hookgate {arguments} {more}"));
        self.time(&Row { name, script, ..Row::default() });
    }

    pub fn time(&mut self, row: &Row) {
        self.names.push(row.name.to_owned());
        let is_wanted = row.name.contains(self.filter);
        if !is_wanted && !row.once {
            return;
        }
        let [small, large] = self.sizes.map(|size| {
            let run = || {
                Self::shell(row.prepare, size);
                let mut measurer = Self::command(env::current_exe().unwrap(), size);
                let output = measurer.args(["--measure", row.script]).output().unwrap();
                let usage: Usage = serde_json::from_slice(&output.stdout).unwrap();
                assert_eq!(usage.exit, Some(row.exit), "{}: {}", row.script, String::from_utf8_lossy(&output.stderr));
                (usage.seconds, usage)
            };
            if row.once { run().1 } else { median(run).1 }
        });
        if is_wanted {
            self.table.row(&[
                row.name.to_owned(),
                milliseconds(small.seconds),
                milliseconds(large.seconds),
                milliseconds(large.cpu_seconds),
                format!("{:.1}", large.cpu_seconds / small.cpu_seconds),
                format!("{:.0}", large.peak_kibibytes as f64 * 1024.0 / 1e6),
            ]);
        }
    }

    /// Fails if a subcommand has neither a row nor a reason.
    pub fn check_coverage(&self, not_timed: &[(&str, &str)]) {
        let mut missing = subcommands("hookgate");
        missing.extend(subcommands("hookgate-server"));
        missing.retain(|command| {
            let command = command.strip_prefix("hookgate ").unwrap_or(command);
            let is_its_row = |name: &String| ['`', ' '].iter().any(|end| name.starts_with(&format!("`{command}{end}")));
            !self.names.iter().any(is_its_row) && !not_timed.iter().any(|(name, _)| *name == command)
        });
        assert!(missing.is_empty(), "these commands have no row: {missing:?}");
        if self.filter.is_empty() {
            println!("\nNot timed here:\n");
            not_timed.iter().for_each(|(name, reason)| println!("- `{name}`: {reason}."));
        }
    }
}

/// The commands below this one that have none of their own, as its help lists them.
fn subcommands(command: &str) -> BTreeSet<String> {
    let help = Command::new("sh").args(["-c", &format!("{command} --help")]).output().unwrap().stdout;
    let help = String::from_utf8(help).unwrap();
    assert!(help.contains("Usage:"), "{command} gives no help");
    let listed =
        help.lines().skip_while(|line| *line != "Commands:").skip(1).map_while(|line| line.split_whitespace().next());
    let below: BTreeSet<_> =
        listed.filter(|name| *name != "help").flat_map(|name| subcommands(&format!("{command} {name}"))).collect();
    if below.is_empty() { [command.to_owned()].into() } else { below }
}
