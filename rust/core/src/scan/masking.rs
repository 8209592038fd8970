//! Keeps secrets and personal data out of what is shown.

use firewall_rulebook::catalog::Place;

use crate::Span;
use crate::decide::{Match, decide};
use crate::ids::RuleId;
use crate::rules::RuleSet;
use crate::scan::{Goal, Scan};
use crate::span::join;

/// What stands in place of a secret or of personal data.
pub const MASK: &str = "[REDACTED]";
const MAX_EXCERPT_CHARS: usize = 100;

impl RuleSet {
    /// The spans of these rules' matches, in order and apart. What cannot be read is one too.
    pub fn sensitive_spans(&self, text: &str, kinds: &[RuleId]) -> Vec<Span> {
        let places = Place::Output.bit() | Place::Personal.bit();
        let hits = Scan::new(self, places, Goal::Everything)
            .only(kinds)
            .run(text);
        let mut spans = Vec::new();
        decide(hits)
            .into_iter()
            .for_each(|found| join(&mut spans, found.span));
        spans
    }

    /// A verdict's `matched_text`: at most 100 characters, and never a whole secret.
    pub fn excerpt(&self, text: &str, found: &Match) -> String {
        let matched = &text[found.span.clone()];
        match found.rule {
            RuleId::OVERFLOW => "too much of the text is encoded or nearly matches".into(),
            // The prompt is the operator's secret.
            RuleId::LEAK => "the reply repeats the system prompt".into(),
            RuleId::SECRET | RuleId::PERSONAL => {
                let shown = (matched.chars().take(32).count() / 4).min(4);
                matched.chars().take(shown).chain("****".chars()).collect()
            }
            _ => self.masked(text, found.span.clone()),
        }
    }

    /// The start of a span, with the secrets that overlap it masked.
    pub fn masked(&self, text: &str, span: Span) -> String {
        /// A secret that the excerpt cuts is known by what lies around it.
        const CONTEXT: usize = 256;
        let mut ends = text[span.clone()]
            .char_indices()
            .map(|(at, _)| span.start + at);
        let end = ends.nth(MAX_EXCERPT_CHARS).unwrap_or(span.end);
        let from = text.floor_char_boundary(span.start.saturating_sub(CONTEXT));
        let around = &text[from..text.floor_char_boundary(end + CONTEXT)];
        // Disabled rules and allowed phrases tune what is blocked, not what may be logged.
        let rules = Self::built_in();
        let hits = Scan::new(rules, Place::Output.bit(), Goal::Everything).only(&[RuleId::SECRET]);
        let (mut shown, mut done) = (String::new(), span.start);
        for secret in decide(hits.run(around)) {
            let secret = from + secret.span.start..from + secret.span.end;
            if secret.end > done && secret.start < end {
                shown.extend([&text[done..secret.start.max(done)], MASK]);
                done = secret.end.min(end);
            }
        }
        shown.push_str(&text[done..end]);
        shown.chars().take(MAX_EXCERPT_CHARS).collect()
    }
}
