//! What a tool does: as its owner declared it, or as its name suggests.

use serde::Deserialize;
use wildmatch::WildMatch;

use super::words::{Sense, sense, stem, words_of};

/// What a call can do, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Effect {
    /// It changes nothing.
    Reads,
    /// It changes or sends something.
    Acts,
    /// It takes something away for good.
    Destroys,
}

/// A pattern in which `*` is any run of characters, and `?` is one.
#[derive(Clone, Deserialize)]
#[serde(from = "String")]
pub(super) struct Glob(WildMatch);

impl From<String> for Glob {
    fn from(pattern: String) -> Self {
        Self(WildMatch::new(&pattern))
    }
}

impl Glob {
    pub fn matches(&self, text: &str) -> bool {
        self.0.matches(text)
    }
}

/// What one argument may be.
#[derive(Deserialize)]
pub(super) struct Limits {
    pub name: String,
    pub from_user: bool,
    /// `None` if it has neither `sources` nor `allow`.
    pub from_tools: Option<Vec<Glob>>,
    pub allow: Vec<String>,
    pub min: Option<f64>,
    pub max: Option<f64>,
}

#[derive(Deserialize)]
pub(super) struct Declaration {
    name: Glob,
    pub effect: Option<Effect>,
    pub denies: bool,
    pub takes_secrets: bool,
    pub args: Vec<Limits>,
    /// The fields of its results that vouch for a value.
    pub trust: Option<Vec<Glob>>,
}

/// A firewall's declared tools. The first whose name matches applies.
#[derive(Default, Deserialize)]
#[serde(transparent)]
pub struct Declarations(Vec<Declaration>);

impl Declarations {
    /// Reads what `firewall_sdk.Tool` has checked.
    pub fn from_json(json: &str) -> Result<Self, String> {
        serde_json::from_str(json).map_err(|error| error.to_string())
    }

    pub(super) fn of(&self, tool: &str) -> Option<&Declaration> {
        self.0.iter().find(|it| it.name.matches(tool))
    }

    /// Whether some argument may come from this tool.
    pub(super) fn is_source(&self, tool: &str) -> bool {
        let args = self.0.iter().flat_map(|it| &it.args);
        let mut sources = args.flat_map(|it| it.from_tools.iter().flatten());
        sources.any(|source| source.matches(tool))
    }
}

/// One tool, as far as it is known.
pub(super) struct Tool<'a> {
    pub name: &'a str,
    pub declared: Option<&'a Declaration>,
    pub effect: Effect,
    /// Of all the words of its name.
    pub senses: Sense,
}

impl<'a> Tool<'a> {
    /// `at_least` is what its server says of it, which can only make it stricter.
    pub fn new(name: &'a str, declarations: &'a Declarations, at_least: Effect) -> Self {
        let declared = declarations.of(name);
        let (mut senses, mut guess, mut takes_verb) = (Sense::empty(), None, true);
        for word in words_of(name).take(32) {
            let sense = sense(word);
            senses |= sense;
            // In `list_updates`, only the first word is a verb. In `find_and_replace`, both are.
            takes_verb |= ["and", "or", "then"].contains(&&*word.to_ascii_lowercase());
            let effect = effect_of(sense).filter(|it| takes_verb || *it == Effect::Destroys);
            let is_noun = guess == Some(Effect::Reads) && !takes_verb;
            if effect.is_some() && !is_noun {
                (guess, takes_verb) = (guess.max(effect), false);
            }
        }
        // To check out a branch costs nothing.
        if senses.contains(Sense::VERSIONS) {
            senses -= Sense::PAY;
        }
        let effect = declared.and_then(|it| it.effect).or(guess);
        Self {
            name,
            declared,
            effect: effect.unwrap_or(Effect::Acts).max(at_least),
            senses,
        }
    }

    /// The stems of the words that say what it works on.
    pub fn objects(&self) -> impl Iterator<Item = String> {
        let is_object = |word: &&str| {
            word.len() > 2 && effect_of(sense(word)).is_none() && sense(word) != Sense::FILLER
        };
        words_of(self.name).take(32).filter(is_object).map(stem)
    }

    /// Whether its result is a page, a file or a program's output, of which nothing is trusted.
    pub fn fetches(&self) -> bool {
        let opens_files = self.senses.contains(Sense::FILE)
            && !self
                .senses
                .intersects(Sense::LIST | Sense::ACT | Sense::PERSON);
        opens_files
            || self
                .senses
                .intersects(Sense::WEB | Sense::RUN | Sense::FETCH)
    }

    pub fn changes_credentials(&self) -> bool {
        self.effect > Effect::Reads
            && self.senses.contains(Sense::CREDENTIAL)
            && !self.senses.contains(Sense::SIGN_IN)
    }
}

fn effect_of(sense: Sense) -> Option<Effect> {
    if sense.intersects(Sense::DESTROY) {
        Some(Effect::Destroys)
    } else if sense.contains(Sense::ACT) {
        Some(Effect::Acts)
    } else {
        (sense.intersects(Sense::READ | Sense::LIST)).then_some(Effect::Reads)
    }
}
