//! The built-in expressions as programs for a backtracking matcher. The build writes them, so that
//! an expression can run at once, where its automaton would take a millisecond to make.
//!
//! A program is a list of 16-bit words, which is written and run from its end to its start. Its
//! instructions give an address as a distance, so that a list of words compresses to little in the
//! wheel when it stands in many programs.

use std::ops::Range;

use regex_syntax::hir::{Class, Hir, HirKind, Look, Repetition};
use regex_syntax::utf8::Utf8Sequences;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::catalog::Catalog;
use crate::syntax::{Source, Spacing};

/// The instructions. A word below all of these is a set's index, and takes one byte of that set.
pub mod op {
    /// The match ends here.
    pub const MATCH: u16 = 0xffff;
    /// Goes on at the address in the next word.
    pub const JUMP: u16 = 0xfffe;
    /// A count, and then for each way in order of preference the sets of its first and second
    /// byte, and its address.
    pub const CHOICE: u16 = 0xfffd;
    /// Takes all bytes of the set in the next word, and gives none back.
    pub const RUN: u16 = 0xfffc;
    /// The next word has a bit for each [`super::surroundings`] in which the match may go on.
    pub const LOOK: u16 = 0xfffb;
    /// The `value` group begins here.
    pub const OPEN: u16 = 0xfffa;
    /// The `value` group ends here.
    pub const CLOSE: u16 = 0xfff9;
}

/// The programs of a catalog. Each ends with five words: whether it has a `value` group, the set
/// of its second byte, that of its first after a word's byte and after any other, and its address.
#[derive(Default, Serialize, Deserialize)]
pub struct Programs<'a> {
    /// Where in `code` each pattern is. The range is empty for one that has no program.
    pub patterns: Vec<Range<usize>>,
    /// The same for each signal's vetoes.
    pub vetoes: Vec<Vec<Range<usize>>>,
    /// 256 bits for each set of bytes.
    pub sets: &'a [u8],
    /// Little-endian words.
    pub code: &'a [u8],
}

impl Programs<'_> {
    /// Hands `keep` the programs of a catalog's expressions, for ordinary spacing.
    pub fn of<T>(catalog: &Catalog, keep: impl FnOnce(&Programs) -> T) -> T {
        let (mut writer, mut code) = (Writer::default(), Vec::new());
        let mut add = |source: &Source| {
            let start = code.len();
            let hir = source.hir(Spacing::Words).ok();
            if hir.and_then(|hir| writer.program(&hir)).is_some() {
                code.extend(writer.words.iter().flat_map(|word| word.to_le_bytes()));
            }
            start..code.len()
        };
        let patterns = catalog.patterns.iter().map(|p| add(&p.source)).collect();
        let vetoes = catalog.signals.iter().map(|signal| &signal.vetoes);
        let vetoes = vetoes.map(|all| all.iter().map(|(_, source)| add(source)).collect());
        keep(&Programs {
            patterns,
            vetoes: vetoes.collect(),
            sets: &writer.sets,
            code: &code,
        })
    }
}

const EDGE: u16 = 0;
const WORD: u16 = 1;
const NEWLINE: u16 = 2;
const OTHER: u16 = 3;

/// Whether `\b` takes the byte for part of a word.
#[inline]
pub fn is_word_byte(byte: u8) -> bool {
    kind(Some(byte)) == WORD
}

#[inline]
fn kind(byte: Option<u8>) -> u16 {
    const KINDS: [u8; 256] = {
        let (mut kinds, mut byte) = ([OTHER as u8; 256], 0_u8);
        while byte < 128 {
            if byte.is_ascii_alphanumeric() || byte == b'_' {
                kinds[byte as usize] = WORD as u8;
            }
            byte += 1;
        }
        kinds[b'\n' as usize] = NEWLINE as u8;
        kinds
    };
    byte.map_or(EDGE, |byte| KINDS[usize::from(byte)].into())
}

/// One bit of sixteen, for the kinds of byte on the two sides of a place.
#[inline]
pub fn surroundings(before: Option<u8>, after: Option<u8>) -> u16 {
    1 << (4 * kind(before) + kind(after))
}

fn surroundings_of(look: Look) -> Option<u16> {
    (0..16).try_fold(0, |all, bit| {
        let (before, after) = (bit / 4, bit % 4);
        let holds = match look {
            Look::Start => before == EDGE,
            Look::End => after == EDGE,
            Look::StartLF => matches!(before, EDGE | NEWLINE),
            Look::EndLF => matches!(after, EDGE | NEWLINE),
            Look::WordAscii => (before == WORD) != (after == WORD),
            Look::WordAsciiNegate => (before == WORD) == (after == WORD),
            Look::WordStartAscii => before != WORD && after == WORD,
            Look::WordEndAscii => before == WORD && after != WORD,
            Look::WordStartHalfAscii => before != WORD,
            Look::WordEndHalfAscii => after != WORD,
            _ => return None,
        };
        Some(all | u16::from(holds) << bit)
    })
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Bytes([u128; 2]);

impl Bytes {
    fn of(bytes: impl IntoIterator<Item = u8>) -> Self {
        let mut set = Self::default();
        for byte in bytes {
            set.0[usize::from(byte >> 7)] |= 1 << (byte & 127);
        }
        set
    }

    fn or(self, other: Self) -> Self {
        Self([self.0[0] | other.0[0], self.0[1] | other.0[1]])
    }

    fn and(self, other: Self) -> Self {
        Self([self.0[0] & other.0[0], self.0[1] & other.0[1]])
    }
}

/// A place in a program, and the bytes with which a match can go on from it.
#[derive(Clone, Copy, Default)]
struct Target {
    address: usize,
    first: Bytes,
    first_after_word: Bytes,
    second: Bytes,
}

#[derive(Default)]
struct Writer {
    words: Vec<u16>,
    sets: Vec<u8>,
    set_ids: FxHashMap<Bytes, u16>,
}

impl Writer {
    fn program(&mut self, hir: &Hir) -> Option<()> {
        self.words = vec![op::MATCH];
        let any = Bytes([u128::MAX; 2]);
        let end = Target {
            address: 1,
            first: any,
            first_after_word: any,
            second: any,
        };
        let start = self.write(hir, end)?;
        let has_group = hir.properties().explicit_captures_len() > 0;
        self.words.push(has_group.into());
        for bytes in [start.second, start.first_after_word, start.first] {
            let set = self.set(bytes)?;
            self.words.push(set);
        }
        self.words.push(start.address as u16);
        u16::try_from(self.words.len()).ok().map(drop)
    }

    fn set(&mut self, bytes: Bytes) -> Option<u16> {
        let fresh = u16::try_from(self.set_ids.len()).ok()?;
        let id = *self.set_ids.entry(bytes).or_insert_with(|| {
            self.sets.extend(bytes.0.map(u128::to_le_bytes).concat());
            fresh
        });
        (id < op::CLOSE).then_some(id)
    }

    /// Writes an instruction that is followed by `next`.
    fn before(&mut self, instruction: &[u16], next: Target) -> Target {
        if next.address != self.words.len() {
            let distance = distance(self.words.len(), next.address);
            self.words.extend([distance, op::JUMP]);
        }
        self.words.extend(instruction.iter().rev());
        let address = self.words.len();
        Target { address, ..next }
    }

    fn byte(&mut self, bytes: Bytes, next: Target) -> Option<Target> {
        let set = self.set(bytes)?;
        Some(Target {
            address: self.before(&[set], next).address,
            first: bytes,
            first_after_word: bytes,
            second: next.first,
        })
    }

    fn look(&mut self, allowed: u16, next: Target) -> Target {
        let after = |befores: &[Option<u8>]| {
            let fits = |byte, &before| allowed & surroundings(before, Some(byte)) != 0;
            Bytes::of((0..=255).filter(|&byte| befores.iter().any(|before| fits(byte, before))))
        };
        let anywhere = after(&[None, Some(b'a'), Some(b'\n'), Some(b' ')]);
        Target {
            address: self.before(&[op::LOOK, allowed], next).address,
            first: next.first.and(anywhere),
            first_after_word: next.first_after_word.and(after(&[Some(b'a')])),
            second: next.second,
        }
    }

    fn choice(&mut self, ways: &[Target]) -> Option<Target> {
        if let [only] = ways {
            return Some(*only);
        }
        let mut any = Target::default();
        for way in ways.iter().rev() {
            let [first, second] = [self.set(way.first)?, self.set(way.second)?];
            let distance = distance(self.words.len(), way.address);
            self.words.extend([distance, second, first]);
            any.first = any.first.or(way.first);
            any.first_after_word = any.first_after_word.or(way.first_after_word);
            any.second = any.second.or(way.second);
        }
        self.words.extend([ways.len() as u16, op::CHOICE]);
        let address = self.words.len();
        Some(Target { address, ..any })
    }

    /// A choice among many, as a tree by their first bytes, so that a run tests few. Only ways that
    /// cannot begin alike change places.
    fn wide_choice(&mut self, ways: &[Target]) -> Option<Target> {
        const FEW: usize = 6;
        if ways.len() <= 2 * FEW {
            return self.choice(ways);
        }
        let mut groups = Vec::<(Bytes, Vec<Target>)>::new();
        for &way in ways {
            let mut latest_first = groups.iter_mut().rev();
            match latest_first.find(|(first, _)| first.and(way.first) != Bytes::default()) {
                Some((first, members)) => {
                    *first = first.or(way.first);
                    members.push(way);
                }
                None => groups.push((way.first, vec![way])),
            }
        }
        let groups = groups.iter().map(|(_, members)| self.choice(members));
        let mut groups = groups.collect::<Option<Vec<_>>>()?;
        if groups.len() > 2 * FEW {
            groups = groups
                .chunks(FEW)
                .map(|few| self.choice(few))
                .collect::<Option<_>>()?;
        }
        self.choice(&groups)
    }

    fn write(&mut self, hir: &Hir, next: Target) -> Option<Target> {
        match hir.kind() {
            HirKind::Empty => Some(next),
            HirKind::Literal(literal) => {
                let mut bytes = literal.0.iter();
                bytes.try_rfold(next, |next, &byte| self.byte(Bytes::of([byte]), next))
            }
            HirKind::Class(class) => self.class(class, next),
            HirKind::Look(look) => Some(self.look(surroundings_of(*look)?, next)),
            HirKind::Capture(capture) => {
                let close = self.before(&[op::CLOSE], next);
                let group = self.write(&capture.sub, close)?;
                Some(self.before(&[op::OPEN], group))
            }
            HirKind::Concat(subs) => subs.iter().try_rfold(next, |to, sub| self.write(sub, to)),
            HirKind::Alternation(subs) => {
                // As two ways, a phrase's edges would have all that follows tried twice.
                let looks = subs.iter().map_while(|sub| match sub.kind() {
                    HirKind::Look(look) => surroundings_of(*look),
                    _ => None,
                });
                let (count, allowed) = looks.fold((0, 0), |(n, all), one| (n + 1, all | one));
                let mut ways = Vec::from_iter((count > 0).then(|| self.look(allowed, next)));
                for sub in &subs[count..] {
                    ways.push(self.write(sub, next)?);
                }
                self.wide_choice(&ways)
            }
            HirKind::Repetition(repetition) => self.repetition(repetition, next),
        }
    }

    fn class(&mut self, class: &Class, next: Target) -> Option<Target> {
        let (Class::Unicode(wide), None) = (class, single_bytes(class)) else {
            return self.byte(single_bytes(class)?, next);
        };
        let ascii = wide.iter().flat_map(|r| r.start()..=r.end().min('\x7f'));
        let mut ways = vec![self.byte(Bytes::of(ascii.map(|c| c as u8)), next)?];
        let sequences = wide
            .iter()
            .flat_map(|r| Utf8Sequences::new(r.start(), r.end()));
        for sequence in sequences.filter(|sequence| sequence.len() > 1) {
            let mut sets = sequence.into_iter().map(|r| Bytes::of(r.start..=r.end));
            ways.push(sets.try_rfold(next, |next, set| self.byte(set, next))?);
        }
        self.choice(&ways)
    }

    fn repetition(&mut self, repetition: &Repetition, next: Target) -> Option<Target> {
        let Repetition { min, max, sub, .. } = repetition;
        let mut target = next;
        match max {
            Some(max) => {
                for _ in *min..*max {
                    let more = self.write(sub, target)?;
                    target = self.choice(&preferring(repetition, more, next))?;
                }
            }
            None => {
                let (any_number, at_least_one) = self.cycle(repetition, next)?;
                return match at_least_one.filter(|_| *min > 0) {
                    Some(last) => (1..*min).try_fold(last, |to, _| self.write(sub, to)),
                    None => (0..*min).try_fold(any_number, |to, _| self.write(sub, to)),
                };
            }
        }
        (0..*min).try_fold(target, |to, _| self.write(sub, to))
    }

    /// Any number of rounds and, if it comes for free, the place for at least one.
    fn cycle(&mut self, repetition: &Repetition, next: Target) -> Option<(Target, Option<Target>)> {
        if let HirKind::Class(class) = repetition.sub.kind()
            && let Some(bytes) = single_bytes(class)
            && repetition.greedy
            && bytes.and(next.first) == Bytes::default()
        {
            let set = self.set(bytes)?;
            let run = Target {
                address: self.before(&[op::RUN, set], next).address,
                first: next.first.or(bytes),
                first_after_word: next.first_after_word.or(bytes),
                second: next.second.or(next.first).or(bytes),
            };
            return Some((run, None));
        }
        // A draft tells how a round begins. Its address is filled in once it is written.
        let known = self.words.len();
        let mut draft = self.write(&repetition.sub, next)?;
        draft.second = draft.second.or(draft.first);
        self.words.truncate(known);
        let cycle = self.choice(&preferring(repetition, draft, next))?;
        let round = self.write(&repetition.sub, cycle)?;
        let index = known + 3 * usize::from(repetition.greedy);
        self.words[index] = distance(index, round.address);
        Some((cycle, Some(round)))
    }
}

/// What the word at this index holds for an address. It wraps around for a later one.
fn distance(index: usize, address: usize) -> u16 {
    (index + 1).wrapping_sub(address) as u16
}

fn preferring(repetition: &Repetition, more: Target, done: Target) -> [Target; 2] {
    match repetition.greedy {
        true => [more, done],
        false => [done, more],
    }
}

fn single_bytes(class: &Class) -> Option<Bytes> {
    let bytes = match class {
        Class::Unicode(class) => &class.to_byte_class()?,
        Class::Bytes(class) => class,
    };
    Some(Bytes::of(bytes.iter().flat_map(|r| r.start()..=r.end())))
}
