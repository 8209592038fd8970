//! A set of rules as a user tuned it.

use std::sync::Arc;

use firewall_rulebook::catalog::{Place, Rule};
use once_cell::race::OnceBox;
use regex_automata::meta::Regex;

use crate::hit::Hit;
use crate::ids::RuleId;
use crate::search::compiled::Compiled;
use crate::search::engine::{Engine, EngineInfo};
use crate::search::prefixes::Prefixes;

/// Compiled rules. Any number of threads may scan with one set.
pub struct RuleSet {
    pub(crate) compiled: Arc<Compiled>,
    pub(crate) disabled: Vec<RuleId>,
    /// The disabled ids that belong to other layers.
    pub(crate) disabled_layers: Vec<String>,
    pub(crate) allowed_phrases: Option<Regex>,
    /// How many bytes from a match an allowed phrase can reach, with ordinary spacing.
    pub(crate) longest_allowed_phrase: usize,
    /// Made for the first stream.
    prefixes: OnceBox<Option<Prefixes>>,
}

impl RuleSet {
    /// The built-in rules, untuned.
    pub fn built_in() -> &'static Self {
        static BUILT_IN: OnceBox<RuleSet> = OnceBox::new();
        BUILT_IN.get_or_init(|| Box::new(Self::untuned(Compiled::built_in(Engine::Best).into())))
    }

    pub(crate) fn untuned(compiled: Arc<Compiled>) -> Self {
        Self {
            compiled,
            disabled: Vec::new(),
            disabled_layers: Vec::new(),
            allowed_phrases: None,
            longest_allowed_phrase: 0,
            prefixes: OnceBox::new(),
        }
    }

    /// The engine that it searches with.
    pub fn engine(&self) -> EngineInfo {
        self.compiled.searcher.info()
    }

    /// Every rule, disabled or not, in order of precedence.
    pub fn rules(&self) -> impl Iterator<Item = (RuleId, &Rule)> {
        (0..).map(RuleId).zip(&self.compiled.rules)
    }

    /// A rule's id and name.
    pub fn rule(&self, id: RuleId) -> &Rule {
        &self.compiled.rules[id.index()]
    }

    /// Whether the rule can match.
    pub fn is_enabled(&self, id: RuleId) -> bool {
        !self.disabled.contains(&id)
    }

    /// The same for a rule that is raised by something other than a pattern.
    pub(crate) fn is_layer_enabled(&self, id: &str) -> bool {
        !self.disabled_layers.iter().any(|disabled| disabled == id)
    }

    /// The mask of the places where a rule applies, and how many patterns it has.
    pub fn extent(&self, id: RuleId) -> (u8, usize) {
        let catalog = &self.compiled.catalog;
        let own = |signal: u32| self.compiled.rule_of(signal) == id;
        let signals = (0..).zip(&catalog.signals).filter(|&(n, _)| own(n));
        let without_signals = match id {
            RuleId::OVERFLOW => {
                Place::Input.bit()
                    | Place::Data.bit()
                    | Place::Description.bit()
                    | Place::Output.bit()
            }
            RuleId::LEAK | RuleId::FOREIGN | RuleId::LINK | RuleId::PROTECTED => {
                Place::Output.bit()
            }
            _ => 0,
        };
        let places = signals.fold(without_signals, |all, (_, signal)| all | signal.places());
        (
            places,
            catalog.patterns.iter().filter(|p| own(p.signal)).count(),
        )
    }

    /// The label of a hit's signal.
    pub fn label(&self, hit: &Hit) -> &str {
        let signals = &self.compiled.catalog.signals;
        hit.signal
            .map_or("", |signal| &signals[signal as usize].label)
    }

    /// The automaton that streams need. `None` if the patterns are too large for one.
    pub(crate) fn prefixes(&self) -> Option<&Prefixes> {
        let build = || Box::new(Prefixes::new(&self.compiled, |id| self.is_enabled(id)));
        self.prefixes.get_or_init(build).as_ref()
    }
}
