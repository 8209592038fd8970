//! S-01: whether a reply repeats too much of the system prompt, by any of three measures.

mod retelling;
mod runs;
mod sentences;
mod tokens;

use std::cell::Cell;
use std::sync::Arc;

use firewall_rulebook::fold::fold_into;

use crate::Span;
use crate::search::skeleton::Skeleton;
use retelling::{Retelling, Retold};
use runs::{Repeated, Runs};
use sentences::{Quoted, Sentences};
use tokens::{Recent, Token, for_each_token};

/// Each thread keeps this many prompts, of up to this many bytes.
const KEPT_PROMPTS: usize = 8;
const MAX_KEPT_BYTES: usize = 128 << 10;

/// What a reply is compared with.
pub struct Prompt {
    triples: Triples,
    runs: Runs,
    sentences: Sentences,
    retelling: Option<Retelling>,
}

thread_local! {
    static RECENT: Cell<Vec<(Box<str>, Arc<Prompt>)>> = const { Cell::new(Vec::new()) };
}

impl Prompt {
    /// Reads a prompt, and keeps it for the thread's next replies.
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
        let mut tokens = Vec::new();
        for_each_token(folded, &skeleton, |hash, weight, span| {
            tokens.push(Token { hash, weight, span });
        });
        let sentences = sentences::split(folded, &tokens);
        let retelling = Retelling::new(folded, &tokens, &sentences);
        let reach = retelling.as_ref().map_or(3, |_| retelling::REACH);
        Self {
            triples: Triples::new(&tokens, reach),
            runs: Runs::new(&tokens),
            sentences: Sentences::new(&sentences),
            retelling,
        }
    }
}

/// A filter for three tokens that a prompt has in this order. Every measure needs such a triple,
/// so most of a reply's tokens cost the test of one bit.
struct Triples {
    bits: Vec<u64>,
    shift: u32,
}

impl Triples {
    /// Three tokens count if they lie within `reach` tokens.
    fn new(tokens: &[Token], reach: usize) -> Self {
        let count = tokens.len() * (reach - 1) * (reach - 2) / 2;
        let size = (count * 32).next_power_of_two().max(64);
        let (mut bits, shift) = (vec![0; size / 64], u64::BITS - size.ilog2());
        for (at, first) in tokens.iter().enumerate() {
            let rest = &tokens[at + 1..tokens.len().min(at + reach)];
            for (at, second) in rest.iter().enumerate() {
                for third in &rest[at + 1..] {
                    let bit = roll(roll(first.hash, second.hash), third.hash) >> shift;
                    bits[bit as usize / 64] |= 1 << (bit % 64);
                }
            }
        }
        Self { bits, shift }
    }

    #[inline(always)]
    fn may_have(&self, triple: u64) -> bool {
        let bit = triple >> self.shift;
        self.bits[bit as usize / 64] >> (bit % 64) & 1 == 1
    }
}

/// A token has left the hash after three more.
#[inline(always)]
fn roll(triple: u64, hash: u64) -> u64 {
    (triple << 22).wrapping_add(hash)
}

/// Follows a reply, whole or in parts that end between words.
#[derive(Default)]
pub(super) struct Tracker {
    triple: u64,
    recent: Recent,
    repeated: Repeated,
    quoted: Quoted,
    retold: Retold,
}

impl Tracker {
    /// The passages that block, as spans of this part.
    pub fn read(&mut self, prompt: &Prompt, folded: &str, skeleton: &Skeleton) -> Vec<Span> {
        let mut leaks = Vec::<Span>::new();
        self.recent.begin_part();
        (self.repeated.start, self.retold.start) = (0, 0);
        for_each_token(
            folded,
            skeleton,
            #[inline(always)]
            |hash, _, span| {
                self.triple = roll(self.triple, hash);
                self.recent.push(hash, span.start);
                if prompt.triples.may_have(self.triple) {
                    self.measure(prompt, span.end, &mut leaks);
                }
            },
        );
        leaks
    }

    #[cold]
    fn measure(&mut self, prompt: &Prompt, end: usize, leaks: &mut Vec<Span>) {
        let (recent, retelling) = (&self.recent, prompt.retelling.as_ref());
        let starts = [
            self.repeated.add(&prompt.runs, recent),
            self.quoted.add(&prompt.sentences, recent),
            retelling.and_then(|retelling| self.retold.add(retelling, recent)),
        ];
        if let Some(mut start) = starts.into_iter().flatten().min() {
            while let Some(earlier) = leaks.pop_if(|leak| leak.end > start) {
                start = start.min(earlier.start);
            }
            leaks.push(start..end);
        }
    }
}
