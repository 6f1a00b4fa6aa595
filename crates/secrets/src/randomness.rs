//! Tells generated text from words and identifiers.
//!
//! A value is priced twice, in tenths of a bit: as characters drawn at random from its alphabet, and as words joined the
//! way programmers join them. The difference is the evidence that it is made of words.

use crate::alphabet::{byte, is_base64, is_url_safe, part, rest, run_end};

/// A value is judged by its first bytes, so that judging costs the same however long it is.
pub(crate) const JUDGED_BYTES: usize = 96;
/// The evidence that makes a long value words. A short one has fewer letters to show it with.
const ENOUGH_EVIDENCE: i32 = 120;
/// Each 10 more halve the share of random values that pass for words.
const MARGIN_FOR_SHORT_VALUES: i32 = 50;
/// Rare words and people's names have little evidence for them, but random letters have much against them.
const MARGIN_FOR_ONE_WORD: i32 = -80;
/// A stretch with this much evidence against it is generated, whatever words stand around it.
const GENERATED_STRETCH: i32 = 330;
/// The longest piece of a joined name: of letters alone, and with digits in it.
const LONGEST_WORD: usize = 16;
const LONGEST_ABBREVIATION: usize = 7;
/// The most capitals that a name may begin with at no extra price: `HTTPServer`.
const LONGEST_ACRONYM: usize = 5;
const SHORTEST_GENERATED: usize = 16;

/// The bits that a letter (column) costs after another (row), from how often the pair occurs in the words of Rust and
/// Python sources. 9 stands for 9 or more. `sw` is made cheaper for the sake of "password".
const PAIR_BITS: &[u8; 26 * 26] = b"\
    94459769596353959342668869\
    37573789368289389446389959\
    39583893594489289463599979\
    48851789289587499547478969\
    48436569899553857234867589\
    48773269299476399565499969\
    48892954399564489346499989\
    29982999399768389564599969\
    56455559998442369543959795\
    37672799496999369749296979\
    48761988399685789736696989\
    39852789398398379955579939\
    25972999399658439957499989\
    49433629497786479833668979\
    76458669696442549355454899\
    39883986498399349354599969\
    99999999999598989668198999\
    38652769396755379544578959\
    59582794397677548842495969\
    39672894299689479345598959\
    54464669599343749333999999\
    29891999399899499978999999\
    38973893399694399347996899\
    46353596399879629982899579\
    76684778399543429634976867\
    39971898399866599979899966";

/// Whether the value is words and numbers joined as identifiers are: `default-token-2`, `readSecretFromFile`.
pub(crate) fn is_wordy(value: &[u8]) -> bool {
    is_wordy_by(0, value)
}

/// The same, with `margin` more evidence than usual.
fn is_wordy_by(margin: i32, value: &[u8]) -> bool {
    let value = part(value, 0..value.len().min(JUDGED_BYTES));
    let alphabet = Alphabet::of(value);
    if alphabet.has(Alphabet::JOINER) && !alphabet.has(Alphabet::SIGN) && is_joined_name(value) {
        return true;
    }
    let capitals = run_end(value, 0, LONGEST_ACRONYM + 1, |b| b.is_ascii_uppercase());
    let has_acronym =
        (3..=LONGEST_ACRONYM).contains(&capitals) && alphabet.has(Alphabet::SMALL) && !alphabet.has(Alphabet::DIGIT);
    let value = rest(value, if has_acronym { capitals - 1 } else { 0 });
    let random_price = alphabet.price();
    let (mut evidence, mut highest, mut previous, mut piece) = (0, 0, 0, 0);
    for &next in value {
        if next.is_ascii_alphanumeric() {
            let (price, begins_piece) = price_in_words(previous, next, piece, alphabet.has(Alphabet::SMALL));
            evidence += price.map_or(0, |price| random_price - price);
            piece = if begins_piece { 1 } else { piece + 1 };
        } else {
            evidence += if is_joiner(next) || !next.is_ascii() { 15 } else { -20 };
        }
        highest = highest.max(evidence);
        if highest - evidence >= GENERATED_STRETCH {
            return false;
        }
        previous = next;
    }
    evidence >= margin + (7 * value.len() as i32 - 45).clamp(1, ENOUGH_EVIDENCE)
}

fn is_joiner(b: u8) -> bool {
    matches!(b, b'_' | b'-' | b'.' | b'/' | b':' | b' ' | b',' | b'%')
}

/// Short pieces, each in one case or capitalised, make a name even if they are no words: `pseudo_AF_KEY`, `cfg.s3.pw`.
/// With dashes and digits they make a licence key or a UUID.
fn is_joined_name(value: &[u8]) -> bool {
    let has_dash = value.contains(&b'-');
    value.split(|&b| is_joiner(b)).all(|piece| {
        let digits = piece.iter().filter(|b| b.is_ascii_digit()).count();
        let fits = match digits {
            0 => piece.len() <= LONGEST_WORD,
            _ => piece.len() <= LONGEST_ABBREVIATION && (digits == piece.len() || !has_dash),
        };
        fits && !is_mixed_case(rest(piece, usize::from(byte(piece, 0).is_ascii_uppercase())))
    })
}

/// Whether the value has letters, and is neither words nor a date.
pub(crate) fn is_random(value: &[u8]) -> bool {
    is_random_by(0, value)
}

/// As [`is_random`], for a value that a name hints at. A short one can read as words by chance, so it must show more.
pub(crate) fn may_be_generated(value: &[u8]) -> bool {
    let is_plain = value.iter().all(|&b| is_base64(b) || is_url_safe(b));
    let margin = if value.len() >= SHORTEST_GENERATED || !is_plain || value.iter().all(u8::is_ascii_uppercase) {
        // Signs are those of code, and constants run their abbreviations together.
        0
    } else if value.iter().all(u8::is_ascii_lowercase) {
        MARGIN_FOR_ONE_WORD
    } else {
        MARGIN_FOR_SHORT_VALUES
    };
    is_random_by(margin, value)
}

fn is_random_by(margin: i32, value: &[u8]) -> bool {
    let value = part(value, 0..value.len().min(JUDGED_BYTES));
    let is_date = matches!(value, [b'1' | b'2', _, _, _, b'-', b'0' | b'1', _, b'-', b'0'..=b'3', ..]);
    value.iter().any(u8::is_ascii_alphabetic) && !is_date && !is_wordy_by(margin, value)
}

/// Long and random enough to be a secret with little else to say so.
pub(crate) fn is_generated(value: &[u8]) -> bool {
    value.len() >= SHORTEST_GENERATED && is_random(value)
}

pub(crate) fn is_mixed_case(value: &[u8]) -> bool {
    value.iter().any(u8::is_ascii_uppercase) && value.iter().any(u8::is_ascii_lowercase)
}

/// The price of `next` after a word or number of `piece` characters, and whether it begins a new one. A further digit
/// has no price, because it tells nothing.
fn price_in_words(previous: u8, next: u8, piece: usize, has_small: bool) -> (Option<i32>, bool) {
    let is_cut_short = piece < 3;
    match (previous, next) {
        (b'0'..=b'9', b'0'..=b'9') => (None, false),
        (b'0'..=b'9', b'A'..=b'Z') if has_small => (Some(80), true),
        (b'0'..=b'9', _) => (Some(100), true),
        (b'a'..=b'z' | b'A'..=b'Z', b'0'..=b'9') => (Some(if is_cut_short { 95 } else { 65 }), true),
        (b'a'..=b'z', b'A'..=b'Z') => (Some(if is_cut_short { 105 } else { 62 }), true),
        (b'a'..=b'z' | b'A'..=b'Z', _) => {
            let place = |letter: u8| usize::from((letter | 0x20) - b'a');
            let bits = i32::from(byte(PAIR_BITS, place(previous) * 26 + place(next)) - b'0');
            let for_case = match (previous, next) {
                (_, b'A'..=b'Z') if has_small => 25,
                (b'A'..=b'Z', b'a'..=b'z') if piece > 1 => 15,
                _ => 0,
            };
            (Some(if bits == 9 { 110 } else { bits * 10 } + for_case), false)
        }
        _ => (Some(50), true),
    }
}

/// The classes of characters that a value has.
#[derive(Clone, Copy)]
struct Alphabet(u8);

impl Alphabet {
    const SMALL: u8 = 1;
    const CAPITAL: u8 = 2;
    const DIGIT: u8 = 4;
    const PAST_HEX: u8 = 8;
    const JOINER: u8 = 16;
    const SIGN: u8 = 32;

    fn of(value: &[u8]) -> Self {
        let class = |b: u8| {
            let flag = |holds: bool, class: u8| u8::from(holds) * class;
            let is_joiner = is_joiner(b);
            flag(b.is_ascii_lowercase(), Self::SMALL)
                | flag(b.is_ascii_uppercase(), Self::CAPITAL)
                | flag(b.is_ascii_digit(), Self::DIGIT)
                | flag((b'g'..=b'z').contains(&(b | 0x20)), Self::PAST_HEX)
                | flag(is_joiner, Self::JOINER)
                | flag(!is_joiner && !b.is_ascii_alphanumeric(), Self::SIGN)
        };
        Self(value.iter().fold(0, |classes, &b| classes | class(b)))
    }

    fn has(self, classes: u8) -> bool {
        self.0 & classes == classes
    }

    /// The price of one character drawn at random.
    fn price(self) -> i32 {
        match (self.has(Self::SMALL | Self::CAPITAL), self.has(Self::DIGIT)) {
            (_, true) if !self.has(Self::PAST_HEX) => 40,
            (false, false) => 47,
            (false, true) => 52,
            (true, false) => 57,
            (true, true) => 60,
        }
    }
}
