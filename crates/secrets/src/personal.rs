//! Personal data: e-mail addresses, phone numbers, payment cards, IBANs and national ids.

use crate::words::is_among;
use std::ops::Range;

use crate::alphabet::{before, begins_word, byte, holds, is_url_safe, part, rest, run_end, run_start};
use crate::{Finding, Kind, checksums};

pub(crate) fn find(text: &[u8], findings: &mut Vec<Finding>) {
    let mut report = |(range, rule): (Range<usize>, &'static str)| {
        findings.push(Finding { range, kind: Kind::PersonalData, rule: rule.into(), certain: false });
    };
    memchr::memchr_iter(b'@', text).filter_map(|at| email(text, at)).for_each(&mut report);
    let mut from = 0;
    while let Some(offset) = rest(text, from).iter().position(u8::is_ascii_digit) {
        let at = from + offset;
        let found = lettered(text, at).or_else(|| number(text, at));
        from = found
            .as_ref()
            .map_or_else(|| run_end(text, at, usize::MAX, |b| b.is_ascii_alphanumeric()), |found| found.0.end);
        found.into_iter().for_each(&mut report);
    }
}

/// A card of 19 digits has this many.
const MOST_GROUPS: usize = 5;
const LONGEST_IBAN: usize = 34;

type Found = (Range<usize>, &'static str);

fn email(text: &[u8], at: usize) -> Option<Found> {
    let mut start = run_start(text, at, 64, |b| is_url_safe(b) || b".+%".contains(&b));
    start += usize::from(before(text, start) == b'\\');
    start = run_end(text, start, at.checked_sub(start)?, |b| !b.is_ascii_alphanumeric());
    let end = run_end(text, at + 1, 253, |b| b.is_ascii_alphanumeric() || b".-".contains(&b));
    let end = run_start(text, end, end - at, |b| b".-".contains(&b));
    let suffix = run_start(text, end, end - at, |b| b.is_ascii_alphabetic());
    if start == at || before(text, suffix) != b'.' || suffix <= at + 2 || end - suffix < 2 {
        return None;
    }
    // `git@host:path`, `scheme://user@host`, `icon@2x.png`, `pkg@1.0.0-rc.one` and `getty@tty1.service` are not people.
    let is_remote = (byte(text, end) == b':' && byte(text, end + 1).is_ascii_graphic()) || before(text, start) == b'/';
    let is_file = is_among!(part(text, suffix..end), "png jpg jpeg gif svg webp js ts css json service socket patch");
    let is_robot = is_among!(part(text, start..at), "git noreply no-reply");
    let is_user_info = part(text, 0..run_start(text, start, 128, |b| b.is_ascii_graphic() && !b"/\"',".contains(&b)))
        .ends_with(b"://");
    let major = run_end(text, at + 1, 4, |b| b.is_ascii_digit());
    let is_version = major > at + 1 && byte(text, major) == b'.' && byte(text, major + 1).is_ascii_digit();
    (!is_user_info && !is_version && !is_remote && !is_file && !is_robot).then_some((start..end, "email-address"))
}

/// Identifiers that start with two capitals before the digit at `at`.
fn lettered(text: &[u8], at: usize) -> Option<Found> {
    let letters_end = at - usize::from(before(text, at) == b' ');
    let start = letters_end.checked_sub(2)?;
    if !part(text, start..letters_end).iter().all(u8::is_ascii_uppercase) || !begins_word(text, start) {
        return None;
    }
    // Both kinds go on with a second digit.
    if !byte(text, at + 1).is_ascii_digit() {
        return None;
    }
    let mut buffer = [0; LONGEST_IBAN];
    if let Some(iban) =
        checksums::iban_length(part(text, start..letters_end)).and_then(|length| buffer.get_mut(..length))
        && let Some(range) = compact(text, start, iban)
        && checksums::is_iban(iban)
    {
        return Some((range, "iban"));
    }
    let mut value = [0; 9];
    let range = compact(text, start, &mut value)?;
    let [first, second, digits @ .., b'A'..=b'D'] = value.as_slice() else { return None };
    let is_issued = !b"DFIQUV".contains(first) && !b"DFIOQUV".contains(second);
    (is_issued && digits.iter().all(u8::is_ascii_digit)).then_some((range, "uk-national-insurance-number"))
}

/// Fills `value` with the letters and digits from `start` on, if a word ends there. Single spaces are left out.
fn compact(text: &[u8], start: usize, value: &mut [u8]) -> Option<Range<usize>> {
    let mut end = start;
    for place in value {
        end += usize::from(byte(text, end) == b' ');
        *place = Some(byte(text, end)).filter(u8::is_ascii_alphanumeric)?;
        end += 1;
    }
    (!byte(text, end).is_ascii_alphanumeric()).then_some(start..end)
}

/// Groups of digits. The longest reading that is personal data wins, so a card may be followed by its expiry date.
fn number(text: &[u8], at: usize) -> Option<Found> {
    let is_joined = (b".-_/:".contains(&before(text, at)) && before(text, at - 1).is_ascii_digit())
        || (b"-_".contains(&before(text, at)) && before(text, at - 1).is_ascii_alphabetic());
    if !begins_word(text, at) || is_joined {
        return None;
    }
    let start = at - usize::from(b"+(".contains(&before(text, at)));
    let (mut digits, mut count, mut groups, mut end, mut found) = ([0; 19], 0, 0, at, None);
    loop {
        let earlier = count;
        while byte(text, end).is_ascii_digit() {
            let Some(digit) = digits.get_mut(count) else { return found };
            *digit = byte(text, end) - b'0';
            (count, end) = (count + 1, end + 1);
        }
        // Only international numbers are grouped freely, and rows of small numbers are common.
        groups += 1;
        let is_odd = match count - earlier {
            1 => groups > 1 || byte(text, end) != b'-',
            2 => byte(text, end) == b' ' && groups == 1,
            _ => false,
        };
        if byte(text, start) != b'+' && (is_odd || groups > MOST_GROUPS) {
            return found;
        }
        if count >= 8 {
            found = classify(text, start, at..end, part(&digits, 0..count)).or(found);
        }
        let next = if wide_separator(rest(text, end)).is_some() {
            end + 3
        } else {
            run_end(text, end, 2, |b| b" -.()".contains(&b))
        };
        if next == end || !byte(text, next).is_ascii_digit() || part(text, end..next) == b"  " {
            return found;
        }
        end = next;
    }
}

/// The ASCII for the full-width space or the dash that `text` starts with, as Japanese input methods type them.
fn wide_separator(text: &[u8]) -> Option<u8> {
    match text {
        [0xE3, 0x80, 0x80, ..] => Some(b' '),
        [0xE3, 0x83, 0xBC, ..] | [0xE2, 0x88, 0x92, ..] | [0xE2, 0x80, 0x90..=0x95, ..] => Some(b'-'),
        _ => None,
    }
}

/// A number with `#` for each digit, and how long that is.
fn layout_of(written: &[u8]) -> ([u8; 40], usize) {
    let shown = (0..written.len()).filter_map(|at| match byte(written, at) {
        b'0'..=b'9' => Some(b'#'),
        ascii @ ..0x80 => Some(ascii),
        _ => wide_separator(rest(written, at)),
    });
    let mut layout = [0; 40];
    let length = layout.iter_mut().zip(shown).map(|(place, b)| *place = b).count();
    (layout, length)
}

fn classify(text: &[u8], start: usize, range: Range<usize>, digits: &[u8]) -> Option<Found> {
    let (next, after_next) = (byte(text, range.end), byte(text, range.end + 1));
    if next.is_ascii_alphabetic() && !after_next.is_ascii_alphanumeric() {
        let rule = checksums::lettered_id(digits, next).filter(|_| range.len() == digits.len())?;
        return Some((range.start..range.end + 1, rule));
    }
    if next.is_ascii_alphanumeric() || (b"-._".contains(&next) && after_next.is_ascii_alphanumeric()) {
        return None;
    }
    let written = part(text, range.clone());
    // Groups apart by spaces are common in tables, and few of them can be personal data.
    let may_be_listed = || match (digits.len(), run_end(written, 0, 5, |b| b.is_ascii_digit())) {
        (9, 3) => checksums::luhn(digits),
        (11, 3) => true,
        (12, 4) => !is_in_longer_row(text, &range) || byte(written, 4) != b' ',
        (13.., 4) => checksums::is_card(digits),
        _ => false,
    };
    if start == range.start && written.contains(&b' ') && !may_be_listed() {
        return None;
    }
    let (layout, length) = layout_of(written);
    let layout = part(&layout, 0..length);
    let is_labelled = |labels: &str| {
        let earlier = part(text, range.start.saturating_sub(40)..range.start);
        labels.split('|').any(|label| holds(earlier, label))
    };
    let is_my_number = || checksums::is_my_number(digits);
    let rule = match (byte(text, start), layout) {
        (b'+', _) => {
            // At the start of a line a plus is a diff's, and before a decimal a sign.
            let is_added_line = matches!(before(text, start), 0 | b'\n') && written.len() == digits.len();
            let is_decimal = written.len() == digits.len() + 1 && written.contains(&b'.');
            let is_date = layout.starts_with(b"####");
            let is_phone = (10..=15).contains(&digits.len()) && byte(digits, 0) != 0 && begins_word(text, start);
            let is_phone = is_phone && !is_added_line && !is_decimal && (!is_date || written.len() == digits.len());
            return is_phone.then_some((start..range.end, "phone-number"));
        }
        (b'(', b"###) ###-####" | b"###)###-####") => return Some((start..range.end, "phone-number")),
        (_, b"###-###-####" | b"###.###.####") if byte(digits, 0) >= 2 => "phone-number",
        (_, b"###-####-####" | b"##-####-####" | b"###-###-####" | b"####-##-####") if byte(digits, 0) == 0 => {
            "phone-number"
        }
        (_, b"##(####)####" | b"###(###)####" | b"####(##)####" | b"###(####)####") if byte(digits, 0) == 0 => {
            "phone-number"
        }
        (_, b"####-###-###") if matches!(digits, [0, 1, 2, 0, ..] | [0, 5, 7, 0, ..]) => "phone-number",
        (_, b"### #### ####" | b"###########") if matches!(digits, [0, 7..=9, 0, 1..=9, ..]) => "phone-number",
        (_, b"#-###-###-####") if matches!(digits, [1, 2..=9, ..]) => "phone-number",
        (_, b"##########" | b"###########") if is_labelled("phone|tel:|\"tel\"|mobile|電話|携帯") => "phone-number",
        (_, b"###-##-####") if checksums::is_ssn(digits) => "us-social-security-number",
        (_, b"#########") if is_labelled("ssn|social security") && checksums::is_ssn(digits) => {
            "us-social-security-number"
        }
        (_, b"###-###-###" | b"### ### ###")
            if checksums::luhn(digits) && is_labelled("sin:|sin |social insurance") =>
        {
            "canada-social-insurance-number"
        }
        (_, b"#### #### ####" | b"####-####-####") if is_my_number() && !is_in_longer_row(text, &range) => {
            "japan-my-number"
        }
        (_, b"############") if is_my_number() && is_labelled(MY_NUMBER_LABELS) => "japan-my-number",
        (_, b"###.###.###-##") if checksums::is_cpf(digits) => "brazil-cpf",
        (_, b"######-#######") if checksums::is_korean_id(digits) => "korea-resident-number",
        (_, b"##################") if checksums::is_chinese_id(digits) => "china-resident-id",
        _ if is_card_layout(layout) && checksums::is_card(digits) => "payment-card",
        _ => return None,
    };
    Some((range, rule))
}

/// One in ten numbers of twelve digits passes the check, so without grouping it needs a label.
const MY_NUMBER_LABELS: &str = "マイナンバー|個人番号|my number|mynumber|my_number|my-number|individual number";

fn is_in_longer_row(text: &[u8], range: &Range<usize>) -> bool {
    (byte(text, range.end) == b' ' && byte(text, range.end + 1).is_ascii_digit())
        || (before(text, range.start) == b' ' && before(text, range.start - 1).is_ascii_digit())
}

fn is_card_layout(layout: &[u8]) -> bool {
    let mut groups = layout.split(|b| b" -".contains(b)).map(<[u8]>::len);
    let is_grouped = groups.next() == Some(4) && groups.all(|length| (3..=6).contains(&length));
    !layout.contains(&b'.') && (is_grouped || layout.iter().all(|&b| b == b'#'))
}
