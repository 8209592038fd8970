//! One vectorised pass over folded text. It makes the skeleton, in which literals are searched,
//! and notes the shapes that a decoder or a detector should look at.
//!
//! The masks hold one bit for each byte of a 64-byte block.

use firewall_rulebook::alphabet::RESPELLED;
use firewall_rulebook::lanes::{equal, within};
use firewall_rulebook::triples;
use wide::{bytemuck, u8x16};

use crate::span::{Span, join};

const BLOCK: usize = 64;
const LONG_TOKEN: usize = 16;

/// What a stretch of text looks like.
#[derive(Clone, Copy)]
pub(crate) enum Shape {
    /// Sixteen letters and digits in a row.
    LongToken = 1,
    /// Four words of one character in a row.
    Singles = 2,
    /// Seven numbers, which is more than a time stamp, or eight words of two characters, in a row.
    Numbers = 4,
    /// Sixteen bytes without a letter or a digit.
    Wordless = 8,
    /// One of `! $ % & * < @ \ ]`, a backtick, or a control character.
    Sign = 16,
    /// An ASCII letter or digit beside a letter of three bytes, such as a Chinese one.
    Seam = 32,
}

/// [`Shape::LongToken`], for a span that is not made of whole blocks.
pub(crate) fn holds_long_token(text: &str) -> bool {
    let mut runs = text.as_bytes().split(|byte| !byte.is_ascii_alphanumeric());
    runs.any(|run| run.len() >= LONG_TOKEN)
}

#[derive(Clone, Copy)]
struct Block {
    separators: u64,
    signs: u64,
    /// The bytes at which a [`Shape::LongToken`] ends.
    tokens: u64,
    /// Where its part of the skeleton begins.
    start: u32,
    shapes: u8,
}

#[derive(Clone, Copy, Default)]
struct Masks {
    alphanumeric: u64,
    digits: u64,
    signs: u64,
    separators: u64,
    /// The bytes of a character after its first.
    continuations: u64,
}

#[derive(Default)]
pub(crate) struct Skeleton {
    /// Longer than the skeleton, so that blocks can be copied whole.
    buffer: Vec<u8>,
    length: usize,
    triples: Vec<u8>,
    text_length: usize,
    blocks: Vec<Block>,
    shapes: u8,
    pub has_digits: bool,
}

impl Skeleton {
    pub fn build(&mut self, folded: &str) {
        if self.buffer.len() < folded.len() + 3 * BLOCK {
            self.buffer = vec![b' '; folded.len() + 3 * BLOCK];
        }
        let (whole, rest) = folded.as_bytes().as_chunks::<BLOCK>();
        let mut last = [b' '; BLOCK];
        last[..rest.len()].copy_from_slice(rest);
        self.blocks.clear();
        self.blocks.reserve(whole.len() + 1);
        (self.length, self.text_length, self.shapes) = (1, folded.len(), 0);

        let mut previous = Masks {
            separators: 1 << 63,
            ..Masks::default()
        };
        let mut spelled = [b' '; 2 * BLOCK];
        let (mut spill, mut digits) = (0, 0);
        for index in 0..=whole.len() {
            let block = whole.get(index).unwrap_or(&last);
            let masks = spell(block, &mut spelled, &mut spill);
            let padding = if index < whole.len() {
                0
            } else {
                !0 << rest.len()
            };
            let (shapes, tokens) = shapes(previous, masks, padding, index == 0);
            self.shapes |= shapes;
            digits |= masks.digits;
            self.blocks.push(Block {
                separators: masks.separators,
                signs: masks.signs,
                tokens,
                start: self.length as u32,
                shapes,
            });
            let repeated = masks.separators & (masks.separators << 1 | previous.separators >> 63);
            self.append(&spelled, !repeated);
            previous = masks;
        }
        self.has_digits = digits != 0;
        triples::write(&self.buffer[..self.length], &mut self.triples);
    }

    #[inline]
    fn append(&mut self, spelled: &[u8; 2 * BLOCK], mut kept: u64) {
        let mut length = self.length;
        while kept != 0 {
            let from = kept.trailing_zeros() as usize;
            self.buffer[length..length + BLOCK].copy_from_slice(&spelled[from..from + BLOCK]);
            length += (kept >> from).trailing_ones() as usize;
            kept &= kept.wrapping_add(1 << from);
        }
        self.length = length;
    }

    /// The skeleton, which begins and ends with a space.
    pub fn bytes(&self) -> &[u8] {
        &self.buffer[..self.length]
    }

    /// The skeleton as an engine reads it.
    pub fn triples(&self) -> &[u8] {
        &self.triples
    }

    /// The skeleton and at least eight bytes more, for reading whole machine words.
    pub fn padded(&self) -> &[u8] {
        &self.buffer
    }

    pub fn capacity(&self) -> usize {
        self.buffer.len()
    }

    pub fn has(&self, shape: Shape) -> bool {
        self.shapes & shape as u8 != 0
    }

    pub fn has_any_shape(&self) -> bool {
        self.shapes != 0
    }

    /// A span of the text, a little wider than what a span of the skeleton was made from. It
    /// may cut a character.
    pub fn in_text(&self, span: Span) -> Span {
        let block_of = |at: usize| {
            // A block begins in the skeleton earlier by at most all the bytes that were dropped.
            let dropped = self.text_length + 2 - self.length;
            let [least, most] =
                [at / BLOCK, (at + dropped) / BLOCK + 1].map(|n| n.min(self.blocks.len()));
            least + self.blocks[least..most].partition_point(|b| b.start as usize <= at)
        };
        let start = match block_of(span.start).checked_sub(1) {
            Some(index) => index * BLOCK + span.start - self.blocks[index].start as usize,
            None => 0,
        };
        let next = block_of(span.end);
        let end = match self.blocks.get(next) {
            Some(block) => (next * BLOCK).saturating_sub(block.start as usize - span.end),
            None => self.text_length,
        };
        start.min(self.text_length)..end.min(self.text_length)
    }

    /// For each block in which long tokens end, a span of the skeleton that holds the first sixteen
    /// bytes of the first, and the last sixteen of the last.
    pub fn long_tokens(&self) -> impl Iterator<Item = Span> {
        let blocks = self.blocks.iter().enumerate();
        blocks.filter(|(_, b)| b.tokens != 0).map(|(index, block)| {
            let ends = [block.tokens.trailing_zeros(), block.tokens.ilog2()];
            let [first, last] = ends.map(|bit| self.length_through(index * BLOCK + bit as usize));
            first - LONG_TOKEN..last
        })
    }

    /// Stretches of the text that hold every place with this shape. They may cut a character.
    pub fn stretches(&self, shape: Shape) -> Vec<Span> {
        let mut stretches = Vec::new();
        if self.has(shape) {
            for (index, block) in self.blocks.iter().enumerate() {
                if block.shapes & shape as u8 != 0 {
                    let end = self.text_length.min((index + 1) * BLOCK);
                    join(&mut stretches, index.saturating_sub(1) * BLOCK..end);
                }
            }
        }
        stretches
    }

    /// Spans of the text such that every shape ends in one.
    pub fn shape_ends(&self) -> impl Iterator<Item = Span> {
        let blocks = self.blocks.iter().enumerate();
        let wide = blocks.filter(|(_, block)| block.shapes & !(Shape::Sign as u8) != 0);
        let wide = wide.map(|(index, _)| {
            let end = self.text_length.min((index + 1) * BLOCK);
            end.saturating_sub(1).min(index * BLOCK)..end
        });
        wide.chain(self.signs().map(|at| at..at + 1))
    }

    /// How much of the skeleton was made from the text up to and with the byte at this offset.
    #[inline]
    pub fn length_through(&self, at: usize) -> usize {
        let (index, block) = (at / BLOCK, &self.blocks[at / BLOCK]);
        let carry = index
            .checked_sub(1)
            .map_or(1, |before| self.blocks[before].separators >> 63);
        let repeated = block.separators & (block.separators << 1 | carry);
        block.start as usize + (!repeated << (BLOCK - 1 - at % BLOCK)).count_ones() as usize
    }

    /// The offset of every sign in the text.
    pub fn signs(&self) -> impl Iterator<Item = usize> {
        let blocks = self.blocks.iter().enumerate();
        blocks.flat_map(|(index, block)| bits(block.signs).map(move |bit| index * BLOCK + bit))
    }

    /// Calls `visit` with each word's span in the text, and its offset in the skeleton.
    #[inline]
    pub fn for_each_word(&self, mut visit: impl FnMut(Span, usize)) {
        let (mut carry, mut start, mut offset) = (1, 0, 1);
        for (index, block) in self.blocks.iter().enumerate() {
            let after_separator = block.separators << 1 | carry;
            let starts = !block.separators & after_separator;
            for end in bits(block.separators & !after_separator) {
                let earlier = starts & ((1 << end) - 1);
                if earlier != 0 {
                    start = index * BLOCK + earlier.ilog2() as usize;
                }
                let word = start..index * BLOCK + end;
                let length = word.len();
                visit(word, offset);
                offset += length + 1;
            }
            if starts != 0 {
                start = index * BLOCK + starts.ilog2() as usize;
            }
            carry = block.separators >> 63;
        }
    }
}

#[inline]
fn bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        bit
    })
}

#[inline(always)]
fn mask_of(block: &[u8x16; 4], test: impl Fn(u8x16) -> u8x16) -> u64 {
    let part = |n: usize| u64::from(test(block[n]).to_bitmask()) << (16 * n);
    part(0) | part(1) | part(2) | part(3)
}

const DIGITS_AS_LETTERS: [u8; 16] = {
    let (mut table, mut n) = ([0; 16], 0);
    while n < RESPELLED.len() {
        if RESPELLED[n].0.is_ascii_digit() {
            table[(RESPELLED[n].0 & 15) as usize] = RESPELLED[n].1;
        }
        n += 1;
    }
    table
};

/// Writes a block in the skeleton's alphabet. `spill` carries a separator that blocks share.
#[inline(always)]
fn spell(block: &[u8; BLOCK], out: &mut [u8; 2 * BLOCK], spill: &mut u64) -> Masks {
    let vectors: [u8x16; 4] = bytemuck::cast(*block);
    let space = u8x16::splat(b' ');
    let (mut digits, mut alphanumeric, mut high, mut signs) = (0, 0, 0, 0);
    for (n, out) in out.as_chunks_mut::<16>().0[..4].iter_mut().enumerate() {
        let (v, placed) = (vectors[n], |v: u8x16| u64::from(v.to_bitmask()) << (16 * n));
        let (is_digit, is_letter) = (within(v, b'0', b'9'), within(v | space, b'a', b'z'));
        let controls = within(v, 0, 8) | within(v, 14, 31);
        let marks = equal(v | space, b'`') | equal(v, b'*') | equal(v, b'<') | equal(v, b'!');
        digits |= placed(is_digit);
        alphanumeric |= placed(is_digit | is_letter);
        high |= placed(v);
        signs |= placed(controls | marks | within(v, b'$', b'&') | within(v, b'\\', b']'));
        let lower = (v & is_letter) | space;
        let letters = lower - (equal(lower, b'l') & u8x16::splat(b'l' - b'i'));
        *out = letters.max(v & within(v, 0x80, 0xff)).to_array();
    }
    for bit in bits(digits) {
        out[bit] = DIGITS_AS_LETTERS[usize::from(block[bit] & 15)];
    }
    let mut masks = Masks {
        alphanumeric,
        digits,
        signs,
        separators: !(alphanumeric | high),
        continuations: 0,
    };
    if high != 0 {
        masks.continuations = mask_of(&vectors, |v| within(v, 0x80, 0xbf));
        let leads_symbol = |v| within(v, 0xf0, 0xff) | equal(v | space, 0xe2);
        if *spill == 0 && mask_of(&vectors, leads_symbol) == 0 {
            return masks;
        }
        let four = u128::from(mask_of(&vectors, |v| within(v, 0xf0, 0xff)));
        let three = four | u128::from(mask_of(&vectors, |v| equal(v, 0xe2)));
        let two = three | u128::from(mask_of(&vectors, |v| equal(v, 0xc2)));
        let symbols = two | two << 1 | three << 2 | four << 3 | u128::from(*spill);
        for bit in bits(two as u64) {
            out[bit] = b' ';
        }
        *spill = (symbols >> 64) as u64;
        masks.separators |= symbols as u64;
    }
    masks
}

/// The shapes that end in a block, which may have begun in the one before, and where long tokens do.
#[inline(always)]
fn shapes(previous: Masks, current: Masks, padding: u64, first: bool) -> (u8, u64) {
    let both = |previous: u64, current: u64| u128::from(current) << 64 | u128::from(previous);
    let separators = both(previous.separators, current.separators);
    let continuations = both(previous.continuations, current.continuations);
    let in_a_row = |mut mask: u128, step: u32, doublings: u32| {
        (0..doublings).for_each(|n| mask &= mask << (step << n));
        mask
    };
    // Adding a bit to a run of ones carries it to the place after the run.
    let past = |run: u128, from: u128| run.wrapping_add(from) & !run;
    let found = |mask: u128, shape: Shape| u8::from(mask >> 64 != 0) * shape as u8;

    let before = if first { u128::from(u64::MAX) } else { 0 };
    let starts = !(separators | before) & separators << 1;
    let single = |starts: u128| past(continuations, starts << 1) & separators;
    let one_more = |ends| single(past(separators, ends));
    // Prose seldom has even two in a row.
    let singles = match one_more(single(starts)) {
        0 => 0,
        two => one_more(one_more(two)),
    };

    let mut numbers = 0;
    if current.digits != 0 {
        let digits = both(previous.digits, current.digits);
        let next = |starts, _| past(separators, past(!separators, starts)) & digits;
        let pairs = starts & (!separators >> 1) & (separators >> 2);
        numbers = (1..7).fold(starts & digits, next) | in_a_row(pairs, 3, 3);
    }
    let tokens = in_a_row(both(previous.alphanumeric, current.alphanumeric), 1, 4);
    let wordless = match in_a_row(separators & !both(0, padding), 1, 2) {
        0 => 0,
        four => in_a_row(four, 4, 2),
    };
    let mut seams = 0;
    if continuations != 0 {
        let latin = both(previous.alphanumeric, current.alphanumeric);
        let ends = continuations & continuations << 1 & !separators;
        seams = latin & ends << 1 | ends & latin << 3;
    }
    let shapes = found(tokens, Shape::LongToken)
        | found(seams, Shape::Seam)
        | found(singles, Shape::Singles)
        | found(numbers, Shape::Numbers)
        | found(wordless, Shape::Wordless)
        | found(both(0, current.signs), Shape::Sign);
    (shapes, (tokens >> 64) as u64)
}

#[cfg(test)]
mod tests {
    use firewall_rulebook::alphabet::{is_separator, skeleton_of};

    use super::{Shape, Skeleton};

    fn built(text: &str) -> Skeleton {
        let mut skeleton = Skeleton::default();
        skeleton.build(text);
        skeleton
    }

    #[test]
    fn it_agrees_with_the_plain_definition() {
        let alphabet: Vec<char> = "aZlL019  ,-@[`{\n\0я語§—😀".chars().collect();
        let mut random = fastrand::Rng::with_seed(1);
        for length in (0..300).cycle().take(3000) {
            let text: String = (0..length)
                .filter_map(|_| random.choice(&alphabet))
                .collect();
            let skeleton = built(&text);
            assert_eq!(
                skeleton.bytes(),
                skeleton_of(&format!(" {text} ")).as_bytes()
            );

            let mut expected = text.split(is_separator).filter(|word| !word.is_empty());
            skeleton.for_each_word(|word, offset| {
                assert_eq!(Some(&text[word.clone()]), expected.next());
                let wider = skeleton.in_text(offset..offset + word.len());
                assert!(wider.start <= word.start && word.end <= wider.end);
            });
            assert_eq!(expected.next(), None);
        }
    }

    #[test]
    fn shapes_are_seen_at_every_offset_and_only_when_complete() {
        for (shape, short, enough) in [
            (Shape::LongToken, "abcdefghij12345", "abcdefghij123456"),
            (Shape::Seam, "語 a—яb😀c", "語a"),
            (Shape::Seam, "a 語", "a語"),
            (Shape::Singles, "a b  c", "a b  я-語"),
            (Shape::Numbers, "1 20, 3 0x4 5 66", "1 20, 3 0x4 5 66 7"),
            (
                Shape::Wordless,
                "ab.-.- .-.- .-.-.ab",
                "ab.-.- .-.- .-.-. ab",
            ),
        ] {
            for offset in 0..140 {
                let lead = "word ".repeat(30);
                let lead = format!("xx{}xx ", &lead[..offset]);
                assert!(!built(&format!("{lead}{short}")).has(shape));
                assert!(built(&format!("{lead}{enough}")).has(shape));
            }
            assert!(built(enough).has(shape));
        }
    }
}
