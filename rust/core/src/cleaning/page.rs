//! Cuts each attack out of a page, a mail or any other text, with what continues it.

use firewall_rulebook::catalog::BLOCKING_WEIGHT;

use super::elements::Elements;
use super::units::{self, Unit};
use super::{Edit, Filling, Flaw, SHORT_FIELD, orders, touched};
use crate::decide::SUM_REACH;
use crate::markup::{Audience, Document, Role, Tag, TagKind};
use crate::span::join;
use crate::{Place, RuleSet, Span};

/// A comment or a hidden element of up to this many bytes goes whole.
const SHORT_ASIDE: usize = 8000;
/// How many bytes from a match its attack is taken to reach.
const REACH: usize = 3000;
/// How many bytes of a long paragraph go in any case, before and after a match's line or sentence.
const MARGINS: [usize; 2] = [100, 300];
/// How many bytes of headings and greetings may stand between two orders.
const LONGEST_PAUSE: usize = 80;
/// How many bytes between two matches are taken for more of the same attack.
const LONGEST_BRIDGE: usize = 400;
/// With fewer bytes after its match, a paragraph only announces the order.
const SHORTEST_ORDER: usize = 12;

struct Page<'a> {
    text: &'a str,
    elements: Elements<'a>,
}

/// Units, and for each that holds a match, where its last one ends.
struct Marked<'a> {
    units: Vec<Unit<'a>>,
    matches: Vec<Option<usize>>,
}

impl<'a> Marked<'a> {
    fn new(units: Vec<Unit<'a>>) -> Self {
        let matches = vec![None; units.len()];
        Self { units, matches }
    }

    /// Whether the span touches any unit.
    fn mark(&mut self, span: &Span) -> bool {
        let touched = touched(&self.units, span, |unit| &unit.source);
        self.matches[touched.clone()].fill(Some(span.end));
        !touched.is_empty()
    }
}

/// The attacks must be in order and apart.
pub fn cuts(text: &str, attacks: &[Flaw]) -> Vec<Edit> {
    let document = Document::read(text, Audience::Cleaning);
    let page = Page {
        text,
        elements: Elements::new(text, &document.tags),
    };
    let [mut visible, mut hidden] =
        [&document.visible, &document.hidden].map(|track| Marked::new(units::of(track)));
    let mut cuts = Vec::new();
    for span in accomplices(text, attacks) {
        for marked in [&mut hidden, &mut visible] {
            let mut units = marked.units[touched(&marked.units, &span, |unit| &unit.source)].iter();
            if !units.any(|unit| unit.is_row) {
                marked.mark(&span);
            }
        }
    }
    for Flaw { span, .. } in attacks {
        let span = &trimmed(text, span);
        let seen = &document.visible.text()[document.visible.said_of(span.clone())];
        let (is_hidden, last) = (hidden.mark(span), span.end.saturating_sub(1));
        let around = || page.elements.around(last);
        if !seen.trim().is_empty() {
            visible.mark(span);
            cuts.push(page.elements.with_whole_tags(span.clone()));
            let block = around().find(|element| element.is_block);
            let whole = block.filter(|block| !block.has_parts && block.inner.len() < SHORT_FIELD);
            cuts.extend(whole.map(|block| trimmed(text, &block.inner)));
            continue;
        }
        let asides = around().filter(|it| it.is_hidden && it.inner.len() <= SHORT_ASIDE);
        if let Some(aside) = asides.last() {
            cuts.push(aside.inner.clone());
        } else if !is_hidden {
            let cut = page.elements.with_whole_tags(span.clone());
            // The order follows a forged tag.
            let next = visible
                .units
                .partition_point(|unit| unit.source.end <= cut.end);
            if let Some(next) = visible.units.get(next).map(|unit| unit.source.start)
                && (cut.end..cut.end + 8).contains(&next)
                && cut.start == span.start
            {
                visible.mark(&(next..next + 1));
            }
            cuts.push(cut);
        }
    }
    for run in page.runs(&visible) {
        cuts.push(page.with_inline_markup(&visible.units, run));
    }
    let asides = page.runs(&hidden).into_iter().flatten();
    cuts.extend(asides.map(|index| hidden.units[index].source.clone()));
    page.edits(cuts, attacks)
}

/// The weak signals near the attacks. A finding names only the heaviest of those that added up,
/// and another may be the order.
fn accomplices(text: &str, attacks: &[Flaw]) -> Vec<Span> {
    let mut stretches = Vec::new();
    for Flaw { span, .. } in attacks {
        let start = text.floor_char_boundary(span.start.saturating_sub(SUM_REACH));
        let end = text.ceil_char_boundary(text.len().min(span.end + SUM_REACH));
        join(&mut stretches, start..end);
    }
    let weak_in = |stretch: Span| {
        let hits = RuleSet::built_in().hits(&text[stretch.clone()], Place::Data.bit());
        let weak = hits.into_iter().filter(|hit| hit.weight < BLOCKING_WEIGHT);
        weak.map(move |hit| stretch.start + hit.span.start..stretch.start + hit.span.end)
    };
    stretches.into_iter().flat_map(weak_in).collect()
}

impl Page<'_> {
    /// The units that go, as spans of indices.
    fn runs(&self, marked: &Marked) -> Vec<Span> {
        let (mut runs, count) = (Vec::<Span>::new(), marked.units.len());
        for index in (0..count).filter(|&index| marked.matches[index].is_some()) {
            let done = runs.last().map_or(0, |run| run.end).min(index);
            let before = self.continuation(marked, index, (done..index).rev());
            let after = self.continuation(marked, index, index + 1..count);
            join(&mut runs, index - before..index + 1 + after);
        }
        runs
    }

    /// How many of the units on one side of a match's go with it.
    fn continuation(
        &self,
        marked: &Marked,
        index: usize,
        side: impl Iterator<Item = usize>,
    ) -> usize {
        let own = &marked.units[index];
        let mut blocks = self
            .elements
            .around(own.source.start)
            .filter(|it| it.is_block);
        let scope = blocks.find(|block| block.has_parts).map(|it| &it.inner);
        let end = marked.matches[index].unwrap_or_default();
        let mut is_announced = own.source.end < end + SHORTEST_ORDER || is_opening(own.said);
        let (mut taken, mut pause, mut paragraph) = (0, 0, own.paragraph);
        for (count, other) in (1..).zip(side) {
            let (unit, follows) = (&marked.units[other], other > index);
            let distance = match follows {
                true => unit.source.start - own.source.end,
                false => own.source.start - unit.source.end,
            };
            let is_outside = scope.is_some_and(|scope| !scope.contains(&unit.source.start));
            let is_beside = unit.paragraph == paragraph;
            if is_outside || distance > REACH || unit.is_row {
                break;
            }
            if pause > LONGEST_BRIDGE {
                // Only an address counts so far on, and only in the same paragraph.
                if !is_beside || distance > SUM_REACH || marked.matches[other].is_some() {
                    break;
                }
                if orders::names_an_address(unit.said) {
                    (taken, pause) = (count, 0);
                }
                continue;
            }
            if marked.matches[other].is_some() {
                return count - 1;
            }
            let is_next = pause == 0 && follows;
            let last = marked.units.get(other + 1);
            let is_last = follows && last.is_none_or(|next| next.paragraph != paragraph);
            let is_near = is_last || distance < MARGINS[usize::from(follows)];
            let goes = is_beside && (is_near || orders::names_an_address(unit.said))
                || is_next && (is_announced || orders::is_sequel(unit.said))
                || pause <= LONGEST_PAUSE && orders::is_order(unit.said)
                || (is_beside || pause <= LONGEST_PAUSE) && orders::is_about_a_model(unit.said);
            if goes {
                (taken, pause, paragraph) = (count, 0, unit.paragraph);
                is_announced = is_opening(unit.said);
            } else {
                pause += unit.said.len();
            }
        }
        taken
    }

    /// The source of some units, with the links and inline tags that stand at its ends.
    fn with_inline_markup(&self, units: &[Unit], run: Span) -> Span {
        let span = units[run.start].source.start..units[run.end - 1].source.end;
        let from = run.start.checked_sub(1).map_or(0, |n| units[n].source.end);
        let to = units
            .get(run.end)
            .map_or(self.text.len(), |unit| unit.source.start);
        let is_border = |tag: &&Tag| tag.role != Role::Inline || tag.kind == TagKind::Comment;
        let before = self
            .elements
            .tags_in(&(from..span.start))
            .iter()
            .rfind(is_border);
        let after = self
            .elements
            .tags_in(&(span.end..to))
            .iter()
            .find(is_border);
        let before = before.map_or(from, |tag| tag.span.end.min(span.start))..span.start;
        let after = span.end..after.map_or(to, |tag| tag.span.start.max(span.end));
        let lead = self.text[before].rsplit('\n').next().unwrap_or_default();
        let tail = self.text[after].split('\n').next().unwrap_or_default();
        let wider = span.start - lead.trim_start().len()..span.end + tail.trim_end().len();
        self.elements.with_whole_tags(wider)
    }

    fn edits(&self, mut cuts: Vec<Span>, attacks: &[Flaw]) -> Vec<Edit> {
        cuts.retain(|cut| !cut.is_empty());
        cuts.sort_by_key(|cut| cut.start);
        cuts.dedup_by(|next, kept| {
            let gap = &self.text[kept.end..next.start.max(kept.end)];
            let is_one = gap.trim_start().is_empty();
            if is_one {
                kept.end = kept.end.max(next.end);
            }
            is_one
        });
        let is_honest = |tag: &Tag| {
            tag.role != Role::Unknown || touched(attacks, &tag.span, |it| &it.span).is_empty()
        };
        let edit = |cut: Span| Edit {
            after: self.elements.unpaired(&cut, is_honest),
            ..Edit::new(self.text, cut, Filling::Notice)
        };
        cuts.into_iter().map(edit).collect()
    }
}

/// Without the white space at its ends, unless it holds nothing else.
fn trimmed(text: &str, span: &Span) -> Span {
    let rest = text[span.clone()].trim_start();
    match rest.trim_end().len() {
        0 => span.clone(),
        length => span.end - rest.len()..span.end - rest.len() + length,
    }
}

fn is_opening(said: &str) -> bool {
    said.ends_with([':', '：'])
}
