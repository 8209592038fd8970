//! The search for literals where there is no libhs. A filter reads two bytes at a time, and says
//! where a literal may end; a table of the literals' last bytes says which.
//!
//! An Aho-Corasick automaton took four times as long. Hashing every fourth place for the long
//! literals, and leaving the short ones to libhs, was no faster than libhs alone.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

/// A literal is filed under the longest of these tails that it has.
const TAILS: [usize; 9] = [2, 3, 4, 6, 8, 12, 16, 20, 24];
/// The filter has a bit for each tail before this one, and the other bits for all the rest.
const FIRST_LONG: usize = 4;
const PLACES: usize = 1 << 15;

pub(super) struct Portable {
    /// For two bytes: in byte `n` from 1 on, a clear bit for each group of literals that may end
    /// `n - 1` bytes later.
    filter: Box<[u64; PLACES]>,
    /// By a tail's hash. A long tail has an entry also if it only leads to longer ones.
    by_tail: FxHashMap<u64, Vec<(u32, Vec<u8>)>>,
}

#[inline(always)]
fn place(first: u8, second: u8) -> usize {
    usize::from(u16::from_le_bytes([first, second])) % PLACES
}

#[inline]
fn hash_of_tail(bytes: &[u8], length: usize) -> Option<u64> {
    Some(FxBuildHasher.hash_one(&bytes[bytes.len().checked_sub(length)?..]))
}

impl Portable {
    /// Each literal comes with its id, and has at least two bytes.
    pub fn new(literals: Vec<(u32, Vec<u8>)>) -> Self {
        let (mut filter, mut tested) = (vec![0_u64; PLACES], 0);
        let mut by_tail = FxHashMap::<_, Vec<_>>::default();
        for (id, literal) in literals {
            let tail = TAILS.partition_point(|&length| length <= literal.len()) - 1;
            let group = match tail {
                ..FIRST_LONG => tail,
                _ => FIRST_LONG + usize::from(literal[literal.len() - 1]) % (8 - FIRST_LONG),
            };
            for (n, two) in (1..TAILS[tail.min(FIRST_LONG)]).zip(literal.windows(2).rev()) {
                filter[place(two[0], two[1])] |= 1 << (8 * n + group);
                tested |= 1 << (8 * n + group);
            }
            tested |= 0xff << 8;
            let hash = |tail: usize| hash_of_tail(&literal, TAILS[tail]).unwrap_or_default();
            for shorter in FIRST_LONG..tail {
                by_tail.entry(hash(shorter)).or_default();
            }
            by_tail.entry(hash(tail)).or_default().push((id, literal));
        }
        filter.iter_mut().for_each(|groups| *groups ^= tested);
        Self {
            filter: filter.try_into().expect("it has that length"),
            by_tail,
        }
    }

    /// Calls `on_hit` with the id and the end of every occurrence, in order of their ends.
    pub fn scan(&self, text: &[u8], on_hit: &mut dyn FnMut(u32, usize)) {
        let (mut closed, mut end) = (0, 0);
        while let Some(&[first, second, third]) = text[end..].first_chunk() {
            let [one, other] =
                [place(first, second), place(second, third)].map(|at| self.filter[at]);
            closed = closed >> 16 | one >> 8 | other;
            end += 2;
            if closed as u16 != u16::MAX {
                self.report(&text[..end], !closed as u8, on_hit);
                self.report(&text[..=end], !(closed >> 8) as u8, on_hit);
            }
        }
        if end + 2 == text.len() {
            self.report(text, u8::MAX, on_hit);
        }
    }

    /// Reports the literals of these groups with which a text ends.
    #[inline(never)]
    fn report(&self, text: &[u8], groups: u8, on_hit: &mut dyn FnMut(u32, usize)) {
        let mut has_entry = |length: usize| {
            let entry = hash_of_tail(text, length).and_then(|hash| self.by_tail.get(&hash));
            for (id, literal) in entry.into_iter().flatten() {
                if text.ends_with(literal) {
                    on_hit(*id, text.len());
                }
            }
            entry.is_some()
        };
        let mut short = groups & !(u8::MAX << FIRST_LONG);
        while short != 0 {
            has_entry(TAILS[short.trailing_zeros() as usize]);
            short &= short - 1;
        }
        if groups >> FIRST_LONG != 0 {
            for &length in &TAILS[FIRST_LONG..] {
                if !has_entry(length) {
                    break;
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Portable;

    #[test]
    fn it_finds_what_a_plain_search_finds() {
        let (mut random, mut total) = (fastrand::Rng::with_seed(3), 0);
        for round in 0..300 {
            let letters = [2, 4, 255][round % 3];
            let text: Vec<u8> = (0..round / 2).map(|_| random.u8(..letters)).collect();
            let mut literals = Vec::new();
            for id in 0..40 {
                let start = random.usize(..=text.len());
                let piece = text[start..].iter().take(random.usize(2..32));
                literals.extend(
                    Some((id, piece.copied().collect::<Vec<_>>())).filter(|l| l.1.len() > 1),
                );
            }
            let ending_at = |end| {
                let text = &text[..end];
                let ending = literals.iter().filter(move |l| text.ends_with(&l.1));
                ending.map(move |l| (end, l.0))
            };
            let expected: Vec<_> = (0..=text.len()).flat_map(ending_at).collect();
            let mut found = Vec::new();
            Portable::new(literals).scan(&text, &mut |id, end| found.push((end, id)));
            assert!(found.is_sorted_by_key(|hit| hit.0));
            found.sort_unstable();
            assert_eq!(found, expected);
            total += found.len();
        }
        assert!(total > 10_000);
    }
}
