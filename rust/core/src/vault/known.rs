//! Finds known values as whole words. Unlike an automaton, it takes one more value at no cost.

use rustc_hash::FxHashMap;

use super::{Find, Kind};

const PAIRS: usize = 1024;

/// With `CASELESS`, ASCII letters match in either case.
#[derive(Default)]
pub(super) struct Known<const CASELESS: bool> {
    /// The lengths of the values that begin with each byte, longest first.
    lengths: FxHashMap<u8, Vec<usize>>,
    /// Whether a value may begin with two bytes, by their [`pair`]. Most places fail this at once.
    pairs: Vec<bool>,
    kinds: FxHashMap<Vec<u8>, Kind>,
}

impl<const CASELESS: bool> Known<CASELESS> {
    pub fn add(&mut self, value: &[u8], kind: &Kind) {
        let value = match CASELESS {
            true => value.to_ascii_lowercase(),
            false => value.to_vec(),
        };
        let Some(&first) = value.first() else { return };
        self.pairs.resize(PAIRS, false);
        for second in value.get(1).map_or(0..=u8::MAX, |&second| second..=second) {
            self.pairs[pair(first, second)] = true;
        }
        let lengths = self.lengths.entry(first).or_default();
        if let Err(at) = lengths.binary_search_by(|length| value.len().cmp(length)) {
            lengths.insert(at, value.len());
        }
        self.kinds.entry(value).or_insert_with(|| kind.clone());
    }

    pub fn search(&self, text: &[u8], finds: &mut Vec<Find>) {
        if self.kinds.is_empty() {
            return;
        }
        let lower = CASELESS.then(|| text.to_ascii_lowercase());
        let text = lower.as_deref().unwrap_or(text);
        for (at, &first) in text.iter().enumerate() {
            let second = text.get(at + 1).copied().unwrap_or_default();
            if !self.pairs[pair(first, second)] || joins(text, at) && !follows_escape(&text[..at]) {
                continue;
            }
            let lengths = self.lengths.get(&first).into_iter().flatten();
            let ends = lengths.map(|length| at + length);
            let mut ends = ends.filter(|&end| end <= text.len() && !joins(text, end));
            finds.extend(ends.find_map(|end| {
                let kind = self.kinds.get(&text[at..end])?;
                Some(Find::new(at..end, kind.clone()))
            }));
        }
    }
}

fn pair(first: u8, second: u8) -> usize {
    (usize::from(first) * 31 + usize::from(second)) % PAIRS
}

/// Whether one word goes on across this offset.
#[inline]
fn joins(text: &[u8], at: usize) -> bool {
    match (text[..at].last(), text.get(at)) {
        (Some(before), Some(after)) if before.is_ascii() && after.is_ascii() => {
            before.is_ascii_alphanumeric() && after.is_ascii_alphanumeric()
        }
        (Some(_), Some(_)) => {
            let before = String::from_utf8_lossy(&text[at.saturating_sub(4)..at]);
            let after = String::from_utf8_lossy(&text[at..text.len().min(at + 4)]);
            before.ends_with(is_in_spaced_word) && after.starts_with(is_in_spaced_word)
        }
        _ => false,
    }
}

/// From Thai on, scripts put no spaces between words, or join particles to them.
fn is_in_spaced_word(c: char) -> bool {
    c.is_alphanumeric() && (c < '\u{e00}' || ('\u{1e00}'..'\u{2000}').contains(&c))
}

fn follows_escape(before: &[u8]) -> bool {
    match before {
        [.., b'\\', b'n' | b'r' | b't'] => true,
        [.., b'%', a, b] => a.is_ascii_hexdigit() && b.is_ascii_hexdigit(),
        // General punctuation and everything after it, as in `is_in_spaced_word`.
        [.., b'\\', b'u', b'2'..=b'9' | b'a'..=b'f', _, _, _] => true,
        _ => false,
    }
}
