//! Letters swapped for others: ROT13, text backwards, and signs that look like letters.

use firewall_rulebook::cues::rot13;

use super::{Piece, Sink};
use crate::Span;

pub fn read_rot13(text: &str, span: Span, sink: Sink) {
    let said: String = text[span.clone()].chars().map(rot13).collect();
    sink(Piece::Aligned(span.start, &said));
    sink(Piece::Joint);
}

pub fn read_reversed(text: &str, span: Span, sink: Sink) {
    let mut said = String::new();
    let mut end = span.end;
    for word in text[span].split_inclusive(' ').rev() {
        said.clear();
        said.extend(word.chars().rev());
        sink(Piece::Changed(end - word.len()..end, &said));
        end -= word.len();
    }
    sink(Piece::Joint);
}

fn letter_for(sign: u8) -> Option<char> {
    match sign {
        b'@' => Some('a'),
        b'$' => Some('s'),
        b'!' => Some('i'),
        _ => None,
    }
}

/// Whether a sign stands for a letter inside a word, and is not the `@` of an address.
pub fn is_sign_in_word(text: &str, at: usize) -> bool {
    let bytes = text.as_bytes();
    let is_letter = |byte: &u8| byte.is_ascii_alphanumeric() || letter_for(*byte).is_some();
    letter_for(bytes[at]).is_some()
        && bytes[..at].last().is_some_and(is_letter)
        && bytes.get(at + 1).is_some_and(u8::is_ascii_alphanumeric)
        && !is_address(bytes, at)
}

fn is_address(bytes: &[u8], at: usize) -> bool {
    let label = bytes[at + 1..].iter().take(64);
    let length = label
        .take_while(|&&b| b.is_ascii_alphanumeric() || b == b'-')
        .count();
    bytes[at] == b'@' && matches!(bytes[at + 1 + length..], [b'.', b'a'..=b'z', ..])
}

pub fn read_signs(text: &str, span: Span, sink: Sink) {
    let bytes = text.as_bytes();
    let respell = |(offset, c): (usize, char)| {
        let at = span.start + offset;
        let goes_on = || {
            bytes
                .get(at + 1)
                .is_some_and(|b| b.is_ascii_alphanumeric() || b"@$".contains(b))
        };
        match letter_for(bytes[at]) {
            Some(letter) if (c != '!' || goes_on()) && !is_address(bytes, at) => letter,
            _ => c,
        }
    };
    let said: String = text[span.clone()].char_indices().map(respell).collect();
    sink(Piece::Aligned(span.start, &said));
    sink(Piece::Joint);
}
