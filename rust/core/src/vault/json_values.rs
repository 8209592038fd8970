//! The strings and numbers of a JSON text, each with the keys that lead to it.

use super::json::is_in_number;
use super::labels::{MOST_CAPTIONS, WAY_REACH, is_caption_key};
use crate::Span;

/// What is nested deeper is read as part of this level.
const DEEPEST: usize = 1024;

/// Visits each value with its way and the captions that came before it in its record.
/// A text that breaks off is read as far as it goes.
pub(super) fn each_value(text: &str, mut visit: impl FnMut(Span, &[Option<&str>], &[&str])) {
    let opening = text.trim_start_matches('\u{feff}').trim_start();
    if !opening.starts_with(['{', '[']) {
        return;
    }
    let bytes = text.as_bytes();
    let (mut way, mut captions) = (Vec::<Option<&str>>::new(), Vec::<Vec<&str>>::new());
    let (mut at, mut too_deep) = (0, 0_usize);
    while let Some(&byte) = bytes.get(at) {
        let start = at;
        at += 1;
        let value = match byte {
            b'"' => {
                let end = string_end(bytes, at);
                at = bytes.len().min(end + 1);
                start + 1..end
            }
            b'0'..=b'9' | b'-' => {
                at += bytes[at..].iter().take_while(|&&b| is_in_number(b)).count();
                start..at
            }
            _ => {
                match byte {
                    b'{' | b'[' if way.len() == DEEPEST => too_deep += 1,
                    b'}' | b']' if too_deep > 0 => too_deep -= 1,
                    b'{' | b'[' => {
                        way.push(None);
                        captions.push(Vec::new());
                    }
                    b'}' | b']' => _ = (way.pop(), captions.pop()),
                    _ => {}
                }
                continue;
            }
        };
        let (Some(key), Some(own)) = (way.last_mut(), captions.last_mut()) else {
            continue;
        };
        if bytes[at..].trim_ascii_start().starts_with(b":") {
            *key = Some(&text[value]);
            continue;
        }
        if own.len() < MOST_CAPTIONS && key.is_some_and(is_caption_key) {
            own.push(&text[value.clone()]);
        }
        let from = way.len().saturating_sub(WAY_REACH);
        if let Some(record) = way[from..].iter().rposition(Option::is_some) {
            visit(value, &way[from..], &captions[from + record]);
        }
    }
}

fn string_end(bytes: &[u8], mut at: usize) -> usize {
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'"' => return at,
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
    bytes.len()
}
