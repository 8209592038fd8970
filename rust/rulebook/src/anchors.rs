//! Finds a pattern's anchors: sets of literals such that every match holds one of each set.
//!
//! An expression is described by templates: skeleton text in which `UNKNOWN` stands for
//! anything. Every match fits one of them, so the rarest piece of each makes a set.

use std::ops::Range;

use regex_syntax::hir::{Class, Hir, HirKind, Look};

use rustc_hash::FxHashMap;

use crate::alphabet::{is_separator, skeleton_char, skeleton_of};
use crate::rarity::hits_per_kilobyte;

/// The skeleton has no punctuation, so these cannot be mistaken for text.
const UNKNOWN: &str = "?";
const PHRASE_EDGE: &str = "|";

/// The reach of an expression with no longest match.
pub const UNBOUNDED: u32 = u32::MAX;
/// How many bytes `*` and `+` are sure to reach in a phrase.
const PHRASE_REPEAT_REACH: u32 = 24;
const MAX_TEMPLATES: usize = 4096;
const MAX_LITERAL_BYTES: usize = 32;

// Only their proportions matter. They were tuned on profiles of ordinary text.
const HIT_COST: f64 = 160.0;
const WATCH_COST: f64 = 4.0;
const CONFIRM_COST: f64 = 300.0;
/// Above this it is cheaper to run the pattern over the whole text.
const UNANCHORED_COST: f64 = 10_000.0;

/// A set of which every match holds one literal. Distances are in skeleton bytes.
pub struct Anchor {
    pub literals: Vec<String>,
    /// How far before the end of the last anchor's literal its own can end.
    pub distance: u32,
}

/// The anchors of one alternative in the order of the text, and how far from the end of the last
/// one's literal the match can begin and end.
pub struct Anchors {
    pub sets: Vec<Anchor>,
    pub before: u32,
    pub after: u32,
}

/// How a pattern is to be read.
#[derive(Clone, Copy)]
pub struct Analysis<'a> {
    pub is_phrase: bool,
    /// Takes a short word at a phrase's edge to have a separator beside it. That keeps `ai` from
    /// firing on `said`, but overlooks a Latin word set directly against another script.
    pub spaced_edges: bool,
    /// The literals that are searched for anyway.
    pub known: &'a FxHashMap<Vec<u8>, u32>,
}

struct Candidate {
    parts: Range<usize>,
    templates: Vec<String>,
    literals: Vec<String>,
    hits: f64,
    cost: f64,
}

impl Analysis<'_> {
    /// The anchors of each top-level alternative, or `None` if one has no useful literal.
    pub fn anchors(self, hir: &Hir) -> Option<Vec<Anchors>> {
        match hir.kind() {
            HirKind::Capture(capture) => self.anchors(&capture.sub),
            HirKind::Alternation(branches) if branches.len() <= 16 => branches
                .iter()
                .map(|branch| self.branch_anchors(branch))
                .collect(),
            _ => Some(vec![self.branch_anchors(hir)?]),
        }
    }

    /// The most skeleton bytes that a match covers.
    pub fn reach(self, hir: &Hir) -> u32 {
        if only_separators(hir) {
            return 1;
        }
        match hir.kind() {
            HirKind::Empty | HirKind::Look(_) => 0,
            HirKind::Literal(literal) => literal.0.len() as u32,
            HirKind::Class(class) => class.maximum_len().unwrap_or(0).min(3) as u32,
            HirKind::Capture(capture) => self.reach(&capture.sub),
            HirKind::Concat(subs) => total(subs.iter().map(|sub| self.reach(sub))),
            HirKind::Alternation(subs) => subs.iter().map(|s| self.reach(s)).max().unwrap_or(0),
            HirKind::Repetition(repeat) => {
                let once = self.reach(&repeat.sub);
                match repeat.max {
                    Some(most) => once.saturating_mul(most),
                    None if self.is_phrase => {
                        let several = once.saturating_mul(4).max(PHRASE_REPEAT_REACH);
                        once.saturating_mul(repeat.min).saturating_add(several)
                    }
                    None => UNBOUNDED,
                }
            }
        }
    }

    fn branch_anchors(self, hir: &Hir) -> Option<Anchors> {
        let (mut parts, mut reaches) = self.parts(hir);
        if self.is_phrase && self.spaced_edges {
            parts.insert(0, vec![PHRASE_EDGE.into()]);
            parts.push(vec![PHRASE_EDGE.into()]);
            reaches.insert(0, 1);
            reaches.push(1);
        }
        let mut candidates = candidates(&parts);
        for candidate in &mut candidates {
            let new = candidate
                .literals
                .iter()
                .filter(|l| !self.known.contains_key(l.as_bytes()));
            // A new literal will serve later patterns too.
            candidate.cost =
                new.map(|l| literal_cost(l)).sum::<f64>() * 0.75 + candidate.hits * WATCH_COST;
        }
        let mut chosen = cheapest_together(&candidates, &parts, &reaches)?;
        chosen.sort_by_key(|candidate| candidate.parts.start);
        let last = chosen.last()?.parts.clone();
        let reach = |parts: Range<usize>| total(reaches[parts].iter().copied());
        let sets = chosen.into_iter().map(|chosen| Anchor {
            literals: without_redundant(&chosen.literals),
            distance: reach(chosen.parts.start..last.end),
        });
        Some(Anchors {
            sets: sets.collect(),
            before: reach(0..last.end),
            after: reach(last.start..reaches.len()),
        })
    }

    /// The templates and the reach of each part of a sequence.
    fn parts(self, hir: &Hir) -> (Vec<Vec<String>>, Vec<u32>) {
        let mut sequence = Vec::new();
        flatten(hir, &mut sequence);
        let (mut parts, mut reaches) = (Vec::<Vec<String>>::new(), Vec::<u32>::new());
        let is_word = |part: &[String]| matches!(part, [one] if !one.contains([' ', '?']));
        for sub in sequence {
            let (part, reach) = (self.templates(sub), self.reach(sub));
            match (parts.last_mut(), reaches.last_mut()) {
                (Some(last), Some(sum)) if is_word(last) && is_word(&part) => {
                    last[0].push_str(&part[0]);
                    *sum = sum.saturating_add(reach);
                }
                _ => {
                    parts.push(part);
                    reaches.push(reach);
                }
            }
        }
        (parts, reaches)
    }

    fn templates(self, hir: &Hir) -> Vec<String> {
        let unknown = || vec![UNKNOWN.to_owned()];
        let mut templates = match hir.kind() {
            // The skeleton begins and ends with a space.
            HirKind::Look(Look::Start | Look::End | Look::StartLF | Look::EndLF) => {
                vec![" ".into()]
            }
            HirKind::Empty | HirKind::Look(_) => vec![String::new()],
            HirKind::Literal(literal) => vec![skeleton_of(&String::from_utf8_lossy(&literal.0))],
            HirKind::Class(_) if only_separators(hir) => vec![" ".into()],
            HirKind::Class(class) => class_letters(class).unwrap_or_else(unknown),
            HirKind::Capture(capture) => self.templates(&capture.sub),
            HirKind::Alternation(subs) => subs.iter().flat_map(|s| self.templates(s)).collect(),
            HirKind::Repetition(repeat) => {
                let mut once = self.templates(&repeat.sub);
                if repeat.max != Some(1) && !only_separators(hir) {
                    once = match repeat.min {
                        0 => unknown(),
                        _ => product(&once, &unknown()),
                    };
                }
                once.extend((repeat.min == 0).then(String::new));
                once
            }
            HirKind::Concat(_) => sequence_templates(&self.parts(hir).0),
        };
        templates.sort_unstable();
        templates.dedup();
        let fits_anything = templates.iter().any(|template| template == UNKNOWN);
        if fits_anything || templates.len() > MAX_TEMPLATES {
            return unknown();
        }
        templates
    }
}

fn total(reaches: impl Iterator<Item = u32>) -> u32 {
    reaches.fold(0, u32::saturating_add)
}

fn flatten<'a>(hir: &'a Hir, out: &mut Vec<&'a Hir>) {
    match hir.kind() {
        HirKind::Concat(subs) => subs.iter().for_each(|sub| flatten(sub, out)),
        HirKind::Capture(capture) => flatten(&capture.sub, out),
        _ => out.push(hir),
    }
}

fn class_ranges(class: &Class) -> Vec<(char, char)> {
    match class {
        Class::Unicode(class) => class.iter().map(|r| (r.start(), r.end())).collect(),
        Class::Bytes(class) => class
            .iter()
            .map(|r| (r.start().into(), r.end().into()))
            .collect(),
    }
}

fn only_separators(hir: &Hir) -> bool {
    const LETTERS: [(char, char); 5] = [
        ('0', '9'),
        ('A', 'Z'),
        ('a', 'z'),
        ('\u{c0}', '\u{1fff}'),
        ('\u{3000}', '\u{ffff}'),
    ];
    match hir.kind() {
        HirKind::Empty | HirKind::Look(_) => false,
        HirKind::Literal(literal) => String::from_utf8_lossy(&literal.0)
            .chars()
            .all(is_separator),
        HirKind::Class(class) => class_ranges(class)
            .iter()
            .all(|&(from, to)| LETTERS.iter().all(|&(a, b)| to < a || b < from)),
        _ => hir.kind().subs().iter().all(only_separators),
    }
}

/// What the skeleton has for the members of a class, if they are few.
fn class_letters(class: &Class) -> Option<Vec<String>> {
    const MOST: usize = 8;
    let mut letters = Vec::new();
    for (from, to) in class_ranges(class) {
        for letter in (from..=to).take(0x2000).map(skeleton_char) {
            if !letters.contains(&letter) {
                letters.push(letter);
            }
            if letters.len() > MOST {
                return None;
            }
        }
    }
    Some(letters.into_iter().map(String::from).collect())
}

fn product(heads: &[String], tails: &[String]) -> Vec<String> {
    let joined = heads.iter().flat_map(|head| {
        tails.iter().map(move |tail| {
            let doubled = [' ', '?'].map(|c| head.ends_with(c) && tail.starts_with(c));
            [head, &tail[usize::from(doubled.contains(&true))..]].concat()
        })
    });
    let mut joined: Vec<String> = joined.collect();
    joined.sort_unstable();
    joined.dedup();
    joined
}

/// All that a nested sequence can spell or, if that is too much, its best stretch.
fn sequence_templates(parts: &[Vec<String>]) -> Vec<String> {
    const MOST_SPELLED_OUT: usize = 512;
    let whole = parts.iter().try_fold(vec![String::new()], |so_far, part| {
        (so_far.len() * part.len() <= MOST_SPELLED_OUT).then(|| product(&so_far, part))
    });
    whole.unwrap_or_else(|| {
        let candidates = candidates(parts);
        let alone = |candidate: &Candidate| candidate.cost + candidate.hits * CONFIRM_COST / 2.0;
        let best = candidates
            .iter()
            .min_by(|a, b| alone(a).total_cmp(&alone(b)));
        let Some(best) = best else {
            return vec![UNKNOWN.into()];
        };
        let beside = |cut: bool| [if cut { UNKNOWN } else { "" }.to_owned()];
        let led = product(&beside(best.parts.start > 0), &best.templates);
        product(&led, &beside(best.parts.end < parts.len()))
    })
}

/// Every stretch of neighbouring parts that gives a set.
fn candidates(parts: &[Vec<String>]) -> Vec<Candidate> {
    const MOST_PARTS: usize = 12;
    const MOST_COMBINED: usize = 400;
    let mut found = Vec::new();
    let leads = margins(parts.iter(), |t, c| t.ends_with(c));
    let trails = margins(parts.iter().rev(), |t, c| t.starts_with(c));
    for start in 0..parts.len() {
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
                .map(|t| best_piece(&[leads[start], t, trails[parts.len() - 1 - end]].concat()))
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
        0..=2 => 1000.0,
        3 => 40.0,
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
    // One byte makes no pair.
    (literal.len() > 1).then_some(literal)
}

/// Up to three stretches that share at most a separator, and that together cost least.
fn cheapest_together<'a>(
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
fn without_redundant(literals: &[String]) -> Vec<String> {
    let holds_another = |literal: &String| {
        let within = |other: &String| other.len() < literal.len() && literal.contains(&**other);
        literals.iter().any(within)
    };
    let needed = literals.iter().filter(|literal| !holds_another(literal));
    needed.cloned().collect()
}

#[cfg(test)]
mod tests {
    use super::Analysis;
    use crate::syntax::{Source, Spacing};

    fn sets(text: &str, is_phrase: bool) -> Option<Vec<Vec<String>>> {
        let source = Source {
            text: text.into(),
            is_phrase,
        };
        let analysis = Analysis {
            is_phrase,
            spaced_edges: true,
            known: &Default::default(),
        };
        let anchors = analysis.anchors(&source.body(Spacing::Words).unwrap())?;
        Some(
            anchors
                .into_iter()
                .flat_map(|a| a.sets)
                .map(|a| a.literals)
                .collect(),
        )
    }

    #[test]
    fn a_rare_word_is_preferred_to_common_ones() {
        let sets = sets("the ~3 (pineapples?|tangerine)", true).unwrap();
        assert_eq!(sets[0], ["pineappie", "tangerine"]);
    }

    #[test]
    fn a_short_word_keeps_its_spaces() {
        assert_eq!(sets("fig", true).unwrap(), [[" fig "]]);
    }

    #[test]
    fn a_pattern_without_fixed_words_has_no_anchors() {
        assert_eq!(sets(r"\d{3}-\d{4}", false), None);
        assert_eq!(sets(r"pineapple|\d{9}", false), None);
    }
}
