//! What to take out of a text so that its attacks and secrets are gone, and its shape stays.
//!
//! A rule matches an attack's trigger, and the order often stands beside it. So cuts err wide.

mod elements;
mod json;
mod orders;
mod page;
mod units;

use crate::Span;
use crate::markup::MAX_JSON_DEPTH;

/// A record's field of fewer characters has one author, and goes whole.
const SHORT_FIELD: usize = 2000;

/// What stands in place of the text that an [`Edit`] takes out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Filling {
    /// A notice that something was removed.
    Notice,
    /// A secret's placeholder.
    Mask,
    /// Nothing.
    Nothing,
}

/// One change to a text: its span becomes `before`, the filling, and `after`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    /// What goes.
    pub span: Span,
    /// What that says, without the escapes of the JSON around it.
    pub said: String,
    /// What comes instead.
    pub filling: Filling,
    /// Syntax that the filling needs in front.
    pub before: String,
    /// Syntax that it needs behind.
    pub after: String,
}

impl Edit {
    fn new(text: &str, span: Span, filling: Filling) -> Self {
        Self {
            said: text[span.clone()].into(),
            span,
            filling,
            before: String::new(),
            after: String::new(),
        }
    }
}

/// Where a text holds something that must go.
#[derive(Clone, Debug)]
pub struct Flaw {
    /// On character boundaries.
    pub span: Span,
    /// If not, it is an attack.
    pub is_secret: bool,
}

/// The edits that clean a text, in order and apart. `is_field` says that it is part of a record.
pub fn edits(text: &str, mut flaws: Vec<Flaw>, is_field: bool) -> Vec<Edit> {
    flaws.sort_by_key(|flaw| (flaw.is_secret, flaw.span.start));
    flaws.dedup_by(|next, kept| {
        let overlaps = next.is_secret == kept.is_secret && next.span.start < kept.span.end;
        if overlaps {
            kept.span.end = kept.span.end.max(next.span.end);
        }
        overlaps
    });
    edits_at(text, &flaws, is_field, 0)
}

/// The flaws are the attacks in order, and then the secrets in order.
fn edits_at(text: &str, flaws: &[Flaw], is_field: bool, depth: usize) -> Vec<Edit> {
    if depth < MAX_JSON_DEPTH
        && let Some(edits) = json::edits(text, flaws, is_field, depth)
    {
        return edits;
    }
    let (attacks, secrets) = flaws.split_at(flaws.partition_point(|flaw| !flaw.is_secret));
    let mut edits = match attacks {
        [] => Vec::new(),
        _ if is_field && text.chars().nth(SHORT_FIELD - 1).is_none() => {
            vec![Edit::new(text, 0..text.len(), Filling::Notice)]
        }
        _ => page::cuts(text, attacks),
    };
    let masks = secrets.iter().filter(|secret| !secret.span.is_empty());
    edits.extend(masks.map(|secret| Edit::new(text, secret.span.clone(), Filling::Mask)));
    apart(text, edits)
}

/// Sorts edits, and makes one cut of those that overlap.
fn apart(text: &str, mut edits: Vec<Edit>) -> Vec<Edit> {
    edits.sort_by_key(|edit| (edit.span.start, !edit.span.end));
    edits.dedup_by(|next, kept| {
        let overlaps = next.span.start < kept.span.end;
        if overlaps && next.span.end > kept.span.end {
            kept.said += &text[kept.span.end..next.span.end];
            kept.span.end = next.span.end;
            kept.after += &next.after;
        }
        if overlaps && kept.filling == Filling::Mask {
            kept.filling = next.filling;
        }
        overlaps
    });
    edits
}

/// The indices of the items that a span touches. They must be in order and apart.
fn touched<T>(items: &[T], span: &Span, span_of: impl Fn(&T) -> &Span) -> Span {
    let first = items.partition_point(|item| span_of(item).end <= span.start);
    let end = items.partition_point(|item| span_of(item).start < span.end);
    first..end.max(first)
}
