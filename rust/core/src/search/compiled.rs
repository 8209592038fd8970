//! A catalog made ready to run. Expressions are compiled on first use, and without a lock, so
//! that a fork cannot leave one held.

use firewall_hs::Database;
use firewall_rulebook::catalog::{Catalog, Detector, Rule, UNBOUNDED};
use firewall_rulebook::pairs;
use firewall_rulebook::syntax::{Source, Spacing};
use once_cell::race::OnceBox;

use crate::ids::{self, RuleId};
use crate::search::engine::{Engine, Searcher};
use crate::search::expression::Expression;
use crate::search::triggers::Triggers;

/// How many bytes from a match a veto looks.
pub(crate) const VETO_REACH: usize = 80;
const BUILT_IN_CATALOG: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/catalog"));
const BUILT_IN_DATABASE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/database"));

/// One expression, in each [`Spacing`].
#[derive(Default)]
struct Lazy([OnceBox<Expression>; 2]);

impl Lazy {
    fn get(&self, source: &Source, spacing: Spacing, far: bool) -> Result<&Expression, String> {
        self.0[spacing as usize].get_or_try_init(|| {
            Expression::new(&source.hir(spacing)?, source.is_phrase, far).map(Box::new)
        })
    }
}

pub(crate) struct Compiled {
    pub catalog: Catalog,
    /// In order of precedence.
    pub rules: Vec<Rule>,
    rule_ids: Vec<RuleId>,
    pub searcher: Searcher,
    pub triggers: Triggers,
    /// Each is a detector, its signal and its places.
    pub detectors: Vec<(Detector, u32, u8)>,
    patterns: Vec<Lazy>,
    vetoes: Vec<Vec<Lazy>>,
}

pub(crate) fn built_in_catalog() -> Catalog {
    postcard::from_bytes(BUILT_IN_CATALOG).expect("the build wrote it")
}

impl Compiled {
    pub fn built_in(engine: Engine) -> Self {
        let searcher = Searcher::new(engine, || Database::from_bytes(BUILT_IN_DATABASE));
        Self::with(built_in_catalog(), searcher)
    }

    pub fn new(catalog: Catalog, engine: Engine) -> Self {
        let searcher = Searcher::new(engine, || {
            Database::compile(&pairs::of_literals(&catalog.literals))
        });
        Self::with(catalog, searcher)
    }

    fn with(catalog: Catalog, searcher: Searcher) -> Self {
        let (rules, rule_ids) = ids::rank(&catalog.rules);
        let lazies = |count| std::iter::repeat_with(Lazy::default).take(count).collect();
        let signals = (0..).zip(&catalog.signals);
        let detectors = signals.filter_map(|(n, s)| Some((s.detector?, n, s.places())));
        Self {
            rules,
            rule_ids,
            searcher,
            triggers: Triggers::new(&catalog),
            detectors: detectors.collect(),
            patterns: lazies(catalog.patterns.len()),
            vetoes: catalog
                .signals
                .iter()
                .map(|s| lazies(s.vetoes.len()))
                .collect(),
            catalog,
        }
    }

    pub fn rule_of(&self, signal: u32) -> RuleId {
        self.rule_ids[self.catalog.signals[signal as usize].rule as usize]
    }

    pub fn pattern(&self, index: u32, spacing: Spacing) -> Result<&Expression, String> {
        let pattern = &self.catalog.patterns[index as usize];
        self.patterns[index as usize].get(&pattern.source, spacing, pattern.reach == UNBOUNDED)
    }

    pub fn veto(&self, signal: u32, index: usize, spacing: Spacing) -> Result<&Expression, String> {
        let (_, source) = &self.catalog.signals[signal as usize].vetoes[index];
        self.vetoes[signal as usize][index].get(source, spacing, false)
    }

    /// Compiles a signal's expressions now, to find one that is too large.
    pub fn prepare(&self, signal: u32) -> Result<(), String> {
        let patterns = &self.catalog.patterns;
        let [first, end] = [signal, signal + 1].map(|s| patterns.partition_point(|p| p.signal < s));
        for index in first..end {
            self.pattern(index as u32, Spacing::Words)?;
        }
        for index in 0..self.vetoes[signal as usize].len() {
            self.veto(signal, index, Spacing::Words)?;
        }
        Ok(())
    }
}
