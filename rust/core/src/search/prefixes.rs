//! The prefix automaton: which stretches of a reply match a pattern, or could with more text.

use firewall_rulebook::catalog::{Place, Side};
use firewall_rulebook::fold::fold_into;
use firewall_rulebook::syntax::Spacing;
use regex_automata::hybrid::LazyStateID;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson::{self, WhichCaptures};
use regex_automata::util::pool::Pool;
use regex_automata::util::start;
use regex_automata::{Anchored, MatchKind};

use crate::Span;
use crate::ids::RuleId;
use crate::search::compiled::Compiled;
use crate::search::compiled::VETO_REACH;

const CACHE_BYTES: usize = 8 << 20;
/// How many steps may be taken for each byte, and beyond that.
const STEPS_PER_BYTE: usize = 64;
const SPARE_STEPS: usize = 1 << 16;

type NewCache = Box<dyn Fn() -> Cache + Send + Sync>;

/// All the patterns that apply to replies, as one automaton.
pub(crate) struct Prefixes {
    automaton: DFA,
    caches: Pool<Cache, NewCache>,
    /// For each pattern, how many bytes after a match can still excuse it.
    lookahead: Vec<usize>,
}

/// A match that is under way.
#[derive(Clone, Copy)]
pub(crate) struct Attempt {
    start: usize,
    state: LazyStateID,
}

impl Prefixes {
    /// `None` if the patterns are too large for one automaton.
    pub fn new(compiled: &Compiled, is_enabled: impl Fn(RuleId) -> bool) -> Option<Self> {
        let catalog = &compiled.catalog;
        let (mut expressions, mut lookahead) = (Vec::new(), Vec::new());
        for pattern in &catalog.patterns {
            let signal = &catalog.signals[pattern.signal as usize];
            let applies = signal.places() & Place::Output.bit() != 0;
            if applies && is_enabled(compiled.rule_of(pattern.signal)) {
                expressions.push(pattern.source.hir(Spacing::Words).ok()?);
                let waits = signal
                    .vetoes
                    .iter()
                    .any(|(side, _)| matches!(side, Side::After | Side::Near));
                lookahead.push(if waits { VETO_REACH } else { 0 });
            }
        }
        let nfa = thompson::Compiler::new()
            .configure(thompson::Config::new().which_captures(WhichCaptures::None))
            .build_many_from_hir(&expressions)
            .ok()?;
        let config = DFA::config()
            .match_kind(MatchKind::All)
            .cache_capacity(CACHE_BYTES);
        let config = config.skip_cache_capacity_check(true);
        let automaton = DFA::builder().configure(config).build_from_nfa(nfa).ok()?;
        let owned = automaton.clone();
        Some(Self {
            automaton,
            caches: Pool::new(Box::new(move || owned.create_cache())),
            lookahead,
        })
    }

    /// Adds the stretches of `text`, from an offset on, that must not be cut. One whose verdict
    /// depends on more text ends with the text or after it. `None` if that is too much work.
    pub(crate) fn stretches(
        &self,
        text: &str,
        from: usize,
        attempts: &mut Vec<Attempt>,
        out: &mut Vec<Span>,
    ) -> Option<()> {
        let (automaton, cache) = (&self.automaton, &mut *self.caches.get());
        let clears = cache.clear_count();
        let mut steps_left = (text.len() - from) * STEPS_PER_BYTE + SPARE_STEPS;
        let mut buffer = Vec::new();
        let before = &text[text.floor_char_boundary(from.saturating_sub(1))..from];
        let mut previous = fold_into(before, &mut buffer).0.bytes().next_back();
        attempts.clear();
        for (at, c) in text[from..].char_indices() {
            let at = from + at;
            for byte in fold_into(&text[at..at + c.len_utf8()], &mut buffer)
                .0
                .bytes()
            {
                let here = start::Config::new()
                    .anchored(Anchored::Yes)
                    .look_behind(previous);
                let state = automaton.start_state(cache, &here).ok()?;
                attempts.push(Attempt { start: at, state });
                steps_left = steps_left.checked_sub(attempts.len())?;
                let mut kept = 0;
                for index in 0..attempts.len() {
                    // A cache that was cleared has forgotten the attempts' states.
                    if cache.clear_count() != clears {
                        return None;
                    }
                    let Attempt { start, state } = attempts[index];
                    let state = automaton.next_state(cache, state, byte).ok()?;
                    // Of two in one state, the earlier holds back more.
                    if state.is_dead() || kept > 0 && attempts[kept - 1].state == state {
                        continue;
                    }
                    if state.is_match() {
                        out.pop_if(|last| last.start == start && last.end <= at);
                        out.push(start..at + self.lookahead_at(cache, state));
                    }
                    attempts[kept] = Attempt { start, state };
                    kept += 1;
                }
                attempts.truncate(kept);
                previous = Some(byte);
            }
        }
        out.extend(attempts.first().map(|attempt| attempt.start..text.len()));
        Some(())
    }

    fn lookahead_at(&self, cache: &Cache, state: LazyStateID) -> usize {
        let patterns = (0..self.automaton.match_len(cache, state))
            .map(|n| self.automaton.match_pattern(cache, state, n));
        patterns
            .map(|pattern| self.lookahead[pattern])
            .max()
            .unwrap_or(0)
    }
}
