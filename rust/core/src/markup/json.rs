//! The strings of a text that is JSON, JSON lines, or a structure as Python prints it.
//!
//! Only the tokens are checked, not their order. JSON libraries give no offsets, and refuse
//! what tools really return: `NaN`, lone surrogates, and a result that was cut short.

use super::Track;
use crate::Span;

const WORDS: [&str; 8] = [
    "true", "false", "null", "NaN", "Infinity", "True", "False", "None",
];

/// A string, without its quotes.
pub(crate) struct Literal {
    pub span: Span,
    pub is_key: bool,
}

/// Every string in order, or `None` if the text holds anything but the tokens of JSON.
pub(crate) fn strings(text: &str) -> Option<Vec<Literal>> {
    let body = text.trim_start_matches(|c: char| c.is_ascii_whitespace() || c == '\u{feff}');
    if !body.starts_with(['{', '[', '"']) {
        return None;
    }
    let bytes = text.as_bytes();
    let (mut found, mut at) = (Vec::<Literal>::new(), text.len() - body.len());
    while let Some(&byte) = bytes.get(at) {
        at += match byte {
            b'"' | b'\'' => {
                let span = at + 1..string_end(bytes, at + 1, byte)?;
                let length = span.len() + 2;
                let rest = bytes.get(at + length..).unwrap_or_default();
                let is_key = rest.trim_ascii_start().starts_with(b":");
                found.push(Literal { span, is_key });
                length
            }
            b'0'..=b'9' => {
                let is_numeral = |byte: &&u8| byte.is_ascii_digit() || b".eE+-".contains(byte);
                bytes[at..].iter().take_while(is_numeral).count()
            }
            b'{' | b'}' | b'[' | b']' | b',' | b':' | b'-' => 1,
            _ if byte.is_ascii_whitespace() => 1,
            _ => WORDS.iter().find(|w| text[at..].starts_with(*w))?.len(),
        };
    }
    Some(found)
}

/// Where the closing quote is, or the end of a text that was cut short.
fn string_end(bytes: &[u8], mut at: usize, quote: u8) -> Option<usize> {
    loop {
        let rest = bytes.get(at..).unwrap_or_default();
        let Some(offset) = memchr::memchr3(quote, b'\\', b'\n', rest) else {
            return Some(bytes.len());
        };
        match rest[offset] {
            b'\\' => at += offset + 2,
            b'\n' => return None,
            _ => return Some(at + offset),
        }
    }
}

impl Literal {
    /// What the string says, with offsets into the text that it stands in.
    pub fn unescape(&self, text: &str) -> Track {
        let mut track = Track::default();
        let (mut done, mut at, end) = (self.span.start, self.span.start, self.span.end);
        while let Some(offset) = memchr::memchr(b'\\', &text.as_bytes()[at..end]) {
            at += offset;
            let Some((said, length)) = escape(&text[at..end]) else {
                at += 1;
                continue;
            };
            track.push(done..at, &text[done..at]);
            track.push(at..at + length, said.encode_utf8(&mut [0; 4]));
            at += length;
            done = at;
        }
        track.push(done..end, &text[done..end]);
        track
    }
}

/// The character that an escape stands for, and the length of the escape.
fn escape(rest: &str) -> Option<(char, usize)> {
    let hex = |span: Span| u32::from_str_radix(rest.get(span)?, 16).ok();
    let (code, length) = match *rest.as_bytes().get(1)? {
        b'n' => (10, 2),
        b'r' => (13, 2),
        b't' => (9, 2),
        b'b' => (8, 2),
        b'f' => (12, 2),
        sign @ (b'"' | b'\'' | b'/' | b'\\') => (sign.into(), 2),
        b'x' => (hex(2..4)?, 4),
        b'U' => (hex(2..10)?, 10),
        b'u' => match (hex(2..6)?, rest.get(6..8), hex(8..12)) {
            (high @ 0xd800..0xdc00, Some("\\u"), Some(low @ 0xdc00..0xe000)) => {
                (0x10000 + ((high - 0xd800) << 10) + (low - 0xdc00), 12)
            }
            (code, ..) => (code, 6),
        },
        _ => return None,
    };
    let said = char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER);
    Some((said, length))
}
