//! Output for people. Commands write through here, so that `NO_COLOR` and a closed pipe are handled once.

use std::io::{self, Write};
use std::process::ExitCode;

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};
use anstyle::{AnsiColor, Style};
use hookgate_policy::PolicyError;
use hookgate_protocol::Verdict;
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const DIM: Style = Style::new().dimmed();

pub const fn verdict_style(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Deny => BAD,
        Verdict::Ask => DOUBTFUL,
        Verdict::Allow | Verdict::Approve => GOOD,
    }
}

/// Standard output; styles are dropped where they are not wanted.
pub fn stdout() -> impl Write {
    anstream::stdout()
}

pub fn print_json(value: &impl Serialize) -> anyhow::Result<()> {
    Ok(writeln!(stdout(), "{}", serde_json::to_string_pretty(value)?)?)
}

/// A bar over bytes, drawn on standard error if that is a terminal.
pub fn progress_bar(bytes: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {binary_bytes}/{binary_total_bytes} {eta}");
    ProgressBar::new(bytes).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}

/// A policy's error or finding, with the line of the file that it points at.
pub fn annotated(level: Level<'_>, error: &PolicyError) -> String {
    let title = level.primary_title(&error.message);
    let group = match error.place.as_deref() {
        Some((text, span)) => title
            .element(Snippet::source(text).path(&error.file).annotation(AnnotationKind::Primary.span(span.clone()))),
        None => title.element(Origin::path(&error.file)),
    };
    Renderer::styled().render(&[group.elements(error.help.iter().map(|help| Level::HELP.message(help)))])
}

pub fn report_failure(error: &anyhow::Error) -> ExitCode {
    let mut causes = error.chain().filter_map(|cause| cause.downcast_ref::<io::Error>());
    if causes.any(|cause| cause.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    let text = match error.downcast_ref::<PolicyError>() {
        Some(error) => annotated(Level::ERROR, error),
        None => format!("{BAD}error:{BAD:#} {error:#}"),
    };
    // With stderr gone too, the exit code is all that is left to say it.
    let _ = writeln!(anstream::stderr(), "{text}");
    ExitCode::FAILURE
}
