//! Finds a pattern's anchors: sets of literals such that every match holds one of each set.
//!
//! An expression is described by templates: skeleton text in which `UNKNOWN` stands for
//! anything. Every match fits one of them, so the rarest piece of each makes a set.

mod choice;

use std::ops::Range;

use regex_syntax::hir::{Class, Hir, HirKind, Look};

use rustc_hash::FxHashMap;

use crate::alphabet::{is_separator, skeleton_char, skeleton_of};
use choice::{candidates, cheapest_alone, cheapest_together, discount, without_redundant};

/// The skeleton has no punctuation, so these cannot be mistaken for text.
const UNKNOWN: &str = "?";
const PHRASE_EDGE: &str = "|";

/// The reach of an expression with no longest match.
pub const UNBOUNDED: u32 = u32::MAX;
/// How many bytes `*` and `+` are sure to reach in a phrase.
const PHRASE_REPEAT_REACH: u32 = 24;
const MAX_TEMPLATES: usize = 4096;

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
    /// The same two in words, as [`blanks`] counts them.
    pub words: [u32; 2],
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
        let (mut parts, mut reaches, mut words) = self.parts(hir);
        if self.is_phrase && self.spaced_edges {
            parts.insert(0, vec![PHRASE_EDGE.into()]);
            parts.push(vec![PHRASE_EDGE.into()]);
            reaches.insert(0, 1);
            reaches.push(1);
            words.insert(0, 0);
        }
        let mut candidates = candidates(&parts);
        discount(&mut candidates, self.known);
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
            words: [
                total(words.iter().take(last.end).copied()),
                total(words.iter().skip(last.start).copied()),
            ],
        })
    }

    /// The templates, the reach and the blanks of each part of a sequence.
    fn parts(self, hir: &Hir) -> (Vec<Vec<String>>, Vec<u32>, Vec<u32>) {
        let mut sequence = Vec::new();
        flatten(hir, &mut sequence);
        let (mut parts, mut reaches) = (Vec::<Vec<String>>::new(), Vec::<u32>::new());
        let mut words = Vec::new();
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
                    words.push(blanks(sub));
                }
            }
        }
        (parts, reaches, words)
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

/// The most times that a match holds a blank which follows an ASCII letter.
pub fn blanks(hir: &Hir) -> u32 {
    let subs = hir.kind().subs().iter().map(blanks);
    let most = match hir.kind() {
        HirKind::Literal(literal) => literal.0.iter().filter(|&&b| b == b' ').count() as u32,
        HirKind::Class(class) => {
            let ranges = class_ranges(class);
            u32::from(ranges.iter().any(|&(from, to)| (from..=to).contains(&' ')))
        }
        HirKind::Repetition(repeat) => total(subs).saturating_mul(repeat.max.unwrap_or(UNBOUNDED)),
        HirKind::Alternation(_) => subs.max().unwrap_or(0),
        _ => total(subs),
    };
    if most > 1 && only_separators(hir) {
        1
    } else {
        most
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
        let Some(best) = cheapest_alone(&candidates) else {
            return vec![UNKNOWN.into()];
        };
        let beside = |cut: bool| [if cut { UNKNOWN } else { "" }.to_owned()];
        let led = product(&beside(best.parts.start > 0), &best.templates);
        product(&led, &beside(best.parts.end < parts.len()))
    })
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
    fn words_are_counted_unless_a_gap_can_hold_any_number() {
        let blanks = |text: &str| {
            let (text, is_phrase) = (text.into(), true);
            super::blanks(&Source { text, is_phrase }.body(Spacing::Words).unwrap())
        };
        assert_eq!(blanks("(a|one ripe) ~3 fig"), 5);
        assert_eq!(blanks("fig[ -~]{0,9}"), 9);
        assert_eq!(blanks(r"(\w+ )+fig"), super::UNBOUNDED);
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
