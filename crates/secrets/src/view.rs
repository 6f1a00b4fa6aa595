//! A text with some stretches replaced, and the way back from a place in it to the same place in the original.

use std::ops::Range;

use crate::alphabet::{part, rest};

pub(crate) struct View {
    pub text: Vec<u8>,
    edits: Vec<Edit>,
}

struct Edit {
    view: Range<usize>,
    original: Range<usize>,
}

impl View {
    /// `edits` are in order. One that begins inside an earlier one is ignored. `None` if there are none.
    pub(crate) fn of<R: IntoIterator<Item = u8>>(
        original: &[u8],
        edits: impl Iterator<Item = (Range<usize>, R)>,
    ) -> Option<Self> {
        let (mut view, mut copied) = (Self { text: Vec::new(), edits: Vec::new() }, 0);
        for (replaced, replacement) in edits {
            if replaced.start >= copied {
                view.text.extend_from_slice(part(original, copied..replaced.start));
                let start = view.text.len();
                view.text.extend(replacement);
                copied = replaced.end;
                view.edits.push(Edit { view: start..view.text.len(), original: replaced });
            }
        }
        (copied > 0).then(|| {
            view.text.extend_from_slice(rest(original, copied));
            view
        })
    }

    /// The same stretch in the original. What was removed at its edges stays outside it, and a replacement that it
    /// reaches into is taken whole.
    pub(crate) fn original(&self, range: Range<usize>) -> Range<usize> {
        let last_of = |count: usize| self.edits.get(count.wrapping_sub(1));
        let start = match last_of(self.edits.partition_point(|edit| edit.view.start <= range.start)) {
            Some(edit) if range.start < edit.view.end => edit.original.start,
            Some(edit) => edit.original.end + (range.start - edit.view.end),
            None => range.start,
        };
        let end = match last_of(self.edits.partition_point(|edit| edit.view.start < range.end)) {
            Some(edit) => edit.original.end + range.end.saturating_sub(edit.view.end),
            None => range.end,
        };
        start..end
    }
}
