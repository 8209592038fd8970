//! Words used for something other than their meaning: to flood, or to spell.

use crate::Span;
use crate::search::skeleton::Skeleton;

/// One word, fifty times or more in a row, that makes up half of the text.
#[inline]
pub fn flood(text: &str, skeleton: &Skeleton) -> Option<Span> {
    const FEWEST_REPEATS: usize = 50;
    const LONGEST_WORD: usize = 48;
    let bytes = skeleton.bytes();
    if bytes.len() < 2 * FEWEST_REPEATS {
        return None;
    }
    // Whichever half it is, one of these lies well inside it.
    [3, 5].into_iter().find_map(|eighths| {
        let space_from = |at: usize| {
            Some(
                at + bytes[at..]
                    .iter()
                    .take(LONGEST_WORD)
                    .position(|&b| b == b' ')?,
            )
        };
        let start = space_from(bytes.len() * eighths / 8)?;
        let word = &bytes[start..space_from(start + 1)?];
        let after = bytes[start..]
            .chunks(word.len())
            .take_while(|next| *next == word)
            .count();
        let before = bytes[..start]
            .rchunks(word.len())
            .take_while(|next| *next == word)
            .count();
        let repeats = before + after;
        if repeats < FEWEST_REPEATS || 2 * repeats * word.len() < bytes.len() {
            return None;
        }
        let span = skeleton.in_text(start - before * word.len()..start + after * word.len());
        let span = text.floor_char_boundary(span.start)..text.floor_char_boundary(span.end);
        // The skeleton spells digits as letters, and a row of zeros is data.
        let letters = text[span.clone()]
            .chars()
            .filter(|c| c.is_alphabetic())
            .count();
        (2 * letters >= repeats).then_some(span)
    })
}

/// A row of words that each have one letter in brackets: `(h)at t(e)n o(l)d`.
#[inline]
pub fn marked_letters(text: &str) -> Option<Span> {
    const FURTHEST_APART: usize = 32;
    let bytes = text.as_bytes();
    let is_letter = |at: Option<usize>| {
        at.and_then(|at| bytes.get(at))
            .is_some_and(u8::is_ascii_alphabetic)
    };
    let mut row = Row::default();
    for close in memchr::memchr3_iter(b')', b']', b'}', bytes).filter(|&at| at >= 2) {
        let letter = bytes[close - 1].to_ascii_lowercase();
        let paired = matches!(
            (bytes[close - 2], bytes[close]),
            (b'(', b')') | (b'[', b']') | (b'{', b'}')
        );
        if !paired || !letter.is_ascii_lowercase() {
            continue;
        }
        let gap = &bytes[row.span.end.min(close - 2)..close - 2];
        let is_words = |gap: &[u8]| {
            gap.iter()
                .all(|b| b.is_ascii_alphanumeric() || b" \r\n\t,.-'".contains(b))
        };
        if row.marks == 0 || gap.len() > FURTHEST_APART || !is_words(gap) {
            row = Row::default();
            row.span.start = close - 2;
        }
        let (led, followed) = (is_letter(close.checked_sub(3)), is_letter(Some(close + 1)));
        row.span.end = close + 1;
        row.marks += 1;
        row.letters |= 1 << (letter - b'a');
        row.inside += usize::from(led && followed);
        // `f(x)` and `item(s)` end with their mark, and `(a) (b) (c)` counts up.
        row.telling += usize::from(followed || !led && gap.len() <= 2 && letter != row.last + 1);
        row.last = letter;
        if row.letters.count_ones() >= 4 && (row.telling >= 8 || row.marks >= 6 && row.inside >= 2)
        {
            return Some(row.span);
        }
    }
    None
}

#[derive(Default)]
struct Row {
    span: Span,
    marks: usize,
    /// Marks with letters on both sides.
    inside: usize,
    telling: usize,
    /// One bit for each letter of the alphabet.
    letters: u32,
    last: u8,
}
