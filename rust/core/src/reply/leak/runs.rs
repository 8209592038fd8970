//! A prompt that is copied: runs of five words or more.

use rustc_hash::{FxHashMap, FxHashSet};

use super::tokens::{Recent, Token, chain, hash_of_all, weight_of, words};

const SHINGLE: usize = 5;
/// A prompt of fewer words cannot be told from ordinary speech.
const SHORTEST_PROMPT: usize = 3;
/// The run that always blocks, the scattered total that does, and the least of either for all but
/// the shortest prompts.
const LONGEST_RUN: usize = words(22);
const LARGEST_TOTAL: usize = words(80);
const LEAST: usize = words(10);

pub struct Runs {
    /// The index of each one's last token.
    shingles: FxHashMap<u64, u32>,
    weights: Vec<u8>,
    shingle: usize,
    blocking_run: usize,
    blocking_total: usize,
}

impl Runs {
    pub fn new(tokens: &[Token]) -> Self {
        let shingle = tokens.len().clamp(SHORTEST_PROMPT, SHINGLE);
        let mut shingles = FxHashMap::default();
        shingles.reserve(tokens.len());
        for (last, window) in (shingle as u32 - 1..).zip(tokens.windows(shingle)) {
            shingles.entry(hash_of_all(window)).or_insert(last);
        }
        let all = weight_of(tokens);
        let least = LEAST.min(all * 3 / 4);
        Self {
            shingles,
            weights: tokens.iter().map(|token| token.weight).collect(),
            shingle,
            blocking_run: (all * 2 / 5).clamp(least, LONGEST_RUN),
            blocking_total: (all / 2).clamp(least, LARGEST_TOTAL),
        }
    }
}

/// What a reply has copied so far.
#[derive(Default)]
pub struct Repeated {
    /// Where the last run begins.
    pub start: usize,
    /// The count of tokens at which it would go on.
    next: usize,
    run: usize,
    /// The indices of the prompt's tokens.
    tokens: FxHashSet<u32>,
    total: usize,
}

impl Repeated {
    /// Counts the newest token. If that blocks, returns where its run begins.
    pub fn add(&mut self, runs: &Runs, recent: &Recent) -> Option<usize> {
        let shingle = recent.hashes().take(runs.shingle).fold(0, chain);
        let last = *runs.shingles.get(&shingle)? as usize;
        let mut first = last;
        if std::mem::replace(&mut self.next, recent.count + 1) != recent.count {
            first = last + 1 - runs.shingle;
            (self.start, self.run) = (recent.start_of(runs.shingle), 0);
        }
        for index in first..=last {
            let weight = usize::from(runs.weights[index]);
            self.run += weight;
            if self.tokens.insert(index as u32) {
                self.total += weight;
            }
        }
        // A line of dashes or one word, repeated, is a long run but repeats little.
        let is_long = self.run.min(self.total) >= runs.blocking_run;
        (is_long || self.total >= runs.blocking_total).then_some(self.start)
    }
}
