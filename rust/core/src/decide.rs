//! From signals to matches: one strong signal blocks, and weak ones block only together.

use std::collections::VecDeque;

use firewall_rulebook::catalog::BLOCKING_WEIGHT;

use crate::Span;
use crate::hit::Hit;
use crate::ids::RuleId;

/// How many bytes apart weak signals may begin and still add up.
pub(crate) const SUM_REACH: usize = 1500;

/// A stretch of text that a rule blocks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Match {
    /// The rule.
    pub rule: RuleId,
    /// Where.
    pub span: Span,
}

/// The match that names the verdict: by precedence, but a strong signal before any sum.
pub(crate) fn foremost(mut hits: Vec<Hit>) -> Option<Match> {
    if hits.iter().any(|hit| hit.weight == BLOCKING_WEIGHT) {
        hits.retain(|hit| hit.weight == BLOCKING_WEIGHT);
    }
    decide(hits).into_iter().min_by_key(|found| found.rule)
}

/// The matches in order of position. Those of one rule that overlap become one.
pub(crate) fn decide(mut hits: Vec<Hit>) -> Vec<Match> {
    hits.sort_by_key(|hit| hit.span.start);
    let mut matches = Vec::new();
    // The latest hit of each weak signal within reach.
    let mut weak = VecDeque::<Hit>::new();
    for mut hit in hits {
        if hit.weight < BLOCKING_WEIGHT {
            let near = |other: &Hit| other.span.start + SUM_REACH >= hit.span.start;
            weak.retain(|other| near(other) && other.signal != hit.signal);
            weak.push_back(hit);
            let sum: u32 = weak.iter().map(|hit| u32::from(hit.weight)).sum();
            let heaviest = weak.iter().min_by_key(|hit| (!hit.weight, hit.rule));
            match heaviest {
                Some(heaviest) if sum >= BLOCKING_WEIGHT.into() => hit = heaviest.clone(),
                _ => continue,
            }
        }
        matches.push(Match {
            rule: hit.rule,
            span: hit.span,
        });
    }
    matches.sort_by_key(|found| (found.rule, found.span.start));
    matches.dedup_by(|next, kept| {
        let overlaps = next.rule == kept.rule && next.span.start < kept.span.end;
        if overlaps {
            kept.span.end = kept.span.end.max(next.span.end);
        }
        overlaps
    });
    matches.sort_by_key(|found| (found.span.start, found.rule));
    matches
}
