//! Cleans each string of a JSON text by itself, so that the text still parses.

use std::collections::BTreeMap;

use super::{Edit, Filling, Flaw, apart, edits_at, touched};
use crate::Span;
use crate::markup::json::{self, Literal};

/// `None` if the text is not JSON.
pub fn edits(text: &str, flaws: &[Flaw], is_field: bool, depth: usize) -> Option<Vec<Edit>> {
    let strings = json::strings(text)?;
    let is_record = is_field || !text.trim_start().starts_with('"');
    let mut by_string = BTreeMap::<usize, Vec<&Flaw>>::new();
    let mut edits = Vec::new();
    for flaw in flaws {
        let touched = touched(&strings, &flaw.span, |string| &string.span);
        if touched.is_empty() {
            numbers(text, flaw, &mut edits);
        }
        // A key that only leads into a match is not at fault.
        let keys_only = strings[touched.clone()].iter().all(|string| string.is_key);
        for index in touched.filter(|&index| keys_only || !strings[index].is_key) {
            by_string.entry(index).or_default().push(flaw);
        }
    }
    let mut entries = Vec::<Span>::new();
    for (index, flaws) in by_string {
        let string = &strings[index];
        if entries
            .last()
            .is_some_and(|last| last.end > string.span.end)
        {
            continue;
        }
        if string.is_key && !flaws[0].is_secret {
            drop_entry(text, &strings[index..], &mut entries);
        } else {
            edits.extend(in_string(text, string, &flaws, is_record, depth));
        }
    }
    let dropped = entries.into_iter();
    edits.extend(dropped.map(|entry| Edit::new(text, entry, Filling::Nothing)));
    Some(apart(text, edits))
}

fn in_string(
    text: &str,
    string: &Literal,
    flaws: &[&Flaw],
    is_field: bool,
    depth: usize,
) -> Vec<Edit> {
    let said = string.unescape(text);
    let inside = flaws.iter().map(|flaw| Flaw {
        span: said.said_of(flaw.span.clone()),
        is_secret: flaw.is_secret,
    });
    let mut edits = edits_at(
        said.text(),
        &inside.collect::<Vec<_>>(),
        is_field,
        depth + 1,
    );
    let quote = &text[string.span.start - 1..string.span.start];
    let escaped = |syntax: &str| {
        syntax
            .replace('\\', r"\\")
            .replace(quote, &format!("\\{quote}"))
    };
    edits.retain(|edit| !edit.span.is_empty());
    for edit in &mut edits {
        edit.span = said.source_of(edit.span.clone());
        (edit.before, edit.after) = (escaped(&edit.before), escaped(&edit.after));
    }
    edits
}

/// A flaw outside the strings is a password of digits, or numbers that spell a text.
fn numbers(text: &str, flaw: &Flaw, edits: &mut Vec<Edit>) {
    let is_numeral = |c: char| c.is_ascii_digit() || ".eE+-".contains(c);
    let mut at = flaw.span.start;
    for part in text[flaw.span.clone()].split(['[', ']', '{', '}', ':']) {
        let digits = [part.find(char::is_numeric), part.rfind(char::is_numeric)];
        if let [Some(first), Some(last)] = digits {
            let start = text[..at + first].trim_end_matches(is_numeral).len();
            let end = text.len() - text[at + last..].trim_start_matches(is_numeral).len();
            let filling = match flaw.is_secret {
                true => Filling::Mask,
                false => Filling::Notice,
            };
            edits.push(Edit {
                before: "\"".into(),
                after: "\"".into(),
                ..Edit::new(text, start..end, filling)
            });
        }
        at += part.len() + 1;
    }
}

/// Adds the entry whose key is the first string, with the comma that parts it from the others.
fn drop_entry(text: &str, strings: &[Literal], entries: &mut Vec<Span>) {
    let bytes = text.as_bytes();
    let mut start = strings[0].span.start - 1;
    let mut strings = strings.iter();
    let (mut end, mut depth) = (start, 0_usize);
    while let Some(&byte) = bytes.get(end) {
        match byte {
            b'"' | b'\'' => end = strings.next().map_or(end, |string| string.span.end),
            b'{' | b'[' => depth += 1,
            b',' | b'}' | b']' if depth == 0 => break,
            b'}' | b']' => depth -= 1,
            _ => {}
        }
        end = bytes.len().min(end + 1);
    }
    if let Some(last) = entries.pop_if(|last| last.end >= start) {
        start = last.start;
    }
    if bytes.get(end) == Some(&b',') {
        end = bytes.len() - bytes[end + 1..].trim_ascii_start().len();
    } else if let Some(rest) = bytes[..start].trim_ascii_end().strip_suffix(b",") {
        start = rest.len();
    }
    entries.push(start..end);
}
