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

/// The words that a way of a choice takes.
const WAY: usize = 3;
const NOWHERE: usize = usize::MAX;

/// The ways of a choice that are still to try, at the addresses `ways`.
struct Fork {
    ways: Range<u16>,
    at: usize,
    value: [usize; 2],
}

#[inline(always)]
fn holds(set: &[u8; 32], byte: u8) -> bool {
    set[usize::from(byte >> 3)] >> (byte & 7) & 1 != 0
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

    /// The address whose distance stands at this one.
    #[inline(always)]
    fn target(&self, address: usize) -> usize {
        (address as u16).wrapping_sub(self.word(address)).into()
    }

    /// The set that is named at this address.
    #[inline(always)]
    fn set(&self, address: usize) -> &[u8; 32] {
        &self.sets[usize::from(self.word(address))]
    }

    pub fn has_value_group(&self) -> bool {
        self.word(self.words.len() - 4) != 0
    }

    /// The first of these offsets at which the first two bytes of a match stand.
    #[inline]
    pub fn next_start(&self, text: &[u8], starts: Span) -> Option<usize> {
        let end = self.words.len();
        let (firsts, second) = ([self.set(end - 1), self.set(end - 2)], self.set(end - 3));
        let before = text[..starts.start].last();
        let mut after_word = before.is_some_and(|&byte| is_word_byte(byte));
        starts.into_iter().find(|&start| {
            let first = firsts[usize::from(after_word)];
            after_word = is_word_byte(text[start]);
            holds(first, text[start]) & text.get(start + 1).is_none_or(|&byte| holds(second, byte))
        })
    }

    /// The match that the automaton would find, if it begins before `starts_end`. Bytes at which
    /// none can begin take no steps.
    pub fn find(
        &self,
        input: &Input,
        starts_end: usize,
        steps: &mut usize,
    ) -> Result<Option<Found>, OutOfSteps> {
        let (haystack, end) = (input.haystack(), input.end());
        let (mut from, mut forks) = (input.start(), Vec::new());
        while let Some(start) = self.next_start(&haystack[..end], from..starts_end) {
            if let Some(found) = self.attempt(haystack, start..end, &mut forks, steps)? {
                return Ok(Some(found));
            }
            from = start + 1;
        }
        Ok(None)
    }

    /// The preferred match that begins with the span.
    #[inline(never)]
    fn attempt(
        &self,
        haystack: &[u8],
        span: Span,
        forks: &mut Vec<Fork>,
        steps: &mut usize,
    ) -> Result<Option<Found>, OutOfSteps> {
        let text = &haystack[..span.end];
        let mut address = usize::from(self.word(self.words.len()));
        let (mut at, mut value) = (span.start, [NOWHERE; 2]);
        loop {
            // Each instruction goes on, or leaves the ways to try next: none, if it fails.
            let mut ways = match self.word(address) {
                ..op::CLOSE
                    if text
                        .get(at)
                        .is_some_and(|&byte| holds(self.set(address), byte)) =>
                {
                    (address, at) = (address - 1, at + 1);
                    continue;
                }
                op::CHOICE => {
                    let count = usize::from(self.word(address - 1));
                    address - 2 - WAY * count..address - 2
                }
                op::JUMP => {
                    address = self.target(address - 1);
                    continue;
                }
                op::RUN => {
                    let set = self.set(address - 1);
                    let run = text[at..].iter().take_while(|&&b| holds(set, b));
                    let length = run.count();
                    *steps = steps.saturating_sub(length / 4);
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
                    value[usize::from(mark == op::CLOSE)] = at;
                    address -= 1;
                    continue;
                }
                op::MATCH => {
                    let value = (value[1] != NOWHERE).then(|| value[0]..value[1]);
                    let whole = span.start..at;
                    return Ok(Some(Found { whole, value }));
                }
                _ => 0..0,
            };
            address = loop {
                *steps = steps.checked_sub(1 + ways.len() / 16).ok_or(OutOfSteps)?;
                let ahead = text[at..].first_chunk().copied();
                self.skip_closed(&mut ways, ahead);
                if !ways.is_empty() {
                    let chosen = self.target(ways.end - 2);
                    ways.end -= WAY;
                    self.skip_closed(&mut ways, ahead);
                    if !ways.is_empty() {
                        let ways = ways.start as u16..ways.end as u16;
                        forks.reserve(16);
                        forks.push(Fork { ways, at, value });
                    }
                    break chosen;
                }
                let Some(fork) = forks.pop() else {
                    return Ok(None);
                };
                ways = fork.ways.start.into()..fork.ways.end.into();
                (at, value) = (fork.at, fork.value);
            };
        }
    }

    /// Drops the first ways, as long as they cannot begin with these bytes.
    #[inline(always)]
    fn skip_closed(&self, ways: &mut Range<usize>, ahead: Option<[u8; 2]>) {
        let Some([first, second]) = ahead else { return };
        let is_open = |way| holds(self.set(way), first) & holds(self.set(way - 1), second);
        while ways.start < ways.end && !is_open(ways.end) {
            ways.end -= WAY;
        }
    }
}
