//! From the literals found in a skeleton to the windows in which patterns have to run.

use std::ops::Range;

use firewall_rulebook::catalog::{Catalog, Needs, Trigger};
use firewall_rulebook::cues;

use crate::Span;
use crate::search::skeleton::{Shape, Skeleton};
use crate::span::join;

/// How far from a cue a ciphered text is taken to reach, in skeleton bytes.
const CIPHER_REACH: usize = 400;

/// One alternative of a pattern, filed under its last set.
#[derive(Clone, Copy)]
struct Watcher {
    /// The sets that must have been seen, and at most how far back. Its own fills spare places.
    earlier: [(u32, u32); 2],
    before: u32,
    after: u32,
    pattern: u32,
    places: u8,
}

/// Short lists in one allocation, as a literal's hit must cost few cache lines.
struct Lists<T> {
    starts: Vec<u32>,
    items: Vec<T>,
}

#[inline(always)]
fn part<'a, T>(items: &'a [T], range: &Range<u32>) -> &'a [T] {
    &items[range.start as usize..range.end as usize]
}

impl<T> Lists<T> {
    fn new(count: usize, mut filed: Vec<(u32, T)>) -> Self {
        filed.sort_by_key(|&(list, _)| list);
        let start = |list| filed.partition_point(|&(other, _)| other < list) as u32;
        Self {
            starts: (0..=count as u32).map(start).collect(),
            items: filed.into_iter().map(|(_, item)| item).collect(),
        }
    }

    #[inline]
    fn range(&self, list: u32) -> Range<u32> {
        self.starts[list as usize]..self.starts[list as usize + 1]
    }
}

/// Which patterns each literal concerns.
pub(crate) struct Triggers {
    /// Each set comes with where its watchers are.
    sets_of_literal: Lists<(u32, Range<u32>)>,
    watchers: Vec<Watcher>,
    sets: usize,
    /// Each is a pattern, its places and its reach.
    near_long_tokens: Vec<(u32, u8, usize)>,
    /// Each is a pattern, its places, and whether it needs a digit.
    always: Vec<(u32, u8, bool)>,
    always_places: u8,
    patterns: usize,
}

/// A stretch of the skeleton in which a pattern may match.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Window {
    /// Left for a confirmation to fill in: windows are run in this order.
    pub rank: u32,
    pub pattern: u32,
    pub start: u32,
    pub end: u32,
    /// Where the first and the last of the literals that opened it end. No match begins later.
    pub anchors: [u32; 2],
}

impl Window {
    /// Windows that overlap stay apart if their anchors are far apart, so that each can be narrowed.
    fn joins_until(&self) -> u32 {
        self.end.min(self.anchors[1].saturating_add(256))
    }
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
    pub fn has_cues(&self) -> bool {
        !(self.rot13.is_empty() && self.reversed.is_empty())
    }

    /// Forgets all that was seen so far.
    #[inline]
    pub fn forget(&mut self) {
        self.origin += u64::from(self.length) + 1;
        self.windows.clear();
        self.rot13.clear();
        self.reversed.clear();
    }

    fn open(&mut self, pattern: u32, start: u32, end: u32, anchors: [u32; 2]) {
        let end = end.min(self.length);
        let last = &mut self.last_window[pattern as usize];
        match self.windows.get_mut(*last as usize) {
            Some(open)
                if open.pattern == pattern && start <= open.joins_until() && open.start <= end =>
            {
                open.start = open.start.min(start);
                open.end = open.end.max(end);
                open.anchors = [
                    open.anchors[0].min(anchors[0]),
                    open.anchors[1].max(anchors[1]),
                ];
            }
            _ => {
                *last = self.windows.len() as u32;
                self.windows.push(Window {
                    rank: 0,
                    pattern,
                    start,
                    end,
                    anchors,
                });
            }
        }
    }
}

impl Triggers {
    pub fn new(catalog: &Catalog) -> Self {
        let (mut watchers, mut near_long_tokens, mut always) = (Vec::new(), Vec::new(), Vec::new());
        for (index, pattern) in (0..).zip(&catalog.patterns) {
            let places = catalog.signals[pattern.signal as usize].places();
            match &pattern.trigger {
                Trigger::Anchors(branches) => {
                    watchers.extend(
                        branches
                            .iter()
                            .filter_map(|needs| Self::watcher(index, places, needs)),
                    );
                }
                Trigger::LongToken(_) => {
                    near_long_tokens.push((index, places, pattern.reach as usize))
                }
                Trigger::Always => always.push((index, places, pattern.reach_from_digit.is_some())),
            }
        }
        let sets = (0..).zip(&catalog.sets);
        let watchers = Lists::new(catalog.sets.len(), watchers);
        let members = sets.flat_map(|(set, literals)| {
            let own = watchers.range(set);
            literals
                .iter()
                .map(move |&literal| (literal, (set, own.clone())))
        });
        Self {
            sets_of_literal: Lists::new(catalog.literals.len(), members.collect()),
            watchers: watchers.items,
            sets: catalog.sets.len(),
            near_long_tokens,
            always_places: always.iter().fold(0, |all, (_, places, _)| all | places),
            always,
            patterns: catalog.patterns.len(),
        }
    }

    fn watcher(pattern: u32, places: u8, needs: &Needs) -> Option<(u32, Watcher)> {
        let (&last, earlier) = needs.sets.split_last()?;
        let earlier = [0, 1].map(|n| earlier.get(n).copied().unwrap_or(last));
        let (before, after) = (needs.before, needs.after);
        Some((
            last.0,
            Watcher {
                earlier,
                before,
                after,
                pattern,
                places,
            },
        ))
    }

    /// Whether a pattern of these places has no anchors.
    #[inline]
    pub fn always_runs_any(&self, places: u8) -> bool {
        self.always_places & places != 0
    }

    /// Begins a search, with the windows that depend on no literal.
    #[inline]
    pub fn begin(&self, seen: &mut Sightings, skeleton: &Skeleton, places: u8) {
        seen.forget();
        seen.length = skeleton.bytes().len() as u32;
        if seen.last_seen.len() < self.sets {
            seen.last_seen.resize(self.sets, 0);
        }
        if seen.last_window.len() < self.patterns {
            seen.last_window.resize(self.patterns, 0);
        }
        if self.always_runs_any(places) {
            for &(pattern, own_places, needs_digit) in &self.always {
                if own_places & places != 0 && (skeleton.has_digits || !needs_digit) {
                    seen.open(pattern, 0, u32::MAX, [0, seen.length]);
                }
            }
        }
        if !skeleton.has(Shape::LongToken) {
            return;
        }
        for stretch in skeleton.long_tokens() {
            for &(pattern, _, reach) in self.near_long_tokens.iter().filter(|p| p.1 & places != 0) {
                let end = u32::try_from(stretch.end.saturating_add(reach)).unwrap_or(u32::MAX);
                let start = stretch.start.saturating_sub(reach) as u32;
                seen.open(
                    pattern,
                    start,
                    end,
                    [stretch.start as u32, stretch.end as u32],
                );
            }
        }
    }

    /// Takes note of a literal that ends at `end`. A pattern's last need to be met opens its window.
    #[inline]
    pub fn sight(&self, seen: &mut Sightings, places: u8, literal: u32, end: usize) {
        let around = || end.saturating_sub(CIPHER_REACH)..end + CIPHER_REACH;
        let sets = &self.sets_of_literal;
        for (set, watchers) in part(&sets.items, &sets.range(literal)) {
            match *set {
                cues::ROT13 => join(&mut seen.rot13, around()),
                cues::REVERSED => join(&mut seen.reversed, around()),
                _ => seen.last_seen[*set as usize] = seen.origin + end as u64,
            }
            for watcher in part(&self.watchers, watchers) {
                let back = |distance: u32| (end as u32).saturating_sub(distance);
                let met = |(set, distance): (u32, u32)| {
                    seen.last_seen[set as usize] >= seen.origin + u64::from(back(distance))
                };
                // One branch, since none of the three can be predicted.
                if met(watcher.earlier[0])
                    & met(watcher.earlier[1])
                    & (watcher.places & places != 0)
                {
                    seen.open(
                        watcher.pattern,
                        back(watcher.before),
                        (end as u32).saturating_add(watcher.after),
                        [end as u32; 2],
                    );
                }
            }
        }
    }
}
