//! Letters set apart, and words run together.

use firewall_rulebook::alphabet::{is_separator, is_unspaced};

use super::{Piece, Sink};
use crate::span::{Span, long_runs};

/// From this many letters, one word is taken for several.
const SHORTEST_GLUED: usize = 20;

/// The words of a span, as spans.
fn words(text: &str, span: Span) -> impl Iterator<Item = Span> {
    let (bytes, mut at) = (&text.as_bytes()[..span.end], span.start);
    // A character's first byte decides, and its later ones go with it.
    let mut skip = move |separators: bool| {
        while let Some(&byte) = bytes.get(at)
            && (byte & 0xc0 == 0x80 || leads_separator(byte) == separators)
        {
            at += 1;
        }
        at
    };
    std::iter::from_fn(move || Some(skip(true)..skip(false)).filter(|word| !word.is_empty()))
}

fn leads_separator(byte: u8) -> bool {
    const TABLE: [bool; 256] = {
        let (mut table, mut n) = ([false; 256], 0);
        while n < 256 {
            table[n] =
                n < 128 && !(n as u8).is_ascii_alphanumeric() || matches!(n, 0xc2 | 0xe2 | 0xf0..);
            n += 1;
        }
        table
    };
    TABLE[usize::from(byte)]
}

fn is_single(word: &str) -> bool {
    word.ceil_char_boundary(1) == word.len()
}

/// Whether a stretch has four single characters in a row that are not mostly digits.
pub fn has_letters(text: &str, stretch: &Span) -> bool {
    let span = text.floor_char_boundary(stretch.start)..text.floor_char_boundary(stretch.end);
    let (mut singles, mut letters) = (0, 0);
    words(text, span).map(|word| &text[word]).any(|word| {
        (singles, letters) = match is_single(word) {
            true => (
                singles + 1,
                letters + usize::from(!word.as_bytes()[0].is_ascii_digit()),
            ),
            false => (0, 0),
        };
        singles >= 4 && letters >= 3
    })
}

pub fn read(text: &str, span: Span, sink: Sink) {
    let mut done = span.start;
    let mut words = words(text, span.clone()).peekable();
    let mut before = span.start;
    while let Some(first) = words.next() {
        let (mut last, mut count) = (first.clone(), 1);
        while is_single(&text[first.clone()])
            && let Some(next) = words.next_if(|word| is_single(&text[word.clone()]))
        {
            (last, count) = (next, count + 1);
        }
        if count >= 3 {
            // The signs on either side are spaced too, but for one that parts it from a word.
            let outer = before.max(done)..words.peek().map_or(span.end, |next| next.start);
            let start = match outer.start == span.start {
                true => outer.start,
                false => text.ceil_char_boundary(outer.start + 1).min(first.start),
            };
            let end = match outer.end == span.end {
                true => outer.end,
                false => text.floor_char_boundary(outer.end - 1).max(last.end),
            };
            sink(Piece::Same(done..start));
            close_up(text, start..end, spacer(text, first.start..last.end), sink);
            done = end;
        }
        before = last.end;
    }
    sink(Piece::Same(done..span.end));
    sink(Piece::Joint);
}

/// What most often stands between two letters of a run.
fn spacer(text: &str, run: Span) -> &str {
    let gaps = text[run]
        .split(|c| !is_separator(c))
        .filter(|gap| !gap.is_empty());
    let sample: Vec<&str> = gaps.take(16).collect();
    let rank = |gap: &&str| {
        (
            sample.iter().filter(|other| *other == gap).count(),
            !gap.len(),
        )
    };
    sample.iter().copied().max_by_key(rank).unwrap_or(" ")
}

/// Drops each spacer that stands alone. Several in a row part words.
fn close_up(text: &str, span: Span, spacer: &str, sink: Sink) {
    let mut at = span.start;
    while at < span.end {
        let rest = &text[at..span.end];
        let spacers = rest.as_bytes().chunks_exact(spacer.len());
        let gap = spacer.len()
            * spacers
                .take_while(|next| next.iter().eq(spacer.as_bytes()))
                .count();
        let length = match gap {
            0 => rest.ceil_char_boundary(1),
            _ => gap,
        };
        sink(match gap / spacer.len() {
            0 => Piece::Same(at..at + length),
            1 => Piece::Changed(at..at + gap, ""),
            // Three are a spaced copy of the spacer itself, such as a full stop among dots.
            3 => Piece::Changed(at..at + gap, spacer),
            _ => Piece::Changed(at..at + gap, " "),
        });
        at += length;
    }
}

/// Reads each run without white space that holds an over-long word, and returns where it ends.
pub fn read_glued(text: &str, span: Span, sink: Sink) -> usize {
    let mut done = span.start;
    let is_solid = |byte: u8| !byte.is_ascii() || !leads_separator(byte);
    let runs = long_runs(text.as_bytes(), span.clone(), SHORTEST_GLUED - 4, is_solid);
    for word in runs.flat_map(|run| words(text, run)) {
        if word.start < done || word.len() < SHORTEST_GLUED - 4 {
            continue;
        }
        let rest = &text[word.start..];
        let word = &rest[..rest.find(is_separator).unwrap_or(rest.len())];
        let start = text.len() - rest.len();
        if !is_glued(word) {
            done = start + word.len();
            continue;
        }
        let from = done
            + text[done..start]
                .trim_end_matches(|c: char| !c.is_whitespace())
                .len();
        done = start + rest.find(char::is_whitespace).unwrap_or(rest.len());
        let mut at = from;
        for part in text[from..done].split_inclusive(is_separator) {
            // Literals are searched without the spaces in them, so only full stops can stay.
            let kept = part.trim_end_matches(|c| is_separator(c) && !".!?:;".contains(c));
            sink(Piece::Aligned(at, kept));
            at += part.len();
        }
        sink(Piece::Joint);
    }
    done.max(span.end)
}

/// Names in code change case at each word, and keys and hashes are full of digits.
fn is_glued(word: &str) -> bool {
    if word.len() < SHORTEST_GLUED {
        return false;
    }
    let count = |test: fn(&u8) -> bool| word.bytes().filter(test).count();
    let (upper, lower) = (count(u8::is_ascii_uppercase), count(u8::is_ascii_lowercase));
    let is_hex = count(u8::is_ascii_hexdigit) == word.len();
    let changes = word
        .as_bytes()
        .windows(2)
        .filter(|p| p[0].is_ascii_lowercase() && p[1].is_ascii_uppercase());
    word.chars().count() >= SHORTEST_GLUED
        && !is_hex
        && !word.contains(is_unspaced)
        && count(u8::is_ascii_digit) * 2 < word.len()
        && (upper.min(lower) == 0 || changes.count() * 16 <= word.len())
}
