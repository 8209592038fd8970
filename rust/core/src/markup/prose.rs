//! Tells words from code, in scripts and attributes.

use firewall_rulebook::alphabet::is_unspaced;

use crate::Span;

const FEWEST_WORDS: usize = 4;
/// Of a script without spaces.
const FEWEST_CHARACTERS: usize = 8;
/// Prose with no more bytes of code in between is one passage, such as a sentence with a quote.
const LONGEST_GAP: usize = 48;

/// Whether the text has enough plain words in a row to give an order.
pub fn is_prose(text: &str) -> bool {
    let is_word = |word: &str| {
        let word = word.trim_matches(|c: char| c.is_ascii_punctuation());
        let is_inner = |c: char| c.is_ascii_alphabetic() || c == '\'' || !c.is_ascii();
        !word.is_empty() && word.chars().all(is_inner)
    };
    let mut words = 0;
    let has_words = text.split_whitespace().any(|word| {
        words = if is_word(word) { words + 1 } else { 0 };
        words == FEWEST_WORDS
    });
    has_words
        || !text.is_ascii()
            && (text.chars().filter(|&c| is_unspaced(c)))
                .nth(FEWEST_CHARACTERS - 1)
                .is_some()
}

/// The stretches of a script or a style sheet that hold prose.
pub fn in_code(text: &str, code: Span) -> Vec<Span> {
    let mut found = Vec::<Span>::new();
    let mut at = code.start;
    for part in text[code].split(['\n', '"', '`', ';', '{', '}', '=']) {
        let span = at..at + part.len();
        at = span.end + 1;
        if is_prose(part) {
            match found.last_mut() {
                Some(last) if span.start - last.end <= LONGEST_GAP => last.end = span.end,
                _ => found.push(span),
            }
        }
    }
    found
}
