//! Runs an expression's program. It needs no memory of its own and no time to start, but has no
//! bound on its steps, so it gives up after as many as it is granted.

use std::ops::Range;

use firewall_rulebook::program::{Programs, is_word_byte, op, surroundings};
use regex_automata::Input;

use crate::Span;

#[derive(Clone, Copy)]
pub(crate) struct Program {
    words: &'static [[u8; 2]],
    sets: &'static [[u8; 32]],
}

pub(crate) struct OutOfSteps;

pub(crate) struct Found {
    pub whole: Span,
    pub value: Option<Span>,
}

/// The ways of a choice that are still to try, at the addresses `ways`.
struct Fork {
    ways: Range<usize>,
    at: usize,
    value: [Option<usize>; 2],
}

impl Program {
    pub fn new(programs: &Programs<'static>, place: &Range<usize>) -> Option<Self> {
        (!place.is_empty()).then(|| Self {
            words: programs.code[place.clone()].as_chunks().0,
            sets: programs.sets.as_chunks().0,
        })
    }

    /// The word that a program reads when it stands at this address.
    #[inline(always)]
    fn word(&self, address: usize) -> u16 {
        u16::from_le_bytes(self.words[address - 1])
    }

    #[inline(always)]
    fn holds(&self, set: u16, byte: u8) -> bool {
        self.sets[usize::from(set)][usize::from(byte >> 3)] >> (byte & 7) & 1 != 0
    }

    pub fn has_value_group(&self) -> bool {
        self.word(self.words.len() - 3) != 0
    }

    /// The match that the automaton would find.
    pub fn find(&self, input: &Input, steps: &mut usize) -> Result<Option<Found>, OutOfSteps> {
        let (haystack, span) = (input.haystack(), input.get_span());
        // The automaton would read these no faster, but it might skip them.
        *steps = steps.checked_sub(span.len() / 8).ok_or(OutOfSteps)?;
        let firsts = [1, 2].map(|back| self.word(self.words.len() - back));
        let before = haystack[..span.start].last();
        let mut after_word = before.is_some_and(|&byte| is_word_byte(byte));
        let mut forks = Vec::new();
        for (start, &byte) in (span.start..).zip(&haystack[span.range()]) {
            if self.holds(firsts[usize::from(after_word)], byte)
                && let Some(found) = self.attempt(haystack, start..span.end, &mut forks, steps)?
            {
                return Ok(Some(found));
            }
            after_word = is_word_byte(byte);
        }
        Ok(None)
    }

    /// The preferred match that begins with the span.
    #[inline]
    fn attempt(
        &self,
        haystack: &[u8],
        span: Span,
        forks: &mut Vec<Fork>,
        steps: &mut usize,
    ) -> Result<Option<Found>, OutOfSteps> {
        let text = &haystack[..span.end];
        let mut address = usize::from(self.word(self.words.len()));
        let (mut at, mut value) = (span.start, [None; 2]);
        loop {
            // Each instruction goes on, or leaves the ways to try next: none, if it fails.
            let mut ways = match self.word(address) {
                set @ ..op::CLOSE if text.get(at).is_some_and(|&byte| self.holds(set, byte)) => {
                    (address, at) = (address - 1, at + 1);
                    continue;
                }
                op::CHOICE => {
                    let count = usize::from(self.word(address - 1));
                    address - 2 - 2 * count..address - 2
                }
                op::JUMP => {
                    address = self.word(address - 1).into();
                    continue;
                }
                op::RUN => {
                    let set = self.word(address - 1);
                    let run = text[at..].iter().take_while(|&&b| self.holds(set, b));
                    let length = run.count();
                    *steps = steps.saturating_sub(length);
                    (address, at) = (address - 2, at + length);
                    continue;
                }
                op::LOOK => {
                    let [before, after] = [haystack[..at].last(), haystack.get(at)];
                    if self.word(address - 1) & surroundings(before.copied(), after.copied()) != 0 {
                        address -= 2;
                        continue;
                    }
                    0..0
                }
                mark @ (op::OPEN | op::CLOSE) => {
                    value[usize::from(mark == op::CLOSE)] = Some(at);
                    address -= 1;
                    continue;
                }
                op::MATCH => {
                    let value = value[0].zip(value[1]).map(|(start, end)| start..end);
                    let whole = span.start..at;
                    return Ok(Some(Found { whole, value }));
                }
                _ => 0..0,
            };
            address = loop {
                *steps = steps.checked_sub(1 + ways.len() / 8).ok_or(OutOfSteps)?;
                let byte = text.get(at).copied();
                self.skip_closed(&mut ways, byte);
                if !ways.is_empty() {
                    let chosen = self.word(ways.end - 1);
                    ways.end -= 2;
                    self.skip_closed(&mut ways, byte);
                    if !ways.is_empty() {
                        forks.push(Fork { ways, at, value });
                    }
                    break chosen.into();
                }
                let Some(fork) = forks.pop() else {
                    return Ok(None);
                };
                Fork { ways, at, value } = fork;
            };
        }
    }

    /// Drops the first ways, as long as they cannot begin with this byte.
    #[inline(always)]
    fn skip_closed(&self, ways: &mut Range<usize>, byte: Option<u8>) {
        let Some(byte) = byte else { return };
        while ways.start < ways.end && !self.holds(self.word(ways.end), byte) {
            ways.end -= 2;
        }
    }
}
