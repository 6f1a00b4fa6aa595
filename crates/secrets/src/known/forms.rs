//! Each known value as it is and in its encodings, and the search for all of those at once.
//!
//! The table is made anew by every hook process. An automaton would take longer to build than the search takes.

use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};

use super::KnownValue;
use crate::alphabet::{part, rest};

/// Every form has at least this many bytes, which the filter is keyed by.
pub(super) const PREFIX_BYTES: usize = 8;
/// One place in this many passes the filter by chance.
const SLOTS_PER_FORM: usize = 256;
const MAX_SLOTS: usize = 1 << 24;

pub(super) struct Form {
    bytes: Vec<u8>,
    /// Its index among the known values.
    pub value: usize,
    pub is_base64: bool,
}

pub(super) struct Forms {
    /// In the order of their bytes.
    sorted: Vec<Form>,
    /// A bit for the hash of each form's prefix.
    filter: Vec<u64>,
    shift: u32,
}

impl Forms {
    pub fn of(values: &[KnownValue]) -> Self {
        let mut sorted: Vec<_> = values.iter().enumerate().flat_map(|(at, value)| forms_of(at, &value.text)).collect();
        sorted.sort_by(|one, other| one.bytes.cmp(&other.bytes));
        sorted.dedup_by(|later, kept| later.bytes == kept.bytes);
        let slots = (sorted.len().max(1) * SLOTS_PER_FORM).next_power_of_two().min(MAX_SLOTS);
        let (mut filter, shift) = (vec![0; slots / 64], u64::BITS - slots.ilog2());
        for slot in sorted.iter().filter_map(|form| Some(slot_of(form.bytes.first_chunk()?, shift))) {
            if let Some(word) = filter.get_mut(slot / 64) {
                *word |= 1 << (slot % 64);
            }
        }
        Self { sorted, filter, shift }
    }

    /// The longest form at each place where one starts, unless it lies inside the one before.
    pub fn find_in<'f>(&'f self, text: &[u8]) -> impl Iterator<Item = (Range<usize>, &'f Form)> {
        let passes = |prefix: &[u8; PREFIX_BYTES]| {
            let slot = slot_of(prefix, self.shift);
            self.filter.get(slot / 64).is_some_and(|word| word & (1 << (slot % 64)) != 0)
        };
        let mut covered = 0;
        text.array_windows().enumerate().filter(move |(_, prefix)| passes(prefix)).filter_map(move |(at, _)| {
            let form = self.longest_start_of(rest(text, at)).filter(|form| at + form.bytes.len() > covered)?;
            covered = at + form.bytes.len();
            Some((at..covered, form))
        })
    }

    /// Whether a form starts with `text` and is longer.
    pub fn go_on_from(&self, text: &[u8]) -> bool {
        self.sorted.get(self.count_up_to(text)).is_some_and(|form| form.bytes.starts_with(text))
    }

    fn longest_start_of(&self, mut text: &[u8]) -> Option<&Form> {
        while text.len() >= PREFIX_BYTES {
            let nearest = self.sorted.get(self.count_up_to(text).checked_sub(1)?)?;
            let shared = nearest.bytes.iter().zip(text).take_while(|(one, other)| one == other).count();
            if shared == nearest.bytes.len() {
                return Some(nearest);
            }
            text = part(text, 0..shared);
        }
        None
    }

    fn count_up_to(&self, text: &[u8]) -> usize {
        self.sorted.partition_point(|form| form.bytes.as_slice() <= text)
    }
}

/// Fibonacci hashing.
fn slot_of(prefix: &[u8; PREFIX_BYTES], shift: u32) -> usize {
    (u64::from_le_bytes(*prefix).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> shift) as usize
}

fn forms_of(value: usize, text: &str) -> impl Iterator<Item = Form> {
    // A form's encoding writes a space as `+`.
    let plain = [text.to_owned(), text.replace(' ', "+"), hex::encode(text), hex::encode_upper(text)];
    let plain = plain.map(|form| Form { bytes: form.into_bytes(), value, is_base64: false });
    // Base64 takes three bytes at a time, so the value reads differently after none, one and two other bytes.
    let in_base64 = (0..3).flat_map(move |offset: usize| {
        let shifted = [&vec![0; offset], text.as_bytes()].concat();
        let own_characters = (offset * 8).div_ceil(6)..shifted.len() * 8 / 6;
        [STANDARD_NO_PAD, URL_SAFE_NO_PAD].map(|engine| {
            let bytes = part(engine.encode(&shifted).as_bytes(), own_characters.clone()).to_vec();
            Form { bytes, value, is_base64: true }
        })
    });
    plain.into_iter().chain(in_base64).filter(|form| form.bytes.len() >= PREFIX_BYTES)
}
