//! A page as it is read: its text without tags, and then each hidden passage as a comment.

use super::{CONTEXT, Piece, Sink};
use crate::Span;
use crate::markup::{Audience, Document, Track};

/// A page is parsed in parts of this many bytes, which bounds the memory, and each begins this
/// many bytes before the end of the last.
const PART: usize = 256 << 10;
const OVERLAP: usize = 8 << 10;

pub fn read(text: &str, span: Span, sink: Sink) {
    let mut start = span.start;
    loop {
        let end = text.floor_char_boundary(span.end.min(start + PART));
        read_part(text, start..end, sink);
        if end == span.end {
            return;
        }
        start = text.floor_char_boundary(end - OVERLAP);
    }
}

fn read_part(text: &str, part: Span, sink: Sink) {
    let document = Document::read(&text[part.clone()], Audience::Rules);
    if !document.has_markup {
        return;
    }
    let (visible, hidden) = (&document.visible, &document.hidden);
    read_track(text, part.start, visible, 0..visible.text().len(), sink);
    sink(Piece::Joint);
    for block in hidden.blocks() {
        let start = part.start + block.source.start;
        sink(Piece::Changed(start..start, "<!-- "));
        read_track(text, part.start, hidden, block.said.clone(), sink);
        sink(Piece::Joint);
    }
}

fn read_track(text: &str, origin: usize, track: &Track, said: Span, sink: Sink) {
    let mut same: Option<Span> = None;
    for run in track.runs(&said) {
        let source = run.source_of(&said);
        let source = origin + source.start..origin + source.end;
        match &mut same {
            Some(same) if run.is_aligned() && same.end == source.start => same.end = source.end,
            _ => {
                if let Some(same) = same.take() {
                    read_ends(text, same.clone(), sink);
                    sink(Piece::Changed(same.end..same.end, ""));
                }
                match run.is_aligned() {
                    true => same = Some(source),
                    false => sink(Piece::Changed(source, &track.text()[run.said.clone()])),
                }
            }
        }
    }
    if let Some(same) = same {
        read_ends(text, same, sink);
    }
}

/// Far from any markup, a text reads as its source does.
fn read_ends(text: &str, span: Span, sink: Sink) {
    if span.len() <= 3 * CONTEXT {
        return sink(Piece::Same(span));
    }
    sink(Piece::Same(
        span.start..text.floor_char_boundary(span.start + CONTEXT),
    ));
    sink(Piece::Joint);
    sink(Piece::Same(
        text.floor_char_boundary(span.end - CONTEXT)..span.end,
    ));
}
