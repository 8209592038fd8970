//! An expression's lazy automaton, which grows in a cache that one search holds at a time.
//!
//! The regex crate gives each thread its own caches, which came to 30 MB a thread. Here all share
//! one, already warm, and a thread that finds it busy keeps a few spare ones.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};

use regex_automata::meta::{Cache, Config, Regex};
use regex_syntax::hir::Hir;

/// The most memory that the automaton of one expression may take.
const MAX_AUTOMATON_BYTES: usize = 16 << 20;
/// The most that a thread's spare caches may hold. They reserve up to twice as much.
const MAX_SPARE_BYTES: usize = 1 << 20;

thread_local! {
    /// Each with its automaton's serial number, the last used first.
    static SPARES: Cell<Vec<(u64, Box<Cache>)>> = const { Cell::new(Vec::new()) };
}

pub(crate) struct Automaton {
    pub regex: Regex,
    serial: u64,
    /// Never waited for, so one that a fork left locked is only passed over.
    cache: Mutex<Cache>,
}

impl Automaton {
    pub fn new(hir: &Hir, is_phrase: bool, is_far_reaching: bool) -> Option<Self> {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        let config = Config::new()
            .nfa_size_limit(Some(MAX_AUTOMATON_BYTES))
            // Inside a short window, these cost more to build than they ever save.
            .auto_prefilter(is_far_reaching)
            .onepass(!is_phrase)
            .dfa(false);
        let regex = Regex::builder().configure(config).build_from_hir(hir);
        let regex = regex.ok()?;
        Some(Self {
            cache: regex.create_cache().into(),
            serial: SERIAL.fetch_add(1, Relaxed),
            regex,
        })
    }

    #[inline]
    pub fn shared_cache(&self) -> Option<MutexGuard<'_, Cache>> {
        self.cache.try_lock().ok()
    }

    pub fn with_spare_cache<T>(&self, search: impl FnOnce(&mut Cache) -> T) -> T {
        let mut spares = SPARES.take();
        let mut cache = match spares.iter().position(|spare| spare.0 == self.serial) {
            Some(index) => spares.remove(index).1,
            None => self.regex.create_cache().into(),
        };
        let result = search(&mut cache);
        spares.insert(0, (self.serial, cache));
        let mut bytes = 0;
        spares.retain(|(_, cache)| {
            bytes += size_of::<Cache>() + cache.memory_usage();
            bytes <= MAX_SPARE_BYTES
        });
        SPARES.set(spares);
        result
    }
}
