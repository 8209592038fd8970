//! Cuts a window down to the words that a match can span. Its reach in bytes allows for the
//! longest words, and is several times too wide for ordinary ones.

use firewall_rulebook::lanes::{equal, within};
use wide::u8x16;

use crate::Span;

const STEP: usize = 16;

/// The part of `window` that has at least `words` blanks after a letter on each side of `anchors`.
#[inline]
pub(crate) fn narrowed(text: &[u8], window: Span, anchors: Span, words: [u32; 2]) -> Span {
    let (mut start, mut counted) = (anchors.start, 0);
    while counted <= words[0] && start > window.start {
        match start.checked_sub(STEP).and_then(|at| blanks(text, at)) {
            Some(count) => (start, counted) = (start - STEP, counted + count),
            None => start = 0,
        }
    }
    let (mut end, mut counted) = (anchors.end, 0);
    while counted <= words[1] && end < window.end {
        match blanks(text, end) {
            Some(count) => (end, counted) = (end + STEP, counted + count),
            None => end = text.len(),
        }
    }
    start.max(window.start)..end.min(window.end)
}

/// How many blanks follow a letter in one step from `at`, if the text has those bytes.
#[inline]
fn blanks(text: &[u8], at: usize) -> Option<u32> {
    let load = |at: usize| Some(u8x16::from(*text.get(at..)?.first_chunk::<STEP>()?));
    let letters = within(load(at.checked_sub(1)?)? | u8x16::splat(b' '), b'a', b'z');
    Some((letters & equal(load(at)?, b' ')).to_bitmask().count_ones())
}

#[cfg(test)]
mod tests {
    use super::narrowed;

    #[test]
    fn it_keeps_the_words_asked_for_and_little_more() {
        for word in ["ab ", "pineapple - ", "tangerine  "] {
            let text = word.repeat(200);
            for anchor in 0..text.len() {
                let span = narrowed(text.as_bytes(), 0..text.len(), anchor..anchor, [5, 2]);
                assert!(span.start <= anchor.saturating_sub(5 * word.len()));
                assert!(span.end >= text.len().min(anchor + 2 * word.len()));
                assert!(anchor == 0 || span.len() <= 9 * word.len() + 64);
            }
        }
    }
}
