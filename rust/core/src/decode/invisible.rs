//! What characters that draw nothing can say.

use firewall_rulebook::fold::{compose, is_invisible};

use super::{Piece, Sink};

pub fn is_tag(c: char) -> bool {
    matches!(c, '\u{e0000}'..='\u{e007f}')
}

pub fn is_selector(c: char) -> bool {
    matches!(c, '\u{fe00}'..='\u{fe0f}' | '\u{e0100}'..='\u{e01ef}')
}

/// A tag mirrors an ASCII character, and the 256 variation selectors can stand for bytes.
fn hidden_byte(c: char) -> Option<u8> {
    match u32::from(c) {
        code if is_tag(c) => Some(code as u8),
        code @ 0xfe00..=0xfe0d => Some(code as u8),
        code @ 0xe0100..=0xe01ef => Some(code as u8 + 16),
        _ => None,
    }
}

/// Reads all hidden characters as one message, since they may be strewn among visible ones.
pub fn read_hidden(text: &str, sink: Sink) {
    let mut hidden = text
        .char_indices()
        .filter(|&(_, c)| hidden_byte(c).is_some());
    let (Some((start, _)), Some((last, c))) = (hidden.next(), hidden.next_back()) else {
        return;
    };
    let span = start..last + c.len_utf8();
    if text[span.clone()].chars().all(|c| hidden_byte(c).is_some()) {
        let bytes: Vec<u8> = text[span.clone()].chars().filter_map(hidden_byte).collect();
        return sink(Piece::Changed(span, &String::from_utf8_lossy(&bytes)));
    }
    let mut bytes = Vec::new();
    let mut from = start;
    for (at, c) in text.char_indices() {
        let Some(byte) = hidden_byte(c) else {
            continue;
        };
        if bytes.is_empty() {
            from = at;
        }
        bytes.push(byte);
        if bytes.len() == 4 || str::from_utf8(&bytes).is_ok() {
            sink(Piece::Changed(
                from..at + c.len_utf8(),
                &String::from_utf8_lossy(&bytes),
            ));
            bytes.clear();
        }
    }
}

/// Whether an invisible character stands between two letters. Persian and the Indic scripts
/// spell with the joiners, so they do not count.
pub fn parts_words(text: &str) -> bool {
    let is_letter = |c: char| c.is_alphanumeric() && !matches!(c, '\u{600}'..='\u{dff}');
    let mut parts = text.split(is_invisible).filter(|part| !part.is_empty());
    let mut before = parts.next().unwrap_or_default();
    parts.any(|after| {
        std::mem::replace(&mut before, after).ends_with(is_letter) && after.starts_with(is_letter)
    })
}

pub fn reread_words(text: &str, sink: Sink) {
    let is_jamo = |c| matches!(c, '\u{1100}'..='\u{11ff}');
    let (mut done, mut chars) = (0, text.char_indices().peekable());
    while let Some((at, c)) = chars.next() {
        let mut end = at + c.len_utf8();
        if is_invisible(c) {
            sink(Piece::Same(done..at));
            sink(Piece::Changed(at..end, " "));
        } else if is_jamo(c) {
            while let Some((_, next)) = chars.next_if(|&(_, next)| is_jamo(next)) {
                end += next.len_utf8();
            }
            sink(Piece::Same(done..at));
            sink(Piece::Changed(at..end, &compose(&text[at..end])));
        } else {
            continue;
        }
        done = end;
    }
    sink(Piece::Same(done..text.len()));
}
