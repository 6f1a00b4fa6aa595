//! Output for people. Commands write through here, so that `NO_COLOR` and a closed pipe are handled once.

use std::io::{self, Write};
use std::process::ExitCode;

use anstyle::{AnsiColor, Style};
use serde::Serialize;

pub const BAD: Style = AnsiColor::Red.on_default().bold();

/// Standard output; styles are dropped where they are not wanted.
pub fn stdout() -> impl Write {
    anstream::stdout()
}

pub fn print_json(value: &impl Serialize) -> anyhow::Result<()> {
    Ok(writeln!(stdout(), "{}", serde_json::to_string_pretty(value)?)?)
}

pub fn report_failure(error: &anyhow::Error) -> ExitCode {
    let mut causes = error.chain().filter_map(|cause| cause.downcast_ref::<io::Error>());
    if causes.any(|cause| cause.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    // With stderr gone too, the exit code is all that is left to say it.
    let _ = writeln!(anstream::stderr(), "{BAD}error:{BAD:#} {error:#}");
    ExitCode::FAILURE
}
