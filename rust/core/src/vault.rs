//! Masking: what is sensitive in a text, and the placeholders that stand for it.
//!
//! Texts are cut and joined as bytes, so that a caller's lone surrogates come back as they were.

mod finding;
mod json;
mod json_values;
mod known;
mod labels;
mod placeholder;
mod restoring;
mod spacing;
mod splicing;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::scan::MASK;
use json::Setting;
use known::Known;
use spacing::Respaced;
use splicing::splice;

pub use finding::Find;
pub use labels::{MOST_CAPTIONS, WAY_REACH, is_caption_key, labels};
pub use placeholder::{Kind, may_hold_placeholder};
pub use restoring::Restoring;

/// A look-alike with a higher number is replaced, so that no text can run the numbers up.
const HIGHEST_SKIPPED: u32 = 999;
/// Shorter values would be met by chance, and longer ones are known by their own shape.
const REMEMBERED_LENGTHS: std::ops::RangeInclusive<usize> = 3..=128;

/// What a placeholder stands for.
#[derive(Clone, PartialEq, Eq)]
pub struct Entry {
    /// The word in its placeholder.
    pub kind: Kind,
    /// The number in its placeholder.
    pub number: u32,
    /// The original.
    pub text: Vec<u8>,
    /// How a JSON string spelled it, once one has.
    pub in_json: Option<Vec<u8>>,
    /// Whether it was a number, which its placeholder has turned into a string.
    pub is_number: bool,
}

impl Entry {
    fn name(&self) -> String {
        format!("{}_{}", self.kind.as_str(), self.number)
    }
}

/// Where an original stood. The same bytes can mean different things in each.
#[derive(Clone, Copy)]
enum Form {
    Text,
    InJson,
    Number,
    LookAlike,
}

/// Values and their placeholders. It has no `Debug`, which would show them.
#[derive(Default)]
pub struct Vault {
    entries: Vec<Entry>,
    by_name: FxHashMap<String, usize>,
    /// One for each [`Form`].
    by_original: [FxHashMap<Vec<u8>, usize>; 4],
    /// For each kind, the last number that was given out or skipped.
    last_numbers: BTreeMap<Kind, u32>,
    kinds_in_use: Vec<Kind>,
    holds_numbers: bool,
    given: Known<true>,
    given_has_spaces: bool,
    remembered: Known<false>,
}

impl Vault {
    /// Takes up another vault's [`Self::entries`] and [`Self::last_numbers`].
    pub fn resume(entries: Vec<Entry>, last_numbers: BTreeMap<Kind, u32>) -> Result<Self, String> {
        let mut vault = Self {
            last_numbers,
            ..Self::default()
        };
        for entry in entries {
            if vault.by_name.contains_key(&entry.name()) {
                return Err(format!("<{}> is there twice", entry.name()));
            }
            if entry.is_number && !json::is_number(&entry.text) {
                return Err(format!("<{}> is no number", entry.name()));
            }
            vault.insert(entry);
        }
        let possible = |&number: &u32| number <= placeholder::HIGHEST_NUMBER / 2;
        match vault.last_numbers.values().all(possible) {
            true => Ok(vault),
            false => Err("a placeholder's number is too high".into()),
        }
    }

    /// Everything that has a placeholder, oldest first.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// For each kind, the last number that was given out or skipped.
    pub fn last_numbers(&self) -> &BTreeMap<Kind, u32> {
        &self.last_numbers
    }

    /// Masks this value from now on, as a whole word, in any case and however it is spaced.
    pub fn add_value(&mut self, value: &str, kind: &Kind) {
        let respaced = value.split_whitespace().collect::<Vec<_>>().join(" ");
        self.given_has_spaces |= respaced.contains(' ');
        let cases = |value: &str| [value.into(), value.to_lowercase(), value.to_uppercase()];
        for cased in [value.trim(), &respaced].into_iter().flat_map(cases) {
            self.given.add(&json::escaped(cased.as_bytes()), kind);
            self.given.add(json::escaped_ascii(&cased).as_bytes(), kind);
            self.given.add(cased.as_bytes(), kind);
        }
    }

    /// Masks what was found here from now on, also where nothing around it gives it away.
    pub fn remember(&mut self, text: &[u8], finds: &[Find]) {
        for find in finds {
            self.remember_value(&text[find.span.clone()], &find.kind);
        }
    }

    /// The placeholder of a value that was found elsewhere.
    pub fn placeholder(&mut self, value: &[u8], kind: &Kind) -> String {
        let index = self.entry_for(value, kind, Form::Text);
        format!("<{}>", self.entries[index].name())
    }

    /// Sees to it that nothing in an incoming text is ever restored to a value.
    ///
    /// A look-alike whose number is still free stays, and the number is skipped. Any other gets a
    /// placeholder of its own. `None` if the text stays as it is.
    pub fn escape(&mut self, text: &[u8]) -> Option<Vec<u8>> {
        let mut finds = Vec::new();
        for found in placeholder::all(text) {
            let (kind, number) = found.parts();
            if number > HIGHEST_SKIPPED || self.by_name.contains_key(&found.name) {
                finds.push(Find::new(found.span, Kind::LITERAL));
            } else {
                let last = self.last_numbers.entry(kind).or_default();
                *last = number.max(*last);
            }
        }
        splice(text, &finds, |original, kind, _| {
            let index = self.entry_for(original, kind, Form::LookAlike);
            format!("<{}>", self.entries[index].name())
        })
    }

    /// Masks the finds and the known values in a text that went through [`Self::escape`].
    pub fn mask(&mut self, text: &[u8], finds: &[Find]) -> Option<Vec<u8>> {
        let finds = self.around_placeholders(text, self.with_known(text, finds));
        splice(text, &finds, |original, kind, setting| {
            let form = match setting {
                Setting::Text => Form::Text,
                Setting::String => Form::InJson,
                Setting::Number => Form::Number,
            };
            let index = self.entry_for(original, kind, form);
            format!("<{}>", self.entries[index].name())
        })
    }

    /// The placeholder of a number, if any of its digits are to be masked.
    pub fn mask_number(&mut self, digits: &[u8], finds: &[Find]) -> Option<String> {
        let find = self.with_known(digits, finds).into_iter().next()?;
        let index = self.entry_for(digits, &find.kind, Form::Number);
        Some(format!("<{}>", self.entries[index].name()))
    }

    fn with_known(&self, text: &[u8], finds: &[Find]) -> Vec<Find> {
        let mut finds = finds.to_vec();
        self.given.search(text, &mut finds);
        if let Some(respaced) = self.given_has_spaces.then(|| Respaced::new(text)).flatten() {
            let before = finds.len();
            self.given.search(&respaced.text, &mut finds);
            for find in &mut finds[before..] {
                find.span = respaced.original(&find.span);
            }
        }
        self.remembered.search(text, &mut finds);
        finding::merged(finds)
    }

    /// What is left of the finds beside this vault's own placeholders.
    fn around_placeholders(&self, text: &[u8], finds: Vec<Find>) -> Vec<Find> {
        let own = placeholder::all(text).filter(|found| self.by_name.contains_key(&found.name));
        let mut own = own.map(|found| found.span).peekable();
        let mut left = Vec::with_capacity(finds.len());
        for Find { mut span, kind } in finds {
            while let Some(kept) = own.peek().filter(|kept| kept.start < span.end).cloned() {
                if span.start < kept.start {
                    left.push(Find::new(span.start..kept.start, kind.clone()));
                }
                span.start = span.start.max(kept.end);
                if kept.end > span.end {
                    break;
                }
                own.next();
            }
            if span.start < span.end {
                left.push(Find::new(span, kind));
            }
        }
        left
    }

    fn entry_for(&mut self, original: &[u8], kind: &Kind, form: Form) -> usize {
        if let Some(&index) = self.by_original[form as usize].get(original) {
            return index;
        }
        let (mut text, mut in_json) = (original.to_vec(), None);
        if let Form::InJson = form {
            (text, in_json) = (json::unescaped(original), Some(text));
            if let Some(&index) = self.by_original[Form::Text as usize].get(&text)
                && self.entries[index].in_json.is_none()
            {
                self.entries[index].in_json = in_json;
                self.by_original[form as usize].insert(original.to_vec(), index);
                return index;
            }
        }
        self.insert(Entry {
            kind: kind.clone(),
            number: self.last_numbers.get(kind).map_or(1, |last| last + 1),
            text,
            in_json,
            is_number: matches!(form, Form::Number),
        })
    }

    fn insert(&mut self, entry: Entry) -> usize {
        let index = self.entries.len();
        let form = match entry.is_number {
            _ if entry.kind == Kind::LITERAL => Form::LookAlike,
            true => Form::Number,
            false => Form::Text,
        };
        let spelled = entry.in_json.iter().map(|text| (Form::InJson, text));
        for (form, text) in spelled.chain([(form, &entry.text)]) {
            let by_original = &mut self.by_original[form as usize];
            by_original.entry(text.clone()).or_insert(index);
            self.remember_value(text, &entry.kind);
        }
        let last = self.last_numbers.entry(entry.kind.clone()).or_default();
        *last = entry.number.max(*last);
        if !self.kinds_in_use.contains(&entry.kind) {
            self.kinds_in_use.push(entry.kind.clone());
        }
        self.holds_numbers |= entry.is_number;
        self.by_name.insert(entry.name(), index);
        self.entries.push(entry);
        index
    }

    fn remember_value(&mut self, value: &[u8], kind: &Kind) {
        if REMEMBERED_LENGTHS.contains(&value.len())
            && ![Kind::LITERAL, Kind::UNREAD].contains(kind)
        {
            self.remembered.add(value, kind);
        }
    }
}

/// The text with [`MASK`] for each find, or `None` if there is none. JSON stays valid.
pub fn redact(text: &[u8], finds: &[Find]) -> Option<Vec<u8>> {
    splice(text, finds, |_, _, _| MASK.into())
}
