//! Output for people. Commands write through here, so that `NO_COLOR` and a closed pipe are handled once.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, BufRead, BufWriter, IsTerminal, Write};
use std::process::ExitCode;

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};
use anstream::AutoStream;
use anstyle::{AnsiColor, Style};
use hookgate_ledger::printable;
use hookgate_model::Verdict;
use hookgate_model::text::clip;
use hookgate_policy::PolicyError;
use serde::Serialize;

const BUFFER_BYTES: usize = 64 << 10;

pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const DIM: Style = Style::new().dimmed();
pub const HEADING: Style = Style::new().bold();

pub const fn verdict_style(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Deny => BAD,
        Verdict::Ask => DOUBTFUL,
        Verdict::Allow | Verdict::Approve => GOOD,
    }
}

/// The style of a record's outcome, which is a verdict's name, `fault` or `neutral`.
pub fn outcome_style(outcome: &str) -> Style {
    let verdict = Verdict::ALL.into_iter().find(|verdict| verdict.name() == outcome);
    verdict.map_or(if outcome == "fault" { BAD } else { DIM }, verdict_style)
}

/// Standard output for a report. Styles are dropped where they are not wanted, and a reader that leaves early does not
/// end the command, whose exit code is still to come.
pub fn stdout() -> impl Write {
    IgnoreClosedPipe(anstream::stdout())
}

/// As [`stdout`], for a report of many lines. Flush it at the end.
pub fn buffered_stdout() -> Box<dyn Write> {
    if io::stdout().is_terminal() {
        return Box::new(stdout());
    }
    let buffer: Box<dyn Write> = Box::new(BufWriter::with_capacity(BUFFER_BYTES, io::stdout()));
    Box::new(IgnoreClosedPipe(AutoStream::new(buffer, AutoStream::choice(&io::stdout()))))
}

struct IgnoreClosedPipe<W>(W);

impl<W: Write> Write for IgnoreClosedPipe<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).or_else(|error| unless_closed(error).map(|()| bytes.len()))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush().or_else(unless_closed)
    }
}

fn unless_closed(error: io::Error) -> io::Result<()> {
    if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) }
}

/// Whether there is a person to ask. Some CI systems give their jobs a terminal that nobody watches.
pub fn is_interactive() -> bool {
    io::stdin().is_terminal() && io::stdout().is_terminal() && std::env::var_os("CI").is_none()
}

/// Anything but a yes is a no.
pub fn confirm(question: &str) -> io::Result<bool> {
    let (mut out, mut answer) = (stdout(), Vec::new());
    write!(out, "{question} [y/N] ")?;
    out.flush()?;
    io::stdin().lock().read_until(b'\n', &mut answer)?;
    Ok(matches!(answer.trim_ascii().to_ascii_lowercase().as_slice(), b"y" | b"yes"))
}

pub fn print_json(value: &impl Serialize) -> anyhow::Result<()> {
    Ok(writeln!(stdout(), "{}", serde_json::to_string_pretty(value)?)?)
}

/// A remark on standard error, such as a `note` or a `warning`. One that cannot be shown does not stop the work.
pub fn remark(kind: &str, text: impl Display) {
    let _ = write_remark(&mut anstream::stderr(), kind, text);
}

pub fn write_remark(out: &mut impl Write, kind: &str, text: impl Display) -> io::Result<()> {
    writeln!(out, "{DOUBTFUL}{kind}:{DOUBTFUL:#} {}", printable(&text.to_string()))
}

pub fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Recorded text, made printable and cut to about `bytes`.
pub fn clipped(text: &str, bytes: usize) -> Cow<'_, str> {
    match clip(text, bytes) {
        start if start.len() < text.len() => format!("{}…", printable(start)).into(),
        _ => printable(text),
    }
}

/// A policy's error or finding, with the line of the file that it points at.
pub fn annotated(level: Level<'_>, error: &PolicyError) -> String {
    let title = level.primary_title(&error.message);
    let group = match error.place.as_deref() {
        Some((text, span)) => {
            let excerpt = text.excerpt(span);
            let lines = Snippet::source(excerpt.text).line_start(excerpt.first_line).path(&error.file);
            title.element(lines.annotation(AnnotationKind::Primary.span(excerpt.span)))
        }
        None => title.element(Origin::path(&error.file)),
    };
    Renderer::styled().render(&[group.elements(error.help.iter().map(|help| Level::HELP.message(help)))])
}

pub fn exit_code(passed: bool) -> ExitCode {
    if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

pub fn report_failure(error: &anyhow::Error) -> ExitCode {
    // Only commands that stream records meet a closed pipe, and they have nothing more to say.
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
