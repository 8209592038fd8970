//! Replaces stretches of a text, and leaves the frame of a JSON text whole.

use super::json::{self, Position, Setting};
use super::placeholder::frees_backslash;
use super::{Find, Kind};
use crate::Span;

/// The text with what `replace` gives for each of the finds, which are in order and apart.
pub(super) fn splice(
    text: &[u8],
    finds: &[Find],
    mut replace: impl FnMut(&[u8], &Kind, Setting) -> String,
) -> Option<Vec<u8>> {
    if finds.is_empty() {
        return None;
    }
    let mut out = Vec::with_capacity(text.len());
    // `position` is that at the end of `out`, which is what restoring will see.
    let (mut done, mut position) = (0, Position::default());
    let mut at = 0;
    for find in finds {
        position.pass(&text[at..find.span.start.max(at)]);
        at = find.span.start.max(at);
        while at < find.span.end {
            let Some((mut piece, mut setting)) = piece(text, done, at..find.span.end, position)
            else {
                position = position.after(text[at]);
                at += 1;
                continue;
            };
            out.extend(&text[done..piece.start]);
            if let Setting::Text = setting
                && let [before @ .., b'\\'] = &out[..]
                && frees_backslash(before.last().copied())
            {
                // It would be taken for the placeholder's Markdown escape.
                out.pop();
                piece.start -= 1;
                if position == Position::AfterBackslash {
                    (position, setting) = (Position::InString, Setting::String);
                }
            }
            let replacement = replace(&text[piece.clone()], &find.kind, setting);
            let quote = match setting {
                Setting::Number => "\"",
                Setting::String => "",
                Setting::Text => {
                    position = Position::NotJson;
                    ""
                }
            };
            out.extend([quote, &replacement, quote].map(str::as_bytes).concat());
            (done, at) = (piece.end, piece.end);
        }
    }
    out.extend(&text[done..]);
    Some(out)
}

/// What can be replaced at the start of a span. `None` if its first byte belongs to the frame.
fn piece(text: &[u8], done: usize, span: Span, position: Position) -> Option<(Span, Setting)> {
    let first = text[span.start];
    match position {
        Position::InString => {
            let (mut end, mut position) = (span.start, position);
            for at in span.clone() {
                position = position.after(text[at]);
                match position {
                    Position::InString => end = at + 1,
                    Position::BetweenStrings | Position::NotJson => break,
                    _ => {}
                }
            }
            (end > span.start).then_some((span.start..end, Setting::String))
        }
        Position::BetweenStrings if first == b'"' || json::is_punctuation(first) => None,
        Position::BetweenStrings => Some(match number_at(text, done, &span) {
            Some(number) => (number, Setting::Number),
            None => (span, Setting::Text),
        }),
        Position::AfterBackslash | Position::InCodePoint(_)
            if position.after(first) != Position::NotJson =>
        {
            None
        }
        _ => Some((span, Setting::Text)),
    }
}

/// The whole number in which a span begins, unless the span goes on as no JSON would.
fn number_at(text: &[u8], done: usize, span: &Span) -> Option<Span> {
    let belongs = |byte: &&u8| json::is_in_number(**byte);
    let before = text[done..span.start].iter().rev().take_while(belongs);
    let after = text[span.start..].iter().take_while(belongs);
    let number = span.start - before.count()..span.start + after.count();
    let ends_a_value = match text.get(number.end) {
        Some(b',' | b']' | b'}') => true,
        Some(byte) => byte.is_ascii_whitespace() && span.end <= number.end,
        None => false,
    };
    (ends_a_value && number.end > span.start && json::is_number(&text[number.clone()]))
        .then_some(number)
}
