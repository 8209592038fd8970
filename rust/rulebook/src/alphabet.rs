//! The alphabet of the skeleton: the lossy view of a text in which literals are searched.
//!
//! Letters are lower case, a digit is the letter that it imitates, `l` is `i`, and a run of
//! anything but letters and digits is one space.

/// Each ASCII character that the skeleton spells as another, and that other.
pub const RESPELLED: [(u8, u8); 11] = [
    (b'0', b'o'),
    (b'1', b'i'),
    (b'2', b'z'),
    (b'3', b'e'),
    (b'4', b'a'),
    (b'5', b's'),
    (b'6', b'g'),
    (b'7', b't'),
    (b'8', b'b'),
    (b'9', b'g'),
    (b'l', b'i'),
];

/// Whether a character of folded text parts words. Outside ASCII these are the blocks of
/// symbols and emoji, cut so that the first UTF-8 byte (C2, E2, F0 and up) decides.
#[inline]
pub fn is_separator(c: char) -> bool {
    match c {
        '\0'..='\x7f' => !c.is_ascii_alphanumeric(),
        _ => matches!(c, '\u{80}'..='\u{bf}' | '\u{2000}'..='\u{2fff}' | '\u{10000}'..),
    }
}

/// Whether the character's script is written without spaces between words.
#[inline]
pub fn is_unspaced(c: char) -> bool {
    matches!(c,
        '\u{e00}'..='\u{109f}'
        | '\u{1780}'..='\u{17ff}'
        | '\u{3040}'..='\u{9fff}'
        | '\u{f900}'..='\u{faff}')
}

/// What the skeleton has for one character of folded text.
pub fn skeleton_char(c: char) -> char {
    if is_separator(c) {
        return ' ';
    }
    let lower = c.to_ascii_lowercase();
    let respelled = RESPELLED.iter().find(|&&(from, _)| lower == from.into());
    respelled.map_or(lower, |&(_, to)| to.into())
}

/// The skeleton of a short text. The core has the fast version.
pub fn skeleton_of(text: &str) -> String {
    let mut chars: Vec<char> = text.chars().map(skeleton_char).collect();
    chars.dedup_by(|a, b| *a == ' ' && *b == ' ');
    chars.into_iter().collect()
}

/// Pieces of skeleton as they stand in a text whose words are run together.
pub fn glued(literals: &[Vec<u8>]) -> Vec<Vec<u8>> {
    let glue = |literal: &Vec<u8>| literal.iter().copied().filter(|&b| b != b' ').collect();
    literals.iter().map(glue).collect()
}
