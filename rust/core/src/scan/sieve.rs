//! Searches many short fields at once, since most of a short search is its fixed cost. Only the
//! fields in which it finds something need a scan of their own.

use super::queries::MAX_PAIRED;
use super::{Entry, FirstLook, Workspace, with_workspace};
use crate::rules::RuleSet;
use crate::search::triggers::Sightings;
use crate::{Span, detect};

/// Fields of a record, written one after the other as entries of JSON.
#[derive(Default)]
pub struct Sieve {
    written: String,
    fields: Vec<Place>,
}

struct Place {
    key: Option<Span>,
    text: Span,
}

impl Sieve {
    /// Adds a field, unless the search for literals could not clear it.
    #[inline]
    pub fn add(&mut self, key: Option<&str>, text: &str) -> bool {
        let fits = |text: &str| text.len() <= MAX_PAIRED && text.is_ascii();
        if !(fits(text) && key.is_none_or(fits)) {
            return false;
        }
        if self.fields.is_empty() {
            self.written.reserve(512);
            self.fields.reserve(16);
        }
        self.written.push('"');
        let key = key.map(|key| self.write(key, "\": \""));
        let text = self.write(text, "\"");
        self.fields.push(Place { key, text });
        true
    }

    #[inline(always)]
    fn write(&mut self, text: &str, closing: &str) -> Span {
        let start = self.written.len();
        self.written.push_str(text);
        self.written.push_str(closing);
        start..start + text.len()
    }

    /// Whether more fields would make the search no cheaper.
    pub fn is_full(&self) -> bool {
        self.written.len() >= 4096
    }

    /// The key and the text of a field, by its number.
    pub fn field(&self, index: usize) -> (Option<&str>, &str) {
        let Place { key, text } = &self.fields[index];
        let written = |span: &Span| &self.written[span.clone()];
        (key.as_ref().map(written), written(text))
    }

    /// Forgets the fields.
    pub fn clear(&mut self) {
        self.written.clear();
        self.fields.clear();
    }

    fn entry(&self, index: usize) -> Entry<'_> {
        let ((key, value), place) = (self.field(index), &self.fields[index]);
        let start = place.key.as_ref().unwrap_or(&place.text).start;
        Entry {
            key: key.unwrap_or_default(),
            value,
            pair: &self.written[start - 1..=place.text.end],
        }
    }

    /// For each field, whether a rule could match it.
    pub fn suspects(&self, rules: &RuleSet, places: u8) -> Vec<bool> {
        let compiled = &*rules.compiled;
        let mut detectors = compiled
            .detectors
            .iter()
            .filter(|each| each.2 & places != 0);
        if self.fields.len() < 2
            || compiled.triggers.always_runs_any(places)
            || detectors.any(|each| detect::needs_no_shape(each.0))
        {
            return vec![true; self.fields.len()];
        }
        let mut suspects = vec![false; self.fields.len()];
        with_workspace(|workspace| {
            let Workspace {
                skeleton,
                sightings: seen,
            } = workspace;
            skeleton.build(&self.written);
            let holding = |at: usize| self.fields.partition_point(|field| field.text.end < at);
            for span in skeleton.shape_ends() {
                suspects[holding(span.start)..=holding(span.end - 1)].fill(true);
            }
            compiled.triggers.begin(seen, skeleton, places);
            seen.forget();
            let mut settle = |field: usize, seen: &mut Sightings| {
                if seen.has_cues() || !seen.windows.is_empty() {
                    let look = self.entry(field).first_look(compiled, seen, places);
                    suspects[field] |= look != FirstLook::Clean;
                }
                seen.forget();
            };
            let end_of = |field: usize| skeleton.length_through(self.fields[field].text.end);
            let (mut field, mut field_end, mut last_end) = (0, end_of(0), 0);
            let on_hit = |literal, end| {
                // A search that failed begins again.
                if end < std::mem::replace(&mut last_end, end) {
                    (field, field_end) = (0, end_of(0));
                    seen.forget();
                }
                if end > field_end {
                    settle(field, seen);
                }
                while end > field_end {
                    field += 1;
                    field_end = end_of(field);
                }
                compiled.triggers.sight(seen, places, literal, end);
            };
            let literals = &compiled.catalog.literals;
            compiled.searcher.search(literals, skeleton, places, on_hit);
            settle(field, seen);
        });
        suspects
    }
}
