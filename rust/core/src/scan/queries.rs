//! What can be asked of a [`RuleSet`] about a text.

use firewall_rulebook::catalog::Place;
use firewall_rulebook::fold::fold;

use super::{Entry, FirstLook, Goal, Scan};
use crate::decide::{Match, decide, foremost};
use crate::hit::Hit;
use crate::ids::RuleId;
use crate::rules::RuleSet;
use crate::search::skeleton::Skeleton;

/// How many bytes of a key, and of its value, are read together.
pub(super) const MAX_PAIRED: usize = 512;

impl RuleSet {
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
        let first_look = match name_value(key, value, pair) {
            true => Scan::new(self, places, Goal::Verdict).first_look(&Entry { key, value, pair }),
            false => FirstLook::MayHoldAnything,
        };
        if first_look == FirstLook::Clean {
            return None;
        }
        let alone = |text| Some((self.verdict(text, places)?, text));
        if let Some((found, text)) = alone(key).or_else(|| alone(value)) {
            text.clone_into(pair);
            return Some(found);
        }
        (first_look == FirstLook::MayHoldAnything).then(|| self.secret(pair, places))?
    }

    /// Every match in a value, also of a secret that needs its key to be known as one.
    pub fn value_matches(&self, key: Option<&str>, value: &str, places: u8) -> Vec<Match> {
        let mut hits = self.hits(value, places);
        if let Some(key) = key.filter(|_| !value.is_empty()) {
            let mut pair = String::new();
            name_value(key, value, &mut pair);
            let head = value.floor_char_boundary(MAX_PAIRED);
            let origin = pair.len() - head - 1;
            let scan = Scan::new(self, places, Goal::Everything).only(&[RuleId::SECRET]);
            for mut hit in scan
                .run(&pair)
                .into_iter()
                .filter(|hit| hit.span.end > origin)
            {
                let (start, end) = (hit.span.start.max(origin) - origin, hit.span.end - origin);
                // A secret that reaches the end of what was paired may go on.
                let rest = &value[end.min(head)..];
                let more = if end < head {
                    0
                } else {
                    rest.find(char::is_whitespace).unwrap_or(rest.len())
                };
                hit.span = start.min(head)..end.min(head) + more;
                hits.extend(Some(hit).filter(|hit| !hit.span.is_empty()));
            }
        }
        decide(hits)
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
                .search(literals, &skeleton, u8::MAX, |_, _| hits += 1);
            hits
        }
    }
}

/// Writes an entry as JSON would, and says whether all of it fitted. A name and its secret stand
/// close together, so the ends that meet are enough.
fn name_value(key: &str, value: &str, out: &mut String) -> bool {
    let name = &key[key.ceil_char_boundary(key.len().saturating_sub(MAX_PAIRED))..];
    let head = &value[..value.floor_char_boundary(MAX_PAIRED)];
    out.clear();
    out.extend(["\"", name, "\": \"", head, "\""]);
    name.len() == key.len() && head.len() == value.len()
}
