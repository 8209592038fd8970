//! Runs patterns in their windows, and drops the matches that context or a validator excuses.

#[cfg(test)]
mod tests;

use std::ops::ControlFlow;

use firewall_rulebook::alphabet::is_separator;
use firewall_rulebook::catalog::{BLOCKING_WEIGHT, Side, Trigger};
use firewall_rulebook::syntax::Spacing;
use regex_automata::Input;

use super::task::{Overworked, Task};
use crate::Span;
use crate::hit::Hit;
use crate::ids::RuleId;
use crate::search::compiled::VETO_REACH;
use crate::search::expression::{Expression, Site};
use crate::search::narrow::narrowed;
use crate::search::profile::{Profile, Signs};
use crate::search::skeleton::{Skeleton, holds_long_token};
use crate::search::triggers::Window;

/// What one match costs to judge, in the units of [`Task::spend`].
const ATTEMPT_COST: usize = 128;
/// What each byte of it costs where a group has to be found.
const CAPTURE_COST: usize = 8;
/// A longer match is skipped whole when it is dropped, which keeps the work linear.
const LONGEST_RETRIED: usize = 256;

/// What a confirmation may leave out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shortcut {
    None,
    /// All that follows the first block.
    StopAtFirstBlock,
    /// Also weak signals that can no longer add up, as nothing else will add to them.
    AlsoSkipWeakSignals,
}

/// The confirmation of one folded text's windows.
pub(super) struct Confirmation<'a> {
    text: &'a str,
    spacing: Spacing,
    phrases_only: bool,
    shortcut: Shortcut,
    /// If only the matches that touch these spans are wanted.
    pub focus: Option<Vec<Span>>,
    /// Where the allowed phrases are, once a match has asked.
    allowed: Option<Vec<Span>>,
    /// Where the digits are, once a pattern has asked.
    digits: Option<Vec<Span>>,
}

impl<'a> Confirmation<'a> {
    pub fn new(text: &'a str, spacing: Spacing, phrases_only: bool, shortcut: Shortcut) -> Self {
        Self {
            text,
            spacing,
            phrases_only,
            shortcut,
            focus: None,
            allowed: None,
            digits: None,
        }
    }

    pub fn run(
        &mut self,
        task: &mut Task,
        skeleton: &Skeleton,
        windows: &mut Vec<Window>,
        hits: &mut Vec<Hit>,
    ) -> Result<(), Overworked> {
        let (compiled, places) = (&*task.rules.compiled, task.places);
        let profile_of = |window: &Window| &compiled.profiles[window.pattern as usize];
        let mut signs = Signs::of(self.text);
        windows.retain_mut(|window| {
            let profile = profile_of(window);
            // Strong signals first and by precedence, so that a verdict needs only the first block.
            window.rank = u32::from(!profile.weight(places)) << 24 | profile.rule.0;
            let unfit = self.phrases_only && !(profile.is_phrase && profile.rule.is_attack());
            signs.suit(profile) && !unfit && task.wants(profile.rule)
        });
        windows.sort_unstable_by_key(|window| {
            let pattern = u64::from(window.rank) << 32 | u64::from(window.pattern);
            u128::from(pattern) << 32 | u128::from(window.start)
        });
        let is_same_signal = |a: &Window, b: &Window| profile_of(a).signal == profile_of(b).signal;
        let weight_of = |windows: &[Window]| usize::from(profile_of(&windows[0]).weight(places));
        let mut by_signal = windows.chunk_by(is_same_signal);
        // What the weak signals can add up to, once it is their turn.
        let (mut possible, mut sites) = (None, Vec::new());
        while let Some(windows) = by_signal.next() {
            let (weight, blocking) = (weight_of(windows), usize::from(BLOCKING_WEIGHT));
            if self.shortcut == Shortcut::AlsoSkipWeakSignals && weight < blocking {
                let all = || weight + by_signal.clone().map(weight_of).sum::<usize>();
                if *possible.get_or_insert_with(all) < blocking {
                    break;
                }
            }
            let known = hits.len();
            for windows in windows.chunk_by(|a, b| a.pattern == b.pattern) {
                self.locate(skeleton, windows, profile_of(&windows[0]), &mut sites);
                if let Some(focus) = &self.focus {
                    sites.retain_mut(|site| site.is_kept_for(focus));
                }
                let index = windows[0].pattern;
                if !sites.is_empty() && self.run_pattern(task, index, &sites, hits)?.is_break() {
                    return Ok(());
                }
            }
            if hits.len() == known {
                possible = possible.map(|sum| sum - weight);
            }
        }
        Ok(())
    }

    /// The sites in the text under those windows that hold a pattern's signs.
    fn locate(
        &mut self,
        skeleton: &Skeleton,
        windows: &[Window],
        profile: &Profile,
        sites: &mut Vec<Site>,
    ) {
        let text = self.text;
        sites.clear();
        let add = |sites: &mut Vec<Site>, span: Span, last_start: usize| {
            let span = text.floor_char_boundary(span.start)..text.ceil_char_boundary(span.end);
            match sites.last_mut() {
                Some(last) if span.start <= last.span.end => {
                    last.span = last.span.start.min(span.start)..last.span.end.max(span.end);
                    last.last_start = last.last_start.max(last_start);
                }
                _ => sites.push(Site { span, last_start }),
            }
        };
        if let Some(reach) = profile.reach_from_digit.map(|reach| reach as usize) {
            for digits in self.digits.get_or_insert_with(|| digit_stretches(text)) {
                add(
                    sites,
                    digits.start.saturating_sub(reach)..digits.end + reach,
                    digits.end,
                );
            }
            return;
        }
        for window in windows {
            // A phrase's edges take a byte each.
            let mut span = skeleton
                .in_text((window.start as usize).saturating_sub(2)..window.end as usize + 2);
            let [first, last] = window.anchors.map(|at| at as usize);
            let anchors = skeleton.in_text(first.saturating_sub(1)..last);
            if self.spacing == Spacing::Words {
                // Going on from the last site keeps this linear where there are no blanks.
                let known = sites.last().map_or(0, |last| last.span.end);
                let sure = anchors.start..anchors.end.max(known);
                span = narrowed(text.as_bytes(), span, sure, profile.words);
            }
            add(sites, span, anchors.end);
        }
        sites.retain(|site| profile.has_signs(&text.as_bytes()[site.span.clone()]));
    }

    fn run_pattern(
        &mut self,
        task: &mut Task,
        index: u32,
        sites: &[Site],
        hits: &mut Vec<Hit>,
    ) -> Result<ControlFlow<()>, Overworked> {
        let compiled = &*task.rules.compiled;
        let pattern = &compiled.catalog.patterns[index as usize];
        let signal = &compiled.catalog.signals[pattern.signal as usize];
        let (rule, is_phrase) = (compiled.rule_of(pattern.signal), pattern.source.is_phrase);
        let weight = signal.weight(task.places);
        let decisive = self.shortcut != Shortcut::None && weight == BLOCKING_WEIGHT;
        let regex = compiled.pattern(index, self.spacing);
        for site in sites {
            task.spend(site.span.len())?;
            let mut rest = site.clone();
            while let Some(whole) = regex.find(self.text, &rest)? {
                task.spend(ATTEMPT_COST)?;
                let shown = if is_phrase {
                    trimmed(self.text, whole.clone())
                } else {
                    whole.clone()
                };
                let mut value = shown.clone();
                if regex.has_value_group()? {
                    task.spend(CAPTURE_COST * whole.len())?;
                    value = regex
                        .value_group(self.text, whole.clone())?
                        .unwrap_or(value);
                }
                let valid = signal
                    .validator
                    .is_none_or(|v| v.accepts(&self.text[value.clone()]));
                // A long token that merely stands near the match must not decide the verdict.
                let by_chance = matches!(pattern.trigger, Trigger::LongToken(_))
                    && !holds_long_token(&self.text[whole.clone()]);
                if !valid
                    || by_chance
                    || self.is_vetoed(task, pattern.signal, &shown)?
                    || self.is_excused(task, rule, regex, &value)?
                {
                    rest.span.start = self.retry_from(shown.start..whole.end);
                    continue;
                }
                hits.push(Hit {
                    rule,
                    signal: Some(pattern.signal),
                    weight,
                    span: value.clone(),
                });
                if decisive {
                    return Ok(ControlFlow::Break(()));
                }
                // What follows the value, such as a full stop, may begin the next match.
                rest.span.start = match whole.end - value.end {
                    0..=8 => value.end.max(whole.start + 1),
                    _ => whole.end,
                };
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    /// After a dropped match: its second word, where a better one may begin.
    fn retry_from(&self, dropped: Span) -> usize {
        let mut chars = self.text[dropped.clone()].char_indices().skip(1);
        match chars.find(|&(_, c)| is_separator(c)) {
            Some((at, _)) if dropped.len() <= LONGEST_RETRIED => dropped.start + at,
            _ => dropped.end,
        }
    }

    fn is_vetoed(&self, task: &mut Task, signal: u32, span: &Span) -> Result<bool, Overworked> {
        let compiled = &*task.rules.compiled;
        let text = self.text.as_bytes();
        let from = span.start.saturating_sub(VETO_REACH);
        let to = text.len().min(span.end + VETO_REACH);
        for (n, (side, _)) in compiled.catalog.signals[signal as usize]
            .vetoes
            .iter()
            .enumerate()
        {
            let input = match side {
                Side::Before if begins_anew(&text[from..span.start], &text[span.clone()]) => {
                    continue;
                }
                Side::Before => Input::new(&text[..span.start]).range(from..),
                Side::After => Input::new(&text[span.end..]).range(..to - span.end),
                Side::Inside => Input::new(text).range(span.clone()),
                Side::Near => Input::new(text).range(from..to),
            };
            task.spend(input.get_span().len())?;
            if compiled.veto(signal, n, self.spacing).is_match(input)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// A pattern may take in a word such as "Please" before the allowed phrase that it matches.
    /// But an address or a key that only ends like the allowed one is another.
    fn is_excused(
        &mut self,
        task: &Task,
        rule: RuleId,
        regex: Expression,
        span: &Span,
    ) -> Result<bool, Overworked> {
        let is_value = matches!(rule, RuleId::PERSONAL | RuleId::SECRET);
        let Some((phrase, words)) = self.allowed_phrase(task, span) else {
            return Ok(false);
        };
        Ok(phrase.start <= words.start
            || (!is_value || self.text[..phrase.start].ends_with(' '))
                && regex.is_match(&self.text[phrase.clone()])?
                && !regex.is_match(&self.text[span.start..phrase.start])?)
    }

    /// Whether the words of a match lie inside an allowed phrase.
    pub fn is_allowed(&mut self, task: &Task, span: &Span) -> bool {
        self.allowed_phrase(task, span)
            .is_some_and(|(phrase, words)| phrase.start <= words.start)
    }

    /// The first allowed phrase in which the words of a match end, and those words.
    fn allowed_phrase(&mut self, task: &Task, span: &Span) -> Option<(Span, Span)> {
        let phrases = task.rules.allowed_phrases.as_ref()?;
        let text = self.text;
        let allowed = self.allowed.get_or_insert_with(|| {
            let (mut found, mut from) = (Vec::<Span>::new(), 0);
            while let Some(phrase) = phrases.search(&Input::new(text).range(from..)) {
                from = phrase.start() + 1;
                if found.last().is_none_or(|last| last.end < phrase.end()) {
                    found.push(phrase.range());
                }
            }
            found
        });
        let words = trimmed_by(text, span.clone(), is_separator);
        let phrase = allowed.get(allowed.partition_point(|phrase| phrase.end < words.end))?;
        (phrase.start < words.end).then(|| (phrase.clone(), words))
    }
}

/// Whether a capital begins a new line, so that the line before does not lead into it. A wrapped
/// sentence goes on in lower case, and a list follows a colon or has bullets.
fn begins_anew(before: &[u8], matched: &[u8]) -> bool {
    let line = before.trim_ascii_end();
    matches!(matched, [b'A'..=b'Z', b'a'..=b'z', ..])
        && before[line.len()..].contains(&b'\n')
        && line.last().is_some_and(u8::is_ascii_alphanumeric)
}

/// Stretches that hold all the digits. Near ones are joined, which keeps the list short.
fn digit_stretches(text: &str) -> Vec<Span> {
    const NEAR: usize = 16;
    let mut stretches = Vec::<Span>::new();
    for (at, _) in text.bytes().enumerate().filter(|(_, b)| b.is_ascii_digit()) {
        match stretches.last_mut() {
            Some(last) if at <= last.end + NEAR => last.end = at + 1,
            _ => stretches.push(at..at + 1),
        }
    }
    stretches
}

/// A phrase's match without the punctuation that `^`, `$` and its edges took in.
fn trimmed(text: &str, span: Span) -> Span {
    trimmed_by(text, span, |c| {
        c <= ' ' || ".,!?:;_*-\"'`".contains(c) || !c.is_ascii() && is_separator(c)
    })
}

fn trimmed_by(text: &str, span: Span, outer: fn(char) -> bool) -> Span {
    let whole = &text[span.clone()];
    let start = span.end - whole.trim_start_matches(outer).len();
    match whole.trim_matches(outer).len() {
        0 => span,
        length => start..start + length,
    }
}
