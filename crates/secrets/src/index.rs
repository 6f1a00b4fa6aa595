//! The index of markers, built at compile time: which three bytes are worth a closer look, and for which formats.

#![allow(clippy::indexing_slicing, reason = "evaluated at compile time, where a bad index fails the build")]

use crate::alphabet::part;

const SOURCE: &[u8] = include_bytes!("formats.txt");
static TABLE: [u8; SOURCE.len()] = *include_bytes!("formats.txt");

/// The starts of the words that the detectors other than formats wait for. `credentials::detect` routes them.
const KEYWORDS: &[u8] =
    "key tok sec pas pat pwd _pw -pw .pw _sa cre aut sig bea coo :// @tc :54 :th --- cur mys mar ssh log red mon sql ide \
    bun pse lda nsi mne see phr ins cop パ ト シ キ"
        .as_bytes();

const MARKER_COUNT: usize = parse::<0>().1;
const BUCKETS: usize = 512;

/// One marker of one row of the table, as offsets into it: pointers would each cost a relocation at start.
#[derive(Clone, Copy)]
pub(crate) struct Marker {
    row: u16,
    start: u16,
    end: u16,
    shape: u16,
    row_end: u16,
    /// The next marker of the same bucket, counted from 1.
    next: u16,
}

impl Marker {
    pub(crate) fn text(&self) -> &'static [u8] {
        part(&TABLE, self.start.into()..self.end.into())
    }

    pub(crate) fn shape(&self) -> &'static [u8] {
        part(&TABLE, self.shape.into()..self.row_end.into())
    }

    /// The rule and the name of its kind.
    pub(crate) fn names(&self) -> Option<(&'static str, &'static str)> {
        let mut columns = str::from_utf8(part(&TABLE, self.row.into()..self.start.into())).ok()?.split_whitespace();
        columns.next().zip(columns.next())
    }
}

struct Index {
    markers: [Marker; MARKER_COUNT],
    buckets: [u16; BUCKETS],
    filter: [u64; 1 << 10],
}

static INDEX: Index = build();

/// Hashes the first three bytes of four, which load at once. Letters hash alike in either case.
const fn hash(bytes: [u8; 4]) -> usize {
    ((u32::from_le_bytes(bytes) | 0x0020_2020).wrapping_mul(0x3779_B100) >> 16) as usize
}

/// The first place from `from` on where a marker or a keyword may start. Every byte of a text passes through here.
// Inlined, its loop would also step a counter for each detector, which halves its speed.
#[inline(never)]
pub(crate) fn next_candidate(text: &[u8], from: usize) -> Option<usize> {
    let is_candidate = |&bytes: &[u8; 4]| {
        let hash = hash(bytes);
        INDEX.filter.get(hash >> 6).is_some_and(|bits| bits >> (hash & 63) & 1 == 1)
    };
    text.get(from..)?.array_windows().position(is_candidate).map(|offset| from + offset)
}

/// The markers that `text` starts with, in the table's order.
pub(crate) fn markers_at(text: &[u8]) -> impl Iterator<Item = &'static Marker> {
    let marker = |number: u16| INDEX.markers.get(usize::from(number).wrapping_sub(1));
    let first = text.first_chunk().and_then(|&bytes| marker(*INDEX.buckets.get(hash(bytes) % BUCKETS)?));
    // Markers of one bucket begin alike, so their last byte tells them apart soonest.
    let is_here =
        |found: &&Marker| text.get(found.text().len() - 1) == found.text().last() && text.starts_with(found.text());
    std::iter::successors(first, move |previous| marker(previous.next)).filter(is_here)
}

const fn build() -> Index {
    let mut index = Index { markers: parse().0, buckets: [0; BUCKETS], filter: [0; 1 << 10] };
    let mut number = MARKER_COUNT;
    while number > 0 {
        let marker = &mut index.markers[number - 1];
        let at = marker.start as usize;
        let hash = hash([SOURCE[at], SOURCE[at + 1], SOURCE[at + 2], 0]);
        marker.next = index.buckets[hash % BUCKETS];
        index.buckets[hash % BUCKETS] = number as u16;
        index.filter[hash >> 6] |= 1 << (hash & 63);
        number -= 1;
    }
    let mut at = 0;
    while at < KEYWORDS.len() {
        let hash = hash([KEYWORDS[at], KEYWORDS[at + 1], KEYWORDS[at + 2], 0]);
        index.filter[hash >> 6] |= 1 << (hash & 63);
        at += 4;
    }
    index
}

/// The first `N` markers of the table, and how many it has.
const fn parse<const N: usize>() -> ([Marker; N], usize) {
    assert!(SOURCE.len() <= u16::MAX as usize, "offsets into the table are 16 bits");
    let mut markers = [Marker { row: 0, start: 0, end: 0, shape: 0, row_end: 0, next: 0 }; N];
    let (mut count, mut row) = (0, 0);
    while row < SOURCE.len() {
        let row_end = until(row, b'\n', b'\r');
        if row < row_end && SOURCE[row] != b'#' {
            let mut start = next_column(next_column(next_column(row)));
            let shape = next_column(start);
            while SOURCE[start - 1] == b'|' || (SOURCE[start] != b' ' && start < shape) {
                let end = until(start, b'|', b' ');
                assert!(end - start >= 3 && shape < row_end, "a row needs markers of three bytes, and a shape");
                if count < N {
                    let (row, row_end, shape) = (row as u16, row_end as u16, shape as u16);
                    markers[count] = Marker { row, start: start as u16, end: end as u16, shape, row_end, next: 0 };
                }
                count += 1;
                start = end + 1;
            }
        }
        row = row_end + 1;
    }
    (markers, count)
}

const fn until(mut at: usize, one: u8, other: u8) -> usize {
    while SOURCE[at] != one && SOURCE[at] != other {
        at += 1;
    }
    at
}

const fn next_column(from: usize) -> usize {
    let mut at = until(from, b' ', b' ');
    while SOURCE[at] == b' ' {
        at += 1;
    }
    at
}
