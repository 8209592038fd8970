//! Makes a [`RuleSet`] of a user's files and tuning, and tries each rule on its examples.

use firewall_rulebook::catalog::Catalog;
use firewall_rulebook::fold::fold;
use firewall_rulebook::{Examples, RuleFile};
use regex_automata::meta::Regex;
use regex_automata::util::syntax;

use crate::ids::{AUTHORISATION, LAYER_RULES, RuleId};
use crate::rules::RuleSet;
use crate::search::compiled::{Compiled, built_in_catalog};
use crate::search::engine::Engine;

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

impl RuleSet {
    /// Compiles and checks a set. An error names the file, the rule and the cause.
    pub fn new(options: &Options) -> Result<Self, String> {
        let mut rules = Self::compile(options)?;
        for id in &options.disabled_rules {
            let known = rules
                .rules()
                .find(|(_, rule)| rule.id == *id)
                .map(|(id, _)| id);
            match known {
                Some(RuleId::OVERFLOW) => {
                    return Err(cannot_disable(
                        id,
                        "it stands for text that was not scanned",
                    ));
                }
                Some(known) => rules.disabled.push(known),
                None if id == AUTHORISATION => {
                    return Err(cannot_disable(id, "use tool_auth=False"));
                }
                None if LAYER_RULES.iter().any(|(known, _)| known == id) => {
                    rules.disabled_layers.push(id.clone())
                }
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
        let rules =
            Self::untuned(Compiled::new(catalog, !options.files_only, options.engine).into());
        for examples in &examples {
            let located = |cause| format!("{}: {cause}", examples.origin);
            rules.replay(examples).map_err(located)?;
        }
        Ok(rules)
    }

    /// An example is named by its number, as it may hold a secret.
    fn replay(&self, examples: &Examples) -> Result<(), String> {
        let prepared = self.compiled.prepare(examples.signal);
        prepared.map_err(|_| "a pattern is too large")?;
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
}

fn cannot_disable(id: &str, reason: &str) -> String {
    format!("disabled_rules cannot hold {id}: {reason}")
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
