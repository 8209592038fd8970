//! A set of rules as a user tuned it, and what can be asked of it.

use std::sync::Arc;

use firewall_rulebook::catalog::{Catalog, Place, Rule};
use firewall_rulebook::fold::fold;
use firewall_rulebook::{Examples, RuleFile};
use once_cell::race::OnceBox;
use regex_automata::meta::Regex;
use regex_automata::util::syntax;

use crate::compiled::{Compiled, built_in_catalog};
use crate::decide::{Match, decide, foremost};
use crate::engine::{Engine, EngineInfo};
use crate::ids::RuleId;
use crate::reply::Prefixes;
use crate::scan::{Goal, Hit, Scan, Suspicion};
use crate::skeleton::Skeleton;

/// What to make a [`RuleSet`] of.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Rule files.
    pub files: Vec<RuleFile>,
    /// Leaves out the built-in rules.
    pub files_only: bool,
    /// Ids of rules that never match.
    pub disabled_rules: Vec<String>,
    /// Phrases that excuse a match inside them.
    pub allowed_phrases: Vec<String>,
    /// The engine to search with.
    pub engine: Engine,
}

/// Compiled rules. Any number of threads may scan with one set.
pub struct RuleSet {
    pub(crate) compiled: Arc<Compiled>,
    disabled: Vec<RuleId>,
    pub(crate) allowed_phrases: Option<Regex>,
    /// How many bytes from a match an allowed phrase can reach, with ordinary spacing.
    pub(crate) longest_allowed_phrase: usize,
    /// Made for the first stream.
    pub(crate) prefixes: OnceBox<Option<Prefixes>>,
}

impl RuleSet {
    /// The built-in rules, untuned.
    pub fn built_in() -> &'static Self {
        static BUILT_IN: OnceBox<RuleSet> = OnceBox::new();
        BUILT_IN.get_or_init(|| Box::new(Self::untuned(Compiled::built_in(Engine::Best).into())))
    }

    /// Compiles and checks a set. An error names the file, the rule and the cause.
    pub fn new(options: &Options) -> Result<Self, String> {
        let mut rules = Self::compile(options)?;
        for id in &options.disabled_rules {
            let known = rules
                .rules()
                .find(|(_, rule)| rule.id == *id)
                .map(|(id, _)| id);
            match known {
                Some(RuleId::OVERFLOW) => return Err("disabled_rules cannot hold R-09".into()),
                Some(known) => rules.disabled.push(known),
                None => return Err(format!("disabled_rules: there is no rule {id:?}")),
            }
        }
        rules.allowed_phrases = any_phrase(&options.allowed_phrases)?;
        let lengths = options
            .allowed_phrases
            .iter()
            .map(|phrase| 2 * phrase.len());
        rules.longest_allowed_phrase = lengths.max().unwrap_or(0);
        Ok(rules)
    }

    fn compile(options: &Options) -> Result<Self, String> {
        if options.files.is_empty() && !options.files_only {
            return Ok(Self::untuned(match options.engine {
                Engine::Best => Self::built_in().compiled.clone(),
                engine => Compiled::built_in(engine).into(),
            }));
        }
        let mut catalog = match options.files_only {
            true => Catalog::default(),
            false => built_in_catalog(),
        };
        let examples = catalog.add(&options.files)?;
        let rules = Self::untuned(Compiled::new(catalog, options.engine).into());
        for examples in &examples {
            let located = |cause| format!("{}: {cause}", examples.origin);
            rules.replay(examples).map_err(located)?;
        }
        Ok(rules)
    }

    fn untuned(compiled: Arc<Compiled>) -> Self {
        Self {
            compiled,
            disabled: Vec::new(),
            allowed_phrases: None,
            longest_allowed_phrase: 0,
            prefixes: OnceBox::new(),
        }
    }

    /// An example is named by its number, as it may hold a secret.
    fn replay(&self, examples: &Examples) -> Result<(), String> {
        self.compiled.prepare(examples.signal)?;
        let places = self.compiled.catalog.signals[examples.signal as usize].places();
        let fires = |text: &String| {
            let hits = self.hits(text, places);
            hits.iter().any(|hit| hit.signal == Some(examples.signal))
        };
        if let Some(n) = examples.must_match.iter().position(|text| !fires(text)) {
            return Err(format!("example {} of `must_match` does not match", n + 1));
        }
        match examples.must_not_match.iter().position(fires) {
            Some(n) => Err(format!("example {} of `must_not_match` matches", n + 1)),
            None => Ok(()),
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

    /// The mask of the places where a rule applies, and how many patterns it has.
    pub fn extent(&self, id: RuleId) -> (u8, usize) {
        let catalog = &self.compiled.catalog;
        let own = |signal: u32| self.compiled.rule_of(signal) == id;
        let signals = (0..).zip(&catalog.signals).filter(|&(n, _)| own(n));
        let without_signals = match id {
            RuleId::OVERFLOW => Place::Input.bit() | Place::Data.bit() | Place::Output.bit(),
            RuleId::LEAK | RuleId::FOREIGN | RuleId::LINK => Place::Output.bit(),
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

    /// Every signal that fires at a mask of places, however weak.
    pub fn hits(&self, text: &str, places: u8) -> Vec<Hit> {
        Scan::new(self, places, Goal::Everything).run(text)
    }

    /// Every match that blocks the text, in order of position.
    pub fn matches(&self, text: &str, places: u8) -> Vec<Match> {
        decide(self.hits(text, places))
    }

    /// The match that blocks the text, by precedence.
    #[inline]
    pub fn verdict(&self, text: &str, places: u8) -> Option<Match> {
        let hits = Scan::new(self, places, Goal::Verdict).run(text);
        if hits.is_empty() {
            return None;
        }
        foremost(hits)
    }

    /// The first credential in the text.
    pub fn secret(&self, text: &str, places: u8) -> Option<Match> {
        let scan = Scan::new(self, places, Goal::Verdict).only(&[RuleId::SECRET]);
        decide(scan.run(text)).into_iter().next()
    }

    /// The verdict on a mapping's entry: on the key, the value, and the two as a named secret.
    pub fn entry_verdict(
        &self,
        key: &str,
        value: &str,
        places: u8,
        pair: &mut String,
    ) -> Option<Match> {
        let suspicion = match name_value(key, value, pair) {
            true => Scan::new(self, places, Goal::Verdict).suspicion(pair),
            false => Suspicion::Any,
        };
        if suspicion == Suspicion::None {
            return None;
        }
        let alone = |text| Some((self.verdict(text, places)?, text));
        if let Some((found, text)) = alone(key).or_else(|| alone(value)) {
            text.clone_into(pair);
            return Some(found);
        }
        (suspicion == Suspicion::Any).then(|| self.secret(pair, places))?
    }

    /// The first credential in a value, which may need its key to be known as one.
    pub fn entry_secret(&self, key: &str, value: &str, pair: &mut String) -> Option<Match> {
        name_value(key, value, pair);
        self.secret(pair, Place::Output.bit())
    }

    /// A function for each text that runs the engine's search alone: the floor of a scan's time.
    pub fn bare_search(&self, text: &str) -> impl Fn() -> usize {
        let mut skeleton = Skeleton::default();
        skeleton.build(&fold(text));
        let compiled = self.compiled.clone();
        move || {
            let mut hits = 0;
            let literals = &compiled.catalog.literals;
            compiled
                .searcher
                .search(literals, &skeleton, |_, _| hits += 1);
            hits
        }
    }
}

/// Writes an entry as JSON would, and says whether all of it fitted. A name and its secret stand
/// close together, so the ends that meet are enough.
fn name_value(key: &str, value: &str, out: &mut String) -> bool {
    const MOST: usize = 512;
    let name = &key[key.ceil_char_boundary(key.len().saturating_sub(MOST))..];
    let head = &value[..value.floor_char_boundary(MOST)];
    out.clear();
    out.extend(["\"", name, "\": \"", head, "\""]);
    name.len() == key.len() && head.len() == value.len()
}

fn any_phrase(phrases: &[String]) -> Result<Option<Regex>, String> {
    let mut patterns = Vec::new();
    for (n, phrase) in phrases.iter().enumerate() {
        let words: Vec<_> = fold(phrase)
            .split_whitespace()
            .map(regex_syntax::escape)
            .collect();
        if words.is_empty() {
            return Err(format!("allowed_phrases: entry {} is empty", n + 1));
        }
        patterns.push(words.join(r"\s+"));
    }
    if patterns.is_empty() {
        return Ok(None);
    }
    // Of two that begin together, the longer excuses more.
    patterns.sort_by_key(|pattern| std::cmp::Reverse(pattern.len()));
    let caseless = syntax::Config::new().case_insensitive(true);
    let built = Regex::builder().syntax(caseless).build(&patterns.join("|"));
    built
        .map(Some)
        .map_err(|_| "allowed_phrases is too large".into())
}
