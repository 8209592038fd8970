//! A catalog made ready to run.

use firewall_rulebook::catalog::{Catalog, Detector, Rule, UNBOUNDED};
use firewall_rulebook::program::Programs;
use firewall_rulebook::syntax::Spacing;

use crate::ids::{self, RuleId};
use crate::search::backtrack::Program;
use crate::search::built;
use crate::search::engine::{Engine, Searcher};
use crate::search::expression::{Expression, Matchers, TooLarge};
use crate::search::profile::Profile;
use crate::search::triggers::Triggers;

/// How many bytes from a match a veto looks.
pub(crate) const VETO_REACH: usize = 80;

pub(crate) struct Compiled {
    pub catalog: Catalog,
    /// In order of precedence.
    pub rules: Vec<Rule>,
    rule_ids: Vec<RuleId>,
    pub searcher: Searcher,
    pub triggers: Triggers,
    /// One for each pattern.
    pub profiles: Vec<Profile>,
    /// Each is a detector, its signal and its places.
    pub detectors: Vec<(Detector, u32, u8)>,
    patterns: Vec<Matchers>,
    vetoes: Vec<Vec<Matchers>>,
}

pub(crate) fn built_in_catalog() -> Catalog {
    postcard::from_bytes(built!("catalog")).expect("the build wrote it")
}

fn built_in_programs() -> Programs<'static> {
    postcard::from_bytes(built!("programs")).expect("the build wrote them")
}

impl Compiled {
    pub fn built_in(engine: Engine) -> Self {
        let catalog = built_in_catalog();
        let searcher = Searcher::built_in(engine, &catalog.literals);
        Self::with(catalog, searcher, &built_in_programs())
    }

    /// `extends_built_in` says that the catalog begins with the built-in one.
    pub fn new(catalog: Catalog, extends_built_in: bool, engine: Engine) -> Self {
        let searcher = Searcher::new(engine, &catalog.literals);
        let programs = extends_built_in.then(built_in_programs);
        Self::with(catalog, searcher, &programs.unwrap_or_default())
    }

    fn with(catalog: Catalog, searcher: Searcher, programs: &Programs<'static>) -> Self {
        let (rules, rule_ids) = ids::rank(&catalog.rules);
        let matchers = |count, places: &[_]| {
            let program = |n| Program::new(programs, places.get(n)?);
            (0..count).map(program).map(Matchers::new).collect()
        };
        let vetoes = catalog.signals.iter().enumerate().map(|(n, signal)| {
            let places = programs.vetoes.get(n).map_or(&[][..], Vec::as_slice);
            matchers(signal.vetoes.len(), places)
        });
        let signals = (0..).zip(&catalog.signals);
        let detectors = signals.filter_map(|(n, s)| Some((s.detector?, n, s.places())));
        let profiles = catalog.patterns.iter().map(|pattern| {
            let signal = &catalog.signals[pattern.signal as usize];
            Profile::new(pattern, signal, rule_ids[signal.rule as usize])
        });
        Self {
            profiles: profiles.collect(),
            rules,
            rule_ids,
            searcher,
            triggers: Triggers::new(&catalog),
            detectors: detectors.collect(),
            patterns: matchers(catalog.patterns.len(), &programs.patterns),
            vetoes: vetoes.collect(),
            catalog,
        }
    }

    pub fn rule_of(&self, signal: u32) -> RuleId {
        self.rule_ids[self.catalog.signals[signal as usize].rule as usize]
    }

    pub fn pattern(&self, index: u32, spacing: Spacing) -> Expression<'_> {
        let pattern = &self.catalog.patterns[index as usize];
        Expression {
            source: &pattern.source,
            spacing,
            is_far_reaching: pattern.reach == UNBOUNDED,
            matchers: &self.patterns[index as usize],
        }
    }

    pub fn veto(&self, signal: u32, index: usize, spacing: Spacing) -> Expression<'_> {
        Expression {
            source: &self.catalog.signals[signal as usize].vetoes[index].1,
            spacing,
            is_far_reaching: false,
            matchers: &self.vetoes[signal as usize][index],
        }
    }

    /// Compiles a signal's expressions now, to find one that is too large.
    pub fn prepare(&self, signal: u32) -> Result<(), TooLarge> {
        let patterns = &self.catalog.patterns;
        let [first, end] = [signal, signal + 1].map(|s| patterns.partition_point(|p| p.signal < s));
        for index in first..end {
            self.pattern(index as u32, Spacing::Words).automaton()?;
        }
        for index in 0..self.vetoes[signal as usize].len() {
            self.veto(signal, index, Spacing::Words).automaton()?;
        }
        Ok(())
    }
}
