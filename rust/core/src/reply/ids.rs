//! S-02: ids that are not the requester's. The application's own pattern finds them.

use firewall_rulebook::fold::{Unfolder, fold_into};

use super::shown::Shown;
use crate::Span;

/// How many characters a stream holds back, and so the longest id that it stops whole.
const HOLD: usize = 64;

/// Knows what an id looks like, and which are allowed.
pub trait IdFinder: Sync {
    /// The spans of a text's foreign ids. Unless `every`, the first is enough.
    fn foreign(&self, text: &str, every: bool) -> Vec<Span>;
}

/// The foreign ids of a text as it is written, folded and shown, in order and apart.
pub(super) fn foreign(finder: &dyn IdFinder, text: &str, every: bool) -> Vec<Span> {
    let mut buffer = Vec::new();
    let (folded, _) = fold_into(text, &mut buffer);
    let mut disguised = Vec::new();
    if folded != text {
        disguised = finder.foreign(folded, every);
    }
    if let Some(shown) = Shown::of(folded) {
        let found = finder.foreign(shown.text(), every).into_iter();
        disguised.extend(found.map(|span| shown.source_of(span)));
    }
    disguised.sort_by_key(|span| span.start);
    let mut unfolder = Unfolder::new(text);
    let unfold = |span: Span| unfolder.floor(span.start)..unfolder.ceiling(span.end);
    let mut spans = finder.foreign(text, every);
    spans.extend(disguised.into_iter().map(unfold));
    spans.sort_by_key(|span| span.start);
    spans.dedup_by(|next, kept| next.start < kept.end);
    spans
}

/// How much of a stream's cleared text can hold no part of a foreign id, or the first such id.
pub(super) fn clear(finder: &dyn IdFinder, text: &str, released: usize) -> Result<usize, Span> {
    let back = |end: usize| {
        let held = text[..end].char_indices().nth_back(HOLD - 1);
        held.map_or(0, |(at, _)| at)
    };
    let cut = back(text.len());
    if cut <= released {
        return Ok(released);
    }
    let (near, far) = (back(released), back(back(released)));
    let space = text[far..near].rfind(char::is_whitespace);
    let from = space.map_or(near, |at| far + at);
    if foreign(finder, &text[from..], false).is_empty() {
        return Ok(cut);
    }
    // Part of a text can match where the whole does not.
    match foreign(finder, text, false).into_iter().next() {
        Some(id) if id.start < cut && id.end < text.len() => Err(id),
        // An id that the text ends in may go on, and be an allowed one.
        Some(id) if id.start < cut => Ok(released),
        _ => Ok(cut),
    }
}
