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

    /// The whole text, with its secrets masked.
    pub fn without_secrets(&self, text: &str) -> String {
        let (mut masked, mut done) = (String::new(), 0);
        for span in self.sensitive_spans(text, &[RuleId::SECRET]) {
            masked.extend([&text[done..span.start], MASK]);
            done = span.end;
        }
        masked + &text[done..]
    }

    /// A verdict's `matched_text`: at most 100 characters, and never a whole secret.
    pub fn excerpt(&self, text: &str, found: &Match) -> String {
        let matched = &text[found.span.clone()];
        match found.rule {
            RuleId::OVERFLOW => "too much of the text is encoded or nearly matches".into(),
            // The prompt is the operator's secret.
            RuleId::LEAK => "the reply repeats the system prompt".into(),
            RuleId::PROTECTED => "the text holds a protected value".into(),
            RuleId::SECRET | RuleId::PERSONAL => {
                let shown = (matched.chars().take(32).count() / 4).min(4);
                matched.chars().take(shown).chain("****".chars()).collect()
            }
            _ => self.masked(text, found.span.clone()),
        }
    }

    /// The start of a span, with the secrets that overlap it masked. So is personal data that
    /// the excerpt alone no longer shows to be such, as a log could not mask it later.
    pub fn masked(&self, text: &str, span: Span) -> String {
        /// What the excerpt cuts is known by what lies around it.
        const CONTEXT: usize = 256;
        let mut ends = text[span.clone()]
            .char_indices()
            .map(|(at, _)| span.start + at);
        let end = ends.nth(MAX_EXCERPT_CHARS).unwrap_or(span.end);
        let from = text.floor_char_boundary(span.start.saturating_sub(CONTEXT));
        let around = &text[from..text.floor_char_boundary(end + CONTEXT)];
        // Disabled rules and allowed phrases tune what is blocked, not what may be logged.
        let rules = Self::built_in();
        let places = Place::Output.bit() | Place::Personal.bit();
        let scan =
            Scan::new(rules, places, Goal::Everything).only(&[RuleId::SECRET, RuleId::PERSONAL]);
        let mut found = decide(scan.focused_on(span.start - from..end - from).run(around));
        found
            .iter_mut()
            .for_each(|found| found.span = from + found.span.start..from + found.span.end);
        found.retain(|found| found.span.end > span.start && found.span.start < end);
        if found.is_empty() {
            return text[span.start..end].into();
        }
        let excerpt = |hides: fn(&Match) -> bool| {
            let (mut shown, mut done) = (String::new(), span.start);
            for hidden in found.iter().filter(|found| hides(found)) {
                if hidden.span.end > done && done < end {
                    shown.extend([&text[done..hidden.span.start.max(done)], MASK]);
                    done = hidden.span.end.min(end);
                }
            }
            shown
                .chars()
                .chain(text[done..end].chars())
                .take(MAX_EXCERPT_CHARS)
                .collect::<String>()
        };
        let shown = excerpt(|found| found.rule != RuleId::PERSONAL);
        let mut personal = found
            .iter()
            .filter(|found| found.rule == RuleId::PERSONAL)
            .peekable();
        if personal.peek().is_none() {
            return shown;
        }
        let still_known = rules.sensitive_spans(&shown, &[RuleId::PERSONAL]);
        let is_known = |found: &Match| {
            still_known
                .iter()
                .any(|span| shown[span.clone()] == text[found.span.clone()])
        };
        if personal.all(is_known) {
            shown
        } else {
            excerpt(|_| true)
        }
    }
}
