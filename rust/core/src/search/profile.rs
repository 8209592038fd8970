//! What is known of a pattern before it runs. Most windows are dropped on this alone, so it lies in
//! one cache line.

use firewall_rulebook::catalog::{Pattern, Place, Signal, Trigger, UNBOUNDED, weight_among};

use crate::ids::RuleId;

pub(crate) struct Profile {
    pub signal: u32,
    pub rule: RuleId,
    weights: [u8; Place::ALL.len()],
    pub is_phrase: bool,
    /// How many words before and after its anchors a match can reach.
    pub words: [u32; 2],
    pub reach_from_digit: Option<u32>,
    /// [`Pattern::signs`], each list filled up with its own members.
    signs: [Option<[u8; 3]>; 2],
}

impl Profile {
    pub fn new(pattern: &Pattern, signal: &Signal, rule: RuleId) -> Self {
        let words = |side: usize| match &pattern.trigger {
            Trigger::Anchors(branches) => branches.iter().fold(0, |n, b| n.max(b.words[side])),
            Trigger::LongToken(words) => *words,
            Trigger::Always => UNBOUNDED,
        };
        let filled = |any: &Vec<u8>| [0, 1, 2].map(|n| any[n % any.len()]);
        Self {
            signal: pattern.signal,
            rule,
            weights: signal.weights,
            is_phrase: pattern.source.is_phrase,
            words: [0, 1].map(words),
            reach_from_digit: pattern.reach_from_digit,
            signs: [0, 1].map(|n| pattern.signs.get(n).map(filled)),
        }
    }

    #[inline]
    pub fn weight(&self, places: u8) -> u8 {
        weight_among(&self.weights, places)
    }

    /// Whether a text has the signs that every match holds.
    #[inline]
    pub fn has_signs(&self, text: &[u8]) -> bool {
        let mut lists = self.signs.iter().flatten();
        lists.all(|&[a, b, c]| memchr::memchr3(a, b, c, text).is_some())
    }
}

/// The signs of a whole text, each looked for when a pattern first asks.
pub(crate) struct Signs<'a> {
    text: &'a [u8],
    found: [Option<bool>; 128],
}

impl<'a> Signs<'a> {
    #[inline]
    pub fn of(text: &'a str) -> Self {
        Self {
            text: text.as_bytes(),
            found: [None; 128],
        }
    }

    /// [`Profile::has_signs`] of the text.
    #[inline]
    pub fn suit(&mut self, profile: &Profile) -> bool {
        let mut has = |&sign: &u8| {
            let look = || memchr::memchr(sign, self.text).is_some();
            *self.found[usize::from(sign)].get_or_insert_with(look)
        };
        let mut lists = profile.signs.iter().flatten();
        lists.all(|any| any.iter().any(&mut has))
    }
}
