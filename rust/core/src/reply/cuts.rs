//! Where a stream may be cut.

use firewall_rulebook::alphabet::{is_separator, is_unspaced};
use firewall_rulebook::fold::fold_into;

use crate::Span;

/// The text up to a cut, with the character there, or a pattern would take the cut for the end.
pub(super) fn through_cut(text: &str, cut: usize) -> &str {
    &text[..text.ceil_char_boundary(cut + 1)]
}

/// Whether a clause of a script without spaces ends at this offset.
pub(super) fn is_clause_end(text: &str, at: usize) -> bool {
    text[at..].starts_with(['，', '、', '。', '！', '？', '；'])
        && text[..at].ends_with(is_unspaced)
}

/// The last offset in `from..to` where a word ends: at white space, or at the end of a clause.
/// No address or token goes on across one.
pub(super) fn last_cut(text: &str, from: usize, to: usize) -> Option<usize> {
    let (from, to) = (
        text.ceil_char_boundary(from.min(text.len())),
        text.ceil_char_boundary(to.min(text.len())),
    );
    let chars = text.get(from..to)?.char_indices().rev();
    let mut cuts = chars
        .map(|(at, c)| (from + at, c))
        .filter(|&(at, c)| match c.is_ascii() {
            true => {
                c.is_ascii_whitespace() && text[..at].ends_with(|c: char| !c.is_ascii_whitespace())
            }
            false => is_clause_end(text, at),
        });
    cuts.next().map(|(at, _)| at)
}

/// Where the last words begin that may be part of something s p e l l e d out, or given in codes.
pub(super) fn spelled_tail(text: &str, held: Span) -> usize {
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
            let word = folded.trim_end_matches(is_separator);
            let last = word.rsplit(|c: char| !c.is_ascii_alphanumeric()).next();
            let last = last.filter(|part| !part.is_empty());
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
