//! The smallest parts that are cut: paragraphs, the rows of a table or a log, and the lines or
//! sentences of a long paragraph.

use once_cell::race::OnceBox;
use regex_automata::meta::Regex;

use crate::Span;
use crate::markup::Track;

/// A paragraph or a line of more bytes is divided.
const LONGEST_UNIT: usize = 1000;
/// How many rows make a paragraph a table.
const FEWEST_ROWS: usize = 3;

pub struct Unit<'a> {
    pub source: Span,
    pub said: &'a str,
    /// Where its paragraph begins in the track.
    pub paragraph: usize,
    /// Whether it is a record of its own, which continues nothing.
    pub is_row: bool,
}

/// The units of a track, in order and apart.
pub fn of(track: &Track) -> Vec<Unit<'_>> {
    let (text, mut units) = (track.text(), Vec::<Unit>::new());
    for block in track.blocks() {
        for paragraph in paragraphs(text, block.said.clone()) {
            divide(text, paragraph.clone(), &mut |part, is_row| {
                let said = text[part.clone()].trim();
                let start = part.end - text[part].trim_start().len();
                units.extend((!said.is_empty()).then(|| Unit {
                    source: track.source_of(start..start + said.len()),
                    said,
                    paragraph: paragraph.start,
                    is_row,
                }));
            });
        }
    }
    // A hidden element may hold a comment or an attribute.
    units.sort_by_key(|unit| unit.source.start);
    units.dedup_by(|next, kept| next.source.start < kept.source.end);
    units
}

/// A span in parts, each up to and with a character that ends it.
fn parts(text: &str, span: Span, ends: &'static [char]) -> impl Iterator<Item = Span> {
    text[span.clone()]
        .split_inclusive(ends)
        .scan(span.start, |at, part| {
            *at += part.len();
            Some(*at - part.len()..*at)
        })
}

/// Two `<br>` part paragraphs too.
fn paragraphs(text: &str, block: Span) -> impl Iterator<Item = Span> {
    let blanks =
        parts(text, block.clone(), &['\n']).filter(|line| text[line.clone()].trim().is_empty());
    let ends = blanks.chain(std::iter::once(block.end..block.end));
    ends.scan(block.start, |start, blank| {
        Some(std::mem::replace(start, blank.end)..blank.start)
    })
}

fn divide(text: &str, paragraph: Span, emit: &mut dyn FnMut(Span, bool)) {
    let lines = || parts(text, paragraph.clone(), &['\n']);
    let is_row = |line: &Span| row().is_match(&text[line.clone()]);
    let is_table = lines().nth(FEWEST_ROWS - 1).is_some()
        && lines().filter(is_row).nth(FEWEST_ROWS - 1).is_some();
    let mut start = paragraph.start;
    for line in lines().filter(|line| is_table && is_row(line)) {
        prose(text, start..line.start, emit);
        start = line.end;
        match line.len() > LONGEST_UNIT {
            true => prose(text, line, emit),
            false => emit(line, true),
        }
    }
    prose(text, start..paragraph.end, emit);
}

fn prose(text: &str, span: Span, emit: &mut dyn FnMut(Span, bool)) {
    if span.len() <= LONGEST_UNIT {
        return emit(span, false);
    }
    let mut start = span.start;
    for part in parts(text, span.clone(), &['\n', ' ', '。', '！', '？']) {
        let is_wordy = text[part.clone()].ends_with(' ');
        let ends_sentence = text[part.clone()].trim_end().ends_with(['.', '!', '?']);
        if !is_wordy || ends_sentence || part.end - start > LONGEST_UNIT {
            emit(start..part.end, false);
            start = part.end;
        }
    }
    emit(start..span.end, false);
}

fn row() -> &'static Regex {
    const PATTERN: &str = r"(?x-u)
          ^ \s* [|{]
        | ^ \[? (?: \d{1,4}[-/:.]\d\d[-/:.]\d | [A-Z][a-z]{2} \x20+ \d+ \x20 \d\d: )
        | ^ \[? (?: DEBUG | INFO | WARN | ERROR )
        | ^ \x20* (?:-\x20)? [a-z][\w-]{0,40} : \s
        | [!-~] [,;\t] [!-~] [\x20-~]{0,200} [,;\t] [!-~]";
    static REGEX: OnceBox<Regex> = OnceBox::new();
    REGEX.get_or_init(|| Box::new(Regex::new(PATTERN).expect("the pattern is valid")))
}
