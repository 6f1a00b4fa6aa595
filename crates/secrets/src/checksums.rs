//! The check digits of cards, bank accounts and national ids. Digits are values, not ASCII, unless said otherwise.

use crate::alphabet::{byte, part, rest};

/// Sorted by country.
const IBAN_LENGTHS: &[u8] = b"AD24AE23AL28AT20AZ28BA20BE16BG22BH22BR29BY28CH21CR22CY28CZ24DE22DK18DO28EE20EG29ES24FI18\
    FO18FR27GB22GE22GI23GL18GR27GT28HR21HU28IE22IL23IQ23IS26IT27JO30KW30KZ20LB28LC32LI21LT20LU20LV21MC27MD24ME22MK19\
    MR27MT31MU30NL18NO15PK24PL28PS29PT25QA29RO24RS22SA24SC31SE24SI19SK24SM27TN24TR26UA29VA22VG24XK20";

fn value(digits: &[u8]) -> u32 {
    digits.iter().fold(0, |sum, &digit| sum * 10 + u32::from(digit))
}

fn weighted(digits: &[u8], weights: impl IntoIterator<Item = u32>) -> u32 {
    digits.iter().zip(weights).map(|(&digit, weight)| u32::from(digit) * weight).sum()
}

fn is_varied(digits: &[u8]) -> bool {
    digits.iter().any(|&digit| digit != byte(digits, 0))
}

pub(crate) fn luhn(digits: &[u8]) -> bool {
    let terms = digits.iter().rev().zip([1, 2].into_iter().cycle()).map(|(&digit, weight)| u32::from(digit) * weight);
    terms.map(|term| term / 10 + term % 10).sum::<u32>().is_multiple_of(10)
}

pub(crate) fn is_card(digits: &[u8]) -> bool {
    let is_issued = matches!(
        (value(part(digits, 0..4)), digits.len()),
        (4000..=4999 | 5100..=5599 | 2221..=2720 | 3528..=3589 | 6011 | 6200..=6299 | 6440..=6599, 16)
            | (3400..=3499 | 3700..=3799, 15)
            | (3000..=3059 | 3600..=3699 | 3800..=3899, 14)
            | (6200..=6299, 19)
    );
    is_issued && luhn(digits)
}

pub(crate) fn iban_length(country: &[u8]) -> Option<usize> {
    let (rows, country) = (IBAN_LENGTHS.as_chunks::<4>().0, u16::from_be_bytes(*country.first_chunk()?));
    let row = rows.binary_search_by_key(&country, |&[one, next, ..]| u16::from_be_bytes([one, next])).ok()?;
    let [.., tens, units] = rows.get(row)?;
    Some(usize::from((tens - b'0') * 10 + (units - b'0')))
}

/// `iban` is ASCII letters and digits.
pub(crate) fn is_iban(iban: &[u8]) -> bool {
    let append = |number: u64, &b: &u8| match b {
        b'0'..=b'9' => number * 10 + u64::from(b - b'0'),
        _ => number * 100 + u64::from((b | 0x20).saturating_sub(b'a')) + 10,
    };
    // Dividing is the slow step, and eight characters fit in the number between two divisions.
    let pieces = rest(iban, 4).chunks(8).chain([part(iban, 0..4)]);
    pieces.fold(0, |remainder, piece| piece.iter().fold(remainder, append) % 97) == 1
}

pub(crate) fn is_ssn(digits: &[u8]) -> bool {
    !matches!(value(part(digits, 0..3)), 0 | 666 | 900..) && value(part(digits, 3..5)) > 0 && value(rest(digits, 5)) > 0
}

pub(crate) fn is_my_number(digits: &[u8]) -> bool {
    let remainder = weighted(digits, [6, 5, 4, 3, 2, 7, 6, 5, 4, 3, 2]) % 11;
    is_varied(digits) && u32::from(byte(digits, 11)) == if remainder <= 1 { 0 } else { 11 - remainder }
}

pub(crate) fn is_cpf(digits: &[u8]) -> bool {
    let checks =
        |at: u8| weighted(digits, (2..=u32::from(at) + 1).rev()) * 10 % 11 % 10 == byte(digits, at.into()).into();
    is_varied(digits) && checks(9) && checks(10)
}

fn is_month_and_day(digits: &[u8]) -> bool {
    (1..=12).contains(&value(part(digits, 0..2))) && (1..=31).contains(&value(part(digits, 2..4)))
}

/// Numbers issued since 2020 have no check digit: a date of birth and a digit for the century are all there is.
pub(crate) fn is_korean_id(digits: &[u8]) -> bool {
    is_month_and_day(rest(digits, 2)) && (1..=8).contains(&byte(digits, 6))
}

/// The last of the 18 digits may be ten, which is written X.
pub(crate) fn is_chinese_id(digits: &[u8]) -> bool {
    let is_born = (1900..2100).contains(&value(part(digits, 6..10))) && is_month_and_day(rest(digits, 10));
    is_born && weighted(digits, [7, 9, 10, 5, 8, 4, 2, 1, 6, 3, 7, 9, 10, 5, 8, 4, 2, 1]) % 11 == 1
}

/// The rule of an id whose check is the ASCII `letter` after its digits.
pub(crate) fn lettered_id(digits: &[u8], letter: u8) -> Option<&'static str> {
    match digits.len() {
        8 if byte(b"TRWAGMYFPDXBNJZSQVHLCKE", value(digits) as usize % 23) == letter => Some("spain-dni"),
        17 if letter == b'X' && is_chinese_id(&[digits, &[10]].concat()) => Some("china-resident-id"),
        _ => None,
    }
}
