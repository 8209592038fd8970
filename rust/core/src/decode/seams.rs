//! Latin words that are joined to Chinese, Japanese, Korean or Thai without a space.
//!
//! The skeleton takes the two for one word, in which no literal begins or ends.

use firewall_rulebook::alphabet::is_separator;

use super::{Piece, Sink};
use crate::Span;

/// A name of one or two words is common in such text, and is too short to be an order.
const FEWEST_SPACES: usize = 2;
/// In how many characters from the seam.
const REACH: usize = 40;

/// The offsets in a span, which may cut a character, at which a phrase is joined on.
pub fn within(text: &str, span: Span) -> impl Iterator<Item = usize> {
    let bytes = text.as_bytes();
    (span.start.max(1)..span.end).filter(move |&at| {
        bytes[at - 1].is_ascii() != bytes[at].is_ascii() && {
            let (before, after) = (text[..at].chars().rev(), text[at..].chars());
            joins(before.clone(), after.clone()) || joins(after, before)
        }
    })
}

/// Both sides are read away from the seam.
fn joins(mut foreign: impl Iterator<Item = char>, latin: impl Iterator<Item = char>) -> bool {
    let mut latin = latin.take(REACH).take_while(char::is_ascii);
    foreign
        .next()
        .is_some_and(|c| c.len_utf8() == 3 && !is_separator(c))
        && latin.next().is_some_and(|c| c.is_ascii_alphanumeric())
        && latin.filter(|&c| c == ' ').count() >= FEWEST_SPACES
}

pub fn read(text: &str, span: Span, sink: Sink) {
    let mut done = span.start;
    for at in within(text, span.clone()) {
        sink(Piece::Same(done..at));
        sink(Piece::Changed(at..at, " "));
        done = at;
    }
    sink(Piece::Same(done..span.end));
    sink(Piece::Joint);
}
