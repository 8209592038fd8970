//! A reply that is scanned as it arrives. Text is cleared up to a cut between two words, across
//! which nothing matches or could come to match.

use firewall_rulebook::alphabet::{is_separator, is_unspaced};
use firewall_rulebook::fold::fold_into;

use super::leak::Tracker;
use super::{Reply, links};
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
    cleared: usize,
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

    /// Takes a chunk, and returns the span of [`Self::text`] that is now safe, or the first match.
    pub fn feed(&mut self, reply: &Reply, chunk: &str) -> Result<Span, Match> {
        let (from, known) = (self.cleared, self.text.len());
        self.text.push_str(chunk);
        let new_cut = last_cut(&self.text, known.max(from), self.text.len());
        if let Some(cut) = new_cut.filter(|_| self.text.len() >= self.due) {
            self.advance(reply, cut)?;
            let held = self.text.len() - self.cleared;
            self.due = match self.false_alarms {
                MAX_FALSE_ALARMS.. => usize::MAX,
                _ => self.text.len() + held.saturating_sub(SHORT_HOLD) / 4,
            };
        }
        Ok(from..self.cleared)
    }

    /// Ends the reply, and returns the span that was held back, or the first match.
    pub fn close(&mut self, reply: &Reply) -> Result<Span, Match> {
        match reply.first(&self.text) {
            Some(first) => Err(first),
            None => Ok(std::mem::replace(&mut self.cleared, self.text.len())..self.text.len()),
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
        if let Some(hosts) = reply.linked_hosts() {
            let links = links::survey(&text[start..], hosts);
            stretches.extend(links.extents.iter().map(in_text));
            hits.extend(links.hits);
        }
        for hit in &mut hits {
            hit.span = in_text(&hit.span);
            // Too much work in a part says nothing of the whole.
            if hit.rule == RuleId::OVERFLOW {
                return None;
            }
            if hit.span.end > self.cleared {
                stretches.push(hit.span.start..hit.span.end + excusable);
            }
        }
        Some(hits)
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

/// The text up to a cut, with the character there, or a pattern would take the cut for the end.
fn through_cut(text: &str, cut: usize) -> &str {
    &text[..text.ceil_char_boundary(cut + 1)]
}

/// The last offset in `from..to` where a word ends: at white space, or at the end of a clause in
/// a script without spaces. No address, link or token goes on across one.
fn last_cut(text: &str, from: usize, to: usize) -> Option<usize> {
    let (from, to) = (
        text.ceil_char_boundary(from.min(text.len())),
        text.ceil_char_boundary(to.min(text.len())),
    );
    let cuts = text.get(from..to)?.char_indices().rev().filter(|&(at, c)| {
        let before = &text[..from + at];
        match c {
            '，' | '、' | '。' | '！' | '？' | '；' => before.ends_with(is_unspaced),
            _ => c.is_ascii_whitespace() && before.ends_with(|c: char| !c.is_ascii_whitespace()),
        }
    });
    cuts.map(|(at, _)| from + at).next()
}

/// Where the last words begin that may be part of something s p e l l e d out, or given in codes.
fn spelled_tail(text: &str, held: Span) -> usize {
    let buffer = &mut Vec::new();
    let is_code = |part: &str| {
        let digits = part.strip_prefix("0x").unwrap_or(part);
        let is_digit = |b: u8| b.is_ascii_digit() || digits.len() == 2 && b.is_ascii_hexdigit();
        digits.chars().nth(1).is_none() || digits.bytes().all(is_digit)
    };
    let mut start = held.end;
    for word in text[held.clone()].rsplit(|c: char| c.is_ascii_whitespace()) {
        let folded = fold_into(word, buffer).0;
        let before = start.saturating_sub(word.len() + 1).max(held.start);
        if !folded.split(is_separator).all(is_code) {
            // The first code may be joined to the word before it.
            let mut parts = folded.rsplit(|c: char| !c.is_ascii_alphanumeric());
            let last = parts.find(|part| !part.is_empty());
            return if last.is_some_and(is_code) {
                before
            } else {
                start
            };
        }
        start = before;
    }
    start
}
