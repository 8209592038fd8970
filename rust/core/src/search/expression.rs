//! An expression that all threads share.
//!
//! Most are needed too seldom to repay the making of an automaton. So a built-in one begins as the
//! program that the build wrote, and gets its automaton once that has taken about as long.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use firewall_rulebook::syntax::{Source, Spacing};
use once_cell::race::OnceBox;
use regex_automata::meta::Cache;
use regex_automata::{Anchored, Input};

use super::automaton::Automaton;
use super::backtrack::{Found, OutOfSteps, Program};
use crate::Span;

/// How many steps a program may take in all, which also keeps a scan linear. With 50,000, mixed
/// traffic spent more on automata than they saved; with no automata, long prose took twice as long.
const STEPS_BEFORE_AUTOMATON: usize = 200_000;
const BYTES_PER_STEP: usize = 8;
/// How many it may take for one search, while another thread has the automaton.
const STEPS_AS_STAND_IN: usize = 2_000;

/// An automaton is started at up to this many single places, where it mostly stops at once.
const MOST_ANCHORED_STARTS: usize = 8;
/// An expression without a longest match could read all of a longer site from each.
const LONGEST_GUIDED: usize = 512;

/// A stretch of text in which a match may lie.
#[derive(Clone)]
pub(crate) struct Site {
    pub span: Span,
    /// No match begins after this offset.
    pub last_start: usize,
}

impl Site {
    /// Leaves out what begins after some spans in order, and says whether it touches one.
    pub fn is_kept_for(&mut self, focus: &[Span]) -> bool {
        let begun = &focus[..focus.partition_point(|span| span.start < self.span.end)];
        begun.last().is_some_and(|last| {
            self.last_start = self.last_start.min(last.end);
            self.span.start < last.end
        })
    }
}

/// The expression is too large for an automaton.
pub(crate) struct TooLarge;

/// What is kept of one expression, in each [`Spacing`].
pub(crate) struct Matchers {
    program: Option<Program>,
    steps_left: AtomicUsize,
    automata: [OnceBox<Automaton>; 2],
}

impl Matchers {
    pub fn new(program: Option<Program>) -> Self {
        Self {
            program,
            steps_left: STEPS_BEFORE_AUTOMATON.into(),
            automata: Default::default(),
        }
    }

    #[cfg(test)]
    pub fn give_up_program(&self) {
        self.steps_left.store(0, Relaxed);
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Expression<'a> {
    pub source: &'a Source,
    pub spacing: Spacing,
    /// Whether it may run over long stretches of text.
    pub is_far_reaching: bool,
    pub matchers: &'a Matchers,
}

impl Expression<'_> {
    /// Made without a lock, so that a fork cannot leave one held.
    pub fn automaton(&self) -> Result<&Automaton, TooLarge> {
        self.matchers.automata[self.spacing as usize].get_or_try_init(|| {
            let hir = self.source.hir(self.spacing).map_err(|_| TooLarge)?;
            let automaton = Automaton::new(&hir, self.source.is_phrase, self.is_far_reaching);
            automaton.map(Box::new).ok_or(TooLarge)
        })
    }

    pub fn program(&self) -> Option<&Program> {
        let program = self.matchers.program.as_ref();
        program.filter(|_| self.spacing == Spacing::Words)
    }

    #[inline]
    fn search<T>(
        &self,
        input: &Input,
        starts_end: usize,
        of_program: impl FnOnce(Option<Found>) -> T,
        by_automaton: impl Fn(&Automaton, &mut Cache) -> T,
    ) -> Result<T, TooLarge> {
        let run = |steps: &mut usize| {
            self.program()
                .ok_or(OutOfSteps)?
                .find(input, starts_end, steps)
        };
        let granted = self.matchers.steps_left.load(Relaxed);
        if granted > 0 && self.program().is_some() {
            let mut steps =
                granted.saturating_sub((input.start()..starts_end).len() / BYTES_PER_STEP);
            let outcome = run(&mut steps);
            // Threads may lose each other's counts, which only puts the automaton off a little.
            let left = if outcome.is_ok() { steps } else { 0 };
            self.matchers.steps_left.fetch_min(left, Relaxed);
            if let Ok(found) = outcome {
                return Ok(of_program(found));
            }
        }
        let automaton = self.automaton()?;
        if let Some(mut cache) = automaton.shared_cache() {
            return Ok(by_automaton(automaton, &mut cache));
        }
        Ok(match run(&mut { STEPS_AS_STAND_IN }) {
            Ok(found) => of_program(found),
            Err(OutOfSteps) => automaton.with_spare_cache(|cache| by_automaton(automaton, cache)),
        })
    }

    pub fn find(&self, text: &str, site: &Site) -> Result<Option<Span>, TooLarge> {
        let (bytes, end) = (&text.as_bytes()[..site.span.end], site.span.end);
        let starts_end = end.min(site.last_start + 1);
        let guide = self
            .program()
            .filter(|_| !self.is_far_reaching || site.span.len() <= LONGEST_GUIDED);
        let next_start = |from: usize| match guide {
            Some(program) => program.next_start(bytes, from..starts_end),
            None => (from < starts_end).then_some(from),
        };
        let Some(first) = next_start(site.span.start.min(end)) else {
            return Ok(None);
        };
        let by_automaton = |automaton: &Automaton, cache: &mut Cache| {
            let mut start = first;
            for _ in 0..guide.map_or(0, |_| MOST_ANCHORED_STARTS) {
                let input = Input::new(text).span(start..end).anchored(Anchored::Yes);
                if let Some(found) = automaton.regex.search_half_with(cache, &input) {
                    return Some(start..found.offset());
                }
                start = next_start(start + 1)?;
            }
            let input = Input::new(text).span(start..end);
            let found = automaton.regex.search_with(cache, &input)?;
            (found.start() < starts_end).then(|| found.range())
        };
        let input = Input::new(text).span(first..end);
        self.search(&input, starts_end, |found| Some(found?.whole), by_automaton)
    }

    pub fn is_match<'t>(&self, input: impl Into<Input<'t>>) -> Result<bool, TooLarge> {
        let input = input.into().earliest(true);
        self.search(
            &input,
            input.end(),
            |found| found.is_some(),
            |automaton, cache| automaton.regex.search_half_with(cache, &input).is_some(),
        )
    }

    pub fn has_value_group(&self) -> Result<bool, TooLarge> {
        match &self.matchers.program {
            Some(program) => Ok(program.has_value_group()),
            None => Ok(self.automaton()?.regex.captures_len() > 1),
        }
    }

    /// The `value` group of a match that [`Self::find`] gave.
    pub fn value_group(&self, text: &str, whole: Span) -> Result<Option<Span>, TooLarge> {
        let input = Input::new(text).span(whole).anchored(Anchored::Yes);
        self.search(
            &input,
            input.start() + 1,
            |found| found?.value,
            |automaton, cache| {
                let mut slots = [None; 4];
                automaton
                    .regex
                    .search_slots_with(cache, &input, &mut slots)?;
                Some(slots[2]?.get()..slots[3]?.get())
            },
        )
    }
}
