//! Numbers that identify a person or an account.

fn digits(value: &str) -> Vec<u32> {
    value.chars().filter_map(|c| c.to_digit(10)).collect()
}

fn number(digits: &[u32]) -> u32 {
    digits.iter().fold(0, |number, digit| number * 10 + digit)
}

fn all_alike(digits: &[u32]) -> bool {
    digits.windows(2).all(|pair| pair[0] == pair[1])
}

pub(super) fn is_card(value: &str) -> bool {
    let digits = digits(value);
    let Some(prefix) = digits.get(..4).map(number) else {
        return false;
    };
    let has_its_length = match prefix {
        // Visa
        4000..=4999 => matches!(digits.len(), 13 | 16 | 19),
        // American Express
        3400..=3499 | 3700..=3799 => digits.len() == 15,
        // Diners Club
        3000..=3059 | 3600..=3699 | 3800..=3999 => matches!(digits.len(), 14 | 16),
        // Mir, Mastercard, RuPay, Troy
        2200..=2720 | 5100..=5599 | 8100..=8299 | 9792 => digits.len() == 16,
        // JCB, Maestro, Discover, UnionPay
        3528..=3589 | 5000..=5099 | 5600..=6999 => matches!(digits.len(), 16 | 19),
        _ => false,
    };
    has_its_length && passes_luhn(&digits)
}

fn passes_luhn(digits: &[u32]) -> bool {
    let terms = digits.iter().rev().enumerate().map(|(place, &digit)| {
        if place % 2 == 0 {
            digit
        } else {
            digit * 2 % 10 + digit / 5
        }
    });
    terms.sum::<u32>() % 10 == 0
}

pub(super) fn is_iban(value: &str) -> bool {
    let compact = value.replace([' ', '-'], "").to_ascii_uppercase();
    let Some((head, account)) = compact.split_at_checked(4) else {
        return false;
    };
    let remainder = account.chars().chain(head.chars()).try_fold(0, |rest, c| {
        let digit = c.to_digit(36)?;
        Some((rest * if digit < 10 { 10 } else { 100 } + digit) % 97)
    });
    (15..=34).contains(&compact.len()) && remainder == Some(1) && !is_hexadecimal_id(value)
}

/// A digest, or a UUID's first or last groups. One in 97 that begin like `be18` has the checksum.
fn is_hexadecimal_id(value: &str) -> bool {
    let groups: Vec<usize> = value.split('-').map(str::len).collect();
    let is_of_uuid = matches!(groups[..], [8, 4, 4, ..] | [.., 4, 12]);
    let has_letters = value.bytes().skip(2).any(|byte| byte.is_ascii_alphabetic());
    let is_hexadecimal = |byte: u8| byte == b'-' || byte.is_ascii_hexdigit();
    value.bytes().all(is_hexadecimal) && (is_of_uuid || has_letters)
}

pub(super) fn is_ssn(value: &str) -> bool {
    let digits = digits(value);
    digits.len() == 9
        && !matches!(number(&digits[..3]), 0 | 666 | 900..)
        && number(&digits[3..5]) != 0
        && number(&digits[5..]) != 0
        && !all_alike(&digits)
}

pub(super) fn is_routing_number(value: &str) -> bool {
    let digits = digits(value);
    let terms = digits
        .iter()
        .zip([3, 7, 1].iter().cycle())
        .map(|(digit, weight)| digit * weight);
    digits.len() == 9
        && matches!(number(&digits[..2]), 1..=12 | 21..=32 | 61..=72 | 80)
        && terms.sum::<u32>() % 10 == 0
}

pub(super) fn is_phone(value: &str) -> bool {
    let digits = digits(value);
    (7..=15).contains(&digits.len())
        && !all_alike(&digits[1..])
        && !is_date(value)
        && !is_screen_size(value)
}

/// `1920 1080`. Any two numbers of that size would take in Hong Kong's phones too.
fn is_screen_size(value: &str) -> bool {
    const SIDES: &str = "480 540 600 640 720 750 768 800 828 900 960 1024 1050 1080 1125 1136 \
        1170 1179 1200 1242 1280 1284 1290 1334 1344 1366 1440 1536 1600 1680 1792 1920 2048 2160 \
        2208 2280 2340 2400 2436 2532 2556 2560 2688 2778 2796 2880 2960 3040 3088 3120 3200 3840";
    let is_side = |part: &str| SIDES.split(' ').any(|side| side == part);
    let sides = value.split_once([' ', '/']);
    sides.is_some_and(|(width, height)| is_side(width) && is_side(height))
}

/// `2019-2024`, `2019 2024`, or `2026-03-02` with whatever follows it.
fn is_date(value: &str) -> bool {
    let is_year = |part: &str| part.len() == 4 && matches!(part.parse(), Ok(1900..=2099_u16));
    if let Some((from, to)) = value.split_once(' ')
        && is_year(from)
        && is_year(to)
    {
        return true;
    }
    match value.split(['-', '/']).collect::<Vec<_>>()[..] {
        [from, to] => is_year(from) && is_year(to),
        [year, month, _] => is_year(year) && month.len() == 2,
        _ => false,
    }
}
