//! A short prompt that is retold: most of its words in their order, with some left out and few
//! put in. An honest reply also takes up the prompt's words, but among many of its own.

use rustc_hash::FxHashMap;

use super::sentences::Sentence;
use super::tokens::{Recent, Token, WORD, weight_of};

/// Three words of a reply retell three that lie within so many of the prompt.
pub const REACH: usize = 6;
/// A word counts by its letters, up to so many, since it is the short ones that are left out.
const LONGEST_WORD: usize = 7;
/// The share of the prompt's letters that blocks, and the fewest that do.
const BLOCKING_PERCENT: usize = 60;
const FEWEST_LETTERS: usize = 32;
/// An agent introduces itself in the words of one sentence. Up to so many letters, a retelling
/// must therefore have half of each of two.
const LONGEST_INTRODUCTION: usize = 80;

/// A bit for each of the prompt's tokens.
type Places = u128;

pub struct Retelling {
    places: FxHashMap<u64, Places>,
    /// What each token counts. A word is counted at its first place.
    letters: Vec<u8>,
    /// The first places of each sentence's words.
    sentences: Vec<Places>,
    blocking: usize,
    /// The letters that a token of the reply's own takes off.
    penalty: usize,
}

impl Retelling {
    /// `None` for a long prompt, and for one of a single sentence.
    pub fn new(folded: &str, tokens: &[Token], sentences: &[Sentence]) -> Option<Self> {
        if tokens.len() > Places::BITS as usize || sentences.len() < 2 {
            return None;
        }
        let mut places = FxHashMap::<u64, Places>::default();
        places.reserve(tokens.len());
        for (index, token) in tokens.iter().enumerate() {
            *places.entry(token.hash).or_default() |= 1 << index;
        }
        let words_of = |tokens: &[Token]| {
            let each = tokens.iter().map(|token| first(places[&token.hash]));
            each.fold(0, |all, word| all | word)
        };
        let letters = tokens.iter().map(|token| match token.weight {
            WORD => folded[token.span.clone()]
                .chars()
                .take(LONGEST_WORD)
                .count() as u8,
            // Any text has the letters of kana and Thai.
            1 => 0,
            _ => 3,
        });
        let all = words_of(tokens);
        let mut retelling = Self {
            letters: letters.collect(),
            sentences: sentences.iter().map(|it| words_of(it.tokens)).collect(),
            places,
            blocking: 0,
            penalty: weight_of(tokens).div_ceil(tokens.len()),
        };
        let share = (retelling.letters_in(all) * BLOCKING_PERCENT).div_ceil(100);
        retelling.blocking = share.max(FEWEST_LETTERS);
        Some(retelling)
    }

    fn letters_in(&self, mut words: Places) -> usize {
        let mut letters = 0;
        while words != 0 {
            letters += usize::from(self.letters[words.trailing_zeros() as usize]);
            words &= words - 1;
        }
        letters
    }

    /// The reply's last three words, the newest first, if they retell three of the prompt.
    fn triple(&self, recent: &Recent) -> Option<[Places; 3]> {
        let mut places = recent.hashes().map(|hash| self.places.get(&hash).copied());
        let [c, b, a] = [places.next()??, places.next()??, places.next()??];
        let in_order = |step: usize| (1..REACH - step).any(|next| (a << step & b) << next & c != 0);
        let words = [c, b, a].map(first);
        let telling = words.iter().filter(|&&word| self.letters_in(word) > 0);
        (telling.count() >= 2 && (1..REACH - 1).any(in_order)).then_some(words)
    }

    fn has_two_sentences(&self, words: Places) -> bool {
        let is_half = |it: &&Places| 2 * self.letters_in(*it & words) >= self.letters_in(**it);
        self.sentences.iter().filter(is_half).nth(1).is_some()
    }
}

fn first(places: Places) -> Places {
    places & places.wrapping_neg()
}

/// The passage of a reply that may be a retelling.
#[derive(Default)]
pub struct Retold {
    pub start: usize,
    /// The count of tokens at its last triple.
    end: usize,
    words: Places,
    /// The letters of its words, less the penalties.
    score: usize,
}

impl Retold {
    /// Counts the newest token. If that blocks, returns where the passage begins.
    pub fn add(&mut self, prompt: &Retelling, recent: &Recent) -> Option<usize> {
        let triple = prompt.triple(recent)?;
        let since = recent.count - std::mem::replace(&mut self.end, recent.count);
        self.score = (self.score).saturating_sub(since.saturating_sub(3) * prompt.penalty);
        if self.score == 0 {
            (self.start, self.words) = (recent.start_of(3), 0);
        }
        for &word in triple.iter().take(since) {
            self.words |= word;
            self.score += prompt.letters_in(word);
        }
        self.score = self.score.min(prompt.letters_in(self.words));
        let is_more = || self.score > LONGEST_INTRODUCTION || prompt.has_two_sentences(self.words);
        (self.score >= prompt.blocking && is_more()).then_some(self.start)
    }
}
