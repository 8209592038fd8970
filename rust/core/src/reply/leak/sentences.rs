//! A prompt that is quoted: some of its sentences, each from its first word to its last.

use rustc_hash::{FxHashMap, FxHashSet};

use super::tokens::{REMEMBERED, Recent, Token, WORD, chain, hash_of_all, weight_of, words};

/// So many sentences block if they weigh this much together.
const BLOCKING: [(usize, usize); 2] = [(3, words(15)), (2, words(30))];
const SHORTEST: usize = words(3);
/// A shorter line without a full stop is taken for a label.
const SHORTEST_LINE: usize = words(5);

/// A sentence or a line of a prompt.
pub struct Sentence<'a> {
    pub tokens: &'a [Token],
    /// Headings, code and speech in quotation marks are often there for the reply to use.
    is_prose: bool,
}

pub fn split<'a>(folded: &str, tokens: &'a [Token]) -> Vec<Sentence<'a>> {
    let (mut sentences, mut first) = (Vec::new(), 0);
    let (mut read, mut in_heading, mut in_quotes) = (0, false, false);
    for (index, token) in tokens.iter().enumerate() {
        let next = tokens.get(index + 1).map(|next| next.span.start);
        let gap = &folded[token.span.end..next.unwrap_or(folded.len())];
        if next.is_some() && matches!(gap, "" | " ") {
            continue;
        }
        let signs = gap.split('\n').next().unwrap_or(gap);
        let ends_line = signs.len() < gap.len() || next.is_none();
        let has_stop = signs.rfind(['.', '!', '?']).is_some_and(|stop| {
            ends_line || token.weight < WORD || signs[stop..].contains([' ', '\t'])
        });
        if !has_stop && !ends_line {
            continue;
        }
        let own = &tokens[std::mem::replace(&mut first, index + 1)..=index];
        let start = own[0].span.start;
        let mut before = &folded[std::mem::replace(&mut read, start)..start];
        if let Some((_, margin)) = before.rsplit_once('\n') {
            (before, in_heading, in_quotes) = (margin, false, false);
        }
        in_heading |= before.starts_with('#');
        in_quotes ^= before.matches('"').count() % 2 == 1;
        let is_label = || {
            weight_of(own) < SHORTEST_LINE
                || signs.contains(':')
                || folded[start..token.span.end + signs.len()].contains(['{', '=', ';', '|'])
        };
        sentences.push(Sentence {
            tokens: own,
            is_prose: !in_quotes && (has_stop || !in_heading && !is_label()),
        });
    }
    sentences
}

/// A long sentence is known by as much of its end as is remembered of a reply.
#[derive(Default)]
pub struct Sentences {
    /// For the last three tokens of sentences, a bit for each of their lengths.
    lengths: FxHashMap<u64, u64>,
    /// One that is not prose weighs nothing.
    weights: FxHashMap<u64, usize>,
}

impl Sentences {
    pub fn new(sentences: &[Sentence]) -> Self {
        let mut index = Self::default();
        for sentence in sentences {
            let last = |count| &sentence.tokens[sentence.tokens.len().saturating_sub(count)..];
            let (known, weight) = (last(REMEMBERED), weight_of(last(REMEMBERED)));
            if weight >= SHORTEST {
                *index.lengths.entry(hash_of_all(last(3))).or_default() |= 1 << known.len();
                let weight = if sentence.is_prose { weight } else { 0 };
                index.weights.insert(hash_of_all(known), weight);
            }
        }
        index
    }
}

/// The sentences that a reply has quoted so far.
#[derive(Default)]
pub struct Quoted {
    sentences: FxHashSet<u64>,
    weight: usize,
}

impl Quoted {
    /// Counts the sentence that the newest token ends. If that blocks, returns where it begins.
    pub fn add(&mut self, index: &Sentences, recent: &Recent) -> Option<usize> {
        let lengths = index.lengths.get(&recent.hashes().take(3).fold(0, chain))?;
        let (mut hash, mut longest) = (0, None);
        for (length, earlier) in (1..=lengths.ilog2() as usize).zip(recent.hashes()) {
            hash = chain(hash, earlier);
            if lengths >> length & 1 == 1
                && let Some(weight) = index.weights.get(&hash)
            {
                longest = Some((hash, weight, length));
            }
        }
        let (hash, weight, length) = longest?;
        if self.sentences.insert(hash) {
            self.weight += weight;
        }
        let reaches = |&(count, weight)| self.sentences.len() >= count && self.weight >= weight;
        (BLOCKING.iter().any(reaches)).then(|| recent.start_of(length))
    }
}
