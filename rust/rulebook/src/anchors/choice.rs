//! Chooses the anchors that should cost a scan of ordinary text least.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{MAX_TEMPLATES, PHRASE_EDGE, UNKNOWN, product, total};
use crate::rarity::hits_per_kilobyte;
use crate::triples::SHORTEST_LITERAL;

const MAX_LITERAL_BYTES: usize = 32;

// Only their proportions matter. They were tuned on profiles of ordinary text. Taking every
// set for commoner than guessed, so that more patterns get a second one, made mixed traffic no faster.
// Nor did more and longer literals. Doubling the cost of a confirmation gained a twentieth, but
// its short anchors with spaces overlook more words that are set against another script.
const HIT_COST: f64 = 160.0;
const WATCH_COST: f64 = 4.0;
const CONFIRM_COST: f64 = 300.0;
/// Above this it is cheaper to run the pattern over the whole text.
const UNANCHORED_COST: f64 = 10_000.0;

/// A stretch of a sequence, and the set that it gives.
pub(super) struct Candidate {
    pub parts: Range<usize>,
    pub templates: Vec<String>,
    pub literals: Vec<String>,
    hits: f64,
    cost: f64,
}

/// Every stretch of neighbouring parts that gives a set.
pub(super) fn candidates(parts: &[Vec<String>]) -> Vec<Candidate> {
    const MOST_PARTS: usize = 12;
    const MOST_COMBINED: usize = 400;
    let mut found = Vec::new();
    let leads = margins(parts.iter(), |t, c| t.ends_with(c));
    let trails = margins(parts.iter().rev(), |t, c| t.starts_with(c));
    for (start, lead) in leads.into_iter().enumerate() {
        let mut templates = vec![String::new()];
        for (end, part) in parts.iter().enumerate().skip(start).take(MOST_PARTS) {
            let grows = templates.len().min(part.len()) > 2;
            if part[..] == [UNKNOWN] || (grows && templates.len() * part.len() > MOST_COMBINED) {
                break;
            }
            templates = product(&templates, part);
            if templates.len() > MAX_TEMPLATES {
                break;
            }
            let literals: Option<Vec<String>> = templates
                .iter()
                .map(|t| best_piece(&[lead, t, trails[parts.len() - 1 - end]].concat()))
                .collect();
            let Some(mut literals) = literals else {
                continue;
            };
            literals.sort_unstable();
            literals.dedup_by(|longer, shorter| longer.starts_with(shorter.as_str()));
            found.push(Candidate {
                parts: start..end + 1,
                templates: templates.clone(),
                hits: literals.iter().map(|l| hits_per_kilobyte(l)).sum(),
                cost: literals.iter().map(|l| literal_cost(l)).sum(),
                literals,
            });
        }
    }
    found
}

/// For each part in turn, the separator that is sure to stand on the side that it is met from.
fn margins<'a>(
    parts: impl Iterator<Item = &'a Vec<String>>,
    touches: fn(&str, char) -> bool,
) -> Vec<&'static str> {
    let mut margin = "";
    let each = parts.map(|part| {
        let next = part.iter().map(|template| match () {
            () if template.is_empty() => margin,
            () if touches(template, ' ') => " ",
            () if touches(template, '|') => PHRASE_EDGE,
            () => "",
        });
        let weakest = next.min_by_key(|&margin| (!margin.is_empty(), margin == " "));
        std::mem::replace(&mut margin, weakest.unwrap_or_default())
    });
    each.collect()
}

/// What a literal adds to the scan of a kilobyte. Short ones blunt Hyperscan's first filter.
fn literal_cost(literal: &str) -> f64 {
    let presence = match literal.len() {
        ..=3 => 40.0,
        4 => 4.0,
        5 => 0.6,
        _ => 0.2,
    };
    presence + hits_per_kilobyte(literal) * HIT_COST
}

fn best_piece(template: &str) -> Option<String> {
    let pieces = template.split(UNKNOWN).filter_map(as_literal);
    pieces.min_by(|a, b| literal_cost(a).total_cmp(&literal_cost(b)))
}

fn as_literal(piece: &str) -> Option<String> {
    /// From this length a word is rare enough without its spaces, and then serves more patterns.
    const TELLING: usize = 7;
    let words = piece.trim_matches([' ', '|']);
    if words.is_empty() {
        return None;
    }
    let words = &words[..words.floor_char_boundary(MAX_LITERAL_BYTES)];
    if words.len() >= TELLING {
        return Some(words.into());
    }
    let (before, after) = piece.split_once(words)?;
    let space = |margin: &str, beside: Option<char>| {
        let latin = beside.is_some_and(|c| c.is_ascii());
        if margin.contains(' ') || (latin && !margin.is_empty()) {
            " "
        } else {
            ""
        }
    };
    let (first, last) = (words.chars().next(), words.chars().next_back());
    let literal = [space(before, first), words, space(after, last)].concat();
    (literal.len() >= SHORTEST_LITERAL).then_some(literal)
}

/// Up to three stretches that share at most a separator, and that together cost least.
pub(super) fn cheapest_together<'a>(
    candidates: &'a [Candidate],
    parts: &[Vec<String>],
    reaches: &[u32],
) -> Option<Vec<&'a Candidate>> {
    /// How much more often than by chance the words of one pattern stand together.
    const AFFINITY: f64 = 8.0;
    let confirming = CONFIRM_COST + 3.0 * f64::from(total(reaches.iter().copied()).min(1024));
    let cost = |chosen: &[&Candidate]| {
        let (first, further) = (chosen[0], &chosen[1..]);
        let nearby = |other: &&Candidate| {
            let both =
                first.parts.start.min(other.parts.start)..first.parts.end.max(other.parts.end);
            let kilobytes = f64::from(total(reaches[both].iter().copied())) / 1024.0;
            (other.hits * kilobytes * AFFINITY).clamp(0.02, 1.0)
        };
        let passing: f64 = further.iter().map(nearby).product();
        let searching = chosen.iter().map(|c| c.cost).sum::<f64>();
        searching + first.hits * passing * confirming
    };
    let is_separator = |part: &Vec<String>| part.iter().all(|template| template.trim().is_empty());
    let mut options: Vec<Vec<&Candidate>> = Vec::new();
    for first in candidates {
        let mut chosen = vec![first];
        options.push(chosen.clone());
        for _ in 0..2 {
            let apart = |next: &&Candidate| {
                let shared = |c: &&Candidate| {
                    let both = c.parts.start.max(next.parts.start)..c.parts.end.min(next.parts.end);
                    parts
                        .get(both)
                        .is_some_and(|both| !both.iter().all(is_separator))
                };
                !chosen.iter().any(shared)
            };
            let longer = candidates.iter().filter(apart);
            let longer = longer.map(|next| [&chosen[..], &[next]].concat());
            let Some(best) = longer.min_by(|a, b| cost(a).total_cmp(&cost(b))) else {
                break;
            };
            options.push(best.clone());
            chosen = best;
        }
    }
    let best = options
        .into_iter()
        .min_by(|a, b| cost(a).total_cmp(&cost(b)));
    best.filter(|chosen| cost(chosen) < UNANCHORED_COST)
}

/// Drops each literal that holds another.
pub(super) fn without_redundant(literals: &[String]) -> Vec<String> {
    let holds_another = |literal: &String| {
        let within = |other: &String| other.len() < literal.len() && literal.contains(&**other);
        literals.iter().any(within)
    };
    let needed = literals.iter().filter(|literal| !holds_another(literal));
    needed.cloned().collect()
}

/// Charges less for literals that are searched for anyway.
pub(super) fn discount(candidates: &mut [Candidate], known: &FxHashMap<Vec<u8>, u32>) {
    for candidate in candidates {
        let new = candidate
            .literals
            .iter()
            .filter(|l| !known.contains_key(l.as_bytes()));
        // A new literal will serve later patterns too.
        candidate.cost =
            new.map(|l| literal_cost(l)).sum::<f64>() * 0.75 + candidate.hits * WATCH_COST;
    }
}

pub(super) fn cheapest_alone(candidates: &[Candidate]) -> Option<&Candidate> {
    let alone = |candidate: &Candidate| candidate.cost + candidate.hits * CONFIRM_COST / 2.0;
    candidates
        .iter()
        .min_by(|a, b| alone(a).total_cmp(&alone(b)))
}
