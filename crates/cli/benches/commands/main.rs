//! Times every command and route on a small and a large input, and prints the tables of `docs/benchmarks.md`.
//!
//! `scripts/bench commands [TEXT]` runs it, with only the rows that contain the text if one is given. All of it runs
//! in a sealed box, since some commands change a client's settings. `HOOKGATE_BENCH_BINARIES` names another folder
//! with the two binaries. `--inputs FOLDER` only writes the inputs there, for a profiler.
#![allow(clippy::unwrap_used, clippy::indexing_slicing, clippy::panic, reason = "a benchmark fails by panicking")]

mod calls;
mod commands;
mod inputs;
mod ledgers;
mod policies;
mod process;
mod routes;
mod server;
mod table;

use std::env;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::thread;
use std::time::Duration;

use hookgate_sandbox::Sandbox;

use self::inputs::Inputs;
use self::process::Commands;
use self::routes::Routes;
use self::server::Server;

const SELF_IN_BOX: &str = "/opt/bin/bench";
const EXIT_CODE_FILE: &str = "/tmp/exit-code";

fn main() -> ExitCode {
    // `cargo bench` adds `--bench`.
    let words: Vec<String> = env::args().skip(1).filter(|word| word != "--bench").collect();
    match words.iter().map(String::as_str).collect::<Vec<_>>().as_slice() {
        ["--measure", script] => process::measure_here(script),
        ["--inputs", folder] => drop(Inputs::write_both(Path::new(folder))),
        ["--in-box"] => run(&env::var("ROWS").unwrap()),
        filter => return run_in_box(&filter.join(" ")),
    }
    ExitCode::SUCCESS
}

fn run_in_box(filter: &str) -> ExitCode {
    let built = || Path::new(env!("CARGO_BIN_EXE_hookgate")).parent().unwrap().to_owned();
    let binaries = env::var_os("HOOKGATE_BENCH_BINARIES").map_or_else(built, PathBuf::from);
    let mut sandbox = Sandbox::builder()
        .hookgate(binaries.join("hookgate"))
        .mount(binaries.join("hookgate-server"), "/opt/bin/hookgate-server")
        .mount(env::current_exe().unwrap(), SELF_IN_BOX)
        .mount(hookgate_corpus::FOLDER, hookgate_corpus::FOLDER)
        .env("ROWS", filter)
        .start();
    let log = sandbox.spawn(&format!("{SELF_IN_BOX} --in-box; echo $? > /tmp/code; mv /tmp/code {EXIT_CODE_FILE}"));
    let mut shown = 0;
    loop {
        thread::sleep(Duration::from_millis(500));
        let (has_ended, text) = (sandbox.exists(EXIT_CODE_FILE), sandbox.read(&log));
        print!("{}", text.get(shown..).unwrap());
        shown = text.len();
        if has_ended {
            return sandbox.read(EXIT_CODE_FILE).trim().parse::<u8>().unwrap().into();
        }
    }
}

fn run(filter: &str) {
    let inputs = Inputs::write_both(Path::new("/tmp"));
    let servers = inputs.each_ref().map(Server::start);
    let mut commands = Commands::new(&inputs, &servers, filter);
    commands::on_this_machine(&mut commands);
    commands::in_a_fleet(&mut commands, &servers);
    commands.check_coverage(commands::NOT_TIMED);
    Routes::new(&servers, filter).run();
}
