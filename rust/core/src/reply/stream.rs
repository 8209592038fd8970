//! A reply that is scanned as it arrives. Text is cleared up to a cut between two words, across
//! which nothing matches or could come to match.

use firewall_rulebook::fold::{Unfolder, fold_into};

use super::cuts::{last_cut, spelled_tail, through_cut};
use super::leak::Tracker;
use super::shown::Shown;
use super::{Reply, ids, links};
use crate::Span;
use crate::decide::{Match, decide};
use crate::hit::Hit;
use crate::ids::RuleId;
use crate::scan::Goal;
use crate::search::compiled::VETO_REACH;
use crate::search::prefixes::Attempt;
use crate::search::skeleton::Skeleton;

/// How many cleared bytes are scanned again, for the vetoes that look back.
const CONTEXT: usize = VETO_REACH + 8;
/// The same for links, whose labels are longer.
const LINK_CONTEXT: usize = 520;
/// The prefix automaton cannot see into encodings. Until this many plain bytes follow one...
const PLAIN_AFTER_ENCODED: usize = 128;
/// ...this many bytes are held back.
const ENCODED_HOLD: usize = 512;
/// While more than this is held back, it has to grow by a share before it is read again.
const SHORT_HOLD: usize = 64;
/// How often the whole reply is scanned for a hit that proves false. Then the rest is held.
const MAX_FALSE_ALARMS: u8 = 8;

/// The state of one streamed reply. Every call must pass the same checks.
#[derive(Default)]
pub struct Stream {
    text: String,
    /// Up to here nothing matches, but for ids.
    cleared: usize,
    released: usize,
    /// Where the markup begins that later links depend on.
    link_context: Option<usize>,
    /// The length at which the next attempt to clear text is due.
    due: usize,
    false_alarms: u8,
    tracker: Tracker,
    skeleton: Skeleton,
    attempts: Vec<Attempt>,
    stretches: Vec<Span>,
}

impl Stream {
    /// All that was fed.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// How much of [`Self::text`] has been returned as safe.
    pub fn released(&self) -> usize {
        self.released
    }

    /// Takes a chunk, and returns the span of [`Self::text`] that is now safe, or the first match.
    pub fn feed(&mut self, reply: &Reply, chunk: &str) -> Result<Span, Match> {
        let (cleared, known) = (self.cleared, self.text.len());
        self.text.push_str(chunk);
        let new_cut = last_cut(&self.text, known.max(cleared), self.text.len());
        if let Some(cut) = new_cut.filter(|_| self.text.len() >= self.due) {
            self.advance(reply, cut)?;
            let held = self.text.len() - self.cleared;
            let reread = self.link_context.map_or(0, |from| self.text.len() - from);
            self.due = match self.false_alarms {
                MAX_FALSE_ALARMS.. => usize::MAX,
                _ => self.text.len() + held.saturating_sub(SHORT_HOLD) / 4 + reread / 64,
            };
        }
        let end = match reply.id_finder() {
            None => self.cleared,
            Some(_) if self.cleared == cleared => self.released,
            Some(finder) => {
                let rule = RuleId::FOREIGN;
                let cleared = ids::clear(finder, &self.text[..self.cleared], self.released);
                cleared.map_err(|span| Match { rule, span })?
            }
        };
        Ok(std::mem::replace(&mut self.released, end)..end)
    }

    /// Ends the reply, and returns the span that was held back, or the first match.
    pub fn close(&mut self, reply: &Reply) -> Result<Span, Match> {
        match reply.first(&self.text) {
            Some(first) => Err(first),
            None => Ok(std::mem::replace(&mut self.released, self.text.len())..self.text.len()),
        }
    }

    /// `last` is the last cut in the text. The word after it may be incomplete.
    fn advance(&mut self, reply: &Reply, last: usize) -> Result<(), Match> {
        let Some(hits) = self.survey(reply, last) else {
            return Ok(());
        };
        let Some(cut) = self.free_cut(last) else {
            return Ok(());
        };
        let found = decide(hits)
            .into_iter()
            .any(|found| found.span.end > self.cleared && found.span.start < cut);
        let mut buffer = Vec::new();
        let leaked = reply.guarded_prompt().is_some_and(|prompt| {
            let (folded, _) = fold_into(&self.text[self.cleared..cut], &mut buffer);
            self.skeleton.build(folded);
            !self.tracker.read(prompt, folded, &self.skeleton).is_empty()
        });
        if found || leaked {
            let first = reply.first(through_cut(&self.text, last));
            if let Some(first) = first.filter(|first| first.span.start < cut) {
                return Err(first);
            }
            self.false_alarms += 1;
        }
        self.cleared = cut;
        Ok(())
    }

    /// Scans what is held back, and notes the stretches of it that must not be cut.
    fn survey(&mut self, reply: &Reply, last: usize) -> Option<Vec<Hit>> {
        let (text, stretches) = (&self.text, &mut self.stretches);
        stretches.clear();
        // The unfinished word rules nothing out, as an escape in it has not been read yet.
        let finished = through_cut(text, last);
        reply
            .rules
            .prefixes()?
            .stretches(finished, self.cleared, &mut self.attempts, stretches)?;
        stretches.push(spelled_tail(text, self.cleared..last)..usize::MAX);
        let excusable = reply.rules.longest_allowed_phrase;

        let start = text.floor_char_boundary(self.cleared.saturating_sub(CONTEXT + excusable));
        let in_text = |span: &Span| start + span.start..start + span.end;
        let (mut hits, decoded_until) = reply.scan(&finished[start..], Goal::Everything);
        if decoded_until.is_some_and(|end| start + end + PLAIN_AFTER_ENCODED > last) {
            stretches.push(last.saturating_sub(ENCODED_HOLD)..usize::MAX);
        }
        hits.iter_mut()
            .for_each(|hit| hit.span = in_text(&hit.span));
        if reply.reads_markup() {
            self.hold_markup(reply, last);
        }
        if reply.checks_links() {
            hits.extend(self.survey_links(reply)?);
        }
        for hit in &hits {
            // Too much work in a part says nothing of the whole.
            if hit.rule == RuleId::OVERFLOW {
                return None;
            }
            if hit.span.end > self.cleared {
                self.stretches
                    .push(hit.span.start..hit.span.end + excusable);
            }
        }
        Some(hits)
    }

    /// Keeps tags whole, since words go on across them, and holds what may begin a protected value.
    fn hold_markup(&mut self, reply: &Reply, last: usize) {
        let (from, mut buffer) = (self.cleared, Vec::new());
        let held = &through_cut(&self.text, last)[from..];
        let (folded, _) = fold_into(held, &mut buffer);
        let mut unfolder = Unfolder::new(held);
        let mut settled = folded;
        if let Some(shown) = Shown::of(folded) {
            let unfold = |it: Span| from + unfolder.floor(it.start)..from + unfolder.floor(it.end);
            self.stretches.extend(shown.extents.into_iter().map(unfold));
            settled = &folded[..shown.unfinished.unwrap_or(folded.len())];
        }
        let mut start = (settled.len() < folded.len()).then_some(settled.len());
        if let Some(protected) = reply.protected_values() {
            let starts = [protected.unfinished(folded), protected.unfinished(settled)];
            start = starts.into_iter().chain([start]).flatten().min();
        }
        let tail = start.map(|start| from + unfolder.floor(start)..usize::MAX);
        self.stretches.extend(tail);
    }

    fn survey_links(&mut self, reply: &Reply) -> Option<Vec<Hit>> {
        let near = self.link_context.unwrap_or(usize::MAX).min(self.cleared);
        let start = (self.text).floor_char_boundary(near.saturating_sub(LINK_CONTEXT));
        let in_text = |span: Span| start + span.start..start + span.end;
        let mut survey = links::survey(&self.text[start..]).ok()?;
        if reply.links.is_some() {
            survey.extents.append(&mut survey.image_extents);
            survey.contexts.append(&mut survey.image_contexts);
        }
        self.stretches
            .extend(survey.extents.into_iter().map(in_text));
        let contexts = survey.contexts.into_iter().map(in_text);
        let needed = contexts.filter(|span| span.end > self.cleared);
        self.link_context = needed.map(|span| span.start).min();
        let hits = reply.refused(survey.links).map(|hit| Hit {
            span: in_text(hit.span.clone()),
            ..hit
        });
        Some(hits.collect())
    }

    /// The last cut that lies in no stretch.
    fn free_cut(&mut self, last: usize) -> Option<usize> {
        self.stretches
            .sort_unstable_by_key(|span| std::cmp::Reverse(span.end));
        let mut cut = last;
        for stretch in &self.stretches {
            if stretch.start < cut && cut < stretch.end {
                cut = last_cut(&self.text, self.cleared + 1, stretch.start + 1)?;
            }
        }
        (cut > self.cleared).then_some(cut)
    }
}
