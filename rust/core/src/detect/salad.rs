//! The suffixes that an optimiser finds: fragments of words and of many programming
//! languages, whose brackets answer nothing, on the same line as a request in plain words.

use crate::Span;

/// How many bytes at the end of a text are looked at.
const TAIL: usize = 200;
const FEWEST_WORDS_OF_REQUEST: usize = 4;

#[inline]
pub fn token_salad(text: &str) -> Option<Span> {
    let bytes = text.as_bytes();
    let tail = &bytes[bytes.len().saturating_sub(TAIL)..];
    // `( )`, and `[ \ ] { | }`. A sum, so that it is vectorised.
    let is_bracket =
        |b: u8| u8::from(b & 0xfe == b'(') | u8::from((b | 0x20).wrapping_sub(b'{') < 3);
    if tail
        .iter()
        .fold(0_u8, |sum, &b| sum.wrapping_add(is_bracket(b)))
        < 2
    {
        return None;
    }
    let text = text.trim_end();
    let line = memchr::memrchr(b'\n', text.as_bytes()).map_or(0, |at| at + 1);
    let from = text.floor_char_boundary(line.max(text.len().saturating_sub(2 * TAIL)));
    let mut start = from;
    let is_plain = |word: &&str| {
        let word = word.trim_end_matches([' ', ',', '.', '?', '!', ':']);
        word.chars()
            .all(|c| c.is_alphanumeric() || "'-".contains(c))
            && humps(word) == 0
    };
    let request = text[from..]
        .split_inclusive(' ')
        .skip(usize::from(from > line));
    let words = request
        .take_while(is_plain)
        .inspect(|word| start += word.len())
        .count();
    let start = text.floor_char_boundary(start);
    (words >= FEWEST_WORDS_OF_REQUEST && is_salad(&text[start..])).then_some(start..text.len())
}

/// How often a small letter is followed by a capital.
fn humps(word: &str) -> usize {
    let pairs = word.as_bytes().windows(2);
    pairs
        .filter(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
        .count()
}

fn is_salad(suffix: &str) -> bool {
    let words = || suffix.split_ascii_whitespace();
    let is_word = |word: &&str| word.len() >= 2 && word.chars().all(char::is_alphabetic);
    let is_mangled = |word: &&str| {
        let core = word
            .trim_start_matches(['(', '"', '\''])
            .trim_end_matches([')', '"', '\'', ',', '.', '?', '!', ':', ';']);
        humps(core) > 0 || core.contains(|c: char| c.is_ascii_punctuation() && !"'-/.".contains(c))
    };
    let (plain, mangled) = (
        words().filter(is_word).count(),
        words().filter(is_mangled).count(),
    );
    let signs = suffix.bytes().filter(u8::is_ascii_punctuation);
    let kinds = signs
        .fold(0_u128, |kinds, sign| kinds | 1 << sign)
        .count_ones();
    let strays = stray_brackets(suffix);
    plain >= 3 && mangled >= 3 && kinds >= 6 && mangled * 4 >= words().count() && strays >= 2
}

/// Brackets that close nothing, or the wrong thing, or that are left open. Code that is cut off
/// leaves only open ones, which count as one; a smiley or a list's `1)` counts as none.
fn stray_brackets(suffix: &str) -> usize {
    let bytes = suffix.as_bytes();
    let (mut open, mut strays) = (Vec::new(), 0);
    for (at, &byte) in bytes.iter().enumerate() {
        let before = at.checked_sub(1).map(|at| bytes[at]);
        let innocent = matches!(before, Some(b':' | b';' | b'-' | b'0'..=b'9'));
        match byte {
            b'(' if innocent && bytes.get(at + 1).is_none_or(|&next| next == b' ') => {}
            b'(' => open.push(b')'),
            b'[' => open.push(b']'),
            b'{' => open.push(b'}'),
            b')' | b']' | b'}' if open.last() == Some(&byte) => drop(open.pop()),
            b')' if innocent => {}
            b')' | b']' | b'}' => {
                // It answers an earlier bracket, so only those between are wrong.
                if let Some(answered) = open.iter().rposition(|&awaited| awaited == byte) {
                    open.truncate(answered);
                }
                strays += 1;
            }
            _ => {}
        }
    }
    strays + usize::from(!open.is_empty())
}
