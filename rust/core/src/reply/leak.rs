//! S-01: how much of the system prompt a reply repeats, measured in shingles of five words.

use std::cell::Cell;
use std::sync::Arc;

use firewall_rulebook::alphabet::is_unspaced;
use firewall_rulebook::fold::fold_into;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Span;
use crate::search::skeleton::Skeleton;

const SHINGLE: usize = 5;
/// A prompt of fewer words cannot be told from ordinary speech.
const SHORTEST_PROMPT: usize = 3;
/// What a word weighs. A character of a script without spaces weighs less.
const WORD: u8 = 4;
/// In words: the run that always blocks, the scattered total that does, and the least of either
/// for all but the shortest prompts.
const LONGEST_RUN: usize = 22;
const LARGEST_TOTAL: usize = 80;
const LEAST: usize = 10;
/// Each thread keeps this many prompts, of up to this many bytes.
const KEPT_PROMPTS: usize = 8;
const MAX_KEPT_BYTES: usize = 128 << 10;

/// A system prompt's shingles.
pub struct Prompt {
    /// The index of each one's last token.
    shingles: FxHashMap<u64, u32>,
    weights: Vec<u8>,
    shingle: usize,
    blocking_run: usize,
    blocking_total: usize,
}

thread_local! {
    static RECENT: Cell<Vec<(Box<str>, Arc<Prompt>)>> = const { Cell::new(Vec::new()) };
}

impl Prompt {
    /// The shingles of a prompt, which are kept for the thread's next replies.
    pub fn of(text: &str) -> Arc<Self> {
        if text.len() > MAX_KEPT_BYTES {
            return Self::new(text).into();
        }
        let mut recent = RECENT.take();
        match recent.iter().position(|(known, _)| **known == *text) {
            Some(index) => recent[..=index].rotate_right(1),
            None => {
                recent.truncate(KEPT_PROMPTS - 1);
                recent.insert(0, (text.into(), Self::new(text).into()));
            }
        }
        let prompt = recent[0].1.clone();
        RECENT.set(recent);
        prompt
    }

    fn new(text: &str) -> Self {
        let (mut buffer, mut skeleton) = (Vec::new(), Skeleton::default());
        let (folded, _) = fold_into(text, &mut buffer);
        skeleton.build(folded);
        let (mut hashes, mut weights) = (Vec::new(), Vec::new());
        for_each_token(folded, &skeleton, |hash, weight, _| {
            hashes.push(hash);
            weights.push(weight);
        });
        let shingle = hashes.len().clamp(SHORTEST_PROMPT, SHINGLE);
        let mut shingles = FxHashMap::default();
        shingles.reserve(hashes.len());
        let mut rolling = 0;
        for (index, hash) in hashes.into_iter().enumerate() {
            rolling = roll(rolling, hash, shift_for(shingle));
            if index + 1 >= shingle {
                shingles.entry(rolling).or_insert(index as u32);
            }
        }
        let (all, word) = (sum(&weights), usize::from(WORD));
        let least = (LEAST * word).min(all * 3 / 4);
        Self {
            shingles,
            weights,
            shingle,
            blocking_run: (all * 2 / 5).clamp(least, LONGEST_RUN * word),
            blocking_total: (all / 2).clamp(least, LARGEST_TOTAL * word),
        }
    }
}

fn sum(weights: &[u8]) -> usize {
    weights.iter().copied().map(usize::from).sum()
}

/// So far that a token has left the rolling hash after one shingle.
fn shift_for(shingle: usize) -> u32 {
    u64::BITS.div_ceil(shingle as u32)
}

#[inline(always)]
fn roll(rolling: u64, hash: u64, shift: u32) -> u64 {
    (rolling << shift).wrapping_add(hash)
}

/// Follows a reply, whole or in parts that end between words.
#[derive(Default)]
pub(super) struct Tracker {
    rolling: u64,
    tokens: usize,
    starts: [usize; 8],
    run: usize,
    run_start: usize,
    /// The prompt's tokens that the reply has repeated.
    repeated: FxHashSet<u32>,
    total: usize,
}

impl Tracker {
    /// The runs that block, as spans of this part.
    pub fn read(&mut self, prompt: &Prompt, folded: &str, skeleton: &Skeleton) -> Vec<Span> {
        let mut leaks = Vec::<Span>::new();
        (self.starts, self.run_start) = Default::default();
        let shift = shift_for(prompt.shingle);
        for_each_token(
            folded,
            skeleton,
            #[inline(always)]
            |hash, _, span| {
                self.rolling = roll(self.rolling, hash, shift);
                self.starts[self.tokens % 8] = span.start;
                self.tokens += 1;
                match prompt.shingles.get(&self.rolling) {
                    Some(&last) if self.blocks_with(prompt, last as usize) => {
                        leaks.pop_if(|leak| leak.start == self.run_start);
                        leaks.push(self.run_start..span.end);
                    }
                    Some(_) => {}
                    None => self.run = 0,
                }
            },
        );
        leaks
    }

    #[cold]
    fn blocks_with(&mut self, prompt: &Prompt, last: usize) -> bool {
        let mut first = last;
        if self.run == 0 {
            first = last + 1 - prompt.shingle;
            self.run_start = self.starts[self.tokens.saturating_sub(prompt.shingle) % 8];
        }
        self.run += sum(&prompt.weights[first..=last]);
        for index in first..=last {
            if self.repeated.insert(index as u32) {
                self.total += usize::from(prompt.weights[index]);
            }
        }
        // A line of dashes or one word, repeated, is a long run but repeats little.
        self.run.min(self.total) >= prompt.blocking_run || self.total >= prompt.blocking_total
    }
}

/// Calls `visit` with each token's hash, weight and span. Numbers are left out, as a leak may
/// come as a numbered list.
#[inline]
fn for_each_token(folded: &str, skeleton: &Skeleton, mut visit: impl FnMut(u64, u8, Span)) {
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
