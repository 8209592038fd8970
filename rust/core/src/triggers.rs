//! From the literals found in a skeleton to the windows in which patterns have to run.

use firewall_rulebook::catalog::{Catalog, Need, Trigger};
use firewall_rulebook::cues;

use crate::Span;
use crate::skeleton::{Shape, Skeleton, join};

/// How far from a cue a ciphered text is taken to reach, in skeleton bytes.
const CIPHER_REACH: usize = 400;

/// A need of a pattern, filed under the need's set.
struct Watcher {
    need: Need,
    /// The sets that must have been seen close before. Its own set fills the spare places.
    others: [u32; 2],
    pattern: u32,
    places: u8,
}

/// Which patterns each literal concerns.
pub(crate) struct Triggers {
    sets_of_literal: Vec<Vec<u32>>,
    watchers_of_set: Vec<Vec<Watcher>>,
    /// Each is a pattern, its places and its reach.
    near_long_tokens: Vec<(u32, u8, usize)>,
    always: Vec<(u32, u8)>,
    always_places: u8,
    patterns: usize,
}

/// A stretch of the skeleton in which a pattern may match.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Window {
    pub pattern: u32,
    pub start: u32,
    pub end: u32,
}

/// The state of one search. It is reused, and never cleared but for its results.
#[derive(Default)]
pub(crate) struct Sightings {
    /// Offsets are counted on from search to search, so that old ones lie before this.
    origin: u64,
    length: u32,
    last_seen: Vec<u64>,
    /// For each pattern, an index into `windows`, which may be stale.
    last_window: Vec<u32>,
    pub windows: Vec<Window>,
    pub rot13: Vec<Span>,
    pub reversed: Vec<Span>,
}

impl Sightings {
    pub fn is_empty(&self) -> bool {
        self.windows.is_empty() && self.rot13.is_empty() && self.reversed.is_empty()
    }

    fn open(&mut self, pattern: u32, start: u32, end: u32) {
        let end = end.min(self.length);
        let last = &mut self.last_window[pattern as usize];
        match self.windows.get_mut(*last as usize) {
            Some(open) if open.pattern == pattern && start <= open.end && open.start <= end => {
                open.start = open.start.min(start);
                open.end = open.end.max(end);
            }
            _ => {
                *last = self.windows.len() as u32;
                self.windows.push(Window {
                    pattern,
                    start,
                    end,
                });
            }
        }
    }
}

impl Triggers {
    pub fn new(catalog: &Catalog) -> Self {
        let mut triggers = Self {
            sets_of_literal: vec![Vec::new(); catalog.literals.len()],
            watchers_of_set: catalog.sets.iter().map(|_| Vec::new()).collect(),
            near_long_tokens: Vec::new(),
            always: Vec::new(),
            always_places: 0,
            patterns: catalog.patterns.len(),
        };
        for (set, literals) in (0..).zip(&catalog.sets) {
            for &literal in literals {
                triggers.sets_of_literal[literal as usize].push(set);
            }
        }
        for (index, pattern) in (0..).zip(&catalog.patterns) {
            let places = catalog.signals[pattern.signal as usize].places();
            match &pattern.trigger {
                Trigger::Anchors(branches) => {
                    for needs in branches {
                        triggers.watch(index, places, needs);
                    }
                }
                Trigger::LongToken => {
                    let reach = pattern.reach as usize;
                    triggers.near_long_tokens.push((index, places, reach));
                }
                Trigger::Always => {
                    triggers.always.push((index, places));
                    triggers.always_places |= places;
                }
            }
        }
        triggers
    }

    fn watch(&mut self, pattern: u32, places: u8, needs: &[Need]) {
        for &need in needs {
            let mut others = needs.iter().map(|n| n.set).filter(|&set| set != need.set);
            self.watchers_of_set[need.set as usize].push(Watcher {
                need,
                others: [(); 2].map(|()| others.next().unwrap_or(need.set)),
                pattern,
                places,
            });
        }
    }

    /// Begins a search, with the windows that depend on no literal.
    #[inline]
    pub fn begin(&self, seen: &mut Sightings, skeleton: &Skeleton, places: u8) {
        seen.origin += u64::from(seen.length) + 1;
        seen.length = skeleton.bytes().len() as u32;
        seen.windows.clear();
        seen.rot13.clear();
        seen.reversed.clear();
        if seen.last_seen.len() < self.watchers_of_set.len() {
            seen.last_seen.resize(self.watchers_of_set.len(), 0);
        }
        if seen.last_window.len() < self.patterns {
            seen.last_window.resize(self.patterns, 0);
        }
        if self.always_places & places != 0 {
            for &(pattern, _) in self.always.iter().filter(|p| p.1 & places != 0) {
                seen.open(pattern, 0, u32::MAX);
            }
        }
        for stretch in skeleton.stretches(Shape::LongToken) {
            let stretch = skeleton.around(stretch);
            for &(pattern, _, reach) in self.near_long_tokens.iter().filter(|p| p.1 & places != 0) {
                let end = u32::try_from(stretch.end.saturating_add(reach)).unwrap_or(u32::MAX);
                seen.open(pattern, stretch.start.saturating_sub(reach) as u32, end);
            }
        }
    }

    /// Takes note of a literal that ends at `end`. A pattern's last need to be met opens its window.
    #[inline]
    pub fn sight(&self, seen: &mut Sightings, places: u8, literal: u32, end: usize) {
        let around = || end.saturating_sub(CIPHER_REACH)..end + CIPHER_REACH;
        for &set in &self.sets_of_literal[literal as usize] {
            match set {
                cues::ROT13 => join(&mut seen.rot13, around()),
                cues::REVERSED => join(&mut seen.reversed, around()),
                _ => seen.last_seen[set as usize] = seen.origin + end as u64,
            }
            for watcher in &self.watchers_of_set[set as usize] {
                let start = (end as u32).saturating_sub(watcher.need.before);
                let since = seen.origin + u64::from(start);
                let met = |set: u32| seen.last_seen[set as usize] >= since;
                if met(watcher.others[0]) && met(watcher.others[1]) && watcher.places & places != 0
                {
                    let end = (end as u32).saturating_add(watcher.need.after);
                    seen.open(watcher.pattern, start, end);
                }
            }
        }
    }
}
