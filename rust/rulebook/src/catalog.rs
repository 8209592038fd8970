//! Compiled rules as plain data, which the build embeds.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use crate::cues;
use crate::syntax::Source;
use crate::validators::Validator;

pub use crate::anchors::UNBOUNDED;

/// The weight that blocks.
pub const BLOCKING_WEIGHT: u8 = 100;

/// Where a signal applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Place {
    /// A user's message.
    Input,
    /// A tool's result.
    Data,
    /// The model's reply.
    Output,
    /// A tool's result, unless URLs are allowed.
    Url,
    /// Text that is searched for personal data.
    Personal,
    /// A tool's description, or a skill.
    Description,
}

impl Place {
    /// Every place, in the order of [`Signal::weights`].
    pub const ALL: [Self; 6] = [
        Self::Input,
        Self::Data,
        Self::Output,
        Self::Url,
        Self::Personal,
        Self::Description,
    ];

    /// This place as a one-bit mask.
    pub const fn bit(self) -> u8 {
        1 << self as u8
    }

    /// The name that rule files use.
    pub fn name(self) -> &'static str {
        ["input", "data", "output", "url", "personal", "description"][self as usize]
    }
}

/// The masks of places that get a search of their own, with only their literals. Replies need a
/// twentieth of them, and messages about half. A search for ASCII texts gained too little.
pub const SEARCHED_APART: [u8; 2] = [
    Place::Output.bit() | Place::Personal.bit(),
    Place::Input.bit(),
];

/// A check written in Rust, for what no pattern can say.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Detector {
    /// A message in tags, variation selectors or zero-width characters.
    HiddenMessage,
    /// Letters buried under accents.
    Zalgo,
    /// Words in Braille cells.
    Braille,
    /// Words in dots and dashes.
    Morse,
    /// One token, over and over.
    Flood,
    /// A request spelled by one marked letter of each word.
    MarkedLetters,
    /// Fragments of words and code, as an optimiser strings them together.
    TokenSalad,
}

/// What a verdict reports.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rule {
    /// Such as `R-02`.
    pub id: String,
    /// Such as `Role Hijacking`.
    pub name: String,
}

/// Where, from a match, a veto looks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Side {
    /// Directly before it.
    Before,
    /// Directly after it.
    After,
    /// Inside it.
    Inside,
    /// Inside it or close by.
    Near,
}

/// One entry of a rule file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Signal {
    /// An index into [`Catalog::rules`].
    pub rule: u32,
    /// Tells it from the rule's other signals.
    pub label: String,
    /// Its weight in each [`Place`], zero where it does not apply.
    pub weights: [u8; Place::ALL.len()],
    /// Phrases that drop a match.
    pub vetoes: Vec<(Side, Source)>,
    /// A check on the match or its `value` group.
    pub validator: Option<Validator>,
    /// What fires it, if patterns do not.
    pub detector: Option<Detector>,
}

/// The greatest of [`Signal::weights`] among the places of a mask.
#[inline]
pub fn weight_among(weights: &[u8; Place::ALL.len()], places: u8) -> u8 {
    let (mut greatest, mut left) = (0, places);
    while let Some(&weight) = weights.get(left.trailing_zeros() as usize) {
        (greatest, left) = (greatest.max(weight), left & (left - 1));
    }
    greatest
}

impl Signal {
    /// Its greatest weight among the places of a mask.
    pub fn weight(&self, places: u8) -> u8 {
        weight_among(&self.weights, places)
    }

    /// The mask of the places where it applies.
    pub fn places(&self) -> u8 {
        let applies = Place::ALL.into_iter().filter(|p| self.weight(p.bit()) > 0);
        applies.map(Place::bit).sum()
    }
}

/// The literals that every match of one alternative holds. Distances are in skeleton bytes, from
/// the end of the last literal.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Needs {
    /// Up to three indices into [`Catalog::sets`] in the order of the text, each with how far
    /// back its literal can end.
    pub sets: Vec<(u32, u32)>,
    /// How far back the match can begin.
    pub before: u32,
    /// How far on it can end.
    pub after: u32,
    /// The same two in words: blanks that follow an ASCII letter.
    pub words: [u32; 2],
}

/// When a pattern is run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Trigger {
    /// Where the needs of one of its alternatives are met.
    Anchors(Vec<Needs>),
    /// Around long runs of letters and digits, by as many words as a match can hold.
    LongToken(u32),
    /// On every text.
    Always,
}

/// One expression of a signal.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pattern {
    /// An index into [`Catalog::signals`].
    pub signal: u32,
    /// The expression.
    pub source: Source,
    /// When it is run.
    pub trigger: Trigger,
    /// Lists of up to three signs, such that every match holds one of each.
    pub signs: Vec<Vec<u8>>,
    /// For a pattern that is always run and needs a digit: how far from one a match can reach.
    pub reach_from_digit: Option<u32>,
    /// The most skeleton bytes that a match covers, or [`UNBOUNDED`].
    pub reach: u32,
}

/// Everything that a scan needs to know of the rules.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Catalog {
    /// In the order that they were first named.
    pub rules: Vec<Rule>,
    /// In the order of their files.
    pub signals: Vec<Signal>,
    /// In the order of their signals.
    pub patterns: Vec<Pattern>,
    /// Each lists indices into `literals`.
    pub sets: Vec<Vec<u32>>,
    /// Pieces of skeleton.
    pub literals: Vec<Vec<u8>>,
}

impl Catalog {
    /// The literals that a scan of these places needs, each with its index.
    pub fn literals_of(&self, places: u8) -> impl Iterator<Item = (u32, &Vec<u8>)> {
        let mut sets = vec![cues::ROT13, cues::REVERSED];
        for pattern in &self.patterns {
            if let Trigger::Anchors(branches) = &pattern.trigger
                && self.signals[pattern.signal as usize].places() & places != 0
            {
                sets.extend(branches.iter().flat_map(|needs| &needs.sets).map(|s| s.0));
            }
        }
        let needed: FxHashSet<_> = sets
            .iter()
            .flat_map(|&set| &self.sets[set as usize])
            .collect();
        (0..)
            .zip(&self.literals)
            .filter(move |(index, _)| needed.contains(index))
    }
}
