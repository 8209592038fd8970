//! What the search for literals alone can tell of a record's field.

use firewall_rulebook::catalog::BLOCKING_WEIGHT;

use crate::ids::RuleId;
use crate::search::compiled::Compiled;
use crate::search::triggers::Sightings;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FirstLook {
    Clean,
    MayHoldAttack,
    MayHoldAnything,
}

/// A field, and the same written as an entry of JSON.
pub(super) struct Entry<'a> {
    pub key: &'a str,
    pub value: &'a str,
    pub pair: &'a str,
}

impl Entry<'_> {
    /// `seen` is of the pair, which must be ASCII and have no shape.
    pub fn first_look(&self, compiled: &Compiled, seen: &Sightings, places: u8) -> FirstLook {
        let (mut possible, mut has_secret) = (0, false);
        for window in &seen.windows {
            let profile = &compiled.profiles[window.pattern as usize];
            let suits = |text: &str| profile.has_signs(text.as_bytes());
            // Only a secret is looked for in the two together.
            let is_secret = profile.rule == RuleId::SECRET;
            if is_secret && suits(self.pair) || suits(self.value) || suits(self.key) {
                possible += usize::from(profile.weight(places));
                has_secret |= is_secret;
            }
        }
        match (possible >= BLOCKING_WEIGHT.into(), has_secret) {
            _ if seen.has_cues() => FirstLook::MayHoldAnything,
            (true, true) => FirstLook::MayHoldAnything,
            (true, false) => FirstLook::MayHoldAttack,
            (false, _) => FirstLook::Clean,
        }
    }
}
