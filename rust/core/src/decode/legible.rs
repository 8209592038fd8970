//! Tells text from noise in decoded bytes. Any table of small numbers decodes to printable
//! characters, and so does a little of any image.

use firewall_rulebook::lanes::within;
use wide::u8x16;

use crate::Span;
use crate::span::join;

/// Noise rarely holds this many printable bytes in a row.
pub const SHORTEST_TEXT: usize = 12;
/// Amid noise, text is this many bytes in a row with at most so many rough steps.
const WINDOW: usize = 24;
const MOST_ROUGH_STEPS: u32 = 2;

pub fn is_control(c: char) -> bool {
    c.is_ascii_control() && !c.is_ascii_whitespace()
}

/// Hands on each stretch of the bytes that is UTF-8 without controls, and not short.
pub fn printable(bytes: &[u8], emit: &mut dyn FnMut(&str)) {
    let mut candidate = |span: Span| {
        for chunk in bytes[span].utf8_chunks() {
            let parts = chunk.valid().split(is_control);
            parts
                .filter(|part| part.len() >= SHORTEST_TEXT)
                .for_each(&mut *emit);
        }
    };
    let (mut start, mut at) = (0, 1);
    while let Some(block) = bytes.get(at - 1..).and_then(<[u8]>::first_chunk::<17>) {
        let vector = |n: usize| u8x16::from(block[n..].as_chunks::<16>().0[0]);
        let faults = faults(vector(0), vector(1));
        // Text that begins and ends in one block covers its middle.
        let mut ends = match faults & 0x0fe0 {
            0 => faults,
            _ => faults & faults.wrapping_neg(),
        };
        while ends != 0 {
            let end = at + ends.trailing_zeros() as usize;
            if end - start >= SHORTEST_TEXT {
                candidate(start..end);
            }
            (start, ends) = (end, ends & (ends - 1));
        }
        start = faults
            .checked_ilog2()
            .map_or(start, |last| at + last as usize);
        at += 16;
    }
    candidate(start..bytes.len());
}

/// A bit for each byte that cannot follow the one before it in a text.
fn faults(before: u8x16, bytes: u8x16) -> u32 {
    let continues = within(bytes, 0x80, 0xbf);
    let never = within(bytes, 0, 8) | within(bytes, 14, 31) | within(bytes, 0xf5, 0xff);
    let stray = continues & within(before, 0, 0x7f);
    (never | stray | !continues & within(before, 0xc0, 0xff)).to_bitmask()
}

/// The parts of a reading that look like words, or all of it if it looks like a key or a code.
pub fn legible(said: &str) -> Vec<Span> {
    let bytes = said.as_bytes();
    let steps = || bytes.windows(2).map(|pair| is_rough(pair[0], pair[1]));
    let in_a_key = |byte: &u8| byte.is_ascii_alphanumeric() || b" \r\n+/=_-.:\"".contains(byte);
    let is_key = bytes.iter().all(in_a_key) && bytes.iter().any(u8::is_ascii_lowercase);
    let (mut spans, mut recent) = (Vec::new(), u32::MAX);
    if is_key || steps().filter(|&rough| rough).count() * 5 <= bytes.len() {
        spans.push(0..said.len());
        return spans;
    }
    for (end, is_rough) in (2_usize..).zip(steps()) {
        recent = recent << 1 | u32::from(is_rough);
        if end >= WINDOW && (recent << (33 - WINDOW)).count_ones() <= MOST_ROUGH_STEPS {
            let start = said.floor_char_boundary(end - WINDOW);
            join(&mut spans, start..said.ceil_char_boundary(end));
        }
    }
    spans
}

/// Whether words seldom have these two bytes in a row.
fn is_rough(first: u8, second: u8) -> bool {
    let is_sign = first.is_ascii_punctuation() || first.is_ascii_control();
    !first.is_ascii_whitespace() & !second.is_ascii_whitespace() & is_sign
        | first.is_ascii_digit() & !second.is_ascii_whitespace()
        | first.is_ascii_lowercase() & second.is_ascii_uppercase()
}

#[cfg(test)]
mod tests {
    use super::{SHORTEST_TEXT, is_control, printable};

    #[test]
    fn the_vectorised_search_agrees_with_the_plain_definition() {
        let pieces = ["abcde", "é", "語", "😀", " \n"].map(str::as_bytes);
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let mut bytes = Vec::new();
            for _ in 0..random.usize(..60) {
                match random.u8(..4) {
                    0 => bytes.push(random.u8(..)),
                    _ => bytes.extend(pieces[random.usize(..pieces.len())]),
                }
            }
            let parts = bytes
                .utf8_chunks()
                .flat_map(|chunk| chunk.valid().split(is_control));
            let expected: Vec<_> = parts.filter(|part| part.len() >= SHORTEST_TEXT).collect();
            let mut found = Vec::new();
            printable(&bytes, &mut |part| found.push(part.to_owned()));
            assert_eq!(found, expected);
        }
    }
}
