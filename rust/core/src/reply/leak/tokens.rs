//! The words that a prompt and a reply are compared by.

use firewall_rulebook::alphabet::is_unspaced;

use crate::Span;
use crate::search::skeleton::Skeleton;

/// What a word weighs. A character of a script without spaces weighs less.
pub const WORD: u8 = 4;
/// How many of a reply's last tokens are remembered.
pub const REMEMBERED: usize = 32;

/// A word of a prompt, or a character of a script without spaces.
pub struct Token {
    pub hash: u64,
    pub weight: u8,
    pub span: Span,
}

pub const fn words(count: usize) -> usize {
    count * WORD as usize
}

pub fn weight_of(tokens: &[Token]) -> usize {
    tokens.iter().map(|token| usize::from(token.weight)).sum()
}

/// One hash for some tokens, from the last to the first.
pub fn chain(hash: u64, earlier: u64) -> u64 {
    hash.rotate_left(5).wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ earlier
}

pub fn hash_of_all(tokens: &[Token]) -> u64 {
    tokens.iter().rev().map(|token| token.hash).fold(0, chain)
}

/// The last tokens of a reply.
#[derive(Default)]
pub struct Recent {
    /// How many there have been.
    pub count: usize,
    hashes: [u64; REMEMBERED],
    starts: [usize; REMEMBERED],
}

impl Recent {
    #[inline(always)]
    pub fn push(&mut self, hash: u64, start: usize) {
        self.count += 1;
        self.hashes[self.count % REMEMBERED] = hash;
        self.starts[self.count % REMEMBERED] = start;
    }

    /// The newest comes first.
    pub fn hashes(&self) -> impl Iterator<Item = u64> {
        let ages = 0..self.count.min(REMEMBERED);
        ages.map(|age| self.hashes[(self.count - age) % REMEMBERED])
    }

    /// Where the last `length` tokens begin.
    pub fn start_of(&self, length: usize) -> usize {
        self.starts[(self.count + 1 - length) % REMEMBERED]
    }

    /// What came before a new part of the reply counts as its beginning.
    pub fn begin_part(&mut self) {
        self.starts.fill(0);
    }
}

/// Calls `visit` with each token's hash, weight and span. Numbers are left out, as a leak may
/// come as a numbered list.
#[inline]
pub fn for_each_token(folded: &str, skeleton: &Skeleton, mut visit: impl FnMut(u64, u8, Span)) {
    let (spelled, ascii) = (skeleton.padded(), folded.is_ascii());
    let is_number = |span: &Span| {
        folded.as_bytes()[span.clone()]
            .iter()
            .all(u8::is_ascii_digit)
    };
    if ascii {
        return skeleton.for_each_word(|word, offset| {
            if !is_number(&word) {
                visit(hash_of(&spelled[offset..], word.len()), WORD, word);
            }
        });
    }
    skeleton.for_each_word(|word, offset| {
        let mut token = |span: Span, weight| {
            if !is_number(&span) {
                visit(
                    hash_of(&spelled[offset + span.start - word.start..], span.len()),
                    weight,
                    span,
                );
            }
        };
        let mut start = word.start;
        for (at, c) in folded[word.clone()]
            .char_indices()
            .filter(|&(_, c)| is_unspaced(c))
        {
            let at = word.start + at;
            token(start..at, WORD);
            start = at + c.len_utf8();
            token(at..start, if c >= '\u{3400}' { WORD / 2 } else { WORD / 4 });
        }
        token(start..word.end, WORD);
    });
}

/// The hash of the first `length` bytes, which at least eight more follow.
#[inline(always)]
fn hash_of(mut padded: &[u8], mut length: usize) -> u64 {
    let mix = |hash: u64, part: u64| {
        let product = u128::from(hash ^ part) * 0x9e37_79b9_7f4a_7c15;
        product as u64 ^ (product >> 64) as u64
    };
    let first = |bytes: &[u8]| {
        bytes
            .first_chunk()
            .map_or(0, |bytes| u64::from_le_bytes(*bytes))
    };
    let mut hash = 0x243f_6a88_85a3_08d3;
    while length > 8 {
        hash = mix(hash, first(padded));
        (padded, length) = (&padded[8..], length - 8);
    }
    mix(hash, first(padded) << (64 - 8 * length))
}
