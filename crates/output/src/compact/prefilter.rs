//! A quick look at a long text, so that prose, source and data do not pay for a reading that finds nothing.
//!
//! It can overlook a few lines of noise in a long text. Those would have saved next to nothing.

use super::console::opens_a_call;
use super::folder::{MIN_SAVING, Span};
use super::installers::Installers;
use super::lifecycle::starts_a_test;
use super::line::Line;
use super::reader::recognise;
use super::template::hash;
use crate::normalize::is_spent_meter;
use crate::terminal::{Frame, frames};
use crate::trouble::is_stack_frame;

/// A shorter text is read in any case.
const MIN_BYTES: usize = 8 * 1024;
/// One line in this many is looked at, on average.
const SAMPLE: u32 = 8;
const MIN_SIGNS: usize = 2;
/// Every line in this many last bytes is looked at, since a summary comes last.
const ENDING: usize = 512;
/// How many lines are remembered, to notice repeats.
const SLOTS: usize = 2048;

pub(super) fn may_have_noise(text: &str) -> bool {
    if text.len() < MIN_BYTES {
        return true;
    }
    let mut seen = [0u16; SLOTS];
    let (mut signs, mut repeated, mut left, mut phase) = (0, 0, text.len(), 0u32);
    frames(text).any(|frame| {
        left -= frame.raw.len();
        if frame.is_blank() {
            return false;
        }
        let key = hash(0, &frame.text);
        let tag = (key >> 48) as u16;
        let is_repeat = seen.get_mut(key as usize % SLOTS).is_some_and(|slot| std::mem::replace(slot, tag) == tag);
        repeated = if is_repeat { repeated + frame.raw.len() } else { 0 };
        // Steps of the golden ratio fall evenly on a pattern of any period.
        phase = phase.wrapping_add(0x9e37_79b9);
        if phase < u32::MAX / SAMPLE || left < ENDING {
            signs += weight(frame);
        }
        signs >= MIN_SIGNS || repeated >= MIN_SAVING
    })
}

fn weight(frame: Frame<'_>) -> usize {
    let is_meter = is_spent_meter(&frame);
    let line = Line::new(frame.text, Span::default(), false);
    if line.is_sign_of_a_run() {
        return MIN_SIGNS;
    }
    usize::from(
        is_meter
            || recognise(line.body(), None, &mut Installers::default()).is_some()
            // An entry in an installer's list, which is recognised only below its heading.
            || line.trimmed().starts_with("+ ")
 || line.body().starts_with("  lib")
            || !line.stamp().is_empty()
            || line.is_logged()
            || is_stack_frame(line.body())
            || starts_a_test(&line)
            || opens_a_call(&line),
    )
}
