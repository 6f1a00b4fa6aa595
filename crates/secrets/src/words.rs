//! Sets of words, hashed at compile time. An array of strings would cost a relocation each at every start of the program.

/// Whether a word is in a list of lowercase words apart by spaces, in any case.
macro_rules! is_among {
    ($word:expr, $list:expr) => {{
        static WORDS: $crate::words::Words<{ $crate::words::slots($list) }> = $crate::words::Words::new($list);
        WORDS.contains($word)
    }};
}
pub(crate) use is_among;

/// A hash table with linear probing. An empty slot holds 0.
pub(crate) struct Words<const SLOTS: usize> {
    hashes: [u64; SLOTS],
    longest: usize,
}

/// Enough slots to leave half of them empty, however short the words are.
pub(crate) const fn slots(list: &str) -> usize {
    let (mut unread, mut words) = (list.as_bytes(), 1_usize);
    while let [first, after @ ..] = unread {
        words += (*first == b' ') as usize;
        unread = after;
    }
    (words * 2).next_power_of_two()
}

const fn hash(mut word: &[u8]) -> u64 {
    let mut hash = 0_u64;
    while let [first, after @ ..] = word {
        hash = hash.rotate_left(7) ^ first.to_ascii_lowercase() as u64;
        word = after;
    }
    hash.wrapping_mul(0x9E37_79B9_7F4A_7C15) | 1
}

impl<const SLOTS: usize> Words<SLOTS> {
    #[allow(clippy::indexing_slicing, reason = "evaluated at compile time, where a bad index fails the build")]
    pub(crate) const fn new(list: &str) -> Self {
        let mut words = Self { hashes: [0; SLOTS], longest: 0 };
        let mut unread = list.as_bytes();
        while !unread.is_empty() {
            let mut length = 0;
            while length < unread.len() && unread[length] != b' ' {
                length += 1;
            }
            let hash = hash(unread.split_at(length).0);
            let mut slot = Self::first_slot(hash);
            while words.hashes[slot] != 0 {
                slot = (slot + 1) % SLOTS;
            }
            words.hashes[slot] = hash;
            words.longest = if length > words.longest { length } else { words.longest };
            unread = unread.split_at(length + (length < unread.len()) as usize).1;
        }
        words
    }

    const fn first_slot(hash: u64) -> usize {
        (hash >> 48) as usize % SLOTS
    }

    pub(crate) fn contains(&self, word: &[u8]) -> bool {
        if word.is_empty() || word.len() > self.longest {
            return false;
        }
        let hash = hash(word);
        let probed = (Self::first_slot(hash)..).map_while(|slot| self.hashes.get(slot % SLOTS));
        probed.take_while(|&&held| held != 0).any(|&held| held == hash)
    }
}
