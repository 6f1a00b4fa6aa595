//! Normalization: the same run gives the same text, whatever the terminal, the clock and the temporary folder.

mod reports;
mod splice;
mod temp;
mod timestamp;

use self::splice::Splice;
use crate::terminal::{Frame, after_spinner, frames, is_meter, is_plain};
use crate::trouble::{is_stack_frame, sounds_like_trouble};
use crate::zone::{Zone, Zones};
use crate::{Change, Rewrite, Transform, prefix};
use reports::Reports;
use temp::TempFolders;
pub(crate) use timestamp::leading_timestamp;

pub(crate) const TEMP_PATH: &str = "temp-path";

/// What is known of the command.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Setting<'a> {
    /// Times and paths are what the command was asked for.
    pub keeps_values: bool,
    pub keeps_paths: bool,
    /// Texts whose temporary folders the model is working in.
    pub in_use: [&'a str; 2],
}

pub(crate) fn normalize(text: &str, setting: Setting<'_>) -> Option<Rewrite> {
    let mut rewrite = replace_frames(text, setting.keeps_values);
    if !setting.keeps_values && !setting.keeps_paths {
        let current = rewrite.as_ref().map_or(text, |rewrite| &rewrite.text);
        if let Some((text, count)) = TempFolders::replace(current, setting.in_use) {
            let rewrite = rewrite.get_or_insert_default();
            rewrite.text = text;
            rewrite.changes.push(change(TEMP_PATH, "temporary folders that differ in each run", count));
        }
    }
    rewrite
}

fn change(rule: &'static str, reason: &'static str, count: usize) -> Change {
    Change { kind: Transform::Normalization, rule, reason, count }
}

fn replace_frames(text: &str, keeps_values: bool) -> Option<Rewrite> {
    let (mut controls, mut spinners, mut timestamps) = (0, 0, 0);
    let replaces_times = !keeps_values && timestamp::may_be_in(text);
    if !replaces_times && is_plain(text) {
        return None;
    }
    let mut out = Splice::new(text);
    let (mut zones, mut reports) = (Zones::default(), Reports::new(text));
    let mut line_is_shown = false;
    let mut line = String::new();
    for (number, frame) in frames(text).enumerate() {
        let zone = zones.of(prefix::split(&frame.text).body, frame.starts_line);
        line_is_shown &= !frame.starts_line;
        if zone == Zone::Patch {
            out.keep(frame.raw);
            continue;
        }
        let spun = after_spinner(&frame.text).filter(|_| zone == Zone::Log);
        if spun == Some("") || (zone == Zone::Log && is_spent_meter(&frame)) {
            spinners += 1;
            out.replace(frame.raw, "");
            continue;
        }
        let has_controls = frame.raw.strip_suffix('\n').unwrap_or(frame.raw).len() != frame.text.len();
        controls += usize::from(has_controls || frame.raw.ends_with(|c| c < ' ' && c != '\n' && c != '\t'));
        if frame.is_blank() && (frame.overwritten || line_is_shown) {
            out.replace(frame.raw, "");
            continue;
        }
        spinners += usize::from(spun.is_some());
        let visible = spun.unwrap_or(&frame.text);
        line.clear();
        line.push_str(visible);
        // When a failure happened is part of the evidence.
        if replaces_times
            && zone == Zone::Log
            && let Some(stamp) = timestamp::own_stamp(visible)
            && !reports.cover(number)
        {
            line.replace_range(stamp, timestamp::PLACEHOLDER);
            timestamps += 1;
        }
        if frame.overwritten || frame.raw.ends_with('\n') {
            line.push('\n');
        }
        line_is_shown = true;
        if line == frame.raw { out.keep(frame.raw) } else { out.replace(frame.raw, &line) }
    }
    let text = out.finish()?;
    let mut changes = vec![
        // A separator that became a space changes no length, and so is not counted above.
        change(
            "control",
            "colours and other terminal control characters",
            controls.max(usize::from(spinners + timestamps == 0)),
        ),
        change("spinner", "spinners and overwritten progress meters", spinners),
        change("timestamp", "times that differ in each run", timestamps),
    ];
    changes.retain(|change| change.count > 0);
    Some(Rewrite { text, changes })
}

/// A progress meter that the next frame drew over.
pub(crate) fn is_spent_meter(frame: &Frame<'_>) -> bool {
    frame.overwritten && is_meter(&frame.text) && !sounds_like_trouble(&frame.text) && !is_stack_frame(&frame.text)
}
