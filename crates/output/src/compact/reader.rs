//! Cuts a text into lines, and marks those whose own shape shows them to be noise.

use super::folder::{Place, Span};
use super::installers::Installers;
use super::line::{Line, Role};
use super::noise::{Class, Noise};
use super::shape::{first_word, fits};
use super::traces::{Part, Trace};
use super::{builds, runners};
use crate::normalize::is_spent_meter;
use crate::terminal::{Frames, after_spinner, frames};
use crate::zone::{Zone, Zones, indent};

pub(super) struct Reader<'a> {
    frames: Frames<'a>,
    place: Place,
    zones: Zones,
    installers: Installers,
    trace: Trace,
    /// The first line of a stack frame that folds if it turns out not to be the last.
    dispensable_frame: Option<usize>,
}

impl<'a> Reader<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            frames: frames(text),
            place: Place::default(),
            zones: Zones::default(),
            installers: Installers::default(),
            trace: Trace::default(),
            dispensable_frame: None,
        }
    }

    /// Puts the next lines in place of `lines`, and says whether there were any.
    pub fn fill(&mut self, lines: &mut Vec<Line<'a>>, most: usize) -> bool {
        let before = lines.pop();
        lines.clear();
        self.end_trace();
        let mut follows_blank = false;
        while lines.len() < most
            && let Some(frame) = self.frames.next()
        {
            let is_counted = !frame.is_blank() || (frame.starts_line && !frame.overwritten);
            let start = self.place;
            self.place = Place { offset: start.offset + frame.raw.len(), line: start.line + usize::from(is_counted) };
            let (is_meter, starts_line) = (is_spent_meter(&frame), frame.starts_line);
            let mut line = Line::new(frame.text, Span { start, end: self.place }, follows_blank);
            let zone = self.zones.of(line.body(), starts_line);
            if line.trimmed().is_empty() {
                if is_counted {
                    follows_blank = true;
                    self.end_trace();
                }
                continue;
            }
            if zone != Zone::Log || lines.last().is_some_and(|last| last.stream != line.stream) {
                self.end_trace();
            }
            match zone {
                Zone::Source => line.role = Role::Source,
                Zone::Assertion | Zone::Patch => line.role = Role::Diff,
                Zone::Log => match self.trace.part(line.body()) {
                    Some(part) => self.read_frame(part, &mut line, lines),
                    None => {
                        self.dispensable_frame = None;
                        self.read_line(&mut line, is_meter, lines.last().or(before.as_ref()));
                    }
                },
            }
            // ExUnit ends a failed test like any other, and then reports it.
            if let Some(last) = lines.last_mut()
                && last.noise.is_some_and(|noise| noise.rule == "mix.passed")
                && fits(line.body(), "#) ...")
            {
                last.keep();
            }
            follows_blank = false;
            lines.push(line);
        }
        !lines.is_empty()
    }

    fn end_trace(&mut self) {
        self.trace.part("");
        self.dispensable_frame = None;
    }

    fn read_frame(&mut self, part: Part, line: &mut Line<'a>, earlier: &mut [Line<'a>]) {
        line.role = Role::Frame;
        if part == Part::Detail {
            // A frame's second line is its source or its location. Anything alarming in its place keeps the frame.
            if self.dispensable_frame.is_some() && !fits(line.body(), "at *") && line.is_trouble() {
                self.dispensable_frame = None;
            }
            return;
        }
        let previous_frame = self.dispensable_frame.take().and_then(|start| earlier.get_mut(start..));
        previous_frame.into_iter().flatten().for_each(|line| line.noise = Some(Class::Frame.by("stack.frames")));
        self.dispensable_frame = self.trace.is_dispensable(line.body()).then_some(earlier.len());
    }

    fn read_line(&mut self, line: &mut Line<'a>, is_meter: bool, previous: Option<&Line<'a>>) {
        let spun = after_spinner(line.body());
        let noise = recognise(spun.unwrap_or(line.body()), previous.and_then(|line| line.noise), &mut self.installers);
        if spun == Some("") || (is_meter && noise.is_none_or(|noise| noise.class != Class::Started)) {
            line.noise = Some(Class::Meter.by("meter"));
            return;
        }
        let Some(noise) = noise else { return };
        // After `go test -v`, the package's line is the only summary.
        if line.body().starts_with("ok ") && previous.is_some_and(|previous| previous.body() == "PASS") {
            return;
        }
        if matches!(noise.class, Class::Passed | Class::Started) {
            line.role = Role::Test;
        } else if line.is_evidence(previous.filter(|previous| previous.noise.is_none())) {
            return;
        }
        line.noise = Some(noise);
    }
}

/// `previous` is what the line before was taken for.
pub(super) fn recognise(text: &str, previous: Option<Noise>, installers: &mut Installers) -> Option<Noise> {
    let line = text.trim_ascii();
    let first = first_word(line);
    runners::recognise(text, line, first, previous)
        .or_else(|| builds::recognise(line, first))
        .or_else(|| installers.recognise(line, first, indent(text)))
}
