//! The pipeline: fold a text, match and confirm, then decode what looks encoded and scan that too.

mod batch;
mod confirm;
mod first_look;
mod masking;
mod phrases;
mod queries;
mod sieve;
mod task;

use std::cell::Cell;

use firewall_rulebook::catalog::{BLOCKING_WEIGHT, Place};
use firewall_rulebook::fold::{Unfolder, fold_into};
use firewall_rulebook::syntax::Spacing;

use crate::Span;
use crate::decode::{self, Decoder, Plan, Route};
use crate::detect::{self, Subject};
use crate::hit::Hit;
use crate::ids::RuleId;
use crate::rules::RuleSet;
use crate::search::skeleton::Skeleton;
use crate::search::triggers::Sightings;
use confirm::{Confirmation, Shortcut};
use first_look::{Entry, FirstLook};
use task::{Overworked, Task};

pub use batch::map_on_all_cores;
pub use masking::MASK;
pub use sieve::Sieve;

/// How many encodings inside each other are decoded. One more is R-08.
const MAX_LAYERS: u8 = 4;
/// The work that a scan may do for each byte of its text, and beyond that. A unit is about one
/// byte read by one pattern. Ordinary text takes less than two for each byte.
const WORK_PER_BYTE: usize = 32;
const SPARE_WORK: usize = 4 << 20;
/// What each byte of a decoded text costs.
const READING_COST: usize = 4;
/// A thread keeps buffers up to this size for its next scan.
const MAX_KEPT_BYTES: usize = 1 << 21;

/// How much a scan has to find.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// Enough to name the rule that blocks.
    Verdict,
    /// Every match.
    Everything,
}

/// Looks at each folded text of a scan, for checks that need more than the rules.
pub(crate) trait Observer {
    fn look(&mut self, folded: &str, skeleton: &Skeleton, hits: &mut Vec<Hit>);
}

#[derive(Default)]
struct Workspace {
    skeleton: Skeleton,
    sightings: Sightings,
}

thread_local! {
    static WORKSPACE: Cell<Option<Box<Workspace>>> = const { Cell::new(None) };
    static FOLDED: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

#[inline]
fn with_workspace<T>(work: impl FnOnce(&mut Workspace) -> T) -> T {
    let mut workspace = WORKSPACE.take().unwrap_or_default();
    let result = work(&mut workspace);
    if workspace.skeleton.capacity() <= MAX_KEPT_BYTES {
        WORKSPACE.set(Some(workspace));
    }
    result
}

/// One scan of one text.
pub(crate) struct Scan<'a> {
    task: Task<'a>,
    goal: Goal,
    observer: Option<&'a mut dyn Observer>,
    /// For the next text that is read: the spans, in order, that a match must touch to be wanted.
    focus: Option<Vec<Span>>,
    /// Where the last stretch ends that a decoder changed.
    pub decoded_until: Option<usize>,
}

impl<'a> Scan<'a> {
    #[inline]
    pub fn new(rules: &'a RuleSet, places: u8, goal: Goal) -> Self {
        Self {
            task: Task {
                rules,
                places,
                only: None,
                work_left: 0,
            },
            goal,
            observer: None,
            focus: None,
            decoded_until: None,
        }
    }

    pub fn only(mut self, rules: &'a [RuleId]) -> Self {
        self.task.only = Some(rules);
        self
    }

    /// Lets the scan leave out matches that do not touch this span.
    pub fn focused_on(mut self, span: Span) -> Self {
        self.focus = Some(vec![span]);
        self
    }

    pub fn observed_by(mut self, observer: &'a mut dyn Observer) -> Self {
        self.observer = Some(observer);
        self
    }

    /// Every hit, with its span in `text`. Too much work is one hit of R-09, on all of it.
    #[inline]
    pub fn run(mut self, text: &str) -> Vec<Hit> {
        self.run_in_place(text)
    }

    #[inline]
    pub fn run_in_place(&mut self, text: &str) -> Vec<Hit> {
        // Judging every match of a dense text is honest work, and takes more.
        let allowance = match self.goal {
            Goal::Verdict => WORK_PER_BYTE,
            Goal::Everything => 8 * WORK_PER_BYTE,
        };
        self.task.work_left = text
            .len()
            .saturating_mul(allowance)
            .saturating_add(SPARE_WORK);
        let mut hits = Vec::new();
        match self.read(text, Route::default(), &mut hits) {
            Ok(()) => hits,
            Err(Overworked) => vec![Hit::blocking(RuleId::OVERFLOW, 0..text.len())],
        }
    }

    /// Whether a short field calls for a closer look, whole or in part.
    #[inline]
    fn first_look(&self, entry: &Entry) -> FirstLook {
        if !entry.pair.is_ascii() {
            return FirstLook::MayHoldAnything;
        }
        with_workspace(|workspace| {
            self.search(entry.pair, Spacing::Words, workspace);
            if workspace.skeleton.has_any_shape() {
                return FirstLook::MayHoldAnything;
            }
            entry.first_look(
                &self.task.rules.compiled,
                &workspace.sightings,
                self.task.places,
            )
        })
    }

    #[inline]
    fn search(&self, folded: &str, spacing: Spacing, workspace: &mut Workspace) {
        let Workspace {
            skeleton,
            sightings,
        } = workspace;
        let compiled = &*self.task.rules.compiled;
        let (triggers, literals) = (&compiled.triggers, &compiled.catalog.literals);
        skeleton.build(folded);
        triggers.begin(sightings, skeleton, self.task.places);
        let sight = |literal, end| triggers.sight(sightings, self.task.places, literal, end);
        match spacing {
            Spacing::Words => compiled
                .searcher
                .search(literals, skeleton, self.task.places, sight),
            Spacing::Glued => compiled
                .searcher
                .search_glued(literals, skeleton.bytes(), sight),
        }
    }

    /// Scans a text and all that it decodes to. `hits` must be empty, and gets spans in `text`.
    fn read(&mut self, text: &str, route: Route, hits: &mut Vec<Hit>) -> Result<(), Overworked> {
        let ascii = text.is_ascii();
        let mut buffer = if ascii { Vec::new() } else { FOLDED.take() };
        let (folded, oddities) = match ascii {
            true => (text, Default::default()),
            false => fold_into(text, &mut buffer),
        };
        let plans = with_workspace(|workspace| {
            let glued = route.last == Some(Decoder::Glued);
            let spacing = if glued {
                Spacing::Glued
            } else {
                Spacing::Words
            };
            self.search(folded, spacing, workspace);
            let Workspace {
                skeleton,
                sightings,
            } = workspace;
            // In a reply, only the observer reads ciphers.
            let ciphered = route.took(Decoder::Rot13) || route.took(Decoder::Reversed);
            let respelled = glued || route.took(Decoder::Signs) || route.took(Decoder::Seams);
            let phrases_only = respelled || ciphered && !self.reads_language();
            if !self.reads_language() && self.observer.is_none() {
                sightings.rot13.clear();
                sightings.reversed.clear();
            }
            let plans = decode::plan(folded, skeleton, sightings, route, self.reads_language());
            let shortcut = match self.goal {
                Goal::Verdict if route.last.is_some() => Shortcut::None,
                Goal::Verdict if plans.is_empty() && !oddities.any() => {
                    Shortcut::AlsoSkipWeakSignals
                }
                Goal::Verdict => Shortcut::StopAtFirstBlock,
                Goal::Everything => Shortcut::None,
            };
            let mut confirmation = Confirmation::new(folded, spacing, phrases_only, shortcut);
            // Folding and decoding move the offsets.
            confirmation.focus = self.focus.take().filter(|_| ascii);
            if !sightings.windows.is_empty() {
                confirmation.run(&mut self.task, skeleton, &mut sightings.windows, hits)?;
            }
            let confirmed = hits.len();
            self.detect(&Subject::Folded(folded, skeleton, route), hits);
            if let Some(observer) = &mut self.observer {
                observer.look(folded, skeleton, hits);
            }
            if hits.len() > confirmed {
                let mut index = 0..;
                hits.retain(|hit| {
                    index.next() < Some(confirmed)
                        || !confirmation.is_allowed(&self.task, &hit.span)
                });
            }
            Ok::<_, Overworked>(plans)
        })?;
        for plan in &plans {
            self.decode(folded, plan, route, hits)?;
        }
        if ascii {
            return Ok(());
        }
        if buffer.capacity() <= MAX_KEPT_BYTES {
            FOLDED.set(buffer);
        }
        self.unfold(text, route, hits);
        if oddities.any() {
            self.detect(&Subject::Unfolded(text, oddities), hits);
            for plan in &decode::plan_unfolded(text, oddities, route) {
                self.decode(text, plan, route, hits)?;
            }
        }
        Ok(())
    }

    /// Signs for letters, and words run together, hide orders. They are not looked for in replies.
    fn reads_language(&self) -> bool {
        self.task.places & (Place::Input.bit() | Place::Data.bit() | Place::Description.bit()) != 0
    }

    fn unfold(&mut self, text: &str, route: Route, hits: &mut [Hit]) {
        if hits.is_empty() && self.decoded_until.is_none() {
            return;
        }
        hits.sort_by_key(|hit| hit.span.start);
        // One for each end, so that long spans do not make either walk to and fro.
        let (mut starts, mut ends) = (Unfolder::new(text), Unfolder::new(text));
        let mut by_end: Vec<&mut Hit> = Vec::with_capacity(hits.len());
        for hit in hits {
            hit.span.start = starts.floor(hit.span.start);
            by_end.push(hit);
        }
        by_end.sort_by_key(|hit| hit.span.end);
        for hit in by_end {
            hit.span.end = ends.ceiling(hit.span.end).max(hit.span.start);
        }
        if route.last.is_none() {
            self.decoded_until = self.decoded_until.map(|end| ends.ceiling(end));
        }
    }

    #[inline]
    fn detect(&self, subject: &Subject, hits: &mut Vec<Hit>) {
        let compiled = &*self.task.rules.compiled;
        for &(detector, signal, places) in &compiled.detectors {
            if places & self.task.places != 0
                && let Some(span) = detect::find(detector, subject)
                && self.task.wants(compiled.rule_of(signal))
            {
                hits.push(Hit {
                    rule: compiled.rule_of(signal),
                    signal: Some(signal),
                    weight: BLOCKING_WEIGHT,
                    span,
                });
            }
        }
    }

    fn decode(
        &mut self,
        text: &str,
        plan: &Plan,
        route: Route,
        hits: &mut Vec<Hit>,
    ) -> Result<(), Overworked> {
        let Some(reading) = plan.read(text) else {
            return Ok(());
        };
        if route.last.is_none() {
            self.decoded_until = self.decoded_until.max(Some(reading.changed.end));
        }
        let route = route.through(plan.decoder, &reading);
        let (changed, novel, reading) = (reading.changed, reading.novel, reading.text);
        if route.layers > MAX_LAYERS {
            if !self.reads_language() {
                hits.push(Hit::blocking(RuleId::OVERFLOW, changed));
            } else if self.task.wants(RuleId::ENCODED) {
                hits.push(Hit::blocking(RuleId::ENCODED, changed));
            }
            return Ok(());
        }
        self.task.spend(READING_COST * reading.len())?;
        let places = self.task.places;
        if plan.decoder.conceals() || plan.decoder == Decoder::Markup {
            // Nothing follows a link that it cannot read, and the source has those of a page.
            self.task.places &= !Place::Url.bit();
        }
        let mut inner = Vec::new();
        self.focus = Some(novel);
        let outcome = self.read(&reading, route, &mut inner);
        self.task.places = places;
        outcome?;
        if plan.decoder == Decoder::Markup {
            // Without their tags, a name and whatever stands next to it look like a credential.
            inner.retain(|hit| hit.rule != RuleId::SECRET);
        }
        plan.carry_back(text, &reading, &mut inner);
        hits.extend(
            inner
                .into_iter()
                .filter(|hit| self.task.wants(hit.rule) || hit.rule == RuleId::OVERFLOW),
        );
        Ok(())
    }
}
