//! A compiled expression that all threads share.
//!
//! Its automaton grows in a cache, which one search holds at a time. The regex crate gives each
//! thread its own. Python's threads mostly take turns, so here they share one, already warm, and a
//! thread moves on to another only when it finds that one busy.

use std::cell::Cell;
use std::sync::Mutex;

use regex_automata::meta::{Cache, Config, Regex};
use regex_automata::{Anchored, Input};
use regex_syntax::hir::Hir;

use crate::Span;

/// The most memory that the automaton of one expression may take.
const MAX_AUTOMATON_BYTES: usize = 16 << 20;
const LANES: usize = 64;

thread_local! {
    static LANE: Cell<usize> = const { Cell::new(0) };
}

pub(crate) struct Expression {
    regex: Regex,
    /// Never waited for, so one that a fork left locked is only passed over.
    caches: [Mutex<Option<Box<Cache>>>; LANES],
}

impl Expression {
    /// `far` says that it may run over long stretches of text.
    pub fn new(hir: &Hir, is_phrase: bool, far: bool) -> Result<Self, String> {
        let config = Config::new()
            .nfa_size_limit(Some(MAX_AUTOMATON_BYTES))
            // Inside a short window, these cost more to build than they ever save.
            .auto_prefilter(far)
            .onepass(!is_phrase)
            .dfa(false);
        let regex = Regex::builder().configure(config).build_from_hir(hir);
        Ok(Self {
            regex: regex.map_err(|_| "a pattern is too large")?,
            caches: [const { Mutex::new(None) }; LANES],
        })
    }

    #[inline]
    fn with_cache<T>(&self, search: impl FnOnce(&mut Cache) -> T) -> T {
        let own = LANE.get();
        for lane in (own..LANES).chain(0..own) {
            if let Ok(mut cache) = self.caches[lane].try_lock() {
                LANE.set(lane);
                return search(cache.get_or_insert_with(|| self.regex.create_cache().into()));
            }
        }
        search(&mut self.regex.create_cache())
    }

    pub fn find(&self, text: &str, within: Span) -> Option<Span> {
        let input = Input::new(text).span(within);
        self.with_cache(|cache| self.regex.search_with(cache, &input))
            .map(|found| found.range())
    }

    pub fn is_match<'a>(&self, input: impl Into<Input<'a>>) -> bool {
        let input = input.into().earliest(true);
        self.with_cache(|cache| self.regex.search_half_with(cache, &input))
            .is_some()
    }

    pub fn has_value_group(&self) -> bool {
        self.regex.captures_len() > 1
    }

    pub fn value_group(&self, text: &str, whole: Span) -> Option<Span> {
        let (input, mut slots) = (
            Input::new(text).span(whole).anchored(Anchored::Yes),
            [None; 4],
        );
        self.with_cache(|cache| self.regex.search_slots_with(cache, &input, &mut slots))?;
        Some(slots[2]?.get()..slots[3]?.get())
    }
}
