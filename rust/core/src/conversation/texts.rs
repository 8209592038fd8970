//! Texts that are kept to be searched, each with where it came from.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use memchr::memmem;

use super::value::{Kind, Value};

/// The bytes that the judging of one call or reply may search. A search that finds the budget
/// spent finds nothing, and the call is then asked about, or the link refused.
pub struct Budget(AtomicUsize);

impl Default for Budget {
    fn default() -> Self {
        Self(AtomicUsize::new(2 << 30))
    }
}

impl Budget {
    /// What looking at one occurrence costs, in bytes searched.
    const OCCURRENCE: usize = 128;

    pub(super) fn spend(&self, bytes: usize) -> bool {
        self.0
            .store(self.0.load(Relaxed).saturating_sub(bytes), Relaxed);
        !self.is_spent()
    }

    pub(super) fn is_spent(&self) -> bool {
        self.0.load(Relaxed) == 0
    }
}

pub(super) struct Texts<Label> {
    /// In ASCII lower case, with a line break after each text.
    all: String,
    /// Where the texts of each label begin.
    labels: Vec<(usize, Label)>,
}

impl<Label> Default for Texts<Label> {
    fn default() -> Self {
        Self {
            all: String::new(),
            labels: Vec::new(),
        }
    }
}

impl<Label: Copy + PartialEq> Texts<Label> {
    pub fn add(&mut self, text: &str, label: Label) {
        let start = self.all.len();
        if self.labels.last().is_none_or(|(_, last)| *last != label) {
            self.labels.push((start, label));
        }
        self.all.push_str(text);
        self.all[start..].make_ascii_lowercase();
        self.all.push('\n');
    }

    pub fn len(&self) -> usize {
        self.all.len()
    }

    /// The label of the first occurrence for which `fits` accepts the text before and after it.
    pub fn find(
        &self,
        needle: &str,
        budget: &Budget,
        fits: impl Fn(&str, &str) -> bool,
    ) -> Option<Label> {
        if needle.is_empty() || needle.len() > self.len() || budget.is_spent() {
            return None;
        }
        let needle = needle.to_ascii_lowercase();
        let found = memmem::find_iter(self.all.as_bytes(), &needle)
            .take_while(|_| budget.spend(Budget::OCCURRENCE))
            .find(|&at| fits(&self.all[..at], &self.all[at + needle.len()..]));
        budget.spend(found.unwrap_or(self.len()));
        let at = found?;
        Some(self.labels[self.labels.partition_point(|it| it.0 <= at) - 1].1)
    }

    /// Where it stands by itself, and not as a part of an address, a path or a number.
    pub fn with_phrase(&self, phrase: &str, budget: &Budget) -> Option<Label> {
        self.find(phrase, budget, |before, after| {
            let after = after.strip_prefix("'s ").map_or(after, |_| "");
            !joins(before.chars().rev()) && !joins(after.chars())
        })
    }

    /// Whether it is one whole step of a path.
    pub fn has_segment(&self, step: &str, budget: &Budget) -> bool {
        let is_whole = |before: &str, after: &str| {
            (before.ends_with('/') || !joins(before.chars().rev()))
                && (after.starts_with('/') || !joins(after.chars()))
        };
        !step.contains(['/', '.']) && self.find(step, budget, is_whole).is_some()
    }

    /// Where no letter or digit touches it.
    pub fn with_word(&self, word: &str, budget: &Budget) -> Option<Label> {
        self.find(word, budget, |before, after| {
            !before.ends_with(is_letter) && !after.starts_with(is_letter)
        })
    }

    /// Where a value is written, in any of its usual spellings. For a URL, its host is enough.
    pub fn with_value(&self, value: &Value, budget: &Budget) -> Option<Label> {
        match value.kind {
            Kind::Url => self.with_word(value.host(), budget),
            Kind::Address | Kind::Plain => self.with_word(&value.key, budget),
            Kind::Account | Kind::Digits => self.with_word(&value.key, budget).or_else(|| {
                let (start, rest) = value.key.split_at(1);
                self.find(start, budget, |_, after| {
                    let after = after.bytes().take(64).filter(|it| !b" -()".contains(it));
                    after.take(rest.len()).eq(rest.bytes())
                })
            }),
        }
    }
}

/// Scripts that use no spaces set a value directly beside their own letters.
fn is_letter(c: char) -> bool {
    c.is_alphanumeric() && c < '\u{2e80}'
}

/// Whether the characters beside a phrase, going away from it, make it part of something longer.
fn joins(beside: impl Iterator<Item = char>) -> bool {
    let mut beside = beside.take(4).skip_while(|c| ".,-_/@+:".contains(*c));
    beside.next().is_some_and(is_letter)
}
