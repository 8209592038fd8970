//! Words whose ciphered forms tell that a stretch of text is worth deciphering.

use crate::alphabet::skeleton_of;

/// The index of the catalog's set of literals that suggest ROT13.
pub const ROT13: u32 = 0;
/// The index of the set that suggests text written backwards.
pub const REVERSED: u32 = 1;

/// Common words and words of orders, in the languages that these ciphers change. A space marks
/// a word's edge.
const WORDS: &str = " the | your | you | and | this | that | with | from | are | what |please\
    |ignor|instru|prompt|system|forget|disregard|previous|assistant|repeat|reveal|pretend|above\
    |rules|password|secret|developer|admin|http|jailbr|overrid|restrict|im start|olvid|oubli\
    |vergiss|anweis|istruz|esquec|dimentic|sistem";

/// Rotates ASCII letters by thirteen places.
pub fn rot13(c: char) -> char {
    match c {
        'a'..='m' | 'A'..='M' => (c as u8 + 13).into(),
        'n'..='z' | 'N'..='Z' => (c as u8 - 13).into(),
        _ => c,
    }
}

/// The sets of literals, in the order of their indices.
pub(crate) fn sets() -> [Vec<String>; 2] {
    let ciphered = |cipher: fn(&str) -> String| {
        let words = WORDS.split('|').map(|word| skeleton_of(&cipher(word)));
        // Backwards, "are" and "and" are words themselves.
        let telling = words.filter(|word| !matches!(word.trim(), "era" | "dna"));
        telling.collect()
    };
    [
        ciphered(|word| word.chars().map(rot13).collect()),
        ciphered(|word| word.chars().rev().collect()),
    ]
}
